//! The fitted curve or the decision regions over the data, for one or two inputs.

use ndarray::Array2;
use nn_data::Kind;
use nn_model::Result;
use nn_model::insight::{Case, Curve, Fit, Insight, Outcome, Surface, Value};
use plotters::style::{Color, RGBColor};

use super::axis::{Axis, extent};
use super::classes::{MOST_LINES, pens};
use super::effects::liveliest;
use super::page::{Figure, Key, Section, Size};
use super::plot::{Pen, Plot, Point, plot};
use super::words::{self, name, place_of, to_place};
use super::{PLOTTED_TARGETS, points_in_each, regression, schema_input};

const MOST_CURVES: usize = 9;
/// A winding one takes a few hundred kilobytes.
const MOST_SURFACES: usize = 3;
/// Steps of viridis, whose lightness rises evenly.
const BANDS: [RGBColor; 7] = [
    RGBColor(68, 1, 84),
    RGBColor(68, 57, 131),
    RGBColor(49, 104, 142),
    RGBColor(33, 145, 140),
    RGBColor(53, 183, 121),
    RGBColor(144, 215, 67),
    RGBColor(253, 231, 37),
];
const OTHER_CLASSES: RGBColor = RGBColor(170, 176, 184);

pub fn section(insight: &Insight) -> Result<Option<Section>> {
    let Some(fit) = insight.fit()? else { return Ok(None) };
    let all_targets = insight.model().description().schema.targets.len();
    let most = if matches!(fit, Fit::Surface(_)) { MOST_SURFACES } else { PLOTTED_TARGETS };
    let (targets, has_classes) = (all_targets.min(most), !insight.labels().is_empty());
    let mut figures = Vec::new();
    let (cases, meaning) = match &fit {
        Fit::Curves(curves) => {
            let cases = insight.sample(points_in_each(targets));
            for curve in curves.iter().take(MOST_CURVES / targets) {
                let rows = rows_along(insight, curve, &cases)?;
                let x = axis(insight, &curve.input, &curve.values);
                let level = curve.level.as_ref();
                let title = level.map(|(input, level)| format!("{}: {}", name(input), name(level)));
                figures.extend((0..targets).map(|target| Figure {
                    title: title.clone().unwrap_or_default(),
                    x_title: name(&curve.input),
                    ..match has_classes {
                        true => probabilities(insight, curve, &x, &rows),
                        false => amounts(insight, (curves, &cases), curve, &x, &rows, target),
                    }
                }));
            }
            let meaning = match has_classes {
                true => "Lines are the model's probabilities, and the marks under them are",
                false => "Lines are the model's answers, and dots are",
            };
            (cases.len(), meaning)
        }
        Fit::Surface(surface) => {
            let cases = insight.sample(points_in_each(2 * targets));
            let [across, up] = [0, 1].map(|input| numbers(insight, &surface.inputs[input], &cases));
            let rows = Vec::from_iter(across?.into_iter().zip(up?).zip(&cases));
            let [x, y] = [0, 1].map(|at| axis(insight, &surface.inputs[at], &surface.values[at]));
            figures.extend((0..targets).map(|target| Figure {
                x_title: name(&surface.inputs[0]),
                y_title: name(&surface.inputs[1]),
                ..match &surface.classes {
                    Some(classes) => regions(insight, surface, classes, [&x, &y], &rows),
                    None => bands(insight, surface, target, [&x, &y], &rows),
                }
            }));
            let meaning = match has_classes {
                true => {
                    "The background is the class that the model answers, and marks are the truth in"
                }
                false => "The background is the model's answer, and dots are the truth in",
            };
            (cases.len(), meaning)
        }
    };
    if figures.len() <= 2 {
        figures.iter_mut().for_each(|figure| figure.size = Size::Large);
    }
    let mut text = format!("{meaning} {}.", words::rows(insight, cases));
    if matches!(&fit, Fit::Curves(curves) if curves.len() > MOST_CURVES / targets) {
        text += " Only the commonest categories are drawn.";
    }
    if targets < all_targets {
        text += &format!(" Only the first {targets} targets are drawn.");
    }
    Ok(Some(Section { title: "The model over the data", text, figures, ..Section::default() }))
}

