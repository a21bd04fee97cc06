//! All of a network's weights and biases, in one block.

use std::{fmt, mem};

use ndarray::{ArrayView1, ArrayView2};
use nn_kernels::{Buffer, Float, as_matrix, as_matrix_mut, zip_slices};

use crate::engine::allocation::zeros;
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
    /// fewer than two widths, if one is 0, past [`Self::LIMIT`], or for lack of memory.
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
        Ok(Self { widths: widths.to_vec(), starts, values: zeros("the parameters", count)? })
    }

    /// Zeros of the same widths, or an error that says `what` they were for.
    pub(crate) fn zeros_like(&self, what: &'static str) -> Result<Self> {
        let values = zeros(what, self.values.len())?;
        Ok(Self { widths: self.widths.clone(), starts: self.starts.clone(), values })
    }

    /// `clone`, likewise.
    pub(crate) fn try_clone(&self, what: &'static str) -> Result<Self> {
        let mut copy = self.zeros_like(what)?;
        copy.values.copy_from_slice(&self.values);
        Ok(copy)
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
        take_layer(&mut &self.values[self.starts[index]..], inputs, outputs)
    }

    /// The weights and bias of a layer, to write to.
    #[inline(always)]
    pub fn layer_mut(&mut self, index: usize) -> LayerMut<'_, F> {
        let (inputs, outputs) = (self.widths[index], self.widths[index + 1]);
        take_layer_mut(&mut &mut self.values[self.starts[index]..], inputs, outputs)
    }
}

impl<F: Float> fmt::Display for Parameters<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print_layers(&self.values, self.widths.windows(2).map(|pair| (pair[0], pair[1])), f)
    }
}

/// Takes a layer's weights and bias off the front of a block.
#[inline(always)]
pub(crate) fn take_layer<'a, F>(
    block: &mut &'a [F],
    inputs: usize,
    outputs: usize,
) -> (ArrayView2<'a, F>, ArrayView1<'a, F>) {
    let (weights, rest) = block.split_at(inputs * outputs);
    let (bias, rest) = rest.split_at(outputs);
    *block = rest;
    (as_matrix(weights, inputs, outputs), bias.into())
}

/// [`take_layer`], to write to.
#[inline(always)]
pub(crate) fn take_layer_mut<'a, F>(
    block: &mut &'a mut [F],
    inputs: usize,
    outputs: usize,
) -> LayerMut<'a, F> {
    let (weights, rest) = mem::take(block).split_at_mut(inputs * outputs);
    let (bias, rest) = rest.split_at_mut(outputs);
    *block = rest;
    LayerMut { weights: as_matrix_mut(weights, inputs, outputs), bias: bias.into() }
}

/// Prints a block whose layers have these numbers of inputs and outputs.
pub(crate) fn print_layers<F: Float>(
    mut block: &[F],
    shapes: impl Iterator<Item = (usize, usize)>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    for (number, (inputs, outputs)) in (1..).zip(shapes) {
        let (weights, bias) = take_layer(&mut block, inputs, outputs);
        writeln!(f, "layer {number} weights, {inputs} x {outputs}")?;
        fmt::Display::fmt(&weights, f)?;
        writeln!(f, "\nlayer {number} bias")?;
        fmt::Display::fmt(&bias, f)?;
        writeln!(f)?;
    }
    Ok(())
}

/// `values = (1 - share) values + share others`
pub(crate) fn blend<F: Float>(values: &mut [F], others: &[F], share: f64) -> Result<()> {
    Error::require((0.0..=1.0).contains(&share), "share to blend in", share, "from 0 to 1")?;
    let (kept, share) = (F::of(1.0 - share), F::of(share));
    zip_slices([values], [others], move |[value], [other]| [kept * value + share * other]);
    Ok(())
}
