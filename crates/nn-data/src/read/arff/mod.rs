//! ARFF, the format of Weka and OpenML: a line for each column, and then a line for each row.

mod dates;
mod tokens;

use self::tokens::Token;
use super::csv::lines::{Boundary, Chunk, Lines};
use super::{Opened, Source};
use crate::{Cell, Error, ErrorKind, Format, Header, Result, Table, limits};

const CHUNK_BYTES: usize = 256 << 10;
/// How many comments and blank lines may come before `@relation`.
const SEARCHED_LINES: u64 = 10_000;

enum Attribute {
    Number,
    /// With the first of its labels.
    Nominal(String),
    Text,
    /// With its pattern.
    Date(Option<String>),
}

struct ArffSource<'a> {
    lines: Lines<'a>,
    header: Header,
    attributes: Vec<Attribute>,
    chunk: Chunk,
    /// The lines with no row, less a few for each row.
    blank_lines: usize,
}

/// Whether the first line that is neither blank nor a comment starts with `@relation`.
pub(super) fn is_arff(lines: &mut Lines<'_>) -> Result<bool> {
    let mut place = lines.here();
    while place.line <= SEARCHED_LINES {
        let start = place;
        match lines.peek(&mut place, &Boundary::Line) {
            Ok(None) => break,
            Err(error) if !matches!(error.kind(), ErrorKind::Encoding) => return Err(error),
            _ => {}
        }
        let line = lines.arrived(start).split(|&byte| byte == b'\n').next().unwrap_or_default();
        let word = line.split(u8::is_ascii_whitespace).find(|word| !word.is_empty());
        if let Some(word) = word.filter(|word| !word.starts_with(b"%")) {
            return Ok(word.eq_ignore_ascii_case(b"@relation"));
        }
    }
    Ok(false)
}

