//! The training loop that all methods share: validation, stopping, best weights and checkpoints.

use std::time::Instant;

use nn_kernels::{Float, team};

use super::checkpoint::{Checkpoint, Record};
use super::history::{Epoch, Goal, History, Stop};
use super::trainer::{Callbacks, Plan};
use crate::engine::batches::Engine;
use crate::method::{Job, Outcome, Run, Watch};
use crate::{ActivationFunction, Error, LossFunction, Network, Result, Source};

/// A parameter this large has diverged, even if a bounded activation keeps the loss finite.
const RUNAWAY: f64 = 1e20;

/// Trains `network`, from `checkpoint` if there is one.
pub(super) fn train<'a, F: Float, A: ActivationFunction<F>>(
    plan: &Plan<'a, F, A>,
    callbacks: &mut Callbacks<'a, F, A>,
    network: &mut Network<F, A>,
    source: &dyn Source<F>,
    checkpoint: Option<&Checkpoint<F>>,
) -> Result<History> {
    let deadline = plan.time_budget.and_then(|budget| Instant::now().checked_add(budget));
    let watch = Watch { deadline, stop_flag: plan.stop_flag, rows_done: plan.rows_done };
    let job = plan.job(source);
    plan.check(network, &job)?;
    if let Some(checkpoint) = checkpoint {
        plan.check_checkpoint(network, &job, checkpoint)?;
    }
    let scored = plan.validation.or(plan.goal.map(|_| source));
    let may_share = scored.is_some() || plan.method.may_use_threads(network, &job);
    team::with_threads(if may_share { plan.threads.min(team::cores()) } else { 1 }, || {
        let scorer = scored.map(|source| Scorer::new(network, source, job.loss)).transpose()?;
        let (mut record, run) = match checkpoint {
            None => (Record::new(network.parameters())?, plan.method.start(network, job)?),
            Some(checkpoint) => {
                (checkpoint.record.try_clone()?, take_up(plan, network, job, checkpoint)?)
            }
        };
        if callbacks.on_checkpoint.is_some() && run.state().is_none() {
            return Err(Error::Method(format!("{} cannot take checkpoints", plan.method.name())));
        }
        record.epochs.reserve(job.settings.epochs.min(1 << 16));
        Loop { plan, callbacks, job, watch, run, scorer, record, last_checkpoint: Instant::now() }
            .finish(network)
    })
}

/// Puts the network and the method where the checkpoint left them, or changes nothing.
fn take_up<'j, F: Float, A>(
    plan: &'j Plan<'_, F, A>,
    network: &mut Network<F, A>,
    job: Job<'j, F>,
    checkpoint: &Checkpoint<F>,
) -> Result<Box<dyn Run<F, A> + 'j>> {
    let saved = checkpoint.parameters.try_clone("the checkpoint's parameters")?;
    let before = std::mem::replace(network.parameters_mut(), saved);
    let run = plan.method.start(network, job);
    let run = run.and_then(|mut run| run.restore(&checkpoint.run).map(|()| run));
    run.inspect_err(|_| *network.parameters_mut() = before)
}

struct Loop<'j, 'a, F: Float, A> {
    plan: &'j Plan<'a, F, A>,
    callbacks: &'j mut Callbacks<'a, F, A>,
    job: Job<'j, F>,
    watch: Watch<'j>,
    run: Box<dyn Run<F, A> + 'j>,
    /// For the validation rows, or else for the training rows if there is a goal.
    scorer: Option<Scorer<'j, F>>,
    record: Record<F>,
    last_checkpoint: Instant,
}

/// The mean loss and the largest error.
type Score = (f64, f64);

impl<F: Float, A: ActivationFunction<F>> Loop<'_, '_, F, A> {
    fn finish(mut self, network: &mut Network<F, A>) -> Result<History> {
        let stop = self.run_until_stop(network);
        let Record { epochs, best, best_epoch, .. } = self.record;
        let keeps_last = stop.as_ref().is_ok_and(|&stop| stop == Stop::Goal || best_epoch == 0);
        if !keeps_last {
            *network.parameters_mut() = best;
        }
        let kept_epoch = if keeps_last { epochs.len() } else { best_epoch };
        match stop {
            Ok(stop) => Ok(History { epochs, kept_epoch, stop }),
            // Steps cannot be at fault if the loss was not finite without them.
            Err(error @ Error::Diverged { .. }) => {
                drop((self.run, self.scorer));
                for source in [Some(self.job.source), self.plan.validation].into_iter().flatten() {
                    let (loss, _) =
                        Scorer::new(network, source, self.job.loss)?.score(network, false);
                    if !loss.is_finite() {
                        return Err(Error::Overflow);
                    }
                }
                Err(error)
            }
            Err(error) => Err(error),
        }
    }

