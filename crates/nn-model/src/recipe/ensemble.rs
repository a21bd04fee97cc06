//! A recipe's result.

use ndarray::{Array1, Array2};
use nn_core::Network;

use super::Stored;
use super::blend::combine;
use super::candidate::Candidate;
use super::config::Config;
use super::problem::Problem;
use super::repeat::Kinds;
use crate::{Link, Members, Note, RowSet, Run};

/// The parts of a model that training decides.
pub(crate) struct Ensemble {
    pub mixture: Mixture,
    /// One that has not seen the first fold's held-out rows.
    pub fold_mixture: Mixture,
    /// Whether both are for [`Problem::in_logarithms`].
    pub is_logarithmic: bool,
    pub runs: Vec<Run>,
    /// The number of rows that some member trained on.
    pub rows: usize,
    /// The places of the held-out rows, and their sums before the output activation.
    pub held: RowSet,
    pub held_sums: Array2<f64>,
    /// Whether the score of the model that was continued stands, in place of one on `held`.
    pub keeps_score: bool,
    pub notes: Vec<Note>,
    pub kinds: Kinds,
}

/// Networks whose sums are `bias + Σ weight link(member(x))`.
#[derive(Clone)]
pub(crate) struct Mixture {
    pub members: Members,
    pub weights: Vec<f64>,
    pub links: Vec<Link>,
    pub bias: Vec<f64>,
}

impl Ensemble {
    /// The one that it solves: the one that was `posed`, or that in logarithms.
    pub fn problem<'p>(&self, posed: &'p Problem<'p>) -> &'p Problem<'p> {
        posed.in_logarithms.as_deref().filter(|_| self.is_logarithmic).unwrap_or(posed)
    }

    /// Adds a step to each sum.
    pub(super) fn shift(&mut self, steps: &Array1<f64>) {
        for mixture in [&mut self.mixture, &mut self.fold_mixture] {
            mixture.bias.iter_mut().zip(steps).for_each(|(bias, step)| *bias += step);
        }
        self.held_sums += steps;
    }

    /// The `candidates`, which are of these `configs`, each with its weight. The constant guess has
    /// what those leave of 1.
    pub(super) fn blend<F: Stored>(
        problem: &Problem,
        candidates: Vec<Candidate<F>>,
        configs: &[Config],
        weights: &[f64],
    ) -> Self {
        let sums = Vec::from_iter(candidates.iter().map(Candidate::held_sums));
        let (held, rows) = (candidates[0].held(), candidates[0].trained_rows());
        let runs =
            candidates.iter().zip(weights).map(|(it, &weight)| Run { weight, ..it.run.clone() });
        let (runs, links) =
            (runs.collect(), Vec::from_iter(candidates.iter().map(|it| it.links[0])));
        // A constant guess keeps its first kind, with no say.
        let is_kept =
            |&k: &usize| weights[k] > 0.0 || (k == 0 && weights.iter().all(|&it| it == 0.0));
        let kept = (0..candidates.len()).filter(is_kept);
        let kinds: (_, _) =
            kept.map(|k| (configs[k].for_repeat(&candidates[k].run), weights[k])).unzip();
        let (networks, fold_members) =
            candidates.into_iter().map(|it| (it.networks, it.fold_members)).unzip();
        Self {
            mixture: Mixture::of_kinds(problem, networks, weights, &links),
            fold_mixture: Mixture::of_kinds(problem, fold_members, weights, &links),
            is_logarithmic: false,
            runs,
            rows,
            held,
            held_sums: combine(&problem.baseline, &sums, weights),
            keeps_score: false,
            notes: Vec::new(),
            kinds: Kinds(kinds.0, kinds.1),
        }
    }
}

impl Mixture {
    /// The networks of the kinds that have weight, each with its part of that.
    pub(super) fn of_kinds<F: Stored>(
        problem: &Problem,
        kinds: Vec<Vec<Network<F>>>,
        kind_weights: &[f64],
        kind_links: &[Link],
    ) -> Self {
        let total: f64 = kind_weights.iter().sum();
        let mut bias = (&problem.baseline * (1.0 - total)).to_vec();
        let (mut members, mut weights, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for ((mut networks, &weight), &link) in kinds.into_iter().zip(kind_weights).zip(kind_links)
        {
            // A model needs a member, even if it has no say.
            if weight == 0.0 {
                networks.truncate(usize::from(total == 0.0 && members.is_empty()));
            }
            for (output, bias) in bias.iter_mut().enumerate() {
                *bias += weight * link.shift(problem.scale(output));
            }
            weights.extend(vec![weight / networks.len() as f64; networks.len()]);
            links.extend(vec![link; networks.len()]);
            members.extend(networks);
        }
        Self { members: F::members(members), weights, links, bias }
    }
}
