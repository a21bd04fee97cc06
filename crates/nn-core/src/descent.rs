//! An update rule together with what it remembers.

use nn_kernels::{Buffer, Float};

use crate::engine::allocation::zeros;
use crate::{Error, Gradient, Memory, Network, Optimizer, Result, UpdateRule};

/// Steps one network's parameters down their gradient. The [crate's front page](crate) shows it
/// in use.
#[derive(Clone, Debug)]
pub struct Descent<F: Float, R = Optimizer> {
    rule: R,
    learning_rate: f64,
    memory: OwnedMemory<F>,
}

impl<F: Float, R: UpdateRule<F>> Descent<F, R> {
    /// A fresh start for `network`. Fails if a setting is out of range.
    pub fn new<A>(rule: R, learning_rate: f64, network: &Network<F, A>) -> Result<Self> {
        let memory = OwnedMemory::new(&rule, learning_rate, network.parameters().values().len())?;
        Ok(Self { rule, learning_rate, memory })
    }

    /// Moves the parameters one step, allocating nothing.
    ///
    /// # Panics
    /// If the network or the gradient has another size than the network given to [`Self::new`].
    pub fn step<A>(&mut self, network: &mut Network<F, A>, gradient: &Gradient<F>) {
        let parameters = network.parameters_mut().values_mut();
        assert_eq!(parameters.len(), self.memory.parameters, "this descent is for another network");
        self.rule.update(
            self.learning_rate,
            parameters,
            gradient.values(),
            self.memory.next_step(),
        );
    }
}

/// The storage behind a [`Memory`].
#[derive(Clone, Debug)]
pub(crate) struct OwnedMemory<F: Float> {
    parameters: usize,
    pub steps: u64,
    pub shared: [f64; 2],
    pub moments: Buffer<F>,
}

impl<F: Float> OwnedMemory<F> {
    pub fn new(rule: &dyn UpdateRule<F>, learning_rate: f64, parameters: usize) -> Result<Self> {
        rule.check()?;
        Error::require_positive("learning rate", learning_rate)?;
        let moments = zero_moments(rule, parameters)?;
        Ok(Self { parameters, steps: 0, shared: [0.0; 2], moments })
    }

    #[inline]
    pub fn next_step(&mut self) -> Memory<'_, F> {
        self.steps += 1;
        Memory { step: self.steps, shared: &mut self.shared, moments: &mut self.moments }
    }
}

/// Room for [`Memory::moments`], in blocks that each start on a cache line.
pub(crate) fn zero_moments<F: Float>(
    rule: &dyn UpdateRule<F>,
    parameters: usize,
) -> Result<Buffer<F>> {
    let block = parameters.next_multiple_of(Buffer::<F>::LINE);
    zeros("the optimizer's moments", rule.moments().saturating_mul(block))
}
