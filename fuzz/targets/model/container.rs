//! A whole file around any contents, as docs/model-file.md lays it out.

use std::collections::{BTreeMap, HashMap};

use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde_json::{Value, json};

/// A larger tensor is left out, which the loader must notice before it allocates one.
const MOST_VALUES: usize = 1 << 12;

/// The contents of a whole file.
pub fn contents(file: &[u8]) -> Option<Value> {
    let (_, header) = SafeTensors::read_metadata(file).ok()?;
    let envelope: Value = header.metadata().as_ref()?.get("nn")?.parse().ok()?;
    envelope.get("contents").cloned()
}

/// `None` unless `contents` is JSON.
pub fn around(contents: &[u8]) -> Option<Vec<u8>> {
    let contents: Value = serde_json::from_slice(contents).ok()?;
    let description = &contents["description"];
    let kind = match (description.is_null(), contents["checkpoints"].is_null()) {
        (false, _) => "model",
        (true, true) => "network",
        (true, false) => "checkpoint",
    };
    let dtype = if description["precision"] == "f64" { Dtype::F64 } else { Dtype::F32 };
    let mut tensors = BTreeMap::new();
    let mut add = |name: String, shape: Vec<usize>, dtype| {
        let count = shape.iter().fold(1, |count, &size| size.saturating_mul(count));
        if count <= MOST_VALUES {
            let values = (0..count).map(|index| (index % 7) as f32 / 4.0 - 0.5);
            let bytes: Vec<u8> = match dtype {
                Dtype::F32 => values.flat_map(f32::to_le_bytes).collect(),
                _ => values.flat_map(|value| f64::from(value).to_le_bytes()).collect(),
            };
            tensors.insert(name, (dtype, shape, bytes));
        }
    };

    let networks = contents["networks"].as_array().into_iter().flatten();
    let networks = networks.map(|entry| (entry["name"].as_str().unwrap_or_default(), entry));
    let checkpoint = &contents["checkpoints"]["checkpoint"];
    let stages = [("checkpoint.last", checkpoint), ("checkpoint.best", checkpoint)];
    for (name, entry) in networks.chain(stages) {
        for (layer, pair) in counts(&entry["widths"]).windows(2).enumerate() {
            add(format!("{name}.layer{layer}.weights"), pair.to_vec(), dtype);
            add(format!("{name}.layer{layer}.bias"), vec![pair[1]], dtype);
        }
    }
    let lists = ["losses", "validation_losses", "numbers", "values"];
    for (list, length) in lists.into_iter().zip(counts(&checkpoint["lengths"])) {
        let dtype = if list == "values" { dtype } else { Dtype::F64 };
        add(format!("checkpoint.{list}"), vec![length], dtype);
    }

    let mut hasher = crc32fast::Hasher::new();
    hasher.update(contents.to_string().as_bytes());
    tensors.values().for_each(|(.., bytes)| hasher.update(bytes));
    let checksum = hasher.finalize();
    let envelope = json!({"kind": kind, "version": 1, "checksum": checksum, "contents": contents});
    let views = tensors.iter().map(|(name, (dtype, shape, bytes))| {
        (name, TensorView::new(*dtype, shape.clone(), bytes).unwrap())
    });
    safetensors::serialize(views, Some(HashMap::from([("nn".into(), envelope.to_string())]))).ok()
}

fn counts(list: &Value) -> Vec<usize> {
    serde_json::from_value(list.clone()).unwrap_or_default()
}
