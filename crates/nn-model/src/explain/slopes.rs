//! The derivative of each formula around the networks. At a corner it is the slope just above.

use crate::encode::features::Formula;
use crate::encode::signals::Signal;
use crate::{Decoding, Link, Number};

/// Rounding can leave the phase of a whole day or hour this far short of its corner.
const PHASE_ROUNDING: f64 = 1e-8;

impl Number {
    /// `ds/dx`, of [`Self::scaled`].
    fn slope(&self, x: f64) -> f64 {
        let is_floored = self.logarithmic && x < Self::LOG_FLOOR * self.range[0];
        if is_floored || self.ceiling.is_some_and(|ceiling| x >= ceiling) {
            return 0.0;
        }
        let (v, dv_dx) = if self.logarithmic { (x.ln(), x.recip()) } else { (x, 1.0) };
        let ds_dz = match self.scale.apply()(v) {
            _ if !self.squashed => 1.0,
            z if z.abs() > Self::FARTHEST => 0.0,
            z => (1.0 + (z / Self::SQUASH_LIMIT).powi(2)).powf(-1.5),
        };
        ds_dz * dv_dx / self.scale.unit
    }
}

impl Signal<'_> {
    /// Its derivative by the cell in `row`, unless it only takes steps.
    pub(super) fn slope(self, row: usize) -> f64 {
        match self {
            Self::Scaled(cells, number) => number.slope(cells[row]),
            Self::Phase(_, _, cycle) => cycle.parts() as f64 / cycle.days(),
            Self::Missing(_) | Self::Within(..) | Self::Level(..) | Self::Code(_) => 0.0,
            Self::Target(..) => unreachable!("a target is no input"),
        }
    }
}

impl Formula {
    /// Its derivative by the value `s` of its `signal`, as a function of that value.
    pub(super) fn slope(self, signal: Signal) -> impl Fn(f64) -> f64 {
        // Values often lie on an edge, so a bin must end on the very number that starts the next.
        let high = match (self, signal) {
            (Self::Bin { low, .. }, Signal::Scaled(_, Number { edges, .. })) => {
                edges[edges.partition_point(|&edge| edge <= low)]
            }
            _ => f64::NAN,
        };
        move |s| match self {
            Self::Same => 1.0,
            Self::Codes(_) => 0.0,
            Self::Peak { part, parts } => match (s + PHASE_ROUNDING) as usize % parts {
                last_peak if last_peak == part => -1.0,
                last_peak if (last_peak + 1) % parts == part => 1.0,
                _ => 0.0,
            },
            Self::Bin { low, slope, .. } if (low..high).contains(&s) => slope,
            Self::Bin { ends: [first, last], .. } if (first..last).contains(&s) => 0.0,
            Self::Bin { outer_slope, .. } => outer_slope,
        }
    }
}

impl Link {
    /// Of [`Self::mean`].
    pub(super) fn slope(self, z: f64, unit: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Log { knee } => knee.map_or(z, |knee| z.min(knee)).exp(),
            // sigmoid(z) (1 - sigmoid(z)), without its cancellation.
            Self::Logit => self.mean(z, unit) * self.mean(-z, 1.0),
        }
    }
}

impl Decoding {
    /// Of [`Self::decode`].
    pub(super) fn slope(&self, output: f64) -> f64 {
        match self {
            Self::Number(scale) => scale.unit,
            Self::Logarithm(scale) => scale.unit * self.decode(output),
            Self::Constant { .. } => 0.0,
            Self::Classes { .. } => 1.0,
        }
    }
}
