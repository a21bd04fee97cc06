//! The weights of unlike members, chosen by their errors on held-out rows.
//!
//! A blend's sums are `guess + Σ w (sums - guess)`. Weights that add up to less than 1 draw it
//! towards the constant guess, and to more than 1 make it bolder, so the same search calibrates it.

use ndarray::{Array1, Array2, Axis};
use nn_core::{Float, Loss};

use super::data::Data;
use super::problem::Problem;
use crate::row_set::RowSet;
use crate::target::link::is_deviance;

/// Enough held-out values to choose a few weights by.
const MOST_VALUES: usize = 1 << 16;
/// Unequal weights, and a total other than 1, cost this much log-likelihood for each squared unit.
/// It matters only where there are few rows.
const CAUTION: f64 = 5.0;
/// The share of the loss that may be given up for a smaller model.
const NEGLIGIBLE: f64 = 0.001;

/// Scores sums for held-out rows.
pub(super) struct Scorer<'a> {
    problem: &'a Problem<'a>,
    /// Among the held-out rows.
    sample: Vec<usize>,
    targets: Array2<f64>,
    weights: Option<Vec<f64>>,
}

impl<'a> Scorer<'a> {
    pub fn new<F: Float>(data: &Data<'a, F>, held: &RowSet) -> Self {
        let problem = data.problem;
        let sample = RowSet::All(held.len()).sample((MOST_VALUES / problem.head.outputs).max(1000));
        let places = held.at(&sample);
        let weights = data.weights(&places).map(Vec::from);
        Self { problem, sample: sample.iter().collect(), targets: data.targets(&places), weights }
    }

    /// The mean loss of `sums`, whose first rows are the held-out ones; infinite if they overflow.
    pub fn loss(&self, sums: &Array2<f64>) -> f64 {
        self.sample_loss(&sums.select(Axis(0), &self.sample))
    }

    fn sample_loss(&self, sums: &Array2<f64>) -> f64 {
        self.mean_loss(self.problem.head.loss, sums)
    }

    fn mean_loss(&self, loss: Loss, sums: &Array2<f64>) -> f64 {
        let terms = self.problem.losses(loss, sums, &self.targets);
        let mean = match &self.weights {
            None => terms.sum() / terms.nrows() as f64,
            Some(weights) => {
                let losses =
                    terms.outer_iter().zip(weights).map(|(row, weight)| weight * row.sum());
                losses.sum::<f64>() / weights.iter().sum::<f64>()
            }
        };
        mean.min(f64::INFINITY)
    }

    /// By how many standard errors, over the rows, `sums` have a lower loss than `others`.
    pub fn lead(&self, sums: &Array2<f64>, others: &Array2<f64>) -> f64 {
        let [own, others] = [sums, others].map(|sums| {
            let sums = sums.select(Axis(0), &self.sample);
            self.problem.losses(self.problem.head.loss, &sums, &self.targets).sum_axis(Axis(1))
        });
        let weight = |place: usize| self.weights.as_ref().map_or(1.0, |weights| weights[place]);
        let gains = Array1::from_shape_fn(own.len(), |at| weight(at) * (others[at] - own[at]));
        gains.sum() / (gains.len() as f64 * gains.var(1.0)).sqrt()
    }

    /// The mean loss of the constant guess.
    pub fn guess_loss(&self) -> f64 {
        self.sample_loss(&(Array2::<f64>::zeros(self.targets.dim()) + &self.problem.baseline))
    }

