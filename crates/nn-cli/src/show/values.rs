//! The numbers inside a model: its weights, and what they make of one row.

use nn_core::Network;
use nn_core::ndarray::ArrayView1;
use nn_model::description::Description;
use nn_model::{Model, RowTrace};
use serde_json::{Value, json};

use super::merged;
use super::model::after_layers;
use super::numbers::{amount, datum, percent};
use super::page::{Page, name, row};
use crate::error::Result;

const DIGITS: usize = 4;

/// The description, with each member's layers, and on request their weights and a row's values.
pub fn model_json(model: &Model, with_weights: bool, trace: Option<RowTrace>) -> Result<Value> {
    let layer = |network: &Network<f64>, index| {
        let layer = network.layer(index);
        let (inputs, outputs) = layer.weights.dim();
        let mut about =
            json!({ "inputs": inputs, "outputs": outputs, "activation": layer.activation.name() });
        if with_weights {
            about["weights"] = layer.weights.rows().into_iter().map(|row| row.to_vec()).collect();
            about["bias"] = layer.bias.to_vec().into();
        }
        about
    };
    let member = |network: &Network<f64>| json!({ "layers": Value::from_iter((0..network.depth()).map(|at| layer(network, at))) });
    let description = model.description();
    let mut all = merged(
        json!({ "task": description.schema.task(), "parameters": model.parameters() }),
        json!(description),
    );
    all["features"] = description.schema.feature_names().into();
    all["members"] = model.members().cast()?.iter().map(member).collect();
    if let Some(trace) = trace {
        all["row"] = json!(trace);
    }
    Ok(all)
}

pub fn values(model: &Model, with_weights: bool, row: Option<RowTrace>) -> Result<()> {
    let (networks, mut page) = (model.members().cast()?, Page::new());
    if with_weights {
        weights(&mut page, model.description(), &networks);
    }
    if let Some(row) = row {
        trace(&mut page, model.description(), &networks, &row);
    }
    page.print()
}

/// A table for each layer, with a row for each input and a column for each unit.
fn weights(page: &mut Page, description: &Description, networks: &[Network<f64>]) {
    let features = description.schema.feature_names();
    let line = |label: String, values: ArrayView1<f64>| {
        Vec::from_iter([label].into_iter().chain(values.iter().map(|&it| amount(it, DIGITS))))
    };
    for (member, network) in networks.iter().enumerate() {
        for index in 0..network.depth() {
            let layer = network.layer(index);
            let units = (1..=layer.bias.len()).map(|unit| unit.to_string());
            let mut rows =
                vec![Vec::from_iter(["from \\ to unit".into()].into_iter().chain(units))];
            for (at, weights) in layer.weights.rows().into_iter().enumerate() {
                let from =
                    if index == 0 { name(&features[at]) } else { format!("unit {}", at + 1) };
                rows.push(line(from, weights));
            }
            rows.push(line("bias".into(), layer.bias));
            let (member, number) = (member + 1, index + 1);
            page.heading(&format!("Member {member}, layer {number} ({})", layer.activation));
            page.table("<>", &rows);
        }
    }
    page.heading(&format!("Blend ({})", description.activation));
    page.fact(11, "  weights", &list(&description.weights));
    page.fact(11, "  bias", &list(&description.bias));
}

fn trace(page: &mut Page, description: &Description, networks: &[Network<f64>], trace: &RowTrace) {
    let schema = &description.schema;
    page.heading(&format!("Features of the row on line {}", trace.line));
    let mut rows = vec![row!["feature", "value"]];
    let features = schema.feature_names().into_iter().zip(&trace.features);
    rows.extend(features.map(|(feature, &value)| row![name(&feature), datum(value, DIGITS)]));
    page.table("<>", &rows);

    for (member, (network, layers)) in networks.iter().zip(&trace.members).enumerate() {
        let (weight, inputs) = (datum(description.weights[member], 3), network.inputs());
        let (number, link) = (member + 1, after_layers(description.links[member]));
        page.heading(&format!("Member {number} (weight {weight}{link}; features 1 to {inputs})"));
        for (index, (layer, activation)) in layers.iter().zip(network.activations()).enumerate() {
            page.fact(23, &format!("  layer {} sums", index + 1), &list(&layer.sums));
            if index + 1 < layers.len() {
                page.fact(
                    23,
                    &format!("  layer {} {activation}", index + 1),
                    &list(&layer.outputs),
                );
            }
        }
    }
    page.heading("Blend");
    page.fact(23, "  weighted sums", &list(&trace.blend));

    page.heading(&format!("Answer (through {})", description.activation));
    let mut rows = vec![if trace.label.is_some() {
        row!["class", "probability", ""]
    } else {
        row!["target", "value"]
    }];
    for (index, &answer) in trace.answers.iter().enumerate() {
        rows.push(match schema.labels().map(|labels| &labels[index]) {
            Some(label) => {
                let mark = if trace.label.as_ref() == Some(label) { "chosen" } else { "" };
                row![name(label), percent(answer), mark]
            }
            None => row![name(&schema.targets[index].name), datum(answer, 6)],
        });
    }
    page.table("<><", &rows);
}

fn list(values: &[f64]) -> String {
    Vec::from_iter(values.iter().map(|&value| datum(value, DIGITS))).join(" ")
}
