//! The training loop: epochs, validation and stopping.

mod engine;
mod governor;
mod history;

use std::ops::ControlFlow;
use std::time::Instant;

use nn_kernels::{Float, team};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use self::engine::Engine;
use self::governor::{Governor, Sharing};
pub use self::history::{Epoch, History, Stop};
use crate::descent::OwnedMemory;
use crate::tiling::Tiling;
use crate::{
    Activation, ActivationFunction, Error, Loss, LossFunction, Network, Optimizer, Result, Source,
    UpdateRule,
};

/// An error low enough to stop at. It is measured after each epoch with the network standing
/// still, on the validation rows if there are any, so the network that is returned does meet it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// The mean of the rows' losses is below this.
    Loss(f64),
    /// Every output is closer than this to its target.
    LargestError(f64),
}

impl Goal {
    fn is_met(self, (loss, largest_error): (f64, f64)) -> bool {
        match self {
            Self::Loss(goal) => loss < goal,
            Self::LargestError(goal) => largest_error < goal,
        }
    }
}

/// A parameter this large has diverged, even if a bounded activation keeps the loss finite.
const RUNAWAY: f64 = 1e20;

type Callback<'a, F, A> = dyn FnMut(&Epoch, &Network<F, A>) -> ControlFlow<()> + 'a;

/// Fits a network to rows.
///
/// Unless told otherwise it runs 100 epochs of Adam at 0.001 on [`Loss::Squared`], in shuffled
/// batches of 32, with seed 0, on as many cores as pay. On one machine, a seed gives the same
/// network at any thread count.
///
/// ```
/// use std::ops::ControlFlow;
/// use nn_core::ndarray::{Array, s};
/// use nn_core::{Activation, Arrays, Goal, Network, Stop, Trainer};
///
/// let x = Array::linspace(-1.0, 1.0, 200).into_shape_with_order((200, 1)).unwrap();
/// let y = x.mapv(|x: f64| x * x);
/// let even = Arrays::new(x.slice(s![..;2, ..]), y.slice(s![..;2, ..]))?;
/// let odd = Arrays::new(x.slice(s![1..;2, ..]), y.slice(s![1..;2, ..]))?;
///
/// let mut network = Network::new(&[1, 16, 1], Activation::Tanh, Activation::Identity)?;
/// let history = Trainer::new()
///     .learning_rate(0.01)
///     .epochs(5000)
///     .validation(&odd)
///     .goal(Goal::Loss(1e-3))
///     .on_epoch(|epoch, _| {
///         println!("{}: {:.2e}", epoch.number, epoch.loss);
///         ControlFlow::Continue(())
///     })
///     .fit(&mut network, &even)?;
/// assert_eq!(history.stop, Stop::Goal);
/// # Ok::<(), nn_core::Error>(())
/// ```
#[must_use = "a trainer does nothing until `fit` is called"]
pub struct Trainer<'a, F: Float, A = Activation> {
    loss: Box<dyn LossFunction<F> + 'a>,
    optimizer: Box<dyn UpdateRule<F> + 'a>,
    learning_rate: f64,
    batch_size: usize,
    epochs: usize,
    seed: u64,
    threads: usize,
    validation: Option<&'a dyn Source<F>>,
    patience: Option<usize>,
    goal: Option<Goal>,
    on_epoch: Box<Callback<'a, F, A>>,
}

impl<F: Float, A: ActivationFunction<F>> Default for Trainer<'_, F, A> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, F: Float, A: ActivationFunction<F>> Trainer<'a, F, A> {
    /// The default settings.
    pub fn new() -> Self {
        Self {
            loss: Box::new(Loss::Squared),
            optimizer: Box::new(Optimizer::ADAM),
            learning_rate: 0.001,
            batch_size: 32,
            epochs: 100,
            seed: 0,
            threads: usize::MAX,
            validation: None,
            patience: None,
            goal: None,
            on_epoch: Box::new(|_, _| ControlFlow::Continue(())),
        }
    }

    /// What to minimise.
    pub fn loss(self, loss: impl LossFunction<F> + 'a) -> Self {
        Self { loss: Box::new(loss), ..self }
    }

    /// How parameters move.
    pub fn optimizer(self, optimizer: impl UpdateRule<F> + 'a) -> Self {
        Self { optimizer: Box::new(optimizer), ..self }
    }

