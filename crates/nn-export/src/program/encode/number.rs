//! A field of numbers, booleans, dates or times.

use nn_core::rand::Rng;
use nn_core::rand::rngs::StdRng;
use nn_core::rand::seq::IndexedRandom;
use nn_data::{Exact, Kind};
use nn_model::description::{Cycle, Number};

use super::{Domain, date};
use crate::program::expr::Expr;
use crate::program::features::{Layout, Operands, Run, Writer};
use crate::program::precision::{ORDINARY, ROUNDING, scale_fits_f32};
use crate::program::{Precision, formulas, round};

/// How far rounding may move one bin, which carries a small share of its column's effect.
const ALLOWED_IN_BIN: f64 = 2e-4;
/// From here on, different whole numbers share an `f32`.
const HUGE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

type Step<'a, 'm> = Operands<'a, &'m Number>;

/// The features of all numbers, by formula.
#[derive(Default)]
pub(super) struct Runs<'m> {
    scaled: Vec<Run<&'m Number>>,
    flags: Vec<Run<&'m Number>>,
    marks: Vec<Run<&'m Number>>,
    cycles: Vec<Run<(&'m Number, Cycle)>>,
    levels: Vec<Run<&'m Number>>,
}

impl<'m> Runs<'m> {
    pub fn add(&mut self, layout: &mut Layout, field: usize, number: &'m Number) {
        if number.is_exposure {
            return;
        }
        self.scaled.extend(layout.next(field, 1, number));
        self.flags.extend(layout.next(field, number.flagged.into(), number));
        self.marks.extend(layout.next(field, number.marks.len(), number));
        for &cycle in &number.cycles {
            self.cycles.extend(layout.next(field, cycle.parts(), (number, cycle)));
        }
        self.levels.extend(layout.next(field, number.levels.len(), number));
    }

    /// Writes all but the bins. Gives, for each field of numbers, the place of its `s`.
    pub fn write(&self, writer: &mut Writer) -> Vec<usize> {
        let places = self.write_scaled(writer);
        writer.remark(&self.flags, "Which of them are missing.");
        for (precision, runs) in writer.batches(&self.flags, |it| codes(it).len()) {
            writer.append_in(precision, "flag", &runs, 1, |step| {
                let x = step.cells();
                let coded =
                    code_constants(step).into_iter().map(|it| formulas::holds(x.clone(), it));
                coded.fold(formulas::missing(x.clone()), |sum, it| sum + it)
            });
        }
        writer.remark(&self.marks, "Which are far from the rest, and may be codes.");
        for (precision, runs) in writer.batches(&self.marks, |it| codes(it).len()) {
            writer.append_in(precision, "mark", &runs, 2, |step| {
                // A code for missing may lie within a mark, as may another mark. The fill never
                // does.
                let (x, [low, high]) = (uncoded(step, None), mark_constants(step, |i| i));
                formulas::between(x, low, high)
            });
        }
        date::write(writer, &self.cycles);
        writer.remark(&self.levels, "A feature for each whole number that may name a thing.");
        writer.append("level", &self.levels, 1, |step| {
            formulas::holds(step.cells(), step.constants("values", |it, i| it.levels[i]))
        });
        places
    }

    fn write_scaled(&self, writer: &mut Writer) -> Vec<usize> {
        let mut places = vec![0; self.scaled.last().map_or(0, |run| run.field + 1)];
        writer.remark(&self.scaled, "Numbers, on the scale that training gave them.");
        let shape = |it: &&Number| {
            (it.marks.len(), codes(it).len(), it.ceiling.is_some(), it.logarithmic, it.squashed)
        };
        for (precision, runs) in writer.batches(&self.scaled, shape) {
            let (marks, _, has_ceiling, logarithmic, squashed) = shape(&runs[0].about);
            runs.iter().zip(writer.end().1..).for_each(|(run, place)| places[run.field] = place);
            writer.append_in(precision, "scale", &runs, 1, |step| {
                let fill = step.constants("fills", |it, _| it.fill);
                let offset = step.constants("offsets", |it, _| it.scale.offset);
                let gain = step.constants("gains", |it, _| it.scale.unit.recip());
                let mut x = uncoded(step, Some(fill.clone()));
                for mark in 0..marks {
                    x = formulas::unmarked(x, mark_constants(step, |_| mark), fill.clone());
                }
                x = formulas::filled(x, fill);
                if has_ceiling {
                    let ceiling = |it: &Number| precision.bounded(it.ceiling.unwrap_or(f64::MAX));
                    x = formulas::at_most(x, step.constants("ceilings", |it, _| ceiling(it)));
                }
                if logarithmic {
                    let floor = step.constants("floors", |it, _| log_floor(it));
                    x = formulas::ln(precision, formulas::at_least(x, floor));
                }
                let z = formulas::scale(x, offset, gain);
                if squashed { formulas::squash(precision, z) } else { z }
            });
        }
        places
    }

