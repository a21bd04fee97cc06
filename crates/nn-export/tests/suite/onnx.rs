//! Exported ONNX, in ONNX Runtime.

use std::fs;
use std::process::Command;

use nn_data::Kind;
use nn_export::Language;
use nn_model::description::Encoder;
use serde_json::{Map, Value, json};

use crate::cases::CASES;
use crate::{Case, succeed};

/// Numbers, with `null` for a missing one, and names, some with a stray space.
fn columns(case: &Case) -> Map<String, Value> {
    let (table, mut columns) = (case.table(), Map::new());
    for field in case.model.description().schema.fields() {
        let column = table.header().find(&field.input.name).unwrap();
        let cells = match field.encoder {
            Encoder::Number(number) => {
                // The graph knows the codes for missing by itself.
                let mut reading = number.reading.clone();
                reading.missing.retain(|_| reading.kind != Kind::Number);
                json!(*table.values(column, &reading).unwrap().values)
            }
            Encoder::Category(category) => {
                let labels = if field.is_word() {
                    table.words(column)
                } else {
                    table.labels_as_typed(column)
                };
                // A graph does not find the level 117 by the value of `0117`.
                let labels = labels.renamed(|name| {
                    let is_level = category.levels.iter().any(|level| level.name == name);
                    let bare = name.strip_prefix('0').filter(|it| it.parse::<u32>().is_ok());
                    Some(bare.filter(|_| !is_level).unwrap_or(name).into())
                });
                let padded = |row: usize| {
                    let (before, after) = [("", ""), (" ", ""), ("", " ")][row % 3];
                    labels.get(row).map(|name| format!("{before}{name}{after}")).unwrap_or_default()
                };
                (0..table.rows()).map(padded).collect()
            }
        };
        columns.insert(field.name.into(), cells);
    }
    columns
}

#[test]
#[ignore = "needs Python with onnx and onnxruntime; .ci/run runs it"]
fn onnx_runtime_agrees_with_the_models() {
    let folder = tempfile::tempdir().unwrap();
    let jobs = CASES.iter().enumerate().map(|(index, case)| {
        let path = folder.path().join(format!("m{index}.onnx"));
        fs::write(&path, case.export(Language::Onnx, "2-temp.v1", false).bytes).unwrap();
        json!({ "path": path, "columns": columns(case), "width": case.tolerances().len() })
    });
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/run_onnx.py");
    let printed = succeed(Command::new("python3").arg(script), &Value::from_iter(jobs).to_string());
    let answers: Vec<Vec<Vec<Value>>> = serde_json::from_str(&printed).unwrap();
    assert_eq!(answers.len(), CASES.len());
    for (case, rows) in CASES.iter().zip(answers) {
        let separator = if case.is_csv() { ',' } else { ' ' };
        let cell = |value: &Value| match value.as_str() {
            Some(label) => nn_model::text::cell(label, separator),
            None => value.to_string(),
        };
        let line = |row: &Vec<_>| Vec::from_iter(row.iter().map(cell)).join(&separator.to_string());
        case.assert_agrees(&Vec::from_iter(rows.iter().map(line)).join("\n"));
    }
}
