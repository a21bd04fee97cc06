//! The error type: what went wrong, where, and what to do about it.

use std::{fmt, io};

use crate::{DateOrder, Message, Naming, Setting};

/// The result of reading data.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in a file, with its place. The message is complete: it has no chain of causes.
#[derive(Debug)]
pub struct Error(Box<Located>);

#[derive(Debug)]
struct Located {
    file: String,
    line: Option<u64>,
    column: Option<String>,
    kind: ErrorKind,
}

impl Error {
    pub(crate) fn new(file: &str, kind: impl Into<ErrorKind>) -> Self {
        Self(Box::new(Located { file: file.into(), line: None, column: None, kind: kind.into() }))
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    pub(crate) fn in_column(mut self, name: &str) -> Self {
        self.0.column = Some(name.into());
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The name of the file.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The line, counted from 1, if the fault has one.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The column's name, if the fault has one.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }
}

impl Message for Error {
    fn message(&self, naming: Naming) -> String {
        let line = self.line().map(|line| format!(", line {line}")).unwrap_or_default();
        let column = self.column().map(|name| format!(", column {}", Excerpt::new(name)));
        let settings = Vec::from_iter(self.kind().settings().iter().map(naming)).join(" or ");
        let remedy = if settings.is_empty() { settings } else { format!(" with {settings}") };
        let (file, column) = (escaped(&self.0.file, 300), column.unwrap_or_default());
        format!("{file}{line}{column}: {}{remedy}", self.kind())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Setting::as_field))
    }
}

impl std::error::Error for Error {}

/// The kinds of [`Error`]. Each message explains its variant and fields, and leads up to any
/// [settings](Self::settings) that mend it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ErrorKind {
    #[error("cannot read the file: {0}")]
    Io(#[from] io::Error),
    #[error("the gzip data is cut short or damaged ({0}); get a fresh copy")]
    Gzip(io::Error),
    #[error("this is not UTF-8 text; save it as UTF-8, or name its encoding")]
    Encoding,
    #[error("{0} is not an encoding; name one such as windows-1252 or shift_jis")]
    UnknownEncoding(Excerpt),
    #[error("this is {0}; {1}")]
    OtherFormat(&'static str, &'static str),
    #[error("this is a zip file but not a readable .xlsx workbook ({0}); save it as .xlsx or CSV")]
    Workbook(Excerpt),
    #[error(
        "the formula in cell {cell} has not been calculated; open the workbook in a spreadsheet \
         program and save it"
    )]
    Uncalculated { cell: String },
    #[error("the {format} data is cut short or damaged ({cause}); get a fresh copy")]
    Damaged { format: &'static str, cause: Excerpt },
    #[error("every column is nested; flatten them into columns of single values")]
    AllNested,
    #[error("{0}")]
    Arff(&'static str),
    #[error(
        "this row has {} for {}; write `?` for a missing one, and quote those that hold spaces or \
         commas",
        count(*.found, "value"),
        count(*.expected, "attribute")
    )]
    ArffRow { found: usize, expected: usize },
    #[error("several sheets hold data: {}; choose one", Excerpt::list(.0))]
    SeveralSheets(Vec<String>),
    #[error("there is no sheet {name}; choose one of {}", Excerpt::list(.sheets))]
    NoSheet { name: Excerpt, sheets: Vec<String> },
    #[error(
        "the sheet reaches to column {columns} but is nearly empty; delete the cells outside the \
         table"
    )]
    Sparse { columns: usize },
    #[error(
        "the first line promises {} of FANN training data but there are {}; correct the counts",
        count(*.expected, "row"),
        if .found > .expected { "more".into() } else { .found.to_string() }
    )]
    FannRows { found: usize, expected: usize },
    #[error("the file is empty; it needs at least one row")]
    Empty,
    #[error("there is not enough memory for the table; use fewer rows or columns")]
    Memory,
    #[error("over the limit of {limit} {unit}; {remedy}")]
    Limit { limit: u64, unit: &'static str, remedy: &'static str },
    #[error(
        "the header is missing, as this line holds only numbers; add a line of column names, \
         or give the number of input columns"
    )]
    NoHeader,
    #[error(
        "columns {first} and {second} have this name; rename one, or if this line is data, give the number of input columns"
    )]
    RepeatedName { first: usize, second: usize },
    #[error("the header appears again; delete this line")]
    RepeatedHeader,
    #[error("there is no column {name}; {}", .nearest.as_ref().map_or_else(
        || format!("the columns are {}", Excerpt::list(.columns)),
        |nearest| format!("did you mean {nearest}?")
    ))]
    NoColumn { name: Excerpt, nearest: Option<Excerpt>, columns: Vec<String> },
    #[error(
        "each row has one more cell than the header, so it starts with its name or ends in a spare \
         separator; add a separator at the start of the header, or at its end"
    )]
    RowNames,
    #[error(
        "a lone quote here and one on line {last_line} make one cell of the rows between them; \
         remove both, or write each as \"\"\"\""
    )]
    LoneQuotes { last_line: u64 },
    #[error(
        "this row has {} but line {first_line} has {expected}; add or remove cells, quote those \
         that hold the separator, or delete lines that are not part of the table",
        count(*.found, "cell")
    )]
    Ragged { found: usize, expected: usize, first_line: u64 },
    #[error(
        "a quote in cell {cell} is not closed at the end of that cell; close it, and double \
         any quote inside"
    )]
    Quote { cell: usize },
    #[error(
        "this row has {} but needs {expected}; complete it, or check the number of columns",
        count(*.found, "value")
    )]
    ShortRow { found: usize, expected: usize },
    #[error("a row needs at least one input; give a number from 1")]
    NoInputs,
    #[error("the cell is blank; fill in a number or delete the row")]
    Blank,
    #[error("{0} is not a number; correct it or delete the row")]
    NotANumber(Excerpt),
    #[error("{0} is not a finite number; correct it or delete the row")]
    NotFinite(Excerpt),
    #[error("{0} could have decimals or a thousands separator; name the file's decimal mark")]
    AmbiguousNumber(Excerpt),
    #[error("{0} could be more than one date; name the order of day, month and year")]
    AmbiguousDate(Excerpt),
    #[error(
        "{found} is not written as dates were in training ({expected}); name this file's order of \
         day, month and year"
    )]
    OtherDateOrder { found: Excerpt, expected: DateOrder },
    #[error(
        "the rows from here on contradict how earlier ones were read, whose answers may be wrong; \
         name the notation"
    )]
    Contradiction(Setting),
    #[error("amounts are in both {0} and {1}; convert them to one unit")]
    MixedUnits(Excerpt, Excerpt),
    #[error("this amount is in {found} where {expected} is expected; convert it to {expected}")]
    OtherUnit { found: Excerpt, expected: Excerpt },
    #[error(
        "{0} has a unit where bare numbers are expected; remove it, and convert the amount if its \
         scale differs"
    )]
    NotBare(Excerpt),
    #[error(
        "{percent} on line {percent_line} has a percent sign and {bare} on line {bare_line} has \
         none, so their scales may differ; write the sign in every cell or in none"
    )]
    MixedPercent { percent: Excerpt, percent_line: u64, bare: Excerpt, bare_line: u64 },
    #[error(
        "{0} has no percent sign where percentages are expected, so it could be on either scale; \
         write it with the sign, such as 20% for a fifth"
    )]
    NoPercent(Excerpt),
    #[error(
        "{0} has a percent sign where numbers without one are expected; remove it, and divide by \
         100 if they are shares of 1"
    )]
    Percent(Excerpt),
    #[error("{0} is a number where dates are expected; write them as dates, such as 2024-03-25")]
    NotADate(Excerpt),
    #[error(
        "{0} could be one number or two; write decimals with a point, and put spaces between \
         values"
    )]
    AmbiguousComma(Excerpt),
    #[error("this is not an IDX file, as {0}; check the path")]
    NotIdx(&'static str),
    #[error(
        "the IDX header promises {expected} bytes of data but there are {}; get a fresh copy",
        if .found > .expected { "more".into() } else { .found.to_string() }
    )]
    IdxLength { found: u64, expected: u64 },
}

