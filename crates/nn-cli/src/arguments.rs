//! The command line. Doc comments here are the help text.

use std::fmt::Display;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use nn_core::kernels::Level;
use nn_core::{Activation, Initializer, Loss, Optimizer};
use nn_data::Mark;
use nn_model::{Precision, Recipe, Task};

const EXAMPLES: &str = "\
Examples:
  nn generate spirals -o spirals.csv
  nn train spirals.csv --target y
  nn predict spirals.nn spirals.csv";

/// Train a small neural network on a table, and use it
#[derive(Parser)]
#[command(name = "nn", version, after_help = EXAMPLES)]
pub struct Nn {
    #[command(subcommand)]
    pub command: Command,
    /// Use this instruction set instead of the widest, to time it
    #[arg(long, global = true, hide_short_help = true, value_name = "LEVEL", value_parser = level)]
    pub simd: Option<Level>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a synthetic data set
    Generate(Generate),
    /// Fit a model to a table
    Train(Box<Train>),
    /// Answer each row of a file or of standard input
    Predict(Predict),
    /// Score a model on rows with known answers
    Evaluate(Evaluate),
    /// Describe a model
    Inspect(Inspect),
}

#[derive(Args)]
pub struct Generate {
    /// The data set
    #[arg(ignore_case = true)]
    pub kind: Kind,
    /// How many rows [default: 1000; 100 for cubic]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=100_000_000))]
    pub rows: Option<usize>,
    /// Decides the rows [default: 0]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Write here: CSV if the name ends in .csv, and otherwise the text format
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    /// Which of three intervals a number lies in
    Intervals,
    /// The inverse of a cubic
    Cubic,
    /// Exclusive or
    Xor,
    /// Which of two spirals a point lies on
    Spirals,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Train {
    /// A CSV file with a header, or a file without one (see --inputs)
    pub data: PathBuf,
    /// Save the model here [default: DATA's stem plus .nn, never replacing a file]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub columns: Columns,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub training: Training,
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// The column to predict; repeat for several
    #[arg(long, value_name = "COLUMN", conflicts_with = "inputs")]
    pub target: Vec<String>,
    /// For a file without a header: how many of a row's values are inputs
    #[arg(long, value_name = "N", value_parser = count)]
    pub inputs: Option<usize>,
    /// How many targets follow the inputs; line breaks then carry no meaning
    #[arg(long, value_name = "N", value_parser = count, requires = "inputs", conflicts_with = "target")]
    pub outputs: Option<usize>,
    /// A column to leave out; repeat for several
    #[arg(long, value_name = "COLUMN")]
    pub ignore: Vec<String>,
    /// Whether the target holds amounts or classes [default: inferred]
    #[arg(long, ignore_case = true, value_parser = one_of(&[Task::Regression, Task::Classification]))]
    pub task: Option<Task>,
    /// Do not standardise inputs and targets
    #[arg(long)]
    pub no_scaling: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// The hidden layers' widths, or none [default: 64,64]
    #[arg(long, value_name = "WIDTHS", value_parser = widths)]
    pub hidden: Option<Widths>,
    /// One for all hidden layers, or one for each [default: relu]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', ignore_case = true, value_parser = one_of(Activation::ALL))]
    pub activation: Vec<Activation>,
    /// The last layer's activation [default: identity; softmax for classes]
    #[arg(long, value_name = "NAME", hide_possible_values = true, ignore_case = true, value_parser = one_of(Activation::ALL))]
    pub output_activation: Option<Activation>,
    /// Where weights start [default: xavier-uniform]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(Initializer::ALL))]
    pub init: Option<Initializer>,
    /// Draw biases as the weights are drawn, instead of starting at zero
    #[arg(long)]
    pub random_biases: bool,
    /// The type of the network's numbers [default: f32]
    #[arg(long, ignore_case = true, value_parser = one_of(&[Precision::F32, Precision::F64]))]
    pub precision: Option<Precision>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// What decides the settings that no flag gives
    #[arg(long, default_value_t, ignore_case = true, value_parser = one_of(&[Recipe::Plain]))]
    pub recipe: Recipe,
    /// What to minimise [default: squared; cross-entropy for classes]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(Loss::ALL))]
    pub loss: Option<Loss>,
    /// How weights move [default: adam]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(Optimizer::ALL))]
    pub optimizer: Option<Optimizer>,
    /// The size of a step [default: 0.001 for the Adam family, otherwise 0.01]
    #[arg(long, value_name = "RATE")]
    pub learning_rate: Option<f64>,
    /// For sgd, momentum and nesterov [default: 0.9 for the last two]
    #[arg(long, value_name = "SHARE")]
    pub momentum: Option<f64>,
    /// Shrinks the weights at each step; with adam, this is AdamW
    #[arg(long, value_name = "RATE")]
    pub weight_decay: Option<f64>,
    /// Rows for each step, or full [default: 32]
    #[arg(long, value_name = "N", value_parser = batch_size)]
    pub batch_size: Option<usize>,
    /// Passes over the rows [default: 20 to 1000, by the task and the number of rows]
    #[arg(long, value_name = "N", value_parser = count)]
    pub epochs: Option<usize>,
    /// Score this share of the rows, or this file, after each epoch, and keep the best weights
    #[arg(long, value_name = "SHARE|FILE")]
    pub validation: Option<PathBuf>,
    /// Stop after this many epochs without a better validation loss
    #[arg(long, value_name = "N", value_parser = count, requires = "validation")]
    pub patience: Option<usize>,
    /// Stop once the mean loss is below this
    #[arg(long, value_name = "LOSS")]
    pub goal: Option<f64>,
    /// Decides the first weights, the shuffling and the validation rows
    #[arg(long, default_value_t)]
    pub seed: u64,
    /// The most threads to use; the model is the same [default: all cores]
    #[arg(long, value_name = "N", value_parser = count)]
    pub threads: Option<usize>,
}

#[derive(Args)]
pub struct Predict {
    /// A file that `nn train` wrote
    pub model: PathBuf,
    /// Rows laid out as in training, with or without targets [default: standard input]
    pub data: Option<PathBuf>,
    /// Write the answers here
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Add the probability of each class
    #[arg(long)]
    pub probabilities: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Evaluate {
    /// A file that `nn train` wrote
    pub model: PathBuf,
    /// Rows laid out as in training
    pub data: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Reading {
    /// The decimal mark in numbers such as 1.234 and 1,234 [default: as other cells show]
    #[arg(long, value_name = "MARK", ignore_case = true, value_parser = mark())]
    pub decimal: Option<Mark>,
}

#[derive(Args)]
pub struct Inspect {
    /// A file that `nn train` wrote
    pub model: PathBuf,
    /// Print the whole description as JSON
    #[arg(long)]
    pub json: bool,
}

/// clap would take a bare `Vec` for a repeated flag.
#[derive(Clone)]
pub struct Widths(pub Vec<usize>);

/// Takes the values by the names that they display, and lists those in the help.
fn one_of<T: Copy + Display + Send + Sync>(all: &'static [T]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(T::to_string)).map(|name| {
        let named = all.iter().find(|value| value.to_string().eq_ignore_ascii_case(&name));
        *named.expect("clap lets only the listed names through")
    })
}

fn mark() -> impl TypedValueParser<Value = Mark> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|name| if name.eq_ignore_ascii_case("point") { Mark::Point } else { Mark::Comma })
}

fn count(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&n| n > 0).ok_or("expected a whole number from 1".into())
}

fn batch_size(text: &str) -> Result<usize, String> {
    if text == "full" { Ok(usize::MAX) } else { count(text).map_err(|error| error + ", or `full`") }
}

fn widths(text: &str) -> Result<Widths, &'static str> {
    let widths = match text {
        "none" => Ok(Vec::new()),
        _ => text.split(',').map(count).collect(),
    };
    widths.map(Widths).or(Err("expected widths such as `32,32`, or `none`"))
}

fn level(name: &str) -> Result<Level, String> {
    let level = Level::available().find(|level| level.name().eq_ignore_ascii_case(name));
    level.ok_or_else(|| format!("this processor has {:?}", Vec::from_iter(Level::available())))
}
