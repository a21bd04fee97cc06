//! A list of layers as a type, such as `Hidden<F, 80, Last<F, 1>>`. Public only for the macro.
//!
//! A pass recurses down the list and is inlined whole, so every shape that reaches [`Layer`] is a
//! constant, and the checks of shapes and the choice of kernels are made by the compiler.

use ndarray::{ArrayRef2, ArrayView2, ArrayViewMut2};
use nn_kernels::{Buffer, Float, Store, as_matrix, as_matrix_mut};

use crate::parameters::{take_layer, take_layer_mut};
use crate::{Activation, ActivationFunction, Layer, Result};

/// The number of outputs.
pub const fn last(widths: &[usize]) -> usize {
    widths[widths.len() - 1]
}

/// The number of parameters, rounded up to whole cache lines.
pub const fn block(widths: &[usize]) -> usize {
    let (mut count, mut index) = (0, 1);
    while index < widths.len() {
        assert!(widths[index - 1] > 0 && widths[index] > 0, "each width must be at least 1");
        count += (widths[index - 1] + 1) * widths[index];
        index += 1;
    }
    count.next_multiple_of(Buffer::<f32>::LINE)
}

/// Starts on a cache line, so that no vector load straddles two.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Aligned<T>(pub T);

pub(super) type Row<F, const N: usize> = Aligned<[F; N]>;

impl<F: Float, const N: usize> Default for Row<F, N> {
    #[inline(always)]
    fn default() -> Self {
        Self([F::zero(); N])
    }
}

impl<F, const N: usize> Row<F, N> {
    #[inline(always)]
    fn view(&self) -> ArrayView2<'_, F> {
        as_matrix(&self.0, 1, N)
    }

    #[inline(always)]
    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, F> {
        as_matrix_mut(&mut self.0, 1, N)
    }
}

/// The activations, and the parameters of the layers that a pass has yet to reach.
pub struct Remaining<'a, F, H, O> {
    pub(super) parameters: &'a [F],
    pub(super) hidden: &'a H,
    pub(super) output: &'a O,
}

impl<'a, F, H, O> Remaining<'a, F, H, O> {
    #[inline(always)]
    fn take<A>(&mut self, inputs: usize, outputs: usize, activation: &'a A) -> Layer<'a, F, A> {
        let (weights, bias) = take_layer(&mut self.parameters, inputs, outputs);
        Layer { weights, bias, activation }
    }
}

/// Layers that end in `OUTPUTS` units. A value of the type is their scratch space for learning.
pub trait Layers<F: Float, const OUTPUTS: usize>: Default {
    /// Each layer's numbers of inputs and outputs, given the first one's inputs.
    fn shapes(inputs: usize) -> impl Iterator<Item = (usize, usize)>;

    /// The outputs for the row `x`.
    fn predict(
        remaining: Remaining<'_, F, impl ActivationFunction<F>, impl ActivationFunction<F>>,
        x: &ArrayRef2<F>,
    ) -> [F; OUTPUTS];

    /// Goes forward from the row `x`, lets `turn` fill the last layer's `dA` (or its `dZ`, if
    /// `from_sums`) given its `Z` and `A`, and comes back to `gradient` and `d_x`.
    fn backpropagate<T>(
        &mut self,
        remaining: Remaining<'_, F, impl ActivationFunction<F>, impl ActivationFunction<F>>,
        x: &ArrayRef2<F>,
        from_sums: bool,
        turn: impl FnOnce(&[F; OUTPUTS], &[F; OUTPUTS], &mut [F; OUTPUTS]) -> Result<T>,
        gradient: &mut [F],
        d_x: Option<&mut ArrayRef2<F>>,
    ) -> Result<T>;
}

/// The output layer.
#[derive(Clone, Debug, Default)]
pub struct Last<F: Float, const N: usize>(Values<F, N>);

/// A hidden layer, and the layers after it.
#[derive(Clone, Debug, Default)]
pub struct Hidden<F: Float, const N: usize, Later>(Values<F, N>, Later);

#[derive(Clone, Debug, Default)]
struct Values<F: Float, const N: usize> {
    z: Row<F, N>,
    a: Row<F, N>,
    d_z: Row<F, N>,
    d_a: Row<F, N>,
}

impl<F: Float, const N: usize> Values<F, N> {
    /// From `dA`, or from `dZ` if `from_sums`, to the front of `gradient` and to `d_x`.
    #[inline(always)]
    fn backward(
        &mut self,
        layer: &Layer<'_, F, impl ActivationFunction<F>>,
        x: &ArrayRef2<F>,
        from_sums: bool,
        mut gradient: &mut [F],
        d_x: Option<&mut ArrayRef2<F>>,
    ) {
        let Self { z, a, d_z, d_a } = self;
        if !from_sums {
            layer.backward_to_sums(&z.view(), &a.view(), &d_a.view(), &mut d_z.view_mut());
        }
        let mut gradient = take_layer_mut(&mut gradient, x.ncols(), N);
        layer.backward_to_parameters(x, &d_z.view(), &mut gradient, Store::Replace);
        if let Some(d_x) = d_x {
            layer.backward_to_input(&d_z.view(), d_x);
        }
    }
}

impl<F: Float, const N: usize> Layers<F, N> for Last<F, N> {
    #[inline(always)]
    fn shapes(inputs: usize) -> impl Iterator<Item = (usize, usize)> {
        std::iter::once((inputs, N))
    }

