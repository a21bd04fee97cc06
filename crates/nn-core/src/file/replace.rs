//! Files that are never left half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Replaces the file at `path` with what `write` writes, or leaves it as it was if anything fails.
/// A symbolic link is followed, and the old file's permissions are kept; a device or a pipe is
/// written to directly.
///
/// The new file is first written beside the old one, as `.nn-XXXXXX.tmp`. Only a process that is
/// killed leaves that behind.
pub fn replace<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let Some((mut new, path)) = replacement(path)? else {
        return write(&mut File::options().write(true).open(path)?);
    };
    write(new.as_file_mut())?;
    // Or else a power cut could leave the name on a file whose contents never reached the disk.
    new.as_file().sync_all()?;
    Ok(new.persist(path).map(drop).map_err(io::Error::from)?)
}

/// Fails if [`replace`] could not start on `path`, or the disk is already full. It changes nothing.
pub fn check_writable(path: &Path) -> io::Result<()> {
    replacement(path)?.map_or(Ok(()), |(new, _)| new.as_file().write_all(&[0]))
}

/// A temporary file and the path whose place it can take, unless `path` is a device or a pipe.
fn replacement(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    let old = match fs::metadata(path) {
        _ if names_folder || path.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => return Ok(None),
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(old) => Some(old),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // A link may lead to a file that is yet to be made. `metadata` has ruled out a circle.
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        path = path.with_file_name("").join(target);
    }
    let create = |name: &Path| create_like(name, old.as_ref());
    let new = tempfile::Builder::new()
        .prefix(".nn-")
        .suffix(".tmp")
        .make_in(path.with_file_name(""), create)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    Ok(Some((new, path)))
}

/// A new file that has the owner of `old` where that is allowed, and is private until it gets its
/// permissions too.
#[cfg(unix)]
fn create_like(path: &Path, old: Option<&fs::Metadata>) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    let Some(old) = old else { return File::create_new(path) };
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Only root may give a file away, but its owner may give it to any of their own groups.
    let _ = (fchown(&file, None, Some(old.gid())), fchown(&file, Some(old.uid()), None));
    Ok(file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, _: Option<&fs::Metadata>) -> io::Result<File> {
    File::create_new(path)
}
