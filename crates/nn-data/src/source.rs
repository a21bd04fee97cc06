//! From a file to its contents: counted, unpacked and decoded.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Error, ErrorKind, Excerpt, Result, limits};

type Bytes<'a> = BufReader<Box<dyn Read + 'a>>;

fn buffered<'a>(input: impl Read + 'a) -> Bytes<'a> {
    BufReader::with_capacity(64 << 10, Box::new(input))
}

/// Opens a file, and gives its name for messages.
pub(crate) fn open(path: &Path) -> Result<(File, String)> {
    let name = path.display().to_string();
    Ok((File::open(path).map_err(|error| Error::new(&name, error))?, name))
}

/// The bytes of `input`, unpacked if it is gzip. Neither text nor IDX starts with 0x1f, so one
/// byte decides and a pipe is never waited on.
pub(crate) fn unpack<'a>(input: impl Read + 'a) -> io::Result<Bytes<'a>> {
    let mut bytes = buffered(input);
    Ok(match bytes.fill_buf()? {
        [0x1f, ..] => buffered(Gzip(MultiGzDecoder::new(bytes).take(limits::UNPACKED_BYTES + 1))),
        _ => bytes,
    })
}

/// The cause of a failed read, which [`Gzip`] may have wrapped to pass it through `Read`.
pub(crate) fn cause(error: io::Error) -> ErrorKind {
    error.downcast().unwrap_or_else(ErrorKind::Io)
}

struct Gzip<'a>(io::Take<MultiGzDecoder<Bytes<'a>>>);

impl Read for Gzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Ok(_) if self.0.limit() == 0 => Err(io::Error::other(limits::TOO_PACKED)),
            Ok(count) => Ok(count),
            Err(error) => Err(io::Error::new(error.kind(), ErrorKind::Gzip(error))),
        }
    }
}

/// How far a [`Reader`](crate::Reader) has got. Another thread may watch it.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    bytes: Arc<AtomicU64>,
    total: Option<u64>,
}

impl Progress {
    pub(crate) fn new(total: Option<u64>) -> Self {
        Self { bytes: Arc::default(), total }
    }

    /// The bytes taken from the input so far, before any unpacking.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }

    /// The size of the input, if it is a regular file.
    pub fn total(&self) -> Option<u64> {
        self.total
    }
}

struct Counted<R>(R, Progress);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.bytes.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// What a file turns out to hold.
pub(crate) enum Contents<'a> {
    /// Text, which should now be UTF-8.
    Text(Box<dyn Read + 'a>),
    Zip(Vec<u8>),
}

const ZIP: &[u8] = b"PK\x03\x04";
/// The start of a compound file, which holds an .xls workbook or an encrypted .xlsx one.
const COMPOUND: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

pub(crate) fn contents<'a>(
    input: impl Read + 'a,
    encoding: Option<&str>,
    progress: &Progress,
) -> Result<Contents<'a>, ErrorKind> {
    let known = |name: &str| {
        Encoding::for_label_no_replacement(name.as_bytes())
            .ok_or_else(|| ErrorKind::UnknownEncoding(Excerpt::new(name)))
    };
    let encoding = encoding.map(known).transpose()?.filter(|&encoding| encoding != UTF_8);
    let mut rest = unpack(Counted(input, progress.clone())).map_err(cause)?;
    let mut head = Vec::new();
    while [ZIP, COMPOUND].iter().any(|magic| magic.starts_with(&head))
        && let more @ [_, ..] = rest.fill_buf().map_err(cause)?
    {
        let count = more.len();
        head.extend_from_slice(more);
        rest.consume(count);
    }
    if head.starts_with(COMPOUND) {
        return Err(ErrorKind::OldWorkbook);
    }
    if head.starts_with(ZIP) {
        rest.take(limits::WORKBOOK_BYTES).read_to_end(&mut head).map_err(cause)?;
        let fits = head.len() as u64 <= limits::WORKBOOK_BYTES;
        return if fits { Ok(Contents::Zip(head)) } else { Err(limits::WORKBOOK_TOO_LARGE) };
    }
    // The decoder waits for three bytes, which would hold back a first line such as "1\n".
    let is_plain = encoding.is_none() && head.first().is_none_or(u8::is_ascii);
    let bytes = io::Cursor::new(head).chain(rest);
    if is_plain {
        return Ok(Contents::Text(Box::new(bytes)));
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(Contents::Text(Box::new(decoder.build(bytes))))
}
