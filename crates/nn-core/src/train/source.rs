//! Where the trainer gets its rows.

use std::borrow::Cow;

use ndarray::{ArrayRef2, ArrayView2};
use nn_kernels::{Float, gather_rows};

use crate::{Error, Loss, LossFunction, Result};

/// Rows of inputs and targets, fetched a tile at a time. A source may store them in any form,
/// and encode them as it fills.
///
/// ```
/// use nn_core::{Activation, Network, Source, Trainer, ndarray::ArrayRef2};
///
/// /// Each value of a series is the target of the two before it.
/// struct Windows(Vec<f32>);
///
/// impl Source<f32> for Windows {
///     fn rows(&self) -> usize {
///         self.0.len() - 2
///     }
///
///     fn inputs(&self) -> usize {
///         2
///     }
///
///     fn targets(&self) -> usize {
///         1
///     }
///
///     fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<f32>, targets: &mut ArrayRef2<f32>) {
///         for (i, &row) in rows.iter().enumerate() {
///             (inputs[[i, 0]], inputs[[i, 1]]) = (self.0[row], self.0[row + 1]);
///             targets[[i, 0]] = self.0[row + 2];
///         }
///     }
/// }
///
/// let wave = Windows((0..100).map(|step| (step as f32).sin()).collect());
/// let mut network = Network::new(&[2, 1], Activation::Identity, Activation::Identity)?;
/// assert!(Trainer::new().learning_rate(0.05).fit(&mut network, &wave)?.kept().loss < 1e-4);
/// # Ok::<(), nn_core::Error>(())
/// ```
pub trait Source<F>: Sync {
    /// The number of rows.
    fn rows(&self) -> usize;

    /// The number of inputs in a row.
    fn inputs(&self) -> usize;

    /// The number of targets in a row.
    fn targets(&self) -> usize;

    /// Writes row `rows[i]` into row `i` of both matrices, which may lie in memory either way.
    /// A row must be the same every time. All values must be finite, except that where rows have
    /// [weights](Self::weights), a target may be NaN: it is then blank, and counts for nothing.
    /// Cross-entropy compares whole rows, and so takes no blanks.
    fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<F>, targets: &mut ArrayRef2<F>);

    /// How much each row counts, if not all alike: in the gradient, and in every loss reported.
    /// In a full batch, a weight of 2 is the same as the row twice, and 0 as leaving it out.
    fn weights(&self) -> Option<&[f64]> {
        None
    }

    /// Refuses targets that `loss` is not defined for. A source that makes them right by
    /// construction has nothing to do here.
    fn check_targets(&self, loss: &dyn LossFunction<F>) -> Result<()> {
        let _ = loss;
        Ok(())
    }
}

/// A matrix of inputs and a matrix of targets, with any strides, as a [`Source`].
#[derive(Clone, Debug)]
pub struct Arrays<'a, F> {
    inputs: ArrayView2<'a, F>,
    targets: ArrayView2<'a, F>,
    weights: Option<Cow<'a, [f64]>>,
}

impl<'a, F: Float> Arrays<'a, F> {
    /// Takes references to arrays, or views. Fails if the row counts differ or a value is not
    /// finite.
    pub fn new(
        inputs: impl Into<ArrayView2<'a, F>>,
        targets: impl Into<ArrayView2<'a, F>>,
    ) -> Result<Self> {
        let (inputs, targets) = (inputs.into(), targets.into());
        Error::require_count("rows of targets", inputs.nrows(), targets.nrows())?;
        Error::require_finite("inputs", &inputs)?;
        Error::require_finite("targets", &targets)?;
        Ok(Self { inputs, targets, weights: None })
    }

    /// Gives each row a [weight](Source::weights), or multiplies the one that it has. Fails if a
    /// weight is negative or not finite, or if all are 0.
    ///
    /// ```
    /// use nn_core::{Arrays, Source, ndarray::array};
    ///
    /// let (x, is_rare) = (array![[0.1], [0.2], [0.3]], array![[0.0], [0.0], [1.0]]);
    /// let rows = Arrays::new(&x, &is_rare)?.weighted(&[1.0, 0.5, 2.0])?;
    /// let rows = rows.class_weighted(&[1.0, 10.0])?;
    /// assert_eq!(rows.weights().unwrap(), [1.0, 0.5, 20.0]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn weighted(self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let mut weights = weights.into();
        check_weights(&weights, self.rows())?;
        if let Some(earlier) = &self.weights {
            weights.to_mut().iter_mut().zip(&**earlier).for_each(|(new, old)| *new *= old);
            check_weights(&weights, self.rows())?;
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    /// [`Self::weighted`] by each row's class. Targets have a column for each class, or a single
    /// one that is 0 for the first of two classes and 1 for the second. A row that is shared
    /// between classes gets the same shares of their weights.
    pub fn class_weighted(self, classes: &[f64]) -> Result<Self> {
        Error::require_count("class weights", self.targets().max(2), classes.len())?;
        let valid = classes.iter().all(|&weight| is_weight(weight));
        Error::require(valid, "class weights", classes, "finite and at least 0")?;
        let is_pair = self.targets() == 1;
        let loss = if is_pair { Loss::BinaryCrossEntropy } else { Loss::CrossEntropy };
        loss.check_targets(&self.targets)?;
        let weights = Vec::from_iter(self.targets.rows().into_iter().map(|shares| {
            if is_pair {
                (1.0 - shares[0].as_f64()) * classes[0] + shares[0].as_f64() * classes[1]
            } else {
                shares.iter().zip(classes).map(|(share, weight)| share.as_f64() * weight).sum()
            }
        }));
        self.weighted(weights)
    }
}

/// The sum of the rows' weights, which are 1 if the source gives none.
pub(crate) fn total_weight<F>(source: &dyn Source<F>) -> f64 {
    source.weights().map_or(source.rows() as f64, |weights| weights.iter().sum())
}

fn is_weight(weight: f64) -> bool {
    weight >= 0.0 && weight.is_finite()
}

pub(crate) fn check_weights(weights: &[f64], rows: usize) -> Result<()> {
    Error::require_count("row weights", rows, weights.len())?;
    if let Some(row) = weights.iter().position(|&weight| !is_weight(weight)) {
        let found = format_args!("{} in row {row}", weights[row]);
        Error::require(false, "row weights", found, "finite and at least 0")?;
    }
    Error::require_positive("mean of the row weights", weights.iter().sum::<f64>() / rows as f64)
}

impl<F: Float> Source<F> for Arrays<'_, F> {
    fn rows(&self) -> usize {
        self.inputs.nrows()
    }

    fn inputs(&self) -> usize {
        self.inputs.ncols()
    }

    fn targets(&self) -> usize {
        self.targets.ncols()
    }

    fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<F>, targets: &mut ArrayRef2<F>) {
        gather_rows(&self.inputs, rows, inputs);
        gather_rows(&self.targets, rows, targets);
    }

    fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    fn check_targets(&self, loss: &dyn LossFunction<F>) -> Result<()> {
        loss.check_targets(&self.targets)
    }
}
