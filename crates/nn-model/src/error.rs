//! What can go wrong.

use std::path::PathBuf;
use std::{fmt, io};

use nn_core::{Activation, Loss};
use nn_data::{Exact, Excerpt, Kind, Table, Tally};

use crate::finding::{counted, list_lines};
use crate::{Message, Method, Naming, Setting, Task};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be trained, used, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message(Setting::as_field))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    /// A setting is out of range, would have no effect, or does not go with another.
    Usage(Misuse),
    /// A data file cannot be read, or a cell is not what its column needs.
    Data(nn_data::Error),
    /// A table is well formed, but does not suit the job.
    Unsuitable { place: Place, fault: Fault },
    /// A row's values overflow the model's arithmetic.
    Overflow { file: String, line: u64 },
    /// Training failed.
    Network(nn_core::Error),
    /// Training ended with finite numbers, but useless ones.
    WorseThanGuessing,
    /// A model file cannot be read.
    Load { path: PathBuf, problem: String },
    /// A file cannot be written.
    Save { path: PathBuf, cause: io::Error },
    /// The caller's writer failed.
    Output(#[from] io::Error),
}

/// A file, or one of its cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// As its reader named it.
    pub file: String,
    /// The line and the column.
    pub cell: Option<(u64, Excerpt)>,
}

/// What is wrong with the settings, or with a call.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Misuse {
    Needs { setting: Setting, what: &'static str },
    NeedsSetting(Setting, Setting),
    Conflict(Setting, Setting),
    OutOfRange { setting: Setting, allowed: String, given: f64 },
    FixedByStart(Setting),
    NamedTwice { column: Excerpt, first: Setting, second: Setting },
    Network(nn_core::Error),
    NoTarget { columns: Vec<String> },
    HasHeader { file: String },
    NoNumbers { file: String, column: Excerpt, text: Tally },
    NoSuchInput(Excerpt),
    NoSuchRow { file: String, rows: usize },
    NoSuchLabel { label: Excerpt, labels: Vec<String> },
    NoLabels,
    RepeatedOutput(Excerpt),
    NotTheHeldOutTable { file: String },
    NotTwoClasses,
    SeveralClassTargets,
    LossNeedsOutput { loss: Loss, needed: Activation, given: Activation },
    OnlyForClasses(Setting),
    OutputForClasses { classes: usize, needed: Activation, given: Activation },
    TooManyLayers { most: usize },
    TooManyParameters { needed: usize, most: usize },
    ActivationWithoutLayer,
    ActivationCount { listed: usize, layers: usize },
    ChoosesOwnSteps(Method),
    SeveralSplits,
    PatienceWithoutValidation,
    IntervalWithoutValidation,
    IntervalOfClasses,
    CheckpointsOfBlend,
    ConstantStart,
    NoGpuSupport,
    CpuOnly(Method),
    F64OnGpu,
}

/// What a column that makes rows count more or less is called: `weight` or `exposure`.
pub(crate) type Weighing = &'static str;

/// Why a table does not suit the job.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Fault {
    NoRows,
    NoHeader,
    NoColumn(Excerpt),
    Width { line: u64, found: usize, inputs: usize, all: usize },
    NoInputs,
    NoInputVaries,
    NoUsefulInput { example: Excerpt },
    TooManyFeatures { features: usize, most: usize },
    OtherKind { column: Excerpt, cells: Tally },
    TooFarApart,
    NoTargetColumn,
    BlankTargets,
    BlankTarget(Excerpt),
    TargetNotNumbers { target: Excerpt, line: u64, kind: Kind },
    TextAmongCodes(Tally),
    VariedText { example: Excerpt },
    Lookalikes([Excerpt; 2]),
    TooManyClasses { classes: usize, most: usize },
    UnknownClass(Excerpt),
    OtherClasses { found: Vec<String>, known: Vec<String> },
    WordInTarget(Excerpt),
    FarTargets { values: Vec<String>, lines: Vec<u64> },
    TargetWasConstant,
    OutOfReach { output: Activation, low: f64, high: f64, value: f64 },
    NegativeTarget { loss: Loss, value: f64 },
    BeyondLink(f64),
    MissingWeight(Weighing),
    NegativeWeight(Weighing, f64),
    ZeroWeights(Weighing),
    HugeWeights(Weighing),
    TooFewToSplit,
    BlankGroups(Excerpt),
    NoTime,
}

