//! A type for each built-in part. Each only forwards to its enum, where the formula is.

use ndarray::ArrayRef2;
use nn_kernels::Float;
use rand::RngCore;

use crate::{Activation, ActivationFunction, Initialize, Initializer, LayerMut, Memory, Moments};
use crate::{Optimizer, UpdateRule};

macro_rules! part {
    ($kind:ident::$name:ident $(($($setting:expr),*))?) => {
        #[doc = concat!("[`", stringify!($kind), "::", stringify!($name), "`] as a type")]
        $(#[doc = concat!("(with `", stringify!($($setting),*), "`)")])?
        /// for [`net!`](crate::net).
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name;

        impl From<$name> for $kind {
            #[inline(always)]
            fn from(_: $name) -> Self {
                Self::$name $(($($setting),*))?
            }
        }
    };
}

macro_rules! activations {
    ($($name:ident),*) => {$(
        part!(Activation::$name);

        impl<F: Float> ActivationFunction<F> for $name {
            #[inline(always)]
            fn forward(&self, z: &ArrayRef2<F>, a: &mut ArrayRef2<F>) {
                Activation::$name.apply(z, a);
            }

            #[inline(always)]
            fn backward(
                &self,
                z: &ArrayRef2<F>,
                a: &ArrayRef2<F>,
                d_a: &ArrayRef2<F>,
                d_z: &mut ArrayRef2<F>,
            ) {
                Activation::$name.differentiate(z, a, d_a, d_z);
            }

            #[inline(always)]
            fn built_in(&self) -> Option<Activation> {
                Some(Activation::$name)
            }
        }
    )*};
}
activations!(Identity, Tanh, Sigmoid, Relu, LeakyRelu, Selu, Silu, Softplus, Softmax);

macro_rules! initializers {
    ($($name:ident $(($($setting:expr),*))?),*) => {$(
        part!(Initializer::$name $(($($setting),*))?);

        impl<F: Float> Initialize<F> for $name {
            fn fill(&self, layer: LayerMut<'_, F>, rng: &mut dyn RngCore) {
                Initializer::from(*self).fill(layer, rng);
            }
        }
    )*};
}
initializers!(Uniform(1.0), Normal(1.0), XavierUniform, XavierNormal, HeUniform, HeNormal);

macro_rules! rules {
    ($($name:ident $(($($setting:expr),*))?),*) => {$(
        part!(Optimizer::$name $(($($setting),*))?);

        impl<F: Float> UpdateRule<F> for $name {
            #[inline(always)]
            fn moments(&self) -> usize {
                UpdateRule::<F>::moments(&Optimizer::from(*self))
            }

            #[inline(always)]
            fn update(&self, rate: f64, parameters: &mut [F], gradient: &[F], memory: Memory<'_, F>) {
                Optimizer::from(*self).update(rate, parameters, gradient, memory);
            }

            fn built_in(&self) -> Option<Optimizer> {
                Some(Optimizer::from(*self))
            }
        }
    )*};
}
rules!(Normalized, Sgd, Momentum(0.9), Nesterov(0.9), Adam(Moments::USUAL), NAdam(Moments::USUAL));
