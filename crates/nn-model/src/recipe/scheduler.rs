//! Trains many networks side by side, within the time limit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread;
use std::time::Instant;

use nn_core::kernels::team;
use nn_core::{Float, Network, Schedule};

use super::Context;
use super::candidate::Candidate;
use super::config::Config;
use super::data::Data;
use super::member::{Job, Member, Stage};
use crate::train::monitor::Progress;
use crate::validation::folds::Fold;
use crate::{Link, Result};

/// Schedules are planned for this share of the time, since their pace is only an estimate.
const PLANNED_SHARE: f64 = 0.9;

/// Networks of one config: one for each of several folds, or `repeats` for a lone fold.
pub(super) struct Request<'a, F: Float> {
    config: &'a Config,
    repeats: usize,
    /// Where they start, unless afresh, and their links.
    starts: (&'a [Network<F>], &'a [Link]),
}

impl<'a, F: Float> Request<'a, F> {
    pub fn new(config: &'a Config, repeats: usize) -> Self {
        Self { config, repeats, starts: (&[], &[]) }
    }

    /// Trains each of `starts` on, for a lone fold.
    pub fn continuing(config: &'a Config, starts: &'a [Network<F>], links: &'a [Link]) -> Self {
        Self { config, repeats: starts.len(), starts: (starts, links) }
    }

    fn members(&self, folds: &[Fold]) -> usize {
        if folds.len() > 1 { folds.len() } else { self.repeats }
    }
}

impl Context<'_> {
    /// Trains the requests in turn, as the stage called `name`. Once time is up or the run is
    /// interrupted, no new network is begun but the very first. A request that this leaves short is
    /// dropped, with all after it, except that the first keeps the networks that it has.
    pub(super) fn train<'f, F: Float>(
        self,
        name: &str,
        data: &Data<F>,
        folds: &'f [Fold],
        requests: &[Request<F>],
    ) -> Result<Vec<Candidate<'f, F>>> {
        let jobs = self.jobs(folds, requests);
        self.monitor.begin(name, jobs.iter().map(|job| job.progress.clone()).collect());
        // Counting the cores takes longer than some whole runs of one network.
        let most = self.settings.threads.unwrap_or(usize::MAX);
        let threads = if jobs.len() > 1 { most.min(team::cores()) } else { most };
        let workers = self
            .device
            .streams(requests[0].config.method, self.problem)
            .map_or(threads, |it| it.min(most));
        let workers = workers.clamp(1, jobs.len());
        let stage = Stage::new(self, data, folds, threads.max(workers) / workers);
        let scheduler = Scheduler { context: self, stage, jobs, workers, pace: Mutex::default() };

        let (mut members, mut candidates) = (scheduler.work()?.into_iter(), Vec::new());
        for request in requests {
            let filled = Vec::from_iter(members.by_ref().take(request.members(folds)));
            if filled.len() < request.members(folds) && !candidates.is_empty() {
                break;
            }
            candidates.push(Candidate::new(filled, folds)?);
        }
        Ok(candidates)
    }

    /// [`Self::train`] for one request.
    pub(super) fn train_one<'f, F: Float>(
        self,
        name: &str,
        data: &Data<F>,
        folds: &'f [Fold],
        request: Request<F>,
    ) -> Result<Candidate<'f, F>> {
        Ok(self.train(name, data, folds, &[request])?.remove(0))
    }

    /// Each request's networks, trained on all rows, unless the run ends before they are.
    pub(super) fn refit<F: Float>(
        self,
        data: &Data<F>,
        requests: &[Request<F>],
    ) -> Result<Option<Vec<Vec<Network<F>>>>> {
        if self.is_over() {
            return Ok(None);
        }
        let whole = [Fold::whole(self.problem.training.rows.len())];
        let refitted = self.train("training on all rows", data, &whole, requests)?;
        Ok((!self.is_over()).then(|| refitted.into_iter().map(|it| it.networks).collect()))
    }

    fn jobs<'a, F: Float>(self, folds: &[Fold], requests: &[Request<'a, F>]) -> Vec<Job<'a, F>> {
        let mut jobs = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            let config = request.config;
            for member in 0..request.members(folds) {
                let (fold, start) = (member % folds.len(), request.starts.0.get(member));
                let (link, loss) = match request.starts.1.get(member) {
                    Some(&link) => (link, link.loss(self.problem.head.loss)),
                    None => config.objective(self.problem),
                };
                let (rows, epochs) = (folds[fold].train.len(), config.epochs);
                let widths = start
                    .map_or_else(|| config.trained_widths(self.problem), |it| it.widths().to_vec());
                let progress = Arc::new(Progress {
                    rows_done: 0.into(),
                    rows: (rows as u64).saturating_mul(epochs as u64),
                    work: epochs as f64 * config.work_per_epoch(&widths, rows),
                });
                jobs.push(Job {
                    config,
                    request: index,
                    fold,
                    member,
                    start,
                    link,
                    loss,
                    progress,
                });
            }
        }
        jobs
    }
}

