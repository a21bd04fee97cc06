//! The default method: a step of an update rule for each shuffled batch.

use std::time::Instant;

use nn_kernels::{Float, team};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use crate::descent::OwnedMemory;
use crate::dropout::Dropout;
use crate::engine::autotuner::{Autotuner, Sharing};
use crate::engine::batches::Engine;
use crate::engine::tiling::{Tiling, work_per_row};
use crate::method::{Job, Method, Outcome, Run, RunState, Settings, Watch};
use crate::{ActivationFunction, Error, Network, Result};

/// Between two looks at the [`Watch`] there is one batch, or else at most about this many
/// multiply-adds and this many rows.
const STRETCH: (usize, usize) = (1 << 23, 1024);

/// Gradient descent on shuffled batches: what a [`Trainer`](crate::Trainer) does by default.
#[derive(Clone, Copy, Debug)]
pub struct MiniBatch;

impl<F: Float, A: ActivationFunction<F>> Method<F, A> for MiniBatch {
    fn name(&self) -> &str {
        "mini-batch descent"
    }

    fn start<'j>(
        &'j self,
        network: &Network<F, A>,
        job: Job<'j, F>,
    ) -> Result<Box<dyn Run<F, A> + 'j>> {
        let (batch, count) = (job.batch_rows(), network.parameters().values().len());
        let Settings { learning_rate, seed, dropout, input_dropout, .. } = job.settings;
        let has_units = dropout == 0.0 || network.depth() > 1;
        Error::require(has_units, "dropout", dropout, "0 for a network with no hidden layer")?;
        let dropout = Dropout::new(seed, input_dropout, dropout);
        let engine = Engine::new(network, job.source, job.loss, batch, dropout)?;
        let rows = (STRETCH.0 / work_per_row(network.widths())).min(STRETCH.1);
        Ok(Box::new(Steps {
            job,
            memory: OwnedMemory::new(job.optimizer, learning_rate, count)?,
            autotuner: Autotuner::new(engine.sharing_strategies()),
            engine,
            order: Vec::from_iter(0..job.source.rows()),
            stretch_rows: (rows / batch).max(1) * batch,
            epoch: 1,
            rows_done: 0,
            total: 0.0,
        }))
    }

    fn may_use_threads(&self, network: &Network<F, A>, job: &Job<'_, F>) -> bool {
        let tiling = Tiling::new::<F>(network.widths(), job.batch_rows());
        tiling.is_large || tiling.chunk_rows < job.batch_rows()
    }
}

struct Steps<'j, F: Float> {
    job: Job<'j, F>,
    memory: OwnedMemory<F>,
    engine: Engine<'j, F>,
    autotuner: Autotuner,
    /// This epoch's rows, in turn.
    order: Vec<usize>,
    stretch_rows: usize,
    /// The epoch under way, counted from 1, and its rows and the sum of their losses so far.
    epoch: u64,
    rows_done: usize,
    total: f64,
}

impl<F: Float, A: ActivationFunction<F>> Run<F, A> for Steps<'_, F> {
    fn epoch(&mut self, network: &mut Network<F, A>, watch: &Watch<'_>) -> Result<Outcome> {
        let (rows, batch_rows) = (self.order.len(), self.job.batch_rows());
        // A full batch has the same gradient in any order.
        if batch_rows < rows {
            self.shuffle();
        }
        loop {
            let (start, end) = (self.rows_done, rows.min(self.rows_done + self.stretch_rows));
            self.train_on(network, start..end, batch_rows);
            watch.advance(end - start);
            self.rows_done = end;
            if end == rows {
                let loss = self.total / rows as f64;
                (self.epoch, self.rows_done, self.total) = (self.epoch + 1, 0, 0.0);
                return Ok(Outcome::Finished(loss));
            }
            // Rows of no weight have no mean loss to report.
            if watch.stop().is_some() && self.engine.weight_of(&self.order[..end]) > 0.0 {
                return Ok(Outcome::Cut(self.total / self.engine.weight_of(&self.order[..end])));
            }
        }
    }

    fn state(&self) -> Option<RunState<F>> {
        let ([first, second], values) = (self.memory.shared, self.memory.moments.to_vec());
        let (counts, numbers) = (vec![self.memory.steps], vec![self.total, first, second]);
        Some(RunState { counts, numbers, values })
    }

    fn restore(&mut self, state: &RunState<F>) -> Result<()> {
        let (&[steps @ ..0x4000_0000_0000_0000], &[total, first, second]) =
            (&state.counts[..], &state.numbers[..])
        else {
            return Err(Error::Method("the checkpoint is not of mini-batch descent".into()));
        };
        Error::require_count("optimizer's moments", self.memory.moments.len(), state.values.len())?;
        self.memory.moments.copy_from_slice(&state.values);
        (self.memory.steps, self.memory.shared, self.total) = (steps, [first, second], total);
        let per_epoch = self.job.steps_per_epoch();
        self.epoch = steps / per_epoch + 1;
        self.rows_done = (steps % per_epoch) as usize * self.job.batch_rows();
        Ok(())
    }
}

impl<F: Float> Steps<'_, F> {
    /// The order depends only on the seed and the epoch.
    fn shuffle(&mut self) {
        self.order.iter_mut().enumerate().for_each(|(place, row)| *row = place);
        let seed = self.job.settings.seed.rotate_left(32) ^ self.epoch;
        self.order.shuffle(&mut SmallRng::seed_from_u64(seed));
    }

    /// Takes a step for each batch in these places of the order.
    #[inline]
    fn train_on<A: ActivationFunction<F>>(
        &mut self,
        network: &mut Network<F, A>,
        places: std::ops::Range<usize>,
        batch_rows: usize,
    ) {
        let Self { job, memory, engine, autotuner, order, total, .. } = self;
        let Settings { clip_norm, weight_decay, sparsity, .. } = job.settings;
        for batch in order[places].chunks(batch_rows) {
            let (sharing, start) = (autotuner.sharing(), autotuner.has_choice().then(Instant::now));
            *total += team::only_if(sharing != Sharing::Alone, || {
                let rate = job.rate(memory.steps);
                engine.set_step(memory.steps);
                let (gradient, loss) = engine.gradient(network, batch, sharing);
                if let Some(norm) = clip_norm {
                    gradient.clip_norm(norm);
                }
                let parameters = network.parameters_mut();
                if weight_decay > 0.0 {
                    parameters.scale_weights(1.0 - rate * weight_decay);
                }
                let (values, gradient) = (parameters.values_mut(), gradient.values());
                job.optimizer.update(rate, values, gradient, memory.next_step());
                if sparsity > 0.0 {
                    parameters.shrink_first_layer(rate * sparsity);
                }
                loss
            });
            if let Some(start) = start {
                autotuner.record(batch.len(), start.elapsed());
            }
        }
    }
}
