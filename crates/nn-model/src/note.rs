//! What was decided about a table, for its owner to check.

use std::fmt;

use nn_data::Excerpt;

use crate::Task;

/// A decision or a warning. It displays as one line, with the flag that overrides it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Note {
    /// The task was inferred.
    Task { task: Task, reason: &'static str },
    /// Rows were left out for a target that is blank or not finite.
    BlankTargets { file: String, rows: usize },
    /// Rows have a label that the model does not know.
    UnknownLabels { rows: usize, example: String },
    /// Inputs never vary, and are left out.
    ConstantInputs { names: Vec<String> },
    /// A target never varies.
    ConstantTarget { name: String, value: String },
    /// A first column with no name is taken for row names, and left out.
    RowNames { name: String },
    /// An input counts up from row to row. It is used.
    Counter { name: String },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task { task, reason } => {
                let other = match task {
                    Task::Regression => Task::Classification,
                    Task::Classification => Task::Regression,
                };
                write!(f, "task: {task}, as {reason} (--task {other} overrides)")
            }
            Self::BlankTargets { file, rows } => {
                write!(f, "rows of {file} left out for a blank or non-finite target: {rows}")
            }
            Self::UnknownLabels { rows, example } => write!(
                f,
                "rows counted as wrong for a label that training never saw, such as {}: {rows}",
                Excerpt::new(example)
            ),
            Self::ConstantInputs { names } => {
                write!(f, "left out as constant: {}", Excerpt::list(names))
            }
            Self::ConstantTarget { name, value } => write!(
                f,
                "the target {} is constant, so the model always answers {}",
                Excerpt::new(name),
                Excerpt::new(value)
            ),
            Self::RowNames { name } => write!(
                f,
                "left out as a row index: {} (give it a name in the header to use it)",
                Excerpt::new(name)
            ),
            Self::Counter { name } => write!(
                f,
                "warning: the input {} counts the rows; if it only identifies them, use --ignore",
                Excerpt::new(name)
            ),
        }
    }
}
