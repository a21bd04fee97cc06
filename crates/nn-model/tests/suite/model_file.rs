//! The model file, against files built here from its documented layout.

use std::collections::HashMap;
use std::fs;

use nn_data::Reader;
use nn_model::description::Encoding;
use nn_model::{AnswerOptions, LabelOptions, Members, Method, Model, Precision, Result, Settings};
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};

use crate::{auto, brief, mixed, names, plain, read, table, train};

fn save(model: &Model) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    model.save(folder.path().join("m.nn")).unwrap();
    fs::read(folder.path().join("m.nn")).unwrap()
}

fn load(bytes: &[u8]) -> Result<Model> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Model::load(&file)
}

fn trained(precision: Precision) -> Model {
    let (hidden, epochs, precision) = (Some(vec![2]), Some(1), Some(precision));
    let settings = Settings { hidden, epochs, precision, ..plain() };
    train(&read("x,y\n1,0.1\n2,0.7\n4,0.2\n"), &settings)
}

/// Of linear members from `x` to `y`.
fn description(members: usize) -> Value {
    json!({
        "layout": { "format": "csv" },
        "inputs": [{
            "name": "x", "encoding": "number", "reading": { "kind": "number" }, "range": [0, 20],
            "fill": 10, "offset": 10, "unit": 2, "flagged": false, "squashed": false,
            "cycles": [], "edges": [],
        }],
        "targets": [{
            "name": "y", "encoding": "number", "reading": { "kind": "number" },
            "offset": 100, "unit": 4,
        }],
        "precision": "f64",
        "weights": vec![0.5; members],
        "bias": [0.25],
        "activation": "identity",
        "guess": [100],
        "decision": { "rule": "likeliest" },
        "intervals": null,
        "training": trained(Precision::F64).description().training,
    })
}

/// The contents of a file with that description.
fn contents(members: usize) -> Value {
    let network =
        |m| json!({ "name": format!("member{m}"), "widths": [1, 1], "activations": ["identity"] });
    let networks = Vec::from_iter((0..members).map(network));
    json!({ "networks": networks, "description": description(members) })
}

/// A file with a right checksum. Each tensor is a name, a shape and bytes, in order of name.
fn container(
    version: u64,
    contents: &Value,
    dtype: Dtype,
    tensors: &[(String, Vec<usize>, Vec<u8>)],
) -> Vec<u8> {
    let text = contents.to_string();
    let summed = text.bytes().chain(tensors.iter().flat_map(|(.., bytes)| bytes.clone()));
    let checksum = crc32fast::hash(&Vec::from_iter(summed));
    let envelope = format!(
        r#"{{"kind":"model","version":{version},"checksum":{checksum},"contents":{text}}}"#
    );
    let views = (tensors.iter())
        .map(|(name, shape, bytes)| (name, TensorView::new(dtype, shape.clone(), bytes).unwrap()));
    safetensors::serialize(views, Some(HashMap::from([("nn".into(), envelope)]))).unwrap()
}

/// A file whose linear members have these weights and biases.
fn build(version: u64, contents: &Value, members: &[[f64; 2]]) -> Vec<u8> {
    let tensors = members.iter().enumerate().flat_map(|(member, &[weight, bias])| {
        [("bias", vec![1], bias), ("weights", vec![1, 1], weight)].map(|(part, shape, value)| {
            (format!("member{member}.layer0.{part}"), shape, value.to_le_bytes().into())
        })
    });
    container(version, contents, Dtype::F64, &Vec::from_iter(tensors))
}

#[test]
fn a_model_of_each_recipe_comes_back_as_it_was_saved() {
    let table = mixed(120, 1);
    let numbers = Settings { ignore: names(&["kind"]), ..brief(auto()) };
    let classes = Settings { targets: names(&["kind"]), ignore: names(&["y"]), ..numbers.clone() };
    for settings in [
        Settings { targets: names(&["flag"]), ..classes.clone() },
        Settings { targets: names(&["y", "a", "same"]), ..numbers.clone() },
        Settings { optimizer: Some(Method::LevenbergMarquardt), ..numbers.clone() },
        Settings { precision: Some(Precision::F64), ..brief(plain()) },
        brief(plain()),
        numbers,
        classes,
    ] {
        let model = train(&table, &settings);
        let bytes = save(&model);
        let loaded = load(&bytes).unwrap();
        assert!(loaded == model && save(&loaded) == bytes, "{settings:?}");
    }
}

