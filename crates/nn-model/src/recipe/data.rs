//! A problem's rows as a trainer takes them: held as signals, and expanded a batch at a time.

use std::borrow::Cow;
use std::sync::Mutex;

use ndarray::{Array2, ArrayRef2, Axis, Order, Slice};
use nn_core::kernels::{Buffer, Tile, copy, gather_rows, team};
use nn_core::{Float, Network, Source};

use super::Context;
use super::problem::{EncodedRows, Problem};
use crate::encode::features::{Feature, are_signals, expand};
use crate::encode::signals::{Signal, tabulate};
use crate::{Link, Result, RowSet, Targets};

/// Fewer cells are encoded sooner than a thread starts.
const CELLS_WORTH_THREADS: usize = 1 << 18;
/// About how many features of held-out rows are computed at a time.
const TILE_VALUES: usize = 1 << 18;

/// The training examples, and after them those of a validation table.
pub(super) struct Data<'a, F: Float> {
    pub problem: &'a Problem<'a>,
    signals: Tile<F>,
    /// Empty for classes.
    numbers: Tile<F>,
    /// Spelled out a tile at a time, so that memory does not grow with the classes.
    classes: Vec<u32>,
    weights: Option<Vec<f64>>,
}

impl<'p, F: Float> Data<'p, F> {
    pub fn new(Context { problem, settings, .. }: Context<'p>) -> Result<Self> {
        let parts = || [&problem.training].into_iter().chain(&problem.validation);
        let rows: usize = parts().map(|part| part.rows.len()).sum();
        let weights = parts().any(|it| it.weights.is_some()).then(|| Vec::with_capacity(rows));
        let signals = matrix(rows, problem.features.signals)?;
        let numbers = matrix(if problem.has_classes() { 0 } else { rows }, problem.head.outputs)?;
        let mut data = Self { problem, signals, numbers, classes: Vec::new(), weights };
        let is_large = rows * problem.features.signals >= CELLS_WORTH_THREADS;
        let most = settings.threads.unwrap_or(usize::MAX);
        team::with_threads(if is_large { most.min(team::cores()) } else { 1 }, || {
            parts().try_fold(0, |top, part| {
                data.add(part, top).map(|()| top + part.rows.len()).map_err(&part.overflow)
            })
        })?;
        Ok(data)
    }

    /// Fills the rows from `top`, or gives a row that overflows.
    fn add(&mut self, part: &EncodedRows, top: usize) -> Result<(), usize> {
        let (rows, band) = (part.rows, Slice::from(top..top + part.rows.len()));
        tabulate(&part.signals, rows, &mut self.signals.slice_axis_mut(Axis(0), band))?;
        if let Some(weights) = &mut self.weights {
            weights
                .extend(rows.iter().map(|row| part.weights.as_ref().map_or(1.0, |all| all[row])));
        }
        match part.learned() {
            Targets::Classes(labels) => {
                self.classes.extend(rows.iter().map(|row| labels.codes[row]))
            }
            Targets::Numbers(columns) => {
                let signals = columns.iter().zip(&self.problem.schema.targets);
                let signals = signals.map(|(y, target)| Signal::Target(y, &target.decoding));
                let mut band = self.numbers.slice_axis_mut(Axis(0), band);
                tabulate(&Vec::from_iter(signals), rows, &mut band)?;
            }
        }
        Ok(())
    }

    /// These `features` of the rows at these `places`.
    pub fn view<'a>(&'a self, places: &'a RowSet, features: &'a [Feature]) -> View<'a, F> {
        let is_expanded = !are_signals(features, self.signals.ncols());
        let (weights, scratches) = (self.weights(places), Mutex::default());
        View { data: self, places, features, is_expanded, link: Link::Identity, weights, scratches }
    }

    /// In how many of the rows at `places` a `signal` of codes has each code up to the `last`.
    pub fn count_codes(&self, signal: usize, last: usize, places: &RowSet) -> Vec<usize> {
        let (mut counts, codes) = (vec![0; last + 1], self.signals.column(signal));
        places.iter().for_each(|place| counts[codes[place].as_f64() as usize] += 1);
        counts
    }

    pub fn weights(&self, places: &RowSet) -> Option<Cow<'_, [f64]>> {
        self.weights.as_ref().map(|weights| places.of(weights))
    }

    /// The targets, as the networks see them, of the rows at these `places`.
    pub fn targets(&self, places: &RowSet) -> Array2<f64> {
        let mut targets = Array2::zeros((places.len(), self.problem.head.outputs));
        self.fill_targets(&Vec::from_iter(places.iter()), &mut targets);
        targets.mapv(F::as_f64)
    }

    /// What a network with this `link` adds to the sums of the rows at `places`.
    pub fn outputs(&self, network: &Network<F>, link: Link, places: &RowSet) -> Array2<f64> {
        let view = self.view(places, &self.problem.features.all[..network.inputs()]);
        let mut outputs = Array2::zeros((places.len(), network.outputs()));
        let tile_rows = TILE_VALUES.div_ceil(network.inputs()).next_multiple_of(64);
        for (index, mut tile) in outputs.axis_chunks_iter_mut(Axis(0), tile_rows).enumerate() {
            let [inputs, _] = view.arrays(index * tile_rows..index * tile_rows + tile.nrows());
            network.predict_into(&inputs, &mut tile, 1).expect("the view was cut to fit");
        }
        let mut outputs = outputs.mapv(F::as_f64);
        for (output, mut column) in outputs.columns_mut().into_iter().enumerate() {
            let scale = self.problem.scale(output);
            column.mapv_inplace(|z| link.mean(z, scale.unit) + link.shift(scale));
        }
        outputs
    }

    #[inline(always)]
    fn fill_targets(&self, places: &[usize], targets: &mut ArrayRef2<F>) {
        if self.classes.is_empty() {
            gather_rows(&self.numbers, places, targets);
        } else if self.problem.head.outputs == 1 {
            targets.iter_mut().zip(places).for_each(|(t, &at)| *t = F::of(self.classes[at].into()));
        } else {
            targets.fill(F::zero());
            for (row, &place) in places.iter().enumerate() {
                targets[[row, self.classes[place] as usize]] = F::one();
            }
        }
    }
}