    fn run_until_stop(&mut self, network: &mut Network<F, A>) -> Result<Stop> {
        // A resumed run may have nothing left to do.
        if !self.record.epochs.is_empty() && !self.record.is_mid_epoch {
            let score = self.score(network);
            if let Some(stop) = self.verdict(score, false) {
                self.offer_checkpoint(network);
                return Ok(stop);
            }
        }
        loop {
            let outcome = self.run.epoch(network, &self.watch)?;
            let (epoch, score) = self.examine(network, outcome)?;
            self.record.has_converged = matches!(outcome, Outcome::Converged(_));
            self.record.is_mid_epoch = matches!(outcome, Outcome::Cut(_));
            if self.record.is_mid_epoch {
                // The part counts as an epoch for this run, but a resumed one will complete it.
                self.offer_checkpoint(network);
                self.record.push(epoch, network.parameters());
                let _ = (self.callbacks.on_epoch)(&epoch, network);
                return Ok(self.watch.stop().unwrap_or(Stop::Interrupted));
            }
            self.record.push(epoch, network.parameters());
            let flow = (self.callbacks.on_epoch)(&epoch, network);
            if let Some(stop) = self.verdict(score, flow.is_break()).or_else(|| self.watch.stop()) {
                self.offer_checkpoint(network);
                return Ok(stop);
            }
            let interval = self.callbacks.on_checkpoint.as_ref().map(|(interval, _)| *interval);
            if interval.is_some_and(|interval| self.last_checkpoint.elapsed() >= interval)
                && !self.offer_checkpoint(network)
            {
                return Ok(Stop::Callback);
            }
        }
    }

    fn score(&mut self, network: &Network<F, A>) -> Option<Score> {
        let wants_error = matches!(self.plan.goal, Some(Goal::LargestError(_)));
        self.scorer.as_mut().map(|scorer| scorer.score(network, wants_error))
    }

    /// Scores the network after an epoch. Fails if it has diverged.
    #[inline]
    fn examine(
        &mut self,
        network: &Network<F, A>,
        outcome: Outcome,
    ) -> Result<(Epoch, Option<Score>)> {
        let (Outcome::Finished(loss) | Outcome::Converged(loss) | Outcome::Cut(loss)) = outcome;
        let (number, score) = (self.record.epochs.len() + 1, self.score(network));
        let values = network.parameters().values();
        let sane = values.iter().fold(true, |sane, x| sane & (x.abs() < F::of(RUNAWAY)));
        if !(sane && loss.is_finite() && score.is_none_or(|(loss, _)| loss.is_finite())) {
            return Err(Error::Diverged { epoch: number });
        }
        let validation_loss = self.plan.validation.and(score).map(|(loss, _)| loss);
        Ok((Epoch { number, loss, validation_loss }, score))
    }

    /// Why the run is over after a whole epoch, if it is.
    #[inline]
    fn verdict(&self, score: Option<Score>, callback_broke: bool) -> Option<Stop> {
        let epochs = self.record.epochs.len();
        let Plan { goal, patience, .. } = self.plan;
        if goal.zip(score).is_some_and(|(goal, score)| goal.is_met(score)) {
            Some(Stop::Goal)
        } else if self.record.has_converged {
            Some(Stop::Converged)
        } else if callback_broke {
            Some(Stop::Callback)
        } else if patience.is_some_and(|patience| epochs - self.record.best_epoch >= patience) {
            Some(Stop::Patience)
        } else {
            (epochs >= self.job.settings.epochs).then_some(Stop::Epochs)
        }
    }

    /// Hands a checkpoint to whoever asked for them. Returns whether the run may go on.
    fn offer_checkpoint(&mut self, network: &Network<F, A>) -> bool {
        let Some((_, callback)) = &mut self.callbacks.on_checkpoint else { return true };
        let Some(run) = self.run.state() else { return true };
        let (job, record) = (self.plan.named_settings(network, &self.job), self.record.clone());
        let flow =
            callback(Checkpoint { job, parameters: network.parameters().clone(), record, run });
        self.last_checkpoint = Instant::now();
        flow.is_continue()
    }
}

/// Scores a network on all the rows of a source.
struct Scorer<'a, F: Float> {
    engine: Engine<'a, F>,
    rows: Vec<usize>,
}

impl<'a, F: Float> Scorer<'a, F> {
    fn new<A: ActivationFunction<F>>(
        network: &Network<F, A>,
        source: &'a dyn Source<F>,
        loss: &'a dyn LossFunction<F>,
    ) -> Result<Self> {
        let rows = Vec::from_iter(0..source.rows());
        Ok(Self { engine: Engine::new(network, source, loss, rows.len(), None)?, rows })
    }

    fn score<A: ActivationFunction<F>>(&mut self, network: &Network<F, A>, error: bool) -> Score {
        self.engine.score(network, &self.rows, error)
    }
}
