//! From text to records: lines, runs of lines within quotes, or runs of values.

use std::io::{self, Read};
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use super::record::{ends_quoted, has_lone_quotes};
use crate::cell::digits::padded;
use crate::read::input;
use crate::{Error, ErrorKind, Result, limits};

/// The most bytes asked of the input at once.
const READ_BYTES: usize = 64 << 10;

/// Where records end.
#[derive(Clone, Debug)]
pub(crate) enum Boundary {
    /// At each line break outside quotes, which open only after one of these separators.
    Quoted(Vec<u8>),
    /// At each line break.
    Line,
    /// After this many values.
    Values(usize),
}

/// Whole records, not yet known to be UTF-8.
#[derive(Debug, Default)]
pub(crate) struct Chunk {
    pub bytes: Vec<u8>,
    /// Where each record is, and the line on which it starts.
    pub records: Vec<(Range<usize>, u64)>,
}

/// A place in the text, counted from the first byte not yet taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    offset: usize,
    pub line: u64,
}

/// Text whose lines end in LF, CRLF or CR. No record is waited for that was not asked for.
pub(crate) struct Lines<'a> {
    input: Box<dyn Read + 'a>,
    /// `buffer[start..end]` has been read but not taken, and its lines end in LF.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    after_cr: bool,
    ended: bool,
    /// Whether the input may be read, which on a pipe means waiting.
    may_wait: bool,
    /// What ended the last chunk, for the next [`Self::take`] to report.
    fault: Option<Error>,
    /// Whether any quote has arrived.
    has_quotes: bool,
    line: u64,
    pub file: String,
}

