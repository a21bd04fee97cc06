//! Scaling, features and the blend, against plain loops that follow docs/model-file.md.

use ndarray::Array2;
use nn_data::{Format, Reader, Samples, Table};
use nn_model::description::Decoding;
use nn_model::{Members, Model, Precision, Settings};
use serde_json::{Value, json};

use crate::{auto, brief, mixed, names, plain, read, train};

#[test]
fn a_table_of_several_tiles_is_standardised_as_plain_loops_do() {
    let (rows, columns) = (8300, 19);
    let cell =
        |(row, column): (usize, usize)| (row * (column + 3) % 101 * (column + 1)) as f64 + 1e6;
    let inputs = Array2::from_shape_fn((rows, columns), cell);
    let targets = Array2::from_shape_fn((rows, 1), |(row, _)| (row % 97) as f64 - 40.0);
    let mut file = Vec::new();
    Samples { inputs: inputs.clone(), targets }.write_csv(&mut file).unwrap();
    let table = Table::read(Reader::new(&file[..], "data", Format::Csv).unwrap()).unwrap();
    let (hidden, precision) = (Some(Vec::new()), Some(Precision::F64));
    let settings = Settings { hidden, precision, epochs: Some(1), ..plain() };
    let model = Model::train(&table, &settings).unwrap();

    let (Members::F64(networks), Decoding::Number(target)) =
        (model.members(), &model.description().schema.targets[0].decoding)
    else {
        panic!("{model:?}")
    };
    let layer = networks[0].layer(0);
    let mut sums = vec![layer.bias[0]; rows];
    for (column, weight) in inputs.columns().into_iter().zip(layer.weights) {
        let mean = column.sum() / rows as f64;
        let deviation = (column.mapv(|x| (x - mean).powi(2)).sum() / rows as f64).sqrt();
        sums.iter_mut().zip(column).for_each(|(sum, x)| *sum += weight * (x - mean) / deviation);
    }
    for (predicted, sum) in model.predict(&table).unwrap().into_iter().zip(sums) {
        // A mean near 1e6 is rounded to 1e-10.
        assert!((predicted - (sum * target.unit + target.offset)).abs() < 1e-8);
    }
}

/// New rows for [`mixed`]: each cell as typed, and as the number that it stands for.
const ROWS: [[(&str, f64); 6]; 4] = {
    const NO: f64 = f64::NAN;
    [
        [
            ("0.2", 0.2),
            ("0.5", 0.5),
            ("1", 1.0),
            ("2021-01-01 06:00", 18_628.25),
            ("true", 1.0),
            ("red", NO),
        ],
        [
            ("-3", -3.0),
            ("", NO),
            ("1e9", 1e9),
            ("2021-12-31 23:15", 18_992.968_75),
            ("no", 0.0),
            ("", NO),
        ],
        [("2.5", 2.5), ("9", 9.0), ("-40", -40.0), ("1969-12-30", -2.0), ("1", 1.0), ("mauve", NO)],
        [("NA", NO), ("-1", -1.0), ("", NO), ("", NO), ("", NO), ("Blue", NO)],
    ]
};

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect()
}

