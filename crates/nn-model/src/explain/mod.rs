//! Why a row got its answer, how that would move, and whether training saw rows like it.
//!
//! | File | Has |
//! |---|---|
//! | `effects` | [`Model::explain`]: the reference row, and the work on a table |
//! | `shapley` | Which coalitions of inputs to try, and Shapley values from their payoffs |
//! | `coalitions` | Those payoffs: the answers to rows that are partly the reference |
//! | `member` | One member's outputs for those rows, with the work that they share done once |
//! | `derivatives` | [`Model::derivatives`]: the chain rule from answers back to cells |
//! | `slopes` | The derivative of each encoding, link and decoding |
//! | `in_range` | [`Model::in_range`] |

mod coalitions;
pub(crate) mod derivatives;
pub(crate) mod effects;
pub(crate) mod in_range;
mod member;
mod shapley;
mod slopes;

use std::ops::Range;

use ndarray::{Array2, Array3, ArrayViewMut3, Axis, ShapeBuilder};
use nn_core::Float;
use nn_core::kernels::team;
use nn_data::Table;

use crate::encode::features::expand;
use crate::encode::signals::Signal;
use crate::target::decision::decide;
use crate::{Cells, Decision, Error, Model, Result, RowSet, Schema};

/// A model's answers to the rows of a table, with what they came from.
pub(crate) struct Predictions<'a> {
    pub model: &'a Model,
    pub table: &'a Table,
    pub cells: Vec<Cells<'a>>,
    /// The members' sums, rows x outputs.
    pub sums: Array2<f64>,
    /// As [`Model::predict`] gives them.
    pub answers: Array2<f64>,
}

impl<'a> Predictions<'a> {
    /// For the `cells` that were read from `table`.
    pub fn new(model: &'a Model, table: &'a Table, cells: Vec<Cells<'a>>) -> Result<Self> {
        let rows = RowSet::All(table.rows());
        let sums = model.blend().sums(&cells, &rows)?;
        let answers = model.description.answers(&sums, &cells, &rows);
        let answers = answers.map_err(|row| Error::overflow(table, row))?;
        Ok(Self { model, table, cells, sums, answers })
    }

    fn read(model: &'a Model, table: &'a Table) -> Result<Self> {
        Self::new(model, table, model.description.schema.read(table)?.0)
    }

    /// The class that each row's effects and derivatives are about: the positive one of two, or else
    /// the answered one. `None` for regression.
    fn explained_classes(&self) -> Option<Vec<usize>> {
        let description = &self.model.description;
        description.schema.labels()?;
        let preferences = description.preferences();
        let class = |probabilities| match description.decision {
            Decision::Threshold { positive, .. } => positive,
            Decision::Likeliest | Decision::Balanced => decide(probabilities, &preferences),
        };
        Some(self.answers.outer_iter().map(class).collect())
    }

    /// An array of rows x targets x `inputs`, which threads `fill` in tiles of `tile_rows`. Each thread
    /// has its own scratch space. `fill` fails with a row whose values overflow.
    fn by_tile<S: Default + Send>(
        &self,
        inputs: usize,
        tile_rows: usize,
        fill: impl Fn(Range<usize>, ArrayViewMut3<f64>, &mut S) -> Result<(), usize> + Sync,
    ) -> Result<Array3<f64>> {
        let targets = self.model.description.schema.targets.len();
        let mut values = Array3::zeros((self.table.rows(), targets, inputs));
        let tiles = values.axis_chunks_iter_mut(Axis(0), tile_rows).enumerate();
        let allowed = self.model.runner.threads.unwrap_or(usize::MAX);
        let threads = tiles.len().min(allowed).clamp(1, team::cores());
        let mut scratches = Vec::from_iter((0..threads).map(|_| (S::default(), None)));
        team::with_threads(threads, || {
            team::for_each(tiles, &mut scratches, |(index, tile), (scratch, first_fault)| {
                let rows = index * tile_rows..index * tile_rows + tile.len_of(Axis(0));
                let fault = fill(rows, tile, scratch).err();
                *first_fault = first_fault.iter().copied().chain(fault).min();
            });
        });
        match scratches.iter().filter_map(|(_, first_fault)| *first_fault).min() {
            Some(row) => Err(Error::overflow(self.table, row)),
            None => Ok(values),
        }
    }
}

/// The `signals` of these `rows`, one whole signal after another.
fn signal_values<F: Float>(signals: &[Signal], rows: &RowSet) -> Vec<F> {
    let mut values = Vec::with_capacity(signals.len() * rows.len());
    signals.iter().for_each(|signal| signal.extend(&mut values, rows, 0..rows.len()));
    values
}

/// What the members read: `rows` x features.
fn feature_values<F: Float>(schema: &Schema, signals: &[Signal], rows: &RowSet) -> Array2<F> {
    let features = &schema.features().all;
    let mut values = Array2::zeros((rows.len(), features.len()).f());
    let columns = values.as_slice_memory_order_mut().expect("a new array has no gaps");
    expand(features, rows.len(), &signal_values(signals, rows), columns);
    values
}
