//! The rows of a table that have their targets.

use std::borrow::Cow;

use nn_data::{Excerpt, Kind, Labels, Reading, Table};

use crate::encode::signals::Signal;
use crate::recipe::problem::EncodedRows;
use crate::target::classes;
use crate::{
    Anomaly, Cells, Error, Fault, Finding, Note, Place, Result, RowSet, Schema, Target, Targets,
    Task,
};

/// Rows with known answers.
#[derive(Clone, Debug)]
pub(crate) struct Examples<'a> {
    pub table: &'a Table,
    pub rows: RowSet,
    /// The target columns of the table.
    pub columns: Vec<usize>,
    pub truth: Targets<'a>,
    /// One for each row of the table.
    pub weights: Option<Cow<'a, [f64]>>,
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
        let mut rows = RowSet::All(all);
        let truth = if let (Task::Classification, &[(column, ref reading)]) = (task, targets) {
            let labels = match known {
                Some(known) => classes::matched(table, column, reading, known)?,
                None => classes::found(table, column, notes),
            };
            if labels.codes.contains(&Labels::BLANK) {
                rows = RowSet::Picked((0..all).filter(|&row| labels.get(row).is_some()).collect());
            }
            Targets::Classes(labels)
        } else {
            let mut columns = Vec::new();
            for &(column, ref reading) in targets {
                let read = table.values(column, reading)?;
                notes.extend(
                    Anomaly::among(&read).map(|(anomaly, n)| anomaly.note(&names[column], n)),
                );
                if read.missing > 0 {
                    rows =
                        RowSet::Picked(rows.iter().filter(|&r| !read.values[r].is_nan()).collect());
                }
                columns.push(read.values);
            }
            Targets::Numbers(columns)
        };
        if rows.len() == 0 {
            let fault = if all == 0 { Fault::NoRows } else { Fault::BlankTargets };
            return Error::unsuitable(table.header().file(), fault);
        }
        if rows.len() < all {
            let (file, rows) = (table.header().file().into(), all - rows.len());
            notes.push(Finding::MissingTargets { file, rows }.decision());
        }
        let columns = targets.iter().map(|&(column, _)| column).collect();
        Ok(Self { table, rows, columns, truth, weights: None })
    }

    /// The examples of a model's targets. Classes are numbered as the model does, with any other
    /// labels after those.
    pub fn for_schema(table: &'a Table, schema: &Schema, notes: &mut Vec<Note>) -> Result<Self> {
        schema.check_width(table.header())?;
        let column = schema.finder(table.header());
        let find = |target: &Target| Ok((column(&target.name)?, target.reading.clone()));
        let targets = schema.targets.iter().map(find).collect::<Result<Vec<_>>>()?;
        Self::new(table, &targets, schema.task(), schema.labels(), notes)
    }

    /// Fails at the first row whose label is not among the first `known`.
    pub fn require_known_labels(&self, known: usize) -> Result<()> {
        let Targets::Classes(labels) = &self.truth else { return Ok(()) };
        let Some(row) = self.rows.iter().find(|&row| labels.codes[row] as usize >= known) else {
            return Ok(());
        };
        let label = Excerpt::new(labels.get(row).unwrap_or_default());
        Err(self.fault(row, self.columns[0], Fault::UnknownClass(label)))
    }

    /// Takes each row's weight from the column `name`, if any, and leaves out the rows of none.
    pub fn weigh(&mut self, name: Option<&str>, notes: &mut Vec<Note>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let column = self.table.header().find(name)?;
        let reading = Reading { kind: Kind::Number, ..self.table.reading(column).clone() };
        let weights = self.table.values(column, &reading)?.values;
        let is_bad = |&row: &usize| weights[row].is_nan() || weights[row] < 0.0;
        if let Some(row) = self.rows.iter().find(is_bad) {
            let weight = weights[row];
            let fault =
                if weight < 0.0 { Fault::NegativeWeight(weight) } else { Fault::MissingWeight };
            return Err(self.fault(row, column, fault));
        }
        let weighty = Vec::from_iter(self.rows.iter().filter(|&row| weights[row] > 0.0));
        if weighty.is_empty() {
            return Err(self.fault(self.rows.get(0), column, Fault::ZeroWeights));
        }
        if !weighty.iter().map(|&row| weights[row]).sum::<f64>().is_finite() {
            return Err(self.fault(weighty[0], column, Fault::HugeWeights));
        }
        let (file, rows) = (self.table.header().file().into(), self.rows.len() - weighty.len());
        notes.extend((rows > 0).then(|| Finding::ZeroWeights { file, rows }.decision()));
        (self.rows, self.weights) = (RowSet::Picked(weighty), Some(weights));
        Ok(())
    }

    /// An error about one cell.
    pub fn fault(&self, row: usize, column: usize, fault: Fault) -> Error {
        Error::Unsuitable { place: Place::of_cell(self.table, row, column), fault }
    }

    pub fn name(&self, column: usize) -> &'a str {
        &self.table.header().names()[column]
    }
}

/// The examples of one table, and the cells of its used inputs.
#[derive(Debug)]
pub(crate) struct Dataset<'a> {
    pub examples: Examples<'a>,
    pub cells: Vec<Cells<'a>>,
}

impl<'a> Dataset<'a> {
    /// The examples in `table` for columns that are already settled.
    pub fn new(table: &'a Table, schema: &Schema, notes: &mut Vec<Note>) -> Result<Self> {
        let examples = Examples::for_schema(table, schema, notes)?;
        examples.require_known_labels(schema.labels().map_or(0, <[_]>::len))?;
        let (cells, reader) = schema.read(table)?;
        notes.extend(reader.notes());
        Ok(Self { examples, cells })
    }

    /// As a recipe sees them.
    pub fn encoded<'p>(&'p self, schema: &'p Schema) -> EncodedRows<'p> {
        let Self { examples, cells } = self;
        EncodedRows {
            rows: &examples.rows,
            signals: Signal::all(schema, cells),
            cells,
            truth: &examples.truth,
            weights: examples.weights.as_deref(),
            overflow: Box::new(|row| Error::overflow(examples.table, row)),
        }
    }
}
