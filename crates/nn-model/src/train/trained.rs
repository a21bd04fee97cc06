//! From a recipe's networks to a model, with its scores.

use ndarray::Array2;

use super::examples::Dataset;
use crate::device::Runner;
use crate::recipe::Ensemble;
use crate::recipe::problem::Problem;
use crate::{
    Description, Error, ErrorQuantiles, Evaluation, Input, Members, Model, Note, Plan, Recipe,
    Result, Score, Targets, Training,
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
    /// A model like the trained one that has not seen the first `fold_rows` of `rows`, for
    /// asking what it would answer if they were different.
    pub(crate) fold_model: Model,
    pub(crate) fold_rows: usize,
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
        let (description, Dataset { examples, cells }) = (&model.description, &self.training);
        let rows = examples.rows.at(&self.folds.all[0].train);
        // These rows were fine until the last step, which the trainer does not score.
        let epoch = description.training.runs[0].epochs;
        let answered = model.answer_known(cells, &examples.truth, &rows)?;
        let answered = answered.or(Err(nn_core::Error::Diverged { epoch }))?;
        let evaluation = description.score(&examples.truth, &rows, &answered);
        // A constant guess has an R2 of 0, and a log loss of at most ln(classes).
        let diverged = match &evaluation.score {
            Score::Numbers { r2, .. } => r2.is_some_and(|r2| r2 < -100.0),
            Score::Classes { log_loss, .. } => {
                *log_loss > 10.0 * (self.guess.len().max(2) as f64).ln()
            }
        };
        if diverged { Err(Error::WorseThanGuessing) } else { Ok(Some(evaluation)) }
    }

    pub(crate) fn assemble(&self, problem: &Problem, ensemble: Ensemble) -> Result<Trained> {
        let Ensemble { members, mut runs, held, .. } = ensemble;
        let mut schema = self.schema.clone();
        if members.widths().iter().all(|widths| widths[0] == problem.features.plain) {
            schema.inputs.iter_mut().filter_map(Input::number_mut).for_each(|it| it.edges.clear());
        }
        runs.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (recipe, seed) = (self.settings.recipe(), self.settings.seed);
        let old = self.settings.start.as_ref().map(|model| &model.description);
        let earlier_rows = old.map_or(0, |old| old.training.all_rows());
        let (rows, split) = (ensemble.rows, self.folds.split_for(held.len()));
        let mut description = Description {
            schema,
            precision: members.precision(),
            weights: ensemble.weights,
            bias: ensemble.bias,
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
            let (rows, answers, evaluation) =
                problem.score(&description, &held, &ensemble.held_sums)?;
            if let Targets::Numbers(columns) = problem.held_out().truth {
                let truth = Vec::from_iter(columns.iter().map(|column| rows.of(column)));
                description.intervals = Some(ErrorQuantiles::new(&truth, &answers));
            }
            description.training.held_out =
                Some(Evaluation { confusion: None, ..evaluation.clone() });
            let (members, weights) = ensemble.fold_members;
            let fold_model = self.model(Description { weights, ..description.clone() }, members);
            let (rows, fold_rows) = (rows.iter().collect(), self.folds.all[0].held.len());
            held_out = Some(HeldOut { rows, answers, evaluation, fold_model, fold_rows });
        }
        Ok(Trained { held_out, model: self.model(description, members), notes: ensemble.notes })
    }

    fn model(&self, description: Description, members: Members) -> Model {
        let runner = Runner { on_gpu: None, threads: self.settings.threads };
        Model { description, members, runner }
    }
}
