//! The scale, the cycles and the bins of a column of numbers.

use nn_data::{Kind, Reading, Values};

use super::cells::Cells;
use super::features::Features;
use super::scale::Spread;
use super::squash;
use crate::{
    Cycle, Encoding, Examples, Fault, Input, Number, Recipe, Result, RowSet, Scale, Settings,
    Targets,
};

/// Enough rows to take quantiles from.
const SAMPLE_ROWS: usize = 16_384;
/// A column with no value this many deviations out is never squashed.
const OUTLYING: f64 = 3.5;
/// The most bins for a column.
const BINS: usize = 32;
/// A bin narrower than this, in deviations, would magnify the rounding of `f32`.
const NARROWEST_BIN: f64 = 1e-3;

/// The encoding of a column, without its bins, or `None` if it is constant.
pub(crate) fn choose(
    examples: &Examples,
    column: usize,
    read: &Values,
    reading: Reading,
    settings: &Settings,
) -> Result<Option<Number>> {
    let mut present = examples.rows.of(&read.values);
    if read.missing > 0 {
        present.to_mut().retain(|value| !value.is_nan());
    }
    if present.is_empty() {
        return Ok(None);
    }
    let flagged = present.len() < examples.rows.len();
    let Spread { mut scale, range } = spread(examples, column, &present)?;
    let (varies, mean) = (scale.unit > 0.0, scale.offset);
    if !varies && !flagged {
        return Ok(None);
    }
    let is_auto = settings.recipe == Recipe::Auto;
    let sorted = (flagged || is_auto).then(|| sorted_sample(&read.values, &examples.rows));
    let sorted = sorted.filter(|sorted| !sorted.is_empty());
    let fill = sorted.as_ref().map_or(mean, |sorted| sorted[sorted.len() / 2]);

    let mut squashed = false;
    if settings.no_scaling {
        scale = Scale::NONE;
    } else if !varies {
        scale.unit = mean.abs().max(1.0);
    } else if let Some(sorted) = sorted.filter(|_| is_auto)
        && (range[1] - mean).max(mean - range[0]) > OUTLYING * scale.unit
        && !is_linear_trend(examples, &read.values, scale)
    {
        (squashed, scale) = (true, robust(&sorted, scale));
    }
    let cycles = if reading.kind == Kind::Date { cycles(&present, range) } else { Vec::new() };
    let (reading, missing_code, edges) = (reading.spanning(range), None, Vec::new());
    Ok(Some(Number { reading, missing_code, range, fill, scale, flagged, squashed, cycles, edges }))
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
fn is_linear_trend(examples: &Examples, values: &[f64], scale: Scale) -> bool {
    let Targets::Numbers(targets) = &examples.truth else { return false };
    let sample = examples.rows.sample(SAMPLE_ROWS);
    let rows = RowSet::Picked(sample.iter().filter(|&row| !values[row].is_nan()).collect());
    let z = Vec::from_iter(rows.iter().map(|row| (values[row] - scale.offset) / scale.unit));
    let squashed = Vec::from_iter(z.iter().map(|&z| squash(z)));
    let fits = |y: &[f64]| correlation(&z, y).abs() > correlation(&squashed, y).abs().max(0.7);
    !z.is_empty() && targets.iter().any(|y| fits(&rows.of(y)))
}

fn correlation(x: &[f64], y: &[f64]) -> f64 {
    let [of_x, of_y] = [x, y].map(|values| Spread::of(values).scale);
    let product = |(x, y)| (x - of_x.offset) / of_x.unit * ((y - of_y.offset) / of_y.unit);
    x.iter().zip(y).map(product).sum::<f64>() / x.len() as f64
}

/// The cycles that the dates go through at least twice, with enough rows to learn them from.
fn cycles(dates: &[f64], [first, last]: [f64; 2]) -> Vec<Cycle> {
    let shows = |cycle: &Cycle| {
        let part = |&date: &f64| cycle.phase(date) as usize;
        last - first >= 1.9 * cycle.days()
            && dates.len() >= 4 * cycle.parts()
            && dates.iter().any(|date| part(date) != part(&dates[0]))
    };
    [Cycle::Day, Cycle::Week, Cycle::Year].into_iter().filter(shows).collect()
}

/// Cuts each column of numbers into bins that hold equally many rows. The bins of all columns
/// share a budget, since each costs as much to train as an input.
pub(crate) fn add_bins(inputs: &mut [Input], cells: &[Cells], rows: &RowSet, settings: &Settings) {
    if settings.bins.is_none() && (settings.recipe == Recipe::Plain || settings.no_scaling) {
        return;
    }
    let mut budget = if rows.len() > 50_000 { 384 } else { 1024 };
    if let Some(parameters) = settings.max_parameters {
        budget = budget.min((parameters / 24).saturating_sub(Features::new(inputs).plain));
    }
    let columns = cells.iter().filter(|cells| matches!(cells, Cells::Numbers(_))).count();
    let usual = (budget / columns.max(1)).min(BINS).min(rows.len() / 8);
    let bins = settings.bins.unwrap_or(if usual < 4 { 0 } else { usual });
    if bins < 2 {
        return;
    }
    for (input, cells) in inputs.iter_mut().filter(|input| input.is_used()).zip(cells) {
        if let (Encoding::Number(number), Cells::Numbers(values)) = (&mut input.encoding, cells) {
            number.edges = edges(number, sorted_sample(values, rows), bins);
        }
    }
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
