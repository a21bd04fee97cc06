//! Each input's part in an answer.

use ndarray::{Array2, Array3, ArrayRef1, ArrayRef2, Axis, s};
use nn_core::{Float, Network};
use nn_data::Table;

use super::coalitions::Coalitions;
use super::shapley::Shapley;
use super::{Predictions, feature_values};
use crate::encode::signals::Signal;
use crate::{Cells, Encoder, Error, Members, Misuse, Model, Result, RowSet, Schema, Setting};

/// The rows that a thread takes at a time.
const TILE_ROWS: usize = 16;

/// What [`Model::explain`] gives. A row's baseline and effects add up to its answer, or for classes
/// to the log odds `ln(p / (1 - p))` of the positive one of two, or else of the answered one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The names of the used inputs.
    pub inputs: Vec<String>,
    /// The same quantity for the reference row: rows x targets.
    pub baselines: Array2<f64>,
    /// Rows x targets x inputs.
    pub effects: Array3<f64>,
}

impl Model {
    /// Shares out, among the inputs, how far each row's answer is from that of a made-up reference
    /// row. In that row each number is its [fill](crate::description::Number::fill), and each label is
    /// one that training never saw.
    ///
    /// The effects are Shapley values. They are exact for a row that differs from the reference in up
    /// to ten inputs, and otherwise a seeded estimate that still adds up.
    ///
    /// ```
    /// # use nn_model::{Model, Settings};
    /// let rows = (0..40).map(|i| [i % 5, i % 7, 2 * (i % 5) + i % 7]);
    /// let table = nn_data::Table::from_rows("plane", ["a", "b", "y"], rows)?;
    /// let model = Model::train(&table, &Settings::new(["y"]))?;
    ///
    /// // Row 4 has a = 4, which is 2 more than the reference has.
    /// let why = model.explain(&table)?;
    /// let [of_a, of_b] = [0, 1].map(|input| why.effects[[4, 0, input]]);
    /// assert!((of_a - 4.0).abs() < 0.1);
    /// assert!((why.baselines[[4, 0]] + of_a + of_b - model.predict(&table)?[[4, 0]]).abs() < 1e-9);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explain(&self, table: &Table) -> Result<Explanation> {
        Predictions::read(self, table)?.explain()
    }
}

impl Explanation {
    /// The inputs that have effects. Fails for a lone class, whose log odds are infinite.
    pub(crate) fn inputs(schema: &Schema) -> Result<Vec<String>> {
        if let Some([_]) = schema.labels() {
            let setting = Setting::named("explain");
            return Misuse::Needs { setting, what: "a model of more than one class" }.refuse();
        }
        Ok(schema.used_inputs().map(|input| input.name.clone()).collect())
    }
}

/// The reference row, below the rows of a table.
pub(super) struct Reference {
    /// Those of the table, and then its own.
    pub cells: Vec<Cells<'static>>,
    pub row: usize,
}

impl Reference {
    fn below(Predictions { model, table, cells, .. }: &Predictions) -> Self {
        let fields = model.description.schema.fields().zip(cells);
        let cells = fields.map(|(field, cells)| match (field.encoder, cells) {
            (Encoder::Number(number), Cells::Numbers(values)) => {
                Cells::Numbers([values, &[number.fill][..]].concat().into())
            }
            (_, Cells::Codes(codes)) => Cells::Codes([codes, &[0][..]].concat()),
            _ => unreachable!("cells are read as their encoder asks"),
        });
        Self { cells: cells.collect(), row: table.rows() }
    }

    /// What effects add up to, from the members' `sums`: the answers, with the exposures of these
    /// `rows`, or else the log odds of a `class`. `None` if one is not finite.
    pub fn payoffs(
        &self,
        model: &Model,
        sums: &ArrayRef2<f64>,
        rows: &RowSet,
        class: Option<usize>,
    ) -> Option<Array2<f64>> {
        let Some(class) = class else {
            return model.description.answers(sums, &self.cells, rows).ok();
        };
        let odds = sums.map_axis(Axis(1), |sums| log_odds(&sums, class)).insert_axis(Axis(1));
        odds.iter().all(|odds| odds.is_finite()).then_some(odds)
    }
}

/// `ln(p / (1 - p))`, from the sums `z` so that it stays finite where `p` rounds to 1. Under softmax it
/// is `z[class] - ln(the sum of e^z over the other classes)`.
fn log_odds(z: &ArrayRef1<f64>, class: usize) -> f64 {
    if z.len() == 1 {
        return if class == 1 { z[0] } else { -z[0] };
    }
    let others = || z.iter().enumerate().filter(|it| it.0 != class).map(|it| *it.1);
    let greatest = others().fold(f64::NEG_INFINITY, f64::max);
    z[class] - greatest - others().map(|z| (z - greatest).exp()).sum::<f64>().ln()
}

impl Predictions<'_> {
    pub fn explain(&self) -> Result<Explanation> {
        match &self.model.members {
            Members::F32(networks) => self.explain_with(networks),
            Members::F64(networks) => self.explain_with(networks),
        }
    }

    fn explain_with<F: Float>(&self, networks: &[Network<F>]) -> Result<Explanation> {
        let (model, schema) = (self.model, &self.model.description.schema);
        let (inputs, reference) = (Explanation::inputs(schema)?, Reference::below(self));
        let classes = self.explained_classes();
        let class = |row: usize| classes.as_ref().map(|classes| classes[row]);

        // Both ends are `predict`'s own, so that the effects add up to its answer whatever the
        // coalitions lose to rounding.
        let only = |row| RowSet::Picked(vec![row]);
        let reference_sums = model.blend().sums(&reference.cells, &only(reference.row))?;
        let mut baselines = Array2::zeros((self.table.rows(), schema.targets.len()));
        for (row, mut baseline) in baselines.outer_iter_mut().enumerate() {
            let found = reference.payoffs(model, &reference_sums, &only(reference.row), class(row));
            baseline.assign(&found.ok_or_else(|| Error::overflow(self.table, row))?.row(0));
        }

        let signals = Signal::all(schema, &reference.cells);
        let coalitions = Coalitions::new(model, networks, &reference, &signals);
        let shapley = Shapley::default();
        let effects = self.by_tile(inputs.len(), TILE_ROWS, |rows, mut tile, scratch| {
            let features =
                feature_values(schema, &signals, &RowSet::Picked(rows.clone().collect()));
            for ((row, features), mut effects) in
                rows.zip(features.outer_iter()).zip(tile.outer_iter_mut())
            {
                let sums = self.sums.slice(s![row..=row, ..]);
                let whole = reference.payoffs(model, &sums, &only(row), class(row)).ok_or(row)?;
                let (mut game, differs) = coalitions.game(row, &features, class(row), scratch);
                let ends = [baselines.row(row), whole.row(0)];
                shapley.solve(&mut game, &differs, ends, &mut effects).ok_or(row)?;
                if effects.iter().any(|effect| !effect.is_finite()) {
                    return Err(row);
                }
            }
            Ok(())
        })?;
        Ok(Explanation { inputs, baselines, effects })
    }
}
