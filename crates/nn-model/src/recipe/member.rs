//! Trains one network of a config on one fold.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ndarray::Array2;
use nn_core::{Activation, Float, History, Loss, Network, Parameters, Trainer};

use super::conditioning::{Conditioned, conditioned, fold_in};
use super::config::Config;
use super::data::Data;
use super::levels::Levels;
use super::{Context, checkpoints};
use crate::encode::features::Feature;
use crate::encode::signals::Signal;
use crate::train::monitor::Progress;
use crate::validation::folds::Fold;
use crate::{Epoch, Link, Recipe, Result, RowSet, Run};

/// Enough held-out rows to draw a learning curve from.
const CURVE_ROWS: usize = 1024;
/// Enough targets to add up.
const BALANCED_VALUES: usize = 1 << 20;
/// A report takes a lock, which would show in epochs of a microsecond or two.
const WORK_PER_REPORT: f64 = 1e7;

/// One network to train.
pub(super) struct Job<'a, F: Float> {
    pub config: &'a Config,
    /// Among the requests, the folds, and the networks of its request.
    pub request: usize,
    pub fold: usize,
    pub member: usize,
    pub start: Option<&'a Network<F>>,
    pub link: Link,
    pub loss: Loss,
    pub progress: Arc<Progress>,
}

/// A finished [`Job`].
pub(super) struct Member<F: Float> {
    pub network: Network<F>,
    pub link: Link,
    /// For its fold's held-out rows.
    pub outputs: Array2<f64>,
    pub run: Run,
}

/// What the jobs of one stage share.
pub(super) struct Stage<'a, F: Float> {
    context: Context<'a>,
    data: &'a Data<'a, F>,
    folds: &'a [Fold],
    /// For each fold, found by the first job that needs them.
    conditioned: Vec<OnceLock<Conditioned>>,
    levels: Vec<OnceLock<Vec<Levels>>>,
    threads_each: usize,
}

impl<'a, F: Float> Stage<'a, F> {
    pub fn new(
        context: Context<'a>,
        data: &'a Data<'a, F>,
        folds: &'a [Fold],
        threads_each: usize,
    ) -> Self {
        let conditioned = folds.iter().map(|_| OnceLock::new()).collect();
        let levels = folds.iter().map(|_| OnceLock::new()).collect();
        Self { context, data, folds, conditioned, levels, threads_each }
    }

    /// Does the job in this many epochs, or as many of them as end by the `deadline`.
    pub fn train(
        &self,
        job: &Job<F>,
        epochs: usize,
        deadline: Option<Instant>,
    ) -> Result<Member<F>> {
        let context @ Context { problem, settings, monitor, .. } = self.context;
        let (config, fold) = (job.config, &self.folds[job.fold]);
        // The first network has the seed itself, so that a lone one is as nn-core would train it.
        let offset = ((job.request << 16 | job.member) as u64).wrapping_mul(0x9e37_79b9);
        let seed = settings.seed.wrapping_add(offset);
        let mut network = match job.start {
            Some(start) => with_output(start, problem.head.activation),
            None => with_output(&config.network(context, seed)?, problem.head.activation),
        }?;
        let (inputs, all) = (config.widths(problem)[0], &problem.features.all);
        let telling = config.is_conditioned.then(|| {
            let conditioned =
                self.conditioned[job.fold].get_or_init(|| conditioned(self.data, &fold.train));
            let places = conditioned.most_telling(network.inputs(), inputs);
            (Vec::from_iter(places.iter().map(|&place| conditioned.features[place])), places)
        });
        let features = telling.as_ref().map_or(&all[..network.inputs()], |(features, _)| features);

        let mut trainer = (config.trainer(settings, epochs)?.loss(job.loss))
            .seed(seed)
            .threads(self.threads_each)
            .stop_flag(&monitor.stop)
            .progress(&job.progress.rows_done);
        if let Some(deadline) = deadline {
            let left = deadline.saturating_duration_since(Instant::now());
            trainer = trainer.time_budget(left.max(Duration::from_nanos(1)));
        }
        let trainer = context.device.place(trainer, config.method);
        let history = self.fit(job, trainer, &mut network, features)?;

        network = with_output(&network, Activation::Identity)?;
        if let Some((_, places)) = &telling {
            network = fold_in(&network, features, places, inputs)?;
        }
        if config.skips_marks {
            let mut weights = network.parameters_mut().layer_mut(0).weights;
            for (mut row, feature) in weights.outer_iter_mut().zip(&problem.features.all) {
                if let Signal::Within(..) = problem.training.signals[feature.signal] {
                    row.fill(F::zero());
                }
            }
        }
        let levels = self.levels[job.fold].get_or_init(|| match settings.start {
            None => Levels::all(self.data, &fold.train),
            Some(_) => Vec::new(),
        });
        levels.iter().for_each(|column| column.settle_unseen(&mut network));
        if let (Link::Log { .. }, Recipe::Auto) = (job.link, settings.recipe()) {
            self.balance(&mut network, job.link, &fold.train);
        }
        let (link, run) = (job.link, config.record(context, &history, fold.train.len()));
        let scored = Levels::for_held_out(levels, &network);
        let outputs = self.data.outputs(scored.as_ref().unwrap_or(&network), link, &fold.held);
        Ok(Member { outputs, network, link, run })
    }

