//! The command line. Doc comments on commands and flags are the help text.

mod examples;
mod parsers;
mod shared;
mod train;

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use nn_core::kernels::Level;
use nn_model::Precision;

use self::parsers::{count, level, one_of};
pub use self::shared::{Classes, Hardware, Reading};
pub use self::train::{Split, Train, Training};

/// Train a small neural network on a table, and use it
#[derive(Parser)]
#[command(name = "nn", version, after_help = examples::NN, max_term_width = 100)]
pub struct Nn {
    #[command(subcommand)]
    pub command: Command,
    /// Say nothing on standard error but warnings and errors
    #[arg(short, long, global = true, display_order = 900)]
    pub quiet: bool,
    /// Use this instruction set instead of the widest, to time it
    #[arg(long, global = true, display_order = 901, hide_short_help = true, value_name = "LEVEL", value_parser = level)]
    pub simd: Option<Level>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a synthetic data set
    #[command(after_help = examples::GENERATE)]
    Generate(Generate),
    /// Fit a model to a table
    #[command(after_help = examples::TRAIN)]
    Train(Box<Train>),
    /// Answer each row of a file or of standard input
    #[command(after_help = examples::PREDICT)]
    Predict(Predict),
    /// Score a model on rows with known answers
    #[command(after_help = examples::EVALUATE)]
    Evaluate(Evaluate),
    /// Show a model's columns, layers and history
    #[command(after_help = examples::INSPECT)]
    Inspect(Inspect),
    /// Write a model as C, Rust or ONNX
    #[command(after_help = examples::EXPORT)]
    Export(Export),
    /// Print a script that lets a shell complete nn's commands and flags
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// The shell that will read it
        #[arg(ignore_case = true)]
        shell: Shell,
    },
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
    Intervals,
    Cubic,
    Xor,
    Spirals,
}

#[derive(Args)]
pub struct Predict {
    /// A file that `nn train` wrote
    pub model: PathBuf,
    /// Rows laid out as in training, with or without targets [default: standard input]
    pub data: Option<PathBuf>,
    /// Write the answers here: Parquet if the name ends in .parquet, and otherwise text
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Add the probability of each class
    #[arg(long)]
    pub probabilities: bool,
    /// Add an interval that holds the truth for this share of rows, such as 0.9
    #[arg(long, value_name = "SHARE")]
    pub interval: Option<f64>,
    /// Add a baseline and each input's effect, which add up to the answer or its log odds
    #[arg(long)]
    pub explain: bool,
    /// Add the answer's derivative by each input of numbers
    #[arg(long)]
    pub derivatives: bool,
    /// Add whether every input is within what training saw
    #[arg(long)]
    pub in_range: bool,
    /// Copy this column, or a pattern such as 'id_*', into the output; repeat for several
    #[arg(long, value_name = "COLUMN")]
    pub keep: Vec<String>,
    #[command(flatten)]
    pub hardware: Hardware,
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
    /// Write an HTML page of scores, plots and the worst rows
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub hardware: Hardware,
    #[command(flatten)]
    pub classes: Classes,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Inspect {
    /// A file that `nn train` wrote
    pub model: PathBuf,
    /// Follow a row of this file through every layer
    pub data: Option<PathBuf>,
    /// Which row of DATA, counted from 1 below the header
    #[arg(long, value_name = "N", default_value = "1", value_parser = count, requires = "data")]
    pub row: usize,
    /// Show every weight and bias
    #[arg(long)]
    pub weights: bool,
    /// Print the whole description as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Export {
    /// A model that nn train saved
    pub model: PathBuf,
    /// The language to write
    #[arg(long, ignore_case = true, value_name = "LANGUAGE")]
    pub to: Target,
    /// Write here
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The prefix of C's symbols [default: MODEL's stem]
    #[arg(long, value_name = "PREFIX")]
    pub name: Option<String>,
    /// Add a program that answers the rows on its standard input
    #[arg(long)]
    pub main: bool,
    /// The type of the network's numbers [default: the model's]
    #[arg(long, ignore_case = true, value_parser = one_of(&[Precision::F32, Precision::F64]))]
    pub precision: Option<Precision>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Target {
    C,
    Rust,
    Onnx,
}
