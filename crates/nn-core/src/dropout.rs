//! Which of a layer's inputs are dropped.
//!
//! A layer reads `M * X` in place of `X`, for a random mask `M`, and so hands back `M * dX`. The
//! [`Trace`](crate::Trace) applies both as it lends the matrices out.
//!
//! A mask is a function of the seed, the step, the layer, the row's place in its batch and the
//! unit. So nothing is stored, and neither threads nor a resumed run can change it.
//!
//! The formulas are marked cold, to keep them out of the way of steps that drop nothing.

use ndarray::{ArrayRef2, Order};
use nn_kernels::{Float, Mask, Tile};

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

    /// Whether a layer's `X` has a mask `M`.
    #[inline]
    pub fn masks(&self, layer: usize) -> bool {
        self.rate(layer) > 0.0
    }

    /// `M * X`, kept in the layer's element of `masked`, or `X` if there is no mask.
    #[cold]
    pub fn forward<'t, F: Float>(
        &self,
        layer: usize,
        x: &'t Tile<F>,
        masked: &'t mut [Tile<F>],
        order: Order,
    ) -> &'t Tile<F> {
        if !self.masks(layer) {
            return x;
        }
        self.mask(layer).apply(x, masked[layer].reshape(x.nrows(), x.ncols(), order));
        &masked[layer]
    }

    /// `dX = M * dX`
    #[cold]
    pub fn backward<F: Float>(&self, layer: usize, d_x: &mut ArrayRef2<F>) {
        if self.masks(layer) {
            self.mask(layer).apply_in_place(d_x);
        }
    }

    #[inline]
    fn rate(&self, layer: usize) -> f64 {
        self.rates[layer.min(1)]
    }

    fn mask(&self, layer: usize) -> Mask {
        let key = [self.seed, self.step, layer as u64];
        Mask { rate: self.rate(layer), key, first_row: self.first_row }
    }
}
