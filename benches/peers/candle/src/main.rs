//! Times candle on one network. Prints training rows a second, then nanoseconds to predict a row.
//!
//! Usage: `candle-peer ACTIVATION LOSS ROWS BATCH EPOCHS WIDTH...`

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use candle_core::{DType, Device, Module, Tensor};
use candle_nn::{AdamW, Linear, Optimizer, ParamsAdamW, VarBuilder, VarMap, linear, loss};
use rand::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [activation, loss_name, numbers @ ..] = &arguments[..] else {
        return Err("usage: candle-peer ACTIVATION LOSS ROWS BATCH EPOCHS WIDTH...".into());
    };
    let numbers = numbers.iter().map(|text| text.parse()).collect::<Result<Vec<usize>, _>>()?;
    let [rows, batch, epochs, ref widths @ ..] = numbers[..] else {
        return Err("ROWS, BATCH and EPOCHS are needed".into());
    };
    let forward = |layers: &[Linear], x: &Tensor| {
        layers[1..].iter().try_fold(layers[0].forward(x)?, |z, layer| {
            layer.forward(&if activation == "tanh" { z.tanh()? } else { z.relu()? })
        })
    };

    let (cpu, variables) = (Device::Cpu, VarMap::new());
    let builder = VarBuilder::from_varmap(&variables, DType::F32, &cpu);
    let layer = |index: usize| linear(widths[index], widths[index + 1], builder.pp(index));
    let layers = (0..widths.len() - 1).map(layer).collect::<Result<Vec<_>, _>>()?;
    let inputs = Tensor::randn(0_f32, 1.0, (rows, widths[0]), &cpu)?;
    let mut targets = Tensor::randn(0_f32, 1.0, (rows, widths[widths.len() - 1]), &cpu)?;
    let mut loss_of: fn(&Tensor, &Tensor) -> _ = loss::mse;
    if loss_name == "cross-entropy" {
        (targets, loss_of) = (targets.argmax(1)?, loss::cross_entropy);
    }

    let settings = ParamsAdamW { lr: 1e-3, weight_decay: 0.0, ..Default::default() };
    let mut adam = AdamW::new(variables.all_vars(), settings)?;
    let (mut order, mut rng) = (Vec::from_iter(0..rows as u32), SmallRng::seed_from_u64(0));
    let start = Instant::now();
    for _ in 0..epochs {
        order.shuffle(&mut rng);
        for picks in order.chunks(batch) {
            let picks = Tensor::new(picks, &cpu)?;
            let outputs = forward(&layers, &inputs.index_select(&picks, 0)?)?;
            adam.backward_step(&loss_of(&outputs, &targets.index_select(&picks, 0)?)?)?;
        }
    }
    let rows_per_second = (rows * epochs) as f64 / start.elapsed().as_secs_f64();

    // Detached weights record nothing for a backward pass.
    let detach =
        |layer: &Linear| Linear::new(layer.weight().detach(), layer.bias().map(Tensor::detach));
    let (frozen, row) = (Vec::from_iter(layers.iter().map(detach)), inputs.narrow(0, 0, 1)?);
    let start = Instant::now();
    for _ in 0..rows {
        black_box(forward(&frozen, &row)?);
    }
    println!("{rows_per_second} {}", start.elapsed().as_secs_f64() / rows as f64 * 1e9);
    Ok(())
}
