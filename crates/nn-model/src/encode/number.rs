//! A column of numbers, booleans, dates or times.

use nn_data::{Kind, Reading};
use serde::{Deserialize, Serialize};

use super::date::{self, Cycle};
use super::evidence::Evidence;
use super::features::{FeatureList, Formula};
use super::scale::{Scale, Spread};
use super::signals::Signal;
use super::{MOST_LEVELS, category};
use crate::checks::association::Sample;
use crate::checks::outliers::Outliers;
use crate::target::task::are_whole;
use crate::{Examples, Fault, Recipe, Result, RowSet, Settings, Targets};

/// Enough rows to take quantiles from.
const SAMPLE_ROWS: usize = 16_384;
/// A column with no value this many deviations out is never squashed.
pub(super) const OUTLYING: f64 = 3.5;
/// A bin narrower than this, in deviations, would magnify the rounding of `f32`.
const NARROWEST_BIN: f64 = 1e-3;
/// Bins alone tell fewer values apart well enough.
const FEWEST_LEVELS: usize = 8;

/// The encoding of numbers. Its features are `s`, the flag if any, one for each mark, those of
/// each cycle, and one for each level, where
///
/// ```text
/// v = min(x, or fill if x is missing or marked; ceiling)
/// z = ((v, or if logarithmic ln(max(v, range[0] / 1000))) - offset) / unit
/// s = z, or if squashed z / sqrt(1 + (z / 3)²) with z cut off at ±1e6
/// ```
///
/// are computed in `f64`, and `s` is then rounded to the model's precision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Number {
    /// How the training file wrote the cells.
    pub reading: Reading,
    /// The least and the greatest value in training, marked ones aside.
    pub range: [f64; 2],
    /// What stands in for a missing value.
    pub fill: f64,
    /// From `x` to `z`.
    #[serde(flatten)]
    pub scale: Scale,
    /// Whether a feature is 1 for a missing value and 0 otherwise.
    pub flagged: bool,
    /// Whether far values are drawn in.
    pub squashed: bool,
    /// Whether the scale is that of the column's logarithms.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub logarithmic: bool,
    /// Where a trend in time stops: later values have the `s` of this one. Cycles go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<f64>,
    /// Whether answers are multiplied by this column, which then has no features.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_exposure: bool,
    /// Closed ranges far from the other values, such as one around -999, which may be a code for
    /// anything. Each has a feature that is 1 within it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<[f64; 2]>,
    /// Rising whole numbers that may name things. Each has a feature that is 1 for just that value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<f64>,
    /// A level of up to this many rows would be none without any one of them.
    #[serde(default)]
    pub(crate) borderline_rows: usize,
    /// For dates, the cycles that have features.
    pub cycles: Vec<Cycle>,
    /// Rising values of `s`, or none. Each pair of neighbours `(a, b)` makes a bin:
    ///
    /// ```text
    /// clamp((s - a) / (b - a), 0, 1) + (s - clamp(s, first, last)) / (last - first)
    /// ```
    ///
    /// The second term is 0 within the edges. Beyond them it continues the column's mean slope.
    pub edges: Vec<f64>,
}

impl Number {
    /// What a squashed `s` tends to.
    pub const SQUASH_LIMIT: f64 = 3.0;
    /// Where `z` is cut off before it is squashed, so that its square stays finite.
    pub const FARTHEST: f64 = 1e6;
    /// The share of the least value in training at which a logarithm stops falling.
    pub const LOG_FLOOR: f64 = 1e-3;

    /// `s` for a value that is not missing.
    #[inline]
    pub(crate) fn scaled(&self, value: f64) -> f64 {
        let value = self.ceiling.map_or(value, |ceiling| value.min(ceiling));
        let z = self.scale.apply()(match self.logarithmic {
            true => value.max(Self::LOG_FLOOR * self.range[0]).ln(),
            false => value,
        });
        if self.squashed { squash(z) } else { z }
    }

    /// Whether `s` needs no more than the fill, the scale and the squashing.
    pub(super) fn is_usual(&self) -> bool {
        self.marks.is_empty() && !self.logarithmic && self.ceiling.is_none()
    }

    /// Whether `value` is within one of the marks.
    #[inline]
    pub fn is_marked(&self, value: f64) -> bool {
        is_within(&self.marks, value)
    }

    /// Whether `value` is within a mark for one repeated value, rather than for all beyond some point.
    pub(crate) fn is_code(&self, value: f64) -> bool {
        self.marks.iter().any(|&mark| !is_open(mark) && is_within(&[mark], value))
    }
}

