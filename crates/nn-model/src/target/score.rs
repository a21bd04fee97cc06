//! How good a model's answers are.

use nn_stats::{ConfusionMatrix, Summary};
use serde::{Deserialize, Serialize};

use super::{Targets, classes, numbers};
use crate::model::answered::Answered;
use crate::{BinaryScore, Description, Note, RowSet, TargetScore};

/// A model's score on rows with known answers. Every row counts the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of rows scored.
    pub rows: usize,
    /// The metrics.
    #[serde(flatten)]
    pub score: Score,
    /// What was taken for what, with up to 30 labels.
    #[serde(skip)]
    pub confusion: Option<ConfusionMatrix>,
    /// Each row's loss, of a given table alone: its squared error in the targets' units,
    /// as a mean over the targets, or `-ln p(true class)`.
    #[serde(skip)]
    pub row_losses: Summary,
    /// Rows that were left out or could not be answered right, and odd cells.
    #[serde(skip)]
    pub notes: Vec<Note>,
}

/// The metrics of a task. One that is undefined is `None`. A baseline is the score of always
/// answering the training rows' mean, commonest class or class shares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
        /// The baseline's `rmse`.
        baseline_rmse: f64,
        /// For one-hot targets, the share of rows whose likeliest column is the right one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        accuracy: Option<f64>,
        /// The baseline's `accuracy`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        baseline_accuracy: Option<f64>,
        /// The errors of each target that is not blank in all the rows.
        targets: Vec<TargetScore>,
    },
    /// Of classification.
    #[non_exhaustive]
    Classes {
        /// The share of rows answered right.
        accuracy: f64,
        /// The mean of `-ln p(true class)`.
        log_loss: f64,
        /// The baseline's `accuracy`.
        baseline_accuracy: f64,
        /// The baseline's `log_loss`.
        baseline_log_loss: f64,
        /// For a model of two classes.
        #[serde(flatten)]
        binary: Option<BinaryScore>,
    },
}

impl Evaluation {
    pub(crate) fn new(rows: usize, score: Score) -> Self {
        Self { rows, score, confusion: None, row_losses: Summary::new(), notes: Vec::new() }
    }

    /// Whether the score is better than guessing, but by no more than luck gives now and then on so
    /// few rows: they are under 400 times as likely under the model as under the guess.
    pub fn could_be_luck(&self) -> bool {
        let gain = match &self.score {
            Score::Numbers { targets, .. } => {
                targets.iter().map(|it| (it.baseline_rmse / it.rmse).ln()).fold(0.0, f64::max)
            }
            Score::Classes { log_loss, baseline_log_loss, .. } => baseline_log_loss - log_loss,
        };
        gain > 0.0 && gain * (self.rows as f64) < 400_f64.ln()
    }
}

impl Description {
    /// Scores the answers to these `rows`.
    pub(crate) fn score(&self, truth: &Targets, rows: &RowSet, all: &Answered) -> Evaluation {
        match truth {
            Targets::Numbers(columns) => numbers::score(self, columns, rows, &all.answers),
            Targets::Classes(labels) => classes::score(self, labels, &all.predictions),
        }
    }
}

pub(crate) fn defined(metric: Option<f64>) -> f64 {
    metric.expect("examples have at least one row and one target")
}
