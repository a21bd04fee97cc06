//! The intermediate values of a pass through a network.

use std::fmt;

use ndarray::{Array1, ArrayRef2, Axis, Order};
use nn_kernels::{Float, Tile};

use super::allocation::zeros;
use crate::Result;
use crate::backprop::End;
use crate::dropout::Dropout;

/// Every intermediate value of the last [`forward`](crate::Network::forward) and
/// [`backward`](crate::Network::backward) pass. Layers count from 0, and the symbols are those of
/// [`Layer`](crate::Layer).
///
/// It grows to fit, and then allocates no more. It prints whole, and takes a precision.
#[derive(Debug)]
pub struct Trace<F: Float> {
    /// How all the matrices lie in memory.
    pub(crate) order: Order,
    /// The input, and then each layer's `A`.
    pub(crate) values: Vec<Tile<F>>,
    pub(crate) sums: Vec<Tile<F>>,
    pub(crate) d_outputs: PerLayer<F>,
    pub(crate) d_sums: PerLayer<F>,
    pub(crate) targets: Tile<F>,
    /// The loss's terms, and their totals over the rows.
    pub(crate) terms: Tile<F>,
    pub(crate) term_totals: Array1<F>,
    /// If rows have weights: each one's, repeated for every target.
    pub(crate) row_weights: Option<Tile<F>>,
    pub(crate) dropout: Option<Dropout>,
    /// Under dropout, each layer's masked `X`. The `A` before it stays whole, for its derivative.
    pub(crate) masked: Vec<Tile<F>>,
    /// Where the backward pass began, once it has run.
    pub(crate) backward_from: Option<End>,
}

/// A matrix for each layer, or one that all layers use in turn, to stay in cache: each `dA` and
/// `dZ` is used up before the next is written.
#[derive(Debug, Default)]
pub(crate) struct PerLayer<F: Float>(Vec<Tile<F>>);

impl<F: Float> PerLayer<F> {
    #[inline(always)]
    pub fn of(&mut self, layer: usize) -> &mut Tile<F> {
        let index = layer.min(self.0.len() - 1);
        &mut self.0[index]
    }
}

impl<F: Float> Trace<F> {
    /// An empty trace.
    pub fn new() -> Self {
        Self {
            order: Order::RowMajor,
            values: vec![Tile::default()],
            sums: Vec::new(),
            d_outputs: PerLayer::default(),
            d_sums: PerLayer::default(),
            targets: Tile::default(),
            terms: Tile::default(),
            term_totals: Array1::zeros(0),
            row_weights: None,
            dropout: None,
            masked: Vec::new(),
            backward_from: None,
        }
    }

    /// Gets ready for a network of these widths. Derivatives are kept for `derivatives` layers,
    /// which is all of them or 1.
    pub(crate) fn prepare(&mut self, widths: &[usize], order: Order, derivatives: usize) {
        let depth = widths.len() - 1;
        (self.order, self.backward_from) = (order, None);
        self.values.resize_with(depth + 1, Tile::default);
        self.sums.resize_with(depth, Tile::default);
        self.d_outputs.0.resize_with(derivatives, Tile::default);
        self.d_sums.0.resize_with(derivatives, Tile::default);
        if self.term_totals.len() != widths[depth] {
            self.term_totals = Array1::zeros(widths[depth]);
        }
    }

    /// Makes room for `rows` rows now, rather than in the first pass.
    pub(crate) fn reserve(&mut self, widths: &[usize], rows: usize) -> Result<()> {
        let (outputs, widest) = (widths[widths.len() - 1], widths[1..].iter().max());
        if self.dropout.is_some() {
            self.masked.resize_with(widths.len() - 1, Tile::default);
        }
        let derivatives = self.d_outputs.0.iter_mut().chain(&mut self.d_sums.0);
        let tiles = (self.values.iter_mut().zip(widths))
            .chain(self.sums.iter_mut().zip(&widths[1..]))
            .chain(self.masked.iter_mut().zip(widths))
            .chain(self.row_weights.iter_mut().zip([&outputs]))
            .chain(derivatives.zip(widest.into_iter().cycle()))
            .chain([(&mut self.targets, &outputs), (&mut self.terms, &outputs)]);
        for (tile, &width) in tiles {
            *tile = zeros("the layers' values", rows * width)?.into();
        }
        Ok(())
    }

