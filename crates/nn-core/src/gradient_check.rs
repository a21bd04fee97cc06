//! Compares the derivative of an activation or a loss with finite differences of its values.

use std::fmt;

use ndarray::{Array2, ArrayRef2, Axis};
use nn_kernels::Float;

use crate::{ActivationFunction, Error, LossFunction, Result};

/// Where a derivative agrees least with finite differences. It prints as a sentence.
///
/// A derivative may lie anywhere between the slopes to the left and to the right of its point, so
/// any choice at a kink such as ReLU's is accepted. [`check_activation`] shows it in use.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use = "a check says nothing until `passed` is read"]
pub struct GradientCheck {
    /// The row and column of the point, among the activation's sums or the loss's outputs.
    pub place: (usize, usize),
    /// The value at that place.
    pub point: f64,
    /// The column of the activation's output that was differentiated; `None` for a loss.
    pub output: Option<usize>,
    /// The derivative that the code under test gave.
    pub claimed: f64,
    /// The central difference.
    pub measured: f64,
    /// The error that neither a kink nor rounding explains, relative to the derivative's size (or
    /// to the mean size, if that is larger). Infinite if a value is not finite or was not written.
    pub mismatch: f64,
    /// The most mismatch that passes: 1e-5 in `f64`, and 0.01 in `f32`.
    pub tolerance: f64,
}

impl GradientCheck {
    /// Whether every derivative is within the tolerance.
    pub fn passed(&self) -> bool {
        self.mismatch <= self.tolerance
    }
}

impl fmt::Display for GradientCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place: (row, column), point, claimed, measured, mismatch, tolerance, .. } = self;
        write!(f, "{}: the worst derivative is ", if self.passed() { "passed" } else { "failed" })?;
        match self.output {
            Some(output) => write!(f, "of a[{row}, {output}] by z[{row}, {column}] = {point}")?,
            None => write!(f, "of the loss by y[{row}, {column}] = {point}")?,
        }
        write!(f, ", given as {claimed:.6e} and measured as {measured:.6e}")?;
        write!(f, " (mismatch {mismatch:.1e}, tolerance {tolerance:.0e})")
    }
}

/// Checks an activation's `backward` against its `forward`, at every multiple of 1/8 from -8 to 8,
/// in rows of three.
///
/// ```
/// use nn_core::{Activation, ActivationFunction, check_activation};
/// use nn_core::{kernels::zip, ndarray::ArrayRef2};
///
/// struct Square;
///
/// impl ActivationFunction<f64> for Square {
///     fn forward(&self, z: &ArrayRef2<f64>, a: &mut ArrayRef2<f64>) {
///         zip([a], [z], |_, [z]| [z * z]);
///     }
///
///     fn backward(
///         &self,
///         z: &ArrayRef2<f64>,
///         _a: &ArrayRef2<f64>,
///         d_a: &ArrayRef2<f64>,
///         d_z: &mut ArrayRef2<f64>,
///     ) {
///         zip([d_z], [z, d_a], |_, [z, d_a]| [d_a * z]); // The 2 is missing.
///     }
/// }
///
/// let check = check_activation(&Square);
/// assert!(!check.passed());
/// assert!((check.measured / check.claimed - 2.0).abs() < 1e-6, "{check}");
/// assert!(check_activation::<f32>(&Activation::Relu).passed());
/// ```
pub fn check_activation<F: Float>(activation: &dyn ActivationFunction<F>) -> GradientCheck {
    // 50 shares no factor with 129, so this visits every point, with unlike neighbours.
    let point = |(row, column)| F::of(((3 * row + column) * 50 % 129) as f64 / 8.0 - 8.0);
    let z = Array2::from_shape_fn((43, 3), point);
    check_activation_at(activation, &z).expect("these points are finite")
}

/// [`check_activation`] at sums of your choice, for an activation with a narrower domain or a set
/// width. Fails if there are none, or one is not finite.
///
/// ```
/// use nn_core::{Activation, check_activation_at, ndarray::array};
///
/// assert!(check_activation_at(&Activation::Softmax, &array![[-250.0, 378.0, 377.0]])?.passed());
/// # Ok::<(), nn_core::Error>(())
/// ```
pub fn check_activation_at<F: Float>(
    activation: &dyn ActivationFunction<F>,
    z: &ArrayRef2<F>,
) -> Result<GradientCheck> {
    require_points("sums", z)?;
    let forward = |z: &ArrayRef2<F>| {
        let mut a = unwritten(z);
        activation.forward(z, &mut a);
        a
    };
    let a = forward(z);
    let check_output = |output| {
        // Neither 1 nor positive, so that a formula which misuses dA is caught.
        const D_A: f64 = -2.0;
        let (mut d_a, mut d_z) = (Array2::zeros(z.dim()), unwritten(z));
        d_a.column_mut(output).fill(F::of(D_A));
        activation.backward(z, &a, &d_a, &mut d_z);
        let terms = |z: &ArrayRef2<F>| forward(z).select(Axis(1), &[output]);
        GradientCheck { output: Some(output), ..compare(z, &terms, &(d_z / F::of(D_A))) }
    };
    Ok(worst((0..z.ncols()).map(check_output)))
}

