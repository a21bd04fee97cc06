//! Feeds batches to the formulas, tile by tile and on several threads.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use nn_kernels::{Float, Store, Tile, team, zip_slices};

use super::allocation::zeros;
use super::autotuner::Sharing;
use super::tiling::Tiling;
use crate::backprop::End;
use crate::dropout::Dropout;
use crate::train::source::total_weight;
use crate::{ActivationFunction, Gradient, LossFunction, Network, Result, Source, Trace};

/// The most values of a source that are kept in tiles, rather than fetched for every pass.
const MOST_VALUES_KEPT: usize = 1 << 23;

/// The scratch space for passes over one source. No pass allocates.
pub(crate) struct Engine<'a, F: Float> {
    context: Context<'a, F>,
    /// One for each thread.
    workspaces: Vec<Workspace<F>>,
    /// Only one task at a time wants each; the locks just tell the compiler so.
    chunks: Vec<Mutex<Chunk<F>>>,
    /// Whether one half is ready, of the sum whose second half begins at each chunk.
    half_done: Vec<AtomicBool>,
}

/// What all threads read.
struct Context<'a, F> {
    source: &'a dyn Source<F>,
    loss: &'a dyn LossFunction<F>,
    end: End,
    tiling: Tiling,
    /// The rows' weights count relative to their mean, which is 1 if there are none.
    weights: Option<&'a [f64]>,
    mean_weight: f64,
    averages_rows: bool,
    dropout: Option<Dropout>,
}

/// One thread's scratch space. Aligned, like [`Chunk`], so that no two threads write to one cache
/// line.
#[repr(align(128))]
struct Workspace<F: Float> {
    trace: Trace<F>,
    padded_rows: Vec<usize>,
}

#[repr(align(128))]
struct Chunk<F: Float> {
    /// The inputs and targets of each tile, if every pass takes the same rows and they are few
    /// enough to keep. They are empty until the first pass.
    tiles: Vec<[Tile<F>; 2]>,
    gradient: Gradient<F>,
    /// The sum of the rows' losses.
    loss: f64,
    largest_error: f64,
}

/// What a pass does after the loss.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Goes backward, with this weight on each row.
    Gradient(f64),
    LargestError,
    LossOnly,
}

impl<'a, F: Float> Engine<'a, F> {
    /// For batches of up to `batch` rows, on the current team. If that is all the rows, they
    /// must come in the same order every time. With `dropout`, every pass drops units.
    pub fn new<A: ActivationFunction<F>>(
        network: &Network<F, A>,
        source: &'a dyn Source<F>,
        loss: &'a dyn LossFunction<F>,
        batch: usize,
        dropout: Option<Dropout>,
    ) -> Result<Self> {
        let (weights, averages_rows) = (source.weights(), loss.averages_rows());
        let mean_weight = total_weight(source) / source.rows() as f64;
        let tiling = Tiling::new::<F>(network.widths(), batch);
        let values = batch.saturating_mul(network.inputs() + network.outputs());
        let keeps_tiles = batch == source.rows() && values <= MOST_VALUES_KEPT;
        let end = network.end_under(loss);
        let workspace = |_| {
            let mut trace = Trace::new();
            (trace.dropout, trace.row_weights) = (dropout, weights.map(|_| Tile::default()));
            trace.prepare(network.widths(), tiling.order, 1);
            trace.reserve(network.widths(), tiling.tile_rows)?;
            Ok(Workspace { trace, padded_rows: Vec::with_capacity(tiling.tile_rows) })
        };
        let room = |width| zeros("a copy of the rows", tiling.tile_rows * width).map(Tile::from);
        let tile = |_| Ok([room(network.inputs())?, room(network.outputs())?]);
        let chunk = |_| {
            let kept = if keeps_tiles { tiling.chunk_rows.div_ceil(tiling.tile_rows) } else { 0 };
            let tiles = (0..kept).map(tile).collect::<Result<_>>()?;
            let gradient = network.parameters().zeros_like("a gradient")?;
            Ok(Mutex::new(Chunk { tiles, gradient, loss: 0.0, largest_error: 0.0 }))
        };
        let chunks = batch.div_ceil(tiling.chunk_rows);
        Ok(Self {
            context: Context {
                source,
                loss,
                end,
                tiling,
                weights,
                mean_weight,
                averages_rows,
                dropout,
            },
            workspaces: (0..team::threads().min(chunks)).map(workspace).collect::<Result<_>>()?,
            chunks: (0..chunks).map(chunk).collect::<Result<_>>()?,
            half_done: (0..chunks).map(|_| AtomicBool::new(false)).collect(),
        })
    }

