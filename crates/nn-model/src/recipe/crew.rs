//! Trains many networks side by side, within the time limit.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Instant;

use ndarray::{Array2, Axis, concatenate};
use nn_core::kernels::team;
use nn_core::{Activation, Float, Network, Schedule};

use super::conditioning::{average_unseen, conditioned, fold_in, level_shares};
use super::data::Data;
use super::design::Design;
use super::{Context, resume};
use crate::encoding::features::Feature;
use crate::monitor::Task;
use crate::plan::folds::Fold;
use crate::rows::Rows;
use crate::{Epoch, Result, Run};

/// Enough held-out rows to draw a learning curve from.
const CURVE_ROWS: usize = 1024;
/// About how many features of held-out rows are computed at a time.
const TILE_VALUES: usize = 1 << 18;

/// Networks of one design: `repeats` for each fold.
pub(super) struct Order<'a, F: Float> {
    pub design: &'a Design,
    pub repeats: usize,
    /// Where the first of them start; the rest start afresh.
    pub starts: &'a [Network<F>],
}

/// A filled [`Order`].
pub(super) struct Candidate<F: Float> {
    /// Their last layers have no activation, and they read features without gain or shift.
    pub networks: Vec<Network<F>>,
    /// Each one's outputs on its fold's held-out rows.
    pub outputs: Vec<Array2<f64>>,
    pub run: Run,
    repeats: usize,
}

impl<F: Float> Candidate<F> {
    /// The networks that have not seen the first fold's held-out rows.
    pub fn witnesses(&self) -> Vec<Network<F>> {
        self.networks[..self.repeats].to_vec()
    }

    /// The mean output for the held-out rows of one fold after another.
    pub fn held_sums(&self) -> Array2<f64> {
        let mean = |outputs: &[Array2<f64>]| {
            outputs[1..].iter().fold(outputs[0].clone(), |sum, more| sum + more)
                / self.repeats as f64
        };
        let means = Vec::from_iter(self.outputs.chunks(self.repeats).map(mean));
        concatenate(Axis(0), &Vec::from_iter(means.iter().map(|mean| mean.view())))
            .expect("they are equally wide")
    }
}

/// The places of the held-out rows of one fold after another.
pub(super) fn held_places(folds: &[Fold]) -> Rows {
    Rows::Picked(folds.iter().flat_map(|fold| fold.held.iter()).collect())
}

/// One network to train.
struct Job<'a, F: Float> {
    design: &'a Design,
    /// Among the orders, the folds, and the networks of its order.
    order: usize,
    fold: usize,
    member: usize,
    start: Option<&'a Network<F>>,
}

struct Crew<'a, F: Float> {
    context: Context<'a>,
    data: &'a Data<F>,
    folds: &'a [Fold],
    jobs: Vec<Job<'a, F>>,
    tasks: Vec<Arc<Task>>,
    conditioned: Vec<OnceLock<Vec<Feature>>>,
    level_shares: Vec<(usize, Vec<f64>)>,
    workers: usize,
    threads_each: usize,
    /// The work and the seconds of the jobs that have ended.
    pace: Mutex<(f64, f64)>,
}

type Member<F> = (Network<F>, Array2<f64>, Run);

