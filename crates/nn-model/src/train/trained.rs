//! From a recipe's networks to a model, with its scores.

use std::mem::take;

use ndarray::Array2;

use super::examples::Dataset;
use crate::device::Runner;
use crate::recipe::problem::Problem;
use crate::recipe::{Context, Ensemble, Mixture};
use crate::{
    Decoding, Description, Error, Evaluation, Input, Link, Model, Note, Plan, Recipe, Result,
    Schema, Score, Targets, Training,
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

impl HeldOut {
    /// `truth - answer`, of shape rows x targets, which is NaN for a blank and for classes.
    pub(super) fn errors(&self, truth: &Targets) -> Array2<f64> {
        Array2::from_shape_fn(self.answers.dim(), |at @ (place, target)| match truth {
            Targets::Numbers(columns) => columns[target][self.rows[place]] - self.answers[at],
            Targets::Classes(_) => f64::NAN,
        })
    }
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

    /// The model that an `ensemble` makes, which was trained in this `context`, with all its scores.
    pub(super) fn assemble(&self, context: Context, mut ensemble: Ensemble) -> Result<Trained> {
        let problem = ensemble.problem(context.problem);
        let (context, mut runs) = (Context { problem, ..context }, take(&mut ensemble.runs));
        runs.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let start = self.settings.start.as_deref();
        let training = Training {
            recipe: self.settings.recipe(),
            seed: self.settings.seed,
            rows: ensemble.rows,
            split: self.folds.split_for(ensemble.held.len()),
            held_out: None,
            scenarios: Vec::new(),
            runs,
            earlier_rows: start.map_or(0, |old| old.description.training.all_rows()),
        };
        let is_scored = ensemble.held.len() > 0 && !ensemble.keeps_score;
        let held_out = is_scored.then(|| self.held_out(problem, &ensemble, training.clone()));
        let held_out = held_out.transpose()?;
        let mut model = self.model(problem.schema.clone(), ensemble.mixture, training);
        if let Some(held) = &held_out {
            let score = Evaluation { confusion: None, ..held.evaluation.clone() };
            model.description.training.held_out = Some(score);
            self.fit_intervals(Some(context), &mut model, held)?;
        }
        if let Some(old) = start {
            model.inherit(old, ensemble.keeps_score)?;
        }
        let mut trained = Trained { model, held_out, notes: ensemble.notes };
        self.score_scenarios(context, &ensemble.kinds, &mut trained)?;
        Ok(trained)
    }

    /// The answers of an `ensemble` to the rows that its `problem` held out.
    pub(super) fn held_out(
        &self,
        problem: &Problem,
        ensemble: &Ensemble,
        training: Training,
    ) -> Result<HeldOut> {
        let fold_model =
            self.model(problem.schema.clone(), ensemble.fold_mixture.clone(), training);
        // The sums are on the problem's own scales.
        let scored =
            Description { schema: problem.schema.clone(), ..fold_model.description.clone() };
        let (rows, answers, evaluation) =
            problem.score(&scored, &ensemble.held, &ensemble.held_sums)?;
        let (rows, fold_rows) = (rows.iter().collect(), problem.folds.all[0].held.len());
        Ok(HeldOut { rows, answers, evaluation, fold_model, fold_rows })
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
        Model { description, members, spread: None, runner }
    }
}

impl Model {
    /// Takes over from the `old` model, which was trained further to make this one, what the new rows
    /// cannot show: its wider intervals, and if it `keeps_score` its scores and all its intervals.
    fn inherit(&mut self, old: &Self, keeps_score: bool) -> Result<()> {
        let (Description { intervals, training, .. }, earlier) =
            (&mut self.description, &old.description);
        if keeps_score {
            intervals.clone_from(&earlier.intervals);
            training.split.clone_from(&earlier.training.split);
            training.held_out.clone_from(&earlier.training.held_out);
            training.scenarios.clone_from(&earlier.training.scenarios);
            self.spread = old.spread.as_ref().map(|it| it.like(&self.members)).transpose()?;
        } else if let (Some(own), Some(earlier)) = (intervals, &earlier.intervals) {
            own.widen_like(earlier);
        }
        Ok(())
    }
}