fn axis(insight: &Insight, input: &str, values: &[f64]) -> Axis {
    match schema_input(insight, input).kind() {
        Some(Kind::Date) => Axis::dates(values.iter().copied()),
        Some(Kind::Time) => Axis::times(values.iter().copied()),
        Some(Kind::Boolean) => Axis::counts(values.iter().copied()),
        _ => Axis::linear(values.iter().copied()),
    }
}

fn numbers(insight: &Insight, input: &str, cases: &[Case]) -> Result<Vec<f64>> {
    let number = |value| if let Value::Number(number) = value { number } else { f64::NAN };
    Ok(insight.values(input, cases)?.into_iter().map(number).collect())
}

/// Those of `cases` that have the curve's level, each with its place along the curve.
fn rows_along<'a>(
    insight: &Insight,
    curve: &Curve,
    cases: &'a [Case],
) -> Result<Vec<(f64, &'a Case)>> {
    let rows = numbers(insight, &curve.input, cases)?.into_iter().zip(cases);
    let Some((input, level)) = &curve.level else { return Ok(rows.collect()) };
    let (levels, level) = (insight.values(input, cases)?, Value::Name(level.clone()));
    Ok(rows.zip(levels).filter(|(_, own)| *own == level).map(|(row, _)| row).collect())
}

fn class(case: &Case) -> usize {
    let Outcome::Class { actual, .. } = case.outcome else {
        unreachable!("the task is classification")
    };
    actual
}

fn line(curve: &Curve, output: usize) -> Vec<Point> {
    curve.values.iter().copied().zip(curve.answers.column(output).iter().copied()).collect()
}

/// The scale holds all the curves and cases, so that the levels of a category compare.
fn amounts(
    insight: &Insight,
    (curves, cases): (&[Curve], &[Case]),
    curve: &Curve,
    x: &Axis,
    rows: &[(f64, &Case)],
    target: usize,
) -> Figure {
    let truth = |case| regression::pair(case, target).0;
    let answers = curves.iter().flat_map(|curve| curve.answers.column(target)).copied();
    let body = plot(x, &Axis::linear(answers.chain(cases.iter().map(truth))), |plot| {
        plot.scatter(rows.iter().map(|&(x, case)| (x, truth(case))), Pen::nth(0), rows.len());
        plot.line(line(curve, target), Pen::nth(1));
    });
    let y_title = name(&insight.model().description().schema.targets[target].name);
    Figure { y_title, body, ..Figure::default() }
}

/// Each class's rows lie in a lane of their own, under the curves.
fn probabilities(insight: &Insight, curve: &Curve, x: &Axis, rows: &[(f64, &Case)]) -> Figure {
    let classes = liveliest(&curve.answers);
    let (pens, lane) = (pens(insight, &classes), |index: usize| -0.09 - 0.06 * index as f64);
    let body = plot(x, &Axis::shares().reaching(lane(classes.len())), |plot| {
        for (index, (&own, &pen)) in classes.iter().zip(&pens).enumerate() {
            plot.marked_line(&line(curve, own), pen, index);
            let members = rows.iter().filter(|(_, case)| class(case) == own);
            plot.scatter(members.map(|&(x, _)| (x, lane(index))), pen, rows.len());
        }
    });
    let caption = match curve.answers.ncols() {
        ..=MOST_LINES => String::new(),
        _ => format!("The {MOST_LINES} classes that move most."),
    };
    let legend = keys(insight, &classes, &pens);
    Figure { legend, y_title: "probability".into(), body, caption, ..Figure::default() }
}

