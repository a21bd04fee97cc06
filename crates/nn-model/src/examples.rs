//! The rows of a table that have their targets.

use std::borrow::Cow;

use nn_data::{Exact, Excerpt, Kind, Labels, Reading, Table};

use crate::note::{Doubt, counted};
use crate::rows::Rows;
use crate::{Error, Note, Result, Schema, Task, classes};

/// Rows with known answers.
#[derive(Clone, Debug)]
pub(crate) struct Examples<'a> {
    pub table: &'a Table,
    pub rows: Rows,
    /// The target columns of the table.
    pub targets: Vec<usize>,
    pub truth: Truth<'a>,
    /// One for each row of the table.
    pub weights: Option<Cow<'a, [f64]>>,
}

/// The answers, for each row of the table.
#[derive(Clone, Debug)]
pub(crate) enum Truth<'a> {
    Numbers(Vec<Cow<'a, [f64]>>),
    Classes(Labels),
}

impl Truth<'_> {
    /// None for regression.
    pub fn labels(&self) -> &[String] {
        if let Self::Classes(labels) = self { &labels.names } else { &[] }
    }
}

impl<'a> Examples<'a> {
    /// The rows in which no target is missing, of which there must be one. `known` are the labels
    /// of a model that is already trained.
    pub fn new(
        table: &'a Table,
        targets: &[(usize, Reading)],
        task: Task,
        known: Option<&[String]>,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (all, names) = (table.rows(), table.header().names());
        let mut rows = Rows::All(all);
        let truth = if let (Task::Classification, &[(column, reading)]) = (task, targets) {
            let labels = match known {
                Some(known) => classes::matched(table, column, reading.kind, known),
                None => classes::found(table, column, reading.kind, notes),
            };
            if labels.codes.contains(&Labels::BLANK) {
                rows = Rows::Picked((0..all).filter(|&row| labels.get(row).is_some()).collect());
            }
            Truth::Classes(labels)
        } else {
            let mut columns = Vec::new();
            for &(column, reading) in targets {
                let read = table.values(column, reading)?;
                notes.extend(Doubt::among(&read).map(|(doubt, n)| doubt.note(&names[column], n)));
                if read.missing > 0 {
                    rows =
                        Rows::Picked(rows.iter().filter(|&r| !read.values[r].is_nan()).collect());
                }
                columns.push(read.values);
            }
            Truth::Numbers(columns)
        };
        if rows.len() == 0 {
            let problem = match all {
                0 => "there are no rows of data; at least one is needed",
                _ => "every row has a blank target; at least one needs its answer",
            };
            return Err(Error::unsuitable(table.header(), problem));
        }
        if rows.len() < all {
            let (file, rows) = (table.header().file(), counted(all - rows.len(), "row"));
            notes.push(Note::decision(format!("left out {rows} of {file} for a missing target")));
        }
        let targets = targets.iter().map(|&(column, _)| column).collect();
        Ok(Self { table, rows, targets, truth, weights: None })
    }

    /// The examples of a model's targets. Classes are numbered as the model does, with any other
    /// labels after those.
    pub fn for_schema(table: &'a Table, schema: &Schema, notes: &mut Vec<Note>) -> Result<Self> {
        let column = schema.finder(table.header());
        let find = |target: &crate::Target| Ok((column(&target.name)?, target.reading));
        let targets = schema.targets.iter().map(find).collect::<Result<Vec<_>>>()?;
        Self::new(table, &targets, schema.task(), schema.labels(), notes)
    }

    /// Fails at the first row whose label is not among the first `known`.
    pub fn require_known_labels(&self, known: usize) -> Result<()> {
        let Truth::Classes(labels) = &self.truth else { return Ok(()) };
        let Some(row) = self.rows.iter().find(|&row| labels.codes[row] as usize >= known) else {
            return Ok(());
        };
        let label = Excerpt::new(labels.get(row).unwrap_or_default());
        let problem = format!("the model has no class {label}; correct it, or train anew with it");
        Err(self.fault(row, self.targets[0], &problem))
    }

    /// Takes each row's weight from `column`, and leaves out the rows of no weight.
    pub fn weigh(&mut self, column: usize, notes: &mut Vec<Note>) -> Result<()> {
        let reading = Reading { kind: Kind::Number, ..self.table.reading(column) };
        let weights = self.table.values(column, reading)?.values;
        if let Some(row) = self.rows.iter().find(|&row| weights[row].is_nan() || weights[row] < 0.0)
        {
            let found = if weights[row].is_nan() {
                "missing".into()
            } else {
                Exact(weights[row]).to_string()
            };
            let problem = format!("the weight is {found}; give a number of at least 0");
            return Err(self.fault(row, column, &problem));
        }
        let weighty = Vec::from_iter(self.rows.iter().filter(|&row| weights[row] > 0.0));
        if weighty.is_empty() {
            return Err(self.fault(
                self.rows.get(0),
                column,
                "every weight is 0; one must be more",
            ));
        }
        if !weighty.iter().map(|&row| weights[row]).sum::<f64>().is_finite() {
            return Err(self.fault(
                weighty[0],
                column,
                "the weights are too large; scale them down",
            ));
        }
        if weighty.len() < self.rows.len() {
            let (file, rows) = (self.table.header().file(), self.rows.len() - weighty.len());
            let rows = counted(rows, "row");
            notes.push(Note::decision(format!("left out {rows} of {file} for a weight of 0")));
        }
        (self.rows, self.weights) = (Rows::Picked(weighty), Some(weights));
        Ok(())
    }

    /// What to answer with no inputs to go by: each target's mean, or each class's share.
    pub fn guess(&self) -> Vec<f64> {
        let weight = |row| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let total: f64 = self.rows.iter().map(weight).sum();
        match &self.truth {
            Truth::Numbers(columns) if self.weights.is_none() => columns
                .iter()
                .map(|y| crate::encoding::Spread::of(&self.rows.of(y)).scale.offset)
                .collect(),
            Truth::Numbers(columns) => (columns.iter())
                .map(|values| self.rows.iter().map(|row| weight(row) / total * values[row]).sum())
                .collect(),
            Truth::Classes(labels) => {
                let mut sums = vec![0.0; labels.names.len()];
                self.rows.iter().for_each(|row| sums[labels.codes[row] as usize] += weight(row));
                sums.iter().map(|sum| sum / total).collect()
            }
        }
    }

    /// An error about one cell.
    pub fn fault(&self, row: usize, column: usize, problem: &str) -> Error {
        let (header, line) = (self.table.header(), self.table.line(row));
        let name = Excerpt::new(&header.names()[column]);
        Error::Unsuitable {
            place: format!("{}, line {line}, column {name}", header.file()),
            problem: problem.into(),
        }
    }
}
