//! The answers along one input, over its rows.

use nn_model::insight::{Case, Curve, Insight, Value};

use super::{MOST_CURVES, axis, class, keys, numbers};
use crate::error::Result;
use crate::report::axis::Axis;
use crate::report::classes::{MOST_LINES, pens};
use crate::report::effects::liveliest;
use crate::report::page::Figure;
use crate::report::plot::{Pen, Point, plot};
use crate::report::regression;
use crate::report::words::name;

/// One for each of the first curves and each of this many `targets`.
pub fn figures(
    insight: &Insight,
    curves: &[Curve],
    cases: &[Case],
    targets: usize,
) -> Result<Vec<Figure>> {
    let (mut figures, has_classes) = (Vec::new(), !insight.labels().is_empty());
    for curve in curves.iter().take(MOST_CURVES / targets) {
        let rows = rows_along(insight, curve, cases)?;
        let x = axis(insight, &curve.input, &curve.values);
        let level = curve.level.as_ref();
        let title = level.map(|(input, level)| format!("{}: {}", name(input), name(level)));
        figures.extend((0..targets).map(|target| Figure {
            title: title.clone().unwrap_or_default(),
            x_title: name(&curve.input),
            ..match has_classes {
                true => probabilities(insight, curve, &x, &rows),
                false => amounts(insight, (curves, cases), curve, &x, &rows, target),
            }
        }));
    }
    Ok(figures)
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
