//! Files of format version 1, and what they answer. Every later release must pass these tests, so
//! nothing in the folder `format1` is ever changed or made anew.
//!
//! The models were trained on synthetic rows like those in `rows.csv`, or for `SET_NAME.nn` `SET.csv`. Each
//! `NAME.csv` holds the answers that `NAME.nn` gave to those. Instruction sets round differently,
//! hence the tolerances.

use std::path::{Path, PathBuf};

use nn_core::ndarray::{Array2, array};
use nn_core::{Activation, Arrays, Checkpoint, Network, Trainer};
use nn_data::{Options, Reader};
use nn_model::{AnswerOptions, Model};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/format1").join(name)
}

#[track_caller]
fn assert_answers(name: &str, how: AnswerOptions, tolerance: f64) {
    let model = Model::load(path(&format!("{name}.nn"))).unwrap();
    let options = Options { keep_empty_rows: true, ..Options::default() };
    let rows = match name.split_once('_') {
        Some((set, _)) => &format!("{set}.csv"),
        None => "rows.csv",
    };
    let (rows, mut found) = (Reader::open(path(rows), options), Vec::new());
    model.answer(rows.unwrap(), &mut found, &how).unwrap();
    let found = String::from_utf8(found).unwrap();
    let expected = std::fs::read_to_string(path(&format!("{name}.csv"))).unwrap();
    let [found, expected] =
        [&found, &expected].map(|text| Vec::from_iter(text.lines().flat_map(|it| it.split(','))));
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        match (found.parse::<f64>(), expected.parse::<f64>()) {
            (Ok(a), Ok(b)) => assert!((a - b).abs() <= tolerance, "{a} is not {b}"),
            _ => assert_eq!(found, expected),
        }
    }
}

#[test]
fn a_plain_network_answers_as_it_did() {
    assert_answers("plain", AnswerOptions::default(), 1e-4);
}

#[test]
fn a_blend_over_every_kind_of_column_gives_the_intervals_that_it_did() {
    assert_answers(
        "blend",
        AnswerOptions { interval: Some(0.9), ..AnswerOptions::default() },
        1e-4,
    );
}

#[test]
fn a_classifier_gives_the_probabilities_that_it_did() {
    assert_answers(
        "classifier",
        AnswerOptions { probabilities: true, ..AnswerOptions::default() },
        1e-5,
    );
}

#[test]
fn a_smooth_fit_in_double_precision_answers_as_it_did() {
    assert_answers("smooth", AnswerOptions::default(), 1e-11);
}

#[test]
fn models_of_dates_units_codes_and_merged_labels_read_cells_as_they_did() {
    for (recipe, tolerance) in [("blend", 1e-4), ("smooth", 1e-10), ("plain", 1e-4)] {
        let how = AnswerOptions { interval: Some(0.8), ..AnswerOptions::default() };
        assert_answers(&format!("notations_{recipe}"), how, tolerance);
    }
}

#[test]
fn a_unit_with_an_irregular_plural_is_read_as_it_was() {
    assert_answers("plurals_plain", AnswerOptions::default(), 1e-4);
}

#[track_caller]
fn assert_outputs(network: &Network<f32>, expected: [f32; 3]) {
    let found = network.predict(&Array2::eye(3)).unwrap();
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found}");
}

#[test]
fn a_bare_network_answers_as_it_did() {
    assert_outputs(
        &Network::load(path("network.nn")).unwrap(),
        [-0.606_586_75, -1.063_632_4, -0.765_497_57],
    );
}

#[test]
fn a_checkpoint_after_two_epochs_ends_its_four_as_it_did() {
    let (inputs, targets) = (Array2::eye(3), array![[1.0], [1.0], [1.0]]);
    let rows = Arrays::new(&inputs, &targets).unwrap();
    let mut network = Network::new(&[3, 2, 1], Activation::Tanh, Activation::Identity).unwrap();
    let checkpoint = Checkpoint::load(path("checkpoint.nn")).unwrap();
    assert_eq!(checkpoint.epochs().len(), 2);
    Trainer::new().epochs(4).validation(&rows).resume(&checkpoint, &mut network, &rows).unwrap();
    assert_outputs(&network, [-0.596_210_66, -1.054_309_4, -0.756_374_24]);
}
