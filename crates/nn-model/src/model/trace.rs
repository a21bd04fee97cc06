//! One row's way through a model, with every value kept.

use ndarray::ArrayRef2;
use nn_core::kernels::as_matrix;
use nn_core::{Float, Network, Trace};
use nn_data::Table;

use super::predict::Blend;
use crate::encode::features::expand;
use crate::encode::signals::Signal;
use crate::target::decision::decide;
use crate::{Error, Members, Misuse, Model, Result, RowSet};

/// Every value that a model computes for one row.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct RowTrace {
    /// The line of the file on which the row starts.
    pub line: u64,
    /// What the members read, in the order of [`Schema::feature_names`](crate::Schema::feature_names).
    pub features: Vec<f64>,
    /// Each member's layers.
    pub members: Vec<Vec<LayerTrace>>,
    /// The bias plus the members' weighted means, before the model's activation.
    pub blend: Vec<f64>,
    /// As [`Model::predict`] gives them.
    pub answers: Vec<f64>,
    /// The class that those probabilities choose.
    pub label: Option<String>,
}

/// A layer's values for one row.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct LayerTrace {
    /// `z = x W + b`
    pub sums: Vec<f64>,
    /// `a = f(z)`
    pub outputs: Vec<f64>,
}

impl Model {
    /// Follows a row of `table`, counted from 0, through the encodings and every layer.
    ///
    /// ```
    /// # use nn_data::Table;
    /// # use nn_model::{Model, Settings};
    /// let rows = [["4", "cat"], ["5", "cat"], ["30", "dog"], ["22", "dog"]];
    /// let table = Table::from_rows("pets", ["mass", "kind"], rows)?;
    /// let trace = Model::train(&table, &Settings::new(["kind"]))?.trace(&table, 2)?;
    /// assert_eq!((trace.line, trace.label.as_deref()), (4, Some("dog")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn trace(&self, table: &Table, row: usize) -> Result<RowTrace> {
        let description = &self.description;
        if row >= table.rows() {
            let (file, rows) = (table.header().file().into(), table.rows());
            return Misuse::NoSuchRow { file, rows }.refuse();
        }
        let (cells, _) = description.schema.read(table)?;
        let signals = Signal::all(&description.schema, &cells);
        let traced = match &self.members {
            Members::F32(networks) => self.trace_members(networks, &signals, row),
            Members::F64(networks) => self.trace_members(networks, &signals, row),
        };
        let (features, members) = traced.or(Err(Error::overflow(table, row)))?;
        let rows = RowSet::Picked(vec![row]);
        let blend = Blend { on_gpu: None, ..self.blend() }.sums(&cells, &rows)?;
        let answers = description.answers(&blend, &cells, &rows);
        let answers = widened(&answers.or(Err(Error::overflow(table, row)))?);
        let label = (description.schema.labels())
            .map(|labels| labels[decide(&answers, &description.preferences())].clone());
        let (line, blend) = (table.line(row), widened(&blend));
        Ok(RowTrace { line, features, members, blend, answers, label })
    }

    fn trace_members<F: Float>(
        &self,
        networks: &[Network<F>],
        signals: &[Signal],
        row: usize,
    ) -> nn_core::Result<(Vec<f64>, Vec<Vec<LayerTrace>>)> {
        let features = &self.description.schema.features().all;
        let (mut compact, mut values) = (Vec::new(), vec![F::zero(); features.len()]);
        signals.iter().for_each(|it| it.extend(&mut compact, &RowSet::Picked(vec![row]), 0..1));
        expand(features, 1, &compact, &mut values);
        let (mut trace, mut members) = (Trace::new(), Vec::new());
        for network in networks {
            let inputs = &values[..network.inputs()];
            network.forward(&as_matrix(inputs, 1, inputs.len()), &mut trace)?;
            let layer = |index| LayerTrace {
                sums: widened(trace.sums(index)),
                outputs: widened(trace.output(index)),
            };
            members.push((0..network.depth()).map(layer).collect());
        }
        Ok((values.into_iter().map(F::as_f64).collect(), members))
    }
}

fn widened<F: Float>(values: &ArrayRef2<F>) -> Vec<f64> {
    values.iter().map(|value| value.as_f64()).collect()
}
