//! How the answer moves with the leading inputs.

use ndarray::Array2;
use nn_model::description::{Decision, Encoder};
use nn_model::insight::{Effect, Grid, Insight};

use super::axis::{Axis, extent};
use super::classes::{MOST_LINES, pens};
use super::field;
use super::page::{Body, Figure, Section, Strip, Strips};
use super::plot::{Pen, plot};
use super::words::{self, count, name, percent, place_of, to_place};
use crate::error::Result;

/// Of several targets, each has a row of this many inputs.
const INPUTS_PER_TARGET: usize = 3;
const MOST_TARGETS: usize = 3;
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// What a figure's answers are, and which of them it draws. All inputs share one axis, so that a
/// weak effect looks weak.
struct Answers {
    title: String,
    axis: Axis,
    /// Targets or classes.
    outputs: Vec<usize>,
    pens: Vec<Pen>,
}

pub fn section(insight: &Insight, leading: &[&str]) -> Result<Option<Section>> {
    let description = insight.model().description();
    let targets = &description.schema.targets;
    let most = if targets.len() > 1 { INPUTS_PER_TARGET } else { leading.len() };
    let mut effects = Vec::new();
    for input in leading.iter().take(most) {
        effects.extend(insight.effects(input)?.into_iter().map(|effect| (*input, effect)));
    }
    let Some(rows) = effects.iter().map(|(_, effect)| effect.rows).min() else { return Ok(None) };
    let mut text = format!(
        "The mean answer when one input is set to each value and the others stay as they are, over \
         {}. This shows the model, and not cause and effect.",
        words::rows(insight, rows)
    );
    let mut figures = Vec::new();
    if let Some(labels) = description.schema.labels() {
        let (title, positive) = match description.decision {
            Decision::Threshold { positive, .. } => {
                (format!("probability of “{}”", name(&labels[positive])), Some(positive))
            }
            _ => ("probability".into(), None),
        };
        let drawn = |it: &Effect| positive.map_or_else(|| liveliest(&it.answers), |one| vec![one]);
        let shown =
            effects.iter().flat_map(|(_, it)| it.answers.select(ndarray::Axis(1), &drawn(it)));
        let axis = Axis::some_shares(shown);
        for (input, effect) in &effects {
            let (title, axis, outputs) = (title.clone(), axis.clone(), drawn(effect));
            let answers = Answers { title, axis, pens: pens(insight, &outputs), outputs };
            figures.push(figure(insight, input, effect, &answers));
        }
        if labels.len() > MOST_LINES {
            text += &format!(" Each plot has the {MOST_LINES} classes that move most.");
        }
    } else {
        for (index, target) in targets.iter().enumerate().take(MOST_TARGETS) {
            let all = effects.iter().flat_map(|(_, effect)| effect.answers.column(index));
            let (title, axis) =
                (format!("predicted {}", name(&target.name)), Axis::linear(all.copied()));
            let answers = Answers { title, axis, outputs: vec![index], pens: vec![Pen::nth(0)] };
            figures.extend(effects.iter().map(|(input, it)| figure(insight, input, it, &answers)));
        }
        if targets.len() > MOST_TARGETS {
            text += &format!(" Only the first {MOST_TARGETS} targets are drawn.");
        }
    }
    Ok(Some(Section { title: "How the answer moves", text, figures, ..Section::default() }))
}

/// The classes whose probabilities move most, in their own order.
pub fn liveliest(probabilities: &Array2<f64>) -> Vec<usize> {
    let span = |column: ndarray::ArrayView1<f64>| {
        let [least, greatest] = extent(column.iter().copied());
        greatest - least
    };
    let spans = Vec::from_iter(probabilities.columns().into_iter().map(span));
    let mut classes = Vec::from_iter(0..spans.len());
    classes.sort_by(|&a, &b| spans[b].total_cmp(&spans[a]));
    classes.truncate(MOST_LINES);
    classes.sort_unstable();
    classes
}

fn figure(insight: &Insight, input: &str, effect: &Effect, answers: &Answers) -> Figure {
    let caption = match (&effect.grid, field(insight, input).encoder) {
        (Grid::Levels(names), Encoder::Category(it)) if names.len() < it.levels.len() => {
            format!("The commonest {} of {} categories.", names.len(), count(it.levels.len()))
        }
        _ => String::new(),
    };
    let is_time = field(insight, input).kind() == nn_data::Kind::Time;
    let input = &*name(input);
    let lines = |x: Axis, values: &[f64]| {
        plot(&x, &answers.axis, |plot| {
            for (index, (&output, &pen)) in answers.outputs.iter().zip(&answers.pens).enumerate() {
                let column = effect.answers.column(output).to_vec();
                let points = Vec::from_iter(values.iter().copied().zip(column));
                match (answers.outputs.len(), points.len()) {
                    (_, ..=10) => {
                        plot.line(points.iter().copied(), pen);
                        plot.marks(points, pen);
                    }
                    (1, _) => plot.line(points, pen),
                    _ => plot.marked_line(&points, pen, index),
                }
            }
        })
    };
    let levels = |names: Vec<String>| strips(insight, names, effect, answers);
    let hours = Vec::from_iter((0..24).map(f64::from));
    let (title, body) = match &effect.grid {
        Grid::Numbers(values) if is_time => {
            (input.into(), lines(Axis::times(values.iter().copied()), values))
        }
        Grid::Numbers(values) => (input.into(), lines(Axis::fitting(values), values)),
        Grid::Dates(values) => (input.into(), lines(Axis::dates(values.iter().copied()), values)),
        Grid::Hours => (format!("{input}: hour"), lines(Axis::fitting(&hours), &hours)),
        Grid::Levels(names) => (input.into(), levels(names.iter().map(|it| name(it)).collect())),
        Grid::Weekdays => (format!("{input}: weekday"), levels(WEEKDAYS.map(String::from).into())),
    };
    let keys = answers.outputs.iter().zip(&answers.pens).filter(|_| answers.outputs.len() > 1);
    let legend = keys.map(|(&class, pen)| pen.key(name(&insight.labels()[class]))).collect();
    let (y_title, x_title) = match body {
        Body::Svg(_) => (answers.title.clone(), String::clone(&title)),
        _ => (String::new(), answers.title.clone()),
    };
    Figure { title, legend, y_title, body, x_title, caption, ..Figure::default() }
}

fn strips(insight: &Insight, names: Vec<String>, effect: &Effect, answers: &Answers) -> Body {
    let Answers { axis, outputs, pens, .. } = answers;
    let [first, last] = extent(axis.ticks.iter().map(|tick| tick.0));
    let strip = |(label, row): (String, ndarray::ArrayView1<f64>)| {
        let mark = |(&at, pen): (&usize, &Pen)| (Strips::place(axis, row[at]), pen.key(""));
        let value = match outputs[..] {
            [target] if insight.labels().is_empty() => {
                to_place(row[target], place_of(last - first) - 2)
            }
            [class] => percent(row[class]),
            _ => String::new(),
        };
        Strip {
            label,
            value,
            marks: outputs.iter().zip(pens).map(mark).collect(),
            ..Strip::default()
        }
    };
    Body::Strips(Strips::new(axis, 24, names.into_iter().zip(effect.answers.rows()).map(strip)))
}
