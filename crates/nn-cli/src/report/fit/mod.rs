//! The fitted curve or the decision regions over the data, for one or two inputs.

mod curves;
mod surface;

use nn_data::Kind;
use nn_model::insight::{Case, Fit, Insight, Outcome, Value};

use super::axis::Axis;
use super::page::{Key, Section, Size};
use super::plot::Pen;
use super::words::{self, name};
use super::{PLOTTED_TARGETS, field, points_in_each};
use crate::error::Result;

const MOST_CURVES: usize = 9;
/// A winding one takes a few hundred kilobytes.
const MOST_SURFACES: usize = 3;

pub fn section(insight: &Insight) -> Result<Option<Section>> {
    let Some(fit) = insight.fit()? else { return Ok(None) };
    let all_targets = insight.model().description().schema.targets.len();
    let is_surface = matches!(fit, Fit::Surface(_));
    let most = if is_surface { MOST_SURFACES } else { PLOTTED_TARGETS };
    let (targets, has_classes) = (all_targets.min(most), !insight.labels().is_empty());
    let cases = insight.sample(points_in_each(if is_surface { 2 * targets } else { targets }));
    let mut figures = match &fit {
        Fit::Curves(all) => curves::figures(insight, all, &cases, targets)?,
        Fit::Surface(surface) => surface::figures(insight, surface, &cases, targets)?,
    };
    let meaning = match (is_surface, has_classes) {
        (false, true) => "Lines are the model's probabilities, and the marks under them are",
        (false, false) => "Lines are the model's answers, and dots are",
        (true, true) => {
            "The background is the class that the model answers, and marks are the truth in"
        }
        (true, false) => "The background is the model's answer, and dots are the truth in",
    };
    if figures.len() <= 2 {
        figures.iter_mut().for_each(|figure| figure.size = Size::Large);
    }
    let mut text = format!("{meaning} {}.", words::rows(insight, cases.len()));
    if matches!(&fit, Fit::Curves(curves) if curves.len() > MOST_CURVES / targets) {
        text += " Only the commonest categories are drawn.";
    }
    if targets < all_targets {
        text += &format!(" Only the first {targets} targets are drawn.");
    }
    Ok(Some(Section { title: "The model over the data", text, figures, ..Section::default() }))
}

fn axis(insight: &Insight, input: &str, values: &[f64]) -> Axis {
    match field(insight, input).kind() {
        Kind::Date => Axis::dates(values.iter().copied()),
        Kind::Time => Axis::times(values.iter().copied()),
        Kind::Boolean => Axis::counts(values.iter().copied()),
        _ => Axis::linear(values.iter().copied()),
    }
}

fn numbers(insight: &Insight, input: &str, cases: &[Case]) -> Result<Vec<f64>> {
    let number = |value| if let Value::Number(number) = value { number } else { f64::NAN };
    Ok(insight.values(input, cases)?.into_iter().map(number).collect())
}

fn class(case: &Case) -> usize {
    let Outcome::Class { actual, .. } = case.outcome else {
        unreachable!("the task is classification")
    };
    actual
}

fn keys(insight: &Insight, classes: &[usize], pens: &[Pen]) -> Vec<Key> {
    classes.iter().zip(pens).map(|(&class, pen)| pen.key(name(&insight.labels()[class]))).collect()
}
