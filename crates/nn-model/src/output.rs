//! Writing safely: files that are never left half written, and users' text that stays text.

use std::io::Write;
use std::path::Path;

use nn_core::file;

use crate::{Error, Result};

/// [`file::replace`], with errors that name the file.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    file::replace(path, write).map_err(|error| match error {
        Error::Output(cause) => Error::Save { path: path.into(), cause },
        error => error,
    })
}

/// Fails if [`replace`] could not start on `path`. It changes nothing.
pub fn check_writable(path: &Path) -> Result<()> {
    file::check_writable(path).map_err(|cause| Error::Save { path: path.into(), cause })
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
pub fn cell(text: &str, separator: char) -> String {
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
    let is_words = || rest.chars().all(|c| c.is_alphanumeric() || " .,_%".contains(c));
    let is_signed = text.starts_with(['+', '-']) && (is_words() || text.parse::<f64>().is_ok());
    rest.contains(char::is_alphanumeric) && !is_signed
}
