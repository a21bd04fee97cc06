//! What was decided about a file as a whole.

use std::fmt;

use crate::{Excerpt, Message, Naming, Setting};

/// A decision about a file that its user should hear of. Its message explains its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Finding {
    Title { text: Excerpt, header_line: u64 },
    RowNames,
    Sheet { name: Excerpt },
    Nested { name: Excerpt },
    Fann { inputs: usize, outputs: usize },
    Totals { line: u64 },
    Units { line: u64 },
    Kept { line: u64, what: &'static str },
    Footnote { line: u64, text: Excerpt },
}

impl Message for Finding {
    fn message(&self, naming: Naming) -> String {
        match self {
            Self::Title { text, header_line } => {
                format!("the header is on line {header_line}; skipped {text} above it")
            }
            Self::RowNames => "each row starts with a name that the header has no cell for".into(),
            Self::Sheet { name } => {
                format!(
                    "read the sheet {name} ({} chooses another)",
                    naming(&Setting::named("sheet"))
                )
            }
            Self::Nested { name } => {
                format!("left out the column {name}, whose cells are not single values")
            }
            Self::Fann { inputs, outputs } => {
                format!("read as FANN training data (inputs: {inputs}, outputs: {outputs})")
            }
            Self::Totals { line } => format!("left out line {line}, a row of totals"),
            Self::Units { line } => format!("left out line {line}, a row of units"),
            Self::Kept { line, what } => format!(
                "line {line} looks like a row of {what}; it is kept, so that answers line up with \
                 the rows"
            ),
            Self::Footnote { line, text } => {
                format!("left out the text below the table, from line {line}: {text}")
            }
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Setting::as_field))
    }
}
