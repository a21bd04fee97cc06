//! Putting a file together.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use nn_kernels::Float;
use safetensors::{Dtype, tensor::TensorView};
use serde::Serialize;
use serde_json::value::to_raw_value;

use super::layout::{self, Contents, Envelope, KEY, NetworkEntry};
use super::{Error, Kind, replace};
use crate::engine::vectors::all_finite;
use crate::{Network, Parameters};

/// Gathers networks and checkpoints, each under a name of its own, into one file.
#[derive(Debug)]
#[must_use = "nothing is written until `save` or `to_bytes` is called"]
pub struct Writer {
    kind: String,
    version: u64,
    pub(super) contents: Contents,
    tensors: BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>,
    /// The first thing that went wrong, for [`Self::to_bytes`] to report.
    problem: Option<String>,
}

impl Writer {
    /// An empty file of this [`Kind`], such as `"agent"`. The description is stored as JSON.
    pub fn new<'a>(kind: impl Into<Kind<'a>>, description: &(impl Serialize + ?Sized)) -> Self {
        let Kind { name, version } = kind.into();
        let (description, problem) = match to_raw_value(description) {
            Ok(description) => (description, None),
            Err(error) => (Box::default(), Some(format!("the description is not JSON: {error}"))),
        };
        let contents = Contents { description, ..Contents::default() };
        Self { kind: name.into(), version, contents, tensors: BTreeMap::new(), problem }
    }

    /// Adds a network.
    pub fn network<F: Float>(mut self, name: &str, network: &Network<F>) -> Self {
        self.contents.networks.push(NetworkEntry {
            name: name.into(),
            widths: network.widths().into(),
            activations: network.activations().iter().map(ToString::to_string).collect(),
        });
        self.add_parameters(name, network.parameters());
        self
    }

    /// Writes the file by atomic replacement. It also fails where [`Self::to_bytes`] does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let saved = self.to_bytes().and_then(|bytes| replace(path, |file| file.write_all(&bytes)));
        saved.map_err(|cause| Error::Write { path: path.into(), cause })
    }

    pub(super) fn add_parameters<F: Float>(&mut self, name: &str, parameters: &Parameters<F>) {
        let mut rest = parameters.values();
        if !all_finite(rest) {
            self.problem.get_or_insert_with(|| format!("a parameter of {name} is not finite"));
        }
        for (name, shape) in layout::tensors(name, parameters.widths()) {
            let values = rest.split_off(..shape.iter().product()).expect("the widths fit");
            self.add_tensor(name, shape, values);
        }
    }

    pub(super) fn add_tensor<F: Float>(&mut self, name: String, shape: Vec<usize>, values: &[F]) {
        if self.tensors.contains_key(&name) {
            self.problem.get_or_insert_with(|| format!("the name {name} is used twice"));
        }
        self.tensors.insert(name, (layout::dtype::<F>(), shape, layout::encode(values)));
    }

    /// The bytes of the file, for [`Reader::from_bytes`](super::Reader::from_bytes). Fails if they
    /// could not be read back: if a name was used twice, or a parameter is not finite.
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        if let Some(problem) = &self.problem {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem.clone()));
        }
        let contents = &to_raw_value(&self.contents)?;
        let checksum =
            layout::checksum(contents, self.tensors.values().map(|(.., data)| &data[..]));
        let envelope =
            Envelope { kind: self.kind.clone(), version: self.version, checksum, contents };
        let metadata = HashMap::from([(KEY.into(), serde_json::to_string(&envelope)?)]);
        let tensors = self.tensors.iter().map(|(name, (dtype, shape, data))| {
            (name, TensorView::new(*dtype, shape.clone(), data).expect("the data fits the shape"))
        });
        safetensors::serialize(tensors, Some(metadata)).map_err(io::Error::other)
    }
}