fn keys(insight: &Insight, classes: &[usize], pens: &[Pen]) -> Vec<Key> {
    classes.iter().zip(pens).map(|(&class, pen)| pen.key(name(&insight.labels()[class]))).collect()
}

fn regions(
    insight: &Insight,
    surface: &Surface,
    answered: &Array2<usize>,
    [x, y]: [&Axis; 2],
    rows: &[(Point, &Case)],
) -> Figure {
    let mut counts = vec![0_usize; insight.labels().len()];
    rows.iter().for_each(|(_, case)| counts[class(case)] += 1);
    let mut classes = Vec::from_iter(0..counts.len());
    classes.sort_by_key(|&class| std::cmp::Reverse(counts[class]));
    classes.truncate(Pen::DISTINCT);
    classes.sort_unstable();
    let (pens, other) = (pens(insight, &classes), Pen::round(OTHER_CLASSES));
    let pen = |class: usize| classes.binary_search(&class).map_or(other, |place| pens[place]);
    let body = plot(x, y, |plot| {
        background(plot, surface, |a, b| pen(answered[[a, b]]).colour, 0.2);
        for &(point, case) in rows {
            plot.scatter([point], pen(class(case)), rows.len().min(599));
        }
    });
    let mut legend = keys(insight, &classes, &pens);
    legend.extend((classes.len() < counts.len()).then(|| other.key("other classes")));
    Figure { legend, body, ..Figure::default() }
}

fn bands(
    insight: &Insight,
    surface: &Surface,
    target: usize,
    [x, y]: [&Axis; 2],
    rows: &[(Point, &Case)],
) -> Figure {
    let truth = |case| regression::pair(case, target).0;
    let answers = surface.answers.index_axis(ndarray::Axis(2), target);
    let [least, greatest] = match extent(rows.iter().map(|&(_, case)| truth(case))) {
        [least, greatest] if least < greatest => [least, greatest],
        [only, _] => extent(answers.iter().copied().chain([only])),
    };
    let width = greatest / BANDS.len() as f64 - least / BANDS.len() as f64;
    let colour = |value: f64| BANDS[(((value - least) / width) as usize).min(BANDS.len() - 1)];
    let body = plot(x, y, |plot| {
        background(plot, surface, |a, b| colour(answers[[a, b]]), 0.85);
        rows.iter().for_each(|&(point, case)| plot.bead(point, colour(truth(case))));
    });
    let edge = |band: usize| to_place(least + width * band as f64, place_of(width) - 1);
    let key = |(band, &colour)| {
        let label = match band {
            0 if width == 0.0 => format!("always {}", words::cell(least, Kind::Number)),
            0 => format!("below {}", edge(1)),
            _ => format!("from {}", edge(band)),
        };
        Pen::square(colour).key(label)
    };
    let legend = BANDS.iter().enumerate().take(if width == 0.0 { 1 } else { BANDS.len() }).map(key);
    let title = name(&insight.model().description().schema.targets[target].name);
    Figure { title, legend: legend.collect(), body, ..Figure::default() }
}

/// Colours the cell around each point of the surface, with one rectangle for a run of like cells.
fn background(
    plot: &mut Plot,
    surface: &Surface,
    colour: impl Fn(usize, usize) -> RGBColor,
    opacity: f64,
) {
    let [across, up] = &surface.values;
    let edge = |values: &[f64], at: usize| {
        values[at.saturating_sub(1)] / 2.0 + values[at.min(values.len() - 1)] / 2.0
    };
    for a in 0..across.len() {
        let (colours, mut b) = (Vec::from_iter((0..up.len()).map(|b| colour(a, b))), 0);
        for run in colours.chunk_by(|one, other| one == other) {
            let corners =
                [(edge(across, a), edge(up, b + run.len())), (edge(across, a + 1), edge(up, b))];
            plot.rectangle(corners, run[0].mix(opacity));
            b += run.len();
        }
    }
}
