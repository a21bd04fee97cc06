//! Several vectors that go through a formula in step.
//!
//! A function such as `tanh` is one long chain of dependent instructions. The processor cannot
//! look far enough ahead to overlap many chains, so they are interleaved here instead.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use crate::float::Element;
use crate::vector::{Isa, Vector, lanes, load, splat, store, zeros};

#[derive(Clone, Copy)]
pub(crate) struct Pack<S: Isa, F: Element, const N: usize>(pub [Vector<S, F>; N]);

/// A pack, or a constant for every lane.
pub(crate) trait Operand<S: Isa, F: Element>: Copy {
    fn vector(self, simd: S, index: usize) -> Vector<S, F>;
}

impl<S: Isa, F: Element> Operand<S, F> for f64 {
    #[inline(always)]
    fn vector(self, simd: S, _: usize) -> Vector<S, F> {
        splat(simd, F::of(self))
    }
}

impl<S: Isa, F: Element, const N: usize> Operand<S, F> for Pack<S, F, N> {
    #[inline(always)]
    fn vector(self, _: S, index: usize) -> Vector<S, F> {
        self.0[index]
    }
}

/// Methods that apply `$body` to each vector `$x`, and to the operands' vectors at its place.
macro_rules! for_each_vector {
    ($($(#[$doc:meta])* $visible:vis fn $name:ident($x:ident $(, $operand:ident: $kind:ty)*) => $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $visible fn $name(mut self $(, $operand: $kind)*) -> Self {
            for index in 0..N {
                let $x = self.0[index];
                $(let $operand = Operand::<S, F>::vector($operand, $x.token(), index);)*
                self.0[index] = $body;
            }
            self
        }
    )*};
}

impl<S: Isa, F: Element, const N: usize> Pack<S, F, N> {
    /// # Safety
    /// `N` vectors must be readable at `from`.
    #[inline(always)]
    pub unsafe fn load(simd: S, from: *const F) -> Self {
        let mut vectors = [zeros::<S, F>(simd); N];
        for index in 0..N {
            // SAFETY: it is one of the `N`.
            vectors[index] = unsafe { load(simd, from.add(index * lanes::<S, F>())) };
        }
        Self(vectors)
    }

    /// Returns how many values it wrote.
    ///
    /// # Safety
    /// `N` vectors must be writable at `to`.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut F) -> usize {
        for index in 0..N {
            // SAFETY: it is one of the `N`.
            unsafe {
                store::<S, F>(self.0[index], to.add(index * lanes::<S, F>()), lanes::<S, F>())
            };
        }
        N * lanes::<S, F>()
    }

    for_each_vector! {
        /// `x * a + b`
        pub fn mul_add(x, a: impl Operand<S, F>, b: impl Operand<S, F>) => x.mul_add(a, b);
        pub fn abs(x) => x.abs();
        pub fn copysign(x, sign: Self) => x.copysign(sign);
        /// `min(x, limit)`, keeping NaN.
        pub fn at_most(x, limit: f64) => if KEEPS_SECOND_NAN { limit.min(x) } else { x.simd_gt(limit).select(limit, x) };
        /// `max(x, limit)`, keeping NaN.
        pub fn at_least(x, limit: f64) => if KEEPS_SECOND_NAN { limit.max(x) } else { x.simd_lt(limit).select(limit, x) };
        /// The power of two whose biased exponent is the lowest bits of `x`.
        pub fn low_bits_as_exponent(x) => <Vector<S, F>>::from_bits(x.to_bits() << F::FRACTION_BITS);
        /// `onto` with the biased exponent of a positive `x` in its lowest bits.
        pub fn exponent_as_low_bits(x, onto: f64) =>
            <Vector<S, F>>::from_bits((x.to_bits() >> F::FRACTION_BITS) | onto.to_bits());
    }
}

/// Whether `min` and `max` give NaN when their second operand is, as x86's and Arm's do.
const KEEPS_SECOND_NAN: bool =
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) && !cfg!(feature = "only-portable");

macro_rules! operators {
    ($($operator:ident $name:ident $symbol:tt,)*) => {$(
        impl<S: Isa, F: Element, const N: usize, O: Operand<S, F>> $operator<O> for Pack<S, F, N> {
            type Output = Self;

            for_each_vector! { fn $name(x, other: O) => x $symbol other; }
        }
    )*};
}
operators!(Add add +, Sub sub -, Mul mul *, Div div /,);

impl<S: Isa, F: Element, const N: usize> Neg for Pack<S, F, N> {
    type Output = Self;

    for_each_vector! { fn neg(x) => -x; }
}
