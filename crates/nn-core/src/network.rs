//! A stack of dense layers.

use nn_kernels::Float;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::{Activation, Error, Gradient, Initialize, Initializer, Layer, Parameters, Result};

/// A dense network: parameters, and an activation for each layer.
///
/// It holds nothing else, so threads can share one. Scratch space ([`Trace`](crate::Trace),
/// [`Scratch`](crate::Scratch)), gradients and optimizer state live apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Network<F: Float, A = Activation> {
    parameters: Parameters<F>,
    activations: Vec<A>,
}

impl<F: Float, A> Network<F, A> {
    /// Layers of these widths, from the inputs to the outputs, ready to train: weights are
    /// [`Initializer::XavierUniform`] with seed 0 until [`Self::initialize`] says otherwise.
    pub fn new(widths: &[usize], hidden: A, output: A) -> Result<Self>
    where
        A: Clone,
    {
        let parameters = Parameters::zeros(widths)?;
        let mut activations = vec![hidden; widths.len() - 2];
        activations.push(output);
        let mut network = Self { parameters, activations };
        network.initialize(&Initializer::XavierUniform, 0);
        Ok(network)
    }

    /// A network of given parameters, with an activation of its own for each layer.
    ///
    /// ```
    /// use nn_core::{Activation, Initializer, Network, Parameters};
    ///
    /// let activations = vec![Activation::Silu, Activation::Tanh, Activation::Softmax];
    /// let mut network = Network::<f32>::from_parts(Parameters::zeros(&[4, 8, 8, 3])?, activations)?;
    /// network.initialize(&Initializer::HeNormal, 1);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn from_parts(parameters: Parameters<F>, activations: Vec<A>) -> Result<Self> {
        Error::require_count("activations", parameters.widths().len() - 1, activations.len())?;
        Ok(Self { parameters, activations })
    }

    /// Draws all the parameters anew.
    pub fn initialize(&mut self, initializer: &(impl Initialize<F> + ?Sized), seed: u64) {
        let mut rng = SmallRng::seed_from_u64(seed);
        for index in 0..self.depth() {
            initializer.fill(self.parameters.layer_mut(index), &mut rng);
        }
    }

    /// The widths, from the inputs to the outputs.
    #[inline]
    pub fn widths(&self) -> &[usize] {
        self.parameters.widths()
    }

    /// The number of inputs.
    #[inline]
    pub fn inputs(&self) -> usize {
        self.widths()[0]
    }

    /// The number of outputs.
    #[inline]
    pub fn outputs(&self) -> usize {
        self.widths()[self.depth()]
    }

    /// The number of layers, which is one less than the number of widths.
    #[inline]
    pub fn depth(&self) -> usize {
        self.activations.len()
    }

    /// A layer, counted from 0.
    #[inline(always)]
    pub fn layer(&self, index: usize) -> Layer<'_, F, A> {
        let (weights, bias) = self.parameters.layer(index);
        Layer { weights, bias, activation: &self.activations[index] }
    }

    /// Each layer's activation.
    pub fn activations(&self) -> &[A] {
        &self.activations
    }

    /// All the weights and biases.
    #[inline]
    pub fn parameters(&self) -> &Parameters<F> {
        &self.parameters
    }

    /// All the weights and biases, to write to.
    #[inline]
    pub fn parameters_mut(&mut self) -> &mut Parameters<F> {
        &mut self.parameters
    }

    /// An empty accumulator for [`Self::backward`].
    pub fn zero_gradient(&self) -> Gradient<F> {
        Parameters::zeros(self.widths()).expect("these widths made a network")
    }
}