    /// Writes the bins that are among the model's first `wanted` features, of the `s` at `places`.
    ///
    /// A bin's ramp has the next ramp taken off, so that all but two of a column's bins are zero:
    ///
    /// ```text
    /// Σ (ramp[k] + beyond) W[k] = Σ (ramp[k] - ramp[k + 1]) (W[0] + ... + W[k]) + beyond Σ W[k]
    /// ```
    pub fn write_bins(
        &self,
        writer: &mut Writer,
        layout: &mut Layout,
        places: &[usize],
        wanted: usize,
    ) {
        let bins = |it: &Run<&'m Number>| {
            layout.next(it.field, it.about.edges.len().saturating_sub(1), it.about)
        };
        let runs =
            Vec::from_iter(self.scaled.iter().filter_map(bins).filter(|it| it.origin < wanted));
        writer.remark(&runs, "Where numbers fall among their bins, and how far past them.");
        let ((x, _), own) = (writer.end(), writer.builder.precision);
        // Past the last bin, a slope of 0 makes a ramp that never rises.
        let slope = |it: &Number, i| it.edges.get(i + 1).map_or(0.0, |b| 1.0 / (b - it.edges[i]));
        writer.fill("bin", writer.end(), &runs, own, |step| {
            let edges = step.neighbours("edges", |it, i| it.edges[i]);
            let slopes = step.neighbours("slopes", |it, i| slope(it, i));
            formulas::hat(step.elements(x, |run| places[run.field]), edges, slopes)
        });
        for &Run { origin, len, .. } in &runs {
            (0..len).for_each(|i| writer.count(origin..origin + i + 1, i < 2));
        }

        let lone = Vec::from_iter(runs.iter().map(|run| Run { len: 1, ..*run }));
        let ends = |it: &Number| (it.edges[0], it.edges[it.edges.len() - 1]);
        writer.fill("beyond", writer.end(), &lone, own, |step| {
            let first = step.constants("firsts", |it, _| ends(it).0);
            let last = step.constants("lasts", |it, _| ends(it).1);
            let slope = step.constants("slopes", |it, _| 1.0 / (ends(it).1 - ends(it).0));
            formulas::beyond(step.elements(x, |run| places[run.field]), first, last, slope)
        });
        runs.iter().for_each(|run| writer.count(run.origin..run.origin + run.len, false));
    }
}

/// What an exposure multiplies the answers by, given the `cell` of its field, of this `precision`.
pub(super) fn exposure(number: &Number, precision: Precision, cell: Expr) -> Expr {
    let fill = || Expr::from(number.fill);
    // The answer may be computed in a wider type, in which the field holds a rounded code.
    let uncoded = |x, code| formulas::uncoded(x, round(code, precision).into(), fill());
    formulas::filled(codes(number).into_iter().fold(cell, uncoded), fill())
}

/// The value at which a logarithm stops falling. [`formulas::ln`] takes no subnormal number.
fn log_floor(number: &Number) -> f64 {
    (Number::LOG_FLOOR * number.range[0]).max(f64::MIN_POSITIVE)
}

/// The values besides NaN that stand for a missing number, rising.
fn codes(number: &Number) -> Vec<f64> {
    let mut all = Vec::from_iter(number.reading.missing_numbers());
    all.sort_by(f64::total_cmp);
    all.dedup();
    all
}

/// The fields of a step have equally many codes.
fn code_constants(step: &mut Step) -> Vec<Expr> {
    let count = codes(step.runs[0].about).len();
    (0..count).map(|k| step.constants("codes", |it, _| codes(it)[k])).collect()
}

/// The fields of a step, with the fill in place of their codes. The step may have its `fill`
/// already.
fn uncoded(step: &mut Step, mut fill: Option<Expr>) -> Expr {
    code_constants(step).into_iter().fold(step.cells(), |x, code| {
        let fill = fill.get_or_insert_with(|| step.constants("fills", |it, _| it.fill));
        formulas::uncoded(x, code, fill.clone())
    })
}

/// The ends of one mark for each element of a step, whose place in its run picks `which`.
fn mark_constants(step: &mut Step, which: impl Fn(usize) -> usize) -> [Expr; 2] {
    let precision = step.precision;
    [(0, "lows"), (1, "highs")].map(|(end, plural)| {
        step.constants(plural, |it, i| precision.bounded(it.marks[which(i)][end]))
    })
}