#[rustfmt::skip]
impl Message for Error {
    fn message(&self, naming: Naming) -> String {
        let name = |name| naming(&Setting::named(name));
        match self {
            Self::Usage(misuse) => misuse.message(naming),
            Self::Data(error) => error.message(naming),
            Self::Unsuitable { place, fault } => format!("{place}: {}", fault.message(naming)),
            Self::Overflow { file, line } => format!(
                "{file}, line {line}: a value is too large for the model to compute with; correct \
                 it, or train on values of that size"),
            Self::Network(error) => error.to_string(),
            Self::WorseThanGuessing => format!(
                "training diverged: the model is far worse than a constant guess on its own \
                 training rows; try a lower {}, or leave out {}", name("learning_rate"),
                name("no_scaling")),
            Self::Load { path, problem } => format!("{}: {problem}", path.display()),
            Self::Save { path, cause } => format!("cannot write {}: {cause}", path.display()),
            Self::Output(cause) => format!("cannot write the output: {cause}"),
        }
    }
}

#[rustfmt::skip]
impl Message for Misuse {
    fn message(&self, naming: Naming) -> String {
        use Misuse::*;
        let name = |name| naming(&Setting::named(name));
        let with = |name, value: &dyn fmt::Display| naming(&Setting::with(name, value));
        let (gpu, validation) = (with("device", &"gpu"), name("validation"));
        let (activations, interval) = (name("activations"), name("interval"));
        match self {
            Needs { setting, what } => format!("{} needs {what}", naming(setting)),
            NeedsSetting(one, other) => format!("{} needs {}", naming(one), naming(other)),
            Conflict(one, other) => format!("give {} or {}, not both", naming(one), naming(other)),
            OutOfRange { setting, allowed, given } =>
                format!("{} {allowed}, not {given}", naming(setting)),
            FixedByStart(setting) => {
                format!("{} cannot change a model that is continued; leave it out", naming(setting))
            }
            NamedTwice { column, first, second } =>
                format!("{column} is named twice, by {} and {}", naming(first), naming(second)),
            Network(error) => error.to_string(),
            NoTarget { columns } => format!(
                "say what to predict with {}; the columns are {}. For a file with no header, give \
                 {}", with("targets", &"COLUMN"), Excerpt::list(columns), name("inputs")),
            HasHeader { file } => format!(
                "{file} has a header, so name the column to predict with {}, and leave out {}",
                name("targets"), name("inputs")),
            NoNumbers { file, column, text: Tally { line, example, .. } } => format!(
                "{file}, line {line}: {column} holds no numbers, but text such as {example}; \
                 write bare numbers, or leave out {}", name("numeric")),
            NoSuchInput(input) => format!("the model has no input {input}"),
            NoSuchRow { file, rows } =>
                format!("{file} has only {}; give a lower {}", counted(*rows, "row"), name("row")),
            NoSuchLabel { label, labels } => format!(
                "{} is not a label; the labels are {}", with("positive", label),
                Excerpt::list(labels)),
            NoLabels => "the model answers numbers and has no labels; call `predict`".into(),
            RepeatedOutput(column) => format!(
                "two columns of the output would be called {column}; rename that column of the \
                 data, or leave it out of {}", name("keep")),
            NotTheHeldOutTable { file } => format!(
                "{file} lacks rows that were held out; give the table that they came from"),
            NotTwoClasses => format!(
                "{} and {} need a target of two classes", name("positive"), name("threshold")),
            SeveralClassTargets => "classification takes one target, or several of yes or no; train \
                 a model for each".into(),
            LossNeedsOutput { loss, needed, given } =>
                format!("{} needs the output activation {needed}, not {given}", with("loss", loss)),
            OnlyForClasses(it) => naming(it) + " is for classification, and the task is regression",
            OutputForClasses { classes, needed, given } => format!(
                "with {classes} classes the output activation must be {needed}, not {given}; \
                 leave out {} and {}, or use {}", name("output_activation"), name("loss"),
                with("task", &Task::Regression)),
            TooManyLayers { most } => format!("a network has at most {most} hidden layers"),
            TooManyParameters { needed, most } => format!(
                "the network needs {needed} parameters, and {} is {most}; allow more, or use \
                 fewer columns or units", name("max_parameters")),
            ActivationWithoutLayer => activations + " has no effect without a hidden layer",
            ActivationCount { listed, layers } => format!(
                "{activations} lists {listed} but the hidden layers number {layers}; give one, or \
                 one for each"),
            ChoosesOwnSteps(method) => format!(
                "{} takes all rows and chooses its own steps; leave out {} and {}",
                with("optimizer", method), name("learning_rate"), name("batch_size")),
            SeveralSplits => format!(
                "give just one of {}, {} and {}", with("validation", &"FILE"), name("group_by"),
                name("order_by")),
            PatienceWithoutValidation =>
                format!("{} needs held-out rows; add {validation}", name("patience")),
            IntervalWithoutValidation => format!(
                "{interval} needs held-out rows; train with more rows, or with {validation}"),
            IntervalOfClasses => format!(
                "{interval} needs a regression model; {} is for classes", name("probabilities")),
            CheckpointsOfBlend => {
                format!("checkpoints are for runs of one network; add {}", with("recipe", &"plain"))
            }
            ConstantStart => format!(
                "the model is a constant guess, which cannot be trained further; leave out {}",
                name("start")),
            NoGpuSupport =>
                format!("this build has no GPU support; leave out {gpu}, or build one that has"),
            CpuOnly(method) =>
                format!("{} runs only on the CPU; leave out {gpu}", with("optimizer", method)),
            F64OnGpu => format!(
                "the GPU cannot train in f64; give {}, or leave out {gpu}",
                with("precision", &"f32")),
        }
    }
}

