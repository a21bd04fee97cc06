//! Results as text for a person and as JSON for a program. Users' text passes through here on its
//! way to the terminal, and loses its power to steer it.

mod columns;
mod evaluation;
mod model;
pub mod numbers;
mod page;
mod score;
mod summary;
mod values;

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use console::{Color, Term, style};
use nn_model::Message;
use nn_model::text::{printable, steers};
use serde_json::Value;

use crate::error::{Result, flag};

pub use self::columns::columns;
pub use self::evaluation::{evaluation, statistics};
pub use self::model::model;
pub use self::score::{is_rare, measure, scenario_score};
pub use self::summary::{Summary, epochs, joined};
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

/// A decision or a warning, on standard error.
pub fn note(note: &impl Message) {
    aside(note.message(flag));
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
        if steers(c) && c != '\n' {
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
