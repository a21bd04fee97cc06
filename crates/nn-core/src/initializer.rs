//! Where parameters start.

use ndarray_rand::rand_distr::{StandardNormal, Uniform};
use nn_kernels::Float;
use rand::{Rng, RngCore};

use crate::LayerMut;
use crate::names::names;

/// A way to fill a layer with its first weights and bias.
///
/// ```
/// use nn_core::{Activation, Initialize, LayerMut, Network, rand::{Rng, RngCore}};
///
/// struct Signs;
///
/// impl Initialize<f32> for Signs {
///     fn fill(&self, mut layer: LayerMut<f32>, rng: &mut dyn RngCore) {
///         layer.weights.map_inplace(|w| *w = if rng.random() { 0.1 } else { -0.1 });
///         layer.bias.fill(0.0);
///     }
/// }
///
/// let mut network = Network::new(&[2, 8, 1], Activation::Tanh, Activation::Identity)?;
/// network.initialize(&Signs, 7);
/// assert_eq!(network.layer(0).weights[[0, 0]].abs(), 0.1);
/// # Ok::<(), nn_core::Error>(())
/// ```
pub trait Initialize<F> {
    /// Overwrites the layer, drawing only from `rng`.
    fn fill(&self, layer: LayerMut<'_, F>, rng: &mut dyn RngCore);
}

/// The built-in initializers. Biases start at zero, unless wrapped in [`RandomBiases`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Initializer {
    /// Uniform within plus or minus this; by name, 1.
    Uniform(f64),
    /// Normal with this deviation; by name, 1.
    Normal(f64),
    /// Uniform in `±sqrt(6 / (inputs + outputs))`; suits tanh and sigmoid.
    XavierUniform,
    /// Normal with deviation `sqrt(2 / (inputs + outputs))`.
    XavierNormal,
    /// Uniform in `±sqrt(6 / inputs)`; suits ReLU and its kin.
    HeUniform,
    /// Normal with deviation `sqrt(2 / inputs)`.
    HeNormal,
}

names! { Initializer, "initializer":
    "uniform" => Self::Uniform(1.0),
    "normal" => Self::Normal(1.0),
    "xavier-uniform" => Self::XavierUniform,
    "xavier-normal" => Self::XavierNormal,
    "he-uniform" => Self::HeUniform,
    "he-normal" => Self::HeNormal,
}

/// Draws the biases from the same distribution as the weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RandomBiases(pub Initializer);

impl Initializer {
    /// Drawn in `f64`, so that a seed starts both precisions from the same network.
    fn draw<'a, F: Float>(
        self,
        values: impl IntoIterator<Item = &'a mut F>,
        (inputs, outputs): (usize, usize),
        rng: &mut dyn RngCore,
    ) {
        let (inputs, outputs) = (inputs as f64, outputs as f64);
        let unit = Uniform::new(-1.0, 1.0).expect("the range is not empty");
        let (is_uniform, scale) = match self {
            Self::Uniform(limit) => (true, limit),
            Self::Normal(deviation) => (false, deviation),
            Self::XavierUniform => (true, (6.0 / (inputs + outputs)).sqrt()),
            Self::XavierNormal => (false, (2.0 / (inputs + outputs)).sqrt()),
            Self::HeUniform => (true, (6.0 / inputs).sqrt()),
            Self::HeNormal => (false, (2.0 / inputs).sqrt()),
        };
        for value in values {
            let drawn: f64 = if is_uniform { rng.sample(unit) } else { rng.sample(StandardNormal) };
            *value = F::of(drawn * scale);
        }
    }
}

impl<F: Float> Initialize<F> for Initializer {
    fn fill(&self, mut layer: LayerMut<'_, F>, rng: &mut dyn RngCore) {
        let shape = layer.weights.dim();
        self.draw(layer.weights, shape, rng);
        layer.bias.fill(F::zero());
    }
}

impl<F: Float> Initialize<F> for RandomBiases {
    fn fill(&self, layer: LayerMut<'_, F>, rng: &mut dyn RngCore) {
        let shape = layer.weights.dim();
        self.0.draw(layer.weights, shape, rng);
        self.0.draw(layer.bias, shape, rng);
    }
}