#[rustfmt::skip]
impl Message for Fault {
    fn message(&self, naming: Naming) -> String {
        use Fault::*;
        let name = |name| naming(&Setting::named(name));
        let with = |name, value: &str| naming(&Setting::with(name, value));
        let (as_classes, targets) = (with("task", "classification"), name("targets"));
        let (group_by, order_by) = (name("group_by"), name("order_by"));
        match self {
            NoRows => "there are no rows of data; at least one is needed".into(),
            NoHeader => format!(
                "the header is missing, as the first line reads as a row of data; add a line of \
                 column names, or use {} in place of {targets}", name("inputs")),
            NoColumn(column) => format!("there is no column {column}; add it"),
            Width { line, found, inputs, all } => format!(
                "line {line} has {found} values, but the model takes {inputs}, or {all} with the \
                 targets; put each row on its own line"),
            NoInputs => "no column is left as an input; add one".into(),
            NoInputVaries => "no input varies among the training rows, so there is nothing to \
                 learn from; add rows that differ".into(),
            NoUsefulInput { example } => format!(
                "every input is constant, free text or, like {example}, an identifier; add a \
                 column to learn from, or keep one with {} or {}", name("numeric"),
                name("categorical")),
            TooManyFeatures { features, most } => format!(
                "the columns make {features} features, and the limit is {most}; {} some categories",
                name("ignore")),
            OtherKind { column, cells: Tally { line, example, .. } } => format!(
                "from line {line}, column {column} holds only cells such as {example}, which are \
                 not of the kind that it held in training; correct it, or leave it blank"),
            TooFarApart => "the values are too far apart; scale them down".into(),
            NoTargetColumn => format!("no target follows the inputs; check {}", name("inputs")),
            BlankTargets => "every row has a blank target; at least one needs its answer".into(),
            BlankTarget(target) => format!("the target {target} is blank in every row; leave it out"),
            TargetNotNumbers { target, line, kind } => {
                let what = match kind {
                    Kind::Date => "dates; predict a number of days in their place",
                    Kind::Time => "times; predict a number of minutes in their place",
                    _ => "text, where regression needs numbers; predict it alone, as classes",
                };
                format!("from line {line}, the target {target} holds {what}")
            }
            TextAmongCodes(Tally { line, example, .. }) => format!(
                "the target holds codes, but {example} on line {line}; correct it, or use \
                 {as_classes} to make it a class"),
            VariedText { example } => format!(
                "the target is text, such as {example}, and mostly differs from row to row; write \
                 amounts as bare numbers, or use {as_classes} if these are classes"),
            Lookalikes([one, other]) => format!(
                "the labels {one} and {other} may be one class; spell them alike, or use \
                 {as_classes} to keep them apart"),
            TooManyClasses { classes, most } => format!(
                "the target has {classes} classes, and the limit is {most}; check {targets} and {}",
                name("task")),
            UnknownClass(label) =>
                format!("the model has no class {label}; correct it, or train anew with it"),
            OtherClasses { found, known } => format!(
                "none of its labels, {}, is one of the model's classes, {}; spell them as training did",
                Excerpt::list(found), Excerpt::list(known)),
            WordInTarget(cell) => format!(
                "{cell} has a word that the other targets lack; convert them to one unit, leave it \
                 out with {}, or use {as_classes} if these are classes", name("missing")),
            FarTargets { values, lines } => format!(
                "{} {} far from the other targets, on {}; drop what stands for missing with {}, or \
                 keep true values with {}", Excerpt::list(values),
                if values.len() == 1 { "is" } else { "are" }, list_lines(lines),
                with("missing", &values[0]), with("task", "regression")),
            TargetWasConstant => "the model holds this target constant; train anew".into(),
            OutOfReach { output, low, high, value } => format!(
                "a {output} output gives {low} to {high} and cannot reach {}; use {}",
                Exact(*value), with("output_activation", "identity")),
            NegativeTarget { loss, value } => format!(
                "{} takes no negative target, such as {}; correct it, or use {}",
                with("loss", &loss.to_string()), Exact(*value), with("loss", "squared")),
            BeyondLink(value) => format!(
                "the model learned this target as an amount or a share, and cannot reach {}; \
                 correct it, or train anew", Exact(*value)),
            MissingWeight(what) => format!("the {what} is missing; give a number of at least 0"),
            NegativeWeight(what, value) =>
                format!("the {what} is {}; give a number of at least 0", Exact(*value)),
            ZeroWeights(what) => format!("every {what} is 0; one must be more"),
            HugeWeights(what) => format!("the {what}s are too large; scale them down"),
            TooFewToSplit => format!(
                "too few rows differ to hold some out; leave out {}, {group_by} and {order_by}",
                name("validation")),
            BlankGroups(column) => format!("the column {column} is blank; {group_by} another"),
            NoTime => order_by + " needs a date or a number in every row",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cell {
            Some((line, column)) => write!(f, "{}, line {line}, column {column}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

impl Place {
    pub(crate) fn of_cell(table: &Table, row: usize, column: usize) -> Self {
        let cell = Some((table.line(row), Excerpt::new(&table.header().names()[column])));
        Self { file: table.header().file().into(), cell }
    }
}

impl Error {
    /// The line of the row that is at fault, if one is.
    pub(crate) fn line(&self) -> Option<u64> {
        match self {
            Self::Data(error) => error.line(),
            Self::Overflow { line, .. } => Some(*line),
            _ => None,
        }
    }

    pub(crate) fn unsuitable<T>(file: &str, fault: Fault) -> Result<T> {
        Err(Self::Unsuitable { place: Place { file: file.into(), cell: None }, fault })
    }

    pub(crate) fn overflow(table: &Table, row: usize) -> Self {
        Self::Overflow { file: table.header().file().into(), line: table.line(row) }
    }
}

impl Misuse {
    pub(crate) fn refuse<T>(self) -> Result<T> {
        Err(Error::Usage(self))
    }

    pub(crate) fn out_of_range<T>(name: &'static str, allowed: &str, given: f64) -> Result<T> {
        Self::OutOfRange { setting: Setting::named(name), allowed: allowed.into(), given }.refuse()
    }
}

impl From<nn_data::Error> for Error {
    fn from(error: nn_data::Error) -> Self {
        Self::Data(error)
    }
}

impl From<nn_core::Error> for Error {
    fn from(error: nn_core::Error) -> Self {
        use nn_core::Error as Core;
        match error {
            Core::Setting { .. } | Core::Method(_) => Self::Usage(Misuse::Network(error)),
            _ => Self::Network(error),
        }
    }
}
