//! The maximum norm.

use fearless_simd::prelude::*;

use crate::float::{Element, Float, kernels};
use crate::vector::{Isa, compiled_for, lanes, zeros};

/// The largest absolute value, or zero if there are none. It may overlook a NaN.
#[inline]
pub fn largest_magnitude<F: Float>(values: &[F]) -> F {
    // SAFETY: the current level is available.
    unsafe { (kernels().largest)(values) }
}

/// # Safety
/// The processor must have `S`.
pub(crate) unsafe fn largest<S: Isa, F: Element>(values: &[F]) -> F {
    // SAFETY: each load takes one chunk.
    unsafe {
        compiled_for!(S, simd => {
            let mut largest = zeros::<S, F>(simd);
            for chunk in values.chunks(lanes::<S, F>()) {
                largest = largest.max(simd.load_first(chunk.as_ptr(), chunk.len()).abs());
            }
            largest.reduce_max()
        })
    }
}
