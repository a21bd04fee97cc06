//! An open file, and the threads that parse it.

use std::cell::RefCell;
use std::io::{Cursor, Read};
use std::path::Path;
use std::thread;

use crate::evidence::Context;
use crate::layout::Layout;
use crate::lines::{Chunk, Lines};
use crate::rows::{Aside, Rows, Selection};
use crate::source::{self, Contents};
use crate::{Error, ErrorKind, Format, Header, Note, Options, Progress, Result, Stream, Want};
use crate::{footer, limits, parallel, unit_row, workbook};

/// The text that a thread parses at a time. It and its cells fit in the second-level cache.
const CHUNK_BYTES: usize = 256 << 10;
/// A bound on its cells, since short rows may stand for long ones.
const CHUNK_CELLS: usize = 1 << 22;
/// Threads keep a dozen chunks in hand, which for larger ones would take too much memory.
const MOST_SHARED_BYTES: usize = 2 << 20;
/// One thread cuts the text and joins the columns, and cannot keep up with more than this.
const MOST_THREADS: usize = 8;

/// A file whose header has been read. It becomes a [`Table`](crate::Table) or a [`Stream`].
///
/// ```
/// use nn_data::{Options, Reader};
///
/// let options = Options { encoding: Some("windows-1252".into()), ..Options::default() };
/// let reader = Reader::new(&b"Prices\n\ncaf\xe9;tea\n2,5;2\n"[..], "menu.csv", options)?;
/// assert_eq!(reader.header().names(), ["café", "tea"]);
/// assert_eq!(reader.notes()[0].to_string(), "the header is on line 3; skipped `Prices` above it");
/// # Ok::<(), nn_data::Error>(())
/// ```
pub struct Reader<'a> {
    lines: Lines<'a>,
    layout: Layout,
    pub(crate) threads: usize,
    progress: Progress,
    rows_read: usize,
    aside: Option<Aside>,
    /// The line of the last row so far, if it is called a total.
    pub(crate) total: Option<u64>,
    /// Finished work, whose memory the next chunks use again.
    spare: RefCell<Vec<Work>>,
    pub(crate) context: Context,
    pub(crate) notes: Vec<Note>,
}

/// A chunk on its way to being rows.
#[derive(Default)]
struct Work {
    chunk: Chunk,
    rows: Rows,
    /// How much of the file had been read by its end.
    bytes_read: u64,
}

