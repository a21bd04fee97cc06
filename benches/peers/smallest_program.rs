//! Trains and predicts with nn-core alone. The benchmark times its build.

use nn_core::ndarray::array;
use nn_core::{Activation, Arrays, Network, Result, Trainer};

fn main() -> Result<()> {
    let (x, y) = (array![[0.0_f32], [1.0]], array![[1.0], [0.0]]);
    let mut network = Network::new(&[1, 8, 1], Activation::Tanh, Activation::Identity)?;
    Trainer::new().fit(&mut network, &Arrays::new(&x, &y)?)?;
    println!("{}", network.predict(&x)?);
    Ok(())
}
