//! From cells to signals.

use std::ops::Range;

use ndarray::{ArrayRef2, Axis};
use nn_core::Float;
use nn_core::kernels::{as_matrix, copy, team};

use super::cells::Cells;
use super::squash;
use crate::{Cycle, Encoding, Input, Number, Result, RowSet, Scale};

/// A number for each row of a table, derived from one column.
#[derive(Clone, Copy)]
pub(crate) enum Signal<'a> {
    /// `s`.
    Scaled(&'a [f64], &'a Number),
    /// 1 where the cell is missing.
    Missing(&'a [f64]),
    Phase(&'a [f64], &'a Number, Cycle),
    /// A level counted from 1, or 0.
    Code(&'a [u32]),
    Target(&'a [f64], Scale),
}

impl<'a> Signal<'a> {
    /// The signals of the used `inputs`, whose cells these are.
    pub fn all(inputs: &'a [Input], cells: &'a [Cells]) -> Vec<Self> {
        let mut signals = Vec::new();
        for (input, cells) in inputs.iter().filter(|input| input.is_used()).zip(cells) {
            match (&input.encoding, cells) {
                (Encoding::Number(number), Cells::Numbers(values)) => {
                    signals.push(Self::Scaled(values, number));
                    signals.extend(number.flagged.then_some(Self::Missing(values)));
                    signals.extend(number.cycles.iter().map(|&c| Self::Phase(values, number, c)));
                }
                (_, Cells::Codes(codes)) => signals.push(Self::Code(codes)),
                _ => unreachable!("cells are read as their encoding asks"),
            }
        }
        signals
    }

    /// Appends its values at these places among `rows`.
    pub fn extend<F: Float>(self, values: &mut Vec<F>, rows: &RowSet, places: Range<usize>) {
        fn map<T: Copy, F: Float>(to: &mut Vec<F>, cells: &[T], formula: impl Fn(T) -> f64) {
            to.extend(cells.iter().map(|&cell| F::of(formula(cell))));
        }
        let filled = |value: f64, fill: f64| if value.is_nan() { fill } else { value };
        match self {
            Self::Scaled(cells, &Number { fill, scale, squashed, .. }) => {
                // With the choice made outside them, both loops are vectorised.
                let (cells, z) = (rows.take(cells, places), scale.apply());
                if squashed {
                    map(values, &cells, |x| squash(z(filled(x, fill))));
                } else {
                    map(values, &cells, |x| z(filled(x, fill)));
                }
            }
            Self::Missing(cells) => map(values, &rows.take(cells, places), |x| x.is_nan().into()),
            Self::Phase(cells, number, cycle) => {
                map(values, &rows.take(cells, places), |x| cycle.phase(filled(x, number.fill)));
            }
            Self::Code(codes) => map(values, &rows.take(codes, places), f64::from),
            Self::Target(cells, scale) => map(values, &rows.take(cells, places), scale.apply()),
        }
    }
}

/// Fills `matrix`, which has a column for each signal, or gives a row that does not come out finite.
///
/// A tile is computed along its columns and then transposed while it is in cache. The current team
/// of threads, if there is one, shares the tiles.
pub(crate) fn tabulate<F: Float>(
    signals: &[Signal],
    rows: &RowSet,
    matrix: &mut ArrayRef2<F>,
) -> Result<(), usize> {
    // Long runs keep the prefetcher ahead; a power of two would make columns share cache sets.
    const TILE_ROWS: usize = 8192 + 16;
    const TILE_COLUMNS: usize = 16;
    // Each thread has a tile, and the first fault that it met.
    let mut scratches = vec![(Vec::new(), None); team::threads()];
    let bands = matrix.axis_chunks_iter_mut(Axis(0), TILE_ROWS);
    for (top, mut band) in (0..).step_by(TILE_ROWS).zip(bands) {
        let height = band.nrows();
        let parts = band.axis_chunks_iter_mut(Axis(1), TILE_COLUMNS);
        let parts = parts.zip(signals.chunks(TILE_COLUMNS));
        team::for_each(parts, &mut scratches, |(mut part, signals), (tile, fault)| {
            tile.clear();
            for signal in signals {
                signal.extend(tile, rows, top..top + height);
            }
            let found = first_non_finite(tile).map(|at| top + at % height);
            *fault = fault.iter().copied().chain(found).min();
            copy(&as_matrix(tile, part.ncols(), height).t(), &mut part);
        });
        if let Some(place) = scratches.iter().filter_map(|(_, fault)| *fault).min() {
            return Err(rows.get(place));
        }
    }
    Ok(())
}

pub(crate) fn first_non_finite<F: Float>(values: &[F]) -> Option<usize> {
    // A scan that cannot stop early is vectorised; the slow search runs only on failure.
    let finite = values.iter().fold(true, |finite, value| finite & value.is_finite());
    if finite { None } else { values.iter().position(|value| !value.is_finite()) }
}
