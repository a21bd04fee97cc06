//! The command line. Doc comments here are the help text.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use nn_core::kernels::Level;
use nn_core::{Activation, Initializer, Loss, Optimizer, Schedule};
use nn_data::{DateOrder, Format, Mark, Options};
use nn_model::{Device, Method, Precision, Recipe, Task};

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
    /// A CSV file, a workbook or FANN data; - is standard input
    pub data: PathBuf,
    /// Save the model here [default: DATA's stem plus .nn, never replacing a file]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Train this model further, on the new rows
    #[arg(long = "continue", value_name = "MODEL", conflicts_with_all = ["inputs", "recipe"])]
    pub start: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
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
    /// A column whose cells are names, whatever they look like; repeat for several
    #[arg(long, value_name = "COLUMN")]
    pub categorical: Vec<String>,
    /// A column whose cells are numbers, whatever they look like; repeat for several
    #[arg(long, value_name = "COLUMN")]
    pub numeric: Vec<String>,
    /// The column that says how much each row counts
    #[arg(long, value_name = "COLUMN")]
    pub weights: Option<String>,
    /// Whether the target holds amounts or classes [default: inferred]
    #[arg(long, ignore_case = true, value_parser = one_of(&[Task::Regression, Task::Classification]))]
    pub task: Option<Task>,
    /// Do not standardise inputs and targets
    #[arg(long)]
    pub no_scaling: bool,
    /// The most bins for a column of numbers; 0 for none
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(0..=1000))]
    pub bins: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Classes")]
pub struct Classes {
    /// Of two classes, the one to find [default: 1 or true, or else the rarer]
    #[arg(long, value_name = "LABEL")]
    pub positive: Option<String>,
    /// The probability above which that class is answered [default: 0.5]
    #[arg(long, value_name = "P")]
    pub threshold: Option<f64>,
    /// Answer as if every class were equally common; probabilities stay true
    #[arg(long, conflicts_with = "threshold")]
    pub balance: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Validation")]
pub struct Split {
    /// Hold out this share of the rows, or score on this file [default: 5 folds; none for plain]
    #[arg(long, value_name = "SHARE|FILE")]
    pub validation: Option<PathBuf>,
    /// Keep rows that agree in this column on one side of the split
    #[arg(long, value_name = "COLUMN", conflicts_with = "order_by")]
    pub group_by: Option<String>,
    /// Hold out the rows that come last in this column of dates or numbers
    #[arg(long, value_name = "COLUMN")]
    pub order_by: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// The hidden layers' widths, such as 64,64, or none
    #[arg(long, value_name = "WIDTHS", value_parser = widths)]
    pub hidden: Option<Widths>,
    /// One for all hidden layers, or one for each
    #[arg(long, value_name = "NAMES", value_delimiter = ',', ignore_case = true, value_parser = one_of(Activation::ALL))]
    pub activation: Vec<Activation>,
    /// The last layer's activation [default: identity; softmax for classes]
    #[arg(long, value_name = "NAME", hide_possible_values = true, ignore_case = true, value_parser = one_of(Activation::ALL))]
    pub output_activation: Option<Activation>,
    /// Where weights start
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(Initializer::ALL))]
    pub init: Option<Initializer>,
    /// Draw biases as the weights are drawn, instead of starting at zero
    #[arg(long)]
    pub random_biases: bool,
    /// The type of the network's numbers; f16 needs --device gpu
    #[arg(long, ignore_case = true, value_parser = one_of(&[Precision::F16, Precision::F32, Precision::F64]))]
    pub precision: Option<Precision>,
    /// The most weights and biases in the whole model
    #[arg(long, value_name = "N", value_parser = count)]
    pub max_parameters: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// What decides the settings that no flag gives
    #[arg(long, default_value_t, ignore_case = true, value_parser = one_of(&[Recipe::Auto, Recipe::Plain]))]
    pub recipe: Recipe,
    /// What to minimise [default: squared; cross-entropy for classes]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(Loss::ALL))]
    pub loss: Option<Loss>,
    /// How weights move
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = optimizer())]
    pub optimizer: Option<NamedOptimizer>,
    /// The size of a step
    #[arg(long, value_name = "RATE")]
    pub learning_rate: Option<f64>,
    /// How that size changes: constant, cosine[:WARM_UP] or step:EPOCHS[:FACTOR]
    #[arg(long, value_name = "NAME", value_parser = schedule)]
    pub schedule: Option<Schedule>,
    /// For sgd, momentum and nesterov [default: 0.9 for the last two]
    #[arg(long, value_name = "SHARE")]
    pub momentum: Option<f64>,
    /// Shrinks the weights at each step [default: 0.01 for adamw]
    #[arg(long, value_name = "RATE")]
    pub weight_decay: Option<f64>,
    /// The share of hidden units that each row trains without
    #[arg(long, value_name = "SHARE")]
    pub dropout: Option<f64>,
    /// Shorten each gradient to at most this length
    #[arg(long, value_name = "NORM")]
    pub clip: Option<f64>,
    /// Rows for each step, or full
    #[arg(long, value_name = "N", value_parser = batch_size)]
    pub batch_size: Option<usize>,
    /// Passes over the rows
    #[arg(long, value_name = "N", value_parser = count)]
    pub epochs: Option<usize>,
    /// Stop after this many epochs without a better validation loss
    #[arg(long, value_name = "N", value_parser = count)]
    pub patience: Option<usize>,
    /// Stop once the mean loss is below this
    #[arg(long, value_name = "LOSS")]
    pub goal: Option<f64>,
    /// End training within about this time, such as 90, 30s, 5m or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub time_limit: Option<Duration>,
    /// Decides the first weights, the shuffling and the validation rows
    #[arg(long, default_value_t)]
    pub seed: u64,
    /// The most threads to use; the model is the same [default: all cores]
    #[arg(long, value_name = "N", value_parser = count)]
    pub threads: Option<usize>,
    #[command(flatten)]
    pub on: On,
}

