//! The answers to rows that have some inputs from one row, and the rest from the reference.
//!
//! Each feature belongs to one input, so a member's first layer is a sum over inputs. With `x` the
//! row's features and `r` the reference's,
//!
//! ```text
//! Z(S) = r W + b + the sum of D(i) over the inputs i in S
//! D(i) = the sum of (x[f] - r[f]) W[f] over the features f of i
//! ```
//!
//! So a coalition's first layer costs one addition for each unit, however many features there are.

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Order};
use nn_core::kernels::{Tile, zip_slices};
use nn_core::{ActivationFunction, Float, Network};

use super::effects::Reference;
use super::feature_values;
use super::shapley::{Game, Step};
use crate::encode::signals::Signal;
use crate::{Model, RowSet};

/// What the games of all rows share.
pub(super) struct Coalitions<'a, F: Float> {
    model: &'a Model,
    networks: &'a [Network<F>],
    reference: &'a Reference,
    /// The used input that each field belongs to.
    input_of_field: Vec<usize>,
    /// `r`.
    reference_features: Array1<F>,
    /// `r W + b` for each member.
    reference_sums: Vec<Vec<F>>,
}

/// A thread's room for one game after another.
#[derive(Default)]
pub(super) struct Scratch<F: Float> {
    /// `D` for each member, inputs x units.
    differences: Vec<Vec<F>>,
    z: Tile<F>,
    a: Tile<F>,
}

/// The game of one row, whose players are the used inputs.
pub(super) struct RowGame<'a, F: Float> {
    shared: &'a Coalitions<'a, F>,
    scratch: &'a mut Scratch<F>,
    row: usize,
    class: Option<usize>,
}

impl<'a, F: Float> Coalitions<'a, F> {
    /// The `signals` are those of the reference's cells.
    pub fn new(
        model: &'a Model,
        networks: &'a [Network<F>],
        reference: &'a Reference,
        signals: &[Signal],
    ) -> Self {
        let schema = &model.description.schema;
        let inputs = schema.used_inputs().enumerate();
        let input_of_field = inputs.flat_map(|(at, input)| input.fields().map(move |_| at));
        let features = feature_values(schema, signals, &RowSet::Picked(vec![reference.row]));
        let first_sums = |network: &Network<F>| {
            let mut z = Array2::zeros((1, network.widths()[1]));
            let x = features.slice(ndarray::s![.., ..network.inputs()]);
            network.layer(0).forward_to_sums(&x, &mut z);
            z.into_iter().collect()
        };
        Self {
            model,
            networks,
            reference,
            input_of_field: input_of_field.collect(),
            reference_sums: networks.iter().map(first_sums).collect(),
            reference_features: features.row(0).to_owned(),
        }
    }

    /// The game of a `row` with these `features`, and whether each input differs from the reference.
    pub fn game<'s>(
        &'s self,
        row: usize,
        features: &ArrayRef1<F>,
        class: Option<usize>,
        scratch: &'s mut Scratch<F>,
    ) -> (RowGame<'s, F>, Vec<bool>) {
        let (schema, mut changes) = (&self.model.description.schema, Vec::new());
        let mut differs = vec![false; self.input_of_field.last().map_or(0, |last| last + 1)];
        for (place, feature) in schema.features().all.iter().enumerate() {
            let change = features[place] - self.reference_features[place];
            if change != F::zero() {
                let input = self.input_of_field[feature.input];
                differs[input] = true;
                changes.push((place, input, change));
            }
        }
        if let Some((field, number)) = schema.exposure() {
            let exposure = self.reference.cells[field].key(row);
            differs[self.input_of_field[field]] = !exposure.is_nan() && exposure != number.fill;
        }

        scratch.differences.resize_with(self.networks.len(), Vec::new);
        for (network, differences) in self.networks.iter().zip(&mut scratch.differences) {
            let (weights, units) = (network.layer(0).weights, network.widths()[1]);
            let weights = weights.as_slice().expect("weights lie row by row");
            differences.clear();
            differences.resize(differs.len() * units, F::zero());
            for &(place, input, change) in changes.iter().take_while(|it| it.0 < network.inputs()) {
                let (d, w) = (&mut differences[input * units..], &weights[place * units..]);
                zip_slices([&mut d[..units]], [&w[..units]], move |[d], [w]| [d + change * w]);
            }
        }
        (RowGame { shared: self, scratch, row, class }, differs)
    }

    /// For each coalition of a batch, the row that its exposure comes from.
    fn exposure_rows(&self, row: usize, first: &[usize], steps: &[Step]) -> RowSet {
        let Some(field) = self.model.description.schema.features().exposure else {
            return RowSet::All(1 + steps.len());
        };
        let exposure = self.input_of_field[field];
        let mut rows = vec![if first.contains(&exposure) { row } else { self.reference.row }];
        for step in steps {
            rows.push(if step.player == exposure { row } else { rows[step.from] });
        }
        RowSet::Picked(rows)
    }

    /// A member's outputs for each coalition of a batch.
    fn outputs<'s>(
        &self,
        member: usize,
        first: &[usize],
        steps: &[Step],
        Scratch { differences, z, a }: &'s mut Scratch<F>,
    ) -> &'s ArrayRef2<F> {
        let (network, rows) = (&self.networks[member], 1 + steps.len());
        let units = network.widths()[1];
        let difference = |input: usize| &differences[member][input * units..][..units];
        let sums = z.reshape(rows, units, Order::RowMajor);
        let sums = sums.as_slice_mut().expect("a tile has no gaps");
        sums[..units].copy_from_slice(&self.reference_sums[member]);
        for &input in first {
            zip_slices([&mut sums[..units]], [difference(input)], |[z], [d]| [z + d]);
        }
        for (row, &Step { from, player }) in (1..).zip(steps) {
            let (earlier, later) = sums.split_at_mut(row * units);
            let terms = [&earlier[from * units..][..units], difference(player)];
            zip_slices([&mut later[..units]], terms, |_, [z, d]| [z + d]);
        }
        // A member's last layer has no activation.
        for index in 1..network.depth() {
            let activation = network.layer(index - 1).activation;
            activation.forward(z, a.reshape(rows, network.widths()[index], Order::RowMajor));
            let next = z.reshape(rows, network.widths()[index + 1], Order::RowMajor);
            network.layer(index).forward_to_sums(a, next);
        }
        z
    }
}

impl<F: Float> Game for RowGame<'_, F> {
    fn payoffs(&mut self, first: &[usize], steps: &[Step]) -> Option<Array2<f64>> {
        let (shared, blend) = (self.shared, self.shared.model.blend());
        let shape = (1 + steps.len(), blend.bias.len());
        let mut sums = Array2::from_shape_fn(shape, |(_, output)| blend.bias[output]);
        for member in 0..shared.networks.len() {
            blend.add(member, shared.outputs(member, first, steps, self.scratch), &mut sums);
        }
        let rows = shared.exposure_rows(self.row, first, steps);
        shared.reference.payoffs(shared.model, &sums, &rows, self.class)
    }
}
