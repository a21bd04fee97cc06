//! The names of a file's columns.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::{Error, ErrorKind, Excerpt, Result, number};

/// The columns of a file.
#[derive(Clone, Debug)]
pub struct Header {
    file: String,
    line: u64,
    names: Vec<String>,
}

impl Header {
    pub(crate) fn new(file: &str, line: u64, names: Vec<String>) -> Result<Self> {
        let mut seen = HashMap::new();
        for (second, name) in (1..).zip(&names) {
            if let Some(first) = seen.insert(name, second) {
                let kind = ErrorKind::RepeatedName { first, second };
                return Err(Error::new(file, kind).at_line(line).in_column(name));
            }
        }
        Ok(Self { file: file.into(), line, names })
    }

    /// The name of the file in messages.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line of the header, or of the first row where there is none. Lines above were skipped.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The names of the columns, in order and all different.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The index of the column called `name`, or else of the only one that differs from it just in
    /// letter case or in how accents are encoded. The error suggests a similar name, or lists some.
    pub fn find(&self, name: &str) -> Result<usize> {
        if let Some(column) = self.names.iter().position(|known| known == name) {
            return Ok(column);
        }
        let folded = fold(name);
        let mut alike = (0..self.names.len()).filter(|&column| fold(&self.names[column]) == folded);
        if let (Some(column), None) = (alike.next(), alike.next()) {
            return Ok(column);
        }
        let kind = ErrorKind::NoColumn { name: Excerpt::new(name), hint: self.hint(name) };
        Err(Error::new(&self.file, kind).at_line(self.line))
    }

    fn hint(&self, name: &str) -> String {
        const LISTED: usize = 12;
        let folded = |name: &str| fold(name).chars().take(64).collect::<String>();
        let name = folded(name);
        let likeness = |known| strsim::normalized_damerau_levenshtein(&name, &folded(known));
        let scored = self.names.iter().rev().map(|known| (likeness(known), known));
        if let Some((0.6.., nearest)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            return format!("did you mean {}?", Excerpt::new(nearest));
        }
        let listed = self.names.iter().take(LISTED).map(|name| Excerpt::new(name).to_string());
        let mut hint = format!("the columns are {}", listed.collect::<Vec<_>>().join(", "));
        if self.names.len() > LISTED {
            hint += &format!(" and {} more", self.names.len() - LISTED);
        }
        if self.names.iter().any(|name| number::parse(name).is_some()) {
            hint += "; if the file has no header, add one or use --inputs";
        }
        hint
    }

    pub(crate) fn remove(&mut self, column: usize) {
        self.names.remove(column);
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
    name.trim().to_lowercase().nfc().collect()
}
