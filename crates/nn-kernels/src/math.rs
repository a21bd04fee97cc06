//! Transcendental functions of one vector, within four units in the last place.
//!
//! All but the logarithm come from one reduction, `x = n ln 2 + r` with `|r| <= ln(2) / 2`, and
//! the Padé approximant `e^r = (even + odd/2) / (even - odd/2)`. It is of order 3 for `f32` and
//! 6 for `f64`, where its own error is a tenth of a unit or less. NaN gives NaN.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};
use std::marker::PhantomData;

use fearless_simd::prelude::*;

use crate::float::Element;
use crate::vector::{Isa, Vector, splat};

/// The functions, for one instruction set and float type.
#[derive(Clone, Copy)]
pub(crate) struct Math<S, F>(S, PhantomData<F>);

/// `e^r = above / below`, and `above - below` without cancellation.
struct Pade<V> {
    above: V,
    below: V,
    difference: V,
}

impl<S: Isa, F: Element> Math<S, F> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(simd, PhantomData)
    }

    #[inline(always)]
    fn all(self, value: f64) -> Vector<S, F> {
        splat(self.0, F::of(value))
    }

    /// Horner's rule; the highest power's coefficient comes first.
    #[inline(always)]
    fn polynomial<const N: usize>(self, x: Vector<S, F>, coefficients: [f64; N]) -> Vector<S, F> {
        let mut value = self.all(coefficients[0]);
        for term in 1..N {
            value = value.mul_add(x, self.all(coefficients[term]));
        }
        value
    }

    /// `min(x, limit)`, keeping NaN.
    #[inline(always)]
    fn at_most(self, x: Vector<S, F>, limit: f64) -> Vector<S, F> {
        x.simd_gt(self.all(limit)).select(self.all(limit), x)
    }

    /// `max(x, limit)`, keeping NaN.
    #[inline(always)]
    fn at_least(self, x: Vector<S, F>, limit: f64) -> Vector<S, F> {
        x.simd_lt(self.all(limit)).select(self.all(limit), x)
    }

    /// `n = round(x * factor)` and `2^(n + shift)`. Adding a number so large that it has no
    /// fraction does the rounding, and leaves the biased exponent in the lowest bits.
    #[inline(always)]
    fn round(self, x: Vector<S, F>, factor: f64, shift: f64) -> (Vector<S, F>, Vector<S, F>) {
        let large = self.all(1.5 * (1_u64 << F::FRACTION_BITS) as f64 + F::EXPONENT_BIAS + shift);
        let sum = x.mul_add(self.all(factor), large);
        (sum - large, <Vector<S, F>>::from_bits(sum.to_bits() << F::FRACTION_BITS))
    }

    #[inline(always)]
    fn pade(self, r: Vector<S, F>) -> Pade<Vector<S, F>> {
        let square = r * r;
        let (even, odd) = if F::IS_DOUBLE {
            (
                self.polynomial(square, [1.0 / 665_280.0, 1.0 / 792.0, 5.0 / 44.0, 1.0]),
                self.polynomial(square, [1.0 / 7920.0, 1.0 / 33.0, 1.0]) * r,
            )
        } else {
            (self.polynomial(square, [0.1, 1.0]), self.polynomial(square, [1.0 / 60.0, 1.0]) * r)
        };
        Pade {
            above: odd.mul_add(self.all(0.5), even),
            below: odd.mul_add(self.all(-0.5), even),
            difference: odd,
        }
    }

    /// `half` and the approximant, where `e^x = 2 half above / below`. Halving keeps the power of
    /// two finite up to the overflow of `e^x`, and makes it zero where `e^x` nears the subnormals.
    #[inline(always)]
    fn reduce(self, x: Vector<S, F>) -> (Vector<S, F>, Pade<Vector<S, F>>) {
        // ln 2 in two parts; the first is short enough that its product with n is exact.
        const LN_2_HIGH: f64 = 0.693_145_751_953_125;
        const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
        let x = self.at_least(x, (1.0 - F::EXPONENT_BIAS) * LN_2);
        let x = self.at_most(x, (1.25 + F::EXPONENT_BIAS) * LN_2);
        let (n, half) = self.round(x, LOG2_E, -1.0);
        let r = n.mul_add(self.all(-LN_2_LOW), n.mul_add(self.all(-LN_2_HIGH), x));
        (half, self.pade(r))
    }

    #[inline(always)]
    pub fn exp(self, x: Vector<S, F>) -> Vector<S, F> {
        let (half, pade) = self.reduce(x);
        (pade.difference / pade.below).mul_add(self.all(2.0), self.all(2.0)) * half
    }

    #[inline(always)]
    pub fn exp_m1(self, x: Vector<S, F>) -> Vector<S, F> {
        let (half, pade) = self.reduce(x);
        (pade.difference / pade.below).mul_add(half, half - self.all(0.5)) * self.all(2.0)
    }

    /// `1 / (1 + e^-x)`.
    #[inline(always)]
    pub fn sigmoid(self, x: Vector<S, F>) -> Vector<S, F> {
        let (half, pade) = self.reduce(-x);
        pade.below / (half + half).mul_add(pade.above, pade.below)
    }

    /// `(e^2x - 1) / (e^2x + 1)` on `|x|`, as one quotient whose denominator is the larger.
    #[inline(always)]
    pub fn tanh(self, x: Vector<S, F>) -> Vector<S, F> {
        // The result rounds to 1 well before this, and is too flat to need ln 2 in two parts.
        let doubled = self.at_most(x.abs(), 20.0) * self.all(2.0);
        let (n, power) = self.round(doubled, LOG2_E, 0.0);
        let pade = self.pade(n.mul_add(self.all(-LN_2), doubled));
        let numerator = (power - self.all(1.0)).mul_add(pade.above, pade.difference);
        (numerator / pade.below.mul_add(self.all(2.0), numerator)).copysign(x)
    }

    /// `ln(1 + x)` for finite `x >= 0`: `e ln 2 + 2 atanh(s)`, where `2^e` is the power of two
    /// nearest to `1 + x` and `s = (1 + x - 2^e) / (1 + x + 2^e)` is at most 0.172.
    #[inline(always)]
    pub fn ln_1p(self, x: Vector<S, F>) -> Vector<S, F> {
        let (one, large) = (self.all(1.0), self.all((1_u64 << F::FRACTION_BITS) as f64));
        let biased = x.mul_add(self.all(SQRT_2), self.all(SQRT_2)).to_bits() >> F::FRACTION_BITS;
        let power = <Vector<S, F>>::from_bits(biased << F::FRACTION_BITS);
        let exponent = <Vector<S, F>>::from_bits(biased | large.to_bits())
            - (large + self.all(F::EXPONENT_BIAS));
        let s = (x + (one - power)) / (x + (one + power));
        let square = s * s;
        let mut series = self.all(0.0);
        for term in (1..=if F::IS_DOUBLE { 10 } else { 4 }).rev() {
            series = (series + self.all(2.0 / f64::from(2 * term + 1))) * square;
        }
        exponent.mul_add(self.all(LN_2), series.mul_add(s, s + s))
    }

    /// `ln(1 + e^x)`, as `max(x, 0) + ln(1 + e^-|x|)`, which cannot overflow.
    #[inline(always)]
    pub fn softplus(self, x: Vector<S, F>) -> Vector<S, F> {
        self.at_least(x, 0.0) + self.ln_1p(self.exp(-x.abs()))
    }
}
