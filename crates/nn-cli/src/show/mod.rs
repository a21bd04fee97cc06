//! Results as text for a person and as JSON for a program. Users' text passes through here on its
//! way to the terminal, and loses its power to steer it.

mod evaluation;
mod model;
pub mod numbers;
mod page;
mod summary;
mod values;

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use console::{Color, Term, style};
use nn_model::{Result, output};
use serde_json::Value;

pub use self::evaluation::{evaluation, statistics};
pub use self::model::model;
pub use self::summary::{Summary, epochs};
pub use self::values::{model_json, values};

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Relaxed);
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Relaxed)
}

/// A line on standard error. `--quiet` keeps those that start with `warning:` or `error:`.
pub fn aside(message: impl Display) {
    let width = Term::stderr().size_checked().map_or(usize::MAX, |(_, width)| width.into());
    let lines = page::wrapped(&printable(&message.to_string()), 0, 2, width);
    for (label, colour) in [("warning:", Color::Yellow), ("error:", Color::Red)] {
        if let Some(rest) = lines.strip_prefix(label) {
            return tell(&format!("{}{rest}", style(label).for_stderr().fg(colour).bold()));
        }
    }
    if !is_quiet() {
        tell(&lines);
    }
}

/// A command on standard error, even under `--quiet`, and on one line so that it can be copied.
pub fn advice(label: &str, command: &str) {
    tell(&format!("{label}: {}\n", style(printable(command)).for_stderr().cyan()));
}

/// If nobody reads standard error, there is nobody to tell.
fn tell(lines: &str) {
    let _ = io::stderr().write_all(lines.as_bytes());
}

pub fn json(value: &Value) -> Result<()> {
    // JSON's own escapes end at U+001F.
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        if (c.is_control() && c != '\n') || reorders(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The fields of one JSON object, and then those of another.
pub fn merged(first: Value, second: Value) -> Value {
    let objects = [first, second].into_iter().filter_map(|value| match value {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    objects.flatten().collect()
}

/// `text` with the characters that steer a terminal spelled out.
pub fn printable(text: &str) -> String {
    in_order(&output::printable(text))
}

/// Unicode's line separators, and its embeddings, overrides and isolates of the writing direction.
fn reorders(c: char) -> bool {
    matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn in_order(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if reorders(c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
    }
    shown
}

/// Passes on answers, which hold no control characters. Their labels' changes of writing direction
/// belong in a file, but are spelled out on a terminal.
pub struct Screen<W> {
    inner: W,
    is_terminal: bool,
    unfinished_line: Vec<u8>,
}

impl<W> Screen<W> {
    pub fn new(inner: W, is_terminal: bool) -> Self {
        Self { inner, is_terminal, unfinished_line: Vec::new() }
    }
}

impl<W: Write> Write for Screen<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return self.inner.write(bytes);
        }
        self.unfinished_line.extend(bytes);
        if let Some(end) = self.unfinished_line.iter().rposition(|&byte| byte == b'\n') {
            let lines = self.unfinished_line.drain(..=end);
            self.inner
                .write_all(in_order(&String::from_utf8_lossy(lines.as_slice())).as_bytes())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
