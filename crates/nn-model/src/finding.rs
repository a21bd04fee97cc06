//! What was decided or noticed about a table, for its owner to check.

use std::collections::BTreeSet;
use std::fmt;

use nn_data::{Excerpt, Gap, Kind, Tally, Values};

use crate::error::Weighing;
use crate::{Domain, Message, Naming, Setting, Task, Unused};

/// A decision or a warning. It displays as one line, with the setting that overrides it.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// Whether something may be wrong with the data.
    pub is_warning: bool,
    /// What it is about.
    pub finding: Finding,
}

/// The facts of a [`Note`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Finding {
    File(nn_data::Finding),
    Device(String),
    SecondOrderOnCpu,
    RoundedOnGpu,

    Task { task: Task, reason: &'static str },
    ClassSpelling { target: Excerpt, spelling: Excerpt, class: Excerpt },
    MissingLabels { target: Excerpt, labels: Vec<String> },
    LoneClasses(Vec<String>),
    UnknownLabels { rows: usize, example: Excerpt },
    ConstantTarget { target: Excerpt, value: Excerpt },
    FarTargets { target: Excerpt, values: Vec<String>, lines: Vec<u64> },
    MissingTargets { file: String, rows: usize },
    ZeroWeights { file: String, rows: usize, what: Weighing },
    Domain { domain: Domain, targets: Vec<String> },
    YesOrNo { is_one_hot: bool },

    Inputs(Kind, Vec<String>),
    Imputed(Vec<String>),
    Levels(Vec<String>),
    Pooled(Vec<String>),
    LeftOut(Unused, Vec<String>),
    LevelSpelling { column: Excerpt, spelling: Excerpt, level: Excerpt, is_slip: bool },
    Marked { column: Excerpt, cells: usize, example: Excerpt },
    Cells { column: Excerpt, anomaly: Anomaly, tally: Tally },
    CellsOfMany { columns: Vec<String>, anomaly: Anomaly, cells: usize, line: u64 },

    HeldOut { split: String },
    NotValidated { reason: String },
    Grid { combinations: usize },
    RepeatedInputs { rows: usize },
    RestampedRows { rows: usize },
    Overlap { file: String, rows: usize },
    Leak { column: Excerpt, by_blanks: bool },
    MayHaveSeenRows,
    Trend { column: Excerpt, goes_on: bool },

    Blend { networks: usize, percentages: Vec<(String, f64)> },
    SmoothFit { is_linear: bool, logarithms: Vec<String> },
    ConstantGuess,
    NotScored,
    WeightsKept,
    WeightsMoved { share: f64 },
    ScoreStands,
    SeenRows { keeps_score: bool },
    CouldNotFollow,
}

/// A kind of cell that deserves a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its kind")]
pub enum Anomaly {
    Stray,
    NotFinite,
    FormulaError,
    Missing,
    Unseen,
    Blank,
    FarOutside,
}

