//! Commands to suggest, written so that a POSIX shell reads them back.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use nn_model::Model;
use nn_model::description::Layout;

use crate::arguments::Train;
use crate::paths;

/// What to try after training. Answers to the training rows would flatter the model, so the rows to
/// answer are the user's to name.
pub fn next(
    Train { reading, .. }: &Train,
    model: &Model,
    saved: &Path,
) -> Vec<(&'static str, String)> {
    let (saved, is_csv) = (operand(saved), model.description().schema.layout == Layout::Csv);
    let answers = paths::free_name("answers", if is_csv { "csv" } else { "txt" });
    // The model remembers how cells are written, but not how the file is.
    let flags = [("--encoding", &reading.encoding), ("--sheet", &reading.sheet)];
    let flags = flags.map(|(flag, value)| Some(format!("{flag}={}", value.as_ref()?).into()));
    let words =
        ["nn".into(), "predict".into(), saved.clone(), "NEW_ROWS".into(), "-o".into(), answers];
    let predict = command(words.into_iter().chain(flags.into_iter().flatten()));
    vec![("next", command(["nn".into(), "inspect".into(), saved])), ("to use it", predict)]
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
