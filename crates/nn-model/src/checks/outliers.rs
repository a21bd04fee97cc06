//! Values far from the rest of their column, which may be codes such as -999, or slips. No list
//! tells them; only the gap that sets them apart.

use nn_data::Excerpt;

use crate::{Examples, Fault, Finding, Note, Result, RowSet, Targets};

/// With fewer rows, nothing stands out.
const FEWEST_ROWS: usize = 30;
const SAMPLE_ROWS: usize = 2048;
/// A value in this many rows is a code, if it is far out. A column has few of those.
const REPEATED: usize = 3;
const MOST_CODES: usize = 8;
/// With more different values than this, the rest are no short list of doses or prices.
const MOST_CHOICES: usize = 20;
/// A target is refused for a code this many spans of the rest away from them.
const CLEAR_GAP: f64 = 5.0;

/// A value and the number of its rows.
type Run = (f64, usize);

pub(crate) struct Outliers {
    /// The least and the greatest of the other values.
    pub rest: [f64; 2],
    /// Rising.
    runs: Vec<Run>,
}

impl Outliers {
    /// Those among finite `values`. One that repeats needs a gap of `least_gap` times the span of the
    /// rest. A lone one needs a gap that no long tail of the rest would explain.
    pub fn among(values: &[f64], least_gap: f64) -> Option<Self> {
        let sample = RowSet::All(values.len()).sample(SAMPLE_ROWS).of(values).into_owned();
        let runs =
            Some(runs(sample)).filter(|runs| runs.len() > 2 && values.len() >= FEWEST_ROWS)?;
        // The rest grow outwards from the narrowest stretch that holds half of the different values.
        let width = |half: &&[Run]| half[half.len() - 1].0 - half[0].0;
        let half = runs.windows(runs.len() / 2 + 1).min_by(|a, b| width(a).total_cmp(&width(b)))?;
        let mut core = [half[0].0, half[half.len() - 1].0];
        grow(&mut core, &runs, |(value, _), gap, [least, _]| {
            gap > 1.0 || (value < 0.0 && least >= 0.0)
        });
        let inner =
            Vec::from_iter(runs.into_iter().filter(|run| (core[0]..=core[1]).contains(&run.0)));
        let outer = self::runs(
            values.iter().copied().filter(|&it| (it < core[0]) | (it > core[1])).collect(),
        );
        let (is_varied, has_tail) = (inner.len() > MOST_CHOICES, has_long_tail(&inner));
        let is_far = |(value, rows): Run, gap: f64, [least, _]: [f64; 2]| {
            let is_negative = is_varied && value < 0.0 && least >= 0.0;
            gap > match rows >= REPEATED {
                true if is_negative => 0.1 * least_gap,
                true if is_varied => least_gap,
                false if is_negative => least_gap,
                false if has_tail => 1000.0,
                _ => 10.0,
            }
        };
        grow(&mut core, &outer, is_far);
        let runs =
            Vec::from_iter(outer.into_iter().filter(|run| run.0 < core[0] || run.0 > core[1]));
        let (codes, lone): (Vec<&Run>, Vec<_>) = runs.iter().partition(|run| run.1 >= REPEATED);
        // More would be a second cluster of true values.
        let are_few = codes.len() <= MOST_CODES && 20 * lone.len() <= values.len().max(40);
        (are_few && !runs.is_empty()).then_some(Self { rest: core, runs })
    }

