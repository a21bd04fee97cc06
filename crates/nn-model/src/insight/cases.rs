//! Single rows: a sample of them, and the worst.

use super::Insight;
use crate::model::answered::Prediction;
use crate::{Cells, Encoder, Result, RowSet, Targets};

/// A row and its answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// The row of the table, counted from 0.
    pub row: usize,
    /// The line of the file, or the row of the sheet, on which it starts.
    pub line: u64,
    /// The truth and the answer.
    pub outcome: Outcome,
}

/// The truth beside the answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Of regression.
    Numbers {
        /// Each target's value, or NaN for a blank.
        actual: Vec<f64>,
        /// The answer for each.
        predicted: Vec<f64>,
        /// The target whose error is the largest multiple of its RMSE of guessing.
        furthest: usize,
    },
    /// Of classification. Classes are indices into [`Insight::labels`].
    Class {
        /// The true class.
        actual: usize,
        /// The class that was answered.
        predicted: usize,
        /// The probability that was given to the true class.
        probability: f64,
    },
}

/// A cell of an input.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number, a boolean as 0 or 1, a date as days since 1970, or a time as days; NaN if it is missing.
    Number(f64),
    /// A category, as its [level](crate::Level) is named if it has one; empty for a blank.
    Name(String),
}

impl Insight<'_> {
    /// All the rows, or at most this many from all parts of the table.
    pub fn sample(&self, most: usize) -> Vec<Case> {
        self.cases(RowSet::All(self.rows.len()).sample(most).iter())
    }

    /// The rows with the largest errors, or the least probability for their class, the worst first.
    /// With several targets, each one's error counts relative to its RMSE of guessing.
    pub fn worst(&self, most: usize) -> Vec<Case> {
        let losses = self.own_losses(&self.units());
        let by_loss = |&a: &usize, &b: &usize| {
            losses[b].total_cmp(&losses[a]).then(self.rows.get(a).cmp(&self.rows.get(b)))
        };
        let mut places = Vec::from_iter(0..losses.len());
        if most < places.len() {
            places.select_nth_unstable_by(most, by_loss);
            places.truncate(most);
        }
        places.sort_by(by_loss);
        self.cases(places.into_iter())
    }

    /// The cell of the input `name` in each of `cases`, which must be of this insight.
    pub fn values(&self, name: &str, cases: &[Case]) -> Result<Vec<Value>> {
        let (index, input) = self.input(name)?;
        let (cells, rows) = (&self.cells[index], cases.iter().map(|case| case.row));
        let (Cells::Codes(codes), Encoder::Category(category)) = (cells, input.encoder) else {
            return Ok(rows.map(|row| Value::Number(cells.key(row))).collect());
        };
        let column = self.model.description.schema.finder(self.table.header())(&input.input.name)?;
        let typed = input.labels(self.table, column);
        let name = |row: usize| match codes[row] {
            0 => typed.get(row).unwrap_or_default(),
            code => &category.levels[code as usize - 1].name,
        };
        Ok(rows.map(|row| Value::Name(name(row).into())).collect())
    }

    fn cases(&self, places: impl Iterator<Item = usize>) -> Vec<Case> {
        let units = self.units();
        let case = |place| {
            let row = self.rows.get(place);
            let outcome = match &*self.truth {
                Targets::Numbers(columns) => {
                    let answers = self.answered.answers.row(place);
                    let actual = Vec::from_iter(columns.iter().map(|column| column[row]));
                    let size = |&t: &usize| (answers[t] - actual[t]).abs() / units[t];
                    let filled = (0..units.len()).filter(|&t| !actual[t].is_nan());
                    let furthest = filled.max_by(|a, b| size(a).total_cmp(&size(b)));
                    let furthest = furthest.expect("there is a target");
                    Outcome::Numbers { actual, predicted: answers.to_vec(), furthest }
                }
                Targets::Classes(_) => {
                    let Prediction { actual, chosen, of_actual, .. } =
                        self.answered.predictions[place];
                    Outcome::Class { actual, predicted: chosen, probability: of_actual }
                }
            };
            Case { row, line: self.table.line(row), outcome }
        };
        places.map(case).collect()
    }
}