/// Reads up to `@data`, whose line counts as that of the header.
pub(super) fn open(mut lines: Lines<'_>) -> Result<Opened<'_>> {
    let (mut chunk, mut names, mut attributes) = (Chunk::default(), Vec::new(), Vec::new());
    let header = loop {
        lines.take(&Boundary::Line, 1, 1, CHUNK_BYTES, &mut chunk)?;
        let Some((range, line)) = chunk.records.pop() else {
            let fault = "there is no line `@data`; add it above the rows, or get a fresh copy";
            return Err(Error::new(&lines.file, ErrorKind::Arff(fault)));
        };
        let fail = |kind| lines.error(line, kind);
        match &tokens::split(&chunk.bytes[range]).map_err(fail)?[..] {
            _ if line > limits::BLANK_LINES as u64 => return Err(fail(limits::TOO_BLANK)),
            _ if names.len() > limits::COLUMNS => return Err(fail(limits::TOO_WIDE)),
            [] => {}
            [keyword, ..] if keyword.is("@relation") => {}
            [keyword] if keyword.is("@data") && !names.is_empty() => {
                break Header::new(&lines.file, line, Format::Csv, names)?;
            }
            [keyword, name, kind @ ..] if keyword.is("@attribute") => {
                let name = name.text().map(str::trim).filter(|name| !name.is_empty());
                let name = name.map_or_else(|| Header::placeholder(names.len()), String::from);
                attributes.push(Attribute::new(kind).map_err(|it| fail(it).in_column(&name))?);
                names.push(name);
            }
            _ => {
                let fault = "this line declares no attribute; write `@attribute`, a name and a \
                             type, or put `%` before it";
                return Err(fail(ErrorKind::Arff(fault)));
            }
        }
    };
    let source = ArffSource { lines, header: header.clone(), attributes, chunk, blank_lines: 0 };
    Ok(Opened { header, source: Box::new(source), separator: Some(b','), may_have_foot: false })
}

impl Attribute {
    fn new(kind: &[Token]) -> Result<Self, ErrorKind> {
        match kind {
            [Token::Open, labels @ .., Token::Close] => {
                Ok(Self::Nominal(labels.first().and_then(Token::text).unwrap_or_default().into()))
            }
            // A range may follow.
            [name, ..] if ["numeric", "real", "integer"].iter().any(|it| name.is(it)) => {
                Ok(Self::Number)
            }
            [name] if name.is("string") => Ok(Self::Text),
            [name, pattern @ ..] if name.is("date") => {
                Ok(Self::Date(pattern.first().and_then(Token::text).and_then(dates::translate)))
            }
            [name, ..] if name.is("relational") => Err(ErrorKind::Arff(
                "a relational attribute holds a table in each cell; flatten it into plain attributes",
            )),
            _ => Err(ErrorKind::Arff(
                "the type is not known; write numeric, string, date, or labels in braces, and quote \
                 a name with spaces",
            )),
        }
    }

    /// The cell for a `value`, which a sparse row may have left out.
    fn cell<'a>(&'a self, value: Option<&'a Token>, is_verbatim: bool) -> Cell<'a> {
        match (self, value.and_then(Token::text)) {
            _ if value == Some(&Token::Bare("?")) => Cell::BLANK,
            (Self::Date(Some(pattern)), Some(text)) => match dates::parse(pattern, text) {
                // A column that is kept as typed may be parsed too, and only the pattern tells how.
                Some(days) if !is_verbatim || !pattern.starts_with("%Y-%m-%d") => Cell::Date(days),
                _ => text.into(),
            },
            (_, Some(text)) => text.into(),
            (Self::Number, None) => "0".into(),
            (Self::Nominal(first), None) => first.into(),
            (Self::Text, None) => Cell::BLANK,
            (Self::Date(_), None) => Cell::Date(0.0),
        }
    }
}

impl ArffSource<'_> {
    /// The value of each attribute, if the row has one.
    fn values<'t>(&self, row: &'t [Token<'t>], line: u64) -> Result<Vec<Option<&'t Token<'t>>>> {
        let fail = |fault| self.lines.error(line, ErrorKind::Arff(fault));
        let are_words = |tokens: &[Token]| tokens.iter().all(|token| token.text().is_some());
        match row {
            _ if are_words(row) && row.len() == self.attributes.len() => {
                Ok(row.iter().map(Some).collect())
            }
            _ if are_words(row) => {
                let (found, expected) = (row.len(), self.attributes.len());
                Err(self.lines.error(line, ErrorKind::ArffRow { found, expected }))
            }
            [Token::Open, pairs @ .., Token::Close] if are_words(pairs) => {
                let mut values = vec![None; self.attributes.len()];
                for pair in pairs.chunks(2) {
                    let index = pair[0].text().and_then(|index| index.parse::<usize>().ok());
                    match (index.and_then(|index| values.get_mut(index)), pair.get(1)) {
                        (Some(place @ None), Some(value)) => *place = Some(value),
                        _ => {
                            return Err(fail(
                                "this sparse row is malformed; write pairs of an attribute's \
                                 number, from 0 and once only, and its value",
                            ));
                        }
                    }
                }
                Ok(values)
            }
            [_, .., Token::Open, _, Token::Close] => {
                Err(fail("this row ends in a weight; remove it, or make it an attribute"))
            }
            _ => Err(fail("a brace is out of place; remove it, or quote the value that holds it")),
        }
    }
}

impl Source for ArffSource<'_> {
    fn read(
        &mut self,
        table: &mut Table,
        columns: &[usize],
        most: usize,
        awaited: usize,
    ) -> Result<bool> {
        for (column, &index) in table.columns.iter_mut().zip(columns) {
            column.is_declared_labels = matches!(self.attributes[index], Attribute::Nominal(_));
        }
        let mut taken = 0;
        while taken < most {
            let (left, awaited) = (most - taken, awaited.saturating_sub(taken));
            self.lines.take(&Boundary::Line, left, awaited, CHUNK_BYTES, &mut self.chunk)?;
            if self.chunk.records.is_empty() {
                break;
            }
            taken += self.chunk.records.len();
            for &(ref range, line) in &self.chunk.records {
                let row = tokens::split(&self.chunk.bytes[range.clone()]);
                let row = row.map_err(|kind| self.lines.error(line, kind))?;
                if row.is_empty() {
                    self.blank_lines += 1;
                    continue;
                }
                self.blank_lines = self.blank_lines.saturating_sub(4);
                let values = self.values(&row, line)?;
                for (column, &index) in table.columns.iter_mut().zip(columns) {
                    column.push(&self.attributes[index].cell(values[index], column.is_verbatim));
                }
                table.end_row(line)?;
            }
            if self.blank_lines > limits::BLANK_LINES {
                return Err(Error::new(self.header.file(), limits::TOO_BLANK));
            }
        }
        Ok(taken > 0)
    }
}
