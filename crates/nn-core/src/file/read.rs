//! Taking a file apart. Nothing is allocated for a tensor until the file is seen to hold it.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use nn_kernels::Float;
use safetensors::tensor::TensorInfo;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::Error;
use super::layout::{self, Contents, Envelope, KEY, NetworkEntry, VERSION};
use crate::vectors::all_finite;
use crate::{Network, Parameters};

/// What follows the eight bytes that give the header's length, up to the kind.
const OPENING: &[u8] = br#"{"__metadata__":{"nn":"{\"kind\":\""#;
/// The longest header that safetensors allows.
const LONGEST_HEADER: u64 = 100_000_000;

/// Whether `path` is a file that starts as one of this kind does, be it whole or damaged.
pub fn starts_as(path: impl AsRef<Path>, kind: &str) -> bool {
    let opening = [OPENING, kind.as_bytes(), br#"\""#].concat();
    let mut start = vec![0; 8 + opening.len()];
    path.as_ref().is_file()
        && File::open(&path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start[8..] == opening
}

/// A file whose kind, version and checksum have been checked.
pub struct Reader {
    path: PathBuf,
    kind: String,
    pub(super) contents: Contents,
    tensors: BTreeMap<String, TensorInfo>,
    /// The whole file, and where its tensors begin.
    data: Vec<u8>,
    start: usize,
}

impl Reader {
    /// Reads the file at `path`, which must be of this kind.
    pub fn open(path: impl AsRef<Path>, kind: &str) -> Result<Self, Error> {
        let (contents, tensors, data) = Default::default();
        let mut this = Self {
            path: path.as_ref().into(),
            kind: kind.into(),
            contents,
            tensors,
            data,
            start: 0,
        };
        this.data = read(&this.path)
            .map_err(|error| this.refusal(format_args!("cannot read the {kind}: {error}")))?;
        let (length, header) = SafeTensors::read_metadata(&this.data).map_err(|error| {
            if this.data.get(8..).is_some_and(|header| header.starts_with(OPENING)) {
                this.damaged(format_args!("it is cut short or has been added to ({error})"))
            } else {
                Error::Foreign { path: this.path.clone(), kind: kind.into() }
            }
        })?;
        let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let text = text.ok_or_else(|| {
            this.refusal(format_args!("this safetensors file has no description of an nn {kind}"))
        })?;
        let envelope = this.envelope(text)?;

        this.start = 8 + length;
        this.tensors = header.tensors().into_iter().map(|(name, at)| (name, at.clone())).collect();
        let tensors = this.tensors.values().map(|tensor| this.bytes(tensor));
        if layout::checksum(envelope.contents, tensors) != envelope.checksum {
            return Err(this.damaged("the checksum does not match"));
        }
        this.contents = this.parse(envelope.contents.get())?;
        // Or else a small file could ask for any number of copies of one network.
        let mut names = HashSet::new();
        if let Some(twice) = this.contents.networks.iter().find(|one| !names.insert(&one.name)) {
            return Err(this.damaged(format_args!("the name {} is used twice", twice.name)));
        }
        Ok(this)
    }

    /// What was given to [`Writer::new`](super::Writer::new).
    pub fn description<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        self.parse(self.contents.description.get())
    }

    /// The network of this name, which must have been saved in the precision `F`.
    pub fn network<F: Float>(&self, name: &str) -> Result<Network<F>, Error> {
        let entry = self.contents.networks.iter().find(|entry| entry.name == name);
        self.assemble(entry.ok_or_else(|| self.refusal(format_args!("it has no network {name}")))?)
    }

    /// All the networks, in the order in which they were added.
    pub fn networks<F: Float>(&self) -> Result<Vec<Network<F>>, Error> {
        self.contents.networks.iter().map(|entry| self.assemble(entry)).collect()
    }

    /// The error for something in the file that cannot be right, such as a description that does
    /// not fit the networks.
    pub fn damaged(&self, what: impl Display) -> Error {
        let kind = &self.kind;
        self.refusal(format_args!("the {kind} is damaged: {what}; get a fresh copy or train again"))
    }

    /// Text from the file may be in `problem`, and must not steer a terminal.
    pub(super) fn refusal(&self, problem: impl Display) -> Error {
        let problem = problem.to_string().replace(char::is_control, "\u{fffd}");
        Error::Read { path: self.path.clone(), problem }
    }

    fn envelope<'a>(&self, text: &'a str) -> Result<Envelope<'a>, Error> {
        // A later version may differ in everything else.
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let (Versioned { version }, kind) = (self.parse(text)?, &self.kind);
        if version != VERSION {
            return Err(self.refusal(format_args!(
                "the {kind} has format version {version}, and this nn reads {VERSION}; upgrade nn"
            )));
        }
        let envelope: Envelope<'_> = self.parse(text)?;
        if envelope.kind != *kind {
            let found = &envelope.kind;
            return Err(self.refusal(format_args!("this is an nn {found:.40}, not an nn {kind}")));
        }
        Ok(envelope)
    }

    fn parse<'a, T: Deserialize<'a>>(&self, json: &'a str) -> Result<T, Error> {
        serde_json::from_str(json).map_err(|error| self.damaged(error))
    }

    fn assemble<F: Float>(&self, entry: &NetworkEntry) -> Result<Network<F>, Error> {
        let parameters = self.parameters(&entry.name, &entry.widths)?;
        let activations: crate::Result<_> = entry.activations.iter().map(|f| f.parse()).collect();
        let network =
            activations.and_then(|activations| Network::from_parts(parameters, activations));
        network.map_err(|error| self.damaged(error))
    }

    pub(super) fn parameters<F: Float>(
        &self,
        name: &str,
        widths: &[usize],
    ) -> Result<Parameters<F>, Error> {
        let tensors =
            layout::tensors(name, widths).map(|(name, shape)| self.tensor::<F>(&name, &shape));
        let tensors = tensors.collect::<Result<Vec<_>, _>>()?;
        let mut parameters = Parameters::<F>::zeros(widths).map_err(|error| match error {
            crate::Error::OutOfMemory { .. } => self.refusal(error),
            _ => self.damaged(error),
        })?;
        let mut rest = parameters.values_mut();
        for bytes in tensors {
            let values = rest.split_off_mut(..bytes.len() / size_of::<F>());
            layout::decode(bytes, values.expect("the shapes follow from the widths"));
        }
        if !all_finite(parameters.values()) {
            return Err(self.damaged(format_args!("a parameter of {name} is not finite")));
        }
        Ok(parameters)
    }

    /// The bytes of a tensor that has this shape, and holds `F`.
    pub(super) fn tensor<F: Float>(&self, name: &str, shape: &[usize]) -> Result<&[u8], Error> {
        let wanted = layout::dtype::<F>();
        match self.tensors.get(name).filter(|tensor| tensor.shape == shape) {
            Some(tensor) if tensor.dtype == wanted => Ok(self.bytes(tensor)),
            Some(TensorInfo { dtype: found @ (Dtype::F32 | Dtype::F64), .. }) => {
                let [found, wanted] = [*found, wanted].map(|dtype| dtype.bitsize());
                Err(self.refusal(format_args!(
                    "{name} was saved as f{found}, not f{wanted}; load it as f{found}"
                )))
            }
            _ => Err(self.damaged(format_args!(
                "there is no tensor {name} of type {wanted} and shape {shape:?}"
            ))),
        }
    }

    /// safetensors has checked that the offsets lie within the file.
    fn bytes(&self, tensor: &TensorInfo) -> &[u8] {
        &self.data[self.start..][tensor.data_offsets.0..tensor.data_offsets.1]
    }
}

/// Reads the file, but only the start of one that is plainly not safetensors.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(8).read_to_end(&mut bytes)?;
    let header_length = bytes.first_chunk().copied().map_or(0, u64::from_le_bytes);
    if (1..=LONGEST_HEADER).contains(&header_length) {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