#[test]
fn members_are_blended_between_the_scalings() {
    let model = load(&build(1, &contents(2), &[[1.0, 0.0], [2.0, 1.0]])).unwrap();
    // 14 is scaled to 2, the members give 2 and 5, and 0.25 + 3.5 is scaled to 115.
    assert_eq!(model.predict(&read("x\n14\n")).unwrap(), ndarray::array![[115.0]]);
}

#[test]
fn awkward_floats_keep_their_bits() {
    for value in [1.577_777_777_777_000_1, 1e-300, -0.0_f64] {
        let mut contents = contents(1);
        contents["description"]["inputs"][0]["offset"] = json!(value);
        let model = load(&save(&load(&build(1, &contents, &[[value; 2]])).unwrap())).unwrap();
        let (Members::F64(networks), Encoding::Number(number)) =
            (model.members(), &model.description().schema.inputs[0].encoding)
        else {
            panic!("{model:?}")
        };
        let read = [networks[0].parameters().values()[0], number.scale.offset];
        assert_eq!(read.map(f64::to_bits), [value.to_bits(); 2]);
    }
}

#[test]
fn any_cut_or_flipped_bit_is_detected() {
    let bytes = save(&trained(Precision::F32));
    for at in 0..bytes.len() {
        assert!(load(&bytes[..at]).is_err(), "cut at {at}");
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(load(&flipped).is_err(), "byte {at}");
    }
}

#[test]
fn an_absurd_file_is_refused_with_the_item_at_fault() {
    let message = |version, contents: &Value, weight| {
        load(&build(version, contents, &[[weight, 0.0]])).unwrap_err().to_string()
    };
    assert!(message(3, &json!("anything"), 1.0).contains("format version 3"));
    assert!(message(1, &contents(1), f64::NAN).contains("not finite"));
    let classes = json!({ "name": "y", "reading": {}, "encoding": "classes", "labels": [] });
    let text = json!({ "format": "text", "inputs": 0, "outputs": 1, "lines": true });
    for (item, value, expected) in [
        ("/networks/0/activations/0", json!("gelu"), "gelu"),
        ("/networks/0/activations/0", json!("tanh"), "member 0"),
        ("/networks/0/widths/1", json!(0), "[1, 0]"),
        ("/networks/0/widths/1", json!(u32::MAX), "4294967295"),
        ("/networks", json!([]), "members"),
        ("/description/weights", json!([1, 1]), "members"),
        ("/description/activation", json!("gelu"), "gelu"),
        ("/description/activation", json!("softmax"), "outputs"),
        ("/description/bias", json!([]), "outputs"),
        ("/description/guess", json!([]), "guess"),
        ("/description/inputs", json!([]), "member 0"),
        ("/description/targets", json!([]), "outputs"),
        ("/description/targets/0", classes, "`y`"),
        ("/description/targets/0/name", json!("x"), "`x`"),
        ("/description/inputs/0/unit", json!(0), "`x`"),
        ("/description/inputs/0/range", json!([1, 0]), "`x`"),
        ("/description/inputs/0/edges", json!([1, 1, 2]), "`x`"),
        (
            "/description/decision",
            json!({ "rule": "threshold", "positive": 0, "threshold": 0.5 }),
            "threshold",
        ),
        ("/description/precision", json!("f32"), "member0.layer0.weights"),
        ("/description/layout", text, "layout"),
        ("/description/training/runs", json!([]), "training record"),
    ] {
        let mut contents = contents(1);
        *contents.pointer_mut(item).unwrap() = value;
        let message = message(1, &contents, 1.0);
        assert!(message.contains(expected), "{item}: {message}");
    }
}

