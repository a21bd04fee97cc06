//! The maximum norm.

use fearless_simd::prelude::*;

use crate::float::{Element, Float, kernels};
use crate::vector::{Isa, compiled_for, lanes, load};

/// The largest absolute value, or zero if there are none. It may overlook a NaN.
#[inline]
pub fn largest_magnitude<F: Float>(values: &[F]) -> F {
    // SAFETY: the current level is available.
    unsafe { (kernels().largest)(values) }
}

/// # Safety
/// The processor must have `S`.
pub(crate) unsafe fn largest<S: Isa, F: Element>(values: &[F]) -> F {
    // SAFETY: each load takes one chunk, or the rest.
    unsafe {
        compiled_for!(S, simd => {
            let chunks = values.chunks_exact(lanes::<S, F>());
            let rest = chunks.remainder();
            let mut largest = simd.load_first(rest.as_ptr(), rest.len()).abs();
            for chunk in chunks {
                largest = largest.max(load(simd, chunk.as_ptr()).abs());
            }
            largest.reduce_max()
        })
    }
}
