//! Commands to suggest, written so that a POSIX shell reads them back.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use nn_model::Model;
use nn_model::description::Layout;

use crate::arguments::Train;
use crate::paths;

/// What to try after training: answering the training file, if `nn predict` can read that.
pub fn next(Train { data, reading, .. }: &Train, model: &Model, saved: &Path) -> String {
    let (saved, is_file) = (operand(saved), paths::file_or_stdin(data).is_some_and(Path::is_file));
    let answers = match model.description().schema.layout {
        Layout::Csv if is_file => paths::free_name("answers", "csv"),
        Layout::Text { lines: true, .. } if is_file => paths::free_name("answers", "txt"),
        _ => return command(["nn".into(), "inspect".into(), saved]),
    };
    // The model remembers how cells are written, but not how the file is.
    let flags = [("--encoding", &reading.encoding), ("--sheet", &reading.sheet)];
    let flags = flags.map(|(flag, value)| Some(format!("{flag}={}", value.as_ref()?).into()));
    let words = ["nn".into(), "predict".into(), saved, operand(data), "-o".into(), answers];
    command(words.into_iter().chain(flags.into_iter().flatten()))
}

/// The command that is running, with what it needs to go on from its checkpoint to `model`.
pub fn resume(arguments: &Train, model: &Path) -> String {
    let mut words = Vec::from_iter(std::env::args_os());
    let mut flags = Vec::<OsString>::new();
    if arguments.output.is_none() {
        flags.extend(["-o".into(), operand(model).into()]);
    }
    flags.extend((!arguments.checkpoints.resume).then(|| "--resume".into()));
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(end..end, flags);
    command(words)
}

/// A path that cannot be taken for a flag.
fn operand(path: &Path) -> PathBuf {
    if path.to_string_lossy().starts_with('-') { Path::new(".").join(path) } else { path.into() }
}

fn command(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    Vec::from_iter(words.into_iter().map(|word| quoted(word.as_ref()))).join(" ")
}

/// Quoting libraries leave control characters as they are, which a terminal would obey.
fn quoted(word: &OsStr) -> String {
    let is_bare = |c: char| c.is_alphanumeric() || "-_./,:=+@%".contains(c);
    match word.to_str().filter(|text| nn_model::text::printable(text) == *text) {
        Some(text) if !text.is_empty() && !text.starts_with('=') && text.chars().all(is_bare) => {
            text.into()
        }
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}
