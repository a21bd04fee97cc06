//! The model file: the members and the description, in nn-core's container.

use std::path::Path;

use nn_core::file::{self, Reader, Writer};
use nn_core::{Activation, Float, Network};

use crate::{
    Column, Description, Encoding, Error, Layer, Layout, Members, Model, Precision, Result,
};

const KIND: &str = "model";

impl Model {
    /// Writes the model to `path` by atomic replacement.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let file = Writer::new(KIND, &self.description);
        let file = match &self.members {
            Members::F32(networks) => with_members(file, networks),
            Members::F64(networks) => with_members(file, networks),
        };
        Ok(file.save(path)?)
    }

    /// Reads a model, checking all of it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = Reader::open(path, KIND)?;
        let description: Description = file.description()?;
        check(&description).map_err(|problem| file.damaged(problem))?;
        let members = match description.precision {
            Precision::F32 => Members::F32(members(&file, &description)?),
            Precision::F64 => Members::F64(members(&file, &description)?),
        };
        Ok(Self { description, members })
    }

    /// Whether `path` is a file that starts as [`Self::save`] writes one, be it whole or damaged.
    pub fn is_saved_at(path: impl AsRef<Path>) -> bool {
        file::starts_as(path, KIND)
    }
}

impl From<file::Error> for Error {
    fn from(error: file::Error) -> Self {
        match error {
            file::Error::Read { path, problem } => Self::Load { path, problem },
            file::Error::Foreign { path, kind } => {
                let problem =
                    format!("this is not an nn {kind}; the model comes first, and then the data");
                Self::Load { path, problem }
            }
            file::Error::Write { path, cause } => Self::Save { path, cause },
        }
    }
}

fn with_members<F: Float>(file: Writer, networks: &[Network<F>]) -> Writer {
    let add = |file: Writer, (index, network)| file.network(&format!("member{index}"), network);
    networks.iter().enumerate().fold(file, add)
}

/// The file's networks, which must be the ones described.
fn members<F: Float>(file: &Reader, description: &Description) -> Result<Vec<Network<F>>> {
    let networks = file.networks()?;
    let layers = |network: &Network<F>| {
        let shapes = network.widths().windows(2).zip(network.activations());
        Vec::from_iter(shapes.map(|(pair, &activation)| Layer {
            inputs: pair[0],
            outputs: pair[1],
            activation,
        }))
    };
    if Vec::from_iter(networks.iter().map(layers)) != description.members {
        let described = Vec::from_iter(description.members.iter().flatten().map(|l| l.outputs));
        return Err(file
            .damaged(format!("its networks are not of the described widths {described:?}"))
            .into());
    }
    Ok(networks)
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
