//! The answers over two inputs, as the ground under their rows.

use ndarray::Array2;
use nn_data::Kind;
use nn_model::insight::{Case, Insight, Surface};
use plotters::style::{Color, RGBColor};

use super::{axis, class, keys, numbers};
use crate::error::Result;
use crate::report::axis::{Axis, extent};
use crate::report::classes::pens;
use crate::report::page::Figure;
use crate::report::plot::{Pen, Plot, Point, plot};
use crate::report::regression;
use crate::report::words::{self, name, place_of, to_place};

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

/// One for each of this many `targets`.
pub fn figures(
    insight: &Insight,
    surface: &Surface,
    cases: &[Case],
    targets: usize,
) -> Result<Vec<Figure>> {
    let [across, up] = [0, 1].map(|input| numbers(insight, &surface.inputs[input], cases));
    let rows = Vec::from_iter(across?.into_iter().zip(up?).zip(cases));
    let [x, y] = [0, 1].map(|at| axis(insight, &surface.inputs[at], &surface.values[at]));
    let figure = |target| Figure {
        x_title: name(&surface.inputs[0]),
        y_title: name(&surface.inputs[1]),
        ..match &surface.classes {
            Some(classes) => regions(insight, surface, classes, [&x, &y], &rows),
            None => bands(insight, surface, target, [&x, &y], &rows),
        }
    };
    Ok((0..targets).map(figure).collect())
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
        let filled = rows.iter().filter(|(_, case)| !truth(case).is_nan());
        filled.for_each(|&(point, case)| plot.bead(point, colour(truth(case))));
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
