//! How good a model's answers are.

use ndarray::Array2;
use nn_data::Table;
use nn_stats::{ConfusionMatrix, Summary};
use serde::Serialize;

use crate::examples::Examples;
use crate::model::likeliest;
use crate::{Model, Note, Result};

/// A confusion matrix grows with the square of the labels, and past this nobody reads it.
const MOST_CONFUSED_LABELS: usize = 30;

/// A model's score on rows with known answers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of rows scored.
    pub rows: usize,
    /// The metrics.
    #[serde(flatten)]
    pub score: Score,
    /// Rows that were left out, or could not be answered right.
    #[serde(skip)]
    pub notes: Vec<Note>,
}

/// The metrics of a task. One that is undefined is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Score {
    /// Of regression.
    #[non_exhaustive]
    Numbers {
        /// The root mean squared error over all targets.
        rmse: f64,
        /// The mean absolute error over all targets.
        mae: f64,
        /// The mean R2 of the targets that vary.
        r2: Option<f64>,
        /// Each target's errors.
        targets: Vec<Errors>,
    },
    /// Of classification.
    #[non_exhaustive]
    Classes {
        /// The share of rows answered right.
        accuracy: f64,
        /// The mean of `-ln p(true class)`.
        log_loss: f64,
        /// The area under the ROC curve, for a model of two classes that are both present.
        auc: Option<f64>,
        /// What was taken for what, with up to 30 labels.
        #[serde(skip)]
        confusion: Option<ConfusionMatrix>,
    },
}

/// The errors of one target, in its own units.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Errors {
    /// The target.
    pub name: String,
    /// The root mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The largest absolute error.
    pub max_error: f64,
    /// The share of the variance explained; undefined if the target is constant.
    pub r2: Option<f64>,
}

impl Model {
    /// Scores the model on the rows of `table` whose targets are not blank.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let examples = self.description.schema().find_examples(table)?;
        let mut evaluation = self.score(&examples)?;
        evaluation.notes.extend(examples.blank_note());
        Ok(evaluation)
    }

    pub(crate) fn score(&self, examples: &Examples) -> Result<Evaluation> {
        let predictions = self.predict_rows(examples.table, &examples.rows)?;
        let known = predictions.ncols();
        let notes = Vec::from_iter(examples.labels.get(known).map(|label| Note::UnknownLabels {
            rows: examples.classes.iter().filter(|&&class| class >= known).count(),
            example: label.clone(),
        }));
        let score = match self.description.labels() {
            Some(_) => score_classes(examples, &predictions),
            None => self.score_numbers(examples, &predictions)?,
        };
        Ok(Evaluation { rows: examples.rows.len(), score, notes })
    }

    fn score_numbers(&self, examples: &Examples, predictions: &Array2<f64>) -> Result<Score> {
        let mut targets = Vec::new();
        for (index, target) in self.description.targets.iter().enumerate() {
            let truth = examples.numbers(examples.targets[index])?;
            let predicted = predictions.column(index).to_vec();
            targets.push(Errors {
                name: target.name.clone(),
                rmse: defined(nn_stats::rmse(&truth, &predicted)),
                mae: defined(nn_stats::mae(&truth, &predicted)),
                max_error: defined(nn_stats::max_error(&truth, &predicted)),
                r2: nn_stats::r2(&truth, &predicted),
            });
        }
        let all = |metric: fn(&Errors) -> Option<f64>| -> Summary {
            targets.iter().filter_map(metric).collect()
        };
        Ok(Score::Numbers {
            rmse: defined(all(|errors| Some(errors.rmse)).root_mean_square()),
            mae: defined(all(|errors| Some(errors.mae)).mean()),
            r2: all(|errors| errors.r2).mean(),
            targets,
        })
    }
}

fn score_classes(examples: &Examples, probabilities: &Array2<f64>) -> Score {
    let Examples { labels, classes: truth, .. } = examples;
    let predicted: Vec<_> = probabilities.rows().into_iter().map(likeliest).collect();
    // A label that the model does not know had probability 0.
    let of_truth = |(row, _)| probabilities.get((row, truth[row])).copied().unwrap_or(0.0);
    let of_truth = Array2::from_shape_fn((truth.len(), 1), of_truth);
    let auc = || {
        let positive = Vec::from_iter(truth.iter().map(|&class| class == 1));
        nn_stats::auc(&positive, &probabilities.column(1).to_vec())
    };
    Score::Classes {
        accuracy: defined(nn_stats::accuracy(truth, &predicted)),
        log_loss: defined(nn_stats::log_loss(&vec![0; truth.len()], of_truth.view())),
        auc: (probabilities.ncols() == 2).then(auc).flatten(),
        confusion: (labels.len() <= MOST_CONFUSED_LABELS)
            .then(|| ConfusionMatrix::new(labels, truth, &predicted)),
    }
}

fn defined(metric: Option<f64>) -> f64 {
    metric.expect("examples have at least one row and one target")
}
