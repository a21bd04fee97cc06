//! Training a saved model further, on new rows.
//!
//! A network that is trained on a few rows forgets the many before them. So under `auto` the
//! weights go only part of the way to where training took them: as far as the new rows' share of
//! all rows, and further only if held-out rows clearly ask for that.

use std::cmp::Ordering;

use ndarray::{Array1, Array2, Axis};
use nn_core::{Float, Network};

use super::blend::{Scorer, lowest};
use super::candidate::Candidate;
use super::config::Config;
use super::data::Data;
use super::problem::EncodedRows;
use super::scheduler::Request;
use super::{Context, Ensemble, Mixture, Stored, auto, plain, smooth};
use crate::{
    Description, Evaluation, Finding, Method, Misuse, Model, Recipe, Result, RowSet, Score,
};

/// The longer parts of the way that are tried.
const STRIDES: [f64; 3] = [0.25, 0.5, 1.0];
/// One must win by this many standard errors, on at least this many rows.
const CLEAR_LEAD: f64 = 2.5;
const FEWEST_COMPARED: usize = 8;
/// A score from fewer rows does not replace that of a model which has hardly changed, unless it
/// is clearly worse.
const FEWEST_SCORED: usize = 100;

pub(super) fn train<F: Stored>(context: Context, model: &Model) -> Result<Ensemble> {
    let (problem, old) = (context.problem, &model.description);
    let folds = &problem.folds.all;
    if old.weights.iter().all(|&weight| weight == 0.0) {
        return Misuse::ConstantStart.refuse();
    }
    let (data, starts) = (Data::<F>::new(context)?, model.members.cast::<F>()?);
    let (config, mut tuned) = (config(context, old), Vec::new());
    for (done, fold) in folds.chunks(1).enumerate() {
        if done == 0 || !context.is_over() {
            let turns =
                folds.len() - done + usize::from(problem.folds.may_refit && folds.len() > 1);
            let (turn, request) = (
                context.with_part_of_time(turns as u32),
                Request::continuing(&config, &starts, &old.links),
            );
            tuned.push(turn.train_one("training", &data, fold, request)?);
        }
    }
    let held = RowSet::Picked(folds[..tuned.len()].iter().flat_map(|it| it.held.iter()).collect());
    let path = Interpolation { old, data: &data, starts: &starts, tuned: &tuned, held: &held };

    let mut rows = tuned[0].trained_rows();
    let new_rows = problem.training.rows.len();
    let share = old.training.share_of_new(new_rows);
    let stride = if old.training.recipe == Recipe::Auto { path.choose(share) } else { 1.0 };
    let fold_members = moved(&starts, &tuned[0].networks, stride);
    let mut members = fold_members.clone();
    if stride > 0.0 && problem.folds.may_refit && held.len() > 0 {
        let config = config.for_repeat(&tuned[0].run);
        if let Some(all) =
            context.refit(&data, &[Request::continuing(&config, &starts, &old.links)])?
        {
            (rows, members) = (new_rows, moved(&starts, &all[0], stride));
        }
    }

    let (held_sums, mut notes) = (path.sums(stride), Vec::new());
    match stride {
        1.0 => {}
        0.0 => notes.push(Finding::WeightsKept.decision()),
        share => notes.push(Finding::WeightsMoved { share }.decision()),
    }
    let mut keeps_score = false;
    if let Some(earlier) = old.training.held_out.as_ref().filter(|_| problem.validation.is_none()) {
        let comparison = path.compare(earlier)?;
        let is_seen = comparison == Ordering::Less;
        let is_alike = comparison == Ordering::Equal && held.len() < FEWEST_SCORED;
        keeps_score = (is_seen || is_alike) && path.is_slight(&members, earlier);
        if is_seen {
            notes.push(Finding::SeenRows { keeps_score }.warning());
        } else if keeps_score {
            notes.push(Finding::ScoreStands.decision());
        }
    }
    let scorer = (stride == 1.0 && held.len() > 0).then(|| Scorer::new(&data, &held));
    if scorer.is_some_and(|scorer| scorer.loss(&held_sums) > scorer.guess_loss()) {
        notes.push(Finding::CouldNotFollow.warning());
    }
    let mixture = |networks| Mixture {
        members: F::members(networks),
        weights: old.weights.clone(),
        links: old.links.clone(),
        bias: old.bias.clone(),
    };
    Ok(Ensemble {
        mixture: mixture(members),
        fold_mixture: mixture(fold_members),
        is_logarithmic: false,
        kinds: Default::default(),
        runs: vec![tuned[0].run.clone()],
        rows: if stride > 0.0 { rows } else { 0 },
        held_sums,
        held,
        keeps_score,
        notes,
    })
}

/// `start + stride (end - start)`, for each member.
fn moved<F: Float>(starts: &[Network<F>], ends: &[Network<F>], stride: f64) -> Vec<Network<F>> {
    if stride == 1.0 {
        return ends.to_vec();
    }
    let mut networks = starts.to_vec();
    for (network, end) in networks.iter_mut().zip(ends) {
        network.blend_from(end, stride).expect("training keeps the shape");
    }
    networks
}

