//! To and from the network whose shape is known only at run time.

use std::sync::Arc;

use nn_kernels::Float;

use super::FixedNetwork;
use super::layers::Layers;
use crate::{Activation, ActivationFunction, Error, Initialize, Network, Parameters};
use crate::{Result, UpdateRule};

impl<
    F,
    R,
    H,
    O,
    I,
    L,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const BLOCK: usize,
    const MOMENTS: usize,
> FixedNetwork<F, R, H, O, I, L, INPUTS, OUTPUTS, BLOCK, MOMENTS>
where
    F: Float,
    R: UpdateRule<F>,
    H: ActivationFunction<F>,
    O: ActivationFunction<F>,
    I: Initialize<F>,
    L: Layers<F, OUTPUTS>,
{
    /// The same network as a [`Network`], to fit with a [`Trainer`](crate::Trainer), to save, or
    /// to differentiate.
    ///
    /// ```
    /// use nn_core::fixed::{Adam, Tanh, XavierUniform};
    /// use nn_core::{Arrays, Trainer, ndarray::array};
    ///
    /// let mut fixed = <nn_core::net![Adam, Tanh, XavierUniform, 1, 8, 1]>::new(0.001, 0)?;
    /// let mut network = fixed.to_network();
    /// let (x, y) = (array![[0.0], [1.0]], array![[1.0], [0.0]]);
    /// Trainer::new().learning_rate(0.02).epochs(300).fit(&mut network, &Arrays::new(&x, &y)?)?;
    /// fixed.copy_from_network(&network)?;
    /// assert!(fixed.predict(&[0.0])[0] > 0.99);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn to_network(&self) -> Network<F>
    where
        H: Into<Activation> + Clone,
        O: Into<Activation> + Clone,
    {
        self.network_of(self.hidden.clone().into(), self.output.clone().into())
    }

    /// [`Self::to_network`] for activations of your own.
    ///
    /// ```
    /// # use nn_core::fixed::{Adam, Tanh as Own, XavierUniform};
    /// let fixed = <nn_core::net![Adam, Own, XavierUniform, 1, 8, 1]>::new(0.001, 0)?;
    /// assert_eq!(fixed.to_dyn_network().parameters().values(), fixed.parameters());
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn to_dyn_network(&self) -> Network<F, Arc<dyn ActivationFunction<F>>>
    where
        H: Clone + 'static,
        O: Clone + 'static,
    {
        let hidden: Arc<dyn ActivationFunction<F>> = Arc::new(self.hidden.clone());
        self.network_of(hidden, Arc::new(self.output.clone()))
    }

    /// Takes the parameters of `network`, and keeps its own optimizer. Fails if the widths or the
    /// activations differ; two activations of your own cannot be told apart, and count as alike.
    pub fn copy_from_network(
        &mut self,
        network: &Network<F, impl ActivationFunction<F>>,
    ) -> Result<()> {
        if !Self::widths().eq(network.widths().iter().copied()) {
            return network.require_widths(&Vec::from_iter(Self::widths()));
        }
        let name = |activation: Option<Activation>| activation.map_or("your own", |a| a.name());
        for (index, activation) in network.activations().iter().enumerate() {
            let is_last = index + 1 == network.depth();
            let own = if is_last { self.output.built_in() } else { self.hidden.built_in() };
            let found = activation.built_in();
            Error::require(
                found == own,
                "network's activation",
                format_args!("{}", name(found)),
                format_args!("{} in layer {index}", name(own)),
            )?;
        }
        self.parameters_mut().copy_from_slice(network.parameters().values());
        Ok(())
    }

    fn widths() -> impl Iterator<Item = usize> {
        L::shapes(INPUTS).map(|(inputs, _)| inputs).chain([OUTPUTS])
    }

    fn network_of<A: Clone>(&self, hidden: A, output: A) -> Network<F, A> {
        let widths = Vec::from_iter(Self::widths());
        let mut parameters = Parameters::zeros(&widths).expect("the type's widths are valid");
        parameters.values_mut().copy_from_slice(self.parameters());
        let mut activations = vec![hidden; widths.len() - 2];
        activations.push(output);
        Network::from_parts(parameters, activations).expect("each layer has an activation")
    }
}