/// Whether the features come out nearly the same when the field is an `f32`.
pub(super) fn fits_f32(number: &Number) -> bool {
    let [low, high] = number.range;
    let (size, single) = (low.abs().max(high.abs()), |value| round(value, Precision::F32));
    // Rounding `x` moves `s` by up to `ROUNDING (offset / unit + s)`, and a bin magnifies that.
    // It moves a logarithm by `ROUNDING`, which is as much as 1 more of offset would.
    let mut scale = number.scale;
    scale.offset = scale.offset.abs() + f64::from(number.logarithmic);
    let offset = scale.offset / scale.unit;
    let bin_fits = |edges: &[f64]| {
        ROUNDING * (offset + edges[0].abs()) / (edges[1] - edges[0]) <= ALLOWED_IN_BIN
    };
    let is_apart = |value: f64| {
        value.abs() < ORDINARY.end && !(single(low)..=single(high)).contains(&single(value))
    };
    scale_fits_f32(scale)
        && size < ORDINARY.end
        && (!number.logarithmic || ORDINARY.contains(&low))
        && (!number.is_exposure || ORDINARY.contains(&size))
        && codes(number).into_iter().all(|code| single(code) == code || is_apart(code))
        && number.marks.as_flattened().iter().all(|&end| end.abs() == f64::MAX || is_apart(end))
        && number.levels.iter().all(|level| level.abs() < HUGE)
        && number.edges.windows(2).all(bin_fits)
        && number.cycles.is_empty()
}

pub(super) fn domain(number: &Number, precision: Precision) -> Domain {
    let marks = number.marks.iter().map(|mark| mark.map(|end| precision.bounded(end)));
    let mut ranges = Vec::from_iter([number.range].into_iter().chain(marks));
    for code in codes(number) {
        let place = ranges.iter().position(|&[low, high]| (low..=high).contains(&code));
        match (place, number.flagged) {
            (None, true) => ranges.push([code; 2]),
            (Some(place), false) => {
                let ([low, high], [below, above]) = (ranges[place], precision.neighbours(code));
                let parts = [[low, below], [above, high]].into_iter();
                ranges.splice(place..=place, parts.filter(|[low, high]| low <= high));
            }
            _ => {}
        }
    }
    Domain { ranges, has_nan: number.flagged }
}

/// Of every 16 rows, the third has a marked value and the fourth none, where training had such.
pub(super) fn example(number: &Number, row: usize, rng: &mut StdRng) -> f64 {
    match (row % 16, number.marks.choose(rng)) {
        (2, Some(&[low, high])) => return number.fill.max(low).min(high),
        (3, _) if number.flagged => return f64::NAN,
        _ => {}
    }
    if let Some(&level) = number.levels.choose(rng) {
        return level;
    }
    let ([mut low, mut high], share) = (number.range, rng.random::<f64>());
    if number.reading.kind == Kind::Boolean {
        return if share < 0.5 { low } else { high };
    }
    if number.logarithmic {
        (low, high) = (low.ln(), high.ln());
    }
    if number.squashed {
        // Its range is that of its outliers.
        let (centre, reach) = (number.scale.offset, 2.0 * number.scale.unit);
        (low, high) = (low.max(centre - reach), high.min(centre + reach));
    }
    let value = low + share * (high - low);
    if number.logarithmic { value.exp() } else { value }
}

pub(super) fn about(number: &Number) -> String {
    let [low, high] = number.range.map(Exact);
    let mut text = match number.reading.kind {
        Kind::Boolean => "1 for true, 0 for false".into(),
        Kind::Date => format!("days since 1970-01-01 UTC, trained on {low} to {high}"),
        Kind::Time => format!("a time in days (06:00 is 0.25), trained on {low} to {high}"),
        _ => format!("trained on {low} to {high}"),
    };
    for &[low, high] in &number.marks {
        text += &match [low, high] {
            [f64::MIN, _] => format!(", or up to {}", Exact(high)),
            [_, f64::MAX] => format!(", or from {}", Exact(low)),
            _ => format!(", or {} to {}", Exact(low), Exact(high)),
        };
    }
    let codes = String::from_iter(codes(number).iter().map(|&it| format!(" or {}", Exact(it))));
    text += &match (number.flagged, codes.is_empty()) {
        (true, true) => ", or missing".into(),
        (true, false) => format!(", or missing as NaN{codes}"),
        (false, true) => String::new(),
        (false, false) => format!("; NaN{codes} is missing"),
    };
    if let Some(ceiling) = number.ceiling {
        text += &format!("; its trend stops at {}", Exact(ceiling));
    }
    if number.is_exposure {
        text += "; the answers are proportional to it";
    }
    text
}
