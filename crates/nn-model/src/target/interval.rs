//! Intervals around answers, from the errors on held-out rows.
//!
//! An error is divided by its row's *spread*, which says how uncertain that row is. An interval is the
//! answer plus the row's spread times two quantiles of those ratios.

use ndarray::{Array2, Axis};
use nn_data::Table;
use serde::{Deserialize, Serialize};

use super::spread::{Growth, SpreadBlend};
use crate::{Cells, Domain, Misuse, Model, Result, RowSet, Scenario};

/// The lower half of the probabilities at which errors are kept; the upper half mirrors it.
const LOWER: [f64; 13] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4];
/// With fewer rows in a band, its tails would be too uncertain.
const BAND_ROWS: usize = 400;
const MOST_BANDS: usize = 8;

/// Quantiles of `(truth - answer) / spread` on held-out rows. Their shape often changes with the answer,
/// so rows are sorted by it into bands of equal size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorQuantiles {
    rows_per_band: usize,
    /// Rising.
    probabilities: Vec<f64>,
    /// The bands of each target, where the spread is the `growth` alone.
    targets: Vec<Vec<Band>>,
    /// For each target, the part of the spread that follows from the answer; 1 if there is none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    growth: Vec<Growth>,
    /// The part that follows from the inputs; 1 if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) spread: Option<SpreadBlend>,
    /// With one, the bands where the spread has both parts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    spread_targets: Vec<Vec<Band>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    wider: Vec<Wider>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Band {
    /// The median answer.
    centre: f64,
    /// One for each probability.
    errors: Vec<f64>,
}

/// What the intervals of later rows, or of new subjects, must hold as well.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wider {
    #[serde(flatten)]
    scenario: Scenario,
    /// One for each target.
    targets: Vec<Band>,
}

/// Each target's pairs of an answer and its error over its spread. Blank targets have none.
pub(crate) fn ratios(answers: &Array2<f64>, errors: &Array2<f64>) -> Vec<Vec<(f64, f64)>> {
    let of_target = |target| {
        let pairs = answers.column(target).into_iter().zip(errors.column(target));
        pairs.map(|(&answer, &ratio)| (answer, ratio)).filter(|it| it.1.is_finite()).collect()
    };
    (0..answers.ncols()).map(of_target).collect()
}

impl Band {
    /// Of one or more [`ratios`] in order of their answers.
    fn new(pairs: &[(f64, f64)], probabilities: &[f64]) -> Self {
        let mut errors = Vec::from_iter(pairs.iter().map(|pair| pair.1));
        errors.sort_unstable_by(f64::total_cmp);
        // A new error falls below the k-th of n with probability k / (n + 1).
        let place = |rank: usize| (rank + 1) as f64 / (errors.len() + 1) as f64;
        let points = Vec::from_iter(errors.iter().enumerate().map(|(k, &e)| (place(k), e)));
        let errors = probabilities.iter().map(|&p| interpolate(&points, p)).collect();
        Self { centre: pairs[pairs.len() / 2].0, errors }
    }
}

/// The bands of each target's [`ratios`], and the fewest rows in one, unless that is 0.
fn bands(ratios: Vec<Vec<(f64, f64)>>, probabilities: &[f64]) -> Option<(Vec<Vec<Band>>, usize)> {
    let count = |rows: usize| (rows / BAND_ROWS).clamp(1, MOST_BANDS);
    let fewest = ratios.iter().map(|it| it.len() / count(it.len())).min().filter(|&it| it > 0)?;
    let of_target = |mut pairs: Vec<(f64, f64)>| {
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (rows, bands) = (pairs.len(), count(pairs.len()));
        let band = |k| Band::new(&pairs[k * rows / bands..(k + 1) * rows / bands], probabilities);
        (0..bands).map(band).collect()
    };
    Some((ratios.into_iter().map(of_target).collect(), fewest))
}

impl ErrorQuantiles {
    /// `None` if some target has no [`ratios`].
    pub(crate) fn new(ratios: Vec<Vec<(f64, f64)>>, growth: Vec<Growth>) -> Option<Self> {
        let upper = LOWER.iter().rev().map(|p| 1.0 - p);
        let probabilities = Vec::from_iter(LOWER.into_iter().chain([0.5]).chain(upper));
        let (targets, rows_per_band) = bands(ratios, &probabilities)?;
        let (spread_targets, wider) = (Vec::new(), Vec::new());
        Some(Self {
            rows_per_band,
            probabilities,
            targets,
            growth,
            spread: None,
            spread_targets,
            wider,
        })
    }

