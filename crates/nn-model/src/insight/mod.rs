//! What a model has learned, and where it goes wrong.
//!
//! An [`Insight`] holds a model's answers to rows whose targets are known. [`Model::insight`] makes
//! one from any table, and [`Plan::insight`] from the rows that training held out.
//!
//! ```
//! use nn_data::Table;
//! use nn_model::{Model, Recipe, Settings};
//!
//! let rows = (0..200).map(|i| [i % 7, i % 11, 3 * (i % 11)]);
//! let table = Table::from_rows("sales", ["noise", "size", "price"], rows)?;
//! let settings = Settings { recipe: Recipe::Plain, ..Settings::new(["price"]) };
//! let model = Model::train(&table, &settings)?;
//!
//! let insight = model.insight(&table)?;
//! assert_eq!(insight.importance()?.inputs[0].name, "size");
//! let prices = &insight.effects("size")?[0].answers;
//! assert!((prices[[5, 0]] - 15.0).abs() < 1.0);
//! for case in insight.worst(3) {
//!     println!("line {}: {:?}", case.line, case.outcome);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Whatever asks the model about changed rows takes a sample of them, sized so that the work stays
//! near a second, and says how many it took. The same rows always give the same results.

mod cases;
mod classes;
mod effects;
mod fit;
mod importance;
mod trial;

use std::borrow::Cow;
use std::collections::HashMap;

use ndarray::Array2;
use nn_data::{Excerpt, Table};

pub use self::cases::{Case, Outcome, Value};
pub use self::classes::{Confusion, Roc};
pub use self::effects::{Effect, Grid};
pub use self::fit::{Curve, Fit, Surface};
pub use self::importance::{Importance, Measure, Reliance};
use crate::checks::outliers::of_targets;
use crate::model::answered::Answered;
use crate::{
    Cells, Dataset, Error, Evaluation, Examples, Field, Misuse, Model, Plan, Result, RowSet, Score,
    Targets, Trained,
};

/// A model's answers to rows whose targets are known.
#[derive(Debug)]
pub struct Insight<'a> {
    model: &'a Model,
    /// A model that has not seen the first `fold_rows` of `rows`, unless they trained it.
    fold_model: &'a Model,
    fold_rows: usize,
    origin: Origin,
    table: &'a Table,
    truth: Cow<'a, Targets<'a>>,
    /// Of each used input, in every row of the table.
    cells: Cow<'a, [Cells<'a>]>,
    /// The rows that were answered. A *place* is an index into these.
    rows: RowSet,
    answered: Answered,
    pub(crate) evaluation: Evaluation,
}

/// Which rows an [`Insight`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Those of a table that was given to [`Model::insight`].
    Given,
    /// Those that training held out, each answered by networks that had not seen it.
    HeldOut,
    /// The training rows, as none were held out. They flatter the model.
    Training,
}

impl Model {
    /// Answers the rows of `table` whose targets are not missing, for a closer look.
    pub fn insight<'a>(&'a self, table: &'a Table) -> Result<Insight<'a>> {
        let (schema, mut notes) = (&self.description.schema, Vec::new());
        let examples = Examples::for_schema(table, schema, &mut notes)?;
        notes.extend(of_targets(&examples, true)?);
        let Examples { rows, truth, .. } = examples;
        let (cells, reader) = schema.read(table)?;
        let cells = cells.into();
        let mut insight = Insight::new(self, table, Cow::Owned(truth), cells, rows)?;
        let own_units = vec![1.0; schema.targets.len()];
        insight.evaluation.row_losses = insight.own_losses(&own_units).into_iter().collect();
        insight.evaluation.notes.extend(notes.into_iter().chain(reader.notes()));
        Ok(insight)
    }
}

