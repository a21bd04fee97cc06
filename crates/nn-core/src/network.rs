//! A stack of dense layers.

use ndarray::{ArrayView1, ArrayView2};
use nn_kernels::Float;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::parameters::blend;
use crate::{Activation, Error, Gradient, Initialize, Initializer, Layer, Parameters, Result};

/// A dense network: parameters, and an activation for each layer.
///
/// It holds nothing else, so threads can share one. Scratch space ([`Trace`](crate::Trace),
/// [`Scratch`](crate::Scratch)), gradients and optimizer state live apart.
///
/// ```
/// use nn_core::{Activation, Network, ndarray::array};
///
/// let network = Network::<f32>::new(&[3, 16, 2], Activation::Relu, Activation::Softmax)?;
/// assert_eq!(network.layer(0).weights.dim(), (3, 16));
/// assert_eq!(network.predict(&array![[0.0, 0.0, 0.0]])?, array![[0.5, 0.5]]);
/// # Ok::<(), nn_core::Error>(())
/// ```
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

    /// A network of given layers, each as its weights, bias and activation.
    ///
    /// Weights are inputs x outputs, as in Keras and scikit-learn. PyTorch's are the transpose,
    /// so pass `weight.t()`. Fails if the shapes do not chain or a value is not finite; the error
    /// counts layers from 0.
    ///
    /// ```
    /// use nn_core::{Activation, Network, ndarray::array};
    ///
    /// // |x| = relu(x) + relu(-x)
    /// let network = Network::from_weights([
    ///     (&array![[1.0, -1.0]], &array![0.0, 0.0], Activation::Relu),
    ///     (&array![[1.0], [1.0]], &array![0.0], Activation::Identity),
    /// ])?;
    /// assert_eq!(network.predict(&array![[-3.0]])?, array![[3.0]]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn from_weights<'a>(
        layers: impl IntoIterator<
            Item = (impl Into<ArrayView2<'a, F>>, impl Into<ArrayView1<'a, F>>, A),
        >,
    ) -> Result<Self> {
        let (arrays, activations): (Vec<_>, Vec<_>) =
            layers.into_iter().map(|(w, b, activation)| ((w.into(), b.into()), activation)).unzip();
        Error::require(!arrays.is_empty(), "number of layers", 0, "at least 1")?;
        let mut widths = vec![arrays[0].0.nrows()];
        for (index, (weights, bias)) in arrays.iter().enumerate() {
            let (inputs, outputs) = (widths[index], bias.len());
            Error::require(
                weights.dim() == (inputs, outputs),
                "weights",
                format_args!("{} x {}", weights.nrows(), weights.ncols()),
                format_args!(
                    "{inputs} x {outputs} in layer {index}: a row for each input and a column for \
                     each bias (transpose PyTorch's)"
                ),
            )?;
            widths.push(outputs);
        }
        let mut parameters = Parameters::zeros(&widths)?;
        for (index, (weights, bias)) in arrays.iter().enumerate() {
            let mut layer = parameters.layer_mut(index);
            layer.weights.assign(weights);
            layer.bias.assign(bias);
        }
        require_finite_as::<F, F>(&parameters)?;
        Self::from_parts(parameters, activations)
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
    ///
    /// # Panics
    /// If there is no memory for it. [`Gradient::zeros`] gives an error instead.
    pub fn zero_gradient(&self) -> Gradient<F> {
        self.parameters.zeros_like("a gradient").unwrap_or_else(|error| panic!("{error}"))
    }

    /// The same network in `f32` or `f64`. Fails if a parameter is not finite in that type.
    ///
    /// ```
    /// use nn_core::{Activation, Network};
    ///
    /// let precise = Network::<f64>::new(&[2, 8, 1], Activation::Tanh, Activation::Identity)?;
    /// let fast = precise.cast::<f32>()?;
    /// assert_eq!(fast.layer(0).weights[[0, 0]], precise.layer(0).weights[[0, 0]] as f32);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn cast<G: Float>(&self) -> Result<Network<G, A>>
    where
        A: Clone,
    {
        require_finite_as::<G, F>(self.parameters())?;
        let mut parameters = Parameters::zeros(self.widths())?;
        for (to, from) in parameters.values_mut().iter_mut().zip(self.parameters().values()) {
            *to = G::of(from.as_f64());
        }
        Network::from_parts(parameters, self.activations().to_vec())
    }

    /// Takes the parameters of a network with the same widths, allocating nothing.
    /// [`Self::blend_from`] shows it in use.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        other.require_widths(self.widths())?;
        self.parameters_mut().values_mut().copy_from_slice(other.parameters().values());
        Ok(())
    }

    /// Moves each parameter `share` of the way to that of a network with the same widths (Polyak
    /// averaging), allocating nothing. `share` is from 0 to 1.
    ///
    /// ```
    /// use nn_core::{Activation, Network};
    ///
    /// let online = Network::<f32>::new(&[2, 8, 1], Activation::Tanh, Activation::Identity)?;
    /// let mut target = online.clone();
    /// target.parameters_mut().clear();
    /// target.blend_from(&online, 0.25)?;
    /// assert_eq!(target.layer(0).weights, 0.25 * &online.layer(0).weights);
    /// target.copy_from(&online)?;
    /// assert_eq!(target, online);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn blend_from(&mut self, other: &Self, share: f64) -> Result<()> {
        other.require_widths(self.widths())?;
        blend(self.parameters_mut().values_mut(), other.parameters().values(), share)
    }

    #[inline]
    pub(crate) fn require_widths(&self, widths: &[usize]) -> Result<()> {
        let found = self.widths();
        Error::require(found == widths, "network's widths", found, format_args!("{widths:?}"))
    }
}

/// Names the first parameter that `G` cannot hold as a finite number.
fn require_finite_as<G: Float, F: Float>(parameters: &Parameters<F>) -> Result<()> {
    let is_finite = |value: &F| G::of(value.as_f64()).is_finite();
    // A scan that cannot stop early is vectorised; the slow search runs only on failure.
    if parameters.values().iter().fold(true, |finite, value| finite & is_finite(value)) {
        return Ok(());
    }
    let allowed = format_args!("finite in {}", std::any::type_name::<G>());
    for index in 0..parameters.widths().len() - 1 {
        let (weights, bias) = parameters.layer(index);
        for ((row, column), value) in weights.indexed_iter() {
            let found = format_args!("{value:e} at [{row}, {column}] of layer {index}");
            Error::require(is_finite(value), "weights", found, allowed)?;
        }
        for (unit, value) in bias.indexed_iter() {
            let found = format_args!("{value:e} at [{unit}] of layer {index}");
            Error::require(is_finite(value), "bias", found, allowed)?;
        }
    }
    Ok(())
}
