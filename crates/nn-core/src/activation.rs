//! Activations, each with its derivative.

use std::ops::Deref;

use ndarray::ArrayRef2;
use nn_kernels::{self as kernels, Float, zip};

use crate::names::names;

/// An activation, applied to a whole matrix of weighted sums at a time.
///
/// Write the formulas with [`zip`] and they are vectorised like the built-in ones:
///
/// ```
/// use nn_core::{ActivationFunction, Network, kernels::zip, ndarray::ArrayRef2};
///
/// #[derive(Clone)]
/// struct Softsign;
///
/// impl ActivationFunction<f32> for Softsign {
///     fn forward(&self, z: &ArrayRef2<f32>, a: &mut ArrayRef2<f32>) {
///         zip([a], [z], |_, [z]| [z / (1.0 + z.abs())]);
///     }
///
///     fn backward(
///         &self,
///         z: &ArrayRef2<f32>,
///         _a: &ArrayRef2<f32>,
///         d_a: &ArrayRef2<f32>,
///         d_z: &mut ArrayRef2<f32>,
///     ) {
///         zip([d_z], [z, d_a], |_, [z, d_a]| [d_a / (1.0 + z.abs()).powi(2)]);
///     }
/// }
///
/// // To mix it with built-in ones, use trait objects.
/// let (hidden, output) = (&Softsign, &nn_core::Activation::Identity);
/// Network::<f32, &dyn ActivationFunction<f32>>::new(&[2, 8, 1], hidden, output)?;
/// # Ok::<(), nn_core::Error>(())
/// ```
pub trait ActivationFunction<F>: Send + Sync {
    /// `A = f(Z)`. A row of `A` may depend on the same row of `Z` only.
    fn forward(&self, z: &ArrayRef2<F>, a: &mut ArrayRef2<F>);

    /// `dZ = dA * f'(Z)`. `a` is what [`forward`](Self::forward) made of `z`.
    fn backward(
        &self,
        z: &ArrayRef2<F>,
        a: &ArrayRef2<F>,
        d_a: &ArrayRef2<F>,
        d_z: &mut ArrayRef2<F>,
    );

    /// Which built-in activation this is, if any, so that a loss can refuse one that it does not
    /// go with.
    fn built_in(&self) -> Option<Activation> {
        None
    }
}

/// The built-in activations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    /// `z`
    Identity,
    /// `tanh(z)`
    Tanh,
    /// `1 / (1 + e^-z)`
    Sigmoid,
    /// `max(z, 0)`
    Relu,
    /// `z` above zero, `0.01 z` below
    LeakyRelu,
    /// `λ z` above zero, `λ α (e^z - 1)` below
    Selu,
    /// `z sigmoid(z)`
    Silu,
    /// `ln(1 + e^z)`
    Softplus,
    /// `e^z / sum(e^z)` along the row
    Softmax,
}

names! { Activation, "activation":
    "identity" => Self::Identity,
    "tanh" => Self::Tanh,
    "sigmoid" => Self::Sigmoid,
    "relu" => Self::Relu,
    "leaky-relu" => Self::LeakyRelu,
    "selu" => Self::Selu,
    "silu" => Self::Silu,
    "softplus" => Self::Softplus,
    "softmax" => Self::Softmax,
}

impl Activation {
    /// The slope of leaky ReLU below zero.
    pub const LEAK: f64 = 0.01;
    /// SELU's `λ`. With `α`, it keeps a layer's mean at 0 and its variance at 1.
    pub const SELU_LAMBDA: f64 = 1.050_700_987_355_480_5;
    /// SELU's `α`.
    pub const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
}

// Always inlined, so that where the activation is a constant only its own arm is left.
impl Activation {
    #[inline(always)]
    pub(crate) fn apply<F: Float>(self, z: &ArrayRef2<F>, a: &mut ArrayRef2<F>) {
        let (zero, leak) = (F::zero(), F::of(Self::LEAK));
        let (lambda, alpha) = (F::of(Self::SELU_LAMBDA), F::of(Self::SELU_ALPHA));
        match self {
            Self::Identity => zip([a], [z], |_, [z]| [z]),
            Self::Tanh => kernels::tanh(z, a),
            Self::Sigmoid => kernels::sigmoid(z, a),
            // Unlike `max`, this comparison lets a NaN through, so that it is noticed.
            Self::Relu => zip([a], [z], move |_, [z]| [if z < zero { zero } else { z }]),
            Self::LeakyRelu => zip([a], [z], move |_, [z]| [if z < zero { leak * z } else { z }]),
            Self::Selu => {
                kernels::exp_m1(z, a);
                zip([a], [z], move |[e], [z]| [lambda * if z > zero { z } else { alpha * e }]);
            }
            Self::Silu => {
                kernels::sigmoid(z, a);
                zip([a], [z], |[s], [z]| [z * s]);
            }
            Self::Softplus => kernels::softplus(z, a),
            Self::Softmax => kernels::softmax(z, a),
        }
    }

