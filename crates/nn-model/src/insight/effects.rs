//! Partial dependence: the mean answer as one input moves and the others stay as they are.

use std::cmp::Reverse;

use ndarray::{Array2, Axis};
use nn_data::Kind;

use super::Insight;
use super::trial::{Trial, affordable_rows};
use crate::{Category, Cycle, Encoder, Number, Result};

/// The multiply-adds to spend on one effect, unless the fewest rows take more.
const WORK: f64 = 4e9;
const FEWEST_ROWS: usize = 20;
const MOST_ROWS: usize = 500;
/// The rows that decide which values are usual.
const SURVEYED_ROWS: usize = 20_000;
const STEPS: usize = 41;
const MOST_LEVELS: usize = 12;

/// How the answer moves with an input; see [`Insight::effects`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// The values that the input was given.
    pub grid: Grid,
    /// For each of them, the mean of each target or of each class's probability.
    pub answers: Array2<f64>,
    /// The number of rows in each mean.
    pub rows: usize,
}

/// Values of an input.
#[derive(Clone, Debug, PartialEq)]
pub enum Grid {
    /// Rising numbers.
    Numbers(Vec<f64>),
    /// Rising days since 1970.
    Dates(Vec<f64>),
    /// The commonest categories, or `false` and `true`.
    Levels(Vec<String>),
    /// A date's day of the week, from Monday.
    Weekdays,
    /// A date's hour, from 0 to 23.
    Hours,
}

impl Insight<'_> {
    /// Gives the input `name` one value after another in a sample of the rows, and averages the
    /// answers. This describes the model, and not causes in the world.
    ///
    /// Numbers and dates go from their 1st to their 99th percentile, or through all their values if
    /// those are few. A date has further effects for its weekday and hour, if the model reads them.
    /// An input that is missing in all the rows has none.
    pub fn effects(&self, name: &str) -> Result<Vec<Effect>> {
        let (index, input) = self.input(name)?;
        let number = match input.encoder {
            Encoder::Number(number) => number,
            Encoder::Category(category) => {
                let (codes, names) = self.commonest_levels(index, category);
                let set = |step: usize, _, _| f64::from(codes[step]);
                return Ok(Vec::from_iter(self.sweep(index, Grid::Levels(names), set)?));
            }
        };
        let (values, gap) = self.usual_values(index, number);
        let mut effects = Vec::from_iter(match number.reading.kind {
            Kind::Boolean => {
                let levels = Grid::Levels(vec!["false".into(), "true".into()]);
                self.sweep(index, levels, |step, _, _| step as f64)?
            }
            // Rows spread over each gap in the grid, which would otherwise beat against the week.
            Kind::Date => {
                let starts = &values[..values.len() - usize::from(gap > 0.0)];
                let middles = Grid::Dates(starts.iter().map(|start| start + gap / 2.0).collect());
                self.sweep(index, middles, |step, share, _| starts[step] + share * gap)?
            }
            _ => self.sweep(index, Grid::Numbers(values.clone()), |step, _, _| values[step])?,
        });
        for &cycle in &number.cycles {
            // The week of the encoding starts on a Thursday, four days before Monday.
            let (grid, start) = match cycle {
                Cycle::Week => (Grid::Weekdays, 4),
                Cycle::Day => (Grid::Hours, 0),
                Cycle::Year => continue,
            };
            effects.extend(self.sweep(index, grid, |step, _, own| {
                let date = if own.is_nan() { number.fill } else { own };
                // Rounding can leave midnight just short of its own day.
                let own_part = (cycle.phase(date) + 1e-6).floor();
                let parts = ((step + start) % cycle.parts()) as f64 - own_part;
                date + parts * cycle.days() / cycle.parts() as f64
            })?);
        }
        Ok(effects)
    }

    /// `set` gives a row's cell, from the step in the grid, how far through the sample the row is,
    /// and its own cell.
    fn sweep(
        &self,
        input: usize,
        grid: Grid,
        set: impl Fn(usize, f64, f64) -> f64,
    ) -> Result<Option<Effect>> {
        let steps = match &grid {
            Grid::Numbers(values) | Grid::Dates(values) => values.len(),
            Grid::Levels(names) => names.len(),
            Grid::Weekdays => Cycle::Week.parts(),
            Grid::Hours => Cycle::Day.parts(),
        };
        if steps == 0 {
            return Ok(None);
        }
        let most = affordable_rows(self.model, WORK / steps as f64).clamp(FEWEST_ROWS, MOST_ROWS);
        let sample = Vec::from_iter(self.rows.sample(most).iter());
        let (rows, own) = (sample.len(), &self.cells[input]);
        let cells = (0..steps * rows).map(|at| {
            set(at / rows, ((at % rows) as f64 + 0.5) / rows as f64, own.key(sample[at % rows]))
        });
        let mut trial = Trial::new(self, sample.repeat(steps));
        trial.set(input, cells);
        let mut answers = Array2::zeros((steps, self.answered.answers.ncols()));
        let shares = trial.ask(self.model)? / rows as f64;
        let at_each_step = shares.axis_chunks_iter(Axis(0), rows);
        for (mut mean, shares) in answers.rows_mut().into_iter().zip(at_each_step) {
            mean.assign(&shares.sum_axis(Axis(0)));
        }
        Ok(Some(Effect { grid, answers, rows }))
    }

    /// A grid over the usual values of an input of numbers, and its step, or 0 if it is all of them.
    fn usual_values(&self, input: usize, number: &Number) -> (Vec<f64>, f64) {
        let rows = self.rows.sample(SURVEYED_ROWS);
        let values = rows.iter().map(|row| self.cells[input].key(row));
        let mut values = Vec::from_iter(values.filter(|&it| !it.is_nan() && !number.is_marked(it)));
        values.sort_unstable_by(f64::total_cmp);
        let tail = values.len() / 100;
        let mut usual = values[tail..values.len() - tail].to_vec();
        usual.dedup();
        if usual.len() <= 1 {
            usual = values;
            usual.dedup();
        }
        if usual.len() <= STEPS {
            return (usual, 0.0);
        }
        let grid = evenly([usual[0], usual[usual.len() - 1]], STEPS);
        let gap = grid[1] - grid[0];
        (grid, gap)
    }

    /// The codes and the names of a category's commonest levels in these rows, commonest first.
    pub(super) fn commonest_levels(
        &self,
        input: usize,
        category: &Category,
    ) -> (Vec<u32>, Vec<String>) {
        let mut counts = vec![0; category.levels.len() + 1];
        for row in self.rows.sample(SURVEYED_ROWS).iter() {
            counts[self.cells[input].key(row) as usize] += 1;
        }
        let mut codes = Vec::from_iter((1..counts.len()).filter(|&code| counts[code] > 0));
        codes.sort_by_key(|&code| Reverse(counts[code]));
        let level = |code: usize| (code as u32, category.levels[code - 1].name.clone());
        codes.into_iter().take(MOST_LEVELS).map(level).unzip()
    }
}

/// Two or more numbers from the first to the last, whose difference may be out of range.
pub(super) fn evenly([first, last]: [f64; 2], count: usize) -> Vec<f64> {
    let shares = (0..count).map(|step| step as f64 / (count - 1) as f64);
    shares.map(|share| first * (1.0 - share) + last * share).collect()
}
