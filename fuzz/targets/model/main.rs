//! Models, bare networks and checkpoints: whatever loads is also used.
//!
//! An input that is JSON is taken for a file's contents, and is given tensors that fit and a true
//! checksum, so that mutations reach the checks behind those. Any other input is the file itself.
//! Saved files serve as seeds, since one of the mutations takes out their contents.

#![no_main]

mod container;
mod mutation;

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use nn_core::ndarray::Array2;
use nn_core::{Arrays, Checkpoint, Float, Network, Trainer};
use nn_data::{Reader, Table};
use nn_model::description::{Encoding, Layout};
use nn_model::{AnswerOptions, Model};
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let contents = container::contents(&data[..size]).filter(|_| seed & 1 == 0);
    contents
        .and_then(|contents| mutation::put(&contents, &mut data[..most]))
        .or_else(|| mutation::mutate_json(data, size, most, seed))
        .unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(data, size, most))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = FILE.path();
    std::fs::write(path, container::around(input).as_deref().unwrap_or(input)).unwrap();
    if let Ok(model) = Model::load(path) {
        use_model(&model);
    }
    use_bare::<f32>(path);
    use_bare::<f64>(path);
});

fn use_model(model: &Model) {
    model.description().schema.feature_names();
    let rows = rows(model);
    let open = || Reader::new(rows.as_bytes(), "rows", model.input_options());
    let probabilities = model.description().schema.labels().is_some();
    let interval = model.interval(0.5).is_ok().then_some(0.5);
    let how = AnswerOptions { probabilities, interval, ..AnswerOptions::default() };
    open().map(|reader| model.answer(reader, io::sink(), &how).ok()).ok();
    let Ok(table) = open().and_then(Table::read) else { return };
    if let Ok(answers) = model.predict(&table) {
        assert!(answers.nrows() == table.rows() && answers.iter().all(|x| x.is_finite()));
    }
    model.evaluate(&table).ok();
    if table.rows() > 0 {
        model.trace(&table, 0).ok();
    }
}

/// A file with the model's columns: a row of cells that it knows, and some that it may not.
fn rows(model: &Model) -> String {
    let schema = &model.description().schema;
    let inputs = schema.inputs.iter().map(|input| match &input.encoding {
        Encoding::Category(category) => (&input.name, &*category.levels[0].name),
        _ => (&input.name, "1"),
    });
    let label = schema.labels().map_or("1", |labels| &labels[0]);
    let columns = Vec::from_iter(inputs.chain(schema.targets.iter().map(|it| (&it.name, label))));
    let line = |cells: Vec<&str>| {
        let quoted = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
        Vec::from_iter(quoted).join(",") + "\n"
    };
    let (names, known): (Vec<_>, _) = columns.iter().map(|&(name, cell)| (&**name, cell)).unzip();
    let header = if schema.layout == Layout::Csv { line(names) } else { String::new() };
    let others = ["0", "NA", "2024-03-25", "-1e9"].map(|cell| line(vec![cell; columns.len()]));
    header + &line(known) + &others.concat()
}

fn use_bare<F: Float>(path: &Path) {
    if let Ok(network) = Network::<F>::load(path) {
        let outputs = network.predict(&Array2::ones((3, network.inputs()))).unwrap();
        assert_eq!(outputs.dim(), (3, network.outputs()));
    }
    if let Ok(checkpoint) = Checkpoint::<F>::load(path) {
        // The job of the checkpoint among the seeds.
        let (inputs, targets) = (Array2::eye(3), Array2::ones((3, 1)));
        let rows = Arrays::new(&inputs, &targets).unwrap();
        let (hidden, output) = (nn_core::Activation::Tanh, nn_core::Activation::Identity);
        let mut network = Network::new(&[3, 2, 1], hidden, output).unwrap();
        let mut trainer = Trainer::new().epochs(4).threads(1).validation(&rows);
        trainer.resume(&checkpoint, &mut network, &rows).ok();
    }
}
