//! The passes over the rows that Levenberg-Marquardt makes, a tile at a time.
//!
//! The residuals `r` are each output less its target, times the square root of the row's weight.
//! `J` is their derivative by the parameters: a row for each residual.

use std::ops::{ControlFlow, Range};
use std::slice;

use ndarray::{ArrayRef2, Axis, Order, s};
use nn_kernels::{Float, Store, team, zip};

use super::algebra::Matrix;
use crate::backprop::End;
use crate::engine::tiling;
use crate::engine::vectors::add_scaled;
use crate::method::Watch;
use crate::train::source::total_weight;
use crate::{ActivationFunction, Gradient, Network, Parameters, Result, Source, Trace};

/// The rows of `J` that exist at a time, and those that a thread takes at a time.
const JACOBIAN_ROWS: (usize, usize) = (256, 32);
const TILE_ROWS: usize = 128;
/// Rows are summed in this many chunks at most, whatever the number of threads.
const MOST_CHUNKS: usize = 32;
/// Likewise for shards, each of which needs enough residuals to pay for adding up its own `Jᵀ J`.
const MOST_SHARDS: usize = 16;
const FEWEST_RESIDUALS_IN_A_SHARD: usize = 2048;
/// With more parameters, a block of `J` is work enough to share.
const MOST_PARAMETERS_FOR_SHARDS: usize = 512;

pub(super) struct Residuals<'a, F: Float> {
    rows: WeightedRows<'a, F>,
    /// One for each thread.
    workspaces: Vec<Workspace<F>>,
    /// Each chunk's share of `Jᵀ r` and of `rᵀ r`.
    chunks: Vec<(Gradient<F>, f64)>,
    /// Some rows of `[J r]`.
    jacobian: Matrix,
    /// None, unless the residuals are many and the parameters few.
    shards: Vec<Shard>,
}

/// A range of rows that one thread linearises alone, so that no `J` passes between cores.
struct Shard {
    jacobian: Matrix,
    normal: Matrix,
    flow: ControlFlow<()>,
}

#[derive(Clone, Copy)]
struct WeightedRows<'a, F> {
    source: &'a dyn Source<F>,
    /// Weights count relative to this, as they do in the loss.
    mean_weight: f64,
    /// How many rows have weight.
    counted: usize,
}

/// One thread's scratch space. Aligned, so that no two threads write to one cache line.
#[repr(align(128))]
struct Workspace<F: Float> {
    trace: Trace<F>,
    rows: Vec<usize>,
    weights: Vec<f64>,
    gradient: Gradient<F>,
}

impl<'a, F: Float> Residuals<'a, F> {
    pub fn new<A>(network: &Network<F, A>, source: &'a dyn Source<F>) -> Result<Self> {
        let workspace = |_| Workspace {
            trace: Trace::new(),
            rows: Vec::new(),
            weights: Vec::new(),
            gradient: network.zero_gradient(),
        };
        let chunks = source.rows().div_ceil(TILE_ROWS).min(MOST_CHUNKS);
        let mean_weight = total_weight(source) / source.rows() as f64;
        let with_weight = |all: &[f64]| all.iter().filter(|&&weight| weight > 0.0).count();
        let counted = source.weights().map_or(source.rows(), with_weight);
        let block_rows = JACOBIAN_ROWS.0.min(source.rows());
        let columns = network.parameters().values().len() + 1;
        let shards = source.rows() * network.outputs() / FEWEST_RESIDUALS_IN_A_SHARD;
        let shards = match shards.min(source.rows() / block_rows) {
            shards @ 2.. if columns <= MOST_PARAMETERS_FOR_SHARDS => {
                1 << shards.min(MOST_SHARDS).ilog2()
            }
            _ => 0,
        };
        let shard = |_| {
            let (jacobian, normal) =
                (Matrix::zeros(block_rows, columns)?, Matrix::zeros(columns, columns)?);
            Ok(Shard { jacobian, normal, flow: ControlFlow::Continue(()) })
        };
        Ok(Self {
            shards: (0..shards).map(shard).collect::<Result<_>>()?,
            rows: WeightedRows { source, mean_weight, counted },
            workspaces: (0..team::threads()).map(workspace).collect(),
            chunks: vec![(network.zero_gradient(), 0.0); chunks],
            jacobian: Matrix::zeros(block_rows, columns)?,
        })
    }

