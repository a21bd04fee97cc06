//! L-BFGS: a quasi-Newton method that remembers its last few steps.

use std::ops::Range;
use std::time::Instant;

use nn_kernels::{Buffer, Float, team, zip_slices};

use super::line_search::{self, Probe};
use super::pairs::Pairs;
use super::{check_penalty, weight_ranges};
use crate::engine::allocation::zeros;
use crate::engine::autotuner::{Autotuner, Sharing};
use crate::engine::batches::Engine;
use crate::engine::vectors::{add_scaled, dot};
use crate::method::{Job, Method, Outcome, Run, RunState, Watch};
use crate::train::source::total_weight;
use crate::{ActivationFunction, Error, Network, Result};

const NAME: &str = "L-BFGS";

/// Minimises any smooth loss on all the rows at once. An epoch is one iteration, which usually
/// costs one gradient.
///
/// It needs no learning rate and reaches lower losses than Adam. It regularises only if given a
/// [penalty](Self::penalty), so on noisy data set one, or give the trainer validation rows.
///
/// ```
/// use nn_core::{Activation, Arrays, Lbfgs, Loss, Network, Trainer, ndarray::array};
///
/// let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
/// let y = array![[0.0], [1.0], [1.0], [0.0]];
/// let mut network = Network::<f64>::new(&[2, 8, 1], Activation::Tanh, Activation::Sigmoid)?;
/// let mut trainer = Trainer::new().method(Lbfgs::new()).loss(Loss::BinaryCrossEntropy);
/// trainer.fit(&mut network, &Arrays::new(&x, &y)?)?;
/// assert!(network.predict(&x)?[[1, 0]] > 0.9999);
/// # Ok::<(), nn_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Lbfgs {
    memory: usize,
    penalty: f64,
}

impl Default for Lbfgs {
    fn default() -> Self {
        Self::new()
    }
}

impl Lbfgs {
    /// With a memory of 40 steps, and no penalty.
    pub fn new() -> Self {
        Self { memory: 40, penalty: 0.0 }
    }

    /// How many steps to remember, up to 1,000. Each takes twice the space of the parameters.
    pub fn memory(self, steps: usize) -> Self {
        Self { memory: steps, ..self }
    }

    /// Minimises the mean loss plus `penalty` times the sum of the squared weights, biases left out.
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty, ..self }
    }
}

impl<F: Float, A: ActivationFunction<F>> Method<F, A> for Lbfgs {
    fn name(&self) -> &str {
        NAME
    }

    fn start<'j>(
        &'j self,
        network: &Network<F, A>,
        job: Job<'j, F>,
    ) -> Result<Box<dyn Run<F, A> + 'j>> {
        job.refuse_descent_settings(NAME)?;
        check_penalty(self.penalty)?;
        Error::require((1..=1000).contains(&self.memory), "memory", self.memory, "1 to 1,000")?;
        let count = network.parameters().values().len();
        let (pairs, vector) = (Pairs::new(self.memory, count)?, || zeros("a gradient", count));
        let (mut objective, mut gradient) =
            (Objective::new(network, job, self.penalty)?, vector()?);
        let value = objective.evaluate(network);
        if !(value + dot(&objective.gradient, &objective.gradient)).is_finite() {
            return Err(Error::Overflow);
        }
        gradient.copy_from_slice(&objective.gradient);
        Ok(Box::new(Iterations {
            value,
            loss: objective.loss,
            gradient,
            objective,
            start: vector()?,
            direction: vector()?,
            pairs,
        }))
    }
}

/// The mean loss plus the penalty.
struct Objective<'j, F: Float> {
    engine: Engine<'j, F>,
    autotuner: Autotuner,
    rows: Vec<usize>,
    /// Turns the engine's gradient into that of the mean loss.
    scale: f64,
    penalty: f64,
    weights: Vec<Range<usize>>,
    /// The loss alone, and the whole gradient, from the last evaluation.
    loss: f64,
    gradient: Buffer<F>,
}