    /// A narrow range around each code, and one on either side for all the lone values there, but for
    /// those whose values `are_true`.
    pub fn marks(&self, are_true: impl Fn([f64; 2]) -> bool) -> Vec<[f64; 2]> {
        let ([least, greatest], runs) = (self.rest, self.runs.iter());
        // A code may come back from `f32` with other digits.
        let slack = |value: f64| (1e-6 * value.abs()).min((greatest - least) / 100.0);
        let codes = runs
            .clone()
            .filter(|run| run.1 >= REPEATED)
            .map(|it| [it.0 - slack(it.0), it.0 + slack(it.0)]);
        let lone = runs.filter(|run| run.1 < REPEATED).map(|run| run.0);
        let below = lone.clone().rfind(|&it| it < least).map(|it| [f64::MIN, it.midpoint(least)]);
        let above =
            lone.clone().find(|&it| it > greatest).map(|it| [it.midpoint(greatest), f64::MAX]);
        codes.chain(below).chain(above).filter(|&mark| !are_true(mark)).collect()
    }
}

fn runs(mut values: Vec<f64>) -> Vec<Run> {
    values.sort_unstable_by(f64::total_cmp);
    values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

/// Widens `range` over the neighbouring `runs` until those on both sides are far. `is_far` also gets
/// the gap, in spans of the range, and the range.
fn grow(range: &mut [f64; 2], runs: &[Run], is_far: impl Fn(Run, f64, [f64; 2]) -> bool) {
    let mut below = runs[..runs.partition_point(|run| run.0 < range[0])].iter().rev().peekable();
    let mut above = runs[runs.partition_point(|run| run.0 <= range[1])..].iter().peekable();
    loop {
        let is_near = |run: &Run, end: f64| {
            !is_far(*run, (run.0 - end).abs() / (range[1] - range[0]), *range)
        };
        let next = (
            below.next_if(|run| is_near(run, range[0])),
            above.next_if(|run| is_near(run, range[1])),
        );
        match next {
            (None, None) => return,
            (low, high) => {
                *range = [low.map_or(range[0], |it| it.0), high.map_or(range[1], |it| it.0)]
            }
        }
    }
}

/// Whether an end lies over six times as far from the median as the decile on its side does.
fn has_long_tail(runs: &[Run]) -> bool {
    let sorted =
        Vec::from_iter(runs.iter().flat_map(|&(value, rows)| std::iter::repeat_n(value, rows)));
    let [least, low, median, high, greatest] =
        [0, 1, 5, 9, 10].map(|it| sorted[it * (sorted.len() - 1) / 10]);
    greatest - median > 6.0 * (high - median) || median - least > 6.0 * (median - low)
}

/// A warning for each target that has outliers, or an error for clear ones, unless they are `trusted`.
/// Zero is never one.
pub(crate) fn of_targets(examples: &Examples, trusted: bool) -> Result<Vec<Note>> {
    let Targets::Numbers(columns) = &examples.truth else { return Ok(Vec::new()) };
    let mut notes = Vec::new();
    for (all, &column) in columns.iter().zip(&examples.columns) {
        let filled = examples.rows.filled(all);
        let (values, table) = (filled.of(all), examples.table);
        // The lines of such values, and each one as it was first typed.
        let find = |least_gap| {
            let [least, greatest] = Outliers::among(&values, least_gap)?.rest;
            let mut rows = Vec::from_iter(
                filled
                    .iter()
                    .filter(|&row| all[row] != 0.0 && !(least..=greatest).contains(&all[row])),
            );
            let lines = Vec::from_iter(rows.iter().map(|&row| table.line(row)));
            let first = *rows.first()?;
            rows.sort_by(|&a, &b| all[a].total_cmp(&all[b]));
            rows.dedup_by_key(|row| all[*row]);
            Some((
                first,
                lines,
                Vec::from_iter(rows.iter().map(|&row| table.text(row, column).into_owned())),
            ))
        };
        let Some((_, lines, suspects)) = find(1.0) else { continue };
        if let Some((row, lines, values)) = find(CLEAR_GAP).filter(|_| !trusted) {
            return Err(examples.fault(row, column, Fault::FarTargets { values, lines }));
        }
        let target = Excerpt::new(examples.name(column));
        notes.push(Finding::FarTargets { target, values: suspects, lines }.warning());
    }
    Ok(notes)
}
