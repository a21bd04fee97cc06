//! A line of text cut into cells.
//!
//! Neither `csv` nor `csv-core` serves here. They never report a fault, so an unclosed quote would
//! swallow the rows below it unnoticed, and they take a quote after a space (`a, "b, c"`) as text.
//! Catching both needs the quote scanner in this file, which is most of it.

use std::ops::Range;

use crate::{ErrorKind, limits, number};

/// The separators that a file may use, the least likely to occur inside a cell first.
pub(crate) const SEPARATORS: [u8; 4] = *b"\t;|,";

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// The row as read, followed by any cells that had to be unescaped.
    pub text: String,
    pub cells: Vec<Range<usize>>,
    /// The line on which the row starts.
    pub line: u64,
}

impl Record {
    pub fn reset(&mut self, line: u64) {
        self.text.clear();
        self.cells.clear();
        self.line = line;
    }

    #[inline]
    pub fn cell(&self, index: usize) -> &str {
        trim(&self.text[self.cells[index].clone()])
    }

    /// The value of a cell that is a short plain number; see [`number::parse_short`].
    #[inline]
    pub fn short_number(&self, index: usize) -> Option<f64> {
        let cell = &self.cells[index];
        number::parse_short(&self.text.as_bytes()[cell.start..], cell.end - cell.start)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.cells.len()).map(|index| self.cell(index))
    }

    /// The number of cells up to the last that is not blank.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |i| i + 1)
    }

    pub fn push(&mut self, cell: &str) {
        self.cells.push(self.text.len()..self.text.len() + cell.len());
        self.text.push_str(cell);
    }

    /// Cuts the text at each `separator` outside quotes.
    pub fn split(&mut self, separator: u8) -> Result<(), ErrorKind> {
        let end = self.text.len();
        if end < limits::COLUMNS && memchr::memchr(b'"', self.text.as_bytes()).is_none() {
            self.split_unquoted(separator);
            return Ok(());
        }
        let mut start = 0;
        while start <= end {
            if self.cells.len() == limits::COLUMNS {
                return Err(limits::TOO_WIDE);
            }
            let rest = &self.text.as_bytes()[start..end];
            let mut length = rest.iter().position(|&b| b == separator).unwrap_or(rest.len());
            if rest[..length].trim_ascii_start().starts_with(b"\"") {
                let cell = self.cells.len() + 1;
                length =
                    self.push_quoted(start..end, separator).ok_or(ErrorKind::Quote { cell })?;
            } else {
                self.cells.push(start..start + length);
            }
            start += length + 1;
        }
        Ok(())
    }

    /// Finds separators 64 bytes at a time, so that the length of a cell costs no branch.
    fn split_unquoted(&mut self, separator: u8) {
        let mut start = 0;
        for (index, chunk) in self.text.as_bytes().chunks(64).enumerate() {
            let mut hits = [0; 64];
            hits.iter_mut().zip(chunk).for_each(|(hit, &byte)| *hit = u8::from(byte == separator));
            // The product gathers the low bits of eight bytes in the top byte.
            let gather = |word| u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            let mut mask =
                hits.as_chunks().0.iter().rfold(0, |mask, &word| mask << 8 | gather(word));
            while mask != 0 {
                let end = 64 * index + mask.trailing_zeros() as usize;
                self.cells.push(start..end);
                start = end + 1;
                mask &= mask - 1;
            }
        }
        self.cells.push(start..self.text.len());
    }

    /// Takes the quoted cell at the start of `rest`, and returns the distance to its separator.
    fn push_quoted(&mut self, rest: Range<usize>, separator: u8) -> Option<usize> {
        let text = &self.text[rest.clone()];
        let open = text.find('"')? + 1;
        let close = open + closing_quote(&text.as_bytes()[open..])?;
        let after = text[close + 1..].split(char::from(separator)).next()?;
        let length = trim(after).is_empty().then_some(close + 1 + after.len())?;
        if text[open..close].contains('"') {
            self.push(&text[open..close].replace("\"\"", "\""));
        } else {
            self.cells.push(rest.start + open..rest.start + close);
        }
        Some(length)
    }
}

/// [`str::trim`], quick for the usual cell that has nothing to trim.
#[inline]
fn trim(cell: &str) -> &str {
    let kept = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if kept(cell.as_bytes().first()) && kept(cell.as_bytes().last()) { cell } else { cell.trim() }
}

/// The position of the first quote that is not doubled.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut from = 0;
    loop {
        let quote = from + memchr::memchr(b'"', &text[from..])?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

/// Whether `line` ends within a quoted cell, given whether it starts within one.
pub(crate) fn ends_quoted(mut line: &[u8], mut quoted: bool, separators: &[u8]) -> bool {
    loop {
        let next = if quoted {
            closing_quote(line)
        } else {
            // A quote opens a cell only at its start; elsewhere it is text, as in `3" nail`.
            memchr::memchr_iter(b'"', line).find(|&quote| {
                let mut before = line[..quote].iter();
                let last = before.rfind(|b| separators.contains(b) || !b.is_ascii_whitespace());
                last.is_none_or(|b| separators.contains(b))
            })
        };
        let Some(quote) = next else { return quoted };
        (line, quoted) = (&line[quote + 1..], !quoted);
    }
}
