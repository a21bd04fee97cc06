//! A line of text cut into cells.
//!
//! Neither `csv` nor `csv-core` serves here. They never report a fault, so an unclosed quote would
//! swallow the rows below it unnoticed, and they take a quote after a space (`a, "b, c"`) as text.
//! Catching both needs the quote scanner in this file, which is most of it.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::cell::digits::{Span, padded};
use crate::{ErrorKind, limits};

/// The separators that a file may use, the least likely to occur inside a cell first.
pub(crate) const SEPARATORS: [u8; 4] = *b"\t;|,";

/// Where the raw cells of a lone record are. [`text`] finishes a cell.
pub(crate) fn spans(record: &str, separator: Option<u8>) -> Result<Vec<Span>, ErrorKind> {
    let mut spans = Vec::new();
    dispatch!(Level::new(), simd => split(simd, record, 0..record.len(), separator, &mut spans))?;
    Ok(spans)
}

/// The raw cells of a lone record.
pub(crate) fn cells(record: &str, separator: Option<u8>) -> Result<Vec<&str>, ErrorKind> {
    Ok(spans(record, separator)?.iter().map(|span| span.of(record)).collect())
}

/// Cuts `text[record]` at each `separator` outside quotes, or at white space if there is none, and
/// appends the cells to `spans`.
#[inline(always)]
pub(crate) fn split<S: Simd>(
    simd: S,
    text: &str,
    record: Range<usize>,
    separator: Option<u8>,
    spans: &mut Vec<Span>,
) -> Result<(), ErrorKind> {
    let (before, bytes) = (spans.len(), text.as_bytes());
    let most = before + limits::COLUMNS;
    let (mut start, mut quotes) = (record.start, 0);
    // Separators are found 64 bytes at a time, so that the length of a cell costs no branch.
    let mut from = record.start;
    while from < record.end && spans.len() <= most {
        let short;
        let block = match bytes[from..].first_chunk::<64>() {
            Some(block) => block,
            None => {
                short = padded(&bytes[from..]);
                &short
            }
        };
        let block = u8x64::from_slice(simd, block);
        let within = u64::MAX >> 64_usize.saturating_sub(record.end - from);
        quotes += (block.simd_eq(b'"').to_bitmask() & within).count_ones() as usize;
        let mut ends = match separator {
            Some(separator) => block.simd_eq(separator).to_bitmask() & within,
            None => block.simd_le(b' ').to_bitmask() & within,
        };
        let count = ends.count_ones();
        spans.extend((0..count).map(
            #[inline(always)]
            |_| {
                let end = from + ends.trailing_zeros() as usize;
                ends &= ends.wrapping_sub(1);
                Span::new(std::mem::replace(&mut start, end + 1), end)
            },
        ));
        if separator.is_none() {
            drop_empty(spans, spans.len() - count as usize);
        }
        from += 64;
    }
    if separator.is_some() || start < record.end {
        spans.push(Span::new(start, record.end));
    }
    if quotes > 0 && strip_quotes(bytes, &mut spans[before..]) != quotes {
        spans.truncate(before);
        split_quoted(&text[..record.end], record.start, separator, spans)?;
    }
    if spans.len() > most { Err(limits::TOO_WIDE) } else { Ok(()) }
}

#[inline(always)]
fn drop_empty(spans: &mut Vec<Span>, from: usize) {
    let mut kept = from;
    for index in from..spans.len() {
        spans[kept] = spans[index];
        kept += usize::from(spans[kept].start < spans[kept].end);
    }
    spans.truncate(kept);
}

/// Takes the quotes off the cells that have one at each end, and counts them. If these are all the
/// quotes in the record, as is usual, then no separator was within quotes.
#[inline(always)]
fn strip_quotes(bytes: &[u8], spans: &mut [Span]) -> usize {
    let mut count = 0;
    for span in spans {
        if let [b'"', .., b'"'] = bytes[span.start as usize..span.end as usize] {
            *span = Span { start: span.start + 1, end: span.end - 1 };
            count += 2;
        }
    }
    count
}

/// Cuts `text[start..]` a byte at a time.
fn split_quoted(
    text: &str,
    mut start: usize,
    separator: Option<u8>,
    spans: &mut Vec<Span>,
) -> Result<(), ErrorKind> {
    let (before, bytes) = (spans.len(), text.as_bytes());
    let find = |from: usize, stop: fn(u8) -> bool| {
        let mut rest = bytes[from..].iter();
        let is_separator = |byte| separator.map_or(byte <= b' ', |it| byte == it);
        rest.position(|&byte| is_separator(byte) || stop(byte)).map_or(bytes.len(), |at| from + at)
    };
    while start <= bytes.len() && spans.len() - before <= limits::COLUMNS {
        let first = find(start, |byte| !byte.is_ascii_whitespace());
        let end;
        if bytes.get(first) == Some(&b'"') {
            let fault = || ErrorKind::Quote { cell: spans.len() - before + 1 };
            let close = first + 1 + closing_quote(&bytes[first + 1..]).ok_or_else(fault)?;
            end = find(close + 1, |_| false);
            if end > close + 1 && !text[close + 1..end].trim().is_empty() {
                return Err(fault());
            }
            let is_escaped = bytes[first + 1..close].contains(&b'"');
            spans.push(if is_escaped {
                Span::new(first, close + 1)
            } else {
                Span::new(first + 1, close)
            });
        } else {
            end = find(first, |_| false);
            spans.extend((separator.is_some() || first < end).then(|| Span::new(first, end)));
        }
        start = end + 1;
    }
    Ok(())
}

/// A raw cell without the spaces around it. Only one with doubled quotes still has its own.
#[inline(always)]
pub(crate) fn text(cell: &str) -> Cow<'_, str> {
    match cell.as_bytes() {
        [b'"', .., b'"'] => unescape(cell).into(),
        _ => trim(cell).into(),
    }
}

#[cold]
fn unescape(cell: &str) -> String {
    cell[1..cell.len() - 1].trim().replace("\"\"", "\"")
}

/// [`str::trim`], quick for the usual cell that has nothing to trim.
#[inline(always)]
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

/// Whether a `record` of several lines is rather as many rows, two of which have a lone quote such as
/// a ditto mark: each line has all the separators of a row, and the quote stands alone or the lines are
/// too many for that to be chance.
pub(crate) fn has_lone_quotes(record: &[u8], separators: &[u8]) -> bool {
    let Ok(record) = str::from_utf8(record) else { return false };
    separators.iter().any(|&separator| {
        let count = |line: &str| line.bytes().filter(|&byte| byte == separator).count();
        let (first, lines) = (record.lines().next().unwrap_or_default(), record.lines().count());
        let is_alone = first.split(char::from(separator)).any(|cell| cell.trim() == "\"");
        count(first) > 0
            && (is_alone || lines * count(first) >= 6)
            && record.lines().all(|line| count(line) == count(first) || line.is_empty())
            && spans(record, Some(separator)).is_ok_and(|cells| cells.len() == count(first) + 1)
    })
}

/// Whether `line` ends within a quoted cell, given whether it starts within one.
pub(crate) fn ends_quoted(mut line: &[u8], mut quoted: bool, separators: &[u8]) -> bool {
    // A last quote that follows text cannot open a cell, and closes any that is open.
    let at_end = line.ends_with(b"\"").then(|| line.len() - 1);
    let Some(last) = at_end.or_else(|| memchr::memrchr(b'"', line)) else { return quoted };
    if line[..last].last().is_some_and(|b| *b > b'"' && !separators.contains(b)) {
        return false;
    }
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
