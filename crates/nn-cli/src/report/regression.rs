//! Predicted against actual, and the errors.

use nn_model::insight::{Case, Insight, Outcome};
use nn_model::{Score, TargetScore};
use nn_stats::Summary;
use plotters::style::Color;

use super::axis::Axis;
use super::page::{Column, Figure, Section, Table};
use super::plot::{Pen, Point, plot};
use super::words::{self, counted, name, number, score};
use super::{PLOTTED_TARGETS, points_in_each};

pub fn section(insight: &Insight) -> Section {
    let Score::Numbers { targets, .. } = &insight.evaluation().score else {
        unreachable!("the task is regression")
    };
    let plotted = &targets[..targets.len().min(PLOTTED_TARGETS)];
    let cases = insight.sample(points_in_each(2 * plotted.len()));
    let mut text = format!(
        "The plots show {}. An error is the answer minus the truth, and is 0 on the dashed lines.",
        words::rows(insight, cases.len())
    );
    if plotted.len() < targets.len() {
        text += &format!(" Only the first {PLOTTED_TARGETS} targets are drawn.");
    }
    let all = &insight.model().description().schema.targets;
    let figures = plotted.iter().filter_map(|target| {
        let index = all.iter().position(|it| it.name == target.name)?;
        let pairs =
            Vec::from_iter(cases.iter().map(|case| pair(case, index)).filter(|it| !it.0.is_nan()));
        (!pairs.is_empty()).then(|| figures(&name(&target.name), &pairs))
    });
    Section {
        title: "How close the answers are",
        text,
        figures: figures.flatten().collect(),
        table: (targets.len() > 1).then(|| table(targets)),
        ..Section::default()
    }
}

/// A target's true value, which is NaN for a blank, and the answer.
pub fn pair(case: &Case, target: usize) -> Point {
    let Outcome::Numbers { actual, predicted, .. } = &case.outcome else {
        unreachable!("the task is regression")
    };
    (actual[target], predicted[target])
}

fn figures(target: &str, pairs: &[Point]) -> [Figure; 3] {
    let pen = Pen::nth(0);
    let both = Axis::linear(pairs.iter().flat_map(|&(actual, predicted)| [actual, predicted]));
    let agreement = plot(&both, &both, |plot| {
        plot.scatter(pairs.iter().copied(), pen, pairs.len());
        let [low, high] = plot.corners();
        plot.guide(low, high);
    });
    let errors = Vec::from_iter(pairs.iter().map(|(actual, predicted)| predicted - actual));
    let answers = pairs.iter().map(|pair| pair.1);
    let balanced = Axis::linear(errors.iter().flat_map(|&error| [error, -error]));
    let residuals = plot(&Axis::linear(answers.clone()), &balanced, |plot| {
        plot.scatter(answers.zip(errors.iter().copied()), pen, pairs.len());
        let [(left, _), (right, _)] = plot.corners();
        plot.guide((left, 0.0), (right, 0.0));
    });
    [
        Figure {
            title: "Predicted against actual".into(),
            y_title: "predicted".into(),
            body: agreement,
            x_title: format!("actual {target}"),
            ..Figure::default()
        },
        Figure {
            title: "Residuals".into(),
            y_title: "error".into(),
            body: residuals,
            x_title: format!("predicted {target}"),
            ..Figure::default()
        },
        histogram(target, &errors),
    ]
}

/// Centred on 0. It reaches somewhat past 99% of the errors, so that a stray cannot flatten it.
fn histogram(target: &str, errors: &[f64]) -> Figure {
    let sizes = Summary::from_iter(errors.iter().map(|error| error.abs()));
    let (usual, largest) = sizes.quantile(0.99).zip(sizes.max()).expect("there are rows");
    let reach = [largest.min(1.5 * usual), largest].into_iter().find(|reach| reach.is_normal());
    let side = (errors.len().isqrt() / 2).clamp(2, 15);
    let width = reach.unwrap_or(1.0) / side as f64;
    let mut counts = vec![0; 2 * side + 1];
    for bin in errors.iter().map(|error| (error / width).round()) {
        if bin.abs() <= side as f64 {
            counts[(bin + side as f64) as usize] += 1;
        }
    }
    let at = |bin: f64| (bin - side as f64) * width;
    let x = Axis::linear([at(-0.5), at(counts.len() as f64 - 0.5)]);
    let y = Axis::counts(counts.iter().map(|&count| count as f64).chain([0.0]));
    let body = plot(&x, &y, |plot| {
        for (bin, &count) in counts.iter().enumerate() {
            let corners = [(at(bin as f64 - 0.44), count as f64), (at(bin as f64 + 0.44), 0.0)];
            plot.rectangle(corners, Pen::nth(0).colour.mix(0.7));
        }
        let [(_, bottom), (_, top)] = plot.corners();
        plot.guide((0.0, bottom), (0.0, top));
    });
    let caption = match errors.len() - counts.iter().sum::<usize>() {
        0 => String::new(),
        beyond => format!("Beyond the plot: {}.", counted(beyond, "row")),
    };
    Figure {
        title: "Spread of the errors".into(),
        y_title: "rows".into(),
        body,
        x_title: format!("error in {target}"),
        caption,
        ..Figure::default()
    }
}

fn table(targets: &[TargetScore]) -> Table {
    let row = |it: &TargetScore| {
        let [rmse, guessing, mae, largest] =
            [it.rmse, it.baseline_rmse, it.mae, it.max_error].map(number);
        vec![name(&it.name), rmse, guessing, score(it.r2), mae, largest]
    };
    let columns = vec![
        Column::text("Target"),
        Column::number("RMSE"),
        Column::number("Guessing"),
        Column::number("R²"),
        Column::number("MAE").extra(),
        Column::number("Largest error").extra(),
    ];
    Table::folded("target", columns, targets.iter().map(row))
}
