//! One damped Gauss-Newton step, bent to follow the valley that it starts along.

use nn_kernels::Float;

use super::algebra::Cholesky;
use super::prior::Prior;
use super::residuals::Residuals;
use crate::engine::vectors::{add_scaled, dot};
use crate::{ActivationFunction, Network};

const MOST_CORRECTIONS: usize = 12;
/// A correction longer than this share of the step means that the step is too long to mend.
const LONGEST_CORRECTION: f64 = 0.75;

/// A place in parameter space.
pub(super) struct Point {
    pub parameters: Vec<f64>,
    /// `rᵀ r`
    pub squares: f64,
    /// `rᵀ r + Σ λ θ²`
    pub objective: f64,
}

impl Point {
    pub fn new<F: Float>(parameters: &[F], squares: f64, prior: &Prior) -> Self {
        let parameters = Vec::from_iter(parameters.iter().map(|value| value.as_f64()));
        Self { squares, objective: squares + prior.penalty(&parameters), parameters }
    }
}

/// The linear model of the residuals around `start`, under one damping `μ`.
pub(super) struct LinearModel<'a> {
    pub start: &'a Point,
    pub prior: &'a Prior,
    pub damping: f64,
    /// Of `A = Jᵀ J + diag(λ + μ)`.
    pub factor: &'a Cholesky,
}

impl LinearModel<'_> {
    /// The step `δ = -A⁻¹ g`, for `g = Jᵀ r + λ θ`, and the fall in the objective that it promises.
    pub fn step(&self, gradient: &[f64]) -> (Vec<f64>, f64) {
        let mut step = Vec::from_iter(gradient.iter().map(|slope| -slope));
        self.factor.solve(&mut step);
        let promise = self.damping * dot(&step, &step) - dot(&step, gradient);
        (step, promise)
    }

    /// Tries `step` and then corrections of it, and returns the best point, unless all overflow.
    ///
    /// Good fits lie along narrow, curved valleys, which a straight step soon leaves. Solving again
    /// with the residuals found there, but the same `J`, leads back in:
    ///
    /// ```text
    /// δ -= A⁻¹ (Jᵀ r(θ + δ) + λ (θ + δ) + μ δ)
    /// ```
    ///
    /// The first correction is geodesic acceleration (Transtrum and Sethna, 2012), and later ones
    /// add higher orders. Each costs about one gradient, which is far less than a new `Jᵀ J`.
    pub fn follow<F: Float, A: ActivationFunction<F>>(
        &self,
        mut step: Vec<f64>,
        network: &Network<F, A>,
        residuals: &mut Residuals<'_, F>,
    ) -> Option<Point> {
        let longest = LONGEST_CORRECTION.powi(2) * dot(&step, &step);
        let mut moved = network.parameters().clone();
        let (mut best, mut secant) = (None::<Point>, Secant::default());
        for _ in 0..=MOST_CORRECTIONS {
            let sums = self.start.parameters.iter().zip(&step).map(|(start, step)| start + step);
            moved.values_mut().iter_mut().zip(sums).for_each(|(value, sum)| *value = F::of(sum));
            let (mut correction, squares) = residuals.pull_back(network, &moved);
            let point = Point::new(moved.values(), squares, self.prior);
            let to_beat = best.as_ref().map_or(f64::INFINITY, |best| best.objective);
            if point.objective.is_nan() || point.objective >= to_beat {
                break;
            }
            for (i, value) in correction.iter_mut().enumerate() {
                let pull = self.prior.strengths[i] * point.parameters[i] + self.damping * step[i];
                *value = -(*value + pull);
            }
            best = Some(point);
            self.factor.solve(&mut correction);
            if dot(&correction, &correction) > longest {
                break;
            }
            add_scaled(&mut step, 1.0, &correction);
            secant.extrapolate(&mut step, correction);
        }
        best
    }
}

/// The last step and the correction that led to it.
#[derive(Default)]
struct Secant(Option<[Vec<f64>; 2]>);

impl Secant {
    /// Blends `step` with the last one, in the shares that make the blend of their corrections
    /// shortest: Anderson acceleration, of depth 1.
    fn extrapolate(&mut self, step: &mut [f64], correction: Vec<f64>) {
        let plain = step.to_vec();
        if let Some([mut to_last, mut change]) = self.0.take() {
            add_scaled(&mut to_last, -1.0, step);
            add_scaled(&mut change, -1.0, &correction);
            let share = -dot(&change, &correction) / dot(&change, &change);
            if share.is_finite() {
                add_scaled(step, share, &to_last);
            }
        }
        self.0 = Some([plain, correction]);
    }
}
