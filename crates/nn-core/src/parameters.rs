//! All of a network's weights and biases, in one block.

use std::fmt;

use ndarray::{ArrayView1, ArrayView2};
use nn_kernels::{Buffer, Float, as_matrix, as_matrix_mut};

use crate::{Error, LayerMut, Result};

/// Weights and biases in one dense block, so that an update is one pass. Layer follows layer,
/// each as its `W`, row by row, and then its `b`.
///
/// It prints layer by layer, and takes a precision: `{parameters:.3}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters<F: Float> {
    widths: Vec<usize>,
    /// Where each layer begins in `values`.
    starts: Vec<usize>,
    values: Buffer<F>,
}

/// The derivative of the loss by each parameter, laid out as they are.
pub type Gradient<F> = Parameters<F>;

impl<F: Float> Parameters<F> {
    /// The most parameters that a network may have.
    pub const LIMIT: usize = 1 << 28;

    /// Zeros for layers of these widths, from the inputs to the outputs. Fails if there are
    /// fewer than two widths, if one is 0, or past [`Self::LIMIT`].
    pub fn zeros(widths: &[usize]) -> Result<Self> {
        let valid = widths.len() >= 2 && !widths.contains(&0);
        Error::require(valid, "widths", widths, "two or more numbers, each at least 1")?;
        let (mut starts, mut count) = (Vec::new(), 0_usize);
        for pair in widths.windows(2) {
            starts.push(count);
            count = count.saturating_add(pair[0].saturating_add(1).saturating_mul(pair[1]));
        }
        let allowed = format_args!("at most {}", Self::LIMIT);
        Error::require(count <= Self::LIMIT, "number of parameters", count, allowed)?;
        Ok(Self { widths: widths.to_vec(), starts, values: Buffer::zeros(count) })
    }

    /// The widths, from the inputs to the outputs.
    #[inline]
    pub fn widths(&self) -> &[usize] {
        &self.widths
    }

    /// The whole block.
    #[inline]
    pub fn values(&self) -> &[F] {
        &self.values
    }

    /// The whole block, to write to.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [F] {
        &mut self.values
    }

    /// Sets everything to zero, as a gradient needs between steps.
    pub fn clear(&mut self) {
        self.values.fill(F::zero());
    }

    /// The weights and bias of a layer, counted from 0.
    #[inline(always)]
    pub fn layer(&self, index: usize) -> (ArrayView2<'_, F>, ArrayView1<'_, F>) {
        let (inputs, outputs) = (self.widths[index], self.widths[index + 1]);
        let (weights, rest) = self.values[self.starts[index]..].split_at(inputs * outputs);
        (as_matrix(weights, inputs, outputs), ArrayView1::from(&rest[..outputs]))
    }

    /// The weights and bias of a layer, to write to.
    #[inline(always)]
    pub fn layer_mut(&mut self, index: usize) -> LayerMut<'_, F> {
        let (inputs, outputs) = (self.widths[index], self.widths[index + 1]);
        let (weights, rest) = self.values[self.starts[index]..].split_at_mut(inputs * outputs);
        LayerMut {
            weights: as_matrix_mut(weights, inputs, outputs),
            bias: (&mut rest[..outputs]).into(),
        }
    }
}

impl<F: Float> fmt::Display for Parameters<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for index in 0..self.starts.len() {
            let (weights, bias) = self.layer(index);
            writeln!(f, "layer {} weights, {} x {}", index + 1, weights.nrows(), weights.ncols())?;
            weights.fmt(f)?;
            writeln!(f, "\nlayer {} bias", index + 1)?;
            bias.fmt(f)?;
            writeln!(f)?;
        }
        Ok(())
    }
}
