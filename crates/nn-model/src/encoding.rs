//! Between the cells of a table and the numbers that a network sees.

use std::sync::Mutex;

use ndarray::{Axis, Order};
use nn_core::Float;
use nn_core::kernels::{Tile, as_matrix, copy, team};
use serde::{Deserialize, Serialize};

use crate::Scale;
use crate::rows::Rows;

/// A column that a model knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name in the header, or `x1`, ..., `y1`, ... in the text format.
    pub name: String,
    /// How its cells become numbers.
    #[serde(flatten)]
    pub encoding: Encoding,
}

/// How a column's cells become a network's inputs or targets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "encoding", rename_all = "lowercase")]
pub enum Encoding {
    /// One scaled number.
    Number(Scale),
    /// Such an input is never read. Such a target has an output, which is ignored.
    Constant {
        /// What every training row held.
        value: f64,
    },
    /// A target with an output for each label, or a lone output for the second of two.
    Classes {
        /// Numbers by value, then text by code point.
        labels: Vec<String>,
    },
}

impl Encoding {
    /// The `(offset, factor)` with which a number is encoded as `(value - offset) factor`.
    pub(crate) fn forward(&self) -> (f64, f64) {
        match self {
            Self::Number(scale) => (scale.offset, scale.unit.recip()),
            _ => (0.0, 0.0),
        }
    }

    /// A network's output in the column's own units.
    pub(crate) fn decode(&self, output: f64) -> f64 {
        match self {
            Self::Number(scale) => output * scale.unit + scale.offset,
            Self::Constant { value } => *value,
            Self::Classes { .. } => output,
        }
    }
}

impl Column {
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.encoding, Encoding::Constant { .. })
    }
}

/// A column's cells, with what to do to them.
pub(crate) type Cells<'a> = (&'a [f64], &'a Encoding);

/// Encodes `rows` of columns of numbers as one row-major matrix, or gives the row and the place in
/// `columns` of a cell that does not come out finite.
///
/// A tile is scaled along its columns and then transposed while it is in cache. The current team
/// of threads, if there is one, shares the tiles.
pub(crate) fn encode<F: Float>(columns: &[Cells], rows: &Rows) -> Result<Tile<F>, (usize, usize)> {
    // Long runs keep the prefetcher ahead; a power of two would make columns share cache sets.
    const TILE_ROWS: usize = 8192 + 16;
    const TILE_COLUMNS: usize = 16;
    let mut matrix = Tile::default();
    matrix.reshape(rows.len(), columns.len(), Order::RowMajor);
    // Each thread has a tile, and the first fault that it met.
    let mut desks = vec![(Vec::new(), None); team::threads()];
    for (top, mut band) in
        (0..).step_by(TILE_ROWS).zip(matrix.axis_chunks_iter_mut(Axis(0), TILE_ROWS))
    {
        let height = band.nrows();
        let parts =
            Vec::from_iter(band.axis_chunks_iter_mut(Axis(1), TILE_COLUMNS).map(Mutex::new));
        team::run(parts.len(), &mut desks, |index, (tile, fault)| {
            let (left, mut part) =
                (index * TILE_COLUMNS, parts[index].lock().expect("it has one user"));
            tile.clear();
            for (values, encoding) in &columns[left..left + part.ncols()] {
                let (values, (offset, factor)) =
                    (rows.take(values, top..top + height), encoding.forward());
                tile.extend(values.iter().map(|value| F::of((value - offset) * factor)));
            }
            let found = first_non_finite(tile).map(|at| (left + at / height, top + at % height));
            *fault = fault.iter().copied().chain(found).min();
            copy(&as_matrix(tile, part.ncols(), height).t(), &mut part);
        });
        if let Some((column, place)) = desks.iter().filter_map(|(_, fault)| *fault).min() {
            return Err((rows.get(place), column));
        }
    }
    Ok(matrix)
}

fn first_non_finite<F: Float>(values: &[F]) -> Option<usize> {
    // A scan that cannot stop early is vectorised; the slow search runs only on failure.
    let finite = values.iter().fold(true, |finite, value| finite & value.is_finite());
    if finite { None } else { values.iter().position(|value| !value.is_finite()) }
}
