//! Which of a layer's inputs are dropped.
//!
//! A mask is a function of the seed, the step, the layer, the row's place in its batch and the
//! unit. So nothing is stored, and neither threads nor a resumed run can change it.

use nn_kernels::Mask;

/// Inverted dropout, for one tile of one step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dropout {
    seed: u64,
    /// The chance of dropping one of the network's inputs, and a hidden unit.
    rates: [f64; 2],
    pub step: u64,
    /// The place of the tile's first row in its batch.
    pub first_row: usize,
}

impl Dropout {
    /// `None` if nothing would be dropped.
    pub fn new(seed: u64, inputs: f64, hidden: f64) -> Option<Self> {
        let dropout = Self { seed, rates: [inputs, hidden], step: 0, first_row: 0 };
        (inputs > 0.0 || hidden > 0.0).then_some(dropout)
    }

    /// The mask on a layer's `X`, if it has one.
    #[inline]
    pub fn mask(&self, layer: usize) -> Option<Mask> {
        let (rate, first_row) = (self.rates[layer.min(1)], self.first_row);
        (rate > 0.0).then_some(Mask { rate, key: [self.seed, self.step, layer as u64], first_row })
    }
}