    /// How many residuals have weight.
    pub fn count(&self) -> usize {
        self.rows.counted * self.rows.source.targets()
    }

    /// Their mean relative weight.
    pub fn mean_weight(&self) -> f64 {
        self.rows.source.rows() as f64 / self.rows.counted as f64
    }

    /// Fills the upper triangle of `[J r]ᵀ [J r]`, which holds `Jᵀ J`, `Jᵀ r` and `rᵀ r`.
    pub fn linearize<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        normal: &mut Matrix,
        watch: &Watch<'_>,
    ) -> ControlFlow<()> {
        let Self { rows: all, workspaces, jacobian, shards, .. } = self;
        let rows = all.source.rows();
        if shards.is_empty() {
            return all.linearize(network, 0..rows, workspaces, jacobian, normal, watch);
        }
        let count = shards.len();
        team::for_each(shards.iter_mut().enumerate(), workspaces, |(index, shard), workspace| {
            let rows = rows * index / count..rows * (index + 1) / count;
            let workspace = slice::from_mut(workspace);
            shard.flow = all.linearize(
                network,
                rows,
                workspace,
                &mut shard.jacobian,
                &mut shard.normal,
                watch,
            );
        });
        let mut total = normal.view_mut();
        total.fill(0.0);
        shards.iter().try_for_each(|shard| {
            total += &shard.normal.view();
            shard.flow
        })
    }

    /// `Jᵀ r` and `rᵀ r`, with the `r` of the `moved` parameters but the `J` of the network's own.
    pub fn pull_back<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        moved: &Parameters<F>,
    ) -> (Vec<f64>, f64) {
        let Self { rows: all @ WeightedRows { source, .. }, .. } = *self;
        let Self { workspaces, chunks, .. } = self;
        let moved = Network::from_parts(moved.clone(), Vec::from_iter(network.activations()));
        let moved = moved.expect("the parameters fit the network");
        let chunk_rows = source.rows().div_ceil(chunks.len()).next_multiple_of(TILE_ROWS);
        let chunks = &mut chunks[..source.rows().div_ceil(chunk_rows)];
        let order = tiling::order::<F>(network.widths(), TILE_ROWS.min(source.rows()));
        let parts = chunks.iter_mut().zip(pieces(0..source.rows(), chunk_rows));
        team::for_each(parts, workspaces, |((gradient, squares), rows), workspace| {
            gradient.clear();
            *squares = 0.0;
            for rows in pieces(rows, TILE_ROWS) {
                if workspace.fetch(network, all, rows, order) > 0 {
                    *squares += workspace.pull_back(network, &moved, gradient);
                }
            }
        });
        let ((total, _), others) = chunks.split_first_mut().expect("there are rows");
        others.iter().for_each(|(part, _)| add_scaled(total.values_mut(), 1.0, part.values()));
        let pulled = total.values().iter().map(|value| value.as_f64()).collect();
        (pulled, chunks.iter().map(|(_, squares)| squares).sum())
    }
}

