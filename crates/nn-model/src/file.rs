//! The model file: safetensors, with the description as JSON in its metadata.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use nn_core::{Activation, Float, Network, Parameters};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Column, Description, Encoding, Error, Layer, Layout, Members, Model, Precision};
use crate::{Result, output};

/// The one metadata key; several would be written in random order.
const KEY: &str = "nn";
/// What follows the eight bytes that give the header's length.
const OPENING: &[u8] = br#"{"__metadata__":{"nn":"#;
const VERSION: u64 = 1;
/// The longest header that safetensors allows.
const LONGEST_HEADER: u64 = 100_000_000;

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    version: u64,
    /// The CRC-32 of the text of `model`, and then of each tensor's bytes in order.
    checksum: u32,
    #[serde(borrow)]
    model: &'a RawValue,
}

impl Model {
    /// Writes the model to `path` by atomic replacement.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        output::replace(path.as_ref(), |file| Ok(file.write_all(&self.to_bytes()?)?))
    }

    /// Reads a model, checking all of it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read(path).map_err(|error| format!("cannot read the model: {error}"));
        let model = bytes.and_then(|bytes| Self::from_bytes(&bytes));
        model.map_err(|problem| Error::Load { path: path.into(), problem })
    }

    /// Whether `path` is a file that starts as [`Self::save`] writes one, be it whole or damaged.
    pub fn is_saved_at(path: impl AsRef<Path>) -> bool {
        let mut start = [0; 8 + OPENING.len()];
        path.as_ref().is_file()
            && File::open(&path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && opens_as_model(&start)
    }

    fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let (dtype, bytes) = match &self.members {
            Members::F32(networks) => (Dtype::F32, to_le(networks, f32::to_le_bytes)),
            Members::F64(networks) => (Dtype::F64, to_le(networks, f64::to_le_bytes)),
        };
        let model = &serde_json::value::to_raw_value(&self.description)?;
        let checksum = checksum(model, [&bytes[..]]);
        let envelope = serde_json::to_string(&Envelope { version: VERSION, checksum, model })?;
        let mut rest = &bytes[..];
        let tensors = tensors(&self.description).map(|(name, shape)| {
            let length = shape.iter().product::<usize>() * dtype.bitsize() / 8;
            let data = rest.split_off(..length).expect("the description fits the members");
            (name, TensorView::new(dtype, shape, data).expect("the length fits the shape"))
        });
        safetensors::serialize(tensors, Some(HashMap::from([(KEY.into(), envelope)])))
            .map_err(io::Error::other)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let damaged =
            |what| format!("the model is damaged: {what}; get a fresh copy or train again");
        let unreadable = |error| {
            if opens_as_model(bytes) {
                damaged(format!("it is cut short or has been added to ({error})"))
            } else {
                "this is not an nn model; the model comes first, and then the data".into()
            }
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let text = text.ok_or("this safetensors file has no description of an nn model")?;

        // A later version may differ in everything else.
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let Versioned { version } = parse(text).map_err(damaged)?;
        if version != VERSION {
            return Err(format!(
                "the model has format version {version}, and this nn reads {VERSION}; upgrade nn"
            ));
        }
        parse(text).and_then(|envelope| Self::assemble(&envelope, &file)).map_err(damaged)
    }

    /// Nothing is allocated for a layer until the file is seen to hold its weights.
    fn assemble(envelope: &Envelope, file: &SafeTensors) -> Result<Self, String> {
        let description: Description = parse(envelope.model.get())?;
        check(&description)?;
        let dtype = if description.precision == Precision::F32 { Dtype::F32 } else { Dtype::F64 };
        let find = |(name, shape): (String, Vec<usize>)| match file.tensor(&name) {
            Ok(tensor) if tensor.dtype() == dtype && tensor.shape() == shape => Ok(tensor.data()),
            _ => Err(format!("there is no tensor {name} of type {dtype} and shape {shape:?}")),
        };
        let data = tensors(&description).map(find).collect::<Result<Vec<_>, _>>()?;
        if checksum(envelope.model, data.iter().copied()) != envelope.checksum {
            return Err("the checksum does not match".into());
        }
        let members = match description.precision {
            Precision::F32 => Members::F32(from_le(&description, &data, f32::from_le_bytes)?),
            Precision::F64 => Members::F64(from_le(&description, &data, f64::from_le_bytes)?),
        };
        Ok(Self { description, members })
    }
}