struct Scheduler<'a, F: Float> {
    context: Context<'a>,
    stage: Stage<'a, F>,
    jobs: Vec<Job<'a, F>>,
    workers: usize,
    pace: Mutex<Pace>,
}

/// Totals of the jobs that have ended.
#[derive(Clone, Copy, Default)]
struct Pace {
    work: f64,
    seconds: f64,
}

impl<F: Float> Scheduler<'_, F> {
    /// The results of the jobs, up to the first that was not begun, or the earliest job's error.
    fn work(&self) -> Result<Vec<Member<F>>> {
        let next = AtomicUsize::new(0);
        let results = Vec::from_iter(self.jobs.iter().map(|_| OnceLock::new()));
        let work = || {
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(job) = self.jobs.get(index) else { return };
                // An untrained network would spoil a mean, but a continued model needs them all.
                if index > 0 && job.start.is_none() && self.context.is_over() {
                    return;
                }
                if results[index].get_or_init(|| self.run(index)).is_err() {
                    next.fetch_max(self.jobs.len(), Relaxed);
                }
            }
        };
        thread::scope(|scope| {
            // Where the system refuses a thread, the others take its jobs.
            (1..self.workers).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        results.into_iter().map_while(OnceLock::into_inner).collect()
    }

    fn run(&self, index: usize) -> Result<Member<F>> {
        let (job, began) = (&self.jobs[index], Instant::now());
        let member = self.stage.train(job, self.epochs(index), self.deadline(index))?;
        let Progress { rows_done, rows, work } = &*job.progress;
        let mut pace = self.pace();
        pace.work += work * rows_done.swap(*rows, Relaxed) as f64 / *rows as f64;
        pace.seconds += began.elapsed().as_secs_f64();
        Ok(member)
    }

    /// The first request may be all that there is time for, so its networks take equal turns.
    fn deadline(&self, index: usize) -> Option<Instant> {
        let waiting = self.jobs[index..].iter().take_while(|job| job.request == 0).count();
        let turns = waiting.div_ceil(self.workers).max(1);
        self.context.with_part_of_time(turns as u32).deadline
    }

    /// A schedule must run to its end to be of use, so a job that the time limit would cut short
    /// gets fewer epochs from the start.
    fn epochs(&self, index: usize) -> usize {
        let Job { config, progress, .. } = &self.jobs[index];
        let pace = *self.pace();
        let can_plan = config.schedule != Schedule::Constant && pace.work > 0.0;
        let Some(deadline) = self.context.deadline.filter(|_| can_plan) else {
            return config.epochs;
        };
        // A job cannot be shared among workers, so the last ones end later than the mean.
        let work_left: f64 = self.jobs[index..].iter().map(|job| job.progress.work).sum();
        let work_each = (work_left / self.workers as f64).max(progress.work);
        let seconds_left = deadline.saturating_duration_since(Instant::now()).as_secs_f64();
        let share = PLANNED_SHARE * seconds_left / (work_each * pace.seconds / pace.work);
        ((config.epochs as f64 * share.min(1.0)) as usize).max(1)
    }

    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().expect("nothing panics under this lock")
    }
}
