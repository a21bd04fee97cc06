//! A trained model, and its predictions.

use std::sync::{Mutex, OnceLock};

use ndarray::{Array2, ArrayRef2, Axis, Slice, concatenate};
use nn_core::kernels::{as_matrix, team};
use nn_core::{ActivationFunction, Float, Network};
use nn_data::{Format, Table};

use crate::cells::{CellReader, Cells};
use crate::device::Networks;
use crate::encoding::features::{Features, are_signals, expand};
use crate::encoding::signals::{Signal, first_non_finite};
use crate::rows::Rows;
use crate::{Description, Error, Layout, Monitor, Plan, Precision, Result, Settings};

/// About how many features are computed at a time, so that they stay in the second-level cache.
const TILE_VALUES: usize = 1 << 16;
/// The least multiply-adds that pay for starting a thread.
const WORK_PER_THREAD: usize = 1 << 23;

/// Column encodings and member networks: raw rows in, raw answers out.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) description: Description,
    pub(crate) members: Members,
    pub(crate) on_gpu: Option<Networks>,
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
        self.members.widths().into_iter().map(count_parameters).sum()
    }

    /// How to read rows to predict, with or without their targets.
    pub fn input_format(&self) -> Format {
        match self.description.schema.layout {
            Layout::Csv => Format::Csv,
            Layout::Text { inputs, .. } => Format::Text { inputs, outputs: None },
        }
    }

    /// How the training file was read, and so how to read rows to evaluate on.
    pub fn training_format(&self) -> Format {
        match self.description.schema.layout {
            Layout::Text { inputs, outputs, lines: false } => {
                Format::Text { inputs, outputs: Some(outputs) }
            }
            _ => self.input_format(),
        }
    }

    /// For each row of `table`, the value of each target, or the probability of each of
    /// [`Schema::labels`](crate::Schema::labels). Columns match by name, and those that are not
    /// inputs are ignored.
    pub fn predict(&self, table: &Table) -> Result<Array2<f64>> {
        let cells = CellReader::new(&self.description.schema, table.header())?.table(table)?;
        self.predict_cells(&cells, &Rows::All(table.rows()))?
            .map_err(|row| Error::overflow(table, row))
    }

    /// The inner error is a row whose values overflow.
    pub(crate) fn predict_cells(
        &self,
        cells: &[Cells],
        rows: &Rows,
    ) -> Result<Result<Array2<f64>, usize>> {
        let signals = Signal::all(&self.description.schema.inputs, cells);
        let sums = match &self.members {
            Members::F32(networks) => self.sums(networks, &signals, rows),
            Members::F64(networks) => self.sums(networks, &signals, rows),
        }?;
        Ok(self.description.answers(&sums).map_err(|place| rows.get(place)))
    }

    /// The bias plus the weighted outputs of the members; NaN for a row whose signals overflow.
    fn sums<F: Float>(
        &self,
        networks: &[Network<F>],
        signals: &[Signal],
        rows: &Rows,
    ) -> Result<Array2<f64>> {
        let Description { schema, weights, bias, .. } = &self.description;
        let features = Features::new(&schema.inputs).all;
        let tile_rows = (TILE_VALUES / features.len()).clamp(64, 4096) / 64 * 64;
        let tile_rows = if self.on_gpu.is_some() { 16 * tile_rows } else { tile_rows };
        let mut sums = Array2::from_shape_fn((rows.len(), bias.len()), |(_, output)| bias[output]);
        let tiles = Vec::from_iter(sums.axis_chunks_iter_mut(Axis(0), tile_rows).map(Mutex::new));
        let wanted = rows.len().saturating_mul(self.parameters()) / WORK_PER_THREAD;
        let threads = if wanted > 1 { wanted.min(team::cores()) } else { 1 };
        let failure = OnceLock::new();
        let mut desks = vec![(Vec::new(), Vec::new()); threads];
        let add_tile = |index: usize, (compact, expanded): &mut (Vec<F>, Vec<F>)| {
            let mut sums = tiles[index].lock().expect("it has one user");
            let (top, height) = (index * tile_rows, sums.nrows());
            compact.clear();
            signals.iter().for_each(|signal| signal.extend(compact, rows, top..top + height));
            if let Some(at) = first_non_finite(compact) {
                sums[[at % height, 0]] = f64::NAN;
            }
            let mut values = &*compact;
            if !are_signals(&features, signals.len()) {
                expanded.resize(features.len() * height, F::zero());
                expand(&features, height, compact, expanded);
                values = expanded;
            }
            let inputs = as_matrix(values, features.len(), height).reversed_axes();
            if let Some(members) = &self.on_gpu {
                let added = members.add(&inputs, weights, &mut sums);
                return added.unwrap_or_else(|error| drop(failure.set(error)));
            }
            let mut outputs = Array2::zeros(sums.dim());
            for (network, weight) in networks.iter().zip(weights) {
                let inputs = inputs.slice_axis(Axis(1), Slice::from(..network.inputs()));
                network.predict_into(&inputs, &mut outputs, 1).expect("members fit the columns");
                sums.zip_mut_with(&outputs, |sum, output| *sum += weight * output.as_f64());
            }
        };
        team::with_threads(threads, || team::run(tiles.len(), &mut desks, add_tile));
        drop(tiles);
        failure.into_inner().map_or(Ok(sums), Err)
    }
}

impl Description {
    /// From the members' sums to each target's value or each class's probability. Fails with the
    /// place of a row that is not finite.
    pub(crate) fn answers(&self, sums: &ArrayRef2<f64>) -> Result<Array2<f64>, usize> {
        let mut outputs = Array2::zeros(sums.dim());
        self.activation.forward(sums, &mut outputs);
        for (mut column, target) in outputs.columns_mut().into_iter().zip(&self.schema.targets) {
            column.mapv_inplace(|output| target.decoding.decode(output));
        }
        let mut pairs = sums.iter().zip(&outputs);
        if let Some(at) = pairs.position(|(sum, output)| sum.is_nan() || !output.is_finite()) {
            return Err(at / outputs.ncols());
        }
        match (self.schema.labels(), outputs.ncols()) {
            (Some([_]), _) => outputs.fill(1.0),
            (Some([_, _]), 1) => outputs = concatenate![Axis(1), 1.0 - &outputs, outputs],
            _ => {}
        }
        Ok(outputs)
    }
}
