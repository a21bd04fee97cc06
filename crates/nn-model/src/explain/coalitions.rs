//! The answers to rows that have some inputs from one row, and the rest from the reference.

use ndarray::{Array1, Array2, ArrayRef1, s};
use nn_core::kernels::Tile;
use nn_core::{Float, Network};

use super::effects::Reference;
use super::feature_values;
use super::member::{Change, RowMember};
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
    reference_features: Array1<F>,
    /// Each member's first-layer sums for the reference.
    reference_sums: Vec<Vec<F>>,
}

/// A thread's room for one game after another.
#[derive(Default)]
pub(super) struct Scratch<F: Float> {
    members: Vec<RowMember<F>>,
    tiles: [Tile<F>; 2],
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
            let x = features.slice(s![.., ..network.inputs()]);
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
                changes.push(Change { feature: place, input, by: change });
            }
        }
        if let Some((field, number)) = schema.exposure() {
            let exposure = self.reference.cells[field].key(row);
            differs[self.input_of_field[field]] = !exposure.is_nan() && exposure != number.fill;
        }

        scratch.members.resize_with(self.networks.len(), RowMember::default);
        for (at, member) in scratch.members.iter_mut().enumerate() {
            let (network, sums) = (&self.networks[at], &self.reference_sums[at]);
            member.prepare(network, sums, (&changes, differs.len()), &mut scratch.tiles[0]);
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
}

impl<F: Float> Game for RowGame<'_, F> {
    fn payoffs(&mut self, first: &[usize], steps: &[Step]) -> Option<Array2<f64>> {
        let (shared, blend) = (self.shared, self.shared.model.blend());
        let shape = (1 + steps.len(), blend.bias.len());
        let mut sums = Array2::from_shape_fn(shape, |(_, output)| blend.bias[output]);
        let Scratch { members, tiles } = &mut *self.scratch;
        for (at, (member, network)) in members.iter().zip(shared.networks).enumerate() {
            blend.add(at, member.outputs(network, first, steps, tiles), &mut sums);
        }
        let rows = shared.exposure_rows(self.row, first, steps);
        shared.reference.payoffs(shared.model, &sums, &rows, self.class)
    }
}
