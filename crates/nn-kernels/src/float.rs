//! The two float types, and the tables that lead from each to its compiled kernels.
//!
//! A generic function is compiled in the crate that calls it, at that crate's optimisation level.
//! Going through these tables keeps the SIMD code here, compiled once.

use std::iter::Sum;

use fearless_simd::SimdFloatElement;
use ndarray::NdFloat;

use crate::level::{LEVELS, Level, per_level};
use crate::vector::{Isa, MAX_LANES, lanes};
use crate::{copy, functions, magnitude, product, softmax};

/// `f32` or `f64`.
pub trait Float: NdFloat + Default + Sum + Compiled {
    /// The nearest value of this type: how generic formulas write their constants.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn as_f64(self) -> f64;
}

/// Seals [`Float`].
pub trait Compiled: bytemuck::Zeroable + 'static {
    /// A vector's worth.
    const ONES: &[Self; MAX_LANES];

    fn tables() -> &'static [Kernels<Self>; LEVELS];
}

/// The entry points for one float type on one level. Each needs the processor to have that level
/// and its argument to describe valid memory.
pub struct Kernels<F> {
    pub(crate) lanes: usize,
    pub(crate) panel: usize,
    pub(crate) one_row: unsafe fn(&product::Product<F>),
    pub(crate) one_term: unsafe fn(&product::Product<F>),
    pub(crate) scaled_row: unsafe fn(&product::Product<F>),
    pub(crate) outer: unsafe fn(&product::Product<F>),
    pub(crate) blocked: unsafe fn(&product::Product<F>),
    pub(crate) sparse: unsafe fn(&product::Product<F>),
    pub(crate) dots: unsafe fn(&product::Product<F>),
    pub(crate) line_of_dots: unsafe fn(&product::Product<F>),
    pub(crate) one_dot: unsafe fn(&product::Product<F>),
    pub(crate) copy: unsafe fn(&copy::Transfer<F>),
    pub(crate) function: unsafe fn(functions::Function, *const F, *mut F, usize),
    pub(crate) across_rows: unsafe fn(&softmax::RowJob<F>),
    pub(crate) largest: unsafe fn(&[F]) -> F,
}

const fn entry_points<S: Isa, F: Element>() -> Kernels<F> {
    Kernels {
        lanes: lanes::<S, F>(),
        panel: S::PANEL * lanes::<S, F>(),
        one_row: product::one_row::<S, F>,
        one_term: product::one_term::<S, F>,
        scaled_row: product::scaled_row::<S, F>,
        outer: product::outer::<S, F>,
        blocked: product::blocked::<S, F>,
        sparse: product::sparse::<S, F>,
        dots: product::dots::<S, F>,
        line_of_dots: product::line_of_dots::<S, F>,
        one_dot: product::one_dot::<S, F>,
        copy: copy::transfer::<S, F>,
        function: functions::evaluate::<S, F>,
        across_rows: softmax::across_rows::<S, F>,
        largest: magnitude::largest::<S, F>,
    }
}

/// The kernels of the current level.
#[inline(always)]
pub(crate) fn kernels<F: Float>() -> &'static Kernels<F> {
    &F::tables()[Level::current().index()]
}

/// What the kernels know of a float type.
pub(crate) trait Element: Float + SimdFloatElement {
    /// Stored bits of the significand.
    const FRACTION_BITS: u32;
    const EXPONENT_BIAS: f64;
    const IS_DOUBLE: bool = size_of::<Self>() == 8;
}

macro_rules! float {
    ($float:ident, $tables:ident) => {
static $tables: [Kernels<$float>; LEVELS] = per_level!(S => entry_points::<S, $float>());

        impl Compiled for $float {
            const ONES: &[Self; MAX_LANES] = &[1.0; MAX_LANES];

            #[inline(always)]
            fn tables() -> &'static [Kernels<Self>; LEVELS] {
                &$tables
            }
        }

        impl Float for $float {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn as_f64(self) -> f64 {
                self.into()
            }
        }

        impl Element for $float {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: f64 = ($float::MAX_EXP - 1) as f64;
        }
    };
}
float!(f32, SINGLE);
float!(f64, DOUBLE);