    #[inline(always)]
    fn predict(
        mut remaining: Remaining<'_, F, impl ActivationFunction<F>, impl ActivationFunction<F>>,
        x: &ArrayRef2<F>,
    ) -> [F; N] {
        let (layer, mut a) = (remaining.take(x.ncols(), N, remaining.output), Row::default());
        if layer.activation.built_in() == Some(Activation::Identity) {
            layer.forward_to_sums(x, &mut a.view_mut());
        } else {
            layer.forward(x, &mut Row::<F, N>::default().view_mut(), &mut a.view_mut());
        }
        a.0
    }

    #[inline(always)]
    fn backpropagate<T>(
        &mut self,
        mut remaining: Remaining<'_, F, impl ActivationFunction<F>, impl ActivationFunction<F>>,
        x: &ArrayRef2<F>,
        from_sums: bool,
        turn: impl FnOnce(&[F; N], &[F; N], &mut [F; N]) -> Result<T>,
        gradient: &mut [F],
        d_x: Option<&mut ArrayRef2<F>>,
    ) -> Result<T> {
        let (layer, Values { z, a, d_z, d_a }) =
            (remaining.take(x.ncols(), N, remaining.output), &mut self.0);
        let is_identity = layer.activation.built_in() == Some(Activation::Identity);
        let result = if is_identity {
            layer.forward_to_sums(x, &mut z.view_mut());
            turn(&z.0, &z.0, &mut d_z.0)?
        } else {
            layer.forward(x, &mut z.view_mut(), &mut a.view_mut());
            turn(&z.0, &a.0, if from_sums { &mut d_z.0 } else { &mut d_a.0 })?
        };
        self.0.backward(&layer, x, from_sums || is_identity, gradient, d_x);
        Ok(result)
    }
}

impl<F: Float, const N: usize, const OUTPUTS: usize, Later: Layers<F, OUTPUTS>> Layers<F, OUTPUTS>
    for Hidden<F, N, Later>
{
    #[inline(always)]
    fn shapes(inputs: usize) -> impl Iterator<Item = (usize, usize)> {
        std::iter::once((inputs, N)).chain(Later::shapes(N))
    }

    #[inline(always)]
    fn predict(
        mut remaining: Remaining<'_, F, impl ActivationFunction<F>, impl ActivationFunction<F>>,
        x: &ArrayRef2<F>,
    ) -> [F; OUTPUTS] {
        let (mut z, mut a) = (Row::<F, N>::default(), Row::<F, N>::default());
        remaining.take(x.ncols(), N, remaining.hidden).forward(
            x,
            &mut z.view_mut(),
            &mut a.view_mut(),
        );
        Later::predict(remaining, &a.view())
    }

    #[inline(always)]
    fn backpropagate<T>(
        &mut self,
        mut remaining: Remaining<'_, F, impl ActivationFunction<F>, impl ActivationFunction<F>>,
        x: &ArrayRef2<F>,
        from_sums: bool,
        turn: impl FnOnce(&[F; OUTPUTS], &[F; OUTPUTS], &mut [F; OUTPUTS]) -> Result<T>,
        gradient: &mut [F],
        d_x: Option<&mut ArrayRef2<F>>,
    ) -> Result<T> {
        let (Self(values, later), layer) = (self, remaining.take(x.ncols(), N, remaining.hidden));
        let (gradient, later_gradient) = gradient.split_at_mut((x.ncols() + 1) * N);
        layer.forward(x, &mut values.z.view_mut(), &mut values.a.view_mut());
        let (a, mut d_a) = (values.a.view(), values.d_a.view_mut());
        let result =
            later.backpropagate(remaining, &a, from_sums, turn, later_gradient, Some(&mut d_a))?;
        values.backward(&layer, x, false, gradient, d_x);
        Ok(result)
    }
}