impl ErrorKind {
    /// The settings of which any one mends the fault.
    pub fn settings(&self) -> Vec<Setting> {
        match self {
            Self::Encoding => vec![Setting::with("encoding", "windows-1252")],
            Self::UnknownEncoding(_) => vec![Setting::named("encoding")],
            Self::SeveralSheets(_) | Self::NoSheet { .. } => vec![Setting::named("sheet")],
            Self::NoHeader | Self::NoInputs | Self::RepeatedName { .. } => {
                vec![Setting::named("inputs")]
            }
            Self::AmbiguousNumber(_) => {
                ["point", "comma"].map(|it| Setting::with("decimal", it)).into()
            }
            Self::AmbiguousDate(_) | Self::OtherDateOrder { .. } => {
                DateOrder::ALL.map(|order| Setting::with("date_order", order)).into()
            }
            Self::Contradiction(setting) => vec![setting.clone()],
            _ => Vec::new(),
        }
    }
}

fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A user's text for a message: displayed in backticks, shortened, with control characters escaped.
///
/// ```
/// assert_eq!(nn_data::Excerpt::new("a\nb").to_string(), r"`a\nb`");
/// assert_eq!(nn_data::Excerpt::new("ग्राहक\n").to_string(), r"`ग्राहक\n`");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt(String);

impl Excerpt {
    const CHARS: usize = 60;

    /// Keeps the start of `text`.
    pub fn new(text: &str) -> Self {
        Self(text.chars().take(Self::CHARS + 1).collect())
    }

    /// The first dozen of `texts` as excerpts, and a count of the rest.
    pub fn list(texts: &[impl AsRef<str>]) -> String {
        let (listed, rest) = texts.split_at(texts.len().min(12));
        let list = Vec::from_iter(listed.iter().map(|text| Self::new(text.as_ref()).to_string()))
            .join(", ");
        if rest.is_empty() { list } else { format!("{list} and {} more", rest.len()) }
    }
}

impl AsRef<str> for Excerpt {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", escaped(&self.0, Self::CHARS))
    }
}

fn escaped(text: &str, most_chars: usize) -> String {
    let escape = |(index, c)| match c {
        _ if index == most_chars => "…".into(),
        '"' | '\'' | '\\' => c.to_string(),
        // On its own, a combining mark would be escaped; after a letter it is not.
        _ => format!("a{c}").escape_debug().skip(1).collect(),
    };
    text.chars().enumerate().take(most_chars + 1).map(escape).collect()
}
