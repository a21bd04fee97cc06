//! What `nn inspect` prints: a model's columns, networks and history.

use std::path::Path;

use nn_core::Network;
use nn_model::Model;
use nn_model::description::{Description, Link, Run};

use super::columns;
use super::numbers::{amount, count, counted, datum};
use super::page::{Page, name, row};
use super::score::held_out_scores;
use super::summary::{MARGIN, epochs, file, joined, outline};
use crate::error::Result;

/// About how many epochs stand for a run's history.
const EPOCHS_SHOWN: usize = 6;

pub fn model(model: &Model, path: &Path) -> Result<()> {
    let (description, mut page) = (model.description(), Page::new());
    let record = &description.training;
    page.fact(MARGIN, "file", &file(path));
    outline(&mut page, model);
    let (rows, recipe, seed) = (counted(record.all_rows(), "row"), record.recipe, record.seed);
    page.fact(MARGIN, "trained", &format!("on {rows} by the {recipe} recipe, with seed {seed}"));
    page.fact(MARGIN, "held out", record.split.as_deref().unwrap_or("nothing"));
    if let Some(evaluation) = &record.held_out {
        held_out_scores(&mut page, model, evaluation);
    }
    page.heading("Columns");
    let heads = vec![row!["name", "taken as", "in training"]];
    page.table("<", &[heads, columns(description, name)].concat());
    networks(&mut page, description, &model.members().cast()?);
    runs(&mut page, &record.runs);
    history(&mut page, &record.runs[0]);
    page.print()
}

fn networks(page: &mut Page, description: &Description, networks: &[Network<f64>]) {
    let members =
        networks.iter().zip(&description.links).map(|(it, &link)| layers(it) + after_layers(link));
    let members = Vec::from_iter(members.zip(&description.weights));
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

/// What a member's `link` does to its last layer, in words that follow those about the member.
pub fn after_layers(link: Link) -> &'static str {
    match link {
        Link::Identity => "",
        Link::Log { .. } => ", through exp",
        Link::Logit => ", through sigmoid",
    }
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
