//! How strongly Levenberg-Marquardt pulls each parameter towards zero.
//!
//! It minimises `rᵀ r + Σ λ θ²`. Read as a Gaussian prior on the parameters, the `λ` can be chosen
//! to make the data most probable: MacKay's evidence framework ("Bayesian interpolation", 1992).
//! The weights that leave one unit share a `λ`, as do a hidden layer's biases, so an input or a
//! unit that explains only noise is switched off.

use std::ops::Range;

use super::algebra::Cholesky;
use super::weight_ranges;
use crate::engine::vectors::dot;

/// The evidence is computed as if the network were linear in its parameters. It is not: it can
/// turn its units towards the noise, so it overfits at the `λ` that the evidence asks for.
const CAUTION: f64 = 2.0;
/// The most that a `λ` grows in an iteration, so that no unit is lost to one poor estimate.
const FASTEST_GROWTH: f64 = 3.0;
/// The first and the last limit on `λ / σ²`. Until a network has learned something, all of its
/// error looks like noise, and the evidence would switch off every unit for good.
const CEILINGS: (f64, f64) = (1e-4, 1e8);

/// What [`LevenbergMarquardt`](crate::LevenbergMarquardt) has learned about the data.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The deviation of what the network cannot explain, in the targets' units, over all outputs.
    /// Unlike the training error, it allows for the noise that has been fitted.
    pub noise: f64,
    /// How many parameters the data determines, rather than the prior.
    pub effective_parameters: f64,
}

/// How much an iteration gained.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    Idle,
    Slow,
    Fast,
}

pub(super) struct Prior {
    /// Each parameter's `λ`.
    pub strengths: Vec<f64>,
    /// The limit on `λ / σ²`.
    pub ceiling: f64,
    /// The parameters that share a `λ`; none if it is fixed.
    groups: Vec<Range<usize>>,
}

impl Prior {
    /// `strength` on every weight, and nothing on the biases.
    pub fn fixed(widths: &[usize], parameters: usize, strength: f64) -> Self {
        let mut strengths = vec![0.0; parameters];
        weight_ranges(widths).for_each(|weights| strengths[weights].fill(strength));
        Self { strengths, ceiling: CEILINGS.1, groups: Vec::new() }
    }

    pub fn automatic(widths: &[usize], parameters: usize) -> Self {
        let mut groups = Vec::new();
        for (weights, &width) in weight_ranges(widths).zip(&widths[1..]) {
            groups.extend((weights.start..=weights.end).step_by(width).map(|at| at..at + width));
        }
        // The outputs' biases stay free, to follow the targets' mean.
        groups.pop();
        Self { strengths: vec![0.0; parameters], ceiling: CEILINGS.0, groups }
    }

    /// `Σ λ θ²`
    pub fn penalty(&self, parameters: &[f64]) -> f64 {
        parameters
            .iter()
            .zip(&self.strengths)
            .map(|(value, strength)| strength * value * value)
            .sum()
    }

    /// How far the data determines each parameter, from 0 to 1, given the factor of
    /// `A = Jᵀ J + diag(λ + μ)` for the damping `μ`:
    ///
    /// ```text
    /// γ = 1 - (λ + μ) diag(A⁻¹)
    /// ```
    pub fn determination(&self, factor: &Cholesky, damping: f64) -> Vec<f64> {
        let mut shares = vec![0.0; self.strengths.len()];
        factor.inverse_diagonal(&mut shares);
        for (share, strength) in shares.iter_mut().zip(&self.strengths) {
            *share = 1.0 - ((strength + damping) * *share).min(1.0);
        }
        shares
    }

    /// Sets each group's `λ = CAUTION σ² Σ γ / Σ θ²`, within the limits. `freedom_used` is `Σ γ`
    /// over the number of residuals: the more there is, the sooner the prior is needed. Returns
    /// whether the ceiling has finished rising.
    pub fn learn(
        &mut self,
        parameters: &[f64],
        determination: &[f64],
        variance: f64,
        freedom_used: f64,
        progress: Progress,
    ) -> bool {
        let rise = match progress {
            Progress::Idle => 10.0,
            // Error that falls fast is not noise, unless the rows are few enough to memorise.
            Progress::Fast if freedom_used < 0.3 => 1.0,
            _ => 1.2 * (10.0 * freedom_used).exp(),
        };
        self.ceiling = (rise * self.ceiling).min(CEILINGS.1);
        for group in &self.groups {
            let (values, old) = (&parameters[group.clone()], self.strengths[group.start]);
            let determined: f64 = determination[group.clone()].iter().sum();
            // For a group that is all zero, this takes the limit over a NaN.
            let precision = (determined / dot(values, values)).min(self.ceiling);
            let most = if old > 0.0 { FASTEST_GROWTH * old } else { f64::MAX };
            self.strengths[group.clone()].fill((CAUTION * variance * precision).min(most));
        }
        self.ceiling == CEILINGS.1
    }
}