#[rustfmt::skip]
impl Message for Finding {
    fn message(&self, naming: Naming) -> String {
        use Finding::*;
        let name = |name| naming(&Setting::named(name));
        let with = |name, value: &dyn fmt::Display| naming(&Setting::with(name, value));
        let (numeric, categorical) = (name("numeric"), name("categorical"));
        let (adam, list) = (with("optimizer", &"adam"), |all: &[String]| Excerpt::list(all));
        let count = |rows: &usize| counted(*rows, "row");
        match self {
            File(note) => note.message(naming),
            Device(device) => format!("device: {device}"),
            SecondOrderOnCpu => format!(
                "device: the second-order fit ran on the CPU, since the GPU has only gradient \
                 descent ({adam} overrides)"),
            RoundedOnGpu => format!(
                "the model is in f64, but the GPU computes in f32, to about 7 digits ({} keeps \
                 them all)", with("device", &"cpu")),

            Task { task, reason } => {
                let is_regression = *task == crate::Task::Regression;
                let other = if is_regression { "classification" } else { "regression" };
                format!("task: {task}, as {reason} ({} overrides)", with("task", &other))
            }
            ClassSpelling { target, spelling, class } =>
                format!("in the target {target}, {spelling} counts as {class}"),
            MissingLabels { target, labels } => format!(
                "in the target {target}, taken as a class: {} ({} leaves out its rows)", list(labels),
                with("missing", &labels[0])),
            LoneClasses(labels) => format!(
                "classes of a single row cannot be learned, and may be slips: {}", list(labels)),
            UnknownLabels { rows, example } => format!(
                "{} counted as wrong for a label that training never saw, such as {example}",
                count(rows)),
            ConstantTarget { target, value } =>
                format!("the target {target} is constant, so the model always answers {value}"),
            FarTargets { target, values, lines } => format!(
                "the target {target} has {} far from its other values, on {}; if that stands for \
                 missing, say so with {}", list(values), list_lines(lines), name("missing")),
            MissingTargets { file, rows } =>
                format!("left out {} of {file} for a missing target", count(rows)),
            ZeroWeights { file, rows, what } => format!(
                "left out {} of {file} for {} {what} of 0", count(rows),
                if *what == "exposure" { "an" } else { "a" }),
            Domain { domain, targets } => {
                let (taken, loss) = match domain {
                    crate::Domain::Amount => ("an amount, and never answered below 0", "squared"),
                    crate::Domain::Share => ("a share, and answered from 0 to 1", "squared"),
                    crate::Domain::Percentage => ("a percentage, and answered from 0 to 100", "squared"),
                    crate::Domain::Any => ("free to follow its trend below 0", "poisson"),
                };
                format!("taken as {taken}: {} ({} overrides)", list(targets), with("loss", &loss))
            }
            YesOrNo { is_one_hot } => format!(
                "each target is answered with the probability of yes{} ({} overrides)",
                if *is_one_hot { ", and these add up to 1" } else { "" }, with("loss", &"squared")),

            Inputs(kind, all) => {
                let (kind, other) = match kind {
                    Kind::Number => ("numbers", categorical),
                    Kind::NumberAndWord => ("numbers with a word", format!("{numeric} or {categorical}")),
                    Kind::Boolean => ("booleans", categorical),
                    Kind::Date => ("dates", categorical),
                    Kind::Time => ("times", categorical),
                    Kind::Category => ("categories", numeric),
                };
                format!("{kind}: {} ({other} overrides)", list(all))
            }
            Imputed(all) =>
                format!("missing cells are marked and take the median in: {}", list(all)),
            Levels(all) => format!(
                "whole numbers that may name things are also levels in: {} ({numeric} overrides)",
                list(all)),
            Pooled(all) => format!("rare categories are pooled in: {}", list(all)),
            LeftOut(Unused::Identifier, all) => format!(
                "left out as an identifier: {} ({numeric} or {categorical} keeps one)", list(all)),
            LeftOut(Unused::FreeText, all) =>
                format!("left out as free text: {} ({categorical} keeps one)", list(all)),
            LeftOut(Unused::Constant, all) => format!("left out as constant: {}", list(all)),
            LeftOut(Unused::Ignored, all) => format!("left out: {}", list(all)),
            LevelSpelling { column, spelling, level, is_slip } => format!(
                "in {column}, {spelling} {} {level} ({categorical} keeps them apart)",
                if *is_slip { "counts as" } else { "is a level of its own, and shares one with" }),
            Marked { column, cells, example } => format!(
                "in {column}, {} such as {example}, far from the rest, may be a code and {} a mark \
                 ({numeric} or {} overrides)", counted(*cells, "cell"),
                if *cells == 1 { "gets" } else { "get" }, name("missing")),
            Cells { column, anomaly, tally: Tally { count, line, example } } => {
                let (cells, what) = (counted(*count, "cell"), anomaly.words());
                let is_blank = *example == Excerpt::new("");
                let example = if is_blank { String::new() } else { format!(": {example}") };
                format!("column {column} has {cells} {what} (first on line {line}{example})")
            }
            CellsOfMany { columns, anomaly, cells, line } => format!(
                "{} have {} {} (first on line {line}): {}", counted(columns.len(), "column"),
                counted(*cells, "cell"), anomaly.words(), list(columns)),

            HeldOut { split } => format!("held out: {split} ({} overrides)", name("validation")),
            NotValidated { reason } => format!("skipped validation, as {reason}"),
            Grid { combinations } => format!(
                "the inputs take only {combinations} combinations, so the main score is for new \
                 rows with those"),
            RepeatedInputs { rows } => format!(
                "kept together in the split: {} with the inputs of an earlier one", count(rows)),
            RestampedRows { rows } => format!(
                "kept together in the split: {} that repeat an earlier one, but for columns in \
                 which all rows differ", count(rows)),
            Overlap { file, rows } => format!(
                "{} of {file} have the inputs of a training row, which flatters the score; remove \
                 them", count(rows)),
            Leak { column, by_blanks } => format!(
                "check the column {column}: {} gives the target away; if it is not known before \
                 the target is, leave it out with {}",
                if *by_blanks { "whether it is blank" } else { "it alone" }, name("ignore")),
            MayHaveSeenRows =>
                "the held-out score is fair only if these rows are new to the model".into(),
            Trend { column, goes_on: true } => format!(
                "past the last {column}, answers follow its trend, as that did better on later rows"),
            Trend { column, goes_on: false } => format!(
                "past the last {column}, answers stay level, as its trend was not borne out on \
                 later rows ({} overrides)", with("recipe", &"plain")),

            Blend { networks, percentages } => {
                let kinds = percentages.iter().map(|(kind, it)| format!("{kind} {it:.0}%"));
                let (all, kinds) =
                    (counted(*networks, "network"), Vec::from_iter(kinds).join(", "));
                format!(
                    "model: a blend of {all}: {kinds} ({} trains one)",
                    with("recipe", &"plain")
                )
            }
            SmoothFit { is_linear, logarithms } => format!(
                "model: {} by Levenberg-Marquardt{}, as it beat a blend on held-out rows ({adam} \
                 overrides)", if *is_linear { "a linear fit" } else { "one small network" },
                match logarithms.len() {
                    0 => String::new(),
                    _ => format!(" on the logarithms of {}", list(logarithms)),
                }),
            ConstantGuess => "no network beat a constant guess on held-out rows, so the model is \
                 that guess".into(),
            NotScored => "training was cut short, so the only score is on shuffled rows; later rows \
                 and new subjects may fare worse".into(),
            WeightsKept => "kept the weights as they were, since training on made the held-out \
                 rows no better".into(),
            WeightsMoved { share } => format!(
                "moved the weights {:.1}% of the way to what the new rows alone would give, so \
                 that the old rows still count", 100.0 * share),
            ScoreStands => "the answers hardly changed, so the earlier score stands".into(),
            SeenRows { keeps_score } => format!(
                "the model did far better on these rows than on new ones, as if it had been \
                 trained on them, so {}; to learn from old and new rows together, leave out {}",
                if *keeps_score { "its earlier score stands" } else { "the score may flatter" },
                name("start")),
            CouldNotFollow => format!(
                "the model could not follow the new rows; train anew, or raise {}",
                name("learning_rate")),
        }
    }
}

