//! What one row of numbers in memory costs a model, on top of its networks: making a table, finding
//! and encoding its columns, blending and decoding.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use ndarray::Array2;
use nn_core::{Float, Network, Optimizer, Scratch};
use nn_data::Table;
use nn_model::{Members, Method, Model, Recipe, Settings};
use rand::prelude::*;

fn main() -> Result<()> {
    println!("| Model | Inputs | Networks | A row, us | Its networks, us | The rest, us |");
    println!("|---|---|---|---|---|---|");
    let auto = Settings::new(["y"]);
    let plain = Settings { recipe: Recipe::Plain, ..auto.clone() };
    // Naming the usual optimizer rules out the smooth fit.
    let blend = Settings { optimizer: Some(Method::Descent(Optimizer::ADAM)), ..auto.clone() };
    for (name, settings, noise) in
        [("plain", plain, 0.3), ("smooth", auto, 0.0), ("blend", blend, 0.3)]
    {
        for inputs in [3, 8, 20] {
            let names = Vec::from_iter((1..=inputs).map(|column| format!("x{column}")));
            let model = train(&names, &settings, noise)?;
            let row = vec![0.25; inputs];
            let whole = || {
                let table =
                    Table::from_rows("row", &names, [black_box(&row)]).expect("it is a row");
                black_box(model.predict(&table).expect("it fits the model"));
            };
            let (count, [all, networks]) = match model.members() {
                Members::F32(members) => (members.len(), race(whole, bare(members))),
                Members::F64(members) => (members.len(), race(whole, bare(members))),
            };
            println!(
                "| {name} | {inputs} | {count} | {all:.2} | {networks:.2} | {:.2} |",
                all - networks
            );
        }
    }
    Ok(())
}

/// A model of a smooth function, with a step and this much `noise` unless that is 0.
fn train(inputs: &[String], settings: &Settings, noise: f64) -> Result<Model> {
    let mut rng = StdRng::seed_from_u64(0);
    let mut rows =
        Array2::from_shape_simple_fn((2000, inputs.len() + 1), || rng.random_range(-1.0..1.0_f64));
    for mut row in rows.rows_mut() {
        let rough = noise * (row[inputs.len()] + 3.0 * f64::from(row[2] > 0.2));
        row[inputs.len()] = (2.0 * row[0]).sin() + row[1] * row[2] + rough;
    }
    let names = inputs.iter().map(String::as_str).chain(["y"]);
    let table = Table::from_rows("rows", names, rows.rows())?;
    Ok(Model::train(&table, settings)?)
}

/// One row through each network, in the quickest way that nn-core has.
fn bare<F: Float>(networks: &[Network<F>]) -> impl FnMut() {
    let width = networks.iter().map(Network::inputs).max().unwrap_or(0);
    let (row, mut scratch) = (vec![F::of(0.25); width], Scratch::new());
    move || {
        for network in networks {
            let inputs = black_box(&row[..network.inputs()]);
            black_box(network.predict_row(inputs, &mut scratch).expect("it fits the network"));
        }
    }
}

/// The microseconds for a call of each, as the best of rounds that take turns.
fn race(mut one: impl FnMut(), mut other: impl FnMut()) -> [f64; 2] {
    const CALLS: u32 = 200;
    let mut best = [f64::INFINITY; 2];
    for _ in 0..200 {
        for (best, call) in best.iter_mut().zip([&mut one as &mut dyn FnMut(), &mut other]) {
            let start = Instant::now();
            (0..CALLS).for_each(|_| call());
            *best = best.min(1e6 * start.elapsed().as_secs_f64() / f64::from(CALLS));
        }
    }
    best
}
