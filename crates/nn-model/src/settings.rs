//! What a user may ask of training.

use std::fmt;

use nn_core::{Activation, Initializer, Loss, Optimizer};
use nn_data::Table;
use serde::{Deserialize, Serialize};

/// What to learn, and how. The recipe decides whatever is `None` or empty.
///
/// ```
/// use nn_model::{Settings, Validation};
///
/// let settings = Settings {
///     hidden: Some(vec![32, 32]),
///     validation: Some(Validation::Share(0.2)),
///     ..Settings::new(["price"])
/// };
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The columns to predict. In the text format, none means all those after the inputs.
    pub targets: Vec<String>,
    /// Columns that are neither inputs nor targets.
    pub ignore: Vec<String>,
    /// Whether the target holds amounts or classes.
    pub task: Option<Task>,
    /// Who decides the rest.
    pub recipe: Recipe,
    /// The widths of the hidden layers, of which there may be none.
    pub hidden: Option<Vec<usize>>,
    /// One activation for all hidden layers, or one for each.
    pub activations: Vec<Activation>,
    /// The last layer's activation.
    pub output_activation: Option<Activation>,
    /// Where weights start.
    pub initializer: Option<Initializer>,
    /// Draws biases as the weights are drawn, instead of starting them at zero.
    pub random_biases: bool,
    /// Gives the network inputs and targets as they are, instead of standardised.
    pub no_scaling: bool,
    /// The type of the network's numbers.
    pub precision: Option<Precision>,
    /// What to minimise.
    pub loss: Option<Loss>,
    /// How parameters move.
    pub optimizer: Option<Optimizer>,
    /// Decoupled weight decay.
    pub weight_decay: Option<f64>,
    /// The size of the optimizer's steps.
    pub learning_rate: Option<f64>,
    /// Rows for each step; `usize::MAX` takes them all.
    pub batch_size: Option<usize>,
    /// The most passes over the rows.
    pub epochs: Option<usize>,
    /// Rows to score after each epoch. The model keeps the weights that scored best.
    pub validation: Option<Validation>,
    /// Stops after this many epochs without a better validation loss.
    pub patience: Option<usize>,
    /// Stops once the mean loss is below this, on the validation rows if there are any.
    pub goal: Option<f64>,
    /// Decides the first weights, the shuffling and the validation rows.
    pub seed: u64,
    /// The most threads to use. It does not change the model.
    pub threads: Option<usize>,
}

impl Settings {
    /// Predicts these columns, and leaves the rest to the default recipe.
    pub fn new(targets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { targets: targets.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// Where validation rows come from.
#[derive(Clone, Debug)]
pub enum Validation {
    /// This share of the rows, at random; the same share of each class.
    Share(f64),
    /// Another table with the same columns.
    Table(Box<Table>),
}

/// A way to decide the settings that were left open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recipe {
    /// One network, at a constant learning rate, with no validation unless asked.
    #[default]
    Plain,
}

/// What kind of answer a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// A number for each target.
    Regression,
    /// One of the target's labels.
    Classification,
}

/// The type of a network's numbers. Scaling is always in `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// About 7 digits.
    F32,
    /// About 16 digits, at half the speed.
    F64,
}

/// Displays enums by the names that they have in files.
macro_rules! display_as_serialized {
    ($($kind:ty),*) => {$(
        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_serialized!(Recipe, Task, Precision);
