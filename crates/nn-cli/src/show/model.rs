//! What `nn inspect` prints: a model's columns, networks and history.

use std::path::Path;

use jiff::Timestamp;
use nn_core::Network;
use nn_data::Kind;
use nn_model::{
    Category, Cycle, Decision, Decoding, Description, Encoding, Model, Number, Result, Run, Unused,
};

use super::numbers::{amount, count, counted, datum};
use super::page::{Page, name, quoted, row};
use super::summary::{MARGIN, epochs, file, joined, outline, score};

/// About how many epochs stand for a run's history.
const EPOCHS_SHOWN: usize = 6;
const LABELS_SHOWN: usize = 5;

pub fn model(model: &Model, path: &Path) -> Result<()> {
    let (description, mut page) = (model.description(), Page::new());
    let record = &description.training;
    page.fact(MARGIN, "file", &file(path));
    outline(&mut page, model);
    let (rows, recipe, seed) = (counted(record.rows, "row"), record.recipe, record.seed);
    page.fact(MARGIN, "trained", &format!("on {rows} by the {recipe} recipe, with seed {seed}"));
    page.fact(MARGIN, "held out", record.split.as_deref().unwrap_or("nothing"));
    if let Some(evaluation) = &record.held_out {
        score(&mut page, "held-out score", model, evaluation);
    }
    columns(&mut page, description);
    networks(&mut page, description, &model.members().cast()?);
    runs(&mut page, &record.runs);
    history(&mut page, &record.runs[0]);
    page.print()
}

fn columns(page: &mut Page, description: &Description) {
    let mut rows = vec![row!["name", "role", "taken as"]];
    for target in &description.schema.targets {
        let how = match &target.decoding {
            Decoding::Number(_) => "a number".into(),
            Decoding::Constant { value } => format!("always {}", datum(*value, 6)),
            Decoding::Classes { labels } => {
                let rule = match description.decision {
                    Decision::Likeliest => String::new(),
                    Decision::Balanced => "; answered as if equally common".into(),
                    Decision::Threshold { positive, threshold } => {
                        format!("; {} above p = {}", quoted(&labels[positive]), datum(threshold, 3))
                    }
                };
                format!("classes: {}{rule}", listed(labels.iter()))
            }
        };
        rows.push(row![name(&target.name), "target", how]);
    }
    for input in &description.schema.inputs {
        let how = match &input.encoding {
            Encoding::Number(number) => as_number(number),
            Encoding::Category(category) => as_category(category),
            Encoding::Unused { reason: Unused::Ignored } => "left out by a flag".into(),
            Encoding::Unused { reason: Unused::Constant } => "constant".into(),
            Encoding::Unused { reason: Unused::Identifier } => "an identifier".into(),
            Encoding::Unused { reason: Unused::FreeText } => "free text".into(),
        };
        rows.push(row![name(&input.name), if input.is_used() { "input" } else { "unused" }, how]);
    }
    page.heading("Columns");
    page.table("<", &rows);
}

fn as_number(number: &Number) -> String {
    let [least, most] = number.range;
    let digits = (4..17).find(|&digits| datum(least, digits) != datum(most, digits)).unwrap_or(4);
    let value = |value: f64| match Timestamp::from_second((value * 86_400.0) as i64) {
        Ok(date) if number.reading.kind == Kind::Date => date.strftime("%F").to_string(),
        _ if number.reading.kind == Kind::Time => super::numbers::time_of_day(value),
        _ => datum(value, digits),
    };
    let mut parts = vec![match number.reading.kind {
        Kind::Boolean => "true or false".into(),
        Kind::Date => format!("a date, {} to {}", value(least), value(most)),
        Kind::Time => format!("a time, {} to {}", value(least), value(most)),
        _ => format!("a number, {} to {}", value(least), value(most)),
    }];
    parts.extend(treatments(number, value));
    parts.join("; ")
}

