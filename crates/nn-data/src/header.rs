//! The names of a file's columns.

use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use crate::{Error, ErrorKind, Excerpt, Format, Result, number, spelling};

/// The columns of a file.
#[derive(Clone, Debug)]
pub struct Header {
    file: String,
    line: u64,
    format: Format,
    names: Vec<String>,
    columns: HashMap<String, usize>,
    /// The column of each [`fold`]ed name, unless several share it.
    alike: OnceLock<HashMap<String, Option<usize>>>,
}

impl Header {
    pub(crate) fn new(file: &str, line: u64, format: Format, names: Vec<String>) -> Result<Self> {
        let mut columns = HashMap::new();
        for (column, name) in names.iter().enumerate() {
            if let Some(first) = columns.insert(name.clone(), column) {
                let kind = ErrorKind::RepeatedName { first: first + 1, second: column + 1 };
                return Err(Error::new(file, kind).at_line(line).in_column(name));
            }
        }
        Ok(Self { file: file.into(), line, format, names, columns, alike: OnceLock::new() })
    }

    /// The name of the file in messages.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line of the header, or of the first row where there is none. Lines above were skipped.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// How the file was read: a workbook counts as CSV, and FANN data as the text format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether the header cell of `column` was blank.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.names[column] == Self::placeholder(column)
    }

    /// The names of the columns, in order and all different.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The index of the column called `name`, or else of the only one that differs from it just in
    /// letter case, in width or in how accents are encoded. The error suggests a similar name, or
    /// lists some.
    pub fn find(&self, name: &str) -> Result<usize> {
        if let Some(&column) = self.columns.get(name) {
            return Ok(column);
        }
        let alike = self.alike.get_or_init(|| {
            let mut alike = HashMap::new();
            for (column, name) in self.names.iter().enumerate() {
                alike.entry(fold(name)).and_modify(|only| *only = None).or_insert(Some(column));
            }
            alike
        });
        if let Some(&Some(column)) = alike.get(&fold(name)) {
            return Ok(column);
        }
        let kind = ErrorKind::NoColumn { name: Excerpt::new(name), hint: self.hint(name) };
        Err(Error::new(&self.file, kind).at_line(self.line))
    }

    fn hint(&self, name: &str) -> String {
        let folded = |name: &str| fold(name).chars().take(64).collect::<String>();
        let name = folded(name);
        let likeness = |known| strsim::normalized_damerau_levenshtein(&name, &folded(known));
        let scored = self.names.iter().rev().map(|known| (likeness(known), known));
        if let Some((0.6.., nearest)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            return format!("did you mean {}?", Excerpt::new(nearest));
        }
        let mut hint = format!("the columns are {}", Excerpt::list(&self.names));
        if self.names.iter().any(|name| number::is_number(name)) {
            hint += "; if the file has no header, add one";
        }
        hint
    }

    /// A header of only these columns.
    pub(crate) fn select(&self, columns: &[usize]) -> Result<Self> {
        let names = columns.iter().map(|&column| self.names[column].clone()).collect();
        Self::new(&self.file, self.line, self.format, names)
    }

    /// The name given to a column whose header cell is blank.
    pub(crate) fn placeholder(column: usize) -> String {
        format!("(column {})", column + 1)
    }

    pub(crate) fn cell_error(&self, line: u64, column: usize, kind: ErrorKind) -> Error {
        Error::new(&self.file, kind).at_line(line).in_column(&self.names[column])
    }

    pub(crate) fn ragged(&self, line: u64, found: usize) -> Error {
        let kind = ErrorKind::Ragged { found, expected: self.names.len(), first_line: self.line };
        Error::new(&self.file, kind).at_line(line)
    }
}

fn fold(name: &str) -> String {
    // Unicode's blocks of squared units and of wide and narrow forms. `x²` is still not `x2`.
    let is_variant = |c| matches!(c, '\u{3300}'..='\u{33ff}' | '\u{ff00}'..='\u{ffef}');
    let mut plain = String::new();
    for c in spelling::plain(name.trim()).chars() {
        if is_variant(c) { plain.extend(c.nfkc()) } else { plain.push(c) }
    }
    plain.to_lowercase().nfc().collect()
}
