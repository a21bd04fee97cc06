//! The text format: rows of inputs and then targets, with no header.

use std::collections::VecDeque;
use std::ops::Range;

use crate::record::Record;
use crate::source::Lines;
use crate::{Error, ErrorKind, Excerpt, Format, Header, Result, limits, number};

pub(crate) struct Text<'a> {
    pub lines: Lines<'a>,
    /// The current line, and where its unread values are.
    line: String,
    unread: VecDeque<Range<usize>>,
    /// What separates values, if not white space.
    pub separator: Option<u8>,
    /// Whether rows run on across line breaks.
    flows: bool,
}

impl<'a> Text<'a> {
    /// Reads the first line with values, which shows the separator and the width.
    pub fn new(lines: Lines<'a>, inputs: usize, outputs: Option<usize>) -> Result<(Self, Header)> {
        let (line, unread) = Default::default();
        let mut text = Self { lines, line, unread, separator: None, flows: outputs.is_some() };
        if inputs == 0 {
            return Err(Error::new(&text.lines.file, ErrorKind::NoInputs));
        }
        text.advance(true)?;
        let (first, found) = (text.line.trim(), text.unread.len());
        let fail = |kind| Err(text.lines.error(text.lines.number, kind));
        if inputs == 1 && outputs != Some(1) && found == 2 && number::parse(first).is_some() {
            return fail(ErrorKind::AmbiguousComma(Excerpt::new(first)));
        }
        if outputs.is_none() && (1..inputs).contains(&found) {
            return fail(ErrorKind::ShortRow { found, expected: inputs });
        }
        let format = Format::Text { inputs, outputs };
        let outputs = outputs.unwrap_or(found.saturating_sub(inputs));
        if inputs.saturating_add(outputs) > limits::COLUMNS {
            return fail(limits::TOO_WIDE);
        }
        let names = |letter, count| (1..=count).map(move |index| format!("{letter}{index}"));
        let names = names('x', inputs).chain(names('y', outputs)).collect();
        let header = Header::new(&text.lines.file, text.lines.number.max(1), format, names)?;
        Ok((text, header))
    }

    /// Reads the next row into `record`, or returns false at the end.
    pub fn next(&mut self, header: &Header, record: &mut Record) -> Result<bool> {
        let expected = header.names().len();
        if self.unread.is_empty() && !self.advance(false)? {
            return Ok(false);
        }
        record.reset(self.lines.number);
        if !self.flows && self.unread.len() != expected {
            return Err(header.ragged(record.line, self.unread.len()));
        }
        while let found = record.cells.len()
            && found < expected
        {
            if let Some(value) = self.unread.pop_front() {
                let cell = self.line[value].trim();
                // Only here is the line of each value known, and a stray word would shift all rows.
                if self.flows && !number::parse(cell).is_some_and(f64::is_finite) {
                    return Err(header.cell_error(self.lines.number, found, number::fault(cell)));
                }
                record.push(cell);
            } else if !self.advance(false)? {
                return Err(self.lines.error(record.line, ErrorKind::ShortRow { found, expected }));
            }
        }
        Ok(true)
    }

    /// Moves to the next line that has values, or returns false at the end.
    fn advance(&mut self, is_first: bool) -> Result<bool> {
        while self.unread.is_empty() {
            self.line.clear();
            if !self.lines.append_to(&mut self.line)? {
                return Ok(false);
            }
            if is_first {
                self.separator = separator(&self.line);
            }
            if let Some(separator) = self.separator {
                let mut record =
                    Record { text: std::mem::take(&mut self.line), ..Record::default() };
                record
                    .split(separator)
                    .map_err(|kind| self.lines.error(self.lines.number, kind))?;
                if record.cells.len() > 1 && record.width() == 0 {
                    self.lines.empty_row.get_or_insert(self.lines.number);
                }
                record.cells.truncate(record.width());
                (self.line, self.unread) = (record.text, record.cells.into());
            } else {
                let start = |value: &str| value.as_ptr().addr() - self.line.as_ptr().addr();
                let values = self.line.split_whitespace();
                self.unread.extend(values.map(|value| start(value)..start(value) + value.len()));
            }
        }
        Ok(true)
    }
}

/// The separator of a CSV file without a header. In `0,5 1` the comma is a decimal one.
fn separator(line: &str) -> Option<u8> {
    let spaced = |cell: &str| {
        let mut words = cell.split_whitespace();
        words.next().and_then(number::parse).is_some() && words.next().is_some()
    };
    let separator = b";|,".iter().copied().find(|byte| line.as_bytes().contains(byte))?;
    (!line.split(char::from(separator)).any(spaced)).then_some(separator)
}
