//! From a file to its contents: counted, unpacked and decoded.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

use super::stored::Stored;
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
        [0x1f, ..] => buffered(Gzip { member: GzDecoder::new(bytes), unpacked: 0 }),
        _ => bytes,
    })
}

/// The cause of a failed read, which [`Gzip`] may have wrapped to pass it through `Read`.
pub(crate) fn cause(error: io::Error) -> ErrorKind {
    error.downcast().unwrap_or_else(ErrorKind::Io)
}

/// The members of a gzip file, one after another. Zeros may pad it, as they do on tapes, which
/// flate2's own reader of several members refuses.
struct Gzip<'a> {
    member: GzDecoder<Bytes<'a>>,
    unpacked: u64,
}

impl Read for Gzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.member.read(buffer);
            let count =
                read.map_err(|error| io::Error::new(error.kind(), ErrorKind::Gzip(error)))?;
            self.unpacked += count as u64;
            if self.unpacked > limits::UNPACKED_BYTES {
                return Err(io::Error::other(limits::TOO_PACKED));
            } else if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let rest = self.member.get_mut().fill_buf()?;
            match (rest.len(), rest.iter().take_while(|&&byte| byte == 0).count()) {
                (0, _) => return Ok(0),
                (_, 0) => {
                    let rest = std::mem::replace(
                        self.member.get_mut(),
                        BufReader::new(Box::new(io::empty())),
                    );
                    self.member = GzDecoder::new(rest);
                }
                (_, zeros) => self.member.get_mut().consume(zeros),
            }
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
        // Formats that are read out of order take some bytes twice.
        self.bytes.load(Ordering::Relaxed).min(self.total.unwrap_or(u64::MAX))
    }

    pub(super) fn add(&self, bytes: usize) {
        self.bytes.fetch_add(bytes as u64, Ordering::Relaxed);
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
        self.1.add(count);
        Ok(count)
    }
}

/// What a file turns out to hold.
pub(crate) enum Contents<'a> {
    /// Text, which should now be UTF-8.
    Text(Box<dyn Read + 'a>),
    Zip(Vec<u8>),
    Parquet(Stored),
    ArrowFile(Stored),
    ArrowStream(Box<dyn Read + 'a>),
}

const ZIP: &[u8] = b"PK\x03\x04";
/// With the byte that starts a page or the metadata, as `PAR1` alone may be the name of a column.
const PARQUET: &[u8] = b"PAR1\x15";
const ARROW_FILE: &[u8] = b"ARROW1\0\0";
const ARROW_STREAM: &[u8] = b"\xff\xff\xff\xff";
const UNPACK: &str = "unpack it first";
/// How files start that are not read, what they are, and what to do.
const OTHER_FORMATS: [(&[u8], &str, &str); 12] = [
    (
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        "an old .xls workbook, or one with a password",
        "save it as plain .xlsx or CSV",
    ),
    (b"\xfd7zXZ\0", "packed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", "packed with zstd", UNPACK),
    (b"BZh91AY", "packed with bzip2", UNPACK),
    (b"FEA1\0", "a Feather file of version 1", "save it as version 2, or as Parquet"),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (b"\0\0\x08", IDX.0, IDX.1),
    (b"\0\0\x09", IDX.0, IDX.1),
    (b"\0\0\x0b", IDX.0, IDX.1),
    (b"\0\0\x0c", IDX.0, IDX.1),
    (b"\0\0\x0d", IDX.0, IDX.1),
    (b"\0\0\x0e", IDX.0, IDX.1),
];
const IDX: (&str, &str) =
    ("an IDX array, which has no columns", "convert it to CSV, or read it with `nn_data::Idx`");

/// Tells the format from the first bytes. `on_disk` is the same input, if that is a regular file.
pub(crate) fn contents<'a>(
    input: impl Read + 'a,
    on_disk: Option<File>,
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
    let magics =
        OTHER_FORMATS.iter().map(|it| it.0).chain([ZIP, PARQUET, ARROW_FILE, ARROW_STREAM]);
    while magics.clone().any(|magic| magic.starts_with(&head))
        && let more @ [_, ..] = rest.fill_buf().map_err(cause)?
    {
        let count = more.len();
        head.extend_from_slice(more);
        rest.consume(count);
    }
    if let Some(&(_, what, remedy)) = OTHER_FORMATS.iter().find(|it| head.starts_with(it.0)) {
        return Err(ErrorKind::OtherFormat(what, remedy));
    }
    if head.starts_with(ZIP) {
        rest.take(limits::WORKBOOK_BYTES).read_to_end(&mut head).map_err(cause)?;
        let fits = head.len() as u64 <= limits::WORKBOOK_BYTES;
        return if fits { Ok(Contents::Zip(head)) } else { Err(limits::WORKBOOK_TOO_LARGE) };
    }
    if head.starts_with(PARQUET) {
        return store(head, rest, on_disk, progress).map(Contents::Parquet);
    } else if head.starts_with(ARROW_FILE) {
        return store(head, rest, on_disk, progress).map(Contents::ArrowFile);
    } else if head.starts_with(ARROW_STREAM) {
        return Ok(Contents::ArrowStream(Box::new(io::Cursor::new(head).chain(rest))));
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

/// The file itself if it starts as its contents do, and so is not packed; or else a copy of those.
fn store(
    mut head: Vec<u8>,
    rest: Bytes<'_>,
    on_disk: Option<File>,
    progress: &Progress,
) -> Result<Stored, ErrorKind> {
    if let Some(mut file) = on_disk {
        // The two handles share their place.
        let (place, mut first) = (file.stream_position()?, [0]);
        file.rewind()?;
        file.read_exact(&mut first)?;
        if head.starts_with(&first) {
            return Ok(Stored::on_disk(file, progress)?);
        }
        file.seek(io::SeekFrom::Start(place))?;
    }
    rest.take(limits::HELD_BYTES).read_to_end(&mut head).map_err(cause)?;
    let fits = head.len() as u64 <= limits::HELD_BYTES;
    if fits { Ok(Stored::in_memory(head)) } else { Err(limits::TOO_LARGE_TO_HOLD) }
}