#[inline]
pub(crate) fn squash(z: f64) -> f64 {
    let z = z.clamp(-Number::FARTHEST, Number::FARTHEST);
    z / (1.0 + (z / Number::SQUASH_LIMIT).powi(2)).sqrt()
}

impl Number {
    /// The encoding of a column's `values`, without its bins, or `None` if they are constant. Unless
    /// it `is_open` to other readings, it gets no marks and no levels.
    pub(super) fn fit(
        examples: &Examples,
        evidence: &Evidence,
        (column, reading): (usize, Reading),
        values: &[f64],
        is_open: bool,
        settings: &Settings,
    ) -> Result<Option<Self>> {
        let mut present = examples.rows.of(values);
        if present.iter().fold(false, |any, value| any | value.is_nan()) {
            present.to_mut().retain(|value| !value.is_nan());
        }
        if present.is_empty() {
            return Ok(None);
        }
        let flagged = present.len() < examples.rows.len();
        let may_hold_codes = is_open && !settings.no_scaling && reading.kind != Kind::Time;
        let outliers = may_hold_codes.then(|| Outliers::among(&present, 1.0)).flatten();
        let marks = outliers.map_or_else(Vec::new, |it| {
            it.marks(|far| {
                evidence.shows(|truth, rows| are_true(truth, rows, values, it.rest, far))
            })
        });
        let mut usual = std::borrow::Cow::Borrowed(values);
        if !marks.is_empty() {
            present.to_mut().retain(|&value| !is_within(&marks, value));
            usual
                .to_mut()
                .iter_mut()
                .filter(|it| is_within(&marks, **it))
                .for_each(|it| *it = f64::NAN);
        }
        let Spread { mut scale, range } = spread(examples, column, &present)?;
        let (varies, mean) = (scale.unit > 0.0, scale.offset);
        if !varies && !flagged && marks.is_empty() {
            return Ok(None);
        }
        let is_auto = settings.recipe == Recipe::Auto;
        let has_gaps = present.len() < examples.rows.len();
        let sorted = (has_gaps || is_auto).then(|| sorted_sample(&usual, &examples.rows));
        let sorted = sorted.filter(|sorted| !sorted.is_empty());
        let fill = sorted.as_ref().map_or(mean, |sorted| sorted[sorted.len() / 2]);
        let mut squashed = false;
        if settings.no_scaling {
            scale = Scale::NONE;
        } else if !varies {
            scale.unit = mean.abs().max(1.0);
        } else if let Some(sorted) = sorted.filter(|_| is_auto)
            && (range[1] - mean).max(mean - range[0]) > OUTLYING * scale.unit
            && !evidence.shows(|truth, rows| Some(is_linear_trend(truth, rows, &usual, scale)))
        {
            (squashed, scale) = (true, robust(&sorted, scale));
        }
        let is_date = reading.kind == Kind::Date;
        let has_levels = is_open
            && is_auto
            && !is_date
            && are_whole(&present)
            && evidence.shows(|truth, rows| Some(name_things(truth, rows, &usual)));
        let (levels, borderline_rows) = if has_levels { levels(&present) } else { (Vec::new(), 0) };
        Ok(Some(Self {
            cycles: if is_date { date::cycles(&present, range) } else { Vec::new() },
            levels,
            borderline_rows,
            edges: Vec::new(),
            reading,
            range,
            fill,
            scale,
            flagged,
            squashed,
            logarithmic: false,
            ceiling: None,
            is_exposure: false,
            marks,
        }))
    }

    /// The encoding of a column whose `values` multiply the answers.
    pub(super) fn exposure(reading: Reading, values: &[f64], rows: &RowSet) -> Self {
        let sorted = sorted_sample(values, rows);
        Self {
            reading,
            range: Spread::of(&rows.of(values)).range,
            fill: sorted[sorted.len() / 2],
            scale: Scale::NONE,
            flagged: false,
            squashed: false,
            logarithmic: false,
            ceiling: None,
            is_exposure: true,
            marks: Vec::new(),
            levels: Vec::new(),
            borderline_rows: 0,
            cycles: Vec::new(),
            edges: Vec::new(),
        }
    }

    /// Takes its range, its scale and its bins from these `rows` alone, as if there were no others.
    pub(crate) fn narrow(&mut self, values: &[f64], rows: &RowSet) {
        let usual = rows.filter(|row| (self.range[0]..=self.range[1]).contains(&values[row]));
        if usual.len() > 0 {
            let Spread { scale, range } = Spread::of(&usual.of(values));
            let is_standardised = !self.squashed && !self.logarithmic && self.scale != Scale::NONE;
            self.range = range;
            self.scale = if is_standardised && scale.unit > 0.0 { scale } else { self.scale };
            if self.edges.len() > 1 {
                self.cut(values, &usual, self.edges.len() - 1);
            }
        }
    }

