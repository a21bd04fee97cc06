//! A trained model, and its predictions.

use ndarray::{Array2, ArrayRef2, Axis, concatenate};
use nn_core::{Float, Network};
use nn_data::{Format, Table};

use crate::encoding::{Cells, encode};
use crate::rows::Rows;
use crate::schema::{Schema, cell_error, cells};
use crate::{Description, Layer, Layout, Plan, Precision, Result, Settings, Training};

/// Column encodings and member networks: raw rows in, raw answers out.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) description: Description,
    pub(crate) members: Members,
}

/// One or more networks with the same inputs and outputs. Their outputs are averaged.
#[derive(Clone, Debug, PartialEq)]
pub enum Members {
    /// In single precision.
    F32(Vec<Network<f32>>),
    /// In double precision.
    F64(Vec<Network<f64>>),
}

impl Model {
    /// Trains a model on `table`. [`Plan`] does the same in steps, and says what it decided.
    pub fn train(table: &Table, settings: &Settings) -> Result<Self> {
        let plan = Plan::new(table, settings)?;
        let model = plan.fit()?;
        plan.evaluate(&model)?;
        Ok(model)
    }

    pub(crate) fn new(schema: Schema, members: Members, training: Training) -> Self {
        let (precision, layers) = match &members {
            Members::F32(networks) => (Precision::F32, networks.iter().map(layers).collect()),
            Members::F64(networks) => (Precision::F64, networks.iter().map(layers).collect()),
        };
        let description = Description {
            layout: schema.layout,
            inputs: schema.inputs.to_vec(),
            targets: schema.targets.to_vec(),
            precision,
            members: layers,
            training,
        };
        Self { description, members }
    }

    /// The columns, layers and training history.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The networks.
    pub fn members(&self) -> &Members {
        &self.members
    }

    /// The number of weights and biases in all members.
    pub fn parameters(&self) -> usize {
        let layers = self.description.members.iter().flatten();
        layers.map(|layer| (layer.inputs + 1) * layer.outputs).sum()
    }

    /// How to read rows to predict, with or without their targets.
    pub fn input_format(&self) -> Format {
        match self.description.layout {
            Layout::Csv => Format::Csv,
            Layout::Text { inputs, .. } => Format::Text { inputs, outputs: None },
        }
    }

    /// How the training file was read, and so how to read rows to evaluate on.
    pub fn training_format(&self) -> Format {
        match self.description.layout {
            Layout::Text { inputs, outputs, lines: false } => {
                Format::Text { inputs, outputs: Some(outputs) }
            }
            _ => self.input_format(),
        }
    }

    /// For each row of `table`, the value of each target, or the probability of each of
    /// [`Description::labels`]. Columns match by name, and those that are not inputs are ignored.
    pub fn predict(&self, table: &Table) -> Result<Array2<f64>> {
        self.predict_rows(table, &Rows::All(table.rows()))
    }

    pub(crate) fn predict_rows(&self, table: &Table, rows: &Rows) -> Result<Array2<f64>> {
        let found = self.description.schema().find_inputs(table.header())?;
        let predictions = self.predict_cells(&cells(table, &found)?, rows);
        predictions.map_err(|(row, at)| cell_error(table, row, found[at].0))
    }

    /// Fails as [`encode`] does; a row whose outputs overflow is blamed on its first cell.
    pub(crate) fn predict_cells(
        &self,
        columns: &[Cells],
        rows: &Rows,
    ) -> Result<Array2<f64>, (usize, usize)> {
        let mut outputs = match &self.members {
            Members::F32(networks) => average(networks, &*encode(columns, rows)?),
            Members::F64(networks) => average(networks, &*encode(columns, rows)?),
        };
        for (mut column, target) in outputs.columns_mut().into_iter().zip(&self.description.targets)
        {
            column.mapv_inplace(|output| target.encoding.decode(output));
        }
        if let Some(at) = outputs.iter().position(|output| !output.is_finite()) {
            return Err((rows.get(at / outputs.ncols()), 0));
        }
        match (self.description.labels(), outputs.ncols()) {
            (Some([_]), _) => outputs.fill(1.0),
            (Some([_, _]), 1) => outputs = concatenate![Axis(1), 1.0 - &outputs, outputs],
            _ => {}
        }
        Ok(outputs)
    }
}

/// The index of the largest probability; the first of equals.
pub(crate) fn likeliest<'a>(probabilities: impl IntoIterator<Item = &'a f64>) -> usize {
    let likeliest = probabilities.into_iter().enumerate().min_by(|a, b| b.1.total_cmp(a.1));
    likeliest.map_or(0, |(class, _)| class)
}

fn average<F: Float>(networks: &[Network<F>], inputs: &ArrayRef2<F>) -> Array2<f64> {
    let outputs = networks.iter().map(|network| {
        network.predict(inputs).expect("a model's members fit its columns").mapv(F::as_f64)
    });
    outputs.reduce(|sum, outputs| sum + outputs).expect("a model has a member")
        / networks.len() as f64
}

fn layers<F: Float>(network: &Network<F>) -> Vec<Layer> {
    let shapes = network.widths().windows(2).zip(network.activations());
    shapes
        .map(|(pair, &activation)| Layer { inputs: pair[0], outputs: pair[1], activation })
        .collect()
}
