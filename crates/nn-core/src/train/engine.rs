//! Feeds batches to the formulas, tile by tile and on several threads.

use std::mem;
use std::sync::Mutex;

use ndarray::Zip;
use nn_kernels::{Float, Store, Tile, team, zip_slices};

use crate::backprop::RowWeights;
use crate::tiling::Tiling;
use crate::{ActivationFunction, Gradient, LossFunction, Network, Source, Trace};

/// The most values of a source that are kept in tiles, rather than fetched for every pass.
const MOST_VALUES_KEPT: usize = 1 << 23;

/// The scratch space for passes over one source. After the first, nothing here allocates.
pub(super) struct Engine<'a, F: Float> {
    feed: Feed<'a, F>,
    /// One for each thread.
    desks: Vec<Desk<F>>,
    /// Only one task at a time wants each; the locks just tell the compiler so.
    chunks: Vec<Mutex<Chunk<F>>>,
}

/// What all threads read.
struct Feed<'a, F> {
    source: &'a dyn Source<F>,
    loss: &'a dyn LossFunction<F>,
    tiling: Tiling,
    /// Whether every pass takes the same rows, and they are few enough to keep.
    keeps_tiles: bool,
}

/// Aligned, like [`Chunk`], so that no two threads write to one cache line.
#[repr(align(128))]
struct Desk<F: Float> {
    trace: Trace<F>,
    padded_rows: Vec<usize>,
}

#[repr(align(128))]
struct Chunk<F: Float> {
    /// The inputs and targets of each tile, if they are kept.
    tiles: Vec<[Tile<F>; 2]>,
    gradient: Gradient<F>,
    /// The sum of the rows' losses.
    loss: f64,
    largest_error: f64,
}

/// What a pass does after the loss.
#[derive(Clone, Copy)]
enum Pass {
    /// Goes backward, with this weight on each row.
    Gradient(f64),
    LargestError,
    LossOnly,
}

impl<'a, F: Float> Engine<'a, F> {
    /// For batches of up to `batch` rows, on the current team. If that is all the rows, they
    /// must come in the same order every time.
    pub fn new<A>(
        network: &Network<F, A>,
        source: &'a dyn Source<F>,
        loss: &'a dyn LossFunction<F>,
        batch: usize,
    ) -> Self {
        let tiling = Tiling::new::<F>(network.widths(), batch);
        let values = batch.saturating_mul(network.inputs() + network.outputs());
        let keeps_tiles = batch == source.rows() && values <= MOST_VALUES_KEPT;
        let desk = |_| {
            let mut trace = Trace::new();
            trace.prepare(network.widths(), tiling.order, 1);
            trace.reserve(network.widths(), tiling.tile_rows);
            Desk { trace, padded_rows: Vec::with_capacity(tiling.tile_rows) }
        };
        let chunk = |_| {
            let gradient = network.zero_gradient();
            Mutex::new(Chunk { tiles: Vec::new(), gradient, loss: 0.0, largest_error: 0.0 })
        };
        let chunks = batch.div_ceil(tiling.chunk_rows);
        Self {
            feed: Feed { source, loss, tiling, keeps_tiles },
            desks: (0..team::threads().min(chunks)).map(desk).collect(),
            chunks: (0..chunks).map(chunk).collect(),
        }
    }

