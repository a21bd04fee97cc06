//! From cells to signals.

use std::ops::Range;

use ndarray::{ArrayRef2, Axis};
use nn_core::Float;
use nn_core::kernels::{as_matrix, copy, team};

use super::number::squash;
use super::{Cycle, Encoder, Number};
use crate::{Cells, Decoding, RowSet, Schema};

/// A number for each row of a table, derived from one column.
#[derive(Clone, Copy)]
pub(crate) enum Signal<'a> {
    /// `s`.
    Scaled(&'a [f64], &'a Number),
    /// 1 where the cell is missing.
    Missing(&'a [f64]),
    /// 1 where it is in this range.
    Within(&'a [f64], [f64; 2]),
    /// Of a date, or else of the fill.
    Phase(&'a [f64], f64, Cycle),
    /// Its place among these values, counted from 1, or 0.
    Level(&'a [f64], &'a [f64]),
    /// A level counted from 1, or 0.
    Code(&'a [u32]),
    /// As the networks learn it. NaN stands for a blank here, and for nothing in the others.
    Target(&'a [f64], &'a Decoding),
}

impl<'a> Signal<'a> {
    /// The signals of the fields of `schema`, whose cells these are.
    pub fn all(schema: &'a Schema, cells: &'a [Cells]) -> Vec<Self> {
        let mut signals = Vec::with_capacity(schema.features().signals);
        for (field, cells) in schema.fields().zip(cells) {
            match (field.encoder, cells) {
                (Encoder::Number(number), _) if number.is_exposure => {}
                (Encoder::Number(number), Cells::Numbers(values)) => {
                    number.signals(values, &mut signals)
                }
                (_, Cells::Codes(codes)) => signals.push(Self::Code(codes)),
                _ => unreachable!("cells are read as their encoder asks"),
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
            Self::Scaled(cells, number) if !number.is_usual() => {
                let usual =
                    |x| if number.is_marked(x) { number.fill } else { filled(x, number.fill) };
                map(values, &rows.take(cells, places), |x| number.scaled(usual(x)));
            }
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
            Self::Within(cells, [low, high]) => {
                map(values, &rows.take(cells, places), |x| (low..=high).contains(&x).into());
            }
            Self::Phase(cells, fill, cycle) => {
                map(values, &rows.take(cells, places), |x| cycle.phase(filled(x, fill)));
            }
            Self::Level(cells, levels) => map(values, &rows.take(cells, places), |x| {
                let place = levels.partition_point(|&level| level < x);
                if levels.get(place) == Some(&x) { place as f64 + 1.0 } else { 0.0 }
            }),
            Self::Code(codes) => map(values, &rows.take(codes, places), f64::from),
            Self::Target(cells, it) => map(values, &rows.take(cells, places), |y| it.encode(y)),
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
            let found = match signals[0] {
                Signal::Target(..) => tile.iter().position(|value: &F| value.is_infinite()),
                _ => first_non_finite(tile),
            };
            let found = found.map(|at| top + at % height);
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
