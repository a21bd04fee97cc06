//! The trained networks of one config, and what they answer for held-out rows.

use ndarray::{Array2, Axis, concatenate};
use nn_core::{Float, Network};

use super::config::Config;
use super::member::Member;
use super::problem::Problem;
use super::{Ensemble, Stored};
use crate::validation::folds::Fold;
use crate::{Link, Result, RowSet, Run};

/// A fulfilled [`Request`](super::scheduler::Request).
pub(super) struct Candidate<'f, F: Float> {
    /// Their last layers have no activation, and they read features without gain or shift.
    pub networks: Vec<Network<F>>,
    pub links: Vec<Link>,
    /// Those of them that have not seen the first fold's held-out rows.
    pub fold_members: Vec<Network<F>>,
    /// Each one's outputs on its fold's held-out rows.
    outputs: Vec<Array2<f64>>,
    /// Of the first.
    pub run: Run,
    folds: &'f [Fold],
}

impl<'f, F: Float> Candidate<'f, F> {
    /// From one member for each of the first few `folds`, or any number for a lone fold.
    pub fn new(members: Vec<Member<F>>, folds: &'f [Fold]) -> Result<Self> {
        let (run, folds) = (members[0].run.clone(), &folds[..folds.len().min(members.len())]);
        let links = members.iter().map(|member| member.link).collect();
        let (networks, outputs): (Vec<_>, Vec<_>) =
            members.into_iter().map(|it| (it.network, it.outputs)).unzip();
        let fold_members = networks[..networks.len() / folds.len()].iter().map(Network::cast);
        let fold_members = fold_members.collect::<nn_core::Result<_>>()?;
        Ok(Self { networks, links, fold_members, outputs, run, folds })
    }

    /// The places of the held-out rows of one fold after another.
    pub fn held(&self) -> RowSet {
        RowSet::Picked(self.folds.iter().flat_map(|fold| fold.held.iter()).collect())
    }

    /// The mean output for each of those rows.
    pub fn held_sums(&self) -> Array2<f64> {
        let mean = |outputs: &[Array2<f64>]| {
            outputs[1..].iter().fold(outputs[0].clone(), |sum, more| sum + more)
                / outputs.len() as f64
        };
        let means = Vec::from_iter(self.outputs.chunks(self.fold_members.len()).map(mean));
        concatenate(Axis(0), &Vec::from_iter(means.iter().map(|mean| mean.view())))
            .expect("they are equally wide")
    }

    /// The number of rows that at least one of the folds trains on.
    pub fn trained_rows(&self) -> usize {
        let first = &self.folds[0];
        first.train.len() + if self.folds.len() > 1 { first.held.len() } else { 0 }
    }

    /// Keeps at most this many networks, and lets no more than that answer a held-out row.
    pub fn truncate(&mut self, most: usize) {
        self.networks.truncate(most);
        self.fold_members.truncate(most);
        self.outputs.truncate(self.folds.len() * self.fold_members.len());
    }

    /// The mean of linear networks is one linear network.
    pub fn merge_if_linear(&mut self) {
        let networks = &mut self.networks;
        if networks[0].depth() == 1 {
            for (other, count) in networks.split_off(1).iter().zip(2..) {
                networks[0].blend_from(other, 1.0 / f64::from(count)).expect("they have one shape");
            }
        }
    }
}

impl<F: Stored> Candidate<'_, F> {
    /// The mean of the networks, which are of this `config`.
    pub fn into_mean(self, problem: &Problem, config: &Config) -> Ensemble {
        Ensemble::blend(problem, vec![self], std::slice::from_ref(config), &[1.0])
    }
}
