//! Where results go, and that it is never over an input.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nn_core::file::{CHECKPOINT, check_writable, replace, starts_as};
use nn_data::{Options, Reader};
use nn_model::Error::{Output, Save};
use nn_model::Model;
use same_file::Handle;

use crate::error::{Error, Result};

/// Lets `write` replace the file at `path`, which may not be a model or a checkpoint, or else write
/// to standard output. A file that a standard stream is already writing is left to that stream.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match path {
        Some(path) if Model::is_saved_at(path) => Err(would_overwrite(path, "a model")),
        Some(path) if starts_as(path, CHECKPOINT) => Err(would_overwrite(path, "a checkpoint")),
        Some(path) if is_stream(path, Handle::stdout) => write(&mut io::stdout().lock()),
        Some(path) if is_stream(path, Handle::stderr) => write(&mut io::stderr().lock()),
        Some(path) => replace(path, write).map_err(|error| match error {
            Error::Model(Output(cause)) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Save { path: path.into(), cause }.into()
            }
            error => error,
        }),
        None => write(&mut io::stdout().lock()),
    }
}

/// `None` for `-`, which stands for standard input.
pub fn file_or_stdin(path: &Path) -> Option<&Path> {
    Some(path).filter(|path| *path != Path::new("-"))
}

/// Starts reading a file, or else standard input.
pub fn open(path: Option<&Path>, options: &Options) -> nn_data::Result<Reader<'static>> {
    match path {
        Some(path) => Reader::open(path, options),
        None => Reader::new(io::stdin().lock(), "standard input", options),
    }
}

/// Refuses an output that is one of the inputs under any name. `None` is standard output or input.
pub fn check_distinct(output: Option<&Path>, inputs: &[Option<&Path>]) -> Result<()> {
    let Some(written) = regular_file(output, Handle::stdout) else { return Ok(()) };
    let is_written = |input| regular_file(input, Handle::stdin).is_some_and(|read| read == written);
    let Some(input) = inputs.iter().find(|input| is_written(**input)) else { return Ok(()) };
    Err(would_overwrite(input.unwrap_or("standard input".as_ref()), "an input"))
}

/// Refuses to save a model where it would destroy something other than an older model.
pub fn check_model_path(path: &Path) -> Result<()> {
    check_replaceable(path, Model::is_saved_at(path), "which is not a model")
}

/// Refuses a report that would destroy an input, a model or a checkpoint, or cannot be written.
pub fn check_report_path(path: &Path, inputs: &[Option<&Path>]) -> Result<()> {
    check_distinct(Some(path), inputs)?;
    let is_spared = Model::is_saved_at(path) || starts_as(path, CHECKPOINT);
    check_replaceable(path, !is_spared, "which holds a trained network")
}

/// Refuses to keep checkpoints where they would destroy anything but the one being resumed.
pub fn check_checkpoint_path(path: &Path, resumes: bool) -> Result<()> {
    let (is_checkpoint, name) = (starts_as(path, CHECKPOINT), path.display());
    if is_checkpoint && !resumes {
        return Err(Error::Usage(format!(
            "{name} holds a checkpoint; add --resume to go on from it, or delete it to start afresh"
        )));
    }
    if resumes && !path.exists() {
        return Err(Error::Usage(format!(
            "there is no checkpoint {name}; leave out --resume to start afresh"
        )));
    }
    check_replaceable(path, is_checkpoint, "which is not a checkpoint")
}

/// Refuses two outputs that lead to one file, which need not exist yet.
pub fn check_apart(one: &Path, other: &Path) -> Result<()> {
    let coincide = !one.exists() && place(one).is_some_and(|it| Some(it) == place(other));
    if coincide || is_same(one, other) {
        Err(would_overwrite(one, "another output"))
    } else {
        Ok(())
    }
}

/// Where a file would be made. Links are followed as far as Linux follows them.
fn place(path: &Path) -> Option<PathBuf> {
    let follow = |link: &PathBuf| Some(link.with_file_name(link.read_link().ok()?));
    let path = std::iter::successors(std::path::absolute(path).ok(), follow).take(41).last()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

fn check_replaceable(path: &Path, is_same_kind: bool, otherwise: &str) -> Result<()> {
    if is_stream(path, Handle::stdout) {
        return Err(would_overwrite(path, "where standard output goes"));
    }
    if path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) && !is_same_kind {
        return Err(would_overwrite(path, otherwise));
    }
    check_writable(path).map_err(|cause| Save { path: path.into(), cause }.into())
}

fn would_overwrite(path: &Path, what: &str) -> Error {
    let name = path.display();
    Error::Usage(format!("the output would overwrite {name}, {what}; choose another file"))
}

/// Whether two paths lead to one regular file.
pub fn is_same(one: &Path, other: &Path) -> bool {
    one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false)
}

fn is_stream(path: &Path, stream: fn() -> io::Result<Handle>) -> bool {
    regular_file(Some(path), stream).is_some_and(|file| stream().is_ok_and(|it| it == file))
}

/// Pipes and devices are left alone: opening one can block, and writing to one destroys nothing.
fn regular_file(path: Option<&Path>, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    match path {
        Some(path) => path.is_file().then(|| Handle::from_path(path).ok())?,
        None => standard().ok().filter(|it| it.as_file().metadata().is_ok_and(|it| it.is_file())),
    }
}

/// The first of `STEM.nn`, `STEM-2.nn`, ... that is free in the current folder.
pub fn free_model_name(data: &Path) -> PathBuf {
    let unpacked = if has_extension(data, "gz") { data.with_extension("") } else { data.into() };
    let stem = file_or_stdin(&unpacked).and_then(Path::file_stem).unwrap_or("model".as_ref());
    free_name(stem, "nn")
}

/// The first of `STEM.EXTENSION`, `STEM-2.EXTENSION`, ... that is free.
pub fn free_name(stem: impl AsRef<OsStr>, extension: &str) -> PathBuf {
    let name = |number: u64| {
        let mut name = stem.as_ref().to_owned();
        name.push(if number == 1 {
            format!(".{extension}")
        } else {
            format!("-{number}.{extension}")
        });
        PathBuf::from(name)
    };
    (1..).map(name).find(|name| name.symlink_metadata().is_err()).expect("some name is free")
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
