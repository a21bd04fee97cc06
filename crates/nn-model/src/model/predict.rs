//! From cells to answers, a tile of rows at a time.

use std::cell::RefCell;
use std::sync::OnceLock;

use ndarray::{Array2, ArrayRef2, ArrayViewMut2, Axis, s};
use nn_core::kernels::{as_matrix, team};
use nn_core::{ActivationFunction, Float, Network, Scratch};
use nn_data::Table;

use crate::device::Networks;
use crate::encode::features::{are_signals, expand};
use crate::encode::signals::{Signal, first_non_finite};
use crate::target::classes;
use crate::target::decision::decide;
use crate::{Cells, Description, Error, Link, Members, Misuse, Model, Result, RowSet, Schema};

/// About how many features are computed at a time, so that they stay in the second-level cache.
const TILE_VALUES: usize = 1 << 16;
/// A tile is filled up to a multiple of this many rows. A few rows would take other kernels, which
/// add in another order, and a row's answer would then depend on how many came with it.
const ROW_MULTIPLE: usize = 16;
/// Up to this many rows are quicker one by one.
const FEW_ROWS: usize = 3;
/// The least multiply-adds that pay for starting a thread.
const WORK_PER_THREAD: usize = 1 << 23;

thread_local! {
    /// For a single row, getting this memory anew would take as long as a small network does.
    static SCRATCH: RefCell<(Scratch<f32>, Scratch<f64>)> = RefCell::default();
}

impl Model {
    /// For each row of `table`, the value of each target, or the probability of each of
    /// [`Schema::labels`](crate::Schema::labels). Columns match by name, and those that are not
    /// inputs are ignored.
    pub fn predict(&self, table: &Table) -> Result<Array2<f64>> {
        let (cells, _) = self.description.schema.read(table)?;
        self.predict_cells(&cells, &RowSet::All(table.rows()))?
            .map_err(|row| Error::overflow(table, row))
    }

    /// The label that is answered for each row of `table`. It is an error for a regression model.
    ///
    /// ```
    /// # use nn_data::Table;
    /// # use nn_model::{Model, Settings};
    /// let rows = [["4", "cat"], ["30", "dog"], ["5", "cat"], ["22", "dog"]];
    /// let table = Table::from_rows("pets", ["mass", "kind"], rows)?;
    /// let model = Model::train(&table, &Settings::new(["kind"]))?;
    /// assert_eq!(model.classify(&table)?, ["cat", "dog", "cat", "dog"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn classify(&self, table: &Table) -> Result<Vec<&str>> {
        let Some(labels) = self.description.schema.labels() else {
            return Misuse::NoLabels.refuse();
        };
        let (probabilities, preferences) = (self.predict(table)?, self.description.preferences());
        Ok(probabilities.outer_iter().map(|row| &*labels[decide(row, &preferences)]).collect())
    }

    /// The inner error is a row whose values overflow.
    pub(crate) fn predict_cells(
        &self,
        cells: &[Cells],
        rows: &RowSet,
    ) -> Result<Result<Array2<f64>, usize>> {
        let sums = self.blend().sums(cells, rows)?;
        Ok(self.description.answers(&sums, cells, rows))
    }

    /// The members, and how they add up.
    pub(crate) fn blend(&self) -> Blend<'_> {
        let Self { description, members, runner, .. } = self;
        let Description { schema, weights, links, bias, .. } = description;
        let (on_gpu, threads) = (runner.on_gpu.as_ref(), runner.threads);
        Blend { schema, members, weights, links, bias, on_gpu, threads }
    }
}

/// Networks on the features of a schema, whose outputs are added up.
#[derive(Clone, Copy)]
pub(crate) struct Blend<'m> {
    pub schema: &'m Schema,
    pub members: &'m Members,
    pub weights: &'m [f64],
    pub links: &'m [Link],
    pub bias: &'m [f64],
    pub on_gpu: Option<&'m Networks>,
    pub threads: Option<usize>,
}