impl Plan<'_> {
    /// A closer look at what [`Self::fit`] gave: on the held-out rows if there are any, and
    /// otherwise on the training rows.
    pub fn insight<'a>(&'a self, trained: &'a Trained) -> Result<Insight<'a>> {
        let Dataset { examples, cells } = self.validation.as_ref().unwrap_or(&self.training);
        let (model, table) = (&trained.model, examples.table);
        let (truth, cells) = (Cow::Borrowed(&examples.truth), Cow::Borrowed(&cells[..]));
        let Some(held) = &trained.held_out else {
            let insight = Insight::new(model, table, truth, cells, examples.rows.clone())?;
            return Ok(Insight { origin: Origin::Training, ..insight });
        };
        let rows = RowSet::Picked(held.rows.clone());
        Ok(Insight {
            answered: Answered::new(&model.description, &truth, &rows, &held.answers),
            model,
            fold_model: &held.fold_model,
            fold_rows: held.fold_rows,
            origin: Origin::HeldOut,
            table,
            truth,
            cells,
            rows,
            evaluation: held.evaluation.clone(),
        })
    }
}

impl<'a> Insight<'a> {
    fn new(
        model: &'a Model,
        table: &'a Table,
        truth: Cow<'a, Targets<'a>>,
        cells: Cow<'a, [Cells<'a>]>,
        rows: RowSet,
    ) -> Result<Self> {
        let answered = model.answer_known(&cells, &truth, &rows)?;
        let answered = answered.map_err(|row| Error::overflow(table, row))?;
        Ok(Self {
            model,
            fold_model: model,
            fold_rows: rows.len(),
            origin: Origin::Given,
            table,
            evaluation: model.description.score(&truth, &rows, &answered),
            truth,
            cells,
            rows,
            answered,
        })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        self.model
    }

    /// The table that the rows are in.
    pub fn table(&self) -> &Table {
        self.table
    }

    /// Which of its rows they are.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The score on all of them.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    /// The names of the classes: the model's, and then any that only these rows have. Regression
    /// has none.
    pub fn labels(&self) -> &[String] {
        self.truth.labels()
    }

    /// The inputs that the model reads, in the order of `cells`.
    fn inputs(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.model.description.schema.fields()
    }

    /// An input, and its index in `cells`.
    fn input(&self, name: &str) -> Result<(usize, Field<'a>)> {
        let found = self.inputs().enumerate().find(|(_, input)| input.name == name);
        found.ok_or_else(|| Error::Usage(Misuse::NoSuchInput(Excerpt::new(name))))
    }

    /// How bad each of `answers` is for the table's row beside it: `-ln p(true class)`, or the mean
    /// over the targets of `(error / unit)²`.
    fn losses(
        &self,
        rows: impl Iterator<Item = usize>,
        answers: &Array2<f64>,
        units: &[f64],
    ) -> Vec<f64> {
        let loss = |(place, row): (usize, usize)| match &*self.truth {
            Targets::Classes(labels) => {
                surprise(*answers.get([place, labels.codes[row] as usize]).unwrap_or(&0.0))
            }
            Targets::Numbers(columns) => {
                let error = |t: usize| (answers[[place, t]] - columns[t][row]) / units[t];
                let filled = (0..units.len()).filter(|&t| !columns[t][row].is_nan());
                filled.clone().map(|t| error(t).powi(2)).sum::<f64>() / filled.count() as f64
            }
        };
        rows.enumerate().map(loss).collect()
    }

    /// The [`Self::losses`] of the answers at each place.
    fn own_losses(&self, units: &[f64]) -> Vec<f64> {
        let Answered { predictions, answers, .. } = &self.answered;
        match *self.truth {
            Targets::Classes(_) => predictions.iter().map(|it| surprise(it.of_actual)).collect(),
            Targets::Numbers(_) => self.losses(self.rows.iter(), answers, units),
        }
    }

    /// For each target, the RMSE of guessing. Errors in these units compare across targets, and
    /// their squares stay in range.
    fn units(&self) -> Vec<f64> {
        let Score::Numbers { targets, .. } = &self.evaluation.score else { return Vec::new() };
        let units =
            HashMap::<_, _>::from_iter(targets.iter().map(|it| (&it.name, it.baseline_rmse)));
        let unit = |name| units.get(name).copied().filter(|&unit| unit > 0.0).unwrap_or(1.0);
        self.model.description.schema.targets.iter().map(|target| unit(&target.name)).collect()
    }
}

fn surprise(probability: f64) -> f64 {
    0.0 - probability.clamp(f64::EPSILON, 1.0).ln()
}