/// Room for a whole table, which the system may refuse.
fn matrix<F: Float>(rows: usize, columns: usize) -> Result<Tile<F>> {
    let bytes = rows * columns * size_of::<F>();
    let refusal = nn_core::Error::OutOfMemory { what: "the encoded rows", bytes };
    let mut tile = Tile::from(Buffer::try_zeros(rows * columns).ok_or(refusal)?);
    tile.reshape(rows, columns, Order::RowMajor);
    Ok(tile)
}

/// Some features of some rows.
pub(super) struct View<'a, F: Float> {
    data: &'a Data<'a, F>,
    places: &'a RowSet,
    features: &'a [Feature],
    is_expanded: bool,
    link: Link,
    weights: Option<Cow<'a, [f64]>>,
    /// As many as there have been threads in `fill` at once.
    scratches: Mutex<Vec<Scratch<F>>>,
}

#[derive(Default)]
struct Scratch<F: Float> {
    places: Vec<usize>,
    signals: Tile<F>,
    features: Tile<F>,
}

impl<F: Float> View<'_, F> {
    /// With the targets that a network with this `link` learns.
    pub fn linked(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// The inputs and targets of some of the view's rows.
    pub fn arrays(&self, rows: std::ops::Range<usize>) -> [Tile<F>; 2] {
        let [mut inputs, mut targets] = [(); 2].map(|()| Tile::default());
        inputs.reshape(rows.len(), self.inputs(), Order::ColumnMajor);
        targets.reshape(rows.len(), self.targets(), Order::ColumnMajor);
        self.fill(&Vec::from_iter(rows), &mut inputs, &mut targets);
        [inputs, targets]
    }

    #[inline(never)]
    fn fill_by_scratch(
        &self,
        rows: &[usize],
        inputs: &mut ArrayRef2<F>,
        targets: &mut ArrayRef2<F>,
    ) {
        let scratches = || self.scratches.lock().expect("nothing panics under this lock");
        let mut scratch = scratches().pop().unwrap_or_default();
        let Scratch { places, signals, features } = &mut scratch;
        places.clear();
        places.extend(rows.iter().map(|&row| self.places.get(row)));
        self.data.fill_targets(places, targets);
        if self.is_expanded {
            let signals =
                signals.reshape(rows.len(), self.data.signals.ncols(), Order::ColumnMajor);
            gather_rows(&self.data.signals, places, signals);
            let expand_into = |columns: &mut ArrayRef2<F>| {
                let flat = signals.as_slice_memory_order().zip(columns.as_slice_memory_order_mut());
                let (signals, columns) = flat.expect("neither has gaps");
                expand(self.features, rows.len(), signals, columns);
            };
            if inputs.t().is_standard_layout() {
                expand_into(inputs);
            } else {
                expand_into(features.reshape(rows.len(), self.inputs(), Order::ColumnMajor));
                copy(features, inputs);
            }
        } else {
            gather_rows(&self.data.signals, places, inputs);
        }
        scratches().push(scratch);
    }
}

impl<F: Float> Source<F> for View<'_, F> {
    fn rows(&self) -> usize {
        self.places.len()
    }

    fn inputs(&self) -> usize {
        self.features.len()
    }

    fn targets(&self) -> usize {
        self.data.problem.head.outputs
    }

    fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<F>, targets: &mut ArrayRef2<F>) {
        if let (RowSet::All(_), false) = (self.places, self.is_expanded) {
            gather_rows(&self.data.signals, rows, inputs);
            self.data.fill_targets(rows, targets);
        } else {
            self.fill_by_scratch(rows, inputs, targets);
        }
        if self.link != Link::Identity {
            for (output, mut column) in targets.columns_mut().into_iter().enumerate() {
                let scale = self.data.problem.scale(output);
                column.mapv_inplace(|t| F::of(self.link.target(t.as_f64(), scale)));
            }
        }
    }

    fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }
}
