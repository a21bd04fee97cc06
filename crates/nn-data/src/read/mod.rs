//! From a file to a [`Table`]. Each format has a [`Source`] of rows, which fills the table directly.

mod arff;
mod arrays;
mod arrow;
mod batches;
mod csv;
mod footer;
pub(crate) mod idx;
pub(crate) mod input;
pub(crate) mod options;
mod parquet;
mod stored;
pub(crate) mod stream;
mod text_format;
mod ticks;
mod top;
mod workbook;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::thread;

use self::csv::lines::Lines;
use self::input::Contents;
use crate::infer::Dialect;
use crate::{Error, Finding, Header, Mark, Options, Progress, Reading, Result, Table};

/// One thread cuts a text and joins the columns, and cannot keep up with more than this.
const MOST_THREADS: usize = 8;

/// The rows of an open file.
trait Source {
    /// Adds the rows among the next `most` records to `table`, and says whether there were records.
    /// The table has these `columns` of the file, which rise and are the same in every call. Only the
    /// first `awaited` records are waited for. After an error, the table has the rows above it.
    fn read(
        &mut self,
        table: &mut Table,
        columns: &[usize],
        most: usize,
        awaited: usize,
    ) -> Result<bool>;
}

/// What the start of a file has shown.
struct Opened<'a> {
    header: Header,
    source: Box<dyn Source + 'a>,
    /// What its text tells of decimal marks: the separator, or `,` where cells have types.
    separator: Option<u8>,
    /// Whether people may have put totals and footnotes below its rows.
    may_have_foot: bool,
}

/// A file whose header has been read. It becomes a [`Table`] or a [`Stream`](crate::Stream).
///
/// ```
/// use nn_data::{Options, Reader};
///
/// let options = Options { encoding: Some("windows-1252".into()), ..Options::default() };
/// let reader = Reader::new(&b"Prices\n\ncaf\xe9;tea\n2,5;2\n"[..], "menu.csv", options)?;
/// assert_eq!(reader.header().names(), ["café", "tea"]);
/// assert_eq!(reader.findings()[0].to_string(), "the header is on line 3; skipped `Prices` above it");
/// # Ok::<(), nn_data::Error>(())
/// ```
pub struct Reader<'a> {
    file: Opened<'a>,
    dialect: Dialect,
    findings: Vec<Finding>,
    progress: Progress,
}

impl<'a> Reader<'a> {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>, options: impl Into<Options>) -> Result<Self> {
        let (file, name) = input::open(path.as_ref())?;
        let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
        let on_disk = size.and_then(|_| file.try_clone().ok());
        Self::start(Box::new(file), on_disk, &name, options.into(), Progress::new(size))
    }

    /// Starts on `input`, which messages call `name`. This waits for the first row of data, or for
    /// all of a workbook, a Parquet file or an Arrow file.
    pub fn new(input: impl Read + 'a, name: &str, options: impl Into<Options>) -> Result<Self> {
        Self::start(Box::new(input), None, name, options.into(), Progress::default())
    }

    fn start(
        input: Box<dyn Read + 'a>,
        on_disk: Option<File>,
        name: &str,
        mut options: Options,
        progress: Progress,
    ) -> Result<Self> {
        options.threads = match options.threads {
            0 => thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
        .min(MOST_THREADS);
        let mut findings = Vec::new();
        let contents = input::contents(input, on_disk, options.encoding.as_deref(), &progress);
        let file = match contents.map_err(|kind| Error::new(name, kind))? {
            Contents::Text(text) => {
                let mut lines = Lines::new(text, name);
                if arff::is_arff(&mut lines)? {
                    options.decimal = Some(Mark::Point);
                    arff::open(lines)?
                } else {
                    csv::open(lines, &options, &progress, &mut findings)?
                }
            }
            Contents::Zip(bytes) => workbook::open(&bytes, name, &options, &mut findings)?,
            Contents::Parquet(bytes) => parquet::open(bytes, name, &mut findings)?,
            Contents::ArrowFile(bytes) => arrow::open_file(bytes, name, &mut findings)?,
            Contents::ArrowStream(bytes) => arrow::open_stream(bytes, name, &mut findings)?,
        };
        let dialect = Dialect {
            decimal: options.decimal,
            date_order: options.date_order,
            missing: options.missing,
            threads: options.threads,
            separator: file.separator.filter(|_| file.header.names().len() > 1),
            ..Dialect::typed()
        };
        Ok(Self { file, dialect, findings, progress })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.file.header
    }

    /// What has been decided about the file so far.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// A handle that follows the reading from here on.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// An empty table for these columns.
    fn table(&self, columns: &[usize]) -> Table {
        let table = Table::empty(self.header().select(columns), self.dialect.clone());
        Table { findings: self.findings.clone(), ..table }
    }
}

impl Table {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>, options: impl Into<Options>) -> Result<Self> {
        Self::read(Reader::open(path, options)?)
    }

    /// Reads all rows, of which there may be none. Totals and footnotes at the foot are left out,
    /// and so is a column with neither a name nor a value.
    pub fn read(mut reader: Reader<'_>) -> Result<Self> {
        let all = Vec::from_iter(0..reader.header().names().len());
        let mut table = reader.table(&all);
        reader.file.source.read(&mut table, &all, usize::MAX, usize::MAX)?;
        if reader.file.may_have_foot {
            footer::trim(&mut table);
        }
        let is_kept = |at: &usize| !(table.header.is_unnamed(*at) && table.columns[*at].is_blank());
        let kept = Vec::from_iter(all.iter().copied().filter(is_kept));
        if kept.len() < all.len() {
            let mut places = 0..;
            table
                .columns
                .retain(|_| places.next().is_some_and(|at| kept.binary_search(&at).is_ok()));
            table.header = table.header.select(&kept);
        }
        table.blank_out_missing();
        table.columns.iter_mut().for_each(|column| column.seal());
        Ok(table)
    }

    /// Makes blanks of the cells that the options call missing.
    fn blank_out_missing(&mut self) {
        let stated = self.missing(&Reading::default());
        for column in self.columns.iter_mut().filter(|column| !column.is_verbatim) {
            stated.finder(column).into_iter().for_each(|is_hit| column.blank_out(is_hit));
        }
    }
}
