//! The features that the members read.
//!
//! An export's features are sorted by formula, so that one loop can compute all those of a kind,
//! and one may stand for several of the model's. [`Features::weights`] makes up for both.

mod operands;
mod writer;

use std::ops::Range;

use nn_core::ndarray::ArrayRef2;

pub use self::operands::Operands;
pub use self::writer::Writer;
use crate::program::ArrayId;

pub struct Features {
    pub array: ArrayId,
    all: Vec<Feature>,
}

struct Feature {
    /// The model's features whose weights add up to its own.
    origins: Range<usize>,
    /// Set for as many of a column's features as can differ from zero at once.
    is_live: bool,
}

impl Features {
    /// The rows of a first layer's weights, one after another, as the export's features need them.
    pub fn weights(&self, model: &ArrayRef2<f64>) -> Vec<f64> {
        let (inputs, outputs) = model.dim();
        let read = self.all.iter().rposition(|it| it.origins.start < inputs).map_or(0, |it| it + 1);
        let (mut rows, mut sum, mut summed) = (Vec::new(), vec![0.0; outputs], 0..0);
        for Feature { origins, .. } in &self.all[..read] {
            if summed.is_empty() || origins.start != summed.start || origins.end < summed.end {
                // Adding to -0 changes no bit.
                sum.fill(-0.0);
                summed = origins.start..origins.start;
            }
            for row in summed.end..origins.end.min(inputs) {
                sum.iter_mut().zip(model.row(row)).for_each(|(sum, weight)| *sum += weight);
            }
            summed.end = origins.end;
            rows.extend(&sum);
        }
        rows
    }

    /// How many of the first `count` can differ from zero at once.
    pub fn most_nonzero(&self, count: usize) -> usize {
        self.all[..count].iter().filter(|it| it.is_live).count()
    }
}

/// The features that one formula makes of one column.
#[derive(Clone, Copy)]
pub struct Run<T> {
    pub field: usize,
    /// The place of the first among the model's features.
    pub origin: usize,
    pub len: usize,
    pub about: T,
}

impl<T> Run<T> {
    pub fn with<U>(self, about: U) -> Run<U> {
        Run { field: self.field, origin: self.origin, len: self.len, about }
    }
}

/// Counts off the model's features, in its order.
#[derive(Default)]
pub struct Layout {
    count: usize,
}

impl Layout {
    /// The next `len`, if that is any.
    pub fn next<T>(&mut self, field: usize, len: usize, about: T) -> Option<Run<T>> {
        self.count += len;
        (len > 0).then_some(Run { field, origin: self.count - len, len, about })
    }
}
