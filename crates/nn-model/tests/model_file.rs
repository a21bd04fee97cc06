//! The model file, against files built here from its documented layout.

use std::collections::HashMap;
use std::fs;

use nn_data::{Format, Reader, Table};
use nn_model::{Encoding, Members, Model, Precision, Result, Settings};
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};

fn table(text: &str) -> Table {
    Table::read(Reader::new(text.as_bytes(), "data", Format::Csv).unwrap()).unwrap()
}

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
    let settings = Settings { hidden, epochs, precision, ..Settings::new(["y"]) };
    Model::train(&table("x,y\n1,0.1\n2,0.7\n4,0.2\n"), &settings).unwrap()
}

/// Of linear members from `x` to `y`.
fn description(members: usize) -> Value {
    let layer = json!([{ "inputs": 1, "outputs": 1, "activation": "identity" }]);
    json!({
        "layout": { "format": "csv" },
        "inputs": [{ "name": "x", "encoding": "number", "offset": 10.0, "unit": 2.0 }],
        "targets": [{ "name": "y", "encoding": "number", "offset": 100.0, "unit": 4.0 }],
        "precision": "f64",
        "members": vec![layer; members],
        "training": trained(Precision::F64).description().training,
    })
}

/// A file whose members have these weights and biases, with a right checksum.
fn build(version: u64, description: &Value, members: &[[f64; 2]]) -> Vec<u8> {
    let network =
        |m| json!({ "name": format!("member{m}"), "widths": [1, 1], "activations": ["identity"] });
    let networks = Vec::from_iter((0..members.len()).map(network));
    let text = json!({ "networks": networks, "description": description }).to_string();
    // By name, a bias comes before its weights.
    let values = members.iter().flat_map(|&[weight, bias]| [bias, weight]);
    let data = Vec::from_iter(values.flat_map(f64::to_le_bytes));
    let checksum = crc32fast::hash(&[text.as_bytes(), &data].concat());
    let tensors = data.chunks(8).enumerate().map(|(index, bytes)| {
        let (part, shape) =
            if index % 2 == 1 { ("weights", vec![1, 1]) } else { ("bias", vec![1]) };
        let name = format!("member{}.layer0.{part}", index / 2);
        (name, TensorView::new(Dtype::F64, shape, bytes).unwrap())
    });
    let envelope = format!(
        r#"{{"kind":"model","version":{version},"checksum":{checksum},"contents":{text}}}"#
    );
    safetensors::serialize(tensors, Some(HashMap::from([("nn".into(), envelope)]))).unwrap()
}

#[test]
fn a_model_comes_back_as_it_was_saved() {
    for model in [Precision::F32, Precision::F64].map(trained) {
        assert_eq!(load(&save(&model)).unwrap(), model);
    }
}

#[test]
fn members_are_averaged_between_the_scalings() {
    let model = load(&build(1, &description(2), &[[1.0, 0.0], [2.0, 1.0]])).unwrap();
    // 14 is scaled to 2, the members give 2 and 5, and 3.5 is scaled to 114.
    assert_eq!(model.predict(&table("x\n14\n")).unwrap(), ndarray::array![[114.0]]);
}

#[test]
fn awkward_floats_keep_their_bits() {
    for value in [1.577_777_777_777_000_1, 1e-300, -0.0_f64] {
        let mut description = description(1);
        description["inputs"][0]["offset"] = json!(value);
        let model = load(&save(&load(&build(1, &description, &[[value; 2]])).unwrap())).unwrap();
        let (Members::F64(networks), Encoding::Number(scale)) =
            (model.members(), &model.description().inputs[0].encoding)
        else {
            panic!("{model:?}")
        };
        let read = [networks[0].parameters().values()[0], scale.offset];
        assert_eq!(read.map(f64::to_bits), [value.to_bits(); 2]);
    }
}

#[test]
fn any_cut_or_flipped_bit_is_detected() {
    let bytes = save(&trained(Precision::F32));
    for at in 0..bytes.len() {
        assert!(load(&bytes[..at]).is_err(), "cut at {at}");
        for bit in 0..8 {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << bit;
            assert!(load(&flipped).is_err(), "bit {bit} of byte {at}");
        }
    }
}

#[test]
fn an_absurd_file_is_refused_with_the_item_at_fault() {
    let message = |version, description: &Value, weight| {
        load(&build(version, description, &[[weight, 0.0]])).unwrap_err().to_string()
    };
    assert!(message(2, &json!("anything"), 1.0).contains("format version 2"));
    assert!(message(1, &description(1), f64::NAN).contains("not finite"));
    let layer = |n: u32, m: u32| json!({ "inputs": n, "outputs": m, "activation": "relu" });
    for (item, value, expected) in [
        ("/members/0/0/activation", json!("gelu"), "gelu"),
        ("/members/0/0/outputs", json!(0), "widths 1 and 0"),
        ("/members/0/0/outputs", json!(u32::MAX), "4294967295"),
        ("/members/0", json!([layer(1, u32::MAX), layer(u32::MAX, 1)]), "[4294967295, 1]"),
        ("/members", json!([]), "no layers"),
        ("/members", json!([[layer(1, 1)], []]), "member 1"),
        ("/inputs", json!([]), "layer 0"),
        ("/targets", json!([]), "targets"),
        ("/targets/0", json!({ "name": "y", "encoding": "classes", "labels": [] }), "`y`"),
        ("/inputs/0/unit", json!(0), "`x`"),
        ("/precision", json!("f32"), "member0.layer0.weights"),
        (
            "/layout",
            json!({ "format": "text", "inputs": 0, "outputs": 1, "lines": true }),
            "layout",
        ),
    ] {
        let mut description = description(1);
        *description.pointer_mut(item).unwrap() = value;
        let message = message(1, &description, 1.0);
        assert!(message.contains(expected), "{item}: {message}");
    }
}
