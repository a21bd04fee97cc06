//! Feeds batches to the formulas, tile by tile and on several threads.

use std::sync::{Mutex, MutexGuard};

use ndarray::Zip;
use nn_kernels::{Float, Store, team, zip_slices};

use crate::backprop::RowWeights;
use crate::tiling::Tiling;
use crate::{ActivationFunction, Gradient, LossFunction, Network, Source, Trace};

/// Measuring cuts the rows into this many parts at most.
const MEASURED_PARTS: usize = 64;

/// The scratch space of a training run. After the first batch, nothing here allocates.
pub(super) struct Engine<F: Float> {
    tiling: Tiling,
    /// One for each thread.
    desks: Vec<Desk<F>>,
    /// Only one task at a time wants each; the locks just tell the compiler so.
    chunks: Vec<Mutex<Chunk<F>>>,
}

/// Aligned, so that no two threads write to one cache line.
#[repr(align(128))]
struct Desk<F: Float> {
    trace: Trace<F>,
    padded_rows: Vec<usize>,
}

#[repr(align(128))]
struct Chunk<F: Float> {
    gradient: Gradient<F>,
    loss: f64,
}

/// How a network that stands still does on a set of rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    /// The mean of the rows' losses.
    pub loss: f64,
    pub largest_error: f64,
}

/// What every tile of a pass needs.
pub(super) struct Job<'a, F: Float, A> {
    pub network: &'a Network<F, A>,
    pub source: &'a dyn Source<F>,
    pub loss: &'a dyn LossFunction<F>,
}

impl<F: Float> Engine<F> {
    /// For batches of up to `batch` rows, on the current team.
    pub fn new<A>(network: &Network<F, A>, batch: usize) -> Self {
        let tiling = Tiling::new::<F>(network.widths(), batch);
        let chunk = || Mutex::new(Chunk { gradient: network.zero_gradient(), loss: 0.0 });
        let desk = || {
            let mut trace = Trace::new();
            trace.prepare(network.widths(), tiling.order, 1);
            trace.reserve(network.widths(), tiling.tile_rows);
            Desk { trace, padded_rows: Vec::with_capacity(tiling.tile_rows) }
        };
        let chunks = batch.div_ceil(tiling.chunk_rows);
        Self {
            tiling,
            desks: (0..team::threads().min(chunks)).map(|_| desk()).collect(),
            chunks: (0..chunks).map(|_| chunk()).collect(),
        }
    }

    /// The gradient of a batch, and the sum of its rows' losses.
    #[inline]
    pub fn gradient<A: ActivationFunction<F>>(
        &mut self,
        job: &Job<'_, F, A>,
        batch: &[usize],
    ) -> (&Gradient<F>, f64) {
        let Self { tiling, desks, chunks } = self;
        let weight = if job.loss.averages_rows() { 1.0 / batch.len() as f64 } else { 1.0 };
        if batch.len() <= tiling.chunk_rows {
            let chunk = exclusive(&mut chunks[0]);
            desks[0].fill_chunk(job, tiling, batch, weight, chunk);
            return (&chunk.gradient, chunk.loss);
        }

        let used = batch.len().div_ceil(tiling.chunk_rows);
        team::run(used, desks, |index, desk| {
            let rows = batch.chunks(tiling.chunk_rows).nth(index).expect("a chunk for each task");
            desk.fill_chunk(job, tiling, rows, weight, &mut lock(&chunks[index]));
        });
        let (total, others) = chunks[..used].split_first_mut().expect("there are several chunks");
        let total = exclusive(total);
        for chunk in others.iter_mut().map(exclusive) {
            let (sum, part) = (total.gradient.values_mut(), chunk.gradient.values());
            zip_slices([sum], [part], |[sum], [part]| [sum + part]);
            total.loss += chunk.loss;
        }
        (&total.gradient, total.loss)
    }
}

/// Scores a network on every row of a source.
pub(super) struct Scorer<F: Float> {
    tiling: Tiling,
    desks: Vec<Desk<F>>,
    rows: Vec<usize>,
}

impl<F: Float> Scorer<F> {
    pub fn new<A>(network: &Network<F, A>, rows: usize) -> Self {
        let Engine { tiling, desks, .. } = Engine::new(network, rows);
        Self { tiling, desks, rows: (0..rows).collect() }
    }

    pub fn score<A: ActivationFunction<F>>(&mut self, job: &Job<'_, F, A>, errors: bool) -> Score {
        let Self { tiling, desks, rows } = self;
        let part_rows = tiling.chunk_rows.max(rows.len().div_ceil(MEASURED_PARTS));
        let parts = Mutex::new([Score::default(); MEASURED_PARTS]);
        team::run(rows.len().div_ceil(part_rows), desks, |index, desk| {
            let mut score = Score::default();
            let part = rows.chunks(part_rows).nth(index).expect("a part for each task");
            for tile in part.chunks(tiling.tile_rows) {
                score.loss += desk.forward(job, tiling, tile);
                if errors {
                    let outputs = desk.trace.output(job.network.depth() - 1);
                    let largest =
                        |largest: f64, &y: &F, &t: &F| largest.max((y - t).abs().as_f64());
                    score.largest_error = Zip::from(outputs)
                        .and(&*desk.trace.targets)
                        .fold(score.largest_error, largest);
                }
            }
            lock(&parts)[index] = score;
        });
        let parts = lock(&parts);
        Score {
            loss: parts.iter().map(|part| part.loss).sum::<f64>() / rows.len() as f64,
            largest_error: parts.iter().map(|part| part.largest_error).fold(0.0, f64::max),
        }
    }
}

impl<F: Float> Desk<F> {
    /// Takes a tile of rows forward and through the loss, and returns their total loss.
    #[inline(always)]
    fn forward<A: ActivationFunction<F>>(
        &mut self,
        job: &Job<'_, F, A>,
        tiling: &Tiling,
        rows: &[usize],
    ) -> f64 {
        let (Job { network, source, loss }, trace) = (job, &mut self.trace);
        // Repeating the last row up to a whole vector keeps every column aligned.
        let len = (rows.len() + tiling.row_multiple - 1) & !(tiling.row_multiple - 1);
        let padded = if len == rows.len() {
            rows
        } else {
            rows.clone_into(&mut self.padded_rows);
            self.padded_rows.resize(len, rows[rows.len() - 1]);
            &self.padded_rows
        };
        let inputs = trace.values[0].reshape(len, network.inputs(), tiling.order);
        source.fill(padded, inputs, trace.targets.reshape(len, network.outputs(), tiling.order));
        network.forward_pass(trace);
        network.loss_pass(trace, *loss, rows.len())
    }

    fn fill_chunk<A: ActivationFunction<F>>(
        &mut self,
        job: &Job<'_, F, A>,
        tiling: &Tiling,
        rows: &[usize],
        weight: f64,
        chunk: &mut Chunk<F>,
    ) {
        let mut store = Store::Replace;
        chunk.loss = 0.0;
        for tile in rows.chunks(tiling.tile_rows) {
            chunk.loss += self.forward(job, tiling, tile);
            let weights = RowWeights { rows: tile.len(), weight };
            job.network.backward_pass(
                &mut self.trace,
                job.loss,
                weights,
                &mut chunk.gradient,
                store,
            );
            store = Store::Add;
        }
    }
}

// A task's panic ends the run, so no lock is used once poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no task has panicked")
}

fn exclusive<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().expect("no task has panicked")
}
