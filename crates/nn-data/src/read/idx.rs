//! IDX, the format of the MNIST images.
//!
//! Two zero bytes, a type code, the number of dimensions, a `u32` size for each, then the elements
//! in row-major order. Everything is big-endian.

use std::io::{self, Read};
use std::path::Path;

use ndarray::Array2;

use super::input;
use crate::{Error, ErrorKind, Result, limits};

const UNSIGNED_BYTE: u8 = 0x08;

/// An array read from an IDX file, held in the file's own element type.
///
/// ```
/// let file = [0, 0, 0x08, 1, 0, 0, 0, 2, 51, 255];
/// let idx = nn_data::Idx::read(&file[..], "pixels")?;
/// assert_eq!(idx.to_matrix(|pixel| pixel as f32 / 255.0), ndarray::array![[0.2], [1.0]]);
/// # Ok::<(), nn_data::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Idx {
    shape: Vec<usize>,
    bytes: Vec<u8>,
    code: u8,
    element_size: usize,
    decode: fn(&[u8]) -> f64,
}

impl Idx {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (file, name) = input::open(path.as_ref())?;
        Self::read(file, &name)
    }

    /// Reads all of `input`, which messages call `name`.
    pub fn read(input: impl Read, name: &str) -> Result<Self> {
        let input = input::unpack(input).map_err(input::cause);
        input.and_then(Self::parse).map_err(|kind| Error::new(name, kind))
    }

    /// The size of each dimension; there is at least one.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements in row-major order. An `f64` holds each of the six types exactly.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.bytes.chunks_exact(self.element_size).map(self.decode)
    }

    /// The converted elements, with a row for each index of the first dimension.
    pub fn to_matrix<T>(&self, convert: impl FnMut(f64) -> T) -> Array2<T> {
        let shape = (self.shape[0], self.shape[1..].iter().product());
        // Bytes, which images are, get a loop that is vectorised.
        let elements = match self.code {
            UNSIGNED_BYTE => self.bytes.iter().map(|&byte| f64::from(byte)).map(convert).collect(),
            _ => self.values().map(convert).collect(),
        };
        Array2::from_shape_vec(shape, elements).expect("the length was checked against the shape")
    }

    fn parse(mut input: impl Read) -> Result<Self, ErrorKind> {
        let [0, 0, code, dimensions @ 1..=255] = header_word(&mut input)? else {
            return Err(ErrorKind::NotIdx("it does not start like one"));
        };
        let (element_size, decode): (usize, fn(&[u8]) -> f64) = match code {
            UNSIGNED_BYTE => (1, |bytes| bytes[0].into()),
            0x09 => (1, |bytes| bytes[0].cast_signed().into()),
            0x0b => (2, |bytes| i16::from_be_bytes(array(bytes)).into()),
            0x0c => (4, |bytes| i32::from_be_bytes(array(bytes)).into()),
            0x0d => (4, |bytes| f32::from_be_bytes(array(bytes)).into()),
            0x0e => (8, |bytes| f64::from_be_bytes(array(bytes))),
            _ => return Err(ErrorKind::NotIdx("its element type is unknown")),
        };
        let shape = (0..dimensions)
            .map(|_| Ok(u32::from_be_bytes(header_word(&mut input)?) as usize))
            .collect::<Result<Vec<_>, ErrorKind>>()?;
        // A size of 0 must not hide huge ones beside it.
        if shape.iter().fold(1, |cells, &size| size.max(1).saturating_mul(cells)) > limits::CELLS {
            return Err(limits::TOO_LARGE);
        }
        let expected = (shape.iter().product::<usize>() * element_size) as u64;
        // The buffer grows with the data that arrives, never from the header's promise.
        let mut bytes = Vec::new();
        let found = input.take(expected + 1).read_to_end(&mut bytes).map_err(input::cause)? as u64;
        if found != expected {
            return Err(ErrorKind::IdxLength { found, expected });
        }
        Ok(Self { shape, bytes, code, element_size, decode })
    }
}

fn header_word(input: &mut impl Read) -> Result<[u8; 4], ErrorKind> {
    let mut word = [0; 4];
    match input.read_exact(&mut word).map_err(input::cause) {
        Err(ErrorKind::Io(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(ErrorKind::NotIdx("it ends within the header"))
        }
        result => result.map(|()| word),
    }
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| bytes[index])
}
