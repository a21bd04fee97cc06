//! What the kernels need from an instruction set beyond `fearless_simd`: its register budget,
//! and loads and stores of a vector's first few lanes.

use fearless_simd::prelude::*;

use crate::float::Element;

/// The widest vector of `F` on the instruction set `S`.
pub(crate) type Vector<S, F> = <F as SimdFloatElement>::Native<S>;

/// The most lanes that any vector has.
pub(crate) const MAX_LANES: usize = 16;

pub(crate) const fn lanes<S: Isa, F: Element>() -> usize {
    <Vector<S, F>>::LEN
}

/// An instruction set. Holding a value proves that the processor has it.
pub(crate) trait Isa: Simd {
    /// Vectors across a product's block of six rows: 4 with 32 registers, 2 with 16.
    const PANEL: usize;

    /// # Safety
    /// The processor must have this instruction set.
    unsafe fn assume() -> Self;

    /// Reads `count` values, at most a vector's worth; the other lanes are zero.
    ///
    /// # Safety
    /// `count` values must be readable at `from`.
    #[inline(always)]
    unsafe fn load_first<F: Element>(self, from: *const F, count: usize) -> Vector<Self, F> {
        if count == lanes::<Self, F>() {
            // SAFETY: the whole vector is readable.
            return unsafe { load(self, from) };
        }
        let mut vector = zeros::<Self, F>(self);
        for lane in 0..lanes::<Self, F>() {
            if lane < count {
                // SAFETY: the lane is among the first `count`.
                vector[lane] = unsafe { *from.add(lane) };
            }
        }
        vector
    }

    /// Writes the first `count` lanes, fewer than all.
    ///
    /// # Safety
    /// `count` values must be writable at `to`.
    #[inline(always)]
    unsafe fn store_part<F: Element>(self, vector: Vector<Self, F>, to: *mut F, count: usize) {
        for lane in 0..lanes::<Self, F>() {
            if lane < count {
                // SAFETY: the lane is among the first `count`. Volatile, or this becomes a call
                // to memcpy, around which every register is spilled.
                unsafe { to.add(lane).write_volatile(vector[lane]) };
            }
        }
    }
}

#[inline(always)]
pub(crate) fn splat<S: Isa, F: Element>(simd: S, value: F) -> Vector<S, F> {
    <Vector<S, F>>::splat(simd, value)
}

#[inline(always)]
pub(crate) fn zeros<S: Isa, F: Element>(simd: S) -> Vector<S, F> {
    splat(simd, F::zero())
}

/// # Safety
/// A vector's worth of values must be readable at `from`.
#[inline(always)]
pub(crate) unsafe fn load<S: Isa, F: Element>(_: S, from: *const F) -> Vector<S, F> {
    // SAFETY: a vector is its lanes and a token of no size, which the caller holds.
    unsafe { from.cast::<Vector<S, F>>().read_unaligned() }
}

/// Writes the first `count` lanes.
///
/// # Safety
/// `count` values, at most a vector's worth, must be writable at `to`.
#[inline(always)]
pub(crate) unsafe fn store<S: Isa, F: Element>(vector: Vector<S, F>, to: *mut F, count: usize) {
    // SAFETY: either branch writes `count` values.
    unsafe {
        if count == lanes::<S, F>() {
            to.cast::<Vector<S, F>>().write_unaligned(vector);
        } else {
            vector.token().store_part(vector, to, count);
        }
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<F>(address: *const F) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute_copy;

    use fearless_simd::{Avx2, Avx512, Sse2};

    use super::{Element, Isa, Vector, lanes, load};

    /// Masks count 32-bit words, so that one instruction serves both float types.
    #[inline(always)]
    fn words<F>(count: usize) -> usize {
        count * size_of::<F>() / 4
    }

    #[inline(always)]
    fn first_words<F>(count: usize) -> __mmask16 {
        ((1_u32 << words::<F>(count)) - 1) as __mmask16
    }

    impl Isa for Avx512 {
        const PANEL: usize = 4;

        #[inline(always)]
        unsafe fn assume() -> Self {
            // SAFETY: the caller vouches for it.
            unsafe { Self::assume_supported() }
        }

        #[inline(always)]
        unsafe fn load_first<F: Element>(self, from: *const F, count: usize) -> Vector<Self, F> {
            // SAFETY: masked-out words are not read, and both types are 64 bytes of floats.
            unsafe { transmute_copy(&_mm512_maskz_loadu_ps(first_words::<F>(count), from.cast())) }
        }

        #[inline(always)]
        unsafe fn store_part<F: Element>(self, vector: Vector<Self, F>, to: *mut F, count: usize) {
            let mask = first_words::<F>(count);
            // SAFETY: masked-out words are not written, and both types are 64 bytes of floats.
            unsafe { _mm512_mask_storeu_ps(to.cast(), mask, transmute_copy(&vector)) }
        }
    }

    // Stores keep the default: AVX2's masked store is microcoded on AMD processors.
    impl Isa for Avx2 {
        const PANEL: usize = 2;

        #[inline(always)]
        unsafe fn assume() -> Self {
            // SAFETY: the caller vouches for it.
            unsafe { Self::assume_supported() }
        }

        #[inline(always)]
        unsafe fn load_first<F: Element>(self, from: *const F, count: usize) -> Vector<Self, F> {
            // SAFETY: only `count` values are read, and both types are 32 bytes of floats.
            unsafe {
                if count == lanes::<Self, F>() {
                    return load(self, from);
                }
                let positions = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
                let end = _mm256_set1_epi32(words::<F>(count) as i32);
                transmute_copy(&_mm256_maskload_ps(from.cast(), _mm256_cmpgt_epi32(end, positions)))
            }
        }
    }

    impl Isa for Sse2 {
        const PANEL: usize = 2;

        #[inline(always)]
        unsafe fn assume() -> Self {
            // SAFETY: the caller vouches for it.
            unsafe { Self::assume_supported() }
        }
    }
}

#[cfg(target_arch = "aarch64")]
impl Isa for fearless_simd::Neon {
    const PANEL: usize = 4;

    #[inline(always)]
    unsafe fn assume() -> Self {
        // SAFETY: the caller vouches for it.
        unsafe { Self::assume_supported() }
    }
}

#[cfg(any(feature = "only-portable", not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
impl Isa for fearless_simd::Fallback {
    const PANEL: usize = 2;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Self::new()
    }
}

/// Evaluates `$body` in a function of its own that is compiled for `$isa`, with `$simd` as the
/// token. Unsafe: the processor must have that instruction set.
macro_rules! compiled_for {
    ($isa:ident, $simd:ident => $body:expr) => {
        $isa::assume().vectorize(
            #[inline(always)]
            move || {
                let $simd = $isa::assume();
                $body
            },
        )
    };
}
pub(crate) use compiled_for;