/// The place of each value within `value`; of a list of numbers, only the first.
fn places(value: &Value, place: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), it)).collect(),
        Value::Array(items) => {
            let count = if items.first().is_some_and(Value::is_number) { 1 } else { items.len() };
            items.iter().take(count).enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        _ => Vec::new(),
    };
    let below = children.iter().flat_map(|(key, it)| places(it, &format!("{place}/{key}")));
    below.chain([place.into()]).collect()
}

/// What `value` might be changed to, and still be of its type.
fn damaged(value: &Value) -> Vec<Value> {
    let all = match value {
        Value::Number(_) => json!([0, 2, -1.5, 1e-320, 1e308, u64::MAX]),
        Value::Bool(truth) => json!([!truth]),
        Value::String(_) => json!(["", "x", "category", "date", "boolean", "sigmoid", "balanced"]),
        Value::Array(items) => {
            json!([[], items.get(1..), items.get(..1), ([&items[..]; 2].concat())])
        }
        _ => json!([null]),
    };
    all.as_array().unwrap().clone()
}

#[test]
fn a_damaged_description_with_a_right_checksum_never_panics() {
    let rows = table("x,colour,y,kind", 24, 0, |i, dice| {
        let x = if i == 0 { String::new() } else { dice.uniform().to_string() };
        format!("{x},{},{},{}", ["red", "blue", ""][i % 3], dice.normal(), ["p", "q"][i % 2])
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    let (mut refused, mut used) = (0, 0);
    for target in ["y", "kind"] {
        let settings = Settings {
            targets: names(&[target]),
            hidden: Some(vec![2]),
            bins: Some(3),
            validation: Some(nn_model::Validation::Share(0.5)),
            ..brief(plain())
        };
        let model = train(&rows, &settings);
        let (whole, network) =
            (json!(model.description()), &model.members().cast::<f32>().unwrap()[0]);
        for place in places(&whole, "") {
            for value in damaged(whole.pointer(&place).unwrap()) {
                let mut description = whole.clone();
                *description.pointer_mut(&place).unwrap() = value;
                // Unlike `save`, this does not wait for the disk.
                fs::write(&file, sealed(network, &description)).unwrap();
                let Ok(model) = Model::load(&file) else {
                    refused += 1;
                    continue;
                };
                used += 1;
                use_in_every_way(model, &rows);
            }
        }
    }
    assert!(refused > 100 && used > 100, "{refused} refused, {used} used");
}

/// A file of this one member, with a right checksum.
fn sealed(network: &nn_core::Network<f32>, description: &Value) -> Vec<u8> {
    let activations = Vec::from_iter(network.activations().iter().map(|it| it.name()));
    let entry =
        json!({ "name": "member0", "widths": network.widths(), "activations": activations });
    let mut tensors = Vec::new();
    for index in 0..network.depth() {
        let layer = network.layer(index);
        for (part, values) in
            [("bias", layer.bias.into_dyn()), ("weights", layer.weights.into_dyn())]
        {
            let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
            tensors.push((format!("member0.layer{index}.{part}"), values.shape().into(), bytes));
        }
    }
    container(1, &json!({ "networks": [entry], "description": description }), Dtype::F32, &tensors)
}

/// Any of these may fail, but none may panic.
fn use_in_every_way(mut model: Model, table: &nn_data::Table) {
    let is_classes = model.description().schema.labels().is_some();
    let _ = (model.predict(table), model.evaluate(table));
    let _ = model.choose_labels(&LabelOptions { balance: true, ..LabelOptions::default() });
    let (probabilities, interval) = (is_classes, (!is_classes).then_some(0.5));
    let how = AnswerOptions { probabilities, interval, ..AnswerOptions::default() };
    if let Ok(rows) =
        Reader::new(&b"x,colour,y,kind\n9,red,1,p\n,,,\n"[..], "new", model.input_options())
    {
        let _ = model.answer(rows, Vec::new(), &how);
    }
    let start = Some(model.into());
    let _ =
        Model::train(table, &brief(Settings { start, threads: Some(1), ..Settings::default() }));
}
