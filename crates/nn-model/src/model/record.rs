//! The record of how a model was trained.

use nn_core::History;
use serde::{Deserialize, Serialize};

use crate::{Evaluation, Recipe, Scenario};

/// How a model was trained. It holds no time or thread count, so a seed decides every byte.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Training {
    /// What decided the open settings.
    pub recipe: Recipe,
    /// What decided the random choices.
    pub seed: u64,
    /// The number of rows trained on.
    pub rows: usize,
    /// How rows were held out, in words, if any were.
    pub split: Option<String>,
    /// The score on those rows, each answered by networks that had not seen it.
    pub held_out: Option<Evaluation>,
    /// The scores on other kinds of new row that the table calls for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<ScenarioScore>,
    /// The kinds of network that were tried, the weightiest first.
    pub runs: Vec<Run>,
    /// The number of rows that earlier runs trained on, if the model was continued.
    #[serde(default)]
    pub earlier_rows: usize,
}

/// The score of networks like the model's that were trained without some kind of row, on such rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScenarioScore {
    /// The kind of row.
    #[serde(flatten)]
    pub scenario: Scenario,
    /// The score.
    pub score: Evaluation,
}

impl Training {
    /// The rows of this run and of the earlier ones.
    pub fn all_rows(&self) -> usize {
        self.rows.saturating_add(self.earlier_rows)
    }

    /// The share that this many further `rows` would have of all.
    pub(crate) fn share_of_new(&self, rows: usize) -> f64 {
        rows as f64 / (rows as f64 + self.all_rows() as f64)
    }
}

/// The training of one kind of network. Fields that [`Settings`](crate::Settings) also has hold
/// the value that was used; those from `epochs` on are of the kind's first member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the settings are documented in `Settings`")]
pub struct Run {
    /// What the recipe calls this kind.
    pub name: String,
    /// The sum of its members' weights in the model; 0 if it was dropped.
    pub weight: f64,
    /// Its own mean loss on the held-out rows.
    pub held_out_loss: Option<f64>,
    pub hidden: Vec<usize>,
    pub initializer: String,
    pub random_biases: bool,
    pub loss: String,
    pub optimizer: String,
    /// Of the `momentum` and `nesterov` optimizers.
    pub momentum: Option<f64>,
    pub weight_decay: Option<f64>,
    /// `None`, like the batch size, for an optimizer that takes all rows and chooses its own steps.
    pub learning_rate: Option<f64>,
    pub batch_size: Option<usize>,
    pub dropout: f64,
    /// The number of epochs that ran.
    pub epochs: usize,
    /// The epoch whose weights the member has.
    pub kept_epoch: usize,
    /// Why training ended.
    pub stop: Stop,
    /// Every epoch; of a run past 1,000, evenly spaced ones with the kept and the last.
    pub history: Vec<Epoch>,
}

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    /// Every epoch ran.
    Epochs,
    /// The loss met the goal.
    Goal,
    /// The validation loss stopped improving.
    Patience,
    /// The optimizer could gain no more.
    Converged,
    /// The time limit was reached.
    Time,
    /// [`Monitor::interrupt`](crate::Monitor::interrupt) was called.
    Interrupted,
}

impl Stop {
    pub(crate) fn of(history: &History) -> Self {
        match history.stop {
            nn_core::Stop::Epochs => Self::Epochs,
            nn_core::Stop::Goal => Self::Goal,
            nn_core::Stop::Patience => Self::Patience,
            nn_core::Stop::Converged => Self::Converged,
            nn_core::Stop::Time => Self::Time,
            _ => Self::Interrupted,
        }
    }
}

/// The mean losses of an epoch, on targets as the network sees them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Epoch {
    /// Counted from 1.
    pub epoch: usize,
    /// On the training rows.
    pub loss: f64,
    /// On held-out rows, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_loss: Option<f64>,
}

impl Epoch {
    /// Thinning keeps the history of any run far below the size that a file's header may have.
    pub(crate) fn thinned(history: &History) -> Vec<Self> {
        let last = history.epochs.len();
        let stride = last.div_ceil(1000);
        (history.epochs.iter())
            .filter(|e| {
                (e.number - 1) % stride == 0 || [history.kept_epoch, last].contains(&e.number)
            })
            .map(|e| Self { epoch: e.number, loss: e.loss, validation_loss: e.validation_loss })
            .collect()
    }
}
