//! Where results go, and that it is never over an input.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nn_data::{Options, Reader};
use nn_model::{Error, Model, Result, output};
use same_file::Handle;

/// Lets `write` replace the file at `path`, which may not be a model, or else write to standard
/// output. A file that a standard stream is already writing is left to that stream.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match path {
        Some(path) if Model::is_saved_at(path) => Err(would_overwrite(path, "a model")),
        Some(path) if is_stream(path, Handle::stdout) => write(&mut io::stdout().lock()),
        Some(path) if is_stream(path, Handle::stderr) => write(&mut io::stderr().lock()),
        Some(path) => output::replace(path, write),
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
    if is_stream(path, Handle::stdout) {
        return Err(would_overwrite(path, "where standard output goes"));
    }
    if path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) && !Model::is_saved_at(path)
    {
        return Err(would_overwrite(path, "which is not a model"));
    }
    output::check_writable(path)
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
    let name = |number: u64| {
        let mut name = file_or_stdin(&unpacked)
            .and_then(Path::file_stem)
            .unwrap_or("model".as_ref())
            .to_owned();
        name.push(if number == 1 { ".nn".into() } else { format!("-{number}.nn") });
        PathBuf::from(name)
    };
    (1..).map(name).find(|name| name.symlink_metadata().is_err()).expect("some name is free")
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
