//! From a recipe's networks to a model, with its scores.

use ndarray::Array2;

use super::examples::Dataset;
use crate::device::Runner;
use crate::recipe::problem::Problem;
use crate::recipe::{Ensemble, Mixture};
use crate::{
    Decoding, Description, Error, ErrorQuantiles, Evaluation, Input, Link, Model, Note, Plan,
    Recipe, Result, Schema, Score, Targets, Training,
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

    pub(crate) fn assemble<'p>(
        &self,
        problem: &'p Problem<'p>,
        ensemble: Ensemble,
    ) -> Result<Trained> {
        let problem = ensemble.problem(problem);
        let Ensemble { mixture, mut runs, held, .. } = ensemble;
        runs.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (recipe, seed) = (self.settings.recipe(), self.settings.seed);
        let old = self.settings.start.as_ref().map(|model| &model.description);
        let earlier_rows = old.map_or(0, |old| old.training.all_rows());
        let (rows, split) = (ensemble.rows, self.folds.split_for(held.len()));
        let training = Training { recipe, seed, rows, split, held_out: None, runs, earlier_rows };
        let mut model = self.model(problem.schema.clone(), mixture, training.clone());
        let mut held_out = None;
        if let Some(old) = old.filter(|_| ensemble.keeps_score) {
            let description = &mut model.description;
            description.intervals.clone_from(&old.intervals);
            description.training.split.clone_from(&old.training.split);
            description.training.held_out.clone_from(&old.training.held_out);
        } else if held.len() > 0 {
            let scored =
                Description { schema: problem.schema.clone(), ..model.description.clone() };
            let (rows, answers, evaluation) = problem.score(&scored, &held, &ensemble.held_sums)?;
            if let Targets::Numbers(columns) = problem.held_out().truth {
                let truth = Vec::from_iter(columns.iter().map(|column| rows.of(column)));
                model.description.intervals = Some(ErrorQuantiles::new(&truth, &answers));
            }
            model.description.training.held_out =
                Some(Evaluation { confusion: None, ..evaluation.clone() });
            let fold_model = self.model(problem.schema.clone(), ensemble.fold_mixture, training);
            let (rows, fold_rows) = (rows.iter().collect(), self.folds.all[0].held.len());
            held_out = Some(HeldOut { rows, answers, evaluation, fold_model, fold_rows });
        }
        Ok(Trained { held_out, model, notes: ensemble.notes })
    }

    /// The model that a `mixture` makes, which was trained on the features and targets of `schema`.
    pub(super) fn model(&self, mut schema: Schema, mixture: Mixture, training: Training) -> Model {
        let Mixture { members, weights, links, mut bias } = mixture;
        if members.widths().iter().all(|widths| widths[0] == schema.features().plain) {
            schema.inputs.iter_mut().filter_map(Input::number_mut).for_each(|it| it.edges.clear());
            schema.features = Default::default();
        }
        // The bias takes off what the offset would add again, and small means would lose their digits.
        let is_linked = links.iter().any(|&link| link != Link::Identity);
        for (target, bias) in schema.targets.iter_mut().zip(&mut bias).filter(|_| is_linked) {
            if let Decoding::Number(scale) = &mut target.decoding {
                *bias += std::mem::take(&mut scale.offset) / scale.unit;
            }
        }
        let description = Description {
            schema,
            precision: members.precision(),
            weights,
            links,
            bias,
            activation: self.head.activation,
            loss: self.head.loss,
            guess: self.guess.clone(),
            decision: self.decision,
            intervals: None,
            training,
        };
        let runner = Runner { on_gpu: None, threads: self.settings.threads };
        Model { description, members, runner }
    }
}