impl<F: Float> WeightedRows<'_, F> {
    /// [`Residuals::linearize`] for some of the rows, a block of `J` at a time.
    fn linearize<A: ActivationFunction<F>>(
        self,
        network: &Network<F, A>,
        rows: Range<usize>,
        workspaces: &mut [Workspace<F>],
        jacobian: &mut Matrix,
        normal: &mut Matrix,
        watch: &Watch<'_>,
    ) -> ControlFlow<()> {
        let mut store = Store::Replace;
        for block in pieces(rows, JACOBIAN_ROWS.0) {
            for output in 0..network.outputs() {
                if watch.stop().is_some() {
                    return ControlFlow::Break(());
                }
                let mut j = jacobian.view_mut().slice_move(s![..block.len(), ..]);
                let tiles = j.axis_chunks_iter_mut(Axis(0), JACOBIAN_ROWS.1);
                let tiles = tiles.zip(pieces(block.clone(), JACOBIAN_ROWS.1));
                team::for_each(tiles, workspaces, |(mut j, rows), workspace| {
                    let fetched = workspace.fetch(network, self, rows, Order::RowMajor);
                    j.slice_mut(s![fetched.., ..]).fill(0.0);
                    if fetched > 0 {
                        workspace.differentiate(
                            network,
                            output,
                            &mut j.slice_mut(s![..fetched, ..]),
                        );
                    }
                });
                normal.gram(&j, store);
                store = Store::Add;
            }
            watch.advance(block.len());
        }
        ControlFlow::Continue(())
    }
}

fn rows_of<F>(tile: &ArrayRef2<F>) -> slice::Chunks<'_, F> {
    tile.as_slice().expect("the tile is row-major").chunks(tile.ncols())
}

fn pieces(rows: Range<usize>, len: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let end = rows.end;
    rows.step_by(len).map(move |first| first..end.min(first + len))
}

#[inline(always)]
fn residual<F: Float>(output: F, target: F) -> F {
    if target.is_nan() { F::zero() } else { output - target }
}

impl<F: Float> Workspace<F> {
    /// Fetches those of `rows` that have weight, and returns their number.
    fn fetch<A>(
        &mut self,
        network: &Network<F, A>,
        WeightedRows { source, mean_weight, .. }: WeightedRows<'_, F>,
        rows: Range<usize>,
        order: Order,
    ) -> usize {
        let weights = source.weights();
        let weight = |row: usize| weights.map_or(1.0, |all| all[row] / mean_weight);
        self.rows.clear();
        self.rows.extend(rows.filter(|&row| weight(row) > 0.0));
        self.weights.clear();
        self.weights.extend(self.rows.iter().map(|&row| weight(row)));
        let (trace, len) = (&mut self.trace, self.rows.len());
        trace.prepare(network.widths(), order, network.depth());
        source.fill(
            &self.rows,
            trace.values[0].reshape(len, network.inputs(), order),
            trace.targets.reshape(len, network.outputs(), order),
        );
        len
    }