/// From the old members to those that were trained on each fold.
struct Interpolation<'a, F: Float> {
    old: &'a Description,
    data: &'a Data<'a, F>,
    starts: &'a [Network<F>],
    tuned: &'a [Candidate<'a, F>],
    held: &'a RowSet,
}

impl<F: Float> Interpolation<'_, F> {
    /// The sums for the held-out rows, this part of the way along.
    fn sums(&self, stride: f64) -> Array2<f64> {
        let mut all = Array2::zeros((0, self.old.bias.len()));
        for (tuned, fold) in self.tuned.iter().zip(&self.data.problem.folds.all) {
            let sums = self.blend(&moved(self.starts, &tuned.networks, stride), &fold.held);
            all.append(Axis(0), sums.view()).expect("they are equally wide");
        }
        all
    }

    /// The sums that these `members` give for the rows at these `places`.
    fn blend(&self, members: &[Network<F>], places: &RowSet) -> Array2<f64> {
        let Description { bias, weights, links, .. } = self.old;
        let mut sums = Array2::zeros((places.len(), bias.len())) + Array1::from(bias.clone());
        for ((network, &weight), &link) in members.iter().zip(weights).zip(links) {
            sums.scaled_add(weight, &self.data.outputs(network, link, places));
        }
        sums
    }

    /// Whether `members` answer the new rows so nearly as the old ones do that an `earlier` score
    /// still holds.
    fn is_slight(&self, members: &[Network<F>], earlier: &Evaluation) -> bool {
        let places = RowSet::All(self.data.problem.training.rows.len()).sample(1000);
        let EncodedRows { rows, cells, .. } = self.data.problem.training;
        let answers = [self.starts, members]
            .map(|it| self.old.answers(&self.blend(it, &places), cells, &rows.at(&places)));
        let [Ok(before), Ok(after)] = answers else { return false };
        let moves = (after - before).pow2().sum_axis(Axis(0)) / places.len() as f64;
        match &earlier.score {
            // A move of a fifth of the error adds 2% to it.
            Score::Numbers { targets, .. } => {
                moves.iter().zip(targets).all(|(square, it)| square.sqrt() <= it.rmse / 5.0)
            }
            Score::Classes { log_loss, .. } => moves.sum() <= 0.01 * log_loss,
        }
    }

    /// How far to go, if the new rows are this `share` of all.
    fn choose(&self, share: f64) -> f64 {
        if self.held.len() < FEWEST_COMPARED {
            return share;
        }
        let scorer = Scorer::new(self.data, self.held);
        let best = |mut tried: Vec<(f64, Array2<f64>)>| {
            tried.swap_remove(lowest(&Vec::from_iter(tried.iter().map(|it| scorer.loss(&it.1)))))
        };
        let at = |stride| (stride, self.sums(stride));
        let usual = best(vec![at(0.0), at(share)]);
        let clear =
            STRIDES.map(at).into_iter().filter(|it| scorer.lead(&it.1, &usual.1) > CLEAR_LEAD);
        best(clear.chain([usual.clone()]).collect()).0
    }

    /// How the old members' loss on these rows compares with their `earlier` one, beyond luck. A lower
    /// loss tells rows which they were trained on, and needs no trace of those rows in the model.
    fn compare(&self, earlier: &Evaluation) -> Result<Ordering> {
        if self.held.len() == 0 {
            return Ok(Ordering::Equal);
        }
        let now = self.data.problem.score(self.old, self.held, &self.sums(0.0))?.2;
        let [loss, earlier_loss] = [&now, earlier].map(|evaluation| match evaluation.score {
            Score::Numbers { rmse, .. } => rmse * rmse,
            Score::Classes { log_loss, .. } => log_loss,
        });
        // A mean of n squared errors varies by sqrt(2 / n) of itself, and the whole blend is some
        // 5% better than the members that were scored.
        let luck = 0.05 + 2.0 * (2.0 / now.rows as f64).sqrt();
        Ok(match (loss / earlier_loss).ln() {
            change if change.abs() > luck => change.total_cmp(&0.0),
            _ => Ordering::Equal,
        })
    }
}

/// The method that trained the model, unless the settings ask for another, and under `auto` a low
/// rate.
fn config(context: Context, old: &Description) -> Config {
    let rows = context.problem.folds.all[0].train.len();
    let earlier = &old.training.runs[0];
    let method = [Method::LevenbergMarquardt, Method::Lbfgs]
        .into_iter()
        .find(|it| it.to_string() == earlier.optimizer && !context.settings.needs_descent());
    let config = match (context.settings.optimizer.or(method), old.training.recipe) {
        (Some(method @ (Method::LevenbergMarquardt | Method::Lbfgs)), _) => {
            Config { method, ..smooth::config(context, rows) }
        }
        (_, Recipe::Plain) => plain::config(context),
        (_, Recipe::Auto) => Config { learning_rate: 0.002, ..auto::descent(rows, 10.0, 300) },
    };
    let keeps_best = old.training.recipe == Recipe::Plain;
    Config { name: "continued", hidden: earlier.hidden.clone(), keeps_best, ..config }
        .overruled(context.settings)
}