impl Blend<'_> {
    /// `bias + Σ weight link(member(x))` for each of `rows`; NaN for one whose signals overflow.
    pub fn sums(self, cells: &[Cells], rows: &RowSet) -> Result<Array2<f64>> {
        let signals = Signal::all(self.schema, cells);
        match self.members {
            members if rows.len() <= FEW_ROWS && self.on_gpu.is_none() => {
                SCRATCH.with_borrow_mut(|(single, double)| match members {
                    Members::F32(networks) => self.sums_by_row(networks, &signals, rows, single),
                    Members::F64(networks) => self.sums_by_row(networks, &signals, rows, double),
                })
            }
            Members::F32(networks) => self.sums_by_tile(networks, &signals, rows),
            Members::F64(networks) => self.sums_by_tile(networks, &signals, rows),
        }
    }

    /// What the output `z` of a `member` adds to the sum of that `output`.
    #[inline]
    fn term(self, member: usize, output: usize, z: f64) -> f64 {
        self.weights[member]
            * match self.links[member] {
                Link::Identity => z,
                link => link.mean(z, self.schema.targets[output].decoding.scale().unit),
            }
    }

    /// Adds the terms of a `member` whose `outputs` these are.
    pub fn add<F: Float>(self, member: usize, outputs: &ArrayRef2<F>, sums: &mut ArrayRef2<f64>) {
        if self.links[member] == Link::Identity {
            let weight = self.weights[member];
            return sums.zip_mut_with(outputs, |sum, z| *sum += weight * z.as_f64());
        }
        for (output, mut sums) in sums.columns_mut().into_iter().enumerate() {
            let add = |sum: &mut f64, z: &F| *sum += self.term(member, output, z.as_f64());
            sums.zip_mut_with(&outputs.column(output), add);
        }
    }

    /// The same bits as [`Self::sums_by_tile`] gives.
    fn sums_by_row<F: Float>(
        self,
        networks: &[Network<F>],
        signals: &[Signal],
        rows: &RowSet,
        scratch: &mut Scratch<F>,
    ) -> Result<Array2<f64>> {
        let Self { schema, bias, .. } = self;
        let (mut all, mut compact) =
            (bias.repeat(rows.len()), Vec::<F>::with_capacity(signals.len()));
        for (place, sums) in all.chunks_exact_mut(bias.len()).enumerate() {
            compact.clear();
            signals.iter().for_each(|signal| signal.extend(&mut compact, rows, place..place + 1));
            if first_non_finite(&compact).is_some() {
                sums[0] = f64::NAN;
            }
            let features = schema.features().all.iter();
            let inputs = Vec::from_iter(features.map(|it| it.formula.of(compact[it.signal])));
            for (member, network) in networks.iter().enumerate() {
                let outputs =
                    network.predict_row_as_in_bulk(&inputs[..network.inputs()], scratch)?;
                for (output, (sum, z)) in sums.iter_mut().zip(outputs).enumerate() {
                    *sum += self.term(member, output, z.as_f64());
                }
            }
        }
        Ok(Array2::from_shape_vec((rows.len(), bias.len()), all).expect("each row has its sums"))
    }

    fn sums_by_tile<F: Float>(
        self,
        networks: &[Network<F>],
        signals: &[Signal],
        rows: &RowSet,
    ) -> Result<Array2<f64>> {
        let Self { schema, bias, on_gpu, threads, .. } = self;
        let features = &schema.features().all;
        let mut sums = Array2::from_shape_fn((rows.len(), bias.len()), |(_, output)| bias[output]);
        let tile_rows = (TILE_VALUES / features.len()).clamp(64, 4096) / 64 * 64;
        let tile_rows = if on_gpu.is_some() { 16 * tile_rows } else { tile_rows };
        let tiles = sums.axis_chunks_iter_mut(Axis(0), tile_rows).enumerate();
        let wanted = rows.len().saturating_mul(self.members.parameters()) / WORK_PER_THREAD;
        let wanted = wanted.min(threads.unwrap_or(usize::MAX));
        let threads = if wanted > 1 { wanted.min(team::cores()) } else { 1 };
        let failure = OnceLock::new();
        let mut scratches = vec![(Vec::new(), Vec::new()); threads];
        let add_tile = |(index, mut sums): (usize, ArrayViewMut2<f64>), scratch: &mut _| {
            let (compact, expanded): &mut (Vec<F>, Vec<F>) = scratch;
            let places = index * tile_rows..index * tile_rows + sums.nrows();
            let (filled, height) = (places.len(), places.len().next_multiple_of(ROW_MULTIPLE));
            compact.clear();
            for (done, signal) in (1..).zip(signals) {
                signal.extend(compact, rows, places.clone());
                compact.resize(done * height, F::zero());
            }
            if let Some(at) = first_non_finite(compact) {
                sums[[at % height, 0]] = f64::NAN;
            }
            let mut values = &*compact;
            if !are_signals(features, signals.len()) {
                expanded.resize(features.len() * height, F::zero());
                expand(features, height, compact, expanded);
                values = expanded;
            }
            let inputs = as_matrix(values, features.len(), height).reversed_axes();
            if let Some(members) = on_gpu {
                let add = |member, outputs: Array2<f32>| self.add(member, &outputs, &mut sums);
                let added = members.run(&inputs.slice(s![..filled, ..]), add);
                return added.unwrap_or_else(|error| drop(failure.set(error)));
            }
            let mut outputs = Array2::zeros((height, bias.len()));
            for (member, network) in networks.iter().enumerate() {
                let inputs = inputs.slice(s![.., ..network.inputs()]);
                network.predict_into(&inputs, &mut outputs, 1).expect("members fit the columns");
                self.add(member, &outputs.slice(s![..filled, ..]), &mut sums);
            }
        };
        team::with_threads(threads, || team::for_each(tiles, &mut scratches, add_tile));
        failure.into_inner().map_or(Ok(sums), Err)
    }
}

impl Description {
    /// From the members' sums for these `rows` to each target's value or each class's probability.
    /// Fails with a row that is not finite.
    pub(crate) fn answers(
        &self,
        sums: &ArrayRef2<f64>,
        cells: &[Cells],
        rows: &RowSet,
    ) -> Result<Array2<f64>, usize> {
        let mut outputs = Array2::zeros(sums.dim());
        self.activation.forward(sums, &mut outputs);
        for (mut column, target) in outputs.columns_mut().into_iter().zip(&self.schema.targets) {
            column.mapv_inplace(|output| target.decoding.decode(output));
            if let Some((field, number)) = self.schema.exposure() {
                for (answer, row) in column.iter_mut().zip(rows.iter()) {
                    let exposure = cells[field].key(row);
                    *answer *= if exposure.is_nan() { number.fill } else { exposure };
                }
            }
            column.mapv_inplace(|answer| target.domain.nearest(answer));
        }
        let mut pairs = sums.iter().zip(&outputs);
        if let Some(at) = pairs.position(|(sum, output)| sum.is_nan() || !output.is_finite()) {
            return Err(rows.get(at / outputs.ncols()));
        }
        Ok(match self.schema.labels() {
            Some(labels) => classes::decode(outputs, labels.len()),
            None => outputs,
        })
    }
}
