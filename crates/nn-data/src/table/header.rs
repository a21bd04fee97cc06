//! The names of a file's columns.

use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;
use wildmatch::WildMatch;

use crate::cell::words;
use crate::{Error, ErrorKind, Excerpt, Format, Result, limits};

/// Among this many names, a search is quicker than a map is made.
const FEW_NAMES: usize = 32;

/// The columns of a file.
#[derive(Clone, Debug)]
pub struct Header {
    file: String,
    line: u64,
    format: Format,
    names: Vec<String>,
    /// The column of each name, unless they are few.
    columns: hashbrown::HashMap<String, usize>,
    /// The column of each [`fold`]ed name, unless several share it.
    alike: OnceLock<HashMap<String, Option<usize>>>,
}

impl Header {
    pub(crate) fn new(file: &str, line: u64, format: Format, names: Vec<String>) -> Result<Self> {
        let fail = |kind| Error::new(file, kind).at_line(line);
        if names.len() > limits::COLUMNS {
            return Err(fail(limits::TOO_WIDE));
        }
        let mut columns = hashbrown::HashMap::new();
        for (column, name) in names.iter().enumerate() {
            let earlier = match names.len() <= FEW_NAMES {
                true => position(&names[..column], name),
                false => columns.insert(name.clone(), column),
            };
            if let Some(first) = earlier {
                let kind = ErrorKind::RepeatedName { first: first + 1, second: column + 1 };
                return Err(fail(kind).in_column(name));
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

    /// How the file was read: any file that names its columns counts as CSV, and FANN data as the text format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether the header cell of `column` was blank.
    pub fn is_unnamed(&self, column: usize) -> bool {
        let number =
            self.names[column].strip_prefix("(column ").and_then(|it| it.strip_suffix(')'));
        number.is_some_and(|number| number.parse::<usize>().is_ok())
    }

    /// The names of the columns, in order and all different.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The index of the column called `name`, or else of the only one that differs from it just in
    /// letter case, in width or in how accents are encoded. The error suggests a similar name, or
    /// lists some.
    pub fn find(&self, name: &str) -> Result<usize> {
        let exact = match self.names.len() <= FEW_NAMES {
            true => position(&self.names, name),
            false => self.columns.get(name).copied(),
        };
        if let Some(column) = exact {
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
        let (nearest, columns) = (self.nearest(name).map(Excerpt::new), self.names.clone());
        let kind = ErrorKind::NoColumn { name: Excerpt::new(name), nearest, columns };
        Err(Error::new(&self.file, kind).at_line(self.line))
    }

    /// The column that [`Self::find`] gives, or else all that `pattern` matches in any letter case,
    /// where `*` stands for any text and `?` for any character. There must be one.
    ///
    /// ```
    /// let table = nn_data::Table::from_rows("data", ["raw_a", "b", "raw_c"], [[1, 2, 3]])?;
    /// assert_eq!(table.header().find_all("raw_*")?, [0, 2]);
    /// # Ok::<(), nn_data::Error>(())
    /// ```
    pub fn find_all(&self, pattern: &str) -> Result<Vec<usize>> {
        self.find(pattern).map(|column| vec![column]).or_else(|error| {
            let pattern = WildMatch::new(&fold(pattern));
            let matched =
                (0..self.names.len()).filter(|&at| pattern.matches(&fold(&self.names[at])));
            Some(Vec::from_iter(matched)).filter(|all| !all.is_empty()).ok_or(error)
        })
    }

    fn nearest(&self, name: &str) -> Option<&str> {
        let folded = |name: &str| fold(name).chars().take(64).collect::<String>();
        let name = folded(name);
        let likeness = |known| strsim::normalized_damerau_levenshtein(&name, &folded(known));
        let scored = self.names.iter().rev().map(|known| (likeness(known), known.as_str()));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 >= 0.6).map(|best| best.1)
    }

    /// A header of only these columns.
    pub(crate) fn select(&self, columns: &[usize]) -> Self {
        let names = columns.iter().map(|&column| self.names[column].clone()).collect();
        Self::new(&self.file, self.line, self.format, names).expect("they are different columns")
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

/// Names often share their start, as `x1` and `x2` do, so their last bytes are compared first.
#[inline]
fn position(names: &[String], name: &str) -> Option<usize> {
    let last = name.as_bytes().last();
    names.iter().position(|known| known.as_bytes().last() == last && known == name)
}

/// A name without what does not tell columns apart.
pub(crate) fn fold(name: &str) -> String {
    // Unicode's blocks of squared units and of wide and narrow forms. `x²` is still not `x2`.
    let is_variant = |c| matches!(c, '\u{3300}'..='\u{33ff}' | '\u{ff00}'..='\u{ffef}');
    let mut plain = String::new();
    for c in words::plain(name.trim()).chars() {
        if is_variant(c) { plain.extend(c.nfkc()) } else { plain.push(c) }
    }
    plain.to_lowercase().nfc().collect()
}
