//! Methods that use curvature, and so take few, long steps on all the rows at once.

mod algebra;
mod lbfgs;
mod levenberg_marquardt;
mod line_search;
mod pairs;
mod prior;
mod residuals;
mod step;

use std::ops::Range;

pub use self::lbfgs::Lbfgs;
pub use self::levenberg_marquardt::LevenbergMarquardt;
pub use self::prior::Estimate;
use crate::{Error, Result};

/// Where each layer's weights lie among the parameters. Its biases follow them.
fn weight_ranges(widths: &[usize]) -> impl Iterator<Item = Range<usize>> {
    widths.windows(2).scan(0, |next, pair| {
        let weights = *next..*next + pair[0] * pair[1];
        *next = weights.end + pair[1];
        Some(weights)
    })
}

fn check_penalty(penalty: f64) -> Result<()> {
    let is_valid = penalty >= 0.0 && penalty.is_finite();
    Error::require(is_valid, "penalty", penalty, "finite and at least 0")
}