    #[inline(always)]
    pub(crate) fn differentiate<F: Float>(
        self,
        z: &ArrayRef2<F>,
        a: &ArrayRef2<F>,
        d_a: &ArrayRef2<F>,
        d_z: &mut ArrayRef2<F>,
    ) {
        let (zero, one, leak) = (F::zero(), F::one(), F::of(Self::LEAK));
        let (lambda, alpha) = (F::of(Self::SELU_LAMBDA), F::of(Self::SELU_ALPHA));
        match self {
            Self::Identity => zip([d_z], [d_a], |_, [d_a]| [d_a]),
            Self::Tanh => chain(d_z, d_a, a, move |a| one - a * a),
            Self::Sigmoid => chain(d_z, d_a, a, move |a| a * (one - a)),
            Self::Relu => chain(d_z, d_a, a, move |a| if a > zero { one } else { zero }),
            Self::LeakyRelu => chain(d_z, d_a, a, move |a| if a > zero { one } else { leak }),
            // Below zero, f' = λ α e^z = a + λ α.
            Self::Selu => {
                chain(d_z, d_a, a, move |a| if a > zero { lambda } else { a + lambda * alpha });
            }
            // f' = s + z s (1 - s), where s = sigmoid(z).
            Self::Silu => {
                kernels::sigmoid(z, d_z);
                zip([d_z], [a, d_a], move |[s], [a, d_a]| [d_a * (s + a * (one - s))]);
            }
            // f' = sigmoid(z).
            Self::Softplus => {
                kernels::sigmoid(z, d_z);
                zip([d_z], [d_a], |[s], [d_a]| [d_a * s]);
            }
            // Every output depends on the whole row: dz = a (da - sum(a da)).
            Self::Softmax => {
                kernels::center_rows(d_a, a, d_z);
                zip([d_z], [a], |[centered], [a]| [a * centered]);
            }
        }
    }
}

impl<F: Float> ActivationFunction<F> for Activation {
    fn forward(&self, z: &ArrayRef2<F>, a: &mut ArrayRef2<F>) {
        self.apply(z, a);
    }

    fn backward(
        &self,
        z: &ArrayRef2<F>,
        a: &ArrayRef2<F>,
        d_a: &ArrayRef2<F>,
        d_z: &mut ArrayRef2<F>,
    ) {
        self.differentiate(z, a, d_a, d_z);
    }

    fn built_in(&self) -> Option<Activation> {
        Some(*self)
    }
}

/// The chain rule, `dZ = dA * slope(A)`, for an activation whose slope follows from its output.
#[inline(always)]
fn chain<F: Float>(
    d_z: &mut ArrayRef2<F>,
    d_a: &ArrayRef2<F>,
    a: &ArrayRef2<F>,
    slope: impl Fn(F) -> F + Sync + Copy,
) {
    zip([d_z], [d_a, a], move |_, [d_a, a]| [d_a * slope(a)]);
}

/// References and smart pointers to activations, so that layers can have unlike ones.
macro_rules! through_pointer {
    ($($pointer:ty),*) => {$(
        impl<F, A: ActivationFunction<F> + ?Sized> ActivationFunction<F> for $pointer {
            fn forward(&self, z: &ArrayRef2<F>, a: &mut ArrayRef2<F>) {
                Deref::deref(self).forward(z, a);
            }

            fn backward(
                &self,
                z: &ArrayRef2<F>,
                a: &ArrayRef2<F>,
                d_a: &ArrayRef2<F>,
                d_z: &mut ArrayRef2<F>,
            ) {
                Deref::deref(self).backward(z, a, d_a, d_z);
            }

            fn built_in(&self) -> Option<Activation> {
                Deref::deref(self).built_in()
            }
        }
    )*};
}
through_pointer!(&A, std::sync::Arc<A>);