impl Context<'_> {
    /// Fills the orders, in turn. Once time is up or the run is interrupted, those not yet begun
    /// are dropped from the end of the list; the first is always filled.
    pub fn train<F: Float>(
        self,
        stage: &str,
        data: &Data<F>,
        folds: &[Fold],
        orders: &[Order<F>],
    ) -> Result<Vec<Candidate<F>>> {
        let (mut jobs, mut tasks) = (Vec::new(), Vec::new());
        for (order, &Order { design, repeats, starts }) in orders.iter().enumerate() {
            for member in 0..folds.len() * repeats {
                let (fold, start) = (member / repeats, starts.get(member));
                let (rows, epochs) = (folds[fold].train.len(), design.epochs);
                let widths =
                    start.map_or_else(|| design.widths(self.plan), |it| it.widths().to_vec());
                let work = epochs as f64 * design.work_per_epoch(&widths, rows);
                let rows = (rows as u64).saturating_mul(epochs as u64);
                tasks.push(Arc::new(Task { rows_done: 0.into(), rows, work }));
                jobs.push(Job { design, order, fold, member, start });
            }
        }
        self.monitor.begin(stage, &tasks);
        // Counting the cores takes longer than some whole runs of one network.
        let threads = self.plan.settings.threads.unwrap_or(usize::MAX);
        let threads = if jobs.len() > 1 { threads.min(team::cores()) } else { threads };
        let workers = self.plan.streams(orders[0].design.method).unwrap_or(threads);
        let workers = workers.clamp(1, jobs.len());
        let crew = Crew {
            context: self,
            data,
            folds,
            jobs,
            tasks,
            conditioned: folds.iter().map(|_| OnceLock::new()).collect(),
            level_shares: if self.plan.settings.start.is_some() {
                Vec::new()
            } else {
                level_shares(self.plan)
            },
            workers,
            threads_each: threads.max(workers) / workers,
            pace: Mutex::new((0.0, 0.0)),
        };

        let mut members = crew.work().into_iter();
        let mut candidates = Vec::new();
        for order in orders {
            let filled = members
                .by_ref()
                .take(folds.len() * order.repeats)
                .collect::<Option<Result<Vec<_>>>>();
            let Some(filled) = filled.transpose()? else { break };
            let run = filled[0].2.clone();
            let (networks, outputs) =
                filled.into_iter().map(|(network, sums, _)| (network, sums)).unzip();
            candidates.push(Candidate { networks, outputs, run, repeats: order.repeats });
        }
        Ok(candidates)
    }
}

