//! Comparing fits to the targets as they are with fits to their logarithms.

use ndarray::{Array1, Array2, Axis};
use nn_core::Float;

use super::candidate::Candidate;
use super::data::Data;
use super::problem::Problem;
use crate::{Decoding, Target};

/// The mean negative log-likelihood of the held-out targets under the best of the `candidates`, if its
/// errors are normal on the scale that it was fitted on. Up to a constant, that is the sum over the
/// targets of `ln(RMSE) + mean ln(dy / d output)`, which compares across scales.
pub(super) fn surprise<F: Float>(data: &Data<F>, candidates: &[Candidate<F>]) -> f64 {
    let targets = data.targets(&candidates[0].held());
    let of_candidate = |candidate: &Candidate<F>| {
        let errors = candidate.held_sums() - &targets;
        let of_target = |(output, target): (usize, &Target)| {
            let (scale, errors) = (target.decoding.scale(), mean(errors.column(output).pow2()));
            let log_slope = match target.decoding {
                Decoding::Logarithm(_) => {
                    mean(targets.column(output).to_owned()) * scale.unit + scale.offset
                }
                _ => 0.0,
            };
            (errors.sqrt() * scale.unit).ln() + log_slope
        };
        let terms = data.problem.schema.targets.iter().enumerate().map(of_target);
        terms.filter(|term| term.is_finite()).sum()
    };
    candidates.iter().map(of_candidate).fold(f64::INFINITY, f64::min)
}

/// Of the values that are not blank.
fn mean(values: Array1<f64>) -> f64 {
    let filled = values.iter().filter(|value| !value.is_nan());
    filled.clone().sum::<f64>() / filled.count() as f64
}

/// What to add to each output so that the held-out answers add up to their targets. The mean of a
/// logarithm alone would give a median.
pub(super) fn balancing_steps<F: Float>(data: &Data<F>, candidate: &Candidate<F>) -> Array1<f64> {
    let (targets, sums) = (data.targets(&candidate.held()), candidate.held_sums());
    // An answer beside a blank does not count either.
    let sums = sums + &targets * 0.0;
    let step = |(output, target): (usize, &Target)| {
        let Decoding::Logarithm(scale) = target.decoding else { return 0.0 };
        let [truth, answers] =
            [&targets, &sums].map(|it| mean(it.column(output).mapv(|it| (it * scale.unit).exp())));
        Some((truth / answers).ln() / scale.unit).filter(|it| it.is_finite()).unwrap_or_default()
    };
    data.problem.schema.targets.iter().enumerate().map(step).collect()
}

/// The `sums` of the problem that `data` holds, as the `plain` one would have them.
fn translated<F: Float>(data: &Data<F>, plain: &Problem, mut sums: Array2<f64>) -> Array2<f64> {
    let targets = data.problem.schema.targets.iter().zip(&plain.schema.targets);
    for (mut sums, (from, to)) in sums.axis_iter_mut(Axis(1)).zip(targets) {
        if from.decoding != to.decoding {
            sums.mapv_inplace(|sum| to.decoding.encode(from.decoding.decode(sum)));
        }
    }
    sums
}

/// A candidate's sums for its held-out rows, [balanced](balancing_steps) and [`translated`].
pub(super) fn balanced_sums<F: Float>(
    data: &Data<F>,
    plain: &Problem,
    candidate: &Candidate<F>,
) -> Array2<f64> {
    translated(data, plain, candidate.held_sums() + balancing_steps(data, candidate))
}
