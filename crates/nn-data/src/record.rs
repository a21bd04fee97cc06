//! A line of text cut into cells.
//!
//! Neither `csv` nor `csv-core` serves here. They never report a fault, so an unclosed quote would
//! swallow the rows below it unnoticed, and they take a quote after a space (`a, "b, c"`) as text.
//! Catching both needs the quote scanner in this file, which is most of it.

use std::borrow::Cow;

use crate::{ErrorKind, limits};

/// The separators that a file may use, the least likely to occur inside a cell first.
pub(crate) const SEPARATORS: [u8; 4] = *b"\t;|,";

/// Cuts `record` into `cells` at each `separator` outside quotes, or at white space if there is
/// none. The cells are raw: [`text`] finishes them.
pub(crate) fn split<'a>(
    record: &'a str,
    separator: Option<u8>,
    cells: &mut Vec<&'a str>,
) -> Result<(), ErrorKind> {
    cells.clear();
    match separator {
        None => cells.extend(record.split_ascii_whitespace().take(limits::COLUMNS + 1)),
        Some(separator) if memchr::memchr(b'"', record.as_bytes()).is_none() => {
            split_unquoted(record, separator, cells);
        }
        Some(separator) => split_quoted(record, separator, cells)?,
    }
    if cells.len() > limits::COLUMNS { Err(limits::TOO_WIDE) } else { Ok(()) }
}

/// A raw cell without the spaces around it. Only one with doubled quotes still has its own.
#[inline]
pub(crate) fn text(cell: &str) -> Cow<'_, str> {
    match cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
        Some(quoted) => quoted.trim().replace("\"\"", "\"").into(),
        None => trim(cell).into(),
    }
}

/// The number of cells up to the last that is not blank.
#[inline]
pub(crate) fn width(cells: &[&str]) -> usize {
    cells.iter().rposition(|cell| !trim(cell).is_empty()).map_or(0, |last| last + 1)
}

/// Finds separators 64 bytes at a time, so that the length of a cell costs no branch.
fn split_unquoted<'a>(record: &'a str, separator: u8, cells: &mut Vec<&'a str>) {
    let mut start = 0;
    for (index, chunk) in record.as_bytes().chunks(64).enumerate() {
        let mut hits = [0; 64];
        hits.iter_mut().zip(chunk).for_each(|(hit, &byte)| *hit = u8::from(byte == separator));
        // The product gathers the low bits of eight bytes in the top byte.
        let gather = |word| u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut mask = hits.as_chunks().0.iter().rfold(0, |mask, &word| mask << 8 | gather(word));
        while mask != 0 {
            let end = 64 * index + mask.trailing_zeros() as usize;
            cells.push(&record[start..end]);
            start = end + 1;
            mask &= mask - 1;
        }
        if cells.len() > limits::COLUMNS {
            return;
        }
    }
    cells.push(&record[start..]);
}

fn split_quoted<'a>(
    record: &'a str,
    separator: u8,
    cells: &mut Vec<&'a str>,
) -> Result<(), ErrorKind> {
    let bytes = record.as_bytes();
    let find = |from: usize, stop: &dyn Fn(u8) -> bool| {
        let mut rest = bytes[from..].iter();
        rest.position(|&byte| byte == separator || stop(byte)).map_or(bytes.len(), |at| from + at)
    };
    let mut start = 0;
    while start <= bytes.len() && cells.len() <= limits::COLUMNS {
        let first = find(start, &|byte| !byte.is_ascii_whitespace());
        let end;
        if bytes.get(first) == Some(&b'"') {
            let fault = || ErrorKind::Quote { cell: cells.len() + 1 };
            let close = first + 1 + closing_quote(&bytes[first + 1..]).ok_or_else(fault)?;
            end = find(close + 1, &|_| false);
            if end > close + 1 && !record[close + 1..end].trim().is_empty() {
                return Err(fault());
            }
            let inner = &record[first + 1..close];
            let is_escaped = inner.bytes().any(|byte| byte == b'"');
            cells.push(if is_escaped { &record[first..=close] } else { inner });
        } else {
            end = find(first, &|_| false);
            cells.push(&record[first..end]);
        }
        start = end + 1;
    }
    Ok(())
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