    /// The strategies for sharing a step that could be the fastest, the likeliest first.
    pub fn sharing_strategies(&self) -> Vec<Sharing> {
        let (tiling, chunks) = (self.context.tiling, self.chunks.len());
        let products = tiling.is_large && team::threads() > chunks;
        let by_chunks = (self.workspaces.len() > 1).then_some(Sharing::Chunks);
        // With few rows, a product is mostly weights, and moving those between cores loses.
        let mut others = [products.then_some(Sharing::Products), Some(Sharing::Alone)];
        if tiling.tile_rows < 64 {
            others.reverse();
        }
        by_chunks.into_iter().chain(others.into_iter().flatten()).collect()
    }

    /// Chooses the masks of dropout.
    #[inline]
    pub fn set_step(&mut self, step: u64) {
        if let Some(dropout) = &mut self.context.dropout {
            dropout.step = step;
        }
    }

    /// How many rows of average weight these rows are worth.
    pub fn weight_of(&self, rows: &[usize]) -> f64 {
        let total = |weights: &[f64]| rows.iter().map(|&row| weights[row]).sum();
        self.context.weights.map_or(rows.len() as f64, total) / self.context.mean_weight
    }

    /// The gradient of a batch, and the sum of its rows' losses, each times its relative weight.
    ///
    /// A mean is taken over the number of rows, not over their own weights. So a heavy row counts
    /// for more even in a batch of one, and the batches' gradients average to that of all rows.
    #[inline(always)]
    pub fn gradient<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        batch: &[usize],
        sharing: Sharing,
    ) -> (&mut Gradient<F>, f64) {
        let weight = match (self.context.averages_rows, batch.len()) {
            (true, 1) => 1.0,
            (true, rows) => 1.0 / rows as f64,
            (false, _) => self.context.mean_weight,
        };
        // The weight may go on the outputs' derivatives or on the gradient; the fewer take it.
        let on_gradient = network.parameters().values().len() < batch.len() * network.outputs();
        let pass = Pass::Gradient(if on_gradient { 1.0 } else { weight });
        let total = self.run(network, batch, pass, sharing);
        if on_gradient {
            let weight = F::of(weight);
            zip_slices([total.gradient.values_mut()], [], move |[sum], []| [weight * sum]);
        }
        (&mut total.gradient, total.loss)
    }

    /// The weighted mean of the losses of all the source's `rows` and, if wanted, the largest
    /// error of any output in a row that has weight.
    pub fn score<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        rows: &[usize],
        wants_error: bool,
    ) -> (f64, f64) {
        let pass = if wants_error { Pass::LargestError } else { Pass::LossOnly };
        let total = self.run(network, rows, pass, Sharing::Chunks);
        (total.loss / rows.len() as f64, total.largest_error)
    }

    /// Shares out the chunks of a batch, and returns their total.
    ///
    /// Neighbours are added first, then pairs of them, and so on, each sum by whichever thread
    /// finishes its second half. That keeps most sums within one core's cache.
    #[inline(always)]
    fn run<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        batch: &[usize],
        pass: Pass,
        sharing: Sharing,
    ) -> &mut Chunk<F> {
        let Self { context, workspaces, chunks, half_done } = self;
        let chunk_rows = context.tiling.chunk_rows;
        if batch.len() <= chunk_rows {
            workspaces[0].work(network, context, (0, batch), pass, exclusive(&mut chunks[0]));
            return exclusive(&mut chunks[0]);
        }
        let used = batch.len().div_ceil(chunk_rows);
        let top = (used - 1).ilog2();
        // With one workspace the chunks go in turn, leaving the team free for their products.
        let workspaces = if sharing == Sharing::Chunks { workspaces } else { &mut workspaces[..1] };
        team::run(used, workspaces, |index, workspace| {
            let rows = batch.chunks(chunk_rows).nth(index).expect("a chunk for each task");
            workspace.work(
                network,
                context,
                (index * chunk_rows, rows),
                pass,
                &mut lock(&chunks[index]),
            );
            for gap in (0..top).map(|level| 1 << level) {
                let first = index / (2 * gap) * (2 * gap);
                if first + gap < used {
                    if !half_done[first + gap].fetch_not(Ordering::AcqRel) {
                        return;
                    }
                    lock(&chunks[first]).add(&lock(&chunks[first + gap]), pass);
                }
            }
        });
        // The last sum is left until all the threads can share it.
        lock(&chunks[0]).add(&lock(&chunks[1 << top]), pass);
        exclusive(&mut chunks[0])
    }
}

