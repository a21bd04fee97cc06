//! From a recipe's networks to a model, with its scores.

use ndarray::Array2;

use super::Ensemble;
use crate::device::Runner;
use crate::examples::{Examples, Truth};
use crate::plan::Part;
use crate::rows::Rows;
use crate::{
    Description, Encoding, Error, ErrorQuantiles, Evaluation, Members, Model, Note, Plan, Recipe,
    Result, Score, Training,
};

/// What training gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// Its answers on the rows that were held out, if any were.
    pub held_out: Option<HeldOut>,
    /// What the recipe decided on the way.
    pub notes: Vec<Note>,
}

/// Answers from networks that had not seen the rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeldOut {
    /// Rows of the validation table if there is one, and otherwise of the training table.
    pub rows: Vec<usize>,
    /// As [`Model::predict`] gives them.
    pub answers: Array2<f64>,
    /// Their score.
    pub evaluation: Evaluation,
    /// A model like the trained one that has not seen the first `witness_rows` of `rows`, for
    /// asking what it would answer if they were different.
    pub(crate) witness: Model,
    pub(crate) witness_rows: usize,
}

impl Plan<'_> {
    /// The score on the training rows, for a model that has no other or is a single `plain` network.
    /// It is an error if the model is far worse than a constant guess.
    pub fn training_score(
        &self,
        Trained { model, held_out, .. }: &Trained,
    ) -> Result<Option<Evaluation>> {
        if held_out.is_some() && self.settings.recipe() == Recipe::Auto {
            return Ok(None);
        }
        let (description, Part { examples, cells }) = (&model.description, &self.training);
        let rows = match &self.folds.all[0].train {
            Rows::All(_) => examples.rows.clone(),
            places => Rows::Picked(places.iter().map(|place| examples.rows.get(place)).collect()),
        };
        // These rows were fine until the last step, which the trainer does not score.
        let epoch = description.training.runs[0].epochs;
        let answered = model.answer_known(cells, &examples.truth, &rows)?;
        let answered = answered.or(Err(nn_core::Error::Diverged { epoch }))?;
        let evaluation = description.score_answered(&examples.truth, &rows, &answered);
        // A constant guess has an R2 of 0, and a log loss of at most ln(classes).
        let diverged = match &evaluation.score {
            Score::Numbers { r2, .. } => r2.is_some_and(|r2| r2 < -100.0),
            Score::Classes { log_loss, .. } => {
                *log_loss > 10.0 * (self.guess.len().max(2) as f64).ln()
            }
        };
        if diverged { Err(Error::WorseThanGuessing) } else { Ok(Some(evaluation)) }
    }

    pub(super) fn assemble(&self, ensemble: Ensemble) -> Result<Trained> {
        let Ensemble { members, weights, bias, mut runs, rows, held, notes, .. } = ensemble;
        let mut schema = self.schema.clone();
        if members.widths().iter().all(|widths| widths[0] == self.features.plain) {
            for input in &mut schema.inputs {
                if let Encoding::Number(number) = &mut input.encoding {
                    number.edges.clear();
                }
            }
        }
        runs.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (recipe, seed) = (self.settings.recipe(), self.settings.seed);
        let old = self.settings.start.as_ref().map(|model| &model.description);
        let earlier_rows = old.map_or(0, |old| old.training.all_rows());
        let split = self.folds.split_for(held.len());
        let mut description = Description {
            schema,
            precision: members.precision(),
            weights,
            bias,
            activation: self.head.activation,
            guess: self.guess.clone(),
            decision: self.decision,
            intervals: None,
            training: Training { recipe, seed, rows, split, held_out: None, runs, earlier_rows },
        };
        let mut held_out = None;
        if let Some(old) = old.filter(|_| ensemble.keeps_score) {
            description.intervals.clone_from(&old.intervals);
            description.training.split.clone_from(&old.training.split);
            description.training.held_out.clone_from(&old.training.held_out);
        } else if held.len() > 0 {
            let (sums, witnesses) = (&ensemble.held_sums, ensemble.witnesses);
            held_out = Some(self.score_held_out(&mut description, &held, sums, witnesses)?);
        }
        Ok(Trained { held_out, model: self.model(description, members), notes })
    }

    fn model(&self, description: Description, members: Members) -> Model {
        let runner = Runner { on_gpu: None, threads: self.settings.threads };
        Model { description, members, runner }
    }

    fn held_examples(&self) -> &Examples<'_> {
        &self.validation.as_ref().unwrap_or(&self.training).examples
    }

    /// The table's rows at these held-out `places`, the answers that `sums` give, and their score.
    pub(super) fn score(
        &self,
        description: &Description,
        places: &Rows,
        sums: &Array2<f64>,
    ) -> Result<(Rows, Array2<f64>, Evaluation)> {
        let first = self.validation.as_ref().map_or(0, |_| self.training.examples.rows.len());
        let Examples { table, rows, truth, .. } = self.held_examples();
        let rows = Rows::Picked(places.iter().map(|place| rows.get(place - first)).collect());
        let answers =
            description.answers(sums).map_err(|at| Error::overflow(table, rows.get(at)))?;
        let evaluation = description.score(truth, &rows, &answers);
        Ok((rows, answers, evaluation))
    }

    /// Scores the rows at these `places`, and adds that score and its intervals to `description`.
    fn score_held_out(
        &self,
        description: &mut Description,
        places: &Rows,
        sums: &Array2<f64>,
        (members, weights): (Members, Vec<f64>),
    ) -> Result<HeldOut> {
        let (rows, answers, evaluation) = self.score(description, places, sums)?;
        if let Truth::Numbers(columns) = &self.held_examples().truth {
            let truth = Vec::from_iter(columns.iter().map(|column| rows.of(column)));
            description.intervals = Some(ErrorQuantiles::new(&truth, &answers));
        }
        description.training.held_out = Some(Evaluation { confusion: None, ..evaluation.clone() });
        let witness = self.model(Description { weights, ..description.clone() }, members);
        let witness_rows = self.folds.all[0].held.len();
        Ok(HeldOut { rows: rows.iter().collect(), answers, evaluation, witness, witness_rows })
    }
}
