//! The types of numbers, and what `f32` can carry.

use nn_model::description::Scale;

/// The largest relative error of rounding to `f32`.
pub const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// How far that may move a standardised value: a tenth of what exports are held to.
const ALLOWED: f64 = 1e-5;
/// Sizes whose products and inverses stay far inside the range of `f32`.
pub const ORDINARY: std::ops::Range<f64> = 1e-25..1e25;

/// A type of number. Unlike the model's, it has no `f16`, which is only for training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    pub fn f32_if(is_enough: bool) -> Self {
        if is_enough { Self::F32 } else { Self::F64 }
    }

    /// `value`, or the nearest that is finite in this type.
    pub fn bounded(self, value: f64) -> f64 {
        if self == Self::F32 { value.clamp(f32::MIN.into(), f32::MAX.into()) } else { value }
    }

    /// The numbers of this type just below and just above `value`.
    pub fn neighbours(self, value: f64) -> [f64; 2] {
        match self {
            Self::F32 => [(value as f32).next_down().into(), (value as f32).next_up().into()],
            Self::F64 => [value.next_down(), value.next_up()],
        }
    }
}

impl std::fmt::Display for Precision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::F32 { "f32" } else { "f64" })
    }
}

/// The nearest number of that precision.
pub fn round(value: f64, precision: Precision) -> f64 {
    if precision == Precision::F32 { f64::from(value as f32) } else { value }
}

/// The bytes of a number.
pub fn size(precision: Precision) -> usize {
    if precision == Precision::F32 { 4 } else { 8 }
}

/// Whether values come out nearly the same when they are scaled in `f32`.
pub fn scale_fits_f32(Scale { offset, unit }: Scale) -> bool {
    ORDINARY.contains(&unit) && ROUNDING * offset.abs() / unit <= ALLOWED
}