impl<'a> Lines<'a> {
    pub fn new(input: Box<dyn Read + 'a>, file: &str) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            after_cr: false,
            ended: false,
            may_wait: true,
            fault: None,
            has_quotes: false,
            line: 1,
            file: file.into(),
        }
    }

    pub fn error(&self, line: u64, kind: ErrorKind) -> Error {
        Error::new(&self.file, kind).at_line(line)
    }

    /// The place of the next record.
    pub fn here(&self) -> Place {
        Place { offset: 0, line: self.line }
    }

    /// What has arrived from `place` on.
    pub fn arrived(&self, place: Place) -> &[u8] {
        &self.buffer[self.start + place.offset..self.end]
    }

    /// Drops all that is before `place`.
    pub fn skip_to(&mut self, place: Place) {
        (self.start, self.line) = (self.start + place.offset, place.line);
    }

    /// The record at `place`, which moves past it. The record stays to be taken.
    pub fn peek(&mut self, place: &mut Place, boundary: &Boundary) -> Result<Option<String>> {
        let Some((range, line)) = self.find(place, boundary)? else { return Ok(None) };
        let text = as_text(&self.arrived(self.here())[range]);
        Ok(Some(text.map_err(|_| self.error(line, ErrorKind::Encoding))?.into()))
    }

    /// Refills `chunk` until it has `most` records or about `bytes` bytes; with none at the end.
    /// Only the first `awaited` records are waited for, and any others must have arrived whole.
    pub fn take(
        &mut self,
        boundary: &Boundary,
        most: usize,
        awaited: usize,
        bytes: usize,
        chunk: &mut Chunk,
    ) -> Result<()> {
        let (mut place, level) = (self.here(), Level::new());
        chunk.records.clear();
        self.fault.take().map_or(Ok(()), Err)?;
        loop {
            let room = most - chunk.records.len();
            dispatch!(level, simd => self.find_arrived(simd, &mut place, boundary, room, bytes, chunk));
            if chunk.records.len() == most || place.offset >= bytes {
                break;
            }
            self.may_wait = chunk.records.len() < awaited;
            let mut after = place;
            match self.find(&mut after, boundary) {
                Ok(Some(record)) => chunk.records.push(record),
                Ok(None) => break,
                Err(error) if chunk.records.is_empty() => return Err(error),
                Err(error) => {
                    self.fault = Some(error);
                    break;
                }
            }
            place = after;
        }
        self.may_wait = true;
        self.arrived(self.here())[..place.offset].clone_into(&mut chunk.bytes);
        self.skip_to(place);
        Ok(())
    }

    /// The quick way, for short lines. Adds up to `most` records of one line each that have arrived
    /// and end within `bytes`, and leaves all else to [`Self::find`].
    #[inline(always)]
    fn find_arrived<S: Simd>(
        &self,
        simd: S,
        place: &mut Place,
        boundary: &Boundary,
        most: usize,
        bytes: usize,
        chunk: &mut Chunk,
    ) {
        let separators = match boundary {
            Boundary::Values(_) => return,
            Boundary::Quoted(separators) if self.has_quotes => Some(separators),
            _ => None,
        };
        let (text, last_line) = (self.arrived(self.here()), place.line.saturating_add(most as u64));
        let text = &text[..text.len().min(bytes)];
        for from in (place.offset..text.len()).step_by(64) {
            let (_, mut breaks) = spaces_and_breaks(simd, &text[from..]);
            while breaks != 0 {
                let line = place.offset..from + breaks.trailing_zeros() as usize;
                let is_open =
                    |separators: &Vec<u8>| ends_quoted(&text[line.clone()], false, separators);
                if place.line == last_line || separators.is_some_and(is_open) {
                    return;
                }
                let after = Place { offset: line.end + 1, line: place.line + 1 };
                chunk.records.push((line, std::mem::replace(place, after).line));
                breaks &= breaks - 1;
            }
        }
    }

    #[inline(always)]
    fn find(
        &mut self,
        place: &mut Place,
        boundary: &Boundary,
    ) -> Result<Option<(Range<usize>, u64)>> {
        let first = *place;
        let found = match boundary {
            Boundary::Line => self.find_line(place).map(|line| line.map(|line| (line, first.line))),
            Boundary::Quoted(separators) => self.find_quoted(place, separators),
            Boundary::Values(count) => self.find_values(place, *count),
        };
        found.map_err(|kind| self.error(first.line, kind))
    }

    #[inline(always)]
    fn find_line(&mut self, place: &mut Place) -> Result<Option<Range<usize>>, ErrorKind> {
        let mut searched = 0;
        loop {
            let rest = self.arrived(*place);
            let end = memchr::memchr(b'\n', &rest[searched..]).map(|end| searched + end);
            searched = end.unwrap_or(rest.len());
            if searched > limits::LINE_BYTES {
                return Err(limits::TOO_LONG);
            } else if end.is_some() {
                let line = place.offset..place.offset + searched;
                *place = Place { offset: line.end + 1, line: place.line + 1 };
                return Ok(Some(line));
            } else if !self.fill()? {
                return Ok(None);
            }
        }
    }

    #[inline(always)]
    fn find_quoted(
        &mut self,
        place: &mut Place,
        separators: &[u8],
    ) -> Result<Option<(Range<usize>, u64)>, ErrorKind> {
        let (first, mut quoted) = (*place, false);
        loop {
            let Some(line) = self.find_line(place)? else {
                if self.ended {
                    break;
                }
                return Ok(None);
            };
            if self.has_quotes {
                quoted = ends_quoted(&self.arrived(self.here())[line], quoted, separators);
            }
            // Stopping short of the limit lets the error be that of the unclosed quote.
            if !quoted || place.offset - first.offset > limits::LINE_BYTES / 2 {
                break;
            }
        }
        let record = &self.arrived(first)[..place.offset - first.offset];
        if place.line > first.line + 1 && has_lone_quotes(&record[..record.len() - 1], separators) {
            return Err(ErrorKind::LoneQuotes { last_line: place.line - 1 });
        }
        Ok((place.offset > first.offset).then(|| (first.offset..place.offset - 1, first.line)))
    }

    fn find_values(
        &mut self,
        place: &mut Place,
        count: usize,
    ) -> Result<Option<(Range<usize>, u64)>, ErrorKind> {
        let (from, mut first, mut found, mut in_value) = (place.offset, None, 0, false);
        let level = Level::new();
        while found < count && (!self.arrived(*place).is_empty() || self.fill()?) {
            // Each mask has a bit for each of the next 64 bytes.
            let rest = self.arrived(*place);
            let mut length = rest.len().min(64);
            let (spaces, breaks) = dispatch!(level, simd => spaces_and_breaks(simd, rest));
            let after = |bytes: usize| Place {
                offset: place.offset + bytes,
                line: place.line + u64::from((breaks & low_bits(bytes)).count_ones()),
            };
            if first.is_none() && spaces != u64::MAX {
                first = Some(after(spaces.trailing_ones() as usize));
            }
            let mut ends = spaces & (!spaces << 1 | u64::from(in_value)) & low_bits(length);
            found += ends.count_ones() as usize;
            if found >= count {
                for _ in count..found {
                    ends ^= 1 << ends.ilog2();
                }
                (found, length) = (count, ends.ilog2() as usize + 1);
            }
            (in_value, *place) = (spaces >> (length - 1) & 1 == 0, after(length));
            if place.offset - from > limits::LINE_BYTES {
                return Err(limits::TOO_LONG);
            }
        }
        let is_whole = found == count || self.ended;
        Ok(first.filter(|_| is_whole).map(|first| (first.offset..place.offset, first.line)))
    }

    /// Reads once more. False if it may not, or at the end, where the last line has been given its LF.
    fn fill(&mut self) -> Result<bool, ErrorKind> {
        if self.ended || !self.may_wait {
            return Ok(false);
        }
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.buffer.len().max(self.end + READ_BYTES), 0);
        let before = self.end;
        while self.end == before && !self.ended {
            let space = &mut self.buffer[self.end..][..READ_BYTES];
            match self.input.read(space) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(input::cause(error)),
                Ok(0) => self.ended = true,
                Ok(count) => {
                    let bytes = &mut space[..count];
                    let special = memchr::memchr2(b'"', b'\r', bytes).map(|at| &bytes[at..]);
                    self.has_quotes = self.has_quotes
                        || special.is_some_and(|rest| memchr::memchr(b'"', rest).is_some());
                    let is_unified = special.is_none() && !self.after_cr;
                    self.end +=
                        if is_unified { count } else { unify_breaks(bytes, &mut self.after_cr) };
                }
            }
        }
        if self.ended && self.buffer[..self.end].last().is_some_and(|&byte| byte != b'\n') {
            self.buffer[self.end] = b'\n';
            self.end += 1;
        }
        Ok(self.end > before)
    }
}