impl<'j, F: Float> Objective<'j, F> {
    fn new<A: ActivationFunction<F>>(
        network: &Network<F, A>,
        job: Job<'j, F>,
        penalty: f64,
    ) -> Result<Self> {
        let rows = job.source.rows();
        let engine = Engine::new(network, job.source, job.loss, rows, None)?;
        Ok(Self {
            autotuner: Autotuner::new(engine.sharing_strategies()),
            engine,
            rows: Vec::from_iter(0..rows),
            scale: if job.loss.averages_rows() { 1.0 } else { 1.0 / total_weight(job.source) },
            penalty,
            weights: weight_ranges(network.widths()).filter(|_| penalty > 0.0).collect(),
            loss: 0.0,
            gradient: zeros("a gradient", network.parameters().values().len())?,
        })
    }

    fn evaluate<A: ActivationFunction<F>>(&mut self, network: &Network<F, A>) -> f64 {
        let (sharing, start, scale) = (self.autotuner.sharing(), Instant::now(), F::of(self.scale));
        team::only_if(sharing != Sharing::Alone, || {
            let (gradient, total) = self.engine.gradient(network, &self.rows, sharing);
            zip_slices([&mut *self.gradient], [gradient.values()], move |_, [g]| [scale * g]);
            self.loss = total / self.rows.len() as f64;
        });
        if self.autotuner.has_choice() {
            self.autotuner.record(self.rows.len(), start.elapsed());
        }
        let mut value = self.loss;
        for range in &self.weights {
            let weights = &network.parameters().values()[range.clone()];
            value += self.penalty * dot(weights, weights);
            add_scaled(&mut self.gradient[range.clone()], 2.0 * self.penalty, weights);
        }
        value
    }
}

struct Iterations<'j, F: Float> {
    objective: Objective<'j, F>,
    /// These three hold where the network stands.
    value: f64,
    loss: f64,
    gradient: Buffer<F>,
    start: Buffer<F>,
    direction: Buffer<F>,
    pairs: Pairs<F>,
}

impl<F: Float, A: ActivationFunction<F>> Run<F, A> for Iterations<'_, F> {
    fn epoch(&mut self, network: &mut Network<F, A>, watch: &Watch<'_>) -> Result<Outcome> {
        self.start.copy_from_slice(network.parameters().values());
        watch.advance(self.objective.rows.len());
        while !self.descend(network) {
            network.parameters_mut().values_mut().copy_from_slice(&self.start);
            if self.pairs.is_empty() {
                return Ok(Outcome::Converged(self.loss));
            }
            // The memory may mislead, so the plain gradient has the last word.
            self.pairs.clear();
        }
        let step = [network.parameters().values(), &self.start];
        self.pairs.remember(step, [&self.objective.gradient, &self.gradient]);
        self.gradient.copy_from_slice(&self.objective.gradient);
        self.loss = self.objective.loss;
        Ok(Outcome::Finished(self.loss))
    }

    fn state(&self) -> Option<RunState<F>> {
        Some(RunState {
            counts: vec![self.pairs.capacity() as u64],
            numbers: vec![self.objective.penalty],
            values: self.pairs.to_vec(),
        })
    }

    fn restore(&mut self, state: &RunState<F>) -> Result<()> {
        if state.counts != [self.pairs.capacity() as u64]
            || state.numbers != [self.objective.penalty]
            || !self.pairs.restore(&state.values)
        {
            let reason = format!("the checkpoint is not of {NAME} with this memory and penalty");
            return Err(Error::Method(reason));
        }
        Ok(())
    }
}

impl<F: Float> Iterations<'_, F> {
    /// Searches along the next direction, and returns whether the network is now lower.
    fn descend<A: ActivationFunction<F>>(&mut self, network: &mut Network<F, A>) -> bool {
        self.pairs.choose_direction(&self.gradient, &mut self.direction);
        let Self { objective, start, direction, .. } = self;
        let slope = dot(&self.gradient, direction);
        if !(slope < 0.0 && slope.is_finite()) {
            return false;
        }
        // With no curvature to go by, the first trial moves a distance of 1.
        let first = if self.pairs.is_empty() { 1.0 / (-slope).sqrt() } else { 1.0 };
        let found = line_search::search(Probe { at: 0.0, value: self.value, slope }, first, |at| {
            let parameters = network.parameters_mut().values_mut();
            parameters.copy_from_slice(start);
            add_scaled(parameters, at, direction);
            let value = objective.evaluate(network);
            Probe { at, value, slope: dot(&objective.gradient, direction) }
        });
        found.map(|found| self.value = found.value).is_some()
    }
}
