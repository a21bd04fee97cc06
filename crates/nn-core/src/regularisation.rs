//! What goes before or after a step: clipping the gradient, and decaying or shrinking the weights.

use nn_kernels::{Float, largest_magnitude, zip_slices};

use crate::Parameters;
use crate::engine::vectors::{dot, flush};

impl<F: Float> Parameters<F> {
    /// Shortens a gradient, taken as one vector, to a Euclidean length of at most `longest`.
    ///
    /// ```
    /// let mut gradient = nn_core::Gradient::<f64>::zeros(&[1, 1])?;
    /// gradient.values_mut().copy_from_slice(&[3.0, -4.0]);
    /// gradient.clip_norm(2.5);
    /// assert_eq!(gradient.values(), [1.5, -2.0]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn clip_norm(&mut self, longest: f64) {
        let values = self.values_mut();
        let mut length = norm(values);
        if length.is_infinite() {
            // The squares overflowed, which is when clipping matters most.
            let largest = largest_magnitude(values);
            zip_slices([&mut *values], [], move |[value], []| [value / largest]);
            length = norm(values);
            scale(values, (longest / length).min(largest.as_f64()));
        } else if length > longest {
            scale(values, longest / length);
        }
    }

    /// Multiplies the weights, but not the biases, by `factor`. Before a step, a factor of
    /// `1 - rate decay` is decoupled weight decay.
    pub fn scale_weights(&mut self, factor: f64) {
        for index in 0..self.widths().len() - 1 {
            let weights = self.layer_mut(index).weights.into_slice();
            scale(weights.expect("weights have no gaps"), factor);
        }
    }

    /// Soft thresholding: `w -= clamp(w, -amount, amount)`.
    pub(crate) fn shrink_first_layer(&mut self, amount: f64) {
        let weights = self.layer_mut(0).weights.into_slice().expect("weights have no gaps");
        let amount = F::of(amount);
        zip_slices([weights], [], move |[w], []| {
            [if w.abs() > amount { w - amount.copysign(w) } else { F::zero() }]
        });
    }
}

fn norm<F: Float>(values: &[F]) -> f64 {
    dot(values, values).sqrt()
}

fn scale<F: Float>(values: &mut [F], factor: f64) {
    let factor = F::of(factor);
    zip_slices([values], [], move |[value], []| [flush(factor * value)]);
}
