//! Writing safely: files that are never left half written, and users' text that stays text.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// Replaces the file at `path` with what `write` writes, or leaves it as it was if anything fails.
/// A symbolic link is followed; a device or a pipe is written to directly.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || match replacement(path)? {
        Some(mut file) => write(&mut file).and_then(|()| Ok(file.commit()?)),
        None => write(&mut File::options().write(true).open(path)?),
    };
    attempt().map_err(|error| match error {
        Error::Output(cause) => Error::Save { path: path.into(), cause },
        error => error,
    })
}

/// Fails if [`replace`] could not start on `path`. It changes nothing.
pub fn check_writable(path: &Path) -> Result<()> {
    replacement(path).map(drop).map_err(|cause| Error::Save { path: path.into(), cause })
}

/// A temporary file that can take the place of `path`, unless that is a device or a pipe.
fn replacement(path: &Path) -> io::Result<Option<AtomicWriteFile>> {
    let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    let path = match fs::metadata(path) {
        _ if names_folder || path.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => return Ok(None),
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(_) => fs::canonicalize(path)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => path.into(),
        Err(error) => return Err(error),
    };
    AtomicWriteFile::open(path).map(Some)
}

/// `text` with its control characters spelled out, so that it cannot steer a terminal.
///
/// ```
/// assert_eq!(nn_model::output::printable("\u{1b}[2Jémeu"), r"\u{1b}[2Jémeu");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_debug()) } else { shown.push(c) }
    }
    shown
}

/// A label or a name as a cell, quoted if need be, that a spreadsheet will not run.
pub(crate) fn cell(text: &str, separator: char) -> String {
    let text = if is_formula(text) { format!("'{}", printable(text)) } else { printable(text) };
    // Spreadsheets in many countries split at semicolons.
    if text.contains([separator, ';', '"']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

/// Labels such as `-1`, `+/-` and `-ve` start as formulas do, but can call and compute nothing.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let Some(rest) = text.strip_prefix(['=', '@', '+', '-']) else { return false };
    let is_words = || rest.chars().all(|c| c.is_alphanumeric() || " ._%".contains(c));
    let is_signed = text.starts_with(['+', '-']) && (is_words() || text.parse::<f64>().is_ok());
    rest.contains(char::is_alphanumeric) && !is_signed
}
