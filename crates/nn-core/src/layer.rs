//! The formulas of a dense layer.
//!
//! | Symbol | Shape | Meaning |
//! |---|---|---|
//! | `X` | rows x inputs | the layer's input: the data, or the previous layer's `A` |
//! | `W`, `b` | inputs x outputs, outputs | weights and bias |
//! | `Z` | rows x outputs | weighted sums |
//! | `A` | rows x outputs | the layer's output |
//! | `dZ` | as `Z` | the derivative of the loss by `Z`; likewise for the others |

use ndarray::{ArrayRef2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2};
use nn_kernels::{Float, Store, affine, matmul, sum_rows};

use crate::ActivationFunction;

/// A dense layer, `A = f(X W + b)`, over parameters that live elsewhere.
///
/// The matrices may lie in memory in any way. Shapes that do not fit together panic.
///
/// ```
/// use nn_core::ndarray::{Array2, array};
/// use nn_core::{Activation, Layer};
///
/// let (weights, bias) = (array![[1.0, -1.0]], array![0.5, 0.5]);
/// let layer = Layer { weights: weights.view(), bias: bias.view(), activation: &Activation::Relu };
/// let (mut z, mut a) = (Array2::zeros((1, 2)), Array2::zeros((1, 2)));
/// layer.forward(&array![[2.0]], &mut z, &mut a);
/// assert_eq!((z, a), (array![[2.5, -1.5]], array![[2.5, 0.0]]));
/// ```
#[derive(Debug)]
pub struct Layer<'a, F, A: ?Sized> {
    /// `W`, inputs x outputs.
    pub weights: ArrayView2<'a, F>,
    /// `b`, one for each output.
    pub bias: ArrayView1<'a, F>,
    /// `f`.
    pub activation: &'a A,
}

/// A layer's weights and bias to write to, or their gradient.
#[derive(Debug)]
pub struct LayerMut<'a, F> {
    /// `W` or `dW`, inputs x outputs.
    pub weights: ArrayViewMut2<'a, F>,
    /// `b` or `db`, one for each output.
    pub bias: ArrayViewMut1<'a, F>,
}

impl<F: Float, A: ActivationFunction<F> + ?Sized> Layer<'_, F, A> {
    /// ```text
    /// Z = X W + b
    /// A = f(Z)
    /// ```
    #[inline(always)]
    pub fn forward(&self, x: &ArrayRef2<F>, z: &mut ArrayRef2<F>, a: &mut ArrayRef2<F>) {
        self.forward_to_sums(x, z);
        self.activation.forward(z, a);
    }

    /// The first of those two steps.
    #[inline(always)]
    pub fn forward_to_sums(&self, x: &ArrayRef2<F>, z: &mut ArrayRef2<F>) {
        affine(x, &self.weights, &self.bias, z);
    }

    /// Back through the activation:
    ///
    /// ```text
    /// dZ = dA * f'(Z)
    /// ```
    #[inline(always)]
    pub fn backward_to_sums(
        &self,
        z: &ArrayRef2<F>,
        a: &ArrayRef2<F>,
        d_a: &ArrayRef2<F>,
        d_z: &mut ArrayRef2<F>,
    ) {
        self.activation.backward(z, a, d_a, d_z);
    }

    /// Back to the parameters. With [`Store::Add`], the gradient accumulates over calls.
    ///
    /// ```text
    /// dW = Xᵀ dZ
    /// db = the sum of the rows of dZ
    /// ```
    #[inline(always)]
    pub fn backward_to_parameters(
        &self,
        x: &ArrayRef2<F>,
        d_z: &ArrayRef2<F>,
        gradient: &mut LayerMut<'_, F>,
        store: Store,
    ) {
        matmul(&x.t(), d_z, &mut gradient.weights, store);
        sum_rows(d_z, &mut gradient.bias, store);
    }

    /// Back to the input, whose `dX` is the previous layer's `dA`:
    ///
    /// ```text
    /// dX = dZ Wᵀ
    /// ```
    #[inline(always)]
    pub fn backward_to_input(&self, d_z: &ArrayRef2<F>, d_x: &mut ArrayRef2<F>) {
        matmul(d_z, &self.weights.t(), d_x, Store::Replace);
    }
}
