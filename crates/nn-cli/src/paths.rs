//! Where results go, and that it is never over an input.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nn_model::{Error, Result, output};
use same_file::Handle;

/// Lets `write` replace the file at `path`, or else write to standard output.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match path {
        Some(path) => output::replace(path, write),
        None => write(&mut io::stdout().lock()),
    }
}

/// Refuses an output that is one of the inputs under any name. `None` is standard output or input.
pub fn check_distinct(output: Option<&Path>, inputs: &[Option<&Path>]) -> Result<()> {
    let Some(written) = regular_file(output, Handle::stdout) else { return Ok(()) };
    let is_written = |input| regular_file(input, Handle::stdin).is_some_and(|read| read == written);
    let Some(input) = inputs.iter().find(|input| is_written(**input)) else { return Ok(()) };
    let name = input.map_or("standard input".into(), Path::to_string_lossy);
    Err(Error::Usage(format!("the output would overwrite {name}, an input; choose another file")))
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
        let mut name = unpacked.file_stem().unwrap_or("model".as_ref()).to_owned();
        name.push(if number == 1 { ".nn".into() } else { format!("-{number}.nn") });
        PathBuf::from(name)
    };
    (1..).map(name).find(|name| name.symlink_metadata().is_err()).expect("some name is free")
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