    /// The size of the optimizer's steps.
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }

    /// Rows for each step; 1 trains on one row at a time. A short last batch trains too.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// One step for each epoch, on all the rows.
    pub fn full_batch(self) -> Self {
        self.batch_size(usize::MAX)
    }

    /// The most passes over the rows.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// Decides the shuffling.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most threads to use. No more are used than there are cores.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Rows to score after each epoch. The network ends with the parameters that scored best,
    /// or with those that met the goal.
    pub fn validation(self, rows: &'a dyn Source<F>) -> Self {
        Self { validation: Some(rows), ..self }
    }

    /// Stops when this many epochs in a row have not improved the validation loss.
    pub fn patience(self, epochs: usize) -> Self {
        Self { patience: Some(epochs), ..self }
    }

    /// Stops as soon as the network meets `goal`.
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// Calls `callback` after each epoch; it may break to stop the run.
    pub fn on_epoch(
        self,
        callback: impl FnMut(&Epoch, &Network<F, A>) -> ControlFlow<()> + 'a,
    ) -> Self {
        Self { on_epoch: Box::new(callback), ..self }
    }

    /// Trains `network` from where it stands, with a fresh optimizer.
    ///
    /// Fails if a setting is out of range, if the rows do not fit the network, or if training
    /// diverges. The network is never left with a parameter that training made non-finite.
    pub fn fit(&mut self, network: &mut Network<F, A>, rows: &dyn Source<F>) -> Result<History> {
        self.check(network, rows)?;
        // Counting the cores takes as long as hundreds of small steps, so it waits for a need.
        let batch = self.batch_size.min(rows.rows());
        let tiling = Tiling::new::<F>(network.widths(), batch);
        let is_scored = self.validation.is_some() || self.goal.is_some();
        let may_share = is_scored || tiling.is_large || tiling.chunk_rows < batch;
        team::with_threads(if may_share { self.threads.min(team::cores()) } else { 1 }, || {
            self.run(network, rows)
        })
    }

    fn check(&self, network: &Network<F, A>, rows: &dyn Source<F>) -> Result<()> {
        for (name, count) in [
            ("batch size", self.batch_size),
            ("number of epochs", self.epochs),
            ("number of threads", self.threads),
            ("patience", self.patience.unwrap_or(1)),
        ] {
            Error::require(count > 0, name, count, "at least 1")?;
        }
        if let (Some(patience), None) = (self.patience, self.validation) {
            Error::require(false, "patience", patience, "left unset without validation rows")?;
        }
        if let Some(Goal::Loss(goal) | Goal::LargestError(goal)) = self.goal {
            Error::require_positive("goal", goal)?;
        }
        network.check_loss(&*self.loss)?;
        let output = network.output_activation();
        if let Some(goal @ Goal::LargestError(_)) = self.goal {
            let gives_logits = self.loss.reads_logits() && output == Some(Activation::Identity);
            Error::require(!gives_logits, "goal", goal, "a loss, since the outputs are logits")?;
        }
        for source in [Some(rows), self.validation].into_iter().flatten() {
            Error::require_count("inputs", network.inputs(), source.inputs())?;
            Error::require_count("targets", network.outputs(), source.targets())?;
            if source.rows() == 0 {
                return Err(Error::NoRows);
            }
            source.check_targets(&*self.loss)?;
        }
        Ok(())
    }

    fn run(&mut self, network: &mut Network<F, A>, source: &dyn Source<F>) -> Result<History> {
        let (loss, batch_size) = (&*self.loss, self.batch_size.min(source.rows()));
        let count = network.parameters().values().len();
        let mut memory = OwnedMemory::new(&*self.optimizer, self.learning_rate, count)?;
        let mut engine = Engine::new(network, source, loss, batch_size);
        let mut governor = Governor::new(engine.ways_to_share());
        let mut order = vec![0; source.rows()];
        let scored = self.validation.or(self.goal.map(|_| source));
        let mut scorer = scored.map(|source| {
            (Engine::new(network, source, loss, source.rows()), Vec::from_iter(0..source.rows()))
        });
        let mut best = Best { parameters: network.parameters().values().to_vec(), epoch: None };
        let (mut epochs, mut stop) = (Vec::with_capacity(self.epochs.min(1 << 16)), Stop::Epochs);

        for number in 1..=self.epochs {
            if number == 1 || batch_size < order.len() {
                self.arrange(&mut order, number);
            }
            let mut total = 0.0;
            for batch in order.chunks(batch_size) {
                let (sharing, start) =
                    (governor.sharing(), governor.has_choice().then(Instant::now));
                total += team::only_if(sharing != Sharing::Alone, || {
                    let (gradient, loss) = engine.gradient(network, batch, sharing);
                    let (parameters, rate) =
                        (network.parameters_mut().values_mut(), self.learning_rate);
                    self.optimizer.update(rate, parameters, gradient.values(), memory.next_step());
                    loss
                });
                if let Some(start) = start {
                    governor.record(batch.len(), start.elapsed());
                }
            }

            let wants_error = matches!(self.goal, Some(Goal::LargestError(_)));
            let score =
                scorer.as_mut().map(|(engine, rows)| engine.score(network, rows, wants_error));
            let values = network.parameters().values();
            let sane = values.iter().fold(true, |sane, x| sane & (x.abs() < F::of(RUNAWAY)));
            if !(sane && total.is_finite() && score.is_none_or(|(loss, _)| loss.is_finite())) {
                network.parameters_mut().values_mut().copy_from_slice(&best.parameters);
                let sources = [Some(source), self.validation].into_iter().flatten();
                return Err(blame(network, sources, loss, number));
            }

            let validation_loss = self.validation.and(score).map(|(loss, _)| loss);
            let epoch = Epoch { number, loss: total / order.len() as f64, validation_loss };
            epochs.push(epoch);
            let stale = best.consider(epoch, values);
            let flow = (self.on_epoch)(&epoch, network);
            stop = if self.goal.zip(score).is_some_and(|(goal, score)| goal.is_met(score)) {
                Stop::Goal
            } else if flow.is_break() {
                Stop::Callback
            } else if self.patience.is_some_and(|patience| stale >= patience) {
                Stop::Patience
            } else {
                continue;
            };
            break;
        }

        let mut kept_epoch = epochs.len();
        if let Some(epoch) = best.epoch.filter(|_| stop != Stop::Goal) {
            network.parameters_mut().values_mut().copy_from_slice(&best.parameters);
            kept_epoch = epoch.number;
        }
        Ok(History { epochs, kept_epoch, stop })
    }

    /// Puts the rows in an order that depends only on the seed and the epoch. A full batch has
    /// the same gradient in any order, so it is not shuffled.
    fn arrange(&self, order: &mut [usize], epoch: usize) {
        order.iter_mut().enumerate().for_each(|(place, row)| *row = place);
        if self.batch_size < order.len() {
            order.shuffle(&mut SmallRng::seed_from_u64(self.seed.rotate_left(32) ^ epoch as u64));
        }
    }
}