    /// A layer's `X`, and room for its `Z` and `A`.
    #[inline(always)]
    pub(crate) fn going_forward(
        &mut self,
        layer: usize,
        width: usize,
    ) -> (&ArrayRef2<F>, &mut ArrayRef2<F>, &mut ArrayRef2<F>) {
        let (order, (earlier, later)) = (self.order, self.values.split_at_mut(layer + 1));
        let x = match &self.dropout {
            None => &earlier[layer],
            Some(dropout) => dropout.forward(layer, &earlier[layer], &mut self.masked, order),
        };
        let [z, a] = [&mut self.sums[layer], &mut later[0]];
        (x, z.reshape(x.nrows(), width, order), a.reshape(x.nrows(), width, order))
    }

    /// A layer's `X`, `Z`, `A` and `dA`, and its `dZ` to write to. Call it once in a pass.
    #[inline(always)]
    pub(crate) fn going_backward(
        &mut self,
        layer: usize,
    ) -> ([&ArrayRef2<F>; 4], &mut ArrayRef2<F>) {
        let (z, d_a, mut x) = (&self.sums[layer], self.d_outputs.of(layer), &self.values[layer]);
        if let Some(dropout) = &self.dropout {
            if layer + 1 < self.sums.len() {
                dropout.backward(layer + 1, d_a);
            }
            if dropout.masks(layer) {
                x = &self.masked[layer];
            }
        }
        let d_z = self.d_sums.of(layer).reshape(z.nrows(), z.ncols(), self.order);
        ([x, z, &self.values[layer + 1], d_a], d_z)
    }

    /// A layer's `dZ`, and room for its `dX`.
    #[inline(always)]
    pub(crate) fn handing_back(&mut self, layer: usize) -> (&ArrayRef2<F>, &mut ArrayRef2<F>) {
        let (rows, inputs) = self.values[layer].dim();
        (self.d_sums.of(layer), self.d_outputs.of(layer - 1).reshape(rows, inputs, self.order))
    }

    /// `X`, the network's input.
    pub fn input(&self) -> &ArrayRef2<F> {
        &self.values[0]
    }

    /// A layer's `Z`.
    pub fn sums(&self, layer: usize) -> &ArrayRef2<F> {
        &self.sums[layer]
    }

    /// A layer's `A`.
    pub fn output(&self, layer: usize) -> &ArrayRef2<F> {
        &self.values[layer + 1]
    }

    /// A layer's `dZ`, once the backward pass has run.
    pub fn d_sums(&self, layer: usize) -> Option<&ArrayRef2<F>> {
        self.backward_from.map(|_| &*self.d_sums.0[layer])
    }

    /// A layer's `dA`, once the backward pass has run. The last layer has none under a loss that
    /// reads logits.
    pub fn d_output(&self, layer: usize) -> Option<&ArrayRef2<F>> {
        let reached = |&end: &End| end == End::Outputs || layer + 1 < self.sums.len();
        self.backward_from.filter(reached).map(|_| &*self.d_outputs.0[layer])
    }

    /// Each row's loss, once the backward pass has run.
    pub fn row_losses(&self) -> Option<Array1<F>> {
        self.backward_from.map(|_| self.terms.sum_axis(Axis(1)))
    }
}

impl<F: Float> Default for Trace<F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float> fmt::Display for Trace<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut show = |name: fmt::Arguments<'_>, matrix: Option<&ArrayRef2<F>>| {
            matrix.map_or(Ok(()), |matrix| {
                writeln!(f, "{name}")?;
                matrix.fmt(f)?;
                writeln!(f)
            })
        };
        show(format_args!("input X"), Some(self.input()))?;
        for layer in 0..self.sums.len() {
            show(format_args!("layer {} sums Z", layer + 1), Some(self.sums(layer)))?;
            show(format_args!("layer {} output A", layer + 1), Some(self.output(layer)))?;
        }
        for layer in (0..self.sums.len()).rev() {
            show(format_args!("layer {} dA", layer + 1), self.d_output(layer))?;
            show(format_args!("layer {} dZ", layer + 1), self.d_sums(layer))?;
        }
        Ok(())
    }
}