/// A bit for each of the first 64 `bytes` that is white space or absent, and for each that is LF.
#[inline(always)]
fn spaces_and_breaks<S: Simd>(simd: S, bytes: &[u8]) -> (u64, u64) {
    let block = u8x64::from_slice(simd, &padded::<64>(bytes));
    (block.simd_le(b' ').to_bitmask(), block.simd_eq(b'\n').to_bitmask())
}

fn low_bits(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

/// Turns CRLF and CR into LF in place, and returns the new length.
fn unify_breaks(bytes: &mut [u8], after_cr: &mut bool) -> usize {
    let (mut from, mut to) = (0, 0);
    while from < bytes.len() {
        from += usize::from(std::mem::take(after_cr) && bytes[from] == b'\n');
        let cr = memchr::memchr(b'\r', &bytes[from..]);
        let length = cr.map_or(bytes.len() - from, |cr| cr + 1);
        if from != to {
            bytes.copy_within(from..from + length, to);
        }
        (from, to) = (from + length, to + length);
        if cr.is_some() {
            (bytes[to - 1], *after_cr) = (b'\n', true);
        }
    }
    to
}

/// `bytes` as text, or the offset of the first that is not. A zero is the sign of UTF-16.
pub(crate) fn as_text(bytes: &[u8]) -> Result<&str, usize> {
    let zero = memchr::memchr(0, bytes);
    let text = str::from_utf8(&bytes[..zero.unwrap_or(bytes.len())]);
    text.map_err(|error| error.valid_up_to()).and_then(|text| zero.map_or(Ok(text), Err))
}
