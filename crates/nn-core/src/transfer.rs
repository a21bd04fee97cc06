//! Parameters that come from elsewhere: given arrays, the other float type, or another network.

use ndarray::{ArrayView1, ArrayView2};
use nn_kernels::Float;

use crate::parameters::blend;
use crate::{Error, Network, Parameters, Result};

impl<F: Float, A> Network<F, A> {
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
        require_finite_as::<F>(&parameters)?;
        Self::from_parts(parameters, activations)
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
        require_finite_as::<G>(self.parameters())?;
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
fn require_finite_as<G: Float>(parameters: &Parameters<impl Float>) -> Result<()> {
    let allowed = format_args!("finite in {}", std::any::type_name::<G>());
    for index in 0..parameters.widths().len() - 1 {
        let (weights, bias) = parameters.layer(index);
        for ((row, column), value) in weights.indexed_iter() {
            let found = format_args!("{value:e} at [{row}, {column}] of layer {index}");
            Error::require(G::of(value.as_f64()).is_finite(), "weights", found, allowed)?;
        }
        for (unit, value) in bias.indexed_iter() {
            let found = format_args!("{value:e} at [{unit}] of layer {index}");
            Error::require(G::of(value.as_f64()).is_finite(), "bias", found, allowed)?;
        }
    }
    Ok(())
}