#[derive(Args)]
pub struct On {
    /// What computes the networks; gpu needs a build with the feature `gpu`
    #[arg(long, default_value_t, ignore_case = true, value_parser = one_of(&[Device::Cpu, Device::Gpu]))]
    pub device: Device,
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
    /// Add an interval that holds the truth for this share of rows, such as 0.9
    #[arg(long, value_name = "SHARE")]
    pub interval: Option<f64>,
    /// Copy this column into the output, as typed; repeat for several
    #[arg(long, value_name = "COLUMN")]
    pub keep: Vec<String>,
    #[command(flatten)]
    pub on: On,
    #[command(flatten)]
    pub classes: Classes,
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
    pub on: On,
    #[command(flatten)]
    pub classes: Classes,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The decimal mark in numbers such as 1.234 and 1,234 [default: as other cells show]
    #[arg(long, value_name = "MARK", ignore_case = true, value_parser = mark())]
    pub decimal: Option<Mark>,
    /// The order in dates such as 03/04/2024 [default: as other cells show]
    #[arg(long, value_name = "ORDER", ignore_case = true, value_parser = date_order())]
    pub date_order: Option<DateOrder>,
    /// The text's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// A workbook's sheet, by name or number
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl Reading {
    pub fn options(&self, format: Format) -> Options {
        let (encoding, sheet) = (self.encoding.clone(), self.sheet.clone());
        Options {
            decimal: self.decimal,
            date_order: self.date_order,
            encoding,
            sheet,
            ..format.into()
        }
    }
}

impl Classes {
    pub fn choice(&self) -> nn_model::Choice {
        let Self { ref positive, threshold, balance } = *self;
        nn_model::Choice { positive: positive.clone(), threshold, balance }
    }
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

fn date_order() -> impl TypedValueParser<Value = DateOrder> {
    PossibleValuesParser::new(["dmy", "mdy", "ymd"]).map(|name| match &*name.to_lowercase() {
        "dmy" => DateOrder::Dmy,
        "mdy" => DateOrder::Mdy,
        _ => DateOrder::Ymd,
    })
}

/// A method, and the weight decay that its name implies.
pub type NamedOptimizer = (Method, Option<f64>);

fn optimizer() -> impl TypedValueParser<Value = NamedOptimizer> {
    let names = Optimizer::ALL.iter().map(Optimizer::name).chain(["adamw", "lm", "lbfgs"]);
    PossibleValuesParser::new(names).map(|name| match &*name.to_lowercase() {
        "adamw" => (Method::Descent(Optimizer::ADAM), Some(0.01)),
        "lm" => (Method::LevenbergMarquardt, None),
        "lbfgs" => (Method::Lbfgs, None),
        name => {
            (Method::Descent(name.parse().expect("clap lets only the listed names through")), None)
        }
    })
}

fn schedule(text: &str) -> Result<Schedule, &'static str> {
    let step = |epochs: &str, factor: &str| {
        Some(Schedule::Step { epochs: epochs.parse().ok()?, factor: factor.parse().ok()? })
    };
    let schedule = match Vec::from_iter(text.to_lowercase().split(':'))[..] {
        ["constant"] => Some(Schedule::Constant),
        ["cosine"] => Some(Schedule::Cosine { warm_up: 0.05 }),
        ["cosine", share] => share.parse().ok().map(|warm_up| Schedule::Cosine { warm_up }),
        ["step", epochs] => step(epochs, "0.1"),
        ["step", epochs, factor] => step(epochs, factor),
        _ => None,
    };
    schedule.ok_or("expected one such as `constant`, `cosine`, `cosine:0.1` or `step:30:0.5`")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let mut units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)].into_iter();
    let seconds = units
        .find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|time| !time.is_zero())
        .ok_or("expected a time such as `90`, `30s`, `5m` or `2h`")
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
