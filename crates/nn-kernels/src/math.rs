//! Transcendental functions, within four units in the last place.
//!
//! All but the logarithm come from one reduction, `x = n ln 2 + r` with `|r| <= ln(2) / 2`, and
//! the Padé approximant `e^r = (even + odd) / (even - odd)`. It is of order 3 for `f32` and
//! 6 for `f64`, where its own error is a tenth of a unit or less. NaN gives NaN.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use crate::float::Element;
use crate::pack::Pack;
use crate::vector::Isa;

/// `e^r = above / below`, where `above - below = 2 odd` exactly.
struct Pade<P> {
    above: P,
    below: P,
    odd: P,
}

impl<S: Isa, F: Element, const N: usize> Pack<S, F, N> {
    /// From here to its double, neighbouring floats are 1 apart.
    const WHOLE: f64 = (1_u64 << F::FRACTION_BITS) as f64;

    /// Horner's rule; the highest power's coefficient comes first.
    #[inline(always)]
    fn polynomial<const TERMS: usize>(self, coefficients: [f64; TERMS]) -> Self {
        let mut value = self.mul_add(coefficients[0], coefficients[1]);
        for term in 2..TERMS {
            value = value.mul_add(self, coefficients[term]);
        }
        value
    }

    /// `n = round(scale x / ln 2)` and `2^(n - 1)`. Adding a number so large that it has no
    /// fraction does the rounding, and leaves the biased exponent in the lowest bits.
    #[inline(always)]
    fn doublings(self, scale: f64) -> (Self, Self) {
        let large = 1.5 * Self::WHOLE + F::EXPONENT_BIAS - 1.0;
        let sum = self.mul_add(scale * LOG2_E, large);
        (sum - large, sum.low_bits_as_exponent())
    }

    /// The approximant of `e^(scale r)`.
    #[inline(always)]
    fn pade(self, scale: f64) -> Pade<Self> {
        let (square, s) = (self * self, |power: i32| scale.powi(power));
        let (even, odd) = if F::IS_DOUBLE {
            let even = square.polynomial([s(6) / 665_280.0, s(4) / 792.0, s(2) * 5.0 / 44.0, 1.0]);
            (even, square.polynomial([s(5) / 15_840.0, s(3) / 66.0, s(1) / 2.0]) * self)
        } else {
            let even = square.polynomial([s(2) / 10.0, 1.0]);
            (even, square.polynomial([s(3) / 120.0, s(1) / 2.0]) * self)
        };
        Pade { above: even + odd, below: even - odd, odd }
    }

    /// `half` and the approximant, where `e^x = 2 half above / below`. Halving keeps the power of
    /// two finite up to the overflow of `e^x`, and makes it zero where `e^x` nears the subnormals.
    #[inline(always)]
    fn reduce(self) -> (Self, Pade<Self>) {
        // ln 2 in two parts; the first is short enough that its product with n is exact.
        const LN_2_HIGH: f64 = 0.693_145_751_953_125;
        const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
        let x = self.at_least((1.0 - F::EXPONENT_BIAS) * LN_2);
        let x = x.at_most((1.25 + F::EXPONENT_BIAS) * LN_2);
        let (n, half) = x.doublings(1.0);
        (half, n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x)).pade(1.0))
    }

    #[inline(always)]
    pub fn exp(self) -> Self {
        let (half, pade) = self.reduce();
        (pade.odd / pade.below).mul_add(4.0, 2.0) * half
    }

    #[inline(always)]
    pub fn exp_m1(self) -> Self {
        let (half, pade) = self.reduce();
        (pade.odd / pade.below * 2.0).mul_add(half, half - 0.5) * 2.0
    }

    /// `1 / (1 + e^-x)`.
    #[inline(always)]
    pub fn sigmoid(self) -> Self {
        let (half, pade) = (-self).reduce();
        pade.below / (half + half).mul_add(pade.above, pade.below)
    }

    /// `(e^2x - 1) / (e^2x + 1)` on `|x|`, as one quotient whose denominator is the larger.
    #[inline(always)]
    pub fn tanh(self) -> Self {
        // The result rounds to 1 well before 20, and is too flat to need ln 2 in two parts.
        let x = self.abs().at_most(20.0);
        let (n, half) = x.doublings(2.0);
        let pade = n.mul_add(-LN_2 / 2.0, x).pade(2.0);
        let numerator = (half - 0.5).mul_add(pade.above, pade.odd);
        (numerator / (numerator + pade.below)).copysign(self)
    }

    /// `ln(1 + x)` for finite `x >= 0`: `e ln 2 + 2 atanh(s)`, where `2^e` is the power of two
    /// nearest to `1 + x` and `s = (1 + x - 2^e) / (1 + x + 2^e)` is at most 0.172.
    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let biased = self.mul_add(SQRT_2, SQRT_2).exponent_as_low_bits(Self::WHOLE);
        let (e, power) = (biased - (Self::WHOLE + F::EXPONENT_BIAS), biased.low_bits_as_exponent());
        let s = (self - (power - 1.0)) / (self + (power + 1.0));
        let square = s * s;
        let series = if F::IS_DOUBLE {
            square.polynomial(const { atanh_series::<10>() })
        } else {
            square.polynomial(const { atanh_series::<4>() })
        };
        e.mul_add(LN_2, (series * square).mul_add(s, s + s))
    }

    /// `ln(1 + e^x)`, as `max(x, 0) + ln(1 + e^-|x|)`, which cannot overflow.
    #[inline(always)]
    pub fn softplus(self) -> Self {
        self.at_least(0.0) + (-self.abs()).exp().ln_1p()
    }
}

/// `[.., 2/7, 2/5, 2/3]`: the coefficients of `2 atanh(s)` after the first.
const fn atanh_series<const TERMS: usize>() -> [f64; TERMS] {
    let (mut coefficients, mut term) = ([0.0; TERMS], 0);
    while term < TERMS {
        coefficients[term] = 2.0 / (2 * (TERMS - term) + 1) as f64;
        term += 1;
    }
    coefficients
}