    /// Fills the tile's rows of `[J r]` for one output. A row of `J` is the gradient that
    /// backpropagation gives for that row alone, if `dA` starts as 1 at that output.
    fn differentiate<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        output: usize,
        j: &mut ArrayRef2<f64>,
    ) {
        let Self { trace, weights, gradient, .. } = self;
        let last = network.depth() - 1;
        network.forward_pass(trace, End::Outputs);
        let d_y = trace.d_outputs.of(last).reshape(j.nrows(), network.outputs(), trace.order);
        d_y.fill(F::zero());
        // A blank target has no residual, and so its row of `J` is zero.
        let given = |d_y: &mut F, t: &F| *d_y = if t.is_nan() { F::zero() } else { F::one() };
        d_y.column_mut(output).zip_mut_with(&trace.targets.column(output), given);
        network.backward_pass(trace, End::Outputs, gradient, Store::Replace);

        // For one row, `dW = Xᵀ dZ` and `db = dZ` have no sums, and are too small for a kernel.
        let mut start = 0;
        for (index, pair) in network.widths().windows(2).enumerate() {
            let (x, d_z) = (rows_of(&trace.values[index]), rows_of(trace.d_sums.of(index)));
            for (((mut j, x), d_z), weight) in
                j.rows_mut().into_iter().zip(x).zip(d_z).zip(&*weights)
            {
                let (j, root) = (j.as_slice_mut().expect("a row is contiguous"), weight.sqrt());
                for (j, &x) in j[start..].chunks_mut(pair[1]).zip(x.iter().chain([&F::one()])) {
                    j.iter_mut().zip(d_z).for_each(|(j, &d_z)| *j = root * (x * d_z).as_f64());
                }
            }
            start += (pair[0] + 1) * pair[1];
        }
        for (row, weight) in weights.iter().enumerate() {
            let error = residual(trace.output(last)[[row, output]], trace.targets[[row, output]]);
            j[[row, start]] = weight.sqrt() * error.as_f64();
        }
    }

    /// Adds the tile's share to `gradient`, and returns its share of `rᵀ r`.
    fn pull_back<A: ActivationFunction<F>>(
        &mut self,
        network: &Network<F, A>,
        moved: &Network<F, &A>,
        gradient: &mut Gradient<F>,
    ) -> f64 {
        let Self { trace, weights, .. } = self;
        let last = network.depth() - 1;
        moved.forward_pass(trace, End::Outputs);
        let d_y = trace.d_outputs.of(last).reshape(weights.len(), network.outputs(), trace.order);
        zip([d_y], [&trace.values[last + 1], &trace.targets], |_, [y, t]| [residual(y, t)]);
        let mut squares = 0.0;
        for mut errors in d_y.columns_mut() {
            for (error, &weight) in errors.iter_mut().zip(&*weights) {
                squares += weight * error.as_f64() * error.as_f64();
                *error *= F::of(weight);
            }
        }
        network.forward_pass(trace, End::Outputs);
        network.backward_pass(trace, End::Outputs, gradient, Store::Add);
        squares
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::{Array1, Array2, aview1};

    use super::*;
    use crate::{Activation, Arrays, Initializer, RandomBiases};

    #[test]
    fn both_passes_agree_with_a_jacobian_by_finite_differences() {
        check(301, Activation::ALL, 0);
        check(1401, &[Activation::Tanh], 2);
    }

    fn check(rows: usize, activations: &[Activation], shards: usize) {
        let x = Array2::from_shape_fn((rows, 2), |(i, j)| ((i * i + j) as f64).sin());
        let t = Array2::from_shape_fn((rows, 3), |(i, j)| ((i * j) as f64).cos());
        // Whole tiles have no weight.
        let weights =
            Array2::from_shape_fn((rows, 1), |(i, _)| (i % 4 * usize::from(i > 130)) as f64);
        let source = Arrays::new(&x, &t).unwrap().weighted(weights.as_slice().unwrap()).unwrap();
        let roots = (&weights / weights.mean().unwrap()).sqrt();

        for &activation in activations {
            let mut network = Network::new(&[2, 5, 4, 3], activation, activation).unwrap();
            network.initialize(&RandomBiases(Initializer::XavierUniform), 1);
            let count = network.parameters().values().len();
            let shifted = |index: usize, by: f64| {
                let mut shifted = network.clone();
                shifted.parameters_mut().values_mut()[index] += by;
                shifted
            };
            let r = |network: &Network<f64>| {
                Array1::from_iter((network.predict(&x).unwrap() - &t) * &roots)
            };
            let mut j = Array2::zeros((t.len(), 0));
            for index in 0..count {
                let slopes = (r(&shifted(index, 1e-7)) - r(&shifted(index, -1e-7))) / 2e-7;
                j.push_column(slopes.view()).unwrap();
            }
            let (mut residuals, moved) =
                (Residuals::new(&network, &source).unwrap(), shifted(3, 0.5));
            assert_eq!(residuals.shards.len(), shards);
            let (pulled, squares) = residuals.pull_back(&network, moved.parameters());
            assert_abs_diff_eq!(aview1(&pulled), j.t().dot(&r(&moved)), epsilon = 1e-5);
            assert_abs_diff_eq!(squares, r(&moved).pow2().sum(), epsilon = 1e-9);

            let mut normal = Matrix::zeros(count + 1, count + 1).unwrap();
            assert!(residuals.linearize(&network, &mut normal, &Watch::default()).is_continue());
            j.push_column(r(&network).view()).unwrap();
            for (i, expected) in j.t().dot(&j).rows().into_iter().enumerate() {
                assert_abs_diff_eq!(
                    aview1(&normal.row(i)[i..]),
                    expected.slice(s![i..]),
                    epsilon = 1e-5
                );
            }
        }
    }
}
