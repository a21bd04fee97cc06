//! Files that are never left half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// File systems allow 255 bytes. The temporary name adds 8, and is not tried until the very end.
const LONGEST_NAME: usize = 247;

/// Replaces the file at `path` with what `write` writes, or leaves it as it was if anything fails.
/// A symbolic link is followed; a device or a pipe is written to directly.
pub fn replace<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    match replacement(path)? {
        Some(mut file) => write(&mut file).and_then(|()| Ok(file.commit()?)),
        None => write(&mut File::options().write(true).open(path)?),
    }
}

/// Fails if [`replace`] could not start on `path`, or the disk is already full. It changes nothing.
pub fn check_writable(path: &Path) -> io::Result<()> {
    replacement(path)?.map_or(Ok(()), |mut file| file.write_all(&[0]))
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
    if path.file_name().is_some_and(|name| name.len() > LONGEST_NAME) {
        let problem = format!("the name is longer than {LONGEST_NAME} bytes");
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, problem));
    }
    AtomicWriteFile::open(path).map(Some)
}
