//! Permutation importance: how much worse the answers get when an input is shuffled among the rows.

use nn_stats::Summary;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::Insight;
use super::trial::{Trial, affordable_rows};
use crate::{Result, RowSet};

/// The multiply-adds to spend on all inputs, unless the fewest rows take more.
const WORK: f64 = 4e10;
const FEWEST_ROWS: usize = 200;
const MOST_ROWS: usize = 10_000;
const MOST_SHUFFLES: usize = 10;
/// Each input costs a pass over all inputs. Past this many they are tried in groups, and only those
/// in the leading groups go on, so that the work does not grow with their square.
const MOST_PASSES: usize = 256;
const GROUPS: usize = 64;
const GROUPS_KEPT: usize = 12;

/// Which inputs the model relies on; see [`Insight::importance`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The kind of error.
    pub measure: Measure,
    /// The number of rows it was measured on.
    pub rows: usize,
    /// The error on those rows as they are.
    pub error: f64,
    /// The most important first. Of more than 256 inputs, only the leading ones are here, and a
    /// single row, which cannot be shuffled, gives none.
    pub inputs: Vec<Reliance>,
}

/// The error that an [`Importance`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// For one target, in its units.
    Rmse,
    /// For several targets, with each one's errors divided by its RMSE of guessing.
    RelativeRmse,
    /// For classes.
    LogLoss,
}

/// How much the model relies on one input.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reliance {
    /// The input.
    pub name: String,
    /// How much the error rises when it is shuffled.
    pub rise: f64,
    /// Two standard errors over the rows, either side. If this includes 0, the rise may be chance.
    pub interval: [f64; 2],
}

impl Insight<'_> {
    /// Shuffles each input among the rows, and measures the harm. Inputs that can stand in for one
    /// another share their importance.
    ///
    /// An `auto` model's members have between them seen every held-out row, so this asks only
    /// those that did not see the first fold, about that fold.
    pub fn importance(&self) -> Result<Importance> {
        let names = Vec::from_iter(self.inputs().map(|input| input.name));
        let passes = names.len().clamp(1, MOST_PASSES) as f64;
        let affordable = affordable_rows(self.fold_model, WORK / passes).min(MOST_ROWS);
        let places = RowSet::All(self.fold_rows).sample(affordable.max(FEWEST_ROWS));
        let rows = Vec::from_iter(places.iter().map(|place| self.rows.get(place)));
        let mut shuffler =
            Shuffler::new(self, &rows, (affordable / rows.len()).clamp(1, MOST_SHUFFLES))?;

        let units = self.units();
        let (measure, unit) = match units[..] {
            [] => (Measure::LogLoss, 1.0),
            [unit] => (Measure::Rmse, unit),
            _ => (Measure::RelativeRmse, 1.0),
        };
        let error = |loss: f64| if units.is_empty() { loss } else { unit * loss.max(0.0).sqrt() };
        let loss = shuffler.losses.iter().sum::<f64>() / rows.len() as f64;
        let rise = |harm: f64| error(loss + harm) - error(loss);
        let mut inputs = Vec::new();
        if rows.len() > 1 {
            for input in shuffler.shortlist(names.len())? {
                let (harm, sigma) = shuffler.harm(&[input])?;
                let interval = [rise(harm - 2.0 * sigma), rise(harm + 2.0 * sigma)];
                inputs.push(Reliance { name: names[input].into(), rise: rise(harm), interval });
            }
        }
        inputs.sort_by(|a, b| b.rise.total_cmp(&a.rise));
        Ok(Importance { measure, rows: rows.len(), error: error(loss), inputs })
    }
}

struct Shuffler<'i, 'a> {
    insight: &'i Insight<'a>,
    /// The rows, once for each shuffle.
    trial: Trial<'i, 'a>,
    /// For each of those, the row whose cell it takes.
    donors: Vec<usize>,
    /// Of the rows as they are, once each.
    losses: Vec<f64>,
}

impl<'i, 'a> Shuffler<'i, 'a> {
    fn new(insight: &'i Insight<'a>, rows: &[usize], shuffles: usize) -> Result<Self> {
        let (mut rng, mut donors) = (StdRng::seed_from_u64(0), rows.repeat(shuffles));
        let mut ring = Vec::from_iter(0..rows.len());
        for donors in donors.chunks_mut(rows.len()) {
            // Each takes from the next in a random ring, so that no row keeps its own cell.
            ring.shuffle(&mut rng);
            for (&taker, &giver) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                donors[taker] = rows[giver];
            }
        }
        let trial = Trial::new(insight, rows.repeat(shuffles));
        let losses =
            insight.losses(rows.iter().copied(), &trial.ask(insight.fold_model)?, &insight.units());
        Ok(Self { insight, trial, donors, losses })
    }

    /// The mean rise in a row's loss when `inputs` are shuffled together, and its standard error.
    fn harm(&mut self, inputs: &[usize]) -> Result<(f64, f64)> {
        let Self { insight, trial, donors, losses } = self;
        let own = trial.rows.clone();
        inputs.iter().for_each(|&input| trial.take(input, donors));
        let shuffled =
            insight.losses(own.iter().copied(), &trial.ask(insight.fold_model)?, &insight.units());
        inputs.iter().for_each(|&input| trial.take(input, &own));

        let (rows, shuffles) = (losses.len(), own.len() / losses.len());
        let harm = |row: usize| {
            let rises = shuffled[row..].iter().step_by(rows).map(|loss| loss - losses[row]);
            rises.sum::<f64>() / shuffles as f64
        };
        let harms = Summary::from_iter((0..rows).map(harm));
        let (mean, sigma) = harms.mean().zip(harms.sigma()).expect("there are rows");
        Ok((mean, sigma / (rows as f64 - 1.0).sqrt()))
    }

    /// Those of this many inputs that are worth a pass of their own.
    fn shortlist(&mut self, inputs: usize) -> Result<Vec<usize>> {
        let mut left = Vec::from_iter(0..inputs);
        while left.len() > MOST_PASSES {
            let mut groups = Vec::new();
            for group in left.chunks(left.len().div_ceil(GROUPS)) {
                groups.push((self.harm(group)?.0, group));
            }
            groups.sort_by(|a, b| b.0.total_cmp(&a.0));
            left = groups.iter().take(GROUPS_KEPT).flat_map(|group| group.1).copied().collect();
        }
        Ok(left)
    }
}
