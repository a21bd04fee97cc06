//! What was decided or noticed about a table, for its owner to check.

use std::fmt;

use nn_data::{Excerpt, Tally, Values};

/// A decision or a warning. It displays as one line, with the flag that overrides it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// Whether something may be wrong with the data.
    pub is_warning: bool,
    /// The message, with users' text in it quoted and escaped.
    pub text: String,
}

impl Note {
    pub(crate) fn decision(text: impl fmt::Display) -> Self {
        Self { is_warning: false, text: text.to_string() }
    }

    pub(crate) fn warning(text: impl fmt::Display) -> Self {
        Self { is_warning: true, text: text.to_string() }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_warning { "warning: " } else { "" }, self.text)
    }
}

/// A count with its noun, as in `1 row` and `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A kind of cell that deserves a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    Stray,
    NotFinite,
    FormulaError,
    /// In a column that had no gaps in training.
    Missing,
    Unseen,
    /// Among categories that seldom or never were in training.
    Blank,
    FarOutside,
}

impl Doubt {
    /// The doubtful cells that reading a column turned up.
    pub fn among<'v>(values: &'v Values) -> impl Iterator<Item = (Self, &'v Tally)> {
        let all = [
            (Self::Stray, &values.strays),
            (Self::NotFinite, &values.non_finite),
            (Self::FormulaError, &values.formula_errors),
        ];
        all.into_iter().filter_map(|(doubt, tally)| Some((doubt, tally.as_ref()?)))
    }

    pub fn note(self, column: &str, Tally { count, line, example }: &Tally) -> Note {
        let what = match self {
            Self::Stray => "unlike the rest of the column, taken as missing",
            Self::NotFinite => "not finite, taken as missing",
            Self::FormulaError => "with a formula's error, taken as missing",
            Self::Missing => "missing, though none was in training; a typical value stands in",
            Self::Unseen => "with a category that training saw rarely or never",
            Self::Blank => "left blank, which training saw rarely or never",
            Self::FarOutside => "far outside the training range, where answers are guesses",
        };
        let (column, cells) = (Excerpt::new(column), counted(*count, "cell"));
        let example =
            if *example == Excerpt::new("") { String::new() } else { format!(": {example}") };
        Note::warning(format!("column {column} has {cells} {what} (first on line {line}{example})"))
    }
}
