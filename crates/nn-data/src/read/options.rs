//! What a caller may say about a file before it is read.

use crate::{DateOrder, Mark};

/// How a file lays out its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A file that describes itself: CSV or a workbook with a header, Parquet, Arrow, ARFF, or FANN
    /// training data.
    #[default]
    Csv,
    /// No header: inputs, named `x1`, `x2`, ..., then targets, named `y1`, `y2`, ...
    Text {
        /// The number of inputs in a row.
        inputs: usize,
        /// The number of targets, which may be 0. If it is given, line breaks among values set off
        /// by white space carry no meaning; if not, each line is a row as wide as the first.
        outputs: Option<usize>,
    },
}

/// How to open a file. Where options are asked for, a [`Format`] alone will do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The layout of the rows.
    pub format: Format,
    /// The decimal mark, for numbers such as `1,234`. `None` lets the file show it.
    pub decimal: Option<Mark>,
    /// The order in dates such as `03/04/2024`. `None` lets the column show it.
    pub date_order: Option<DateOrder>,
    /// A name from the WHATWG Encoding Standard, such as `windows-1252`. `None` means UTF-8. A
    /// byte-order mark overrules either.
    pub encoding: Option<String>,
    /// A workbook's sheet, by name or else by position from 1. `None` takes the only one with data.
    pub sheet: Option<String>,
    /// Further spellings of missing, in any letter case. One that is a number stands for every spelling
    /// of its value. Each column's [`Reading`](crate::Reading) keeps them.
    pub missing: Vec<String>,
    /// Columns that the file is expected to have, by name or pattern, such as a target or a model's
    /// inputs. The line that names them is the header, whatever stands above it.
    pub names: Vec<String>,
    /// Makes a row of only separators a row of missing values, for answers that must line up with
    /// the file. Otherwise it is skipped, and so is a row of units.
    pub keep_empty_rows: bool,
    /// The most threads to parse with, or 0 for one to a core. Results do not depend on it.
    pub threads: usize,
}

impl From<Format> for Options {
    fn from(format: Format) -> Self {
        Self { format, ..Self::default() }
    }
}

impl From<&Options> for Options {
    fn from(options: &Options) -> Self {
        options.clone()
    }
}
