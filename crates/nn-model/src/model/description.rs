//! Everything about a model but its networks, as the model file holds it.

use std::fmt::Display;
use std::str::FromStr;

use nn_core::{Activation, Loss};
use nn_data::Format;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use super::record::{Epoch, Run, ScenarioScore, Stop, Training};
use crate::encode::Derived;
use crate::encode::features::Features;
pub use crate::encode::scale::Scale;
pub use crate::encode::{
    Category, Cycle, Encoder, Encoding, Field, Input, Level, Number, NumberAndWord, Unused,
};
pub use crate::target::decision::Decision;
pub use crate::target::domain::Domain;
pub use crate::target::interval::ErrorQuantiles;
pub use crate::target::link::Link;
pub use crate::target::{Decoding, Target};
pub use crate::validation::scenario::Scenario;
use crate::{Precision, Result, Task};

/// Everything about a model but its networks. With `x` the features of a row,
///
/// ```text
/// outputs = activation(bias + the sum of weight link(member(x)) over the members)
/// ```
///
/// Each target [decodes](Decoding) its output. That is multiplied by the row's
/// [exposure](Schema::exposure), if the model has one, and cut off at the ends of its [`Domain`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// The columns.
    #[serde(flatten)]
    pub schema: Schema,
    /// The type of the networks' numbers.
    pub precision: Precision,
    /// The weight of each member.
    pub weights: Vec<f64>,
    /// The link of each member.
    pub links: Vec<Link>,
    /// One for each output.
    pub bias: Vec<f64>,
    /// Follows the members' sum. Their own last layers have none.
    #[serde(serialize_with = "to_name", deserialize_with = "from_name")]
    pub activation: Activation,
    /// What the members were weighed by.
    #[serde(serialize_with = "to_name", deserialize_with = "from_name")]
    pub loss: Loss,
    /// The training rows' mean of each target, or their share of each class.
    pub guess: Vec<f64>,
    /// How probabilities choose a label.
    pub decision: Decision,
    /// For regression that held rows out, how far off the answers were.
    pub intervals: Option<ErrorQuantiles>,
    /// How the model came to be.
    pub training: Training,
}

/// The columns of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// How the training file was laid out.
    pub layout: Layout,
    /// Every column of that file but the targets, in its order.
    pub inputs: Vec<Input>,
    /// Columns of numbers, or one column of classes.
    pub targets: Vec<Target>,
    #[serde(skip)]
    pub(crate) features: Derived<Features>,
}

impl Schema {
    /// The class labels, in the order of their probabilities; `None` for regression.
    pub fn labels(&self) -> Option<&[String]> {
        match &self.targets.first()?.decoding {
            Decoding::Classes { labels } => Some(labels),
            _ => None,
        }
    }

    /// The inputs that the model reads.
    pub fn used_inputs(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().filter(|input| input.is_used())
    }

    /// What it reads from them, in order.
    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.inputs.iter().flat_map(Input::fields)
    }

    /// The column that answers are proportional to, if any, and its place among the
    /// [fields](Self::fields). A missing cell takes its fill.
    pub fn exposure(&self) -> Option<(usize, &Number)> {
        let place = self.features().exposure?;
        let Encoder::Number(number) = self.fields().nth(place)?.encoder else { return None };
        Some((place, number))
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

fn to_name<S: Serializer>(part: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(part)
}

fn from_name<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<T, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}