    /// A weight for each of `candidates`, which are sums for the held-out rows.
    pub fn weights(&self, candidates: &[Array2<f64>]) -> Vec<f64> {
        let guess = &self.problem.baseline;
        let sampled =
            Vec::from_iter(candidates.iter().map(|sums| sums.select(Axis(0), &self.sample)));
        let losses = Vec::from_iter(sampled.iter().map(|sums| self.sample_loss(sums)));
        let best = lowest(&losses);
        // A squared error is a log-likelihood once it is divided by twice the variance.
        let head = self.problem.head;
        let is_likelihood = matches!(head.loss, Loss::CrossEntropy | Loss::BinaryCrossEntropy);
        // Squared errors of amounts come mostly from the largest few. The Poisson deviance is also
        // least at the mean, and heeds the small ones too, so it has a quarter of the say.
        let deviance = |sums| self.mean_loss(Loss::Poisson, sums);
        let rate = head
            .other_link
            .map(|_| losses[best] / sampled.iter().map(deviance).fold(f64::INFINITY, f64::min));
        let loss = |sums: Array2<f64>| match rate.filter(|rate| rate.is_finite()) {
            Some(rate) => {
                0.75 * self.sample_loss(&sums) + 0.25 * rate * self.mean_loss(Loss::Poisson, &sums)
            }
            None => self.sample_loss(&sums),
        };
        let unit = if is_likelihood { 1.0 } else { 2.0 * losses[best].min(self.guess_loss()) };
        let caution = CAUTION * unit / self.sample.len() as f64;
        let cost = |weights: &[f64]| {
            let total: f64 = weights.iter().sum();
            let spread = weights.iter().map(|w| (w - total / weights.len() as f64).powi(2));
            // More would take a constant off means that may be smaller than it.
            if is_deviance(head.loss) && total > 1.0 {
                return f64::INFINITY;
            }
            loss(combine(guess, &sampled, weights))
                + caution * (spread.sum::<f64>() + (total - 1.0).powi(2))
        };
        let mut weights = vec![0.0; candidates.len()];
        weights[best] = 1.0;
        let mut free = Vec::from_iter(0..candidates.len());
        let enough =
            search(&mut weights, &free, &cost) + NEGLIGIBLE * losses[best].min(self.guess_loss());
        // The later kinds are the larger, and each must be worth its size.
        for kind in (0..candidates.len()).rev() {
            let others = Vec::from_iter(free.iter().copied().filter(|&other| other != kind));
            let mut without = weights.clone();
            without[kind] = 0.0;
            if weights[kind] == 0.0 || search(&mut without, &others, &cost) <= enough {
                (weights, free) = (without, others);
            }
        }
        weights
    }
}

/// The index of the lowest of `losses`, or the first of equals.
pub(super) fn lowest(losses: &[f64]) -> usize {
    (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0)
}

/// The sums of a blend.
pub(super) fn combine(
    guess: &Array1<f64>,
    candidates: &[Array2<f64>],
    weights: &[f64],
) -> Array2<f64> {
    let mut sums = Array2::zeros(candidates[0].dim()) + guess * (1.0 - weights.iter().sum::<f64>());
    for (candidate, &weight) in candidates.iter().zip(weights).filter(|(_, weight)| **weight > 0.0)
    {
        sums.scaled_add(weight, candidate);
    }
    sums
}

/// Moves weight between two of the `free` candidates, or between one and the guess, in ever smaller
/// steps while that lowers the cost. It needs no derivative, and so serves every loss.
/// Returns the lowest cost.
fn search(weights: &mut Vec<f64>, free: &[usize], cost: &dyn Fn(&[f64]) -> f64) -> f64 {
    let ends = || free.iter().copied().map(Some).chain([None]);
    let mut lowest = cost(weights);
    for step in [0.25, 0.125, 0.0625, 0.031_25, 0.015_625] {
        loop {
            let before = lowest;
            for (from, to) in
                ends().flat_map(|from| ends().map(move |to| (from, to))).filter(|(a, b)| a != b)
            {
                let mut moved = weights.clone();
                from.inspect(|&k| moved[k] -= step);
                to.inspect(|&k| moved[k] += step);
                if !moved.iter().all(|w| (0.0..=4.0).contains(w)) {
                    continue;
                }
                let cost = cost(&moved);
                if cost < lowest {
                    (lowest, *weights) = (cost, moved);
                }
            }
            if lowest >= before {
                break;
            }
        }
    }
    lowest
}
