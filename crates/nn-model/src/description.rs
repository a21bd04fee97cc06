//! Everything about a model but its weights, as the model file holds it.

use nn_core::{Activation, History};
use nn_data::Format;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Column, Encoding, Precision, Recipe, Task};

/// Everything about a model but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// How the training file was laid out.
    pub layout: Layout,
    /// The input columns, in the order that the networks take them.
    pub inputs: Vec<Column>,
    /// The target columns: numbers, or one column of classes.
    pub targets: Vec<Column>,
    /// The type of the networks' numbers.
    pub precision: Precision,
    /// The layers of each member network.
    pub members: Vec<Vec<Layer>>,
    /// How the model came to be.
    pub training: Training,
}

impl Description {
    /// The class labels, in the order of their probabilities; `None` for regression.
    pub fn labels(&self) -> Option<&[String]> {
        match &self.targets.first()?.encoding {
            Encoding::Classes { labels } => Some(labels),
            _ => None,
        }
    }

    /// What kind of answer the model gives.
    pub fn task(&self) -> Task {
        if self.labels().is_some() { Task::Classification } else { Task::Regression }
    }
}

/// How a file is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "format", rename_all = "lowercase")]
pub enum Layout {
    /// With a header.
    Csv,
    /// The text format.
    Text {
        /// The number of inputs in a row.
        inputs: usize,
        /// The number of values after them.
        outputs: usize,
        /// Whether each line is a row, or else line breaks carry no meaning.
        lines: bool,
    },
}

/// The shape of a dense layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    /// The number of values in.
    pub inputs: usize,
    /// The number of values out.
    pub outputs: usize,
    /// The function that follows the weighted sums.
    #[serde(serialize_with = "to_name", deserialize_with = "from_name")]
    pub activation: Activation,
}

fn to_name<S: Serializer>(activation: &Activation, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(activation.name())
}

fn from_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Activation, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

impl Layout {
    pub(crate) fn of(header: &nn_data::Header) -> Self {
        match header.format() {
            Format::Csv => Self::Csv,
            Format::Text { inputs, outputs } => Self::Text {
                inputs,
                outputs: header.names().len() - inputs,
                lines: outputs.is_none(),
            },
        }
    }
}

/// The record of a training run. It holds no time or thread count, so a seed decides every byte.
/// Fields that [`Settings`](crate::Settings) also has hold the value that was used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the settings are documented in `Settings`")]
pub struct Training {
    pub recipe: Recipe,
    /// The number of rows trained on.
    pub rows: usize,
    /// The number of rows validated on.
    pub validation_rows: usize,
    pub initializer: String,
    pub random_biases: bool,
    pub loss: String,
    pub optimizer: String,
    /// Of the `momentum` and `nesterov` optimizers.
    pub momentum: Option<f64>,
    /// Decoupled weight decay.
    pub weight_decay: Option<f64>,
    pub learning_rate: f64,
    pub batch_size: usize,
    pub seed: u64,
    /// The number of epochs that ran.
    pub epochs: usize,
    /// The epoch whose weights the model has.
    pub kept_epoch: usize,
    /// Why training ended.
    pub stop: Stop,
    /// Every epoch; of a run past 10,000, evenly spaced ones with the kept and the last.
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
}

impl Stop {
    pub(crate) fn of(history: &History) -> Self {
        match history.stop {
            nn_core::Stop::Goal => Self::Goal,
            nn_core::Stop::Patience => Self::Patience,
            _ => Self::Epochs,
        }
    }
}

/// The mean losses of an epoch, on targets as the network sees them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// Counted from 1.
    pub epoch: usize,
    /// On the training rows.
    pub loss: f64,
    /// On the validation rows, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_loss: Option<f64>,
}

impl Epoch {
    /// Thinning keeps the history of any run far below the size that a file's header may have.
    pub(crate) fn thinned(history: &History) -> Vec<Self> {
        let last = history.epochs.len();
        let stride = last.div_ceil(10_000);
        (history.epochs.iter())
            .filter(|e| {
                (e.number - 1) % stride == 0 || [history.kept_epoch, last].contains(&e.number)
            })
            .map(|e| Self { epoch: e.number, loss: e.loss, validation_loss: e.validation_loss })
            .collect()
    }
}
