//! The fields of a row, and which columns `f32` can carry.

use nn_model::description::{Category, Cycle, Decoding, Number, Scale};

use crate::program::{Precision, round};

/// The largest relative error of rounding to `f32`.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// How far that may move a standardised value: a tenth of what exports are held to.
const ALLOWED: f64 = 1e-5;
/// How far it may move one bin, which carries a small share of its column's effect.
const ALLOWED_IN_BIN: f64 = 2e-4;
/// Sizes whose products and inverses stay far inside the range of `f32`.
const ORDINARY: std::ops::Range<f64> = 1e-25..1e25;

/// A column that the model reads.
pub struct Field<'m> {
    pub name: &'m str,
    pub identifier: String,
    pub holds: Holds<'m>,
}

#[derive(Clone, Copy)]
pub enum Holds<'m> {
    Number(&'m Number, Precision),
    Level(&'m Category),
}

impl Field<'_> {
    /// `None` for a category.
    pub fn precision(&self) -> Option<Precision> {
        if let Holds::Number(_, precision) = self.holds { Some(precision) } else { None }
    }

    /// The value besides NaN that stands for a missing number.
    pub fn missing_code(&self) -> Option<f64> {
        if let Holds::Number(number, _) = self.holds {
            number.reading.missing_numbers().next()
        } else {
            None
        }
    }

    /// The least and the greatest number or level in training; the missing code, or else the least
    /// again; and whether a number was missing.
    pub fn bounds(&self) -> ([f64; 3], bool) {
        let ([low, high], flagged) = match self.holds {
            Holds::Number(number, _) => (number.range, number.flagged),
            Holds::Level(it) => ([f64::from(!it.has_rare), it.levels.len() as f64], false),
        };
        ([low, high, self.missing_code().unwrap_or(low)], flagged)
    }
}

/// Whether an input's features come out nearly the same when it is scaled in `f32`.
pub fn input_fits_f32(number: &Number) -> bool {
    let size = number.range[0].abs().max(number.range[1].abs());
    // Rounding `x` moves `s` by up to `ROUNDING (offset / unit + s)`, and a bin magnifies that.
    let offset = number.scale.offset.abs() / number.scale.unit;
    let bin_fits = |edges: &[f64]| {
        ROUNDING * (offset + edges[0].abs()) / (edges[1] - edges[0]) <= ALLOWED_IN_BIN
    };
    let cycle_fits = |it: &Cycle| ROUNDING * size / it.days() * it.parts() as f64 <= ALLOWED;
    scale_fits_f32(number.scale)
        && size < ORDINARY.end
        && number.reading.missing_numbers().all(|code| round(code, Precision::F32) == code)
        && number.edges.windows(2).all(bin_fits)
        && number.cycles.iter().all(cycle_fits)
}

/// Whether `f32` holds a target's answers nearly as well as the networks know them.
pub fn target_fits_f32(decoding: &Decoding) -> bool {
    match *decoding {
        Decoding::Number(scale) => scale_fits_f32(scale),
        Decoding::Constant { value } => round(value, Precision::F32) == value,
        Decoding::Classes { .. } => true,
    }
}

fn scale_fits_f32(Scale { offset, unit }: Scale) -> bool {
    ORDINARY.contains(&unit) && ROUNDING * offset.abs() / unit <= ALLOWED
}
