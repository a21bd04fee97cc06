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

use super::kind::names_a_kind;
use super::layout::{self, Contents, Envelope, KEY, LONGEST_HEADER, NetworkEntry};
use super::{Error, Kind};
use crate::engine::vectors::all_finite;
use crate::{Network, Parameters};

/// A file whose kind, version and checksum have been checked.
pub struct Reader {
    path: PathBuf,
    kind: String,
    version: u64,
    pub(super) contents: Contents,
    tensors: BTreeMap<String, TensorInfo>,
    /// The whole file, and where its tensors begin.
    data: Vec<u8>,
    start: usize,
}

impl Reader {
    /// Reads the file at `path`, which must be of this [`Kind`].
    pub fn open<'a>(path: impl AsRef<Path>, kind: impl Into<Kind<'a>>) -> Result<Self, Error> {
        let (path, kind) = (path.as_ref(), kind.into());
        let data = read(path).map_err(|error| Error::Read {
            path: path.into(),
            problem: format!("cannot read the {}: {error}", kind.name),
        })?;
        Self::new(data, path, kind)
    }

    /// Reads a file that is already in memory. In errors, `name` stands for its path.
    pub fn from_bytes<'a>(
        bytes: impl Into<Vec<u8>>,
        name: &str,
        kind: impl Into<Kind<'a>>,
    ) -> Result<Self, Error> {
        Self::new(bytes.into(), name.as_ref(), kind.into())
    }

    fn new(data: Vec<u8>, path: &Path, kind: Kind<'_>) -> Result<Self, Error> {
        let Kind { name: kind, version: newest } = kind;
        let mut this = Self {
            path: path.into(),
            kind: kind.into(),
            version: 0,
            contents: Contents::default(),
            tensors: BTreeMap::new(),
            data,
            start: 0,
        };
        let (length, header) = SafeTensors::read_metadata(&this.data).map_err(|error| {
            if names_a_kind(&this.data) {
                this.damaged(format_args!("it is cut short or has been added to ({error})"))
            } else {
                Error::Foreign { path: this.path.clone(), kind: kind.into() }
            }
        })?;
        let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let text = text.ok_or_else(|| {
            this.refusal(format_args!("this safetensors file has no description of an nn {kind}"))
        })?;
        let envelope = this.envelope(text, newest)?;

        this.version = envelope.version;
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

    /// The version of its [`Kind`] in which the file was written.
    pub fn version(&self) -> u64 {
        self.version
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

    fn envelope<'a>(&self, text: &'a str, newest: u64) -> Result<Envelope<'a>, Error> {
        // A later version may differ in everything else.
        #[derive(Deserialize)]
        struct Identity {
            kind: String,
            version: u64,
        }
        let Identity { kind: found, version } = self.parse(text)?;
        let kind = &self.kind;
        if found != *kind {
            return Err(self.refusal(format_args!("this is an nn {found:.40}, not an nn {kind}")));
        }
        if version == 0 {
            return Err(self.damaged("there is no format version 0"));
        }
        if version > newest {
            return Err(self.refusal(format_args!(
                "the {kind} has format version {version}, and this nn reads up to {newest}; \
                 upgrade nn"
            )));
        }
        self.parse(text)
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
