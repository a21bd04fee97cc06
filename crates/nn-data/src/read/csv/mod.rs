//! Rows of text, with a header or without: cut into chunks, parsed on several threads, and joined.

mod batch;
pub(super) mod layout;
pub(super) mod lines;
pub(super) mod record;

use std::cell::RefCell;

use self::batch::{Aside, Parsed};
use self::layout::Layout;
use self::lines::{Chunk, Lines};
use super::{Opened, Source, footer, text_format};
use crate::{
    Error, ErrorKind, Finding, Format, Options, Progress, Result, Table, limits, parallel,
};

/// The text that a thread parses at a time. It and its cells fit in the second-level cache.
const CHUNK_BYTES: usize = 256 << 10;
/// A bound on its cells, since short rows may stand for long ones.
const CHUNK_CELLS: usize = 1 << 22;
/// Threads keep a dozen chunks in hand, which for larger ones would take too much memory.
const MOST_SHARED_BYTES: usize = 2 << 20;

struct TextSource<'a> {
    lines: Lines<'a>,
    layout: Layout,
    progress: Progress,
    joined: Joined,
    /// Finished work, whose memory the next chunks use again.
    spare: RefCell<Vec<Work>>,
}

/// What the chunks that have become rows leave to the next.
#[derive(Default)]
struct Joined {
    rows: usize,
    filled_rows: usize,
    blank_lines: usize,
    aside: Option<Aside>,
    /// The line of the last row so far, if it is called a total.
    total: Option<u64>,
}

/// A chunk on its way to being rows.
#[derive(Default)]
struct Work {
    chunk: Chunk,
    rows: Parsed,
    /// How much of the file had been read by its end.
    bytes_read: u64,
}

/// Reads up to the first row of data.
pub(super) fn open<'a>(
    mut lines: Lines<'a>,
    options: &Options,
    progress: &Progress,
    findings: &mut Vec<Finding>,
) -> Result<Opened<'a>> {
    text_format::refuse_libsvm(&mut lines)?;
    let layout =
        match (text_format::fann_layout(&mut lines, options.format, findings)?, options.format) {
            (Some(layout), _) => layout,
            (None, Format::Csv) => Layout::with_header(&mut lines, options, findings)?,
            (None, Format::Text { inputs, outputs }) => {
                text_format::layout(&mut lines, inputs, outputs)?
            }
        };
    let (header, separator) = (layout.header.clone(), layout.separator);
    let source = Box::new(TextSource {
        lines,
        layout: Layout { keeps_empty_rows: options.keep_empty_rows, ..layout },
        progress: progress.clone(),
        joined: Joined::default(),
        spare: RefCell::default(),
    });
    Ok(Opened { may_have_foot: header.format() == Format::Csv, header, source, separator })
}

impl Source for TextSource<'_> {
    fn read(
        &mut self,
        table: &mut Table,
        columns: &[usize],
        most: usize,
        awaited: usize,
    ) -> Result<bool> {
        self.spare.get_mut().iter_mut().for_each(|work| work.rows.forget_texts());
        let (layout, mut left) = (&self.layout, most);
        let verbatim = Vec::from_iter(table.columns.iter().map(|column| column.is_verbatim));
        // Each chunk has a cost for each column, which wide files spread over more text.
        let bytes = (256 * columns.len()).clamp(CHUNK_BYTES, limits::LINE_BYTES);
        let threads = if bytes > MOST_SHARED_BYTES { 1 } else { table.dialect.threads };
        let records = CHUNK_CELLS.div_ceil(layout.header.names().len());
        let next = || {
            let mut work = self.spare.borrow_mut().pop().unwrap_or_default();
            let awaited = awaited.saturating_sub(most - left);
            self.lines.take(
                &layout.boundary,
                left.min(records),
                awaited,
                bytes,
                &mut work.chunk,
            )?;
            left -= work.chunk.records.len();
            work.bytes_read = self.progress.bytes();
            let is_full = left > 0 && work.chunk.bytes.len() >= bytes;
            Ok((!work.chunk.records.is_empty()).then_some((work, is_full)))
        };
        let parse = |work: Work| Work {
            rows: work.rows.parse(&work.chunk, layout, columns, &verbatim),
            ..work
        };
        let join = |mut work: Work| {
            self.joined.add(&mut work, layout)?;
            let count = table.rows + work.rows.count;
            let share = self.progress.total().map(|total| work.bytes_read as f64 / total as f64);
            let expected = count as f64 / share.filter(|&share| share > 0.0).unwrap_or(1.0);
            table.reserve(count, (expected as usize).min(most))?;
            work.rows.append_to(table)?;
            self.spare.borrow_mut().push(work);
            Ok(())
        };
        parallel::in_order(threads, next, parse, join)?;
        if most - left < awaited {
            check_promise(layout, self.joined.rows, true)?;
            let footnote = |it: Aside| Finding::Footnote { line: it.line, text: it.text };
            table.findings.extend(self.joined.aside.take().map(footnote));
            let kept = self.joined.total.take().filter(|_| most < usize::MAX);
            table.findings.extend(kept.map(|line| Finding::Kept { line, what: "totals" }));
        }
        Ok(left < most)
    }
}

impl Joined {
    /// Counts the next chunk in, unless it cannot follow those before it.
    fn add(&mut self, Work { chunk, rows, .. }: &mut Work, layout: &Layout) -> Result<()> {
        if let Some(aside) = self.aside.as_ref().filter(|_| rows.count > 0) {
            return Err(layout.header.ragged(aside.line, aside.cells));
        }
        self.aside = self.aside.take().or(rows.aside.take());
        self.total = last_total(chunk, layout).unwrap_or(self.total);
        self.rows += rows.count;
        self.filled_rows += rows.count - rows.blank_rows;
        self.blank_lines += rows.blank_lines;
        if self.blank_lines > limits::BLANK_LINES + 4 * self.filled_rows {
            return Err(Error::new(layout.header.file(), limits::TOO_BLANK));
        }
        check_promise(layout, self.rows, false)
    }
}

fn check_promise(layout: &Layout, found: usize, ended: bool) -> Result<()> {
    match layout.promised_rows {
        Some(expected) if found > expected || (ended && found < expected) => {
            let error = Error::new(layout.header.file(), ErrorKind::FannRows { found, expected });
            Err(error.at_line(layout.header.line()))
        }
        _ => Ok(()),
    }
}

/// For a stream, which cannot add the rows up: the line of the last row in `chunk`, if it is called
/// a total and no more. The outer `None` means that there was no row, or only remarks.
fn last_total(chunk: &Chunk, layout: &Layout) -> Option<Option<u64>> {
    chunk.records.iter().rev().take(footer::SEARCHED_ROWS).find_map(|(range, line)| {
        let row = str::from_utf8(&chunk.bytes[range.clone()]).ok()?;
        let cells = record::cells(row, layout.separator).ok()?;
        let mut filled = cells.into_iter().map(record::text).filter(|cell| !cell.is_empty());
        let (name, _) = (filled.next()?, filled.next()?);
        Some(footer::is_bare_total(&name).then_some(*line))
    })
}