    /// Gives the spread its second part, which leaves these [`ratios`].
    pub(crate) fn add_spread(
        &mut self,
        spread: SpreadBlend,
        ratios: Vec<Vec<(f64, f64)>>,
    ) -> Option<()> {
        self.spread_targets = bands(ratios, &self.probabilities)?.0;
        self.spread = Some(spread);
        Some(())
    }

    /// Those where the spread has all its parts.
    fn row_bands(&self) -> &[Vec<Band>] {
        if self.spread.is_some() { &self.spread_targets } else { &self.targets }
    }

    /// Makes the intervals for rows of a `scenario` hold these [`ratios`] too. Such rows may err together
    /// one way, and the next ones the other way, so each ratio counts with both signs.
    pub(crate) fn widen(&mut self, scenario: Scenario, ratios: Vec<Vec<(f64, f64)>>) {
        let band = |pairs: Vec<(f64, f64)>| {
            let both = pairs.iter().flat_map(|&(_, ratio)| [(0.0, ratio), (0.0, -ratio)]);
            Band::new(&Vec::from_iter(both.chain([(0.0, 0.0)])), &self.probabilities)
        };
        let targets = ratios.into_iter().map(band).collect();
        self.wider.push(Wider { scenario, targets });
    }

    /// Widens the intervals for each scenario by the factor that the `earlier` ones were.
    pub(crate) fn widen_like(&mut self, earlier: &Self) {
        let width = |bands: &[Band]| {
            let quartiles =
                |it: &Band| it.errors[it.errors.len() * 3 / 4] - it.errors[it.errors.len() / 4];
            bands.iter().map(quartiles).sum::<f64>() / bands.len() as f64
        };
        let factors =
            self.row_bands().iter().zip(earlier.row_bands()).map(|(a, b)| width(a) / width(b));
        let factors = Vec::from_iter(factors.map(|it| if it.is_finite() { it } else { 1.0 }));
        self.wider.clone_from(&earlier.wider);
        for (band, factor) in
            self.wider.iter_mut().flat_map(|it| it.targets.iter_mut().zip(&factors))
        {
            band.errors.iter_mut().for_each(|error| *error *= factor);
        }
    }

    /// Whether it can serve a model of this many targets.
    pub(crate) fn fits(&self, targets: usize) -> bool {
        let are_whole = |bands: &[Band]| {
            !bands.is_empty() && bands.iter().all(|it| it.errors.len() == self.probabilities.len())
        };
        [&self.targets, self.row_bands()].iter().all(|it| it.len() == targets)
            && !self.probabilities.is_empty()
            && self.targets.iter().chain(self.row_bands()).all(|bands| are_whole(bands))
            && [0, targets].contains(&self.growth.len())
            && self.spread.as_ref().is_none_or(|it| it.bias.len() == targets)
            && self.wider.iter().all(|it| it.targets.len() == targets && are_whole(&it.targets))
    }
}

/// Intervals at one level; see [`Model::interval`].
#[derive(Clone, Debug)]
pub struct Interval {
    targets: Vec<TargetInterval>,
}

/// For each end, the ratio at each band's centre.
type Ends = [Vec<(f64, f64)>; 2];

#[derive(Clone, Debug)]
struct TargetInterval {
    /// Where the spread follows from the answer alone, and where from the row's inputs too.
    by_answer: Ends,
    by_row: Ends,
    /// For each scenario, the ratio at its high end.
    wider: Vec<f64>,
    growth: Growth,
    domain: Domain,
}

impl TargetInterval {
    /// It holds the `answer`, and reaches at least `least` spreads to each side.
    fn around(&self, ends: &Ends, answer: f64, spread: f64, least: f64) -> [f64; 2] {
        let [low, high] = ends.each_ref().map(|ratios| interpolate(ratios, answer));
        [low.min(-least), high.max(least)].map(|ratio| self.domain.nearest(answer + spread * ratio))
    }
}

impl Interval {
    /// The low and the high end around an `answer` for a target, counted from 0, for rows like the
    /// held-out ones that have that answer. [`Model::intervals`] looks at each row's inputs too.
    pub fn around(&self, target: usize, answer: f64) -> [f64; 2] {
        let target = &self.targets[target];
        target.around(&target.by_answer, answer, target.growth.at(answer), 0.0)
    }
}