fn opens_as_model(bytes: &[u8]) -> bool {
    bytes.get(8..).is_some_and(|header| header.starts_with(OPENING))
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

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| error.to_string())
}

fn checksum<'a>(model: &'a RawValue, data: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    [model.get().as_bytes()].into_iter().chain(data).for_each(|bytes| hasher.update(bytes));
    hasher.finalize()
}

/// The name and shape of each tensor, in the order of the members' parameters.
fn tensors(description: &Description) -> impl Iterator<Item = (String, Vec<usize>)> {
    description.members.iter().enumerate().flat_map(|(member, layers)| {
        layers.iter().enumerate().flat_map(move |(index, layer)| {
            let name = |part| format!("member{member}.layer{index}.{part}");
            [
                (name("weights"), vec![layer.inputs, layer.outputs]),
                (name("bias"), vec![layer.outputs]),
            ]
        })
    })
}

fn to_le<F: Float, const N: usize>(networks: &[Network<F>], bytes: fn(F) -> [u8; N]) -> Vec<u8> {
    let values = networks.iter().flat_map(|network| network.parameters().values());
    Vec::from_iter(values.map(|&value| bytes(value))).into_flattened()
}

fn from_le<F: Float, const N: usize>(
    description: &Description,
    data: &[&[u8]],
    value: fn([u8; N]) -> F,
) -> Result<Vec<Network<F>>, String> {
    let mut values = data.iter().flat_map(|bytes| bytes.as_chunks().0).map(|&bytes| value(bytes));
    let network = |layers: &Vec<Layer>| {
        let widths = [layers[0].inputs].into_iter().chain(layers.iter().map(|layer| layer.outputs));
        let mut parameters =
            Parameters::zeros(&Vec::from_iter(widths)).map_err(|e| e.to_string())?;
        parameters.values_mut().iter_mut().zip(&mut values).for_each(|(to, value)| *to = value);
        if !parameters.values().iter().all(|value: &F| value.is_finite()) {
            return Err("a weight is not finite".into());
        }
        let activations = layers.iter().map(|layer| layer.activation).collect();
        Network::from_parts(parameters, activations).map_err(|error| error.to_string())
    };
    description.members.iter().map(network).collect()
}

/// Checks that columns and layers fit together, as the rest of the crate assumes.
fn check(description: &Description) -> Result<(), String> {
    let Description { layout, inputs, targets, members, .. } = description;
    let widths = 1..=nn_data::limits::COLUMNS;
    if let Layout::Text { inputs, outputs, .. } = layout
        && !(widths.contains(inputs) && widths.contains(outputs))
    {
        return Err(format!("the layout has {inputs} inputs and {outputs} outputs"));
    }
    for (index, Column { name, encoding }) in inputs.iter().chain(targets).enumerate() {
        let valid = match encoding {
            Encoding::Number(scale) => scale.unit >= f64::MIN_POSITIVE,
            Encoding::Constant { .. } => true,
            Encoding::Classes { labels } => {
                index == inputs.len() && targets.len() == 1 && !labels.is_empty()
            }
        };
        if !valid {
            return Err(format!("column {} has a bad encoding", nn_data::Excerpt::new(name)));
        }
    }
    let outputs = members.first().and_then(|layers| layers.last()).map(|last| last.outputs);
    let outputs = outputs.ok_or("there are no layers")?;
    for (member, layers) in members.iter().enumerate() {
        let mut width = inputs.iter().filter(|column| !column.is_constant()).count();
        for (index, Layer { inputs, outputs, .. }) in layers.iter().enumerate() {
            if *inputs != width || *inputs == 0 || *outputs == 0 {
                return Err(format!(
                    "layer {index} of member {member} has widths {inputs} and {outputs}, and is \
                     given {width} values"
                ));
            }
            width = *outputs;
        }
        let fits = match (description.labels(), layers.last().map(|last| last.activation)) {
            (None, Some(_)) => width == targets.len(),
            (Some(labels), Some(Activation::Softmax)) => width == labels.len(),
            (Some([_] | [_, _]), Some(Activation::Sigmoid)) => width == 1,
            _ => false,
        };
        if !fits || width != outputs {
            return Err(format!("member {member} ends in width {width}, unlike its targets"));
        }
    }
    Ok(())
}
