//! `--report`: one HTML page about a model, which needs no script, font or network.
//!
//! The numbers come from [`Insight`]. Each section turns some of them into the plain structs of
//! [`mod@page`], which one template lays out. Users' text never enters a plot: it stays in the HTML
//! around it, where it is escaped and can wrap.

mod axis;
mod classes;
mod effects;
mod fit;
mod headline;
mod importance;
mod page;
mod plot;
mod record;
mod regression;
mod words;
mod worst;

use std::path::Path;

use nn_data::Table;
use nn_model::description::Field;
use nn_model::insight::Insight;
use nn_model::{Message, Plan, Task, Trained};

use self::page::Page;
use crate::error::{Result, flag};
use crate::{paths, progress, show};

/// The most inputs whose effects are drawn.
const LEADING_INPUTS: usize = 6;
/// The most targets that have plots.
const PLOTTED_TARGETS: usize = 6;
/// The most rows drawn in one plot, and in all the plots of a section; the second bounds the page's
/// size.
const POINTS_IN_A_PLOT: usize = 2000;
const POINTS_IN_A_SECTION: usize = 4000;

/// Writes the page about a model that was just trained.
pub fn of_training(path: &Path, table: &Table, plan: &Plan, trained: &Trained) -> Result<()> {
    let insight = progress::during("scoring", || plan.insight(trained))?;
    write_about(path, &insight, &[plan.notes(), &trained.notes].concat(), table)
}

/// Writes the page, with the decisions and warnings in `notes`.
pub fn write(path: &Path, insight: &Insight, notes: &[nn_model::Note]) -> Result<()> {
    write_about(path, insight, notes, insight.table())
}

/// The notes may name the files of both the insight and `table`, which lose their folders.
fn write_about(
    path: &Path,
    insight: &Insight,
    notes: &[nn_model::Note],
    table: &Table,
) -> Result<()> {
    let files = [table, insight.table()].map(|table| table.header().file());
    let worded = |note: &nn_model::Note| {
        let shorten = |text: String, file| text.replace(file, &words::file(file));
        let text = files.into_iter().fold(note.finding.message(flag), shorten);
        Note { is_warning: note.is_warning, text: words::note(&text) }
    };
    let notes = Vec::from_iter(notes.iter().map(worded));
    let html = progress::during("reporting", || page(insight, &notes).map(|it| it.render()))?;
    paths::write_to(Some(path), |file| Ok(file.write_all(html.as_bytes())?))?;
    show::aside(format_args!("report: {}", path.display()));
    Ok(())
}

/// A finding, in the page's words.
pub struct Note {
    is_warning: bool,
    text: String,
}

fn page(insight: &Insight, notes: &[Note]) -> Result<Page> {
    let description = insight.model().description();
    let importance = insight.importance()?;
    let leading = importance::leading(&importance);
    let fit = fit::section(insight)?;
    // A lone input has nothing to be ranked against, and its fitted curve is its effect.
    let is_lone = description.schema.used_inputs().count() == 1;
    let effects =
        if is_lone && fit.is_some() { None } else { effects::section(insight, &leading)? };
    let sections = [
        fit,
        Some(match description.schema.task() {
            Task::Regression => regression::section(insight),
            Task::Classification => classes::section(insight),
        }),
        (!is_lone).then(|| importance::section(insight, &importance)),
        effects,
        Some(worst::section(insight, &leading)?),
        Some(record::training(&description.training)),
        Some(record::columns(description, notes)),
    ];
    Ok(Page {
        headline: headline::headline(insight, notes),
        sections: sections.into_iter().flatten().collect(),
    })
}

/// The field that an insight has named.
fn field<'a>(insight: &'a Insight, name: &str) -> Field<'a> {
    let mut fields = insight.model().description().schema.fields();
    fields.find(|field| field.name == name).expect("an insight names only its model's fields")
}

/// How many rows each of a section's `plots` may draw.
fn points_in_each(plots: usize) -> usize {
    POINTS_IN_A_PLOT.min(POINTS_IN_A_SECTION / plots.max(1))
}
