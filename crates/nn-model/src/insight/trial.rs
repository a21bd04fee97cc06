//! Copies of rows, to change and put to a model.

use ndarray::Array2;

use super::Insight;
use crate::{Cells, Error, Model, Result, RowSet};

/// Some rows of a table, in any order and any number of times.
pub(super) struct Trial<'i, 'a> {
    insight: &'i Insight<'a>,
    pub rows: Vec<usize>,
    /// Of each used input, one for each of `rows`.
    cells: Vec<Cells<'static>>,
}

impl<'i, 'a> Trial<'i, 'a> {
    pub fn new(insight: &'i Insight<'a>, rows: Vec<usize>) -> Self {
        let cells = insight.cells.iter().map(|cells| pick(cells, &rows)).collect();
        Self { insight, rows, cells }
    }

    /// Gives each row the `input` of the table's row at the same place in `donors`.
    pub fn take(&mut self, input: usize, donors: &[usize]) {
        self.cells[input] = pick(&self.insight.cells[input], donors);
    }

    /// Gives the rows these [keys](Cells::key) as their `input`.
    pub fn set(&mut self, input: usize, keys: impl Iterator<Item = f64>) {
        self.cells[input] = match self.cells[input] {
            Cells::Numbers(_) => Cells::Numbers(keys.collect()),
            Cells::Codes(_) => Cells::Codes(keys.map(|code| code as u32).collect()),
        };
    }

    pub fn ask(&self, model: &Model) -> Result<Array2<f64>> {
        let answers = model.predict_cells(&self.cells, &RowSet::All(self.rows.len()))?;
        answers.map_err(|place| Error::overflow(self.insight.table, self.rows[place]))
    }
}

fn pick(cells: &Cells, rows: &[usize]) -> Cells<'static> {
    match cells {
        Cells::Numbers(values) => Cells::Numbers(rows.iter().map(|&row| values[row]).collect()),
        Cells::Codes(codes) => Cells::Codes(rows.iter().map(|&row| codes[row]).collect()),
    }
}

/// How many rows `model` answers in about this many multiply-adds.
pub(super) fn affordable_rows(model: &Model, work: f64) -> usize {
    /// Copying and encoding a cell, or decoding an answer, costs about this many.
    const CELL: usize = 200;
    let cells = model.description.schema.inputs.len() + model.description.guess.len();
    (work / (model.parameters() + CELL * cells) as f64) as usize
}