    /// Cuts the column into at most this many `bins`, which hold equally many of its `rows`.
    pub(super) fn cut(&mut self, values: &[f64], rows: &RowSet, bins: usize) {
        let mut sorted = sorted_sample(values, rows);
        sorted.retain(|&value| !self.is_marked(value));
        self.edges = if self.is_exposure { Vec::new() } else { edges(self, sorted, bins) };
    }

    pub(super) fn signals<'a>(&'a self, values: &'a [f64], all: &mut Vec<Signal<'a>>) {
        all.push(Signal::Scaled(values, self));
        all.extend(self.flagged.then_some(Signal::Missing(values)));
        all.extend(self.marks.iter().map(|&mark| Signal::Within(values, mark)));
        all.extend(self.cycles.iter().map(|&cycle| Signal::Phase(values, self.fill, cycle)));
        all.extend((!self.levels.is_empty()).then_some(Signal::Level(values, &self.levels)));
    }

    /// The features of each of those [signals](Self::signals) in turn.
    pub(super) fn features(&self, list: &mut FeatureList) {
        list.add(Formula::Same, format_args!(""));
        if let [first, .., last] = self.edges[..] {
            for (pair, k) in self.edges.windows(2).zip(1..) {
                list.add(Formula::bin([pair[0], pair[1]], [first, last]), format_args!(" bin {k}"));
            }
        }
        if self.flagged {
            list.next_signal().add(Formula::Same, format_args!(" missing"));
        }
        for k in 1..=self.marks.len() {
            list.next_signal().add(Formula::Same, format_args!(" mark {k}"));
        }
        for cycle in &self.cycles {
            let (period, parts) = (format!("{cycle:?}").to_lowercase(), cycle.parts());
            list.next_signal();
            for part in 0..parts {
                list.add(
                    Formula::Peak { part, parts },
                    format_args!(" {period} {}/{parts}", part + 1),
                );
            }
        }
        if !self.levels.is_empty() {
            category::level_features(list.next_signal(), &self.levels);
        }
    }

    /// Whether a model file's numbers can be right.
    pub(super) fn is_valid(&self) -> bool {
        self.scale.unit >= f64::MIN_POSITIVE
            && self.range.is_sorted()
            && (!self.logarithmic || self.range[0] > 0.0)
            && self.edges.len() != 1
            && [&self.edges, &self.levels].iter().all(|list| list.is_sorted_by(|a, b| a < b))
            && self.reading.kind != Kind::Category
    }
}

#[inline]
fn is_within(marks: &[[f64; 2]], value: f64) -> bool {
    marks.iter().any(|&[low, high]| (low..=high).contains(&value))
}

fn is_open([low, high]: [f64; 2]) -> bool {
    low == f64::MIN || high == f64::MAX
}

/// Whether the values within `far` are true ones: there, a target goes on along the line that it follows
/// over the `rest`. Values that would share a mark, and so lose their size, need only say something: the
/// target's mean there is three deviations from its usual one, or one deviation and four standard errors.
/// `None` if the `rows` lack either kind.
fn are_true(
    truth: &Targets,
    rows: &RowSet,
    values: &[f64],
    rest: [f64; 2],
    far: [f64; 2],
) -> Option<bool> {
    let would_share = is_open(far);
    let Targets::Numbers(targets) = truth else { return None };
    let verdicts = targets.iter().filter_map(|y| {
        let within = |range| move |row: usize| is_within(&[range], values[row]) && !y[row].is_nan();
        let [rest, far] = [rest, far].map(|range| rows.filter(within(range)));
        if rest.len() == 0 || far.len() == 0 {
            return None;
        }
        let [x_rest, y_rest, x_far, y_far] =
            [rest.of(values), rest.of(y), far.of(values), far.of(y)]
                .map(|it| Spread::of(&it).scale);
        let slope = correlation(&rest.of(values), &rest.of(y)) * y_rest.unit / x_rest.unit;
        let rise = slope * (x_far.offset - x_rest.offset);
        let (change, least) =
            (y_far.offset - y_rest.offset, (4.0 / (far.len() as f64).sqrt()).clamp(1.0, 3.0));
        Some(
            (change - rise).abs() < 0.25 * rise.abs()
                || (would_share && change.abs() > least * y_rest.unit),
        )
    });
    verdicts.reduce(|one, other| one || other)
}

