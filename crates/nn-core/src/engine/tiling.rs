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
    /// Whether single products, or the update, might be worth sharing among threads.
    pub is_large: bool,
}

/// Past this, weights no longer stay in a core's own cache beside their gradient.
const LARGE_BYTES: usize = 256 << 10;
/// All the chunks' gradients should fit the cache that cores share.
const GRADIENT_BYTES: usize = 6 << 20;
/// Past this, even a second copy of the gradient is too dear.
const HUGE_BYTES: usize = 64 << 20;
/// Tiles of narrow networks grow to this size, to spread the fixed cost of each kernel call.
const SMALL_TILE_BYTES: usize = 96 << 10;
/// A tile should leave half of the second-level cache to the weights and the gradient.
const LARGEST_TILE_BYTES: usize = 512 << 10;
/// The fewest multiply-adds that are worth handing to another thread.
const SMALLEST_CHUNK: usize = 1 << 19;
/// The rows that the widest product kernel takes at once, when samples are on the lanes.
const PANEL: usize = 64;

impl Tiling {
    pub fn new<F: Float>(widths: &[usize], batch: usize) -> Self {
        let (order, batch) = (order::<F>(widths, batch), batch.max(1));
        let row_multiple = if order.is_column_major() { Buffer::<F>::LINE } else { 1 };
        let bytes = weights(widths) * size_of::<F>();
        let is_large = bytes > LARGE_BYTES;

        let limits = [
            batch.saturating_mul(work_per_row(widths)) / SMALLEST_CHUNK,
            // A chunk needs enough rows to pay for writing its gradient and adding it up.
            batch / if is_large { 2 * PANEL } else { PANEL },
            // Larger batches feed more cores, and spend a smaller share on that adding.
            batch.isqrt() / 4,
            if bytes > HUGE_BYTES { 1 } else { (GRADIENT_BYTES / bytes).max(2) },
        ];
        let chunks = 1 << limits.into_iter().fold(usize::MAX, usize::min).max(1).ilog2();
        let chunk_rows = batch.div_ceil(chunks).next_multiple_of(row_multiple);

        // Each layer's Z and A, a dA and a dZ, and the targets.
        let widest = widths[1..].iter().max().unwrap_or(&0);
        let values = 2 * (widths.iter().sum::<usize>() + widest) + widths[widths.len() - 1];
        let panel_bytes = values * size_of::<F>() * PANEL;
        let panels = match (is_large, order.is_row_major()) {
            // Each tile reads all the weights, and repacks them if units are on the lanes.
            (true, true) => 4,
            (true, false) => 2,
            _ if 2 * panel_bytes > LARGEST_TILE_BYTES => 1,
            _ => (SMALL_TILE_BYTES / panel_bytes).max(2),
        };
        let tiles = chunk_rows.div_ceil(panels * PANEL);
        let tile_rows = chunk_rows.div_ceil(tiles).next_multiple_of(PANEL).min(chunk_rows);
        Self { order, row_multiple, tile_rows, chunk_rows, is_large }
    }
}

/// The layout and the rows of a tile that only goes forward. It needs just one layer's `X`, `Z`
/// and `A` at a time, and those should stay in the first-level cache.
pub(crate) fn for_prediction<F: Float>(widths: &[usize], rows: usize) -> (Order, usize) {
    const CACHE_BYTES: usize = 32 << 10;
    let values = widths.windows(2).map(|pair| pair[0] + 2 * pair[1]).max().unwrap_or(1);
    let panels = (CACHE_BYTES / (values * size_of::<F>() * PANEL)).max(1);
    (cheaper_order::<F>(widths, rows, 0.0), panels * PANEL)
}

fn weights(widths: &[usize]) -> usize {
    widths.windows(2).map(|pair| pair[0] * pair[1]).sum()
}

/// The cost of training on a row, in multiply-adds; a unit's activation counts as several.
pub(crate) fn work_per_row(widths: &[usize]) -> usize {
    3 * weights(widths) + 24 * widths.iter().sum::<usize>()
}

/// Whether samples go on the vector lanes (column-major) or units do (row-major) in training.
pub(crate) fn order<F: Float>(widths: &[usize], rows: usize) -> Order {
    /// With samples on the lanes, each unit's sums over a tile end by adding lanes together.
    const PER_UNIT: usize = 800;
    if rows <= 4 {
        return Order::RowMajor;
    }
    let tiles = (rows as f64 / (2 * PANEL) as f64).max(1.0);
    cheaper_order::<F>(widths, rows, tiles * (PER_UNIT * widths[1..].iter().sum::<usize>()) as f64)
}

/// Compares the two layouts in multiply-adds, empty lanes included, charging samples on the
/// lanes `extra` more. The constants are fitted to timings of random shapes.
fn cheaper_order<F: Float>(widths: &[usize], rows: usize, extra: f64) -> Order {
    /// A lone unit has its sum on the lanes instead, and adding them up costs about this much.
    const LONE_UNIT: usize = 32;
    /// Turning an input or an output from a row into a column.
    const TRANSPOSING: usize = 8;
    /// Columns are always aligned, which makes their products a little faster.
    const ALIGNED: f64 = 0.96;
    let padded = |len: usize| len.next_multiple_of(Buffer::<F>::LINE);
    let cost = |terms: usize, units: usize| {
        if units == 1 { padded(terms) + LONE_UNIT } else { terms * padded(units) }
    };
    let layer = |pair: &[usize]| 2 * cost(pair[0], pair[1]) + cost(pair[1], pair[0]);
    let by_units = rows as f64 * widths.windows(2).map(layer).sum::<usize>() as f64;
    let ends = TRANSPOSING * (widths[0] + widths[widths.len() - 1]);
    let by_samples = padded(rows) as f64 * (ALIGNED * (3 * weights(widths)) as f64 + ends as f64);
    if rows > 4 && by_samples + extra <= by_units { Order::ColumnMajor } else { Order::RowMajor }
}