fn naive_features(description: &Value, row: &[(&str, f64)]) -> Vec<f64> {
    let (mut features, mut bins) = (Vec::new(), Vec::new());
    for (input, &(text, value)) in description["inputs"].as_array().unwrap().iter().zip(row) {
        if input["encoding"] == "category" {
            let levels = input["levels"].as_array().unwrap();
            features.extend(levels.iter().map(|it| f64::from(it["name"] == text.to_lowercase())));
            continue;
        }
        let field = |name: &str| input[name].as_f64().unwrap();
        let marks = input["marks"].as_array().into_iter().flatten().map(numbers);
        let marks = Vec::from_iter(marks.map(|mark| mark[0] <= value && value <= mark[1]));
        let x = if value.is_nan() || marks.contains(&true) { field("fill") } else { value };
        let mut s = (x - field("offset")) / field("unit");
        if input["squashed"] == true {
            s = s.clamp(-1e6, 1e6);
            s /= (1.0 + s * s / 9.0).sqrt();
        }
        features.push(s);
        if input["flagged"] == true {
            features.push(value.is_nan().into());
        }
        features.extend(marks.into_iter().map(f64::from));
        for cycle in input["cycles"].as_array().unwrap() {
            let (days, parts) = match cycle.as_str().unwrap() {
                "day" => (1.0, 24),
                "week" => (7.0, 7),
                _ => (365.2425, 12),
            };
            for k in 0..parts {
                let n = f64::from(parts);
                let distance = (n * (x / days).rem_euclid(1.0) - f64::from(k)).abs();
                features.push((1.0 - distance.min(n - distance)).max(0.0));
            }
        }
        let edges = numbers(&input["edges"]);
        for pair in edges.windows(2) {
            let (first, last) = (edges[0], edges[edges.len() - 1]);
            let beyond = (s - s.clamp(first, last)) / (last - first);
            bins.push(((s - pair[0]) / (pair[1] - pair[0])).clamp(0.0, 1.0) + beyond);
        }
    }
    [features, bins].concat()
}

fn naive_answer(model: &Model, row: &[(&str, f64)]) -> Vec<f64> {
    let description = json!(model.description());
    let (features, mut sums) = (naive_features(&description, row), numbers(&description["bias"]));
    let networks = model.members().cast::<f64>().unwrap();
    for (network, weight) in networks.iter().zip(numbers(&description["weights"])) {
        let mut x = features[..network.inputs()].to_vec();
        for (index, activation) in network.activations().iter().enumerate() {
            let layer = network.layer(index);
            let unit = |j: usize| {
                let z = (0..x.len()).fold(layer.bias[j], |z, i| z + x[i] * layer.weights[[i, j]]);
                match activation.name() {
                    "identity" => z,
                    "relu" => z.max(0.0),
                    "silu" => z / (1.0 + (-z).exp()),
                    other => panic!("no recipe here uses {other}"),
                }
            };
            x = (0..layer.bias.len()).map(unit).collect();
        }
        sums.iter_mut().zip(x).for_each(|(sum, output)| *sum += weight * output);
    }
    let Some(unit) = description["targets"][0]["unit"].as_f64() else {
        let odds_against = |own: &f64| sums.iter().map(|sum| (sum - own).exp()).sum::<f64>();
        return sums.iter().map(|sum| odds_against(sum).recip()).collect();
    };
    vec![sums[0] * unit + description["targets"][0]["offset"].as_f64().unwrap()]
}

#[test]
fn predictions_follow_the_documented_formulas() {
    let table = mixed(300, 0);
    let lines = ROWS.map(|row| row.map(|cell| cell.0).join(",")).join("\n");
    let new = read(&format!("a,gappy,wild,when,flag,colour\n{lines}\n"));
    let mut seen = String::new();
    for (target, other) in [("y", "kind"), ("kind", "y")] {
        // Single precision has 7 digits, and sums of some hundred terms lose two or three.
        for (precision, tolerance) in [(Precision::F64, 1e-9), (Precision::F32, 1e-4)] {
            for recipe in [Settings { epochs: Some(8), ..auto() }, brief(plain())] {
                let settings = Settings {
                    targets: names(&[target]),
                    ignore: names(&[other]),
                    precision: Some(precision),
                    bins: Some(6),
                    ..recipe
                };
                let model = train(&table, &settings);
                for (answer, row) in model.predict(&new).unwrap().rows().into_iter().zip(&ROWS) {
                    let expected = naive_answer(&model, row);
                    assert_eq!(answer.len(), expected.len());
                    for (found, expected) in answer.iter().zip(expected) {
                        let is_close =
                            (found - expected).abs() < tolerance * expected.abs().max(1.0);
                        assert!(is_close, "{found} against {expected} for {row:?}");
                    }
                }
                seen += &json!(model.description().schema).to_string();
            }
        }
    }
    for part in [
        r#""squashed":true"#,
        r#""flagged":true"#,
        r#"["day","week","year"]"#,
        r#""edges":[-"#,
        r#""marks":[["#,
    ] {
        assert!(seen.contains(part), "no model had {part}");
    }
}