/// Whether whole numbers name things, as postcodes do: each says much more about the target than it does
/// together with its neighbour.
fn name_things(truth: &Targets, rows: &RowSet, values: &[f64]) -> bool {
    let sample = Sample::new(truth, rows);
    let mut distinct = sorted_sample(values, &sample.rows);
    distinct.dedup();
    let (rows, count) = (sample.rows.len(), distinct.len());
    if !(FEWEST_LEVELS..=rows / 3).contains(&count) {
        return false;
    }
    let [each, in_pairs] =
        [rows, count / 2].map(|groups| sample.explained(|row| values[row], groups));
    // Chance alone explains about 0 ± sqrt(2 groups) / rows.
    let chance = (2.0 * count as f64).sqrt() / (rows - count) as f64;
    each >= 1.5 * in_pairs && each - in_pairs >= (4.0 * chance).max(0.02)
}

/// The commonest of the values that repeat, rising, and [`Number::borderline_rows`].
fn levels(present: &[f64]) -> (Vec<f64>, usize) {
    let mut sorted = present.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut runs = Vec::from_iter(sorted.chunk_by(|a, b| a == b).filter(|run| run.len() > 1));
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let mut levels = Vec::from_iter(runs.iter().take(MOST_LEVELS).map(|run| run[0] + 0.0));
    levels.sort_unstable_by(f64::total_cmp);
    (levels, category::borderline_rows(&Vec::from_iter(runs.iter().map(|run| run.len())), 2))
}

/// Fails if the values' spread is too large to hold.
pub(crate) fn spread(examples: &Examples, column: usize, values: &[f64]) -> Result<Spread> {
    let spread = Spread::of(values);
    if !(spread.scale.is_finite() && (spread.range[1] - spread.range[0]).is_finite()) {
        return Err(examples.fault(examples.rows.get(0), column, Fault::TooFarApart));
    }
    Ok(spread)
}

fn sorted_sample(values: &[f64], rows: &RowSet) -> Vec<f64> {
    let mut sample = rows.sample(SAMPLE_ROWS).of(values).into_owned();
    sample.retain(|value| !value.is_nan());
    sample.sort_unstable_by(f64::total_cmp);
    sample
}

/// Where a few wild values make up nearly all the deviation, the scale of the rest.
fn robust(sorted: &[f64], scale: Scale) -> Scale {
    let cut = sorted.len().div_ceil(100);
    let inner = sorted.get(cut..sorted.len() - cut).filter(|inner| !inner.is_empty());
    let inner = inner.map(|inner| Spread::of(inner).scale);
    inner.filter(|inner| inner.unit > 0.0 && inner.unit < 0.1 * scale.unit).unwrap_or(scale)
}

/// Whether a target follows the column closely, and better as it is than squashed.
fn is_linear_trend(truth: &Targets, rows: &RowSet, values: &[f64], scale: Scale) -> bool {
    let Targets::Numbers(targets) = truth else { return false };
    let sample = rows.sample(SAMPLE_ROWS);
    targets.iter().any(|y| {
        let rows = sample.filter(|row| !values[row].is_nan() && !y[row].is_nan());
        let z = Vec::from_iter(rows.iter().map(|row| (values[row] - scale.offset) / scale.unit));
        let (squashed, y) = (Vec::from_iter(z.iter().map(|&z| squash(z))), rows.of(y));
        !z.is_empty() && correlation(&z, &y).abs() > correlation(&squashed, &y).abs().max(0.7)
    })
}

pub(crate) fn correlation(x: &[f64], y: &[f64]) -> f64 {
    let [of_x, of_y] = [x, y].map(|values| Spread::of(values).scale);
    let product = |(x, y)| (x - of_x.offset) / of_x.unit * ((y - of_y.offset) / of_y.unit);
    x.iter().zip(y).map(product).sum::<f64>() / x.len() as f64
}

fn edges(number: &Number, sorted: Vec<f64>, bins: usize) -> Vec<f64> {
    let mut knots = sorted.clone();
    knots.dedup();
    if knots.len() > bins + 1 {
        knots = (1..bins).map(|k| sorted[k * (sorted.len() - 1) / bins]).collect();
    }
    let [first, last] = number.range.map(|value| number.scaled(value));
    let mut edges = vec![first];
    for knot in knots.into_iter().map(|value| number.scaled(value)) {
        if knot - edges[edges.len() - 1] >= NARROWEST_BIN && last - knot >= NARROWEST_BIN {
            edges.push(knot);
        }
    }
    edges.push(last);
    // A single bin would only repeat the number.
    if edges.len() > 2 { edges } else { Vec::new() }
}