impl<F: Float> Crew<'_, F> {
    /// The result of each job that was begun.
    fn work(&self) -> Vec<Option<Result<Member<F>>>> {
        let (next, results) =
            (AtomicUsize::new(0), Vec::from_iter(self.jobs.iter().map(|_| OnceLock::new())));
        let work = || {
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(job) = self.jobs.get(index) else { return };
                if job.order > 0 && self.context.is_over() {
                    return;
                }
                if results[index].get_or_init(|| self.run(index)).is_err() {
                    next.fetch_max(self.jobs.len(), Relaxed);
                }
            }
        };
        thread::scope(|scope| {
            (1..self.workers).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        results.into_iter().map(OnceLock::into_inner).collect()
    }

    /// A schedule must run to its end to be of use, so a job that the time limit would cut short
    /// gets fewer epochs from the start.
    fn epochs(&self, index: usize) -> usize {
        let design = self.jobs[index].design;
        let (work_done, seconds) = *self.pace.lock().expect("nothing panics under this lock");
        let Some(deadline) = self
            .context
            .deadline
            .filter(|_| design.schedule != Schedule::Constant && work_done > 0.0)
        else {
            return design.epochs;
        };
        // A job cannot be shared among workers, so the last ones end later than the mean.
        let work_left =
            self.tasks[index..].iter().map(|task| task.work).sum::<f64>() / self.workers as f64;
        let needed = work_left.max(self.tasks[index].work) * seconds / work_done;
        let share = deadline.saturating_duration_since(Instant::now()).as_secs_f64() / needed;
        ((design.epochs as f64 * share.min(1.0)) as usize).max(1)
    }

    fn run(&self, index: usize) -> Result<Member<F>> {
        let (Context { plan, monitor, deadline }, began) = (self.context, Instant::now());
        let (job, task) = (&self.jobs[index], &self.tasks[index]);
        let (design, fold) = (job.design, &self.folds[job.fold]);
        // The first network has the seed itself, so that a lone one is as nn-core would train it.
        let seed = plan
            .settings
            .seed
            .wrapping_add(((job.order << 16 | job.member) as u64).wrapping_mul(0x9e37_79b9));
        let network = job.start.map_or_else(|| design.network(plan, seed), |it| Ok(it.clone()))?;
        let mut network = with_output(&network, plan.head.activation);
        let features = match design.is_conditioned {
            true => {
                self.conditioned[job.fold].get_or_init(|| conditioned(plan, self.data, &fold.train))
            }
            false => &plan.features.all,
        };
        let features = &features[..network.inputs()];
        let (rows, held) =
            (self.data.view(&fold.train, features), self.data.view(&fold.held, features));

        let keeps_best = design.keeps_best && fold.held.len() > 0;
        let few = fold.held.sample(CURVE_ROWS);
        let curve_rows = (job.member == 0 && !keeps_best && few.len() > 0)
            .then(|| self.data.view(&few, features).arrays(0..few.len()));
        let mut curve = Vec::new();
        let epochs = self.epochs(index);
        let mut trainer = (design.trainer(plan, epochs)?.seed(seed).threads(self.threads_each))
            .stop_flag(&monitor.stop)
            .progress(&task.rows_done);
        if job.member == 0 {
            trainer = trainer.on_epoch(|epoch, network| {
                let losses =
                    curve_rows.as_ref().map(|[x, t]| network.row_losses(x, t, &plan.head.loss));
                let loss =
                    losses.and_then(|losses| losses.ok()?.mean()).filter(|loss| loss.is_finite());
                curve.extend(curve_rows.as_ref().map(|_| loss));
                let validation_loss = loss.or(epoch.validation_loss);
                monitor.report(Epoch { epoch: epoch.number, loss: epoch.loss, validation_loss });
                ControlFlow::Continue(())
            });
        }
        trainer = plan.site.place(trainer, design.method);
        if keeps_best {
            trainer = trainer.validation(&held);
        }
        if let Some(deadline) = deadline {
            trainer = trainer.time_budget(
                deadline.saturating_duration_since(began).max(std::time::Duration::from_nanos(1)),
            );
        }
        let mut history = resume::fit(trainer, &mut network, &rows, plan.settings, task)?;
        history.epochs.iter_mut().zip(curve).for_each(|(epoch, loss)| epoch.validation_loss = loss);

        let mut network = with_output(&network, Activation::Identity);
        if design.is_conditioned {
            fold_in(&mut network, features);
        }
        average_unseen(&mut network, &self.level_shares);
        let outputs = self.data.outputs(&network, &plan.features.all, &fold.held);
        let done = task.rows_done.swap(task.rows, Relaxed) as f64 / task.rows as f64;
        let mut pace = self.pace.lock().expect("nothing panics under this lock");
        *pace = (pace.0 + done * task.work, pace.1 + began.elapsed().as_secs_f64());
        Ok((network, outputs, design.record(plan, &history, fold.train.len())))
    }
}

impl<F: Float> Data<F> {
    /// A network's outputs for the rows at `places`.
    pub fn outputs(
        &self,
        network: &Network<F>,
        features: &[Feature],
        places: &Rows,
    ) -> Array2<f64> {
        let view = self.view(places, &features[..network.inputs()]);
        let mut outputs = Array2::zeros((places.len(), network.outputs()));
        let tile_rows = TILE_VALUES.div_ceil(network.inputs()).next_multiple_of(64);
        for (index, mut tile) in outputs.axis_chunks_iter_mut(Axis(0), tile_rows).enumerate() {
            let [inputs, _] = view.arrays(index * tile_rows..index * tile_rows + tile.nrows());
            network.predict_into(&inputs, &mut tile, 1).expect("the view was cut to fit");
        }
        outputs.mapv(F::as_f64)
    }
}

fn with_output<F: Float>(network: &Network<F>, activation: Activation) -> Network<F> {
    let activations = [&network.activations()[..network.depth() - 1], &[activation]].concat();
    Network::from_parts(network.parameters().clone(), activations).expect("the layers are as many")
}