impl Model {
    /// The low and the high ends, each of shape rows x targets, that hold the truth for a share `level`
    /// of rows. They are wider for a row whose inputs make it uncertain, for one past the end of
    /// training's time, and for a subject that training never saw.
    ///
    /// ```
    /// # use nn_model::{Model, Settings};
    /// let rows = (0..200).map(|i| [i, i + i * (i * 7 % 11) / 20]);
    /// let table = nn_data::Table::from_rows("growth", ["x", "y"], rows)?;
    /// let [low, high] = Model::train(&table, &Settings::new(["y"]))?.intervals(&table, 0.9)?;
    /// assert!(high[[190, 0]] - low[[190, 0]] > 3.0 * (high[[20, 0]] - low[[20, 0]]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn intervals(&self, table: &Table, level: f64) -> Result<[Array2<f64>; 2]> {
        let (interval, answers) = (self.interval(level)?, self.predict(table)?);
        self.ends(&interval, &self.description.schema.read(table)?.0, &answers)
    }

    /// As [`Self::intervals`], for the `answers` to all the rows of `cells`.
    pub(crate) fn ends(
        &self,
        interval: &Interval,
        cells: &[Cells],
        answers: &Array2<f64>,
    ) -> Result<[Array2<f64>; 2]> {
        let wider = self.description.intervals.iter().flat_map(|quantiles| &quantiles.wider);
        let scenarios = wider.map(|it| it.scenario.includes(&self.description.schema, cells));
        let scenarios = Vec::from_iter(scenarios);
        let spreads = self.spreads(cells, &RowSet::All(answers.nrows()), answers)?;
        let [mut low, mut high] = [(); 2].map(|()| Array2::zeros(answers.dim()));
        for (at @ (row, target), &answer) in answers.indexed_iter() {
            let target = &interval.targets[target];
            let wider = target.wider.iter().zip(&scenarios).filter(|(_, includes)| includes(row));
            let least = wider.fold(0.0, |least, (&ratio, _)| ratio.max(least));
            [low[at], high[at]] = target.around(&target.by_row, answer, spreads[at], least);
        }
        Ok([low, high])
    }

    /// The spread of each of the `answers` to these `rows`.
    pub(crate) fn spreads(
        &self,
        cells: &[Cells],
        rows: &RowSet,
        answers: &Array2<f64>,
    ) -> Result<Array2<f64>> {
        let quantiles = self.description.intervals.as_ref();
        let mut spreads = match (quantiles.and_then(|it| it.spread.as_ref()), &self.spread) {
            (Some(blend), Some(members)) => blend.factors(self, members, cells, rows)?,
            _ => Array2::ones(answers.dim()),
        };
        let growths = quantiles.iter().flat_map(|quantiles| &quantiles.growth);
        for (target, (mut spreads, growth)) in
            spreads.axis_iter_mut(Axis(1)).zip(growths).enumerate()
        {
            spreads.zip_mut_with(&answers.column(target), |spread, &answer| {
                *spread *= growth.at(answer)
            });
        }
        Ok(spreads)
    }

    /// Intervals that hold the truth for a share `level` of rows like the held-out ones.
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let Some(
            quantiles @ ErrorQuantiles {
                rows_per_band, probabilities, targets, growth, wider, ..
            },
        ) = &self.description.intervals
        else {
            return match self.description.schema.labels() {
                Some(_) => Misuse::IntervalOfClasses.refuse(),
                None => Misuse::IntervalWithoutValidation.refuse(),
            };
        };
        let highest = 1.0 - 2.0 * probabilities[0].max(1.0 / (*rows_per_band as f64 + 1.0));
        if !(level > 0.0 && level <= highest) {
            let highest = (highest * 1000.0).floor() / 1000.0;
            let allowed = format!(
                "takes a share above 0 and, with this model's held-out rows, up to {highest}"
            );
            return Misuse::out_of_range("interval", &allowed, level);
        }
        let ratio = |band: &Band, probability| {
            let points = probabilities.iter().copied().zip(band.errors.iter().copied());
            interpolate(&Vec::from_iter(points), probability)
        };
        let tails = [(1.0 - level) / 2.0, (1.0 + level) / 2.0];
        let ends = |bands: &[Band]| {
            tails.map(|p| bands.iter().map(|it| (it.centre, ratio(it, p))).collect())
        };
        let of_target = |target: usize| TargetInterval {
            by_answer: ends(&targets[target]),
            by_row: ends(&quantiles.row_bands()[target]),
            wider: wider.iter().map(|it| ratio(&it.targets[target], tails[1])).collect(),
            growth: growth.get(target).copied().unwrap_or(Growth::NONE),
            domain: self.description.schema.targets[target].domain,
        };
        Ok(Interval { targets: (0..targets.len()).map(of_target).collect() })
    }
}

/// The broken line through `points`, level beyond the first and the last.
fn interpolate(points: &[(f64, f64)], x: f64) -> f64 {
    let after = points.partition_point(|point| point.0 <= x);
    let ((x0, y0), (x1, y1)) = (points[after.max(1) - 1], points[after.min(points.len() - 1)]);
    if x1 > x0 { y0 + (y1 - y0) * ((x - x0) / (x1 - x0)) } else { y0 }
}
