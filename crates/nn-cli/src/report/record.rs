//! What the model's file records: how it was trained, and how each column is used.

use nn_model::description::{Description, Run, Training};

use super::Note;
use super::axis::Axis;
use super::page::{Column, Figure, Section, Table};
use super::plot::{Pen, Point, guide_key, plot};
use super::words::{count, counted, name, percent};
use crate::show;

const MOST_NOTES: usize = 100;

pub fn training(training: &Training) -> Section {
    let rows = counted(training.all_rows(), "row");
    let mut text =
        format!("The {} recipe, on {rows}, with seed {}.", training.recipe, training.seed);
    if let Some(split) = &training.split {
        text += &format!(" Held out: {split}.");
    }
    let (kept, dropped): (Vec<_>, Vec<_>) = training.runs.iter().partition(|run| run.weight > 0.0);
    let total: f64 = kept.iter().map(|run| run.weight).sum();
    if kept.len() > 1 {
        text +=
            " The model blends these kinds of network; each plot is of its kind's first member.";
    }
    if !dropped.is_empty() {
        let names = Vec::from_iter(dropped.iter().map(|run| name(&run.name)));
        text += &format!(" Tried and dropped: {}.", names.join(", "));
    }
    let figures = kept.iter().map(|run| curves(run, (kept.len() > 1).then(|| run.weight / total)));
    Section { title: "Training", text, figures: figures.collect(), ..Section::default() }
}

fn curves(run: &Run, share: Option<f64>) -> Figure {
    let trained = run.history.iter().map(|it| (it.epoch as f64, it.loss));
    let held = run.history.iter().filter_map(|it| Some((it.epoch as f64, it.validation_loss?)));
    let series: [Vec<Point>; 2] = [trained.collect(), held.collect()];
    let (all, kept) = (series.concat(), run.kept_epoch as f64);
    let x = Axis::counts(all.iter().map(|point| point.0).chain([kept]));
    let y = Axis::losses(&Vec::from_iter(all.iter().map(|point| point.1)));
    let mut legend = Vec::new();
    let body = plot(&x, &y, |plot| {
        let [(_, bottom), (_, top)] = plot.corners();
        plot.guide((kept, bottom), (kept, top));
        for (index, (points, label)) in series.iter().zip(["training", "held out"]).enumerate() {
            if !points.is_empty() {
                plot.marked_line(points, Pen::nth(index), index);
                legend.push(Pen::nth(index).key(label));
            }
        }
    });
    legend.push(guide_key(format!("kept: epoch {}", count(run.kept_epoch))));
    let layers = match &run.hidden[..] {
        [] => "No hidden layer".into(),
        widths => format!("Hidden layers {}", show::joined(widths, ", ")),
    };
    let mut caption = format!("{layers}; {}, {}.", run.optimizer, show::epochs(run));
    if run.dropout > 0.0 {
        caption += " Dropout raises the training loss.";
    }
    let share = share.map(|share| format!(", {} of the blend", percent(share)));
    let scale = if y.is_logarithmic() { ", logarithmic" } else { "" };
    Figure {
        title: name(&run.name) + &share.unwrap_or_default(),
        legend,
        y_title: format!("loss ({}{scale})", run.loss),
        body,
        x_title: "epoch".into(),
        caption,
        ..Figure::default()
    }
}

pub fn columns(description: &Description, notes: &[Note]) -> Section {
    let schema = &description.schema;
    let used = schema.used_inputs().count();
    let mut text = format!("The model reads {}", counted(used, "column"));
    if used < schema.inputs.len() {
        text += &format!(" and leaves out {}", count(schema.inputs.len() - used));
    }
    let rows = show::columns(description, name);
    let heads = ["Column", "Taken as", "In training"].map(Column::text).into();
    let line = |it: &Note| String::from(if it.is_warning { "warning: " } else { "" }) + &it.text;
    let mut listed = Vec::from_iter(notes.iter().take(MOST_NOTES).map(line));
    listed.extend(
        (notes.len() > MOST_NOTES).then(|| format!("and {} more", notes.len() - MOST_NOTES)),
    );
    Section {
        title: "Columns",
        text: text + ".",
        table: Some(Table::folded("column", heads, rows.into_iter())),
        notes: listed,
        ..Section::default()
    }
}