/// Why an epoch failed, given the network as it was before: steps cannot be at fault if its loss
/// was not finite to begin with.
fn blame<'a, F: Float, A: ActivationFunction<F>>(
    network: &Network<F, A>,
    mut sources: impl Iterator<Item = &'a dyn Source<F>>,
    loss: &dyn LossFunction<F>,
    epoch: usize,
) -> Error {
    let was_finite = sources.all(|source| {
        let rows = Vec::from_iter(0..source.rows());
        Engine::new(network, source, loss, rows.len()).score(network, &rows, false).0.is_finite()
    });
    if was_finite { Error::Diverged { epoch } } else { Error::Overflow }
}

/// The parameters with the lowest validation loss so far; at first, those that the run began with.
struct Best<F> {
    parameters: Vec<F>,
    epoch: Option<Epoch>,
}

impl<F: Float> Best<F> {
    /// Keeps `parameters` if `epoch` is the best yet. Returns the epochs since the best.
    fn consider(&mut self, epoch: Epoch, parameters: &[F]) -> usize {
        let Some(loss) = epoch.validation_loss else { return 0 };
        if self.epoch.and_then(|best| best.validation_loss).is_none_or(|best| loss < best) {
            self.parameters.copy_from_slice(parameters);
            self.epoch = Some(epoch);
        }
        self.epoch.map_or(0, |best| epoch.number - best.number)
    }
}
