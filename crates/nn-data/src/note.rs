//! What was decided about a file as a whole.

use std::fmt;

use crate::Excerpt;

/// A decision about a file that its user should hear of. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Note {
    /// Text above the header was skipped.
    Title { text: Excerpt, header_line: u64 },
    /// This sheet of a workbook with several was read.
    Sheet { name: Excerpt },
    /// The first line held FANN's three counts.
    Fann { inputs: usize, outputs: usize },
    /// A row at the foot that sums up the others was left out.
    Totals { line: u64 },
    /// A row of units under the header was left out.
    Units { line: u64 },
    /// A row that seems to hold `what`, and not data, was read like the others.
    Kept { line: u64, what: &'static str },
    /// Text below the table, from this line on, was left out.
    Footnote { line: u64, text: Excerpt },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Title { text, header_line } => {
                write!(f, "the header is on line {header_line}; skipped {text} above it")
            }
            Self::Sheet { name } => write!(f, "read the sheet {name} (--sheet chooses another)"),
            Self::Fann { inputs, outputs } => {
                write!(f, "read as FANN training data (inputs: {inputs}, outputs: {outputs})")
            }
            Self::Totals { line } => write!(f, "left out line {line}, a row of totals"),
            Self::Units { line } => write!(f, "left out line {line}, a row of units"),
            Self::Kept { line, what } => write!(
                f,
                "line {line} looks like a row of {what}; it is kept, so that answers line up with \
                 the rows"
            ),
            Self::Footnote { line, text } => {
                write!(f, "left out the text below the table, from line {line}: {text}")
            }
        }
    }
}

impl crate::Message for Note {
    fn message(&self, _: crate::Naming) -> String {
        self.to_string()
    }
}
