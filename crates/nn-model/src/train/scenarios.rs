//! Scoring a model on later rows, new subjects and new inputs, by training its like without them.

use ndarray::{Array2, Axis, concatenate};
use nn_data::Excerpt;

use super::Plan;
use super::trained::{HeldOut, Trained};
use crate::model::answered::Answered;
use crate::recipe::Context;
use crate::recipe::repeat::Kinds;
use crate::target::interval::ratios;
use crate::validation::folds::{Folds, by_time};
use crate::{
    Cells, Dataset, Error, Evaluation, Finding, Input, Model, Result, RowSet, Scenario,
    ScenarioScore, Schema, Score, Targets,
};

/// If the rows after one cut have under this multiple of the shuffled rows' error, time matters little.
const ALIKE: f64 = 1.1;
/// Otherwise all the cuts are tried, with this many networks of each kind. Beyond the rows, one alone errs
/// more than the model, which has several.
const NETWORKS_EACH: usize = 3;
/// A trend is followed only if that leaves under this share of the error of staying level.
const EARNED: f64 = 0.98;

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
        for (scenario, splits) in &self.scenarios {
            let rehearse = |splits: &[Folds], each| -> Result<Vec<_>> {
                let one =
                    |folds| self.rehearse(context, (kinds, each), scenario, folds, &trained.model);
                splits.iter().map_while(|folds| one(folds).transpose()).collect()
            };
            let mut parts = rehearse(&splits[..1], 1)?;
            let shuffled = trained.held_out.as_ref().map(|held| &held.evaluation.score);
            let is_alike = |(part, shuffled): (&HeldOut, _)| {
                relative_error(&part.evaluation.score, shuffled) < ALIKE
            };
            if splits.len() > 1 && !parts.first().zip(shuffled).is_some_and(is_alike) {
                let more = rehearse(splits, NETWORKS_EACH)?;
                parts = if more.is_empty() { parts } else { more };
            }
            if let Scenario::LaterRows { column } = scenario {
                self.settle_trend(column, &mut parts, trained)?;
            }
            if parts.is_empty() {
                is_cut_short = true;
                continue;
            }
            let (all, count) = (self.pooled(&parts), parts.len());
            if scenario.extrapolates() {
                self.widen(&mut trained.model, scenario, &all)?;
            }
            let record = &mut trained.model.description.training;
            let kept = |held: &HeldOut| Evaluation { confusion: None, ..held.evaluation.clone() };
            if let (Scenario::LaterRows { column }, Some(latest)) = (scenario, &self.folds.latest) {
                let (shuffled, scenario) =
                    (record.held_out.replace(kept(&parts[0])), Scenario::ShuffledRows);
                record.scenarios.extend(shuffled.map(|score| ScenarioScore { scenario, score }));
                record.split =
                    Some(latest.in_words(self.training.examples.rows.len()) + &by_time(column));
                trained.held_out = Some(parts.swap_remove(0));
                if count == 1 {
                    continue;
                }
            }
            record.scenarios.push(ScenarioScore { scenario: scenario.clone(), score: kept(&all) });
        }
        trained.notes.extend(is_cut_short.then(|| Finding::NotScored.warning()));
        Ok(())
    }

    /// The answers of networks like those of `model` to the rows that these `folds` hold out.
    fn rehearse(
        &self,
        context: Context,
        (kinds, each): (&Kinds, usize),
        scenario: &Scenario,
        folds: &Folds,
        model: &Model,
    ) -> Result<Option<HeldOut>> {
        let name = match scenario {
            Scenario::LaterRows { .. } => "scoring later rows",
            Scenario::NewSubjects { .. } => "scoring new subjects",
            _ => "scoring other inputs",
        };
        let narrowed = folds.earlier().map(|places| self.narrowed(context.problem.schema, places));
        let schema = narrowed.as_ref().unwrap_or(context.problem.schema);
        let (problem, old) = (&self.problem(schema, folds), &model.description);
        let ensemble = kinds.repeat(Context { problem, ..context }, name, each, old.precision)?;
        ensemble.map(|it| self.held_out(problem, &it, old.training.clone())).transpose()
    }

    /// The `schema` with the ranges, the scales and the bins of the rows at these `places`, so that later rows lie
    /// beyond them as new ones will.
    pub(super) fn narrowed(&self, schema: &Schema, places: &RowSet) -> Schema {
        let (mut schema, rows) = (schema.clone(), self.training.examples.rows.at(places));
        let columns = self.training.cells.iter().filter_map(Cells::numbers);
        let numbers = schema.inputs.iter_mut().filter_map(Input::number_mut);
        numbers.zip(columns).for_each(|(number, values)| number.narrow(values, &rows));
        if let Targets::Numbers(columns) = &*self.training.examples.learned() {
            schema
                .targets
                .iter_mut()
                .zip(columns)
                .for_each(|(it, values)| it.decoding.narrow(values, &rows));
        }
        schema
    }

    /// Stops the trend in `column` at the end of training, unless it earns its extrapolation on the
    /// `later` rows. Their answers then become those of staying level too.
    fn settle_trend(
        &self,
        column: &str,
        later: &mut Vec<HeldOut>,
        trained: &mut Trained,
    ) -> Result<()> {
        let Some(stopped) = levelled(&trained.model, column) else { return Ok(()) };
        let Dataset { examples, cells } = &self.training;
        let mut level = Vec::new();
        for part in later.iter() {
            let fold_model = levelled(&part.fold_model, column).expect("it has the same columns");
            let answers = fold_model.predict_cells(cells, &RowSet::Picked(part.rows.clone()))?;
            let answers = answers.map_err(|row| Error::overflow(examples.table, row))?;
            level.push(self.scored(fold_model, part.rows.clone(), answers));
        }
        let score = |parts: &[HeldOut]| self.pooled(parts).evaluation.score;
        let goes_on = !later.is_empty() && relative_error(&score(later), &score(&level)) < EARNED;
        if !goes_on {
            (trained.model, *later) = (stopped, level);
        }
        trained.notes.push(Finding::Trend { column: Excerpt::new(column), goes_on }.decision());
        Ok(())
    }

    /// One or more `parts`, one after another.
    fn pooled(&self, parts: &[HeldOut]) -> HeldOut {
        let answers = Vec::from_iter(parts.iter().map(|part| part.answers.view()));
        let answers = concatenate(Axis(0), &answers).expect("they are equally wide");
        let rows = parts.iter().flat_map(|part| &part.rows).copied().collect();
        self.scored(parts[0].fold_model.clone(), rows, answers)
    }

    fn scored(&self, fold_model: Model, rows: Vec<usize>, answers: Array2<f64>) -> HeldOut {
        let (model, truth) = (&fold_model.description, &self.training.examples.truth);
        let picked = RowSet::Picked(rows.clone());
        let evaluation =
            model.score(truth, &picked, &Answered::new(model, truth, &picked, &answers));
        HeldOut { fold_rows: rows.len(), rows, answers, evaluation, fold_model }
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

/// The `model` with its trend in `column` stopped at the end of its range, if it reads such a number.
fn levelled(model: &Model, column: &str) -> Option<Model> {
    let mut model = model.clone();
    let input = model.description.schema.inputs.iter_mut().find(|input| input.name == column)?;
    let number = input.number_mut()?;
    number.ceiling = Some(number.range[1]);
    Some(model)
}

/// The error of `one` score over that of the `other`; a geometric mean for several targets.
fn relative_error(one: &Score, other: &Score) -> f64 {
    let errors = |score: &Score| match score {
        Score::Numbers { targets, .. } => {
            targets.iter().map(|it| it.error_and_baseline()[0]).collect()
        }
        Score::Classes { log_loss, .. } => vec![*log_loss],
    };
    let logs = errors(one).into_iter().zip(errors(other)).map(|(one, other)| (one / other).ln());
    let logs = Vec::from_iter(logs.filter(|log| !log.is_nan()));
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}
