//! The trainer and its settings.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use nn_kernels::Float;

use super::epochs::train;
use crate::method::{Job, Method, Settings};
use crate::{
    Activation, ActivationFunction, Checkpoint, Epoch, Goal, History, Loss, LossFunction,
    MiniBatch, Network, Optimizer, Result, Schedule, Source, UpdateRule,
};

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
    plan: Plan<'a, F, A>,
    callbacks: Callbacks<'a, F, A>,
}

/// All that a run only reads.
pub(super) struct Plan<'a, F, A> {
    pub method: Box<dyn Method<F, A> + 'a>,
    loss: Box<dyn LossFunction<F> + 'a>,
    optimizer: Box<dyn UpdateRule<F> + 'a>,
    settings: Settings,
    pub threads: usize,
    pub validation: Option<&'a dyn Source<F>>,
    pub patience: Option<usize>,
    pub goal: Option<Goal>,
    pub time_budget: Option<Duration>,
    pub stop_flag: Option<&'a AtomicBool>,
    pub rows_done: Option<&'a AtomicU64>,
}

impl<F, A> Plan<'_, F, A> {
    pub fn job<'j>(&'j self, source: &'j dyn Source<F>) -> Job<'j, F> {
        Job { source, loss: &*self.loss, optimizer: &*self.optimizer, settings: self.settings }
    }
}

type OnEpoch<'a, F, A> = dyn FnMut(&Epoch, &Network<F, A>) -> ControlFlow<()> + 'a;
type OnCheckpoint<'a, F> = dyn FnMut(Checkpoint<F>) -> ControlFlow<()> + 'a;

pub(super) struct Callbacks<'a, F: Float, A> {
    pub on_epoch: Box<OnEpoch<'a, F, A>>,
    pub on_checkpoint: Option<(Duration, Box<OnCheckpoint<'a, F>>)>,
}

impl<F: Float, A: ActivationFunction<F>> Default for Trainer<'_, F, A> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, F: Float, A: ActivationFunction<F>> Trainer<'a, F, A> {
    /// The default settings.
    pub fn new() -> Self {
        let plan = Plan {
            method: Box::new(MiniBatch),
            loss: Box::new(Loss::Squared),
            optimizer: Box::new(Optimizer::ADAM),
            settings: Settings::USUAL,
            threads: usize::MAX,
            validation: None,
            patience: None,
            goal: None,
            time_budget: None,
            stop_flag: None,
            rows_done: None,
        };
        let on_epoch: Box<OnEpoch<'a, F, A>> = Box::new(|_, _| ControlFlow::Continue(()));
        Self { plan, callbacks: Callbacks { on_epoch, on_checkpoint: None } }
    }

    /// What to minimise.
    pub fn loss(mut self, loss: impl LossFunction<F> + 'a) -> Self {
        self.plan.loss = Box::new(loss);
        self
    }

    /// How to train, if not by [`MiniBatch`] descent.
    /// A method refuses settings that it cannot honour.
    pub fn method(mut self, method: impl Method<F, A> + 'a) -> Self {
        self.plan.method = Box::new(method);
        self
    }

    /// How parameters move.
    pub fn optimizer(mut self, optimizer: impl UpdateRule<F> + 'a) -> Self {
        self.plan.optimizer = Box::new(optimizer);
        self
    }

    /// The size of the optimizer's steps.
    pub fn learning_rate(mut self, rate: f64) -> Self {
        self.plan.settings.learning_rate = rate;
        self
    }

