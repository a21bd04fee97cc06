//! How good a model's answers are.

pub(crate) mod answered;

use ndarray::Array2;
use nn_data::{Excerpt, Labels, Table};
use nn_stats::{ConfusionMatrix, Summary};
use serde::{Deserialize, Serialize};

use self::answered::{Answered, Verdict};
use crate::decision::decide;
use crate::examples::Truth;
use crate::note::counted;
use crate::rows::Rows;
use crate::{Decision, Description, Model, Note, Result};

/// A confusion matrix grows with the square of the labels, and past this nobody reads it.
const MOST_CONFUSED_LABELS: usize = 30;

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
    /// Rows that were left out or could not be answered right, and doubtful cells.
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
        /// Each target's errors.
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

/// The errors of one target, in its own units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetScore {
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
    /// The baseline's `rmse`.
    pub baseline_rmse: f64,
}

/// How well the positive one of two classes is found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BinaryScore {
    /// Its label.
    pub positive: String,
    /// The probability above which it is answered.
    pub threshold: f64,
    /// The share of positive answers that are right.
    pub precision: Option<f64>,
    /// The share of positive rows that are found.
    pub recall: Option<f64>,
    /// The area under the ROC curve, if both classes are present.
    pub auc: Option<f64>,
}

impl Evaluation {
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

impl Model {
    /// Scores the model on the rows of `table` whose targets are not missing.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        Ok(self.insight(table)?.evaluation)
    }
}

impl Description {
    /// Scores `answers`, which are for these `rows`.
    pub(crate) fn score(&self, truth: &Truth, rows: &Rows, answers: &Array2<f64>) -> Evaluation {
        self.score_answered(truth, rows, &Answered::new(self, truth, rows, answers))
    }

    pub(crate) fn score_answered(&self, truth: &Truth, rows: &Rows, all: &Answered) -> Evaluation {
        let (columns, answers) = match truth {
            Truth::Numbers(columns) => (columns, &all.answers),
            Truth::Classes(labels) => return self.score_classes(labels, &all.verdicts),
        };
        let mut targets = Vec::new();
        for (index, target) in self.schema.targets.iter().enumerate() {
            let (truth, answers) = (rows.of(&columns[index]), answers.column(index).to_vec());
            targets.push(TargetScore {
                name: target.name.clone(),
                rmse: defined(nn_stats::rmse(&truth, &answers)),
                mae: defined(nn_stats::mae(&truth, &answers)),
                max_error: defined(nn_stats::max_error(&truth, &answers)),
                r2: nn_stats::r2(&truth, &answers),
                baseline_rmse: defined(nn_stats::rmse(
                    &truth,
                    &vec![self.guess[index]; rows.len()],
                )),
            });
        }
        let all = |metric: fn(&TargetScore) -> Option<f64>| -> Summary {
            targets.iter().filter_map(metric).collect()
        };
        let score = Score::Numbers {
            rmse: defined(all(|errors| Some(errors.rmse)).root_mean_square()),
            mae: defined(all(|errors| Some(errors.mae)).mean()),
            r2: all(|errors| errors.r2).mean(),
            baseline_rmse: defined(all(|errors| Some(errors.baseline_rmse)).root_mean_square()),
            targets,
        };
        Evaluation {
            rows: rows.len(),
            score,
            confusion: None,
            row_losses: Summary::new(),
            notes: Vec::new(),
        }
    }

    fn score_classes(&self, labels: &Labels, verdicts: &[Verdict]) -> Evaluation {
        let (truth, chosen): (Vec<_>, Vec<_>) =
            verdicts.iter().map(|verdict| (verdict.actual, verdict.chosen)).unzip();
        let known = self.guess.len();
        // A label that the model does not know had probability 0.
        let log_loss = |probability: &dyn Fn(usize) -> f64| {
            let of_truth = |(row, _)| if truth[row] < known { probability(row) } else { 0.0 };
            let of_truth = Array2::from_shape_fn((truth.len(), 1), of_truth);
            defined(nn_stats::log_loss(&vec![0; truth.len()], of_truth.view()))
        };
        let binary = if let Decision::Threshold { positive, threshold } = self.decision {
            let is_positive = Vec::from_iter(truth.iter().map(|&class| class == positive));
            let split =
                |classes: &[usize]| Vec::from_iter(classes.iter().map(|&c| (c == positive).into()));
            let matrix =
                ConfusionMatrix::new(["other", "positive"], &split(&truth), &split(&chosen));
            Some(BinaryScore {
                positive: labels.names[positive].clone(),
                threshold,
                precision: matrix.precision(1),
                recall: matrix.recall(1),
                auc: nn_stats::auc(
                    &is_positive,
                    &Vec::from_iter(verdicts.iter().map(|it| it.claim.1)),
                ),
            })
        } else {
            None
        };
        let commonest = decide(&self.guess, &vec![1.0; known]);
        let score = Score::Classes {
            accuracy: defined(nn_stats::accuracy(&truth, &chosen)),
            log_loss: log_loss(&|row| verdicts[row].of_actual),
            baseline_accuracy: defined(nn_stats::accuracy(&truth, &vec![commonest; truth.len()])),
            baseline_log_loss: log_loss(&|row| self.guess[truth[row]]),
            binary,
        };
        let confusion = (labels.names.len() <= MOST_CONFUSED_LABELS)
            .then(|| ConfusionMatrix::new(&labels.names, &truth, &chosen));
        let notes = Vec::from_iter(labels.names.get(known).map(|label| {
            let rows = counted(truth.iter().filter(|&&class| class >= known).count(), "row");
            let label = Excerpt::new(label);
            Note::warning(format!(
                "{rows} counted as wrong for a label that training never saw, such as {label}"
            ))
        }));
        Evaluation { rows: truth.len(), score, confusion, row_losses: Summary::new(), notes }
    }
}

fn defined(metric: Option<f64>) -> f64 {
    metric.expect("examples have at least one row and one target")
}
