//! One member's outputs for the coalitions of one row.
//!
//! Each feature belongs to one input, so the first layer is a sum over inputs. With `x` the row's
//! features and `r` the reference's,
//!
//! ```text
//! Z(S) = r W + b + the sum of D(i) over the inputs i in S
//! D(i) = the sum of (x[f] - r[f]) W[f] over the features f of i
//! ```
//!
//! So a coalition's first layer costs one addition for each unit, however many features there are.
//! That leaves the second layer as most of the work. It skips the ReLU units that no coalition turns
//! on, which in a wide network are about half.

use ndarray::{ArrayRef2, Order};
use nn_core::kernels::{Buffer, Tile, zip_slices};
use nn_core::{Activation, ActivationFunction, Float, Layer, Network};

use super::shapley::Step;

/// `x[f] - r[f]`, where that is not 0.
#[derive(Clone, Copy)]
pub(super) struct Change<F> {
    pub feature: usize,
    pub input: usize,
    pub by: F,
}

/// What a member's first two layers come to for one row. All of it is for the live units only.
#[derive(Default)]
pub(super) struct RowMember<F: Float> {
    /// `r W + b`.
    reference_sums: Vec<F>,
    /// `D`, inputs x units.
    differences: Tile<F>,
    /// The second layer's weights, if there is one.
    next_weights: Tile<F>,
}

impl<F: Float> RowMember<F> {
    /// Takes on a row of this many `inputs`, whose `changes` are in the order of their features.
    pub fn prepare(
        &mut self,
        network: &Network<F>,
        reference_sums: &[F],
        (changes, inputs): (&[Change<F>], usize),
        scratch: &mut Tile<F>,
    ) {
        let units = reference_sums.len();
        let weights = network.layer(0).weights.to_slice().expect("weights lie row by row");
        let differences = row_major(scratch, inputs, units);
        differences.fill(F::zero());
        let read = changes.iter().take_while(|change| change.feature < network.inputs());
        for &Change { feature, input, by } in read {
            let (d, w) = (&mut differences[input * units..], &weights[feature * units..]);
            zip_slices([&mut d[..units]], [&w[..units]], move |[d], [w]| [d + by * w]);
        }

        let live = live_units(network, reference_sums, differences);
        self.reference_sums.clear();
        self.reference_sums.extend(live.iter().map(|&unit| reference_sums[unit]));
        let kept = row_major(&mut self.differences, inputs, live.len());
        for (kept, all) in kept.chunks_exact_mut(live.len()).zip(differences.chunks_exact(units)) {
            kept.iter_mut().zip(&live).for_each(|(d, &unit)| *d = all[unit]);
        }
        if let [_, _, width, ..] = *network.widths() {
            let weights = network.layer(1).weights.to_slice().expect("weights lie row by row");
            let kept = row_major(&mut self.next_weights, live.len(), width);
            for (kept, &unit) in kept.chunks_exact_mut(width).zip(&live) {
                kept.copy_from_slice(&weights[unit * width..][..width]);
            }
        }
    }

    /// A row of outputs for the coalition `first`, and one for each of `steps`.
    pub fn outputs<'s>(
        &self,
        network: &Network<F>,
        first: &[usize],
        steps: &[Step],
        [z, a]: &'s mut [Tile<F>; 2],
    ) -> &'s ArrayRef2<F> {
        let (rows, units) = (1 + steps.len(), self.reference_sums.len());
        let differences = self.differences.as_slice().expect("a tile has no gaps");
        let difference = |input: usize| &differences[input * units..][..units];
        let sums = row_major(z, rows, units);
        sums[..units].copy_from_slice(&self.reference_sums);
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
            activation.forward(z, a.reshape(rows, z.ncols(), Order::RowMajor));
            let layer = network.layer(index);
            let weights = if index == 1 { self.next_weights.view() } else { layer.weights.view() };
            let layer = Layer { weights, bias: layer.bias.view(), activation: layer.activation };
            layer.forward_to_sums(a, z.reshape(rows, layer.bias.len(), Order::RowMajor));
        }
        z
    }
}

/// The units of the first layer that may be other than 0, and as many more as fill up a vector. A
/// unit's greatest sum is that of the coalition of all inputs that raise it.
fn live_units<F: Float>(
    network: &Network<F>,
    reference_sums: &[F],
    differences: &[F],
) -> Vec<usize> {
    let (units, zero) = (reference_sums.len(), F::zero());
    if network.activations()[0] != Activation::Relu {
        return (0..units).collect();
    }
    let mut greatest = reference_sums.to_vec();
    for d in differences.chunks_exact(units) {
        // This lets a NaN through, so that it is noticed.
        zip_slices([&mut greatest[..]], [d], move |[z], [d]| [if d < zero { z } else { z + d }]);
    }
    let (dead, mut live): (Vec<_>, Vec<_>) = (0..units).partition(|&unit| greatest[unit] <= zero);
    let spare = live.len().max(1).next_multiple_of(Buffer::<F>::LINE) - live.len();
    live.extend(dead.into_iter().take(spare));
    live
}

/// The values of `tile`, in this new shape.
fn row_major<F: Float>(tile: &mut Tile<F>, rows: usize, columns: usize) -> &mut [F] {
    tile.reshape(rows, columns, Order::RowMajor).as_slice_mut().expect("a tile has no gaps")
}