    /// Scales the means of a network with a logarithmic `link` so that they add up to the targets of
    /// the rows at `places`. Dropout, and any deviance but Poisson's, leave them some percent off.
    fn balance(&self, network: &mut Network<F>, link: Link, places: &RowSet) {
        let data = self.data;
        let places = places.sample((BALANCED_VALUES / network.outputs()).max(CURVE_ROWS));
        let (means, targets) = (data.outputs(network, link, &places), data.targets(&places));
        let (weights, last) = (data.weights(&places), network.depth() - 1);
        for (output, bias) in network.parameters_mut().layer_mut(last).bias.iter_mut().enumerate() {
            let filled = (0..places.len()).filter(|&at| !targets[[at, output]].is_nan());
            let total = |values: &Array2<f64>| -> f64 {
                let value = |at| link.target(values[[at, output]], data.problem.scale(output));
                filled.clone().map(|at| weights.as_ref().map_or(1.0, |it| it[at]) * value(at)).sum()
            };
            let step = (total(&targets) / total(&means)).ln();
            *bias += F::of(if step.is_finite() { step } else { 0.0 });
        }
    }

    /// Runs `trainer` on the job's fold. Held-out rows choose the epoch if the config says so, and
    /// otherwise a few of them draw the learning curve of a request's first network.
    fn fit(
        &self,
        job: &Job<F>,
        trainer: Trainer<F>,
        network: &mut Network<F>,
        features: &[Feature],
    ) -> Result<History> {
        let Context { problem, settings, monitor, .. } = self.context;
        let fold = &self.folds[job.fold];
        let unmarked = job.config.skips_marks.then(|| problem.unmarked(&fold.train));
        let view = |places| self.data.view(places, features).linked(job.link);
        let few = fold.held.sample(CURVE_ROWS);
        let (rows, held) = (view(unmarked.as_ref().unwrap_or(&fold.train)), view(&fold.held));
        let keeps_best = job.config.keeps_best && fold.held.len() > 0;
        let curve_rows = (job.member == 0 && !keeps_best && few.len() > 0)
            .then(|| view(&few).arrays(0..few.len()));
        let (mut curve, mut next_report) = (Vec::new(), 1);
        let work = job.config.work_per_epoch(network.widths(), fold.train.len());
        let epochs_per_report = (WORK_PER_REPORT / work).ceil() as usize;

        let mut trainer = trainer;
        if keeps_best {
            trainer = trainer.validation(&held);
            if let Some(epochs) = settings.patience {
                trainer = trainer.patience(epochs);
            }
        }
        if job.member == 0 {
            trainer = trainer.on_epoch(|epoch, network| {
                let mut validation_loss = epoch.validation_loss;
                if let Some([inputs, targets]) = &curve_rows {
                    let losses = network.row_losses(inputs, targets, &job.loss).ok();
                    validation_loss = losses.and_then(|it| it.mean()).filter(|it| it.is_finite());
                    curve.push(validation_loss);
                }
                if epoch.number >= next_report {
                    next_report = epoch.number + epochs_per_report;
                    let (epoch, loss) = (epoch.number, epoch.loss);
                    monitor.report(Epoch { epoch, loss, validation_loss });
                }
                ControlFlow::Continue(())
            });
        }
        let mut history = checkpoints::fit(trainer, network, &rows, settings, &job.progress)?;
        history.epochs.iter_mut().zip(curve).for_each(|(epoch, loss)| epoch.validation_loss = loss);
        Ok(history)
    }
}

fn with_output<F: Float>(network: &Network<F>, activation: Activation) -> Result<Network<F>> {
    let activations = [&network.activations()[..network.depth() - 1], &[activation]].concat();
    // Unlike `clone`, this gives an error if memory is refused.
    let mut parameters = Parameters::zeros(network.widths())?;
    parameters.values_mut().copy_from_slice(network.parameters().values());
    Ok(Network::from_parts(parameters, activations)?)
}
