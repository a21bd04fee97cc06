//! The flags of `nn train`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use nn_core::{Activation, Initializer, Loss, Schedule};
use nn_model::{Precision, Recipe, Task};

use super::parsers::*;
use super::{Classes, Hardware, Reading};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Train {
    /// CSV, Parquet, Arrow, a workbook, ARFF or FANN data; - is standard input
    pub data: PathBuf,
    /// Save the model here [default: DATA's stem plus .nn]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Train this model further, on the new rows
    #[arg(long = "continue", value_name = "MODEL", conflicts_with_all = ["inputs", "recipe"])]
    pub start: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    /// Write an HTML page of scores, plots and the worst rows
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub columns: Columns,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub classes: Classes,
    #[command(flatten)]
    pub split: Split,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub training: Training,
    #[command(flatten)]
    pub checkpoints: Checkpoints,
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// The column to predict; repeat for several, or give a pattern
    #[arg(long, value_name = "COLUMN", conflicts_with = "inputs")]
    pub target: Vec<String>,
    /// For a file without a header: how many of a row's values are inputs
    #[arg(long, value_name = "N", value_parser = count)]
    pub inputs: Option<usize>,
    /// How many targets follow the inputs; line breaks then carry no meaning
    #[arg(long, hide_short_help = true, value_name = "N", value_parser = count, requires = "inputs", conflicts_with = "target")]
    pub outputs: Option<usize>,
    /// A column to leave out, or a pattern such as 'raw_*'; repeat for several
    #[arg(long, value_name = "COLUMN")]
    pub ignore: Vec<String>,
    /// A column or pattern whose cells are names, whatever they look like; repeat for several
    #[arg(long, hide_short_help = true, value_name = "COLUMN")]
    pub categorical: Vec<String>,
    /// A column or pattern whose cells are numbers, whatever they look like; repeat for several
    #[arg(long, hide_short_help = true, value_name = "COLUMN")]
    pub numeric: Vec<String>,
    /// The column that says how much each row counts
    #[arg(long, hide_short_help = true, value_name = "COLUMN")]
    pub weights: Option<String>,
    /// The column that the target is proportional to, such as years insured
    #[arg(long, hide_short_help = true, value_name = "COLUMN")]
    pub exposure: Option<String>,
    /// Whether the target holds amounts or classes [default: inferred]
    #[arg(long, ignore_case = true, value_parser = one_of(&[Task::Regression, Task::Classification]))]
    pub task: Option<Task>,
    /// Do not standardise inputs and targets
    #[arg(long, hide_short_help = true)]
    pub no_scaling: bool,
    /// The most bins for a column of numbers; 0 for none
    #[arg(long, hide_short_help = true, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(0..=1000))]
    pub bins: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Validation")]
pub struct Split {
    /// Hold out this share of the rows, or score on this file [default: 5 folds; none for plain]
    #[arg(long, value_name = "SHARE|FILE")]
    pub validation: Option<PathBuf>,
    /// Hold out each of this many folds in turn, however large the table
    #[arg(long, hide_short_help = true, value_name = "N", value_parser = count, conflicts_with = "validation")]
    pub folds: Option<usize>,
    /// Keep rows that agree in this column on one side of the split
    #[arg(long, hide_short_help = true, value_name = "COLUMN", conflicts_with = "order_by")]
    pub group_by: Option<String>,
    /// Hold out the rows that come last in this column of dates or numbers
    #[arg(long, value_name = "COLUMN")]
    pub order_by: Option<String>,
    /// Write each row's held-out answer here: Parquet if the name ends in .parquet, and otherwise text
    #[arg(long, hide_short_help = true, value_name = "FILE")]
    pub save_held_out: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// The hidden layers' widths, such as 64,64, or none
    #[arg(long, value_name = "WIDTHS", value_parser = widths)]
    pub hidden: Option<Widths>,
    /// One for all hidden layers, or one for each
    #[arg(long, hide_short_help = true, value_name = "NAMES", value_delimiter = ',', ignore_case = true, value_parser = one_of(Activation::ALL))]
    pub activation: Vec<Activation>,
    /// The last layer's activation [default: identity; softmax for classes]
    #[arg(long, hide_short_help = true, value_name = "NAME", hide_possible_values = true, ignore_case = true, value_parser = one_of(Activation::ALL))]
    pub output_activation: Option<Activation>,
    /// Where weights start
    #[arg(long, hide_short_help = true, value_name = "NAME", ignore_case = true, value_parser = one_of(Initializer::ALL))]
    pub init: Option<Initializer>,
    /// Draw biases as the weights are drawn, instead of starting at zero
    #[arg(long, hide_short_help = true)]
    pub random_biases: bool,
    /// The type of the network's numbers; f16 needs --device gpu
    #[arg(long, hide_short_help = true, ignore_case = true, value_parser = one_of(&[Precision::F16, Precision::F32, Precision::F64]))]
    pub precision: Option<Precision>,
    /// The most weights and biases in the whole model
    #[arg(long, hide_short_help = true, value_name = "N", value_parser = count)]
    pub max_parameters: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// What decides the settings that no flag gives
    #[arg(long, default_value_t, ignore_case = true, value_parser = one_of(&[Recipe::Auto, Recipe::Plain]))]
    pub recipe: Recipe,
    /// What to minimise: squared, summed-squared, absolute, huber, poisson, tweedie, quantile:Q,
    /// cross-entropy or binary-cross-entropy [default: as suits the target]
    #[arg(long, hide_short_help = true, value_name = "NAME")]
    pub loss: Option<Loss>,
    /// How weights move
    #[arg(long, hide_short_help = true, value_name = "NAME", ignore_case = true, value_parser = optimizer())]
    pub optimizer: Option<NamedOptimizer>,
    /// The size of a step
    #[arg(long, hide_short_help = true, value_name = "RATE")]
    pub learning_rate: Option<f64>,
    /// How that size changes: constant, cosine, cosine:WARM_UP, step:EPOCHS or step:EPOCHS:FACTOR
    #[arg(long, hide_short_help = true, value_name = "NAME", value_parser = schedule)]
    pub schedule: Option<Schedule>,
    /// For sgd, momentum and nesterov [default: 0.9 for the last two]
    #[arg(long, hide_short_help = true, value_name = "SHARE")]
    pub momentum: Option<f64>,
    /// Shrinks the weights at each step [default: 0.01 for adamw]
    #[arg(long, hide_short_help = true, value_name = "RATE")]
    pub weight_decay: Option<f64>,
    /// The share of hidden units that each row trains without
    #[arg(long, hide_short_help = true, value_name = "SHARE")]
    pub dropout: Option<f64>,
    /// Shorten each gradient to at most this length
    #[arg(long, hide_short_help = true, value_name = "NORM")]
    pub clip: Option<f64>,
    /// Rows for each step, or full
    #[arg(long, hide_short_help = true, value_name = "N", value_parser = batch_size)]
    pub batch_size: Option<usize>,
    /// Passes over the rows
    #[arg(long, value_name = "N", value_parser = count)]
    pub epochs: Option<usize>,
    /// Stop after this many epochs without a better validation loss
    #[arg(long, hide_short_help = true, value_name = "N", value_parser = count)]
    pub patience: Option<usize>,
    /// Stop once the mean loss is below this
    #[arg(long, hide_short_help = true, value_name = "LOSS")]
    pub goal: Option<f64>,
    /// End training within about this time, such as 90, 30s, 5m or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub time_limit: Option<Duration>,
    /// Decides the first weights, the shuffling and the validation rows
    #[arg(long, default_value_t)]
    pub seed: u64,
    #[command(flatten)]
    pub hardware: Hardware,
}

#[derive(Args)]
#[command(next_help_heading = "Checkpoints (for --recipe plain)")]
pub struct Checkpoints {
    /// Keep the state of the run in this file
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, hide_short_help = true, value_name = "TIME", default_value = "1m", value_parser = duration, requires = "checkpoint")]
    pub checkpoint_every: Duration,
    /// Go on from the --checkpoint file, as if the run had never stopped
    #[arg(long, requires = "checkpoint")]
    pub resume: bool,
}