/// What is done to a column of numbers besides scaling, with its values spelled by `spell`.
pub fn treatments(number: &Number, spell: impl Fn(f64) -> String) -> impl Iterator<Item = String> {
    let cycles = number.cycles.iter().map(|cycle| match cycle {
        Cycle::Day => "hour".into(),
        Cycle::Week => "weekday".into(),
        Cycle::Year => "season".into(),
    });
    cycles
        .chain(number.squashed.then(|| "far values drawn in".into()))
        .chain((number.edges.len() > 1).then(|| counted(number.edges.len() - 1, "bin")))
        .chain(number.flagged.then(|| format!("gaps flagged, filled with {}", spell(number.fill))))
}

fn as_category(category: &Category) -> String {
    let names = category.levels[category.has_missing.into()..].iter().map(|level| &level.name);
    let missing = if category.has_missing { "; gaps flagged" } else { "" };
    let rare = if category.has_rare { "; rare ones pooled" } else { "" };
    format!("categories: {}{missing}{rare}", listed(names))
}

fn listed<'a>(mut labels: impl Iterator<Item = &'a String>) -> String {
    let first = Vec::from_iter(labels.by_ref().take(LABELS_SHOWN).map(|it| name(it))).join(", ");
    match labels.count() {
        0 => first,
        rest => format!("{first} and {} more", count(rest)),
    }
}

fn networks(page: &mut Page, description: &Description, networks: &[Network<f64>]) {
    let members = Vec::from_iter(networks.iter().map(layers).zip(&description.weights));
    let (mut rows, mut first) =
        (vec![row!["members", "weight each", "parameters each", "layers"]], 1);
    for alike in members.chunk_by(|a, b| a == b) {
        let (last, (layers, weight)) = (first + alike.len() - 1, &alike[0]);
        let members = if last > first { format!("{first}-{last}") } else { first.to_string() };
        let size = count(networks[first - 1].parameters().values().len());
        rows.push(row![members, datum(**weight, 3), size, layers]);
        first = last + 1;
    }
    page.heading(&format!("Networks (output activation: {})", description.activation));
    page.table("<>><", &rows);
}

/// As in `8 → 64 relu → 1`. The last layer has no activation of its own.
fn layers(network: &Network<f64>) -> String {
    let hidden = network.widths()[1..network.depth()].iter().zip(network.activations());
    let hidden = hidden.map(|(width, activation)| format!("{width} {activation} → "));
    format!("{} → {}{}", network.inputs(), String::from_iter(hidden), network.outputs())
}

fn runs(page: &mut Page, runs: &[Run]) {
    let mut rows = vec![row!["kind", "hidden", "weight", "held-out loss", "optimizer", "epochs"]];
    for run in runs {
        let hidden = if run.hidden.is_empty() { "none".into() } else { joined(&run.hidden, ",") };
        let weight = if run.weight == 0.0 { "dropped".into() } else { datum(run.weight, 3) };
        let loss = run.held_out_loss.map_or("-".into(), |loss| amount(loss, 4));
        let rate =
            run.learning_rate.map_or(String::new(), |rate| format!(" at {}", datum(rate, 3)));
        let optimizer = format!("{}{rate}", run.optimizer);
        rows.push(row![run.name, hidden, weight, loss, optimizer, count(run.epochs)]);
    }
    page.heading("Kinds of network tried");
    page.table("<<>><>", &rows);
}

fn history(page: &mut Page, run: &Run) {
    let has_validation = run.history.iter().any(|epoch| epoch.validation_loss.is_some());
    let mut rows =
        vec![row!["epoch", "training", if has_validation { "held-out" } else { "" }, ""]];
    let stride = run.history.len().div_ceil(EPOCHS_SHOWN - 1).max(1);
    for (index, epoch) in run.history.iter().enumerate() {
        let is_kept = epoch.epoch == run.kept_epoch;
        if index == 0 || (index + 1) % stride == 0 || is_kept || epoch.epoch == run.epochs {
            let held_out = epoch.validation_loss.map_or(String::new(), |loss| amount(loss, 4));
            let mark = if is_kept { "kept" } else { "" };
            rows.push(row![count(epoch.epoch), amount(epoch.loss, 4), held_out, mark]);
        }
    }
    page.heading(&format!(
        "History of one {} network ({} loss): {}",
        run.name,
        run.loss,
        epochs(run)
    ));
    page.table(">>><", &rows);
}
