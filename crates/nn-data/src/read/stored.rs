//! Bytes that can be read at any place, for the formats that end in their table of contents.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;
use parquet::file::reader::{ChunkReader, Length};

use crate::Progress;

/// A regular file, or a copy of any other input. Each clone reads from a place of its own, which
/// the clones of a [`File`] do not.
#[derive(Clone)]
pub(crate) struct Stored {
    medium: Medium,
    length: u64,
    place: u64,
}

#[derive(Clone)]
enum Medium {
    Disk(Arc<File>, Progress),
    Memory(Bytes),
}

impl Stored {
    pub fn on_disk(file: File, progress: &Progress) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let medium = Medium::Disk(Arc::new(file), progress.clone());
        Ok(Self { medium, length, place: 0 })
    }

    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len() as u64, medium: Medium::Memory(bytes.into()), place: 0 }
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &self.medium {
            Medium::Disk(file, progress) => {
                // Neither needs a lock, so threads read side by side.
                #[cfg(unix)]
                let count = std::os::unix::fs::FileExt::read_at(&**file, buffer, self.place)?;
                #[cfg(windows)]
                let count = std::os::windows::fs::FileExt::seek_read(&**file, buffer, self.place)?;
                progress.add(count);
                count
            }
            Medium::Memory(bytes) => {
                (&bytes[self.place.min(self.length) as usize..]).read(buffer)?
            }
        };
        self.place += count as u64;
        Ok(count)
    }
}

impl Seek for Stored {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let place = match to {
            SeekFrom::Start(place) => Some(place),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.place.checked_add_signed(offset),
        };
        self.place = place.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.place)
    }
}

impl Length for Stored {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Stored {
    type T = BufReader<Self>;

    fn get_read(&self, place: u64) -> parquet::errors::Result<Self::T> {
        // Only the header of a page is read in this way.
        Ok(BufReader::with_capacity(256, Self { place, ..self.clone() }))
    }

    fn get_bytes(&self, place: u64, count: usize) -> parquet::errors::Result<Bytes> {
        if place.saturating_add(count as u64) > self.length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        } else if let Medium::Memory(bytes) = &self.medium {
            return Ok(bytes.slice(place as usize..place as usize + count));
        }
        let mut bytes = vec![0; count];
        Self { place, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