    /// The gradient of a batch, and the sum of its rows' losses.
    #[inline]
    pub fn gradient<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        batch: &[usize],
    ) -> (&Gradient<F>, f64) {
        let weight = if self.feed.loss.averages_rows() { 1.0 / batch.len() as f64 } else { 1.0 };
        let mut chunks = self.run(network, batch, Pass::Gradient(weight));
        let total = chunks.next().expect("a batch has rows");
        for chunk in chunks {
            let (sum, part) = (total.gradient.values_mut(), chunk.gradient.values());
            zip_slices([sum], [part], |[sum], [part]| [sum + part]);
            total.loss += chunk.loss;
        }
        (&total.gradient, total.loss)
    }

    /// The mean of the rows' losses and, if wanted, the largest error of any output.
    pub fn score<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        rows: &[usize],
        wants_error: bool,
    ) -> (f64, f64) {
        let pass = if wants_error { Pass::LargestError } else { Pass::LossOnly };
        let (total, largest) =
            self.run(network, rows, pass).fold((0.0, 0.0), |(total, largest), chunk| {
                (total + chunk.loss, chunk.largest_error.max(largest))
            });
        (total / rows.len() as f64, largest)
    }

    /// Shares out the chunks of a batch, and returns them in order.
    #[inline(always)]
    fn run<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        batch: &[usize],
        pass: Pass,
    ) -> impl Iterator<Item = &mut Chunk<F>> + use<'_, F, A> {
        // A task's panic ends the run, so no lock is used once poisoned.
        const UNPOISONED: &str = "no task has panicked";
        let (Self { feed, desks, chunks }, mut used) = (self, 1);
        let chunk_rows = feed.tiling.chunk_rows;
        if batch.len() <= chunk_rows {
            desks[0].work(network, feed, batch, pass, chunks[0].get_mut().expect(UNPOISONED));
        } else {
            used = batch.len().div_ceil(chunk_rows);
            team::run(used, desks, |index, desk| {
                let rows = batch.chunks(chunk_rows).nth(index).expect("a chunk for each task");
                desk.work(network, feed, rows, pass, &mut chunks[index].lock().expect(UNPOISONED));
            });
        }
        chunks[..used].iter_mut().map(|chunk| chunk.get_mut().expect(UNPOISONED))
    }
}

impl<F: Float> Desk<F> {
    /// Takes a chunk's rows through the network, a tile at a time.
    fn work<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        feed: &Feed<'_, F>,
        rows: &[usize],
        pass: Pass,
        chunk: &mut Chunk<F>,
    ) {
        (chunk.loss, chunk.largest_error) = (0.0, 0.0);
        for (index, rows) in rows.chunks(feed.tiling.tile_rows).enumerate() {
            match chunk.tiles.get_mut(index) {
                Some(kept) => self.swap_rows(kept),
                None => self.fetch(network, feed, rows),
            }
            let trace = &mut self.trace;
            network.forward_pass(trace);
            chunk.loss += network.loss_pass(trace, feed.loss, rows.len());
            match pass {
                Pass::Gradient(weight) => {
                    let weights = RowWeights { rows: rows.len(), weight };
                    let store = if index == 0 { Store::Replace } else { Store::Add };
                    network.backward_pass(trace, feed.loss, weights, &mut chunk.gradient, store);
                }
                Pass::LargestError => {
                    let pairs = Zip::from(trace.output(network.depth() - 1)).and(&*trace.targets);
                    let larger = |largest: f64, &y: &F, &t: &F| largest.max((y - t).abs().as_f64());
                    chunk.largest_error = pairs.fold(chunk.largest_error, larger);
                }
                Pass::LossOnly => {}
            }
            if feed.keeps_tiles {
                if index == chunk.tiles.len() {
                    chunk.tiles.push(Default::default());
                }
                self.swap_rows(&mut chunk.tiles[index]);
            }
        }
    }

    #[inline(always)]
    fn fetch<A>(&mut self, network: &Network<F, A>, feed: &Feed<'_, F>, rows: &[usize]) {
        let (Self { trace, padded_rows }, Tiling { order, row_multiple, .. }) = (self, feed.tiling);
        // Repeating the last row up to a whole vector keeps every column aligned.
        let len = (rows.len() + row_multiple - 1) & !(row_multiple - 1);
        if len > rows.len() {
            rows.clone_into(padded_rows);
            padded_rows.resize(len, rows[rows.len() - 1]);
        }
        feed.source.fill(
            if len > rows.len() { padded_rows } else { rows },
            trace.values[0].reshape(len, network.inputs(), order),
            trace.targets.reshape(len, network.outputs(), order),
        );
    }

    fn swap_rows(&mut self, [inputs, targets]: &mut [Tile<F>; 2]) {
        mem::swap(&mut self.trace.values[0], inputs);
        mem::swap(&mut self.trace.targets, targets);
    }
}
