//! A trained model.

pub(crate) mod answer;
pub(crate) mod answered;
pub mod description;
mod file;
mod held_out;
pub(crate) mod predict;
pub(crate) mod record;
pub(crate) mod trace;
mod version1;
mod writer;

use nn_core::{Float, Network};
use nn_data::{Format, Options, Table};

use crate::device::Runner;
use crate::{Description, Evaluation, Layout, Monitor, Plan, Precision, Result, Settings};

/// Column encodings and member networks: raw rows in, raw answers out.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) description: Description,
    pub(crate) members: Members,
    /// The networks that say how uncertain a row is, if its intervals have any.
    pub(crate) spread: Option<Members>,
    pub(crate) runner: Runner,
}

/// One or more networks with the same outputs; [`Description`] says how they are combined.
#[derive(Clone, Debug, PartialEq)]
pub enum Members {
    /// In single precision.
    F32(Vec<Network<f32>>),
    /// In double precision.
    F64(Vec<Network<f64>>),
}

impl Members {
    /// Each member's widths, from its inputs to its outputs.
    pub fn widths(&self) -> Vec<&[usize]> {
        match self {
            Self::F32(networks) => networks.iter().map(Network::widths).collect(),
            Self::F64(networks) => networks.iter().map(Network::widths).collect(),
        }
    }

    /// The networks in either precision. Fails if a weight is too large for it.
    pub fn cast<F: Float>(&self) -> Result<Vec<Network<F>>> {
        let networks: nn_core::Result<_> = match self {
            Self::F32(networks) => networks.iter().map(Network::cast).collect(),
            Self::F64(networks) => networks.iter().map(Network::cast).collect(),
        };
        Ok(networks?)
    }

    /// These networks in the precision of `others`.
    pub(crate) fn like(&self, others: &Self) -> Result<Self> {
        Ok(if let Self::F32(_) = others {
            Self::F32(self.cast()?)
        } else {
            Self::F64(self.cast()?)
        })
    }

    pub(crate) fn parameters(&self) -> usize {
        self.widths().into_iter().map(count_parameters).sum()
    }

    pub(crate) fn precision(&self) -> Precision {
        if let Self::F32(_) = self { Precision::F32 } else { Precision::F64 }
    }
}

/// The weights and biases in a network of these widths.
pub(crate) fn count_parameters(widths: &[usize]) -> usize {
    let layers = widths.windows(2).map(|pair| pair[0].saturating_add(1).saturating_mul(pair[1]));
    layers.fold(0, usize::saturating_add)
}

impl Model {
    /// Trains a model on `table`. [`Plan`] does the same in steps, and says what it decided.
    pub fn train(table: &Table, settings: &Settings) -> Result<Self> {
        let plan = Plan::new(table, settings)?;
        let trained = plan.fit(&Monitor::default())?;
        plan.training_score(&trained)?;
        Ok(trained.model)
    }

    /// Scores the model on the rows of `table` whose targets are not missing.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        Ok(self.insight(table)?.evaluation)
    }

    /// The columns, the members' weights and the training history.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The networks.
    pub fn members(&self) -> &Members {
        &self.members
    }

    /// The number of weights and biases in all members.
    pub fn parameters(&self) -> usize {
        self.members.parameters()
    }

    /// How to read rows to predict, with or without their targets, so that answers line up with them.
    pub fn input_options(&self) -> Options {
        let (schema, training) = (&self.description.schema, self.training_options());
        let format = match training.format {
            Format::Text { inputs, .. } => Format::Text { inputs, outputs: None },
            format => format,
        };
        let names = schema.used_inputs().map(|input| input.name.clone()).collect();
        Options { format, names, keep_empty_rows: true, ..training }
    }

    /// How the training file was read, and so how to read rows to evaluate on.
    pub fn training_options(&self) -> Options {
        let schema = &self.description.schema;
        let format = match schema.layout {
            Layout::Csv => Format::Csv,
            Layout::Text { inputs, outputs, lines } => {
                Format::Text { inputs, outputs: (!lines).then_some(outputs) }
            }
        };
        let names =
            schema.used_inputs().map(|it| &it.name).chain(schema.targets.iter().map(|it| &it.name));
        Options { names: names.cloned().collect(), ..format.into() }
    }
}
