//! Files that are never left half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// The temporary files of the replacements under way, each of which is deleted when dropped.
static UNFINISHED: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());

/// Replaces the file at `path` with what `write` writes, or leaves it as it was if anything fails.
/// A symbolic link is followed, and the old file's permissions are kept; a device or a pipe is
/// written to directly.
///
/// The new file is first written beside the old one, as `.nn-XXXXXX.tmp`. A process that is
/// killed leaves that behind, unless it ends through [`discard_unfinished`].
pub fn replace<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let Some((mut new, path)) = replacement(path)? else {
        return write(&mut File::options().write(true).open(path)?);
    };
    write(&mut new.file)?;
    // Or else a power cut could leave the name on a file whose contents never reached the disk.
    new.file.sync_all()?;
    Ok(new.persist(&path)?)
}

/// Fails if [`replace`] could not start on `path`, or the disk is already full. It changes nothing.
pub fn check_writable(path: &Path) -> io::Result<()> {
    replacement(path)?.map_or(Ok(()), |(mut new, _)| new.file.write_all(&[0]))
}

/// Deletes the temporary file of every [`replace`] under way, and then calls `exit`, which should
/// end the process. Until it returns, no replacement starts or ends. It takes a lock, so call it
/// from a thread that waits for signals, and not from a signal's handler.
///
/// ```no_run
/// nn_core::file::discard_unfinished(|| std::process::exit(1));
/// ```
pub fn discard_unfinished<T>(exit: impl FnOnce() -> T) -> T {
    let mut unfinished = unfinished();
    unfinished.clear();
    exit()
}

fn unfinished() -> MutexGuard<'static, Vec<TempPath>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is in [`UNFINISHED`] for as long as it has its temporary name.
struct Temporary {
    file: File,
    path: PathBuf,
}

impl Temporary {
    fn new(folder: &Path, old: Option<&fs::Metadata>) -> io::Result<Self> {
        let mut unfinished = unfinished();
        let (file, listed) = tempfile::Builder::new()
            .prefix(".nn-")
            .suffix(".tmp")
            .make_in(folder, |name| create_like(name, old))?
            .into_parts();
        let path = listed.to_path_buf();
        unfinished.push(listed);
        Ok(Self { file, path })
    }

    fn persist(&self, path: &Path) -> io::Result<()> {
        let mut unfinished = unfinished();
        let listed = unfinished.extract_if(.., |listed| **listed == self.path).next();
        Ok(listed.ok_or_else(|| io::Error::other("the new file was discarded"))?.persist(path)?)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        unfinished().retain(|listed| **listed != self.path);
    }
}

/// A temporary file and the path whose place it can take, unless `path` is a device or a pipe.
fn replacement(path: &Path) -> io::Result<Option<(Temporary, PathBuf)>> {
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
    let new = Temporary::new(&path.with_file_name(""), old.as_ref())?;
    if let Some(old) = old {
        new.file.set_permissions(old.permissions())?;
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
