//! The zip file around a workbook.

use std::fmt::Display;
use std::io::{self, Cursor, Read, Write};

use memchr::memmem;
use zip::ZipArchive;

use crate::{ErrorKind, Excerpt, limits};

const BOOK: &str = "xl/workbook.xml";
const SAVE: &str = "save the table as .xlsx or CSV";
/// Parts that give away a zip file of another kind.
const OTHER_KINDS: [(&str, &str); 5] = [
    ("xl/workbook.bin", "a binary .xlsb workbook"),
    ("META-INF/manifest.xml", "an OpenDocument file, such as .ods"),
    ("word/document.xml", "a Word document"),
    ("ppt/presentation.xml", "a PowerPoint presentation"),
    ("Index/Document.iwa", "a Numbers or Pages document"),
];

/// What a pass over all the parts has shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Survey {
    pub has_merges: bool,
    /// Whether the workbook asks to be calculated when it is opened, as libraries make it do.
    pub awaits_calculation: bool,
}

pub(super) fn damaged(error: impl Display) -> ErrorKind {
    ErrorKind::Workbook(Excerpt::new(&error.to_string()))
}

/// Refuses a zip file that is no workbook, or unpacks to too much, or to more than it says.
pub(super) fn survey(bytes: &[u8]) -> Result<Survey, ErrorKind> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let has = |name| archive.index_for_name(name).is_some();
    if let Some((_, what)) = OTHER_KINDS.iter().find(|kind| !has(BOOK) && has(kind.0)) {
        return Err(ErrorKind::OtherFormat(what, SAVE));
    } else if ![BOOK, "xl\\workbook.xml", "[Content_Types].xml"].into_iter().any(has) {
        return Err(ErrorKind::OtherFormat("a zip archive", "unpack it first"));
    }
    let (mut survey, mut total, book) = (Survey::default(), 0_u64, archive.index_for_name(BOOK));
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = part.size();
        total = total.saturating_add(size);
        if total > limits::WORKBOOK_BYTES {
            return Err(limits::WORKBOOK_TOO_LARGE);
        }
        let (needles, is_found): (&[&str], _) = match Some(index) == book {
            true => {
                (&["fullCalcOnLoad=\"1", "fullCalcOnLoad=\"true"], &mut survey.awaits_calculation)
            }
            false => (&["mergeCells"], &mut survey.has_merges),
        };
        let mut search = Search { needles, is_found, window: Vec::new() };
        if io::copy(&mut part.take(size + 1), &mut search).map_err(damaged)? > size {
            return Err(damaged("a part is larger than it says"));
        }
    }
    Ok(survey)
}

/// Looks for any of some short texts in what is written to it.
struct Search<'a> {
    needles: &'a [&'a str],
    is_found: &'a mut bool,
    window: Vec<u8>,
}

impl Write for Search<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        /// Enough for a needle that spans two writes.
        const OVERLAP: usize = 32;
        self.window.drain(..self.window.len().saturating_sub(OVERLAP));
        self.window.extend_from_slice(bytes);
        let occurs = |needle: &&str| memmem::find(&self.window, needle.as_bytes()).is_some();
        *self.is_found |= self.needles.iter().any(occurs);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
