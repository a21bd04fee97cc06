//! The rows of a table that have their targets, and those rows as a trainer takes them.

use std::borrow::Cow;
use std::collections::HashMap;

use ndarray::ArrayRef2;
use nn_core::kernels::{Tile, gather_rows};
use nn_core::{Float, Source};
use nn_data::{Excerpt, Labels, Table};

use crate::rows::Rows;
use crate::schema::{Schema, encode_table, with_gaps};
use crate::{Error, Note, Result, Task};

/// Rows with known answers.
#[derive(Clone, Debug)]
pub(crate) struct Examples<'a> {
    pub table: &'a Table,
    pub rows: Rows,
    /// The target columns of the table.
    pub targets: Vec<usize>,
    /// For classification, the labels, and an index into them for each of `rows`.
    pub labels: Vec<String>,
    pub classes: Vec<usize>,
}

impl<'a> Examples<'a> {
    /// The rows in which no target is blank, of which there must be one.
    pub fn new(table: &'a Table, targets: Vec<usize>, task: Task) -> Result<Self> {
        let (mut known, mut labels, mut classes) = (vec![true; table.rows()], vec![], vec![]);
        for &target in &targets {
            if task == Task::Classification {
                let Labels { names, codes } = table.labels(target);
                known = codes.iter().map(|&code| code != Labels::BLANK).collect();
                let filled = codes.into_iter().filter(|&code| code != Labels::BLANK);
                (labels, classes) = (names, filled.map(|code| code as usize).collect());
            } else {
                let values = with_gaps(table, target)?;
                known.iter_mut().zip(values).for_each(|(known, value)| *known &= !value.is_nan());
            }
        }
        let rows = if known.contains(&false) {
            Rows::Picked((0..known.len()).filter(|&row| known[row]).collect())
        } else {
            Rows::All(known.len())
        };
        if rows.len() == 0 {
            let problem = match table.rows() {
                0 => "there are no rows of data; at least one is needed",
                _ => "every row has a blank target; at least one needs its answer",
            };
            return Err(Error::unsuitable(table.header(), problem));
        }
        Ok(Self { table, rows, targets, labels, classes })
    }

    /// Counts the rows that [`Self::new`] left out.
    pub fn blank_note(&self) -> Option<Note> {
        let (file, rows) = (self.table.header().file().into(), self.table.rows() - self.rows.len());
        (rows > 0).then_some(Note::BlankTargets { file, rows })
    }

    /// The examples at these places.
    pub fn select(&self, places: &[usize]) -> Self {
        Self {
            table: self.table,
            rows: Rows::Picked(places.iter().map(|&place| self.rows.get(place)).collect()),
            targets: self.targets.clone(),
            labels: self.labels.clone(),
            classes: places.iter().filter_map(|&place| self.classes.get(place).copied()).collect(),
        }
    }

    /// Numbers the classes as `known` does, with any other labels after those.
    pub fn relabel(mut self, known: &[String]) -> Self {
        let places: HashMap<_, _> = known.iter().zip(0..).collect();
        let own = std::mem::replace(&mut self.labels, known.to_vec());
        let place = |label| {
            places.get(&label).copied().unwrap_or_else(|| {
                self.labels.push(label);
                self.labels.len() - 1
            })
        };
        let moved: Vec<usize> = own.into_iter().map(place).collect();
        self.classes.iter_mut().for_each(|class| *class = moved[*class]);
        self
    }

    /// The cells of a column of numbers, NaN where they are blank.
    pub fn numbers(&self, column: usize) -> Result<Cow<'a, [f64]>> {
        Ok(self.rows.take(with_gaps(self.table, column)?, 0..self.rows.len()))
    }

    /// An error about the cell of `column` in the example at `place`.
    pub fn fault(&self, place: usize, column: usize, problem: &str) -> Error {
        let (header, line) = (self.table.header(), self.table.line(self.rows.get(place)));
        let name = Excerpt::new(&header.names()[column]);
        Error::Unsuitable {
            place: format!("{}, line {line}, column {name}", header.file()),
            problem: problem.into(),
        }
    }

    /// The examples for a network with this many outputs.
    pub fn encode<F: Float>(&self, schema: Schema, outputs: usize) -> Result<Encoded<'_, F>> {
        let inputs =
            encode_table(self.table, &schema.find_inputs(self.table.header())?, &self.rows)?;
        let targets = if self.labels.is_empty() {
            let columns =
                self.targets.iter().copied().zip(schema.targets.iter().map(|t| &t.encoding));
            Targets::Numbers(encode_table(self.table, &Vec::from_iter(columns), &self.rows)?)
        } else {
            Targets::Classes(&self.classes)
        };
        Ok(Encoded { inputs, targets, outputs })
    }
}

/// Examples as a network sees them.
pub(crate) struct Encoded<'a, F: Float> {
    inputs: Tile<F>,
    targets: Targets<'a, F>,
    outputs: usize,
}

enum Targets<'a, F: Float> {
    Numbers(Tile<F>),
    /// Spelled out a tile at a time, so that memory does not grow with the classes.
    Classes(&'a [usize]),
}

impl<F: Float> Source<F> for Encoded<'_, F> {
    fn rows(&self) -> usize {
        self.inputs.nrows()
    }

    fn inputs(&self) -> usize {
        self.inputs.ncols()
    }

    fn targets(&self) -> usize {
        self.outputs
    }

    fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<F>, targets: &mut ArrayRef2<F>) {
        gather_rows(&self.inputs, rows, inputs);
        match &self.targets {
            Targets::Numbers(numbers) => gather_rows(numbers, rows, targets),
            Targets::Classes(classes) if self.outputs == 1 => {
                targets.iter_mut().zip(rows).for_each(|(t, &row)| *t = F::of(classes[row] as f64));
            }
            Targets::Classes(classes) => {
                targets.fill(F::zero());
                for (place, &row) in rows.iter().enumerate() {
                    targets[[place, classes[row]]] = F::one();
                }
            }
        }
    }
}