/// Checks the derivative that a loss gives against its terms, at these outputs and targets. Fails
/// if the two differ in shape, are empty or not finite, or if the loss refuses them.
///
/// ```
/// use nn_core::{Loss, check_loss, ndarray::array};
///
/// let (outputs, targets) = (array![[0.5, -3.0], [1.0, 2.0]], array![[0.0, 1.0], [1.0, 1.0]]);
/// let check = check_loss(&Loss::Huber { delta: 1.0 }, &outputs, &targets)?;
/// assert!(check.passed(), "{check}");
/// # Ok::<(), nn_core::Error>(())
/// ```
pub fn check_loss<F: Float>(
    loss: &dyn LossFunction<F>,
    outputs: &ArrayRef2<F>,
    targets: &ArrayRef2<F>,
) -> Result<GradientCheck> {
    Error::require_count("rows of targets", outputs.nrows(), targets.nrows())?;
    Error::require_count("targets", outputs.ncols(), targets.ncols())?;
    require_points("outputs", outputs)?;
    require_points("targets", targets)?;
    loss.check(outputs.ncols(), None)?;
    loss.check_targets(targets)?;
    let evaluate = |y: &ArrayRef2<F>| {
        let (mut terms, mut d_y) = (unwritten(y), unwritten(y));
        loss.evaluate(y, targets, &mut terms, &mut d_y);
        (terms, d_y)
    };
    Ok(compare(outputs, &|y| evaluate(y).0, &evaluate(outputs).1))
}

fn require_points<F: Float>(name: &'static str, points: &ArrayRef2<F>) -> Result<()> {
    if points.is_empty() { Err(Error::NoRows) } else { Error::require_finite(name, points) }
}

/// NaN shows up a formula that leaves a result unwritten, or adds to it.
fn unwritten<F: Float>(like: &ArrayRef2<F>) -> Array2<F> {
    Array2::from_elem(like.dim(), F::nan())
}

fn worst(checks: impl Iterator<Item = GradientCheck>) -> GradientCheck {
    let rank = |check: &GradientCheck| check.mismatch;
    checks.max_by(|a, b| rank(a).total_cmp(&rank(b))).expect("there are points")
}

/// A function from a row to terms that add up to its value.
type Terms<'a, F> = dyn Fn(&ArrayRef2<F>) -> Array2<F> + 'a;

/// Compares `claimed` with the slopes of each row's value.
fn compare<F: Float>(
    points: &ArrayRef2<F>,
    terms: &Terms<'_, F>,
    claimed: &ArrayRef2<F>,
) -> GradientCheck {
    let tolerance = if size_of::<F>() == size_of::<f32>() { 1e-2 } else { 1e-5 };
    let slopes: Vec<_> =
        (0..points.ncols()).map(|column| Slopes::of_column(points, column, terms)).collect();
    // Where a slope vanishes, the error of differences does not, so the usual size is a floor.
    let sizes = slopes.iter().flatten().map(|slopes| slopes.central().abs());
    let usual = sizes.filter(|size| size.is_finite()).sum::<f64>() / points.nrows() as f64;
    let usual = usual / points.ncols() as f64;

    worst(points.indexed_iter().map(|((row, column), point)| {
        let (slopes, claimed) = (slopes[column][row], claimed[[row, column]].as_f64());
        let Slopes { left, right, rounding } = slopes;
        let measured = slopes.central();
        let unexplained = (left.min(right) - claimed).max(claimed - left.max(right)) - rounding;
        let mismatch = match unexplained {
            _ if !(claimed + measured).is_finite() => f64::INFINITY,
            ..=0.0 => 0.0,
            _ => unexplained / claimed.abs().max(measured.abs()).max(usual),
        };
        let (place, point) = ((row, column), point.as_f64());
        GradientCheck { place, point, output: None, claimed, measured, mismatch, tolerance }
    }))
}

/// The one-sided differences at a point, and how far rounding may have moved them.
#[derive(Clone, Copy)]
struct Slopes {
    left: f64,
    right: f64,
    rounding: f64,
}

impl Slopes {
    fn central(self) -> f64 {
        (self.left + self.right) / 2.0
    }

    /// For each row, by its value in `column`.
    fn of_column<F: Float>(
        points: &ArrayRef2<F>,
        column: usize,
        terms: &Terms<'_, F>,
    ) -> Vec<Self> {
        // This step balances the error of rounding with that of curvature.
        let step = F::epsilon().as_f64().cbrt() / 2.0;
        let mut slopes = Self::at_step(points, column, terms, step);
        // Close to the edge of the domain, as for ln(y) at a small y, a step may cross it.
        for shrinking in [16.0, 256.0, 4096.0] {
            if slopes.iter().all(|slopes| slopes.central().is_finite()) {
                break;
            }
            let closer = Self::at_step(points, column, terms, step / shrinking);
            for (slopes, closer) in slopes.iter_mut().zip(closer) {
                *slopes = if slopes.central().is_finite() { *slopes } else { closer };
            }
        }
        slopes
    }

    fn at_step<F: Float>(
        points: &ArrayRef2<F>,
        column: usize,
        terms: &Terms<'_, F>,
        step: f64,
    ) -> Vec<Self> {
        let [before, here, after] = [-step, 0.0, step].map(|step| {
            let mut moved = points.to_owned();
            let shift = |x: f64| x + step * (x.abs() / 16.0).max(1.0);
            moved.column_mut(column).mapv_inplace(|x| F::of(shift(x.as_f64())));
            (moved.column(column).mapv(F::as_f64), terms(&moved).mapv(F::as_f64))
        });
        let of_row = |row: usize| {
            let [(x0, y0), (x1, y1), (x2, y2)] =
                [&before, &here, &after].map(|(x, terms)| (x[row], terms.row(row).sum()));
            let size = here.1.row(row).abs().sum();
            let rounding = 8.0 * F::epsilon().as_f64() * size / (x2 - x1);
            Self { left: (y1 - y0) / (x1 - x0), right: (y2 - y1) / (x2 - x1), rounding }
        };
        (0..points.nrows()).map(of_row).collect()
    }
}
