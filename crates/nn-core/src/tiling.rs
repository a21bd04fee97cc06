//! How a batch is cut up. Only the shape of the work decides, never the thread count, so that
//! sums are always taken in the same order.

use ndarray::Order;
use nn_kernels::{Buffer, Float};

/// A batch is cut into chunks, which threads share out and which each have their own gradient.
/// A chunk is cut into tiles, which go forward and backward while they are in cache.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub order: Order,
    /// Tiles are filled up to a multiple of this many rows.
    pub row_multiple: usize,
    pub tile_rows: usize,
    pub chunk_rows: usize,
}

/// Past this, copies of the gradient crowd the cache, so threads share each product instead.
const LARGEST_CHUNKED_BYTES: usize = 256 << 10;
/// What a tile's values may take of the first-level cache.
const TILE_BYTES: usize = 64 << 10;
/// The fewest multiply-adds that are worth handing to another thread.
const SMALLEST_CHUNK: usize = 1 << 19;

impl Tiling {
    pub fn new<F: Float>(widths: &[usize], batch: usize) -> Self {
        let (order, batch) = (order::<F>(widths, batch), batch.max(1));
        let row_multiple = if order.is_column_major() { Buffer::<F>::LINE } else { 1 };
        let large = weights(widths) * size_of::<F>() > LARGEST_CHUNKED_BYTES;

        // Few chunks are cheap to add up, and many feed many cores; the root of the batch is both.
        let affordable = batch * work_per_row(widths) / SMALLEST_CHUNK;
        let chunks = if large { 1 } else { affordable.min(batch / 64).min(batch.isqrt() / 4) };
        let chunk_rows = batch.div_ceil(1 << chunks.max(1).ilog2()).next_multiple_of(row_multiple);

        let bytes_per_row = 2 * widths.iter().sum::<usize>() * size_of::<F>();
        let most_rows = if large { 256 } else { (TILE_BYTES / bytes_per_row / 64).max(1) * 64 };
        let tiles = chunk_rows.div_ceil(most_rows);
        let tile_rows = chunk_rows.div_ceil(tiles).next_multiple_of(row_multiple);
        Self { order, row_multiple, tile_rows, chunk_rows }
    }
}

fn weights(widths: &[usize]) -> usize {
    widths.windows(2).map(|pair| pair[0] * pair[1]).sum()
}

/// The cost of training on a row, in multiply-adds; a unit's activation counts as several.
pub(crate) fn work_per_row(widths: &[usize]) -> usize {
    3 * weights(widths) + 24 * widths.iter().sum::<usize>()
}

/// Whether samples go on the vector lanes (column-major) or units do (row-major): whichever
/// leaves fewer lanes empty.
pub(crate) fn order<F: Float>(widths: &[usize], rows: usize) -> Order {
    let padded = |len: usize| len.next_multiple_of(Buffer::<F>::LINE);
    // A lone unit's sum goes along the lanes instead.
    let units_on_lanes = |pair: &[usize]| match *pair {
        [inputs, 1] => padded(inputs) + 32,
        _ => pair[0] * padded(pair[1]),
    };
    let by_rows = rows.saturating_mul(widths.windows(2).map(units_on_lanes).sum());
    let by_columns = padded(rows).saturating_mul(weights(widths));
    let large = weights(widths) * size_of::<F>() > LARGEST_CHUNKED_BYTES;
    if rows > 4 && !large && by_columns <= by_rows { Order::ColumnMajor } else { Order::RowMajor }
}