    /// How the learning rate changes over the run.
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.plan.settings.schedule = schedule;
        self
    }

    /// Rows for each step; 1 trains on one row at a time. A short last batch trains too.
    pub fn batch_size(mut self, rows: usize) -> Self {
        self.plan.settings.batch_size = rows;
        self
    }

    /// One step for each epoch, on all the rows.
    pub fn full_batch(self) -> Self {
        self.batch_size(usize::MAX)
    }

    /// The most passes over the rows, counting those before a checkpoint.
    pub fn epochs(mut self, epochs: usize) -> Self {
        self.plan.settings.epochs = epochs;
        self
    }

    /// Decides the shuffling and the dropout.
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.settings.seed = seed;
        self
    }

    /// The chance that a hidden unit is silenced, for one row of one step. The others are scaled
    /// by `1 / (1 - rate)`, so validation and prediction use the network as it is.
    pub fn dropout(mut self, rate: f64) -> Self {
        self.plan.settings.dropout = rate;
        self
    }

    /// [`Self::dropout`] for the network's inputs.
    pub fn input_dropout(mut self, rate: f64) -> Self {
        self.plan.settings.input_dropout = rate;
        self
    }

    /// Multiplies the weights, but not the biases, by `1 - rate decay` before each step, where
    /// `rate` is that step's learning rate. With Adam, this is AdamW.
    pub fn weight_decay(mut self, decay: f64) -> Self {
        self.plan.settings.weight_decay = decay;
        self
    }

    /// After each step, moves every weight of the first layer `rate sparsity` nearer to 0, but not
    /// past it. Like an L1 penalty, this lets units ignore the inputs that do not help them.
    pub fn sparsity(mut self, sparsity: f64) -> Self {
        self.plan.settings.sparsity = sparsity;
        self
    }

    /// Shortens each step's whole gradient to at most this Euclidean length.
    pub fn clip_norm(mut self, longest: f64) -> Self {
        self.plan.settings.clip_norm = Some(longest);
        self
    }

    /// The most threads to use. No more are used than there are cores.
    pub fn threads(mut self, threads: usize) -> Self {
        self.plan.threads = threads;
        self
    }

    /// Rows to score after each epoch. The network ends with the parameters that scored best,
    /// or with those that met the goal.
    pub fn validation(mut self, rows: &'a dyn Source<F>) -> Self {
        self.plan.validation = Some(rows);
        self
    }

    /// Stops when this many epochs in a row have not improved the validation loss.
    pub fn patience(mut self, epochs: usize) -> Self {
        self.plan.patience = Some(epochs);
        self
    }

    /// Stops as soon as the network meets `goal`.
    pub fn goal(mut self, goal: Goal) -> Self {
        self.plan.goal = Some(goal);
        self
    }

    /// Stops this long after [`Self::fit`] or [`Self::resume`] is called, in mid-epoch if need be.
    /// The step under way ends first, and is validated.
    pub fn time_budget(mut self, budget: Duration) -> Self {
        self.plan.time_budget = Some(budget);
        self
    }

    /// Stops as the time budget does, once another thread or a signal handler sets `flag`.
    pub fn stop_flag(mut self, flag: &'a AtomicBool) -> Self {
        self.plan.stop_flag = Some(flag);
        self
    }

    /// Adds to `rows_done` as rows are trained on, for another thread to watch.
    pub fn progress(mut self, rows_done: &'a AtomicU64) -> Self {
        self.plan.rows_done = Some(rows_done);
        self
    }

    /// Calls `callback` after each epoch; it may break to stop the run.
    pub fn on_epoch(
        mut self,
        callback: impl FnMut(&Epoch, &Network<F, A>) -> ControlFlow<()> + 'a,
    ) -> Self {
        self.callbacks.on_epoch = Box::new(callback);
        self
    }

    /// Hands `callback` a [`Checkpoint`] when the run stops without an error, and after any epoch
    /// that ends `interval` or more after the last one; it may break to stop the run.
    /// [`Duration::ZERO`] means every epoch, and [`Duration::MAX`] only the end.
    pub fn on_checkpoint(
        mut self,
        interval: Duration,
        callback: impl FnMut(Checkpoint<F>) -> ControlFlow<()> + 'a,
    ) -> Self {
        self.callbacks.on_checkpoint = Some((interval, Box::new(callback)));
        self
    }

    /// Trains `network` from where it stands, with a fresh optimizer.
    ///
    /// Fails if a setting is out of range, if the rows do not fit the network, for lack of memory,
    /// or if training diverges. The network is never left with a parameter that training made
    /// non-finite.
    pub fn fit(&mut self, network: &mut Network<F, A>, rows: &dyn Source<F>) -> Result<History> {
        train(&self.plan, &mut self.callbacks, network, rows, None)
    }

    /// Goes on from `checkpoint`, to the very parameters and history of a run that never stopped.
    /// `network` gives the shape; its own parameters are replaced.
    ///
    /// What decides when a run ends may differ from before: patience, goal, time budget, and the
    /// epochs unless a cosine schedule spans them. So may threads and callbacks. Any other change
    /// to the settings, the shape or the number of rows is an error. The rows must be the same,
    /// which is checked on a sample of them.
    pub fn resume(
        &mut self,
        checkpoint: &Checkpoint<F>,
        network: &mut Network<F, A>,
        rows: &dyn Source<F>,
    ) -> Result<History> {
        train(&self.plan, &mut self.callbacks, network, rows, Some(checkpoint))
    }
}