impl<F: Float> Chunk<F> {
    fn add(&mut self, other: &Self, pass: Pass) {
        self.loss += other.loss;
        self.largest_error = self.largest_error.max(other.largest_error);
        if let Pass::Gradient(_) = pass {
            let (sums, parts) = (self.gradient.values_mut(), other.gradient.values());
            zip_slices([sums], [parts], |[sum], [part]| [sum + part]);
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

impl<F: Float> Workspace<F> {
    /// Takes a chunk's rows, which start at `place` in their batch, through the network a tile at
    /// a time.
    fn work<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        context: &Context<'_, F>,
        (place, rows): (usize, &[usize]),
        pass: Pass,
        chunk: &mut Chunk<F>,
    ) {
        (chunk.loss, chunk.largest_error) = (0.0, 0.0);
        for (index, rows) in rows.chunks(context.tiling.tile_rows).enumerate() {
            let mut kept = chunk.tiles.get_mut(index);
            if let Some(kept) = &mut kept {
                self.swap_rows(kept);
            }
            if kept.is_none() || self.trace.targets.is_empty() {
                self.fetch(network, context, rows);
            }
            if context.weights.is_some() || context.dropout.is_some() {
                self.weigh_and_mask(context, place + index * context.tiling.tile_rows, rows);
            }
            let trace = &mut self.trace;
            network.forward_pass(
                trace,
                if pass == Pass::LargestError { End::Outputs } else { context.end },
            );
            chunk.loss += trace.loss_pass(context.loss, context.end, rows.len());
            match pass {
                Pass::Gradient(weight) => {
                    trace.weigh_rows(context.end, rows.len(), weight);
                    let store = if index == 0 { Store::Replace } else { Store::Add };
                    network.backward_pass(trace, context.end, &mut chunk.gradient, store);
                }
                Pass::LargestError => {
                    chunk.largest_error = chunk.largest_error.max(trace.largest_error());
                }
                Pass::LossOnly => {}
            }
            if let Some(kept) = kept {
                self.swap_rows(kept);
            }
        }
    }

    #[inline(always)]
    fn fetch<A>(&mut self, network: &Network<F, A>, context: &Context<'_, F>, rows: &[usize]) {
        let Self { trace, padded_rows } = self;
        let Tiling { order, row_multiple, .. } = context.tiling;
        // Repeating the last row up to a whole vector keeps every column aligned.
        let len = (rows.len() + row_multiple - 1) & !(row_multiple - 1);
        if len > rows.len() {
            rows.clone_into(padded_rows);
            padded_rows.resize(len, rows[rows.len() - 1]);
        }
        context.source.fill(
            if len > rows.len() { padded_rows } else { rows },
            trace.values[0].reshape(len, network.inputs(), order),
            trace.targets.reshape(len, network.outputs(), order),
        );
    }

    /// Gives a tile whose `rows` start at `place` in their batch its masks and its weights.
    #[cold]
    fn weigh_and_mask(&mut self, context: &Context<'_, F>, place: usize, rows: &[usize]) {
        if let Some(dropout) = context.dropout {
            self.trace.dropout.insert(dropout).first_row = place;
        }
        if let Some(all) = context.weights {
            self.trace
                .set_row_weights(rows.iter().map(|&row| F::of(all[row] / context.mean_weight)));
        }
    }

    fn swap_rows(&mut self, [inputs, targets]: &mut [Tile<F>; 2]) {
        mem::swap(&mut self.trace.values[0], inputs);
        mem::swap(&mut self.trace.targets, targets);
    }
}
