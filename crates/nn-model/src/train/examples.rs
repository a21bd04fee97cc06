//! The rows of a table that have their targets.

use std::borrow::Cow;

use nn_data::{Excerpt, Kind, Labels, Reading, Table};

use crate::encode::signals::Signal;
use crate::error::Weighing;
use crate::recipe::problem::EncodedRows;
use crate::target::classes;
use crate::{
    Anomaly, Cells, Error, Fault, Finding, Misuse, Note, Place, Result, RowSet, Schema, Setting,
    Target, Targets, Task,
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
    /// Likewise. The targets are proportional to it.
    pub exposure: Option<Cow<'a, [f64]>>,
}

impl<'a> Examples<'a> {
    /// The rows that have a target, of which there must be one. `known` are the labels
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
            let (mut columns, mut all_have_gaps) = (Vec::new(), true);
            for &(column, ref reading) in targets {
                let read = table.values(column, reading)?;
                notes.extend(
                    Anomaly::among(&read).map(|(anomaly, n)| anomaly.note(&names[column], n)),
                );
                all_have_gaps &= read.missing > 0;
                columns.push(read.values);
            }
            if all_have_gaps {
                rows = rows.filter(|row| columns.iter().any(|values| !values[row].is_nan()));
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
        Ok(Self { table, rows, columns, truth, weights: None, exposure: None })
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

    /// Takes each row's weight and exposure from the columns of these names, if any, and leaves out
    /// the rows where either is 0.
    pub fn weigh(
        &mut self,
        [weights, exposure]: [Option<&str>; 2],
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        if let (Some(_), Targets::Classes(_)) = (exposure, &self.truth) {
            let (setting, what) = (Setting::named("exposure"), "a target of numbers");
            return Misuse::Needs { setting, what }.refuse();
        }
        self.weights = weights.map(|name| self.factors(name, "weight", notes)).transpose()?;
        self.exposure = exposure.map(|name| self.factors(name, "exposure", notes)).transpose()?;
        Ok(())
    }

    fn factors(
        &mut self,
        name: &str,
        what: Weighing,
        notes: &mut Vec<Note>,
    ) -> Result<Cow<'a, [f64]>> {
        let column = self.table.header().find(name)?;
        let reading = Reading { kind: Kind::Number, ..self.table.reading(column).clone() };
        let values = self.table.values(column, &reading)?.values;
        if let Some(row) = self.rows.iter().find(|&row| values[row].is_nan() || values[row] < 0.0) {
            let fault = match values[row] {
                value @ ..0.0 => Fault::NegativeWeight(what, value),
                _ => Fault::MissingWeight(what),
            };
            return Err(self.fault(row, column, fault));
        }
        let kept = self.rows.filter(|row| values[row] > 0.0);
        if kept.len() == 0 {
            return Err(self.fault(self.rows.get(0), column, Fault::ZeroWeights(what)));
        }
        if !kept.iter().map(|row| values[row]).sum::<f64>().is_finite() {
            return Err(self.fault(kept.get(0), column, Fault::HugeWeights(what)));
        }
        let (file, rows) = (self.table.header().file().into(), self.rows.len() - kept.len());
        notes.extend((rows > 0).then(|| Finding::ZeroWeights { file, rows, what }.decision()));
        self.rows = kept;
        Ok(values)
    }

    /// What the networks learn: the targets, or their rates for each unit of exposure.
    pub fn learned(&self) -> Cow<'_, Targets<'a>> {
        let (Targets::Numbers(columns), Some(exposure)) = (&self.truth, &self.exposure) else {
            return Cow::Borrowed(&self.truth);
        };
        let rates =
            |values: &Cow<[f64]>| values.iter().zip(&**exposure).map(|(y, e)| y / e).collect();
        Cow::Owned(Targets::Numbers(columns.iter().map(rates).collect()))
    }

    /// How much each row counts in training. A rate counts as much as its exposure. Rows with blank
    /// targets need weights too, since that is how a trainer is told of blanks.
    pub fn training_weights(&self) -> Option<Cow<'_, [f64]>> {
        let has_blanks = || match &self.truth {
            Targets::Numbers(all) => {
                all.iter().any(|y| self.rows.filled(y).len() < self.rows.len())
            }
            Targets::Classes(_) => false,
        };
        match (self.weights.as_deref(), self.exposure.as_deref()) {
            (Some(weights), Some(by)) => Some(weights.iter().zip(by).map(|(w, e)| w * e).collect()),
            (Some(one), None) | (None, Some(one)) => Some(one.into()),
            (None, None) => has_blanks().then(|| vec![1.0; self.table.rows()].into()),
        }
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
    /// The examples in `table` for columns that are already settled, with these `weights`, if any.
    pub fn new(
        table: &'a Table,
        schema: &Schema,
        weights: Option<&str>,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let mut examples = Examples::for_schema(table, schema, notes)?;
        examples.require_known_labels(schema.labels().map_or(0, <[_]>::len))?;
        let exposure = schema.fields().find(|field| field.is_exposure()).map(|field| field.name);
        examples.weigh([weights, exposure], notes)?;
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
            rates: examples.exposure.as_ref().map(|_| examples.learned().into_owned()),
            weights: examples.training_weights(),
            overflow: Box::new(|row| Error::overflow(examples.table, row)),
        }
    }
}
