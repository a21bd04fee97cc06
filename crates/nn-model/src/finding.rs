//! What was decided or noticed about a table, for its owner to check.

use std::fmt;

use nn_data::{Exact, Excerpt, Kind, Tally, Values};

use crate::{Message, Naming, Place, Setting, Task, Unused};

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
    File(nn_data::Note),
    Device(String),
    SecondOrderOnCpu,
    RoundedOnGpu,

    Task { task: Task, reason: &'static str },
    ClassSpelling { target: Excerpt, spelling: Excerpt, class: Excerpt },
    MissingLabels { target: Excerpt, labels: Vec<String> },
    LoneClasses(Vec<String>),
    UnknownLabels { rows: usize, example: Excerpt },
    ConstantTarget { target: Excerpt, value: Excerpt },
    OutlyingTarget { place: Place, value: f64 },
    MissingTargets { file: String, rows: usize },
    ZeroWeights { file: String, rows: usize },

    Inputs(Kind, Vec<String>),
    Imputed(Vec<String>),
    Pooled(Vec<String>),
    LeftOut(Unused, Vec<String>),
    LevelSpelling { column: Excerpt, spelling: Excerpt, level: Excerpt },
    NumbersAsNames { column: Excerpt, word: Excerpt },
    SuspectedCode { column: Excerpt, cells: usize, value: f64 },
    Cells { column: Excerpt, anomaly: Anomaly, tally: Tally },

    HeldOut { split: String },
    NotValidated { reason: String },
    Grid { combinations: usize },
    RepeatedInputs { rows: usize },
    RestampedRows { rows: usize },
    Overlap { file: String, rows: usize },
    Leak { column: Excerpt, by_blanks: bool },
    MayHaveSeenRows,
    DatesHint(Excerpt),
    GroupsHint(Excerpt),

    Blend { networks: usize, percentages: Vec<(String, f64)> },
    SmoothFit { is_linear: bool },
    ConstantGuess,
    NotRefitted,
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
        let (adam, list) = (with("optimizer", &"adam"), Excerpt::list);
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
                "taken as missing in the target {target}: {} (to make one a class, rename it)",
                list(labels)),
            LoneClasses(labels) => format!(
                "classes of a single row cannot be learned, and may be slips: {}", list(labels)),
            UnknownLabels { rows, example } => format!(
                "{} counted as wrong for a label that training never saw, such as {example}",
                count(rows)),
            ConstantTarget { target, value } =>
                format!("the target {target} is constant, so the model always answers {value}"),
            OutlyingTarget { place, value } => format!(
                "{place}: {} is so far from the other targets that it outweighs them all; if it \
                 is wrong, correct it", Exact(*value)),
            MissingTargets { file, rows } =>
                format!("left out {} of {file} for a missing target", count(rows)),
            ZeroWeights { file, rows } =>
                format!("left out {} of {file} for a weight of 0", count(rows)),

            Inputs(kind, all) => {
                let (kind, other) = match kind {
                    Kind::Number => ("numbers", categorical),
                    Kind::Boolean => ("booleans", categorical),
                    Kind::Date => ("dates", categorical),
                    Kind::Time => ("times", categorical),
                    Kind::Category => ("categories", numeric),
                };
                format!("{kind}: {} ({other} overrides)", list(all))
            }
            Imputed(all) =>
                format!("missing cells are marked and take the median in: {}", list(all)),
            Pooled(all) => format!("rare categories are pooled in: {}", list(all)),
            LeftOut(Unused::Identifier, all) => format!(
                "left out as an identifier: {} ({numeric} or {categorical} keeps one)", list(all)),
            LeftOut(Unused::FreeText, all) =>
                format!("left out as free text: {} ({categorical} keeps one)", list(all)),
            LeftOut(Unused::Constant, all) => format!("left out as constant: {}", list(all)),
            LeftOut(Unused::Ignored, all) => format!("left out: {}", list(all)),
            LevelSpelling { column, spelling, level } => format!(
                "in {column}, {spelling} counts as {level} ({categorical} keeps them apart)"),
            NumbersAsNames { column, word } => format!(
                "the numbers in {column} are read as names, since it also holds {word} ({numeric} \
                 takes that for missing)"),
            SuspectedCode { column, cells, value } => format!(
                "column {column} has {} of {value}, far from its other values; if that stands for \
                 missing, leave them blank", counted(*cells, "cell")),
            Cells { column, anomaly, tally: Tally { count, line, example } } => {
                let (cells, what) = (counted(*count, "cell"), anomaly.words());
                let is_blank = *example == Excerpt::new("");
                let example = if is_blank { String::new() } else { format!(": {example}") };
                format!("column {column} has {cells} {what} (first on line {line}{example})")
            }

            HeldOut { split } => format!("held out: {split} ({} overrides)", name("validation")),
            NotValidated { reason } => format!("skipped validation, as {reason}"),
            Grid { combinations } => format!(
                "the inputs take only {combinations} combinations, so the score is for new rows \
                 with those"),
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
            DatesHint(column) => format!(
                "hint: to predict later dates, score the model on the latest rows with {}",
                with("order_by", column)),
            GroupsHint(column) => format!(
                "hint: values of {column} repeat; to score the model on ones that it has not \
                 seen, use {}", with("group_by", column)),

            Blend { networks, percentages } => {
                let kinds = percentages.iter().map(|(kind, it)| format!("{kind} {it:.0}%"));
                let (all, kinds) =
                    (counted(*networks, "network"), Vec::from_iter(kinds).join(", "));
                format!(
                    "model: a blend of {all}: {kinds} ({} trains one)",
                    with("recipe", &"plain")
                )
            }
            SmoothFit { is_linear } => format!(
                "model: {} by Levenberg-Marquardt, as it beat a blend on held-out rows ({adam} \
                 overrides)", if *is_linear { "a linear fit" } else { "one small network" }),
            ConstantGuess => "no network beat a constant guess on held-out rows, so the model is \
                 that guess".into(),
            NotRefitted =>
                "training was cut short, so the model has not learned from the latest rows".into(),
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

impl From<&nn_data::Note> for Note {
    fn from(note: &nn_data::Note) -> Self {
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
        let all = [
            (Self::Stray, &values.strays),
            (Self::NotFinite, &values.non_finite),
            (Self::FormulaError, &values.formula_errors),
        ];
        all.into_iter().filter_map(|(anomaly, tally)| Some((anomaly, tally.as_ref()?)))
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
