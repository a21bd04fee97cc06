//! CSV: finding the header and the separator, then reading rows.

use std::collections::VecDeque;

use crate::record::{Record, SEPARATORS, ends_quoted};
use crate::source::Lines;
use crate::{Error, ErrorKind, Format, Header, Result, limits, number};

/// How many lines with text are searched for the header.
const SEARCHED_LINES: usize = 20;

pub(crate) struct Csv<'a> {
    pub lines: Lines<'a>,
    /// Rows that have been read but not yet split and returned.
    ahead: VecDeque<Record>,
    pub separator: u8,
    /// The line after the last row returned.
    next_line: u64,
}

impl<'a> Csv<'a> {
    /// Reads up to the first row of data, which tells a header from a title.
    pub fn new(mut lines: Lines<'a>) -> Result<(Self, Header)> {
        let mut ahead = VecDeque::new();
        let mut best: Option<(Record, Shape)> = None;
        let mut record = Record::default();
        let mut searched = 0;
        while searched < SEARCHED_LINES && read(&mut lines, &mut record, &SEPARATORS)? {
            let shape = Shape::of(&record).map_err(|kind| lines.error(record.line, kind))?;
            if shape.width == 0 {
                if record.text.bytes().any(|byte| SEPARATORS.contains(&byte)) {
                    lines.empty_row.get_or_insert(record.line);
                }
                continue;
            }
            searched += 1;
            match &best {
                None if shape.only_numbers => {
                    return Err(lines.error(record.line, ErrorKind::NoHeader));
                }
                Some((_, above)) if !above.is_title_of(&shape) => {
                    ahead.push_back(record.clone());
                    if above.is_header_of(&shape) {
                        break;
                    }
                }
                _ => {
                    ahead.clear();
                    lines.empty_row = None;
                    best = Some((record.clone(), shape));
                }
            }
        }
        let (mut top, shape) = best.ok_or_else(|| Error::new(&lines.file, ErrorKind::Empty))?;
        let separator = choose_separator(&top, &shape, ahead.front());
        let next_line = line_after(&top);
        top.split(separator).map_err(|kind| lines.error(top.line, kind))?;
        let names = top.iter().take(top.width()).enumerate().map(|(column, name)| match name {
            "" => Header::placeholder(column),
            name => name.into(),
        });
        let header = Header::new(&lines.file, top.line, Format::Csv, names.collect())?;
        Ok((Self { lines, ahead, separator, next_line }, header))
    }

    /// Reads the next row into `record`, or returns false at the end.
    pub fn next(&mut self, header: &Header, record: &mut Record) -> Result<bool> {
        let names = header.names();
        loop {
            if let Some(next) = self.ahead.pop_front() {
                *record = next;
            } else if !read(&mut self.lines, record, &[self.separator])? {
                return Ok(false);
            }
            if names.len() == 1 && !record.text.trim().is_empty() {
                // With one column, a blank line before a row is how a blank cell is written.
                if record.line > self.next_line {
                    self.ahead.push_front(std::mem::take(record));
                    record.reset(self.next_line);
                    record.push("");
                    self.next_line += 1;
                    return Ok(true);
                }
                self.next_line = line_after(record);
            }
            record.split(self.separator).map_err(|kind| self.lines.error(record.line, kind))?;
            let width = record.width();
            if width == 0 && (names.len() > 1 || record.text.trim().is_empty()) {
                if record.cells.len() > 1 {
                    self.lines.empty_row.get_or_insert(record.line);
                }
                continue;
            }
            if width > names.len() || record.cells.len() < names.len() {
                return Err(header.ragged(record.line, record.cells.len()));
            }
            record.cells.truncate(names.len());
            if names.len() > 1 && record.iter().eq(names) {
                return Err(self.lines.error(record.line, ErrorKind::RepeatedHeader));
            }
            return Ok(true);
        }
    }
}

/// Reads one line into `record`, and more while a quoted cell is open.
fn read(lines: &mut Lines<'_>, record: &mut Record, separators: &[u8]) -> Result<bool> {
    record.reset(lines.number + 1);
    let (mut start, mut quoted) = (0, false);
    while lines.append_to(&mut record.text)? {
        quoted = ends_quoted(&record.text.as_bytes()[start..], quoted, separators);
        if !quoted {
            return Ok(true);
        }
        record.text.push('\n');
        start = record.text.len();
        // Stopping short of the limit lets the error name the line where the quote opened.
        if start > limits::LINE_BYTES / 2 {
            break;
        }
    }
    Ok(quoted)
}

fn line_after(record: &Record) -> u64 {
    record.line + 1 + record.text.matches('\n').count() as u64
}

fn split(record: &Record, separator: u8) -> Result<Record, ErrorKind> {
    let mut record = record.clone();
    record.split(separator).map(|()| record)
}

/// The separator under which the header and the first row agree, or else the header's likeliest.
fn choose_separator(header: &Record, shape: &Shape, row: Option<&Record>) -> u8 {
    let agree = |&separator: &u8| match (split(header, separator), row.map(|r| split(r, separator)))
    {
        (Ok(header), Some(Ok(row))) => {
            header.cells.len() > 1
                && (row.width()..=row.cells.len()).contains(&header.width())
                && !header.iter().any(|name| name.ends_with(','))
        }
        _ => false,
    };
    SEPARATORS.into_iter().find(agree).unwrap_or(shape.separator)
}

/// What a line looks like under the separator that suits it best.
struct Shape {
    separator: u8,
    width: usize,
    has_numbers: bool,
    only_numbers: bool,
    has_spaces: bool,
}

impl Shape {
    fn of(record: &Record) -> Result<Self, ErrorKind> {
        let is_number = |cell: &str| number::parse(cell).is_some();
        let mut shape = Self {
            separator: SEPARATORS[0],
            width: usize::from(!record.text.trim().is_empty()),
            has_numbers: false,
            only_numbers: record.text.split_whitespace().all(is_number),
            has_spaces: record.text.trim().contains(' '),
        };
        let mut most_cells = 1;
        for separator in SEPARATORS {
            let record = match split(record, separator) {
                Err(ErrorKind::Quote { .. }) => continue,
                record => record?,
            };
            shape.has_numbers |= record.iter().any(is_number);
            shape.only_numbers |= record.iter().all(|cell| cell.is_empty() || is_number(cell));
            if record.cells.len() > most_cells {
                most_cells = record.cells.len();
                (shape.separator, shape.width) = (separator, record.width());
            }
        }
        Ok(shape)
    }

    /// A title is narrower than a line of names below it.
    fn is_title_of(&self, below: &Self) -> bool {
        let names = if self.width == 1 { !below.only_numbers } else { !below.has_numbers };
        let other_separator = self.separator != below.separator && self.width == below.width;
        names && (self.width < below.width || (other_separator && self.width > 1))
    }

    /// Whether `below` is surely data, and not a further line of a title.
    fn is_header_of(&self, below: &Self) -> bool {
        let prose = self.width == 1 && (self.has_spaces || below.has_spaces);
        below.has_numbers || (self.width == below.width && !prose)
    }
}
