//! Scoring a model on later rows, new subjects and new inputs, by training its like without them.

use ndarray::Array2;

use super::Plan;
use super::trained::{HeldOut, Trained};
use crate::model::answered::Answered;
use crate::recipe::Context;
use crate::recipe::repeat::{Kinds, repeat};
use crate::target::interval::ratios;
use crate::validation::folds::{Folds, by_time};
use crate::{
    Cells, Error, Evaluation, Finding, Input, Model, Number, Result, RowSet, Scenario,
    ScenarioScore, Schema, Score,
};

/// A trend is followed only if that leaves under this share of the error of staying level.
const EARNED: f64 = 0.95;

impl Plan<'_> {
    /// Adds the score of each scenario to what was `trained` in this `context`, which was a blend of
    /// these `kinds`. Later rows also decide whether a trend goes on, and they and new subjects get
    /// wider intervals.
    pub(super) fn score_scenarios(
        &self,
        context: Context,
        kinds: &Kinds,
        trained: &mut Trained,
    ) -> Result<()> {
        let mut is_cut_short = false;
        for (scenario, folds) in &self.scenarios {
            let Some(mut held) = self.rehearse(context, kinds, scenario, folds, &trained.model)?
            else {
                is_cut_short = true;
                if let Scenario::LaterRows { column } = scenario {
                    level_off(&mut trained.model, column);
                }
                continue;
            };
            if let Scenario::LaterRows { column } = scenario
                && let Some(goes_on) = self.judge_trend(&mut held, column)?
            {
                if !goes_on {
                    level_off(&mut trained.model, column);
                }
                let column = nn_data::Excerpt::new(column);
                trained.notes.push(Finding::Trend { column, goes_on }.decision());
            }
            if scenario.extrapolates() {
                self.widen(&mut trained.model, scenario, &held)?;
            }
            let record = &mut trained.model.description.training;
            let score = Evaluation { confusion: None, ..held.evaluation.clone() };
            match (scenario, &self.folds.latest) {
                (Scenario::LaterRows { column }, Some(latest)) => {
                    let shuffled = record.held_out.replace(score);
                    let scenario = Scenario::ShuffledRows;
                    record
                        .scenarios
                        .extend(shuffled.map(|score| ScenarioScore { scenario, score }));
                    record.split =
                        Some(latest.in_words(self.training.examples.rows.len()) + &by_time(column));
                    trained.held_out = Some(held);
                }
                _ => record.scenarios.push(ScenarioScore { scenario: scenario.clone(), score }),
            }
        }
        trained.notes.extend(is_cut_short.then(|| Finding::NotScored.warning()));
        Ok(())
    }

    /// The answers of networks like those of `model` to the rows that these `folds` hold out.
    fn rehearse(
        &self,
        context: Context,
        kinds: &Kinds,
        scenario: &Scenario,
        folds: &Folds,
        model: &Model,
    ) -> Result<Option<HeldOut>> {
        let (schema, name) = match scenario {
            Scenario::LaterRows { .. } => {
                (&self.narrowed(context.problem.schema, &folds.all[0].train), "scoring later rows")
            }
            Scenario::NewSubjects { .. } => (context.problem.schema, "scoring new subjects"),
            _ => (context.problem.schema, "scoring other inputs"),
        };
        let (problem, old) = (&self.problem(schema, folds), &model.description);
        let ensemble = repeat(Context { problem, ..context }, name, kinds, old.precision)?;
        ensemble.map(|it| self.held_out(problem, &it, old.training.clone())).transpose()
    }

    /// The `schema` with the ranges and the bins of the rows at these `places`, so that later rows lie
    /// beyond them as new ones will.
    pub(super) fn narrowed(&self, schema: &Schema, places: &RowSet) -> Schema {
        let (mut schema, rows) = (schema.clone(), self.training.examples.rows.at(places));
        let columns = self.training.cells.iter().filter_map(Cells::numbers);
        let numbers = schema.inputs.iter_mut().filter_map(Input::number_mut);
        numbers.zip(columns).for_each(|(number, values)| number.narrow(values, &rows));
        schema
    }

    /// Whether the trend in `column` earns its extrapolation on the `later` rows, if the model reads that
    /// column. If not, their answers become those of staying level.
    fn judge_trend(&self, later: &mut HeldOut, column: &str) -> Result<Option<bool>> {
        let mut level = later.fold_model.clone();
        if !level_off(&mut level, column) {
            return Ok(None);
        }
        let (examples, rows) = (&self.training.examples, RowSet::Picked(later.rows.clone()));
        let answers = level.predict_cells(&self.training.cells, &rows)?;
        let answers = answers.map_err(|row| Error::overflow(examples.table, row))?;
        let answered = Answered::new(&level.description, &examples.truth, &rows, &answers);
        let evaluation = level.description.score(&examples.truth, &rows, &answered);
        let goes_on = match (&later.evaluation.score, &evaluation.score) {
            (Score::Numbers { targets: trend, .. }, Score::Numbers { targets: level, .. }) => {
                let pairs = trend
                    .iter()
                    .zip(level)
                    .map(|(a, b)| [a, b].map(|it| it.error_and_baseline()[0]));
                let logs =
                    Vec::from_iter(pairs.map(|[a, b]| (a / b).ln()).filter(|it| !it.is_nan()));
                logs.iter().sum::<f64>() < logs.len() as f64 * EARNED.ln()
            }
            (Score::Classes { log_loss: trend, .. }, Score::Classes { log_loss: level, .. }) => {
                *trend < EARNED * level
            }
            _ => false,
        };
        if !goes_on {
            (later.answers, later.evaluation, later.fold_model) = (answers, evaluation, level);
        }
        Ok(Some(goes_on))
    }

    /// Makes the intervals of `model` hold the errors of the rows that a `scenario` `held` out.
    fn widen(&self, model: &mut Model, scenario: &Scenario, held: &HeldOut) -> Result<()> {
        if model.description.intervals.is_none() {
            return self.fit_intervals(None, model, held);
        }
        let rows = RowSet::Picked(held.rows.clone());
        let spreads = model.spreads(&self.training.cells, &rows, &held.answers)?;
        let errors: Array2<f64> = held.errors(&self.training.examples.truth) / spreads;
        let quantiles = model.description.intervals.as_mut().expect("it was just seen");
        quantiles.widen(scenario.clone(), ratios(&held.answers, &errors));
        Ok(())
    }
}

/// Stops the trend in `column` at the end of its range. Returns whether the model reads such a number.
fn level_off(model: &mut Model, column: &str) -> bool {
    let input = model.description.schema.inputs.iter_mut().find(|input| input.name == column);
    let stop = |number: &mut Number| number.ceiling = Some(number.range[1]);
    input.and_then(Input::number_mut).map(stop).is_some()
}
