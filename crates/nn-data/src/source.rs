//! From a file to its bytes, and from bytes to numbered lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Error, ErrorKind, Result, limits};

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

/// Lines ending in LF, CRLF or CR. Each is returned without reading past its end.
pub(crate) struct Lines<'a> {
    bytes: Bytes<'a>,
    line: Vec<u8>,
    after_cr: bool,
    ended: bool,
    pub file: String,
    /// The number of the last line returned.
    pub number: u64,
    /// The first line of only separators that was skipped among the rows.
    pub empty_row: Option<u64>,
}

impl<'a> Lines<'a> {
    pub fn new(input: impl Read + 'a, file: &str) -> Result<Self> {
        let failed = |error| Error::new(file, cause(error));
        let mut bytes = unpack(input).map_err(failed)?;
        // The decoder waits for three bytes, which would hold back a first line such as "1\n".
        // It leaves ASCII as it is, so such a start does without it.
        if !bytes.fill_buf().map_err(failed)?.first().is_none_or(u8::is_ascii) {
            let mut decoder = DecodeReaderBytesBuilder::new();
            bytes = buffered(decoder.utf8_passthru(true).strip_bom(true).build(bytes));
        }
        let file = file.into();
        Ok(Self {
            bytes,
            line: Vec::new(),
            after_cr: false,
            ended: false,
            file,
            number: 0,
            empty_row: None,
        })
    }

    /// Appends the next line to `text`, or returns false at the end.
    pub fn append_to(&mut self, text: &mut String) -> Result<bool> {
        let found = self.read_line(text).map_err(|kind| self.error(self.number + 1, kind))?;
        self.number += u64::from(found);
        Ok(found)
    }

    pub fn error(&self, line: u64, kind: ErrorKind) -> Error {
        Error::new(&self.file, kind).at_line(line)
    }

    fn read_line(&mut self, text: &mut String) -> Result<bool, ErrorKind> {
        self.line.clear();
        while !self.ended {
            let buffer = match self.bytes.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                buffer => buffer.map_err(cause)?,
            };
            if std::mem::take(&mut self.after_cr) && buffer.starts_with(b"\n") {
                self.bytes.consume(1);
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let length = end.unwrap_or(buffer.len());
            if text.len() + self.line.len() + length > limits::LINE_BYTES {
                return Err(limits::TOO_LONG);
            }
            self.line.extend_from_slice(&buffer[..length]);
            self.ended = buffer.is_empty();
            match end.map(|end| buffer[end]) {
                None => self.bytes.consume(length),
                Some(0) => return Err(ErrorKind::Encoding),
                Some(byte) => {
                    self.after_cr = byte == b'\r';
                    self.bytes.consume(length + 1);
                    break;
                }
            }
        }
        text.push_str(str::from_utf8(&self.line).map_err(|_| ErrorKind::Encoding)?);
        Ok(!(self.ended && self.line.is_empty()))
    }
}
