//! What a user may ask of training.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use nn_core::{Activation, Initializer, Loss, Optimizer, Schedule};
use nn_data::Table;
use serde::{Deserialize, Serialize};

use crate::{Device, LabelOptions, Model};

/// What to learn, and how. The recipe decides whatever is `None` or empty. Later releases
/// may add fields, so end the list with `..Settings::new(targets)`.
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
    /// Inputs whose cells are names, as typed, whatever they look like.
    pub categorical: Vec<String>,
    /// Inputs whose cells are numbers or dates, whatever they look like.
    pub numeric: Vec<String>,
    /// The column that says how much each row counts in training.
    pub weights: Option<String>,
    /// The column that answers are proportional to, such as years insured. The networks learn a rate
    /// per unit of it, under the Poisson loss unless another is set.
    pub exposure: Option<String>,
    /// Whether the target holds amounts or classes.
    pub task: Option<Task>,
    /// How probabilities choose a label.
    pub labels: LabelOptions,
    /// Who decides the rest.
    pub recipe: Recipe,
    /// A model to train further. It fixes the columns, the networks' shapes and the recipe.
    pub start: Option<Box<Model>>,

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
    /// Gives the networks inputs and targets as they are, instead of standardised.
    pub no_scaling: bool,
    /// The most bins for a column of numbers.
    pub bins: Option<usize>,
    /// The type of the networks' numbers.
    pub precision: Option<Precision>,
    /// The most weights and biases in all members together.
    pub max_parameters: Option<usize>,

    /// What to minimise. Squared error lets answers take any value, whatever the targets were.
    pub loss: Option<Loss>,
    /// How parameters move.
    pub optimizer: Option<Method>,
    /// The size of the optimizer's steps.
    pub learning_rate: Option<f64>,
    /// How that size changes.
    pub schedule: Option<Schedule>,
    /// Rows for each step; `usize::MAX` takes them all.
    pub batch_size: Option<usize>,
    /// The most passes over the rows.
    pub epochs: Option<usize>,
    /// The share of hidden units that each row trains without.
    pub dropout: Option<f64>,
    /// The share of each weight that a step at rate 1 takes away; for a second-order method, the
    /// penalty on the squared weights.
    pub weight_decay: Option<f64>,
    /// The longest gradient.
    pub clip: Option<f64>,

    /// Rows to hold out of training, to score the model on.
    pub validation: Option<Validation>,
    /// Holds out each of this many folds in turn, however large the table.
    pub folds: Option<usize>,
    /// Keeps rows that agree in this column on one side of the split. It is not an input.
    pub group_by: Option<String>,
    /// Holds out the rows that come last in this column of dates or numbers.
    pub order_by: Option<String>,
    /// Stops after this many epochs without a better validation loss.
    pub patience: Option<usize>,
    /// Stops once the mean loss is below this, on the validation rows if there are any.
    pub goal: Option<f64>,
    /// About the longest that training may take. If it binds, the model depends on the machine.
    pub time_limit: Option<Duration>,
    /// For `plain`: where to keep the state of the run, so that it can be resumed.
    pub checkpoints: Option<Checkpoints>,
    /// For `plain`: a checkpoint to go on from, exactly, given the same table and settings. Only
    /// the epochs (unless the schedule spans them) and the conditions for stopping may change.
    pub resume: Option<PathBuf>,
    /// Decides the first weights, the shuffling and the validation rows.
    pub seed: u64,
    /// The most threads to use. It does not change the model.
    pub threads: Option<usize>,
    /// Where gradient descent runs.
    pub device: Device,
}

impl Settings {
    /// Predicts these columns, and leaves the rest to the default recipe.
    pub fn new(targets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { targets: targets.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Whether something is set that only gradient descent can honour.
    pub(crate) fn needs_descent(&self) -> bool {
        [self.learning_rate, self.dropout, self.clip].iter().any(Option::is_some)
            || self.batch_size.is_some()
            || self.schedule.is_some()
    }

    /// Whether the optimizer is set to one that takes all rows and chooses its own steps.
    pub(crate) fn is_second_order(&self) -> bool {
        matches!(self.optimizer, Some(Method::LevenbergMarquardt | Method::Lbfgs))
    }

    /// The recipe in force.
    pub(crate) fn recipe(&self) -> Recipe {
        self.start.as_ref().map_or(self.recipe, |model| model.description.training.recipe)
    }
}

/// When and where to write checkpoints.
#[derive(Clone, Debug)]
pub struct Checkpoints {
    /// The file, which each checkpoint replaces atomically.
    pub path: PathBuf,
    /// The least time between two. One is also written when the run ends or is interrupted.
    pub every: Duration,
}

/// Where validation rows come from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Validation {
    /// This share of the rows: the same share of each class, or the latest.
    Share(f64),
    /// Another table with the same columns.
    Table(Box<Table>),
}

/// How parameters move.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// A step for each batch.
    Descent(Optimizer),
    /// [`nn_core::LevenbergMarquardt`], for small networks under squared error.
    LevenbergMarquardt,
    /// [`nn_core::Lbfgs`].
    Lbfgs,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Descent(optimizer) => optimizer.name(),
            Self::LevenbergMarquardt => "lm",
            Self::Lbfgs => "lbfgs",
        })
    }
}

/// A way to decide the settings that were left open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Recipe {
    /// Tries several kinds of network, and blends them by their errors on held-out rows.
    #[default]
    Auto,
    /// One network, at a constant learning rate, with no validation unless asked.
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
    /// For training on a GPU: products take `f16` factors, and the model is in `f32`.
    #[serde(skip_deserializing)]
    F16,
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