impl<'a> Reader<'a> {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>, options: impl Into<Options>) -> Result<Self> {
        let (file, name) = source::open(path.as_ref())?;
        let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
        Self::start(Box::new(file), &name, &options.into(), Progress::new(size))
    }

    /// Starts on `input`, which messages call `name`. This waits for the first row of data.
    pub fn new(input: impl Read + 'a, name: &str, options: impl Into<Options>) -> Result<Self> {
        Self::start(Box::new(input), name, &options.into(), Progress::default())
    }

    fn start(
        input: Box<dyn Read + 'a>,
        name: &str,
        options: &Options,
        progress: Progress,
    ) -> Result<Self> {
        let (fail, mut notes) = (|kind| Error::new(name, kind), Vec::new());
        let contents = source::contents(input, options.encoding.as_deref(), &progress);
        let (text, sheet_width): (Box<dyn Read>, _) = match contents.map_err(fail)? {
            Contents::Text(text) => (text, None),
            Contents::Zip(bytes) => {
                let sheet = workbook::read(&bytes, options.sheet.as_deref(), &mut notes);
                let sheet = sheet.map_err(fail)?;
                (Box::new(Cursor::new(sheet.csv)), Some(sheet.width))
            }
        };
        let mut lines = Lines::new(text, name);
        lines.counts_records = sheet_width.is_some();
        let mut layout = Layout::find(&mut lines, options.format, sheet_width, &mut notes)?;
        layout.keeps_empty_rows = options.keep_empty_rows;
        if layout.header.format() == Format::Csv {
            unit_row::skip(&mut lines, &layout, &mut notes)?;
        }
        let context = Context {
            stated_mark: options.decimal,
            stated_order: options.date_order,
            separator: layout.separator.filter(|_| layout.header.names().len() > 1),
            is_workbook: layout.is_workbook,
            ..Context::default()
        };
        let threads = match options.threads {
            0 => thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        };
        let threads = threads.min(MOST_THREADS);
        Ok(Self {
            lines,
            layout,
            threads,
            progress,
            rows_read: 0,
            aside: None,
            total: None,
            spare: RefCell::default(),
            context,
            notes,
        })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.layout.header
    }

    /// What has been decided about the file so far.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// A handle that follows the reading from here on.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// Streams these columns, each in the form beside it, and parses no others. A column may be
    /// named more than once. Panics on one that the header lacks.
    pub fn stream(self, wanted: impl IntoIterator<Item = (usize, Want)>) -> Stream<'a> {
        Stream::new(self, wanted)
    }

    /// Adds the rows among the next `most` records to `all`, and says whether there were records.
    /// Only the first `awaited` are waited for. After an error, `all` has the rows above it.
    pub(crate) fn read(
        &mut self,
        selection: &Selection,
        most: usize,
        awaited: usize,
        all: &mut Rows,
    ) -> Result<bool> {
        let Self { lines, layout, progress, rows_read, aside, total, spare, .. } = self;
        let (layout, mut left) = (&*layout, most);
        spare.get_mut().iter_mut().for_each(|work| work.rows.forget_words());
        // Each chunk has a cost for each column, which wide files spread over more text.
        let bytes = (256 * selection.parsed.len()).clamp(CHUNK_BYTES, limits::LINE_BYTES);
        let records = CHUNK_CELLS.div_ceil(layout.header.names().len());
        let next = || {
            let mut work = spare.borrow_mut().pop().unwrap_or_default();
            let awaited = awaited.saturating_sub(most - left);
            lines.take(&layout.boundary, left.min(records), awaited, bytes, &mut work.chunk)?;
            left -= work.chunk.records.len();
            work.bytes_read = progress.bytes();
            let is_full = left > 0 && work.chunk.bytes.len() >= bytes;
            Ok((!work.chunk.records.is_empty()).then_some((work, is_full)))
        };
        let parse =
            |work: Work| Work { rows: work.rows.parse(&work.chunk, layout, selection), ..work };
        let join = |mut work: Work| {
            let rows = &mut work.rows;
            if let Some(aside) = aside.as_ref().filter(|_| rows.count > 0) {
                return Err(layout.header.ragged(aside.line, aside.cells));
            }
            *aside = aside.take().or(rows.aside.take());
            *rows_read += rows.count;
            check_promise(layout, *rows_read, false)?;
            let count = all.count + rows.count;
            if count.saturating_mul(selection.parsed.len()) > limits::CELLS {
                return Err(Error::new(layout.header.file(), limits::TOO_LARGE));
            }
            let scale =
                progress.total().map_or(1.0, |total| total as f64 / work.bytes_read.max(1) as f64);
            let allowed = most.min(limits::CELLS / all.parsed.len().max(1));
            let expected = ((count as f64 * scale) as usize).min(allowed).max(count);
            if !all.parsed.iter_mut().all(|column| column.cells.reserve(count, expected)) {
                return Err(Error::new(layout.header.file(), ErrorKind::Memory));
            }
            *total = footer::last_total(&work.chunk, layout).unwrap_or(*total);
            all.append(rows);
            rows.error.take().map_or(Ok(()), Err)?;
            spare.borrow_mut().push(work);
            Ok(())
        };
        let threads = if bytes > MOST_SHARED_BYTES { 1 } else { self.threads };
        parallel::in_order(threads, next, parse, join)?;
        if most - left < awaited {
            check_promise(layout, self.rows_read, true)?;
            let note = |Aside { line, text, .. }| Note::Footnote { line, text };
            self.notes.extend(self.aside.take().map(note));
        }
        Ok(left < most)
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