impl Finding {
    pub(crate) fn decision(self) -> Note {
        Note { is_warning: false, finding: self }
    }

    pub(crate) fn warning(self) -> Note {
        Note { is_warning: true, finding: self }
    }
}

impl Note {
    /// The `notes`, with one in place of each kind of odd cell that many columns have.
    pub(crate) fn grouped(mut notes: Vec<Self>) -> Vec<Self> {
        const MOST_APART: usize = 3;
        let kind = |note: &Self| match note.finding {
            Finding::Cells { anomaly, .. } => Some(anomaly),
            _ => None,
        };
        for anomaly in BTreeSet::from_iter(notes.iter().filter_map(kind)) {
            let is_of_kind = |note: &Self| kind(note) == Some(anomaly);
            if notes.iter().filter(|note| is_of_kind(note)).count() <= MOST_APART {
                continue;
            }
            let (mut columns, mut cells, mut line) = (Vec::new(), 0, u64::MAX);
            for note in notes.extract_if(.., |note| is_of_kind(note)) {
                if let Finding::Cells { column, tally, .. } = note.finding {
                    columns.push(column.as_ref().into());
                    (cells, line) = (cells + tally.count, line.min(tally.line));
                }
            }
            notes.push(Finding::CellsOfMany { columns, anomaly, cells, line }.warning());
        }
        notes
    }
}

impl From<&nn_data::Finding> for Note {
    fn from(note: &nn_data::Finding) -> Self {
        Finding::File(note.clone()).decision()
    }
}

impl Message for Note {
    fn message(&self, naming: Naming) -> String {
        String::from(if self.is_warning { "warning: " } else { "" }) + &self.finding.message(naming)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Setting::as_field))
    }
}

impl Anomaly {
    /// Those that reading a column turned up.
    pub(crate) fn among<'v>(values: &'v Values) -> impl Iterator<Item = (Self, &'v Tally)> {
        values.gaps.iter().map(|(gap, tally)| match gap {
            Gap::NotFinite => (Self::NotFinite, tally),
            Gap::FormulaError => (Self::FormulaError, tally),
            _ => (Self::Stray, tally),
        })
    }

    pub(crate) fn note(self, column: &str, tally: &Tally) -> Note {
        let column = Excerpt::new(column);
        Finding::Cells { column, anomaly: self, tally: tally.clone() }.warning()
    }

    fn words(self) -> &'static str {
        match self {
            Self::Stray => "unlike the rest of the column, taken as missing",
            Self::NotFinite => "not finite, taken as missing",
            Self::FormulaError => "with a formula's error, taken as missing",
            Self::Missing => "missing, though none was in training; a typical value stands in",
            Self::Unseen => "with a category that training saw rarely or never",
            Self::Blank => "left blank, which training saw rarely or never",
            Self::FarOutside => "far outside the training range, where answers are guesses",
        }
    }
}

/// A count with its noun, as in `1 row` and `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As in `line 3` and `lines 3, 8 and 20 more`.
pub(crate) fn list_lines(lines: &[u64]) -> String {
    let (listed, rest) = lines.split_at(lines.len().min(10));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    let listed = Vec::from_iter(listed.iter().map(u64::to_string)).join(", ");
    format!("line{} {listed}{more}", if lines.len() == 1 { "" } else { "s" })
}
