//! The oracle: textbook formulas in `f64`, one number at a time, sharing no code with nn-core.

use ndarray::Array2;
use nn_core::{Activation, Float, Loss, Network};

use crate::fixtures::doubles;

pub fn activate(activation: Activation, z: &[f64]) -> Vec<f64> {
    let one = |&x: &f64| match activation {
        Activation::Identity => x,
        Activation::Tanh => x.tanh(),
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Activation::Relu => x.max(0.0),
        Activation::LeakyRelu => x.max(0.01 * x),
        Activation::Selu if x > 0.0 => 1.050_700_987_355_480_5 * x,
        Activation::Selu => 1.758_099_340_847_376_6 * x.exp_m1(),
        Activation::Silu => x / (1.0 + (-x).exp()),
        Activation::Softplus => x.exp().ln_1p(),
        Activation::Softmax => 1.0 / z.iter().map(|other| (other - x).exp()).sum::<f64>(),
    };
    z.iter().map(one).collect()
}

/// The derivative of output `j` by sum `i`, which is 0 for `i != j` in all but softmax.
fn slope(activation: Activation, z: &[f64], a: &[f64], i: usize, j: usize) -> f64 {
    let sigmoid = || 1.0 / (1.0 + (-z[i]).exp());
    match activation {
        Activation::Softmax => a[j] * (f64::from(i == j) - a[i]),
        _ if i != j => 0.0,
        Activation::Identity => 1.0,
        Activation::Tanh => z[i].cosh().powi(-2),
        Activation::Sigmoid => sigmoid() * (1.0 - sigmoid()),
        Activation::Relu | Activation::LeakyRelu | Activation::Selu if z[i] > 0.0 => a[i] / z[i],
        Activation::Relu => 0.0,
        Activation::LeakyRelu => 0.01,
        Activation::Selu => 1.758_099_340_847_376_6 * z[i].exp(),
        Activation::Silu => sigmoid() * (1.0 + z[i] * (1.0 - sigmoid())),
        Activation::Softplus => sigmoid(),
    }
}

/// One row's loss and its derivative, from the outputs `y` (never from logits).
pub fn loss(loss: Loss, y: &[f64], t: &[f64]) -> (f64, Vec<f64>) {
    let term = |(&y, &t): (&f64, &f64)| match (loss, y - t) {
        (Loss::Squared | Loss::SummedSquared, e) => (e * e, 2.0 * e),
        (Loss::Absolute, e) => (e.abs(), e.signum()),
        (Loss::Huber { delta }, e) if e.abs() <= delta => (e * e / 2.0, e),
        (Loss::Huber { delta }, e) => (delta * (e.abs() - delta / 2.0), delta * e.signum()),
        (Loss::BinaryCrossEntropy, _) => {
            (-t * y.ln() - (1.0 - t) * (1.0 - y).ln(), (1.0 - t) / (1.0 - y) - t / y)
        }
        (Loss::CrossEntropy, _) => (-t * y.ln(), -t / y),
        (Loss::Poisson, _) if t == 0.0 => (2.0 * y.exp(), 2.0 * y.exp()),
        (Loss::Poisson, _) => (2.0 * (t * (t / y.exp()).ln() - t + y.exp()), 2.0 * (y.exp() - t)),
        (Loss::Tweedie { power }, _) => {
            let (m, a, b) = (y.exp(), 1.0 - power, 2.0 - power);
            let half = t.powf(b) / (a * b) - t * m.powf(a) / a + m.powf(b) / b;
            (2.0 * half, 2.0 * (m.powf(b) - t * m.powf(a)))
        }
        (Loss::Quantile { level }, e) if e < 0.0 => (-level * e, -level),
        (Loss::Quantile { level }, e) => ((1.0 - level) * e, 1.0 - level),
    };
    let is_sum = matches!(loss, Loss::SummedSquared | Loss::CrossEntropy);
    let count = if is_sum { 1.0 } else { y.len() as f64 };
    let (terms, slopes): (Vec<_>, Vec<_>) = y.iter().zip(t).map(term).unzip();
    (terms.iter().sum::<f64>() / count, slopes.iter().map(|slope| slope / count).collect())
}

/// What the oracle makes of a batch. Matrices are flat, row by row.
pub struct Pass {
    pub outputs: Vec<f64>,
    pub row_losses: Vec<f64>,
    pub gradient: Vec<f64>,
}

pub fn pass<F: Float>(network: &Network<F>, x: &Array2<F>, t: &Array2<F>, kind: Loss) -> Pass {
    let (widths, activations) = (network.widths(), network.activations());
    let parameters = doubles(network.parameters().values());
    let weight = if kind == Loss::SummedSquared { 1.0 } else { 1.0 / x.nrows() as f64 };
    let (mut outputs, mut row_losses) = (Vec::new(), Vec::new());
    let mut gradient = vec![0.0; parameters.len()];

    for (x, t) in x.outer_iter().zip(t.outer_iter()) {
        // A layer's bias follows its weights, as the weights of one more input that is always 1.
        let (mut layers, mut a, mut start) = (Vec::new(), doubles(x), 0);
        for (&width, &activation) in widths[1..].iter().zip(activations) {
            let (input, mut z) = ([a, vec![1.0]].concat(), vec![0.0; width]);
            for i in 0..input.len() {
                for j in 0..width {
                    z[j] += input[i] * parameters[start + i * width + j];
                }
            }
            a = activate(activation, &z);
            start += input.len() * width;
            layers.push((activation, input, z, a.clone()));
        }

        let (row_loss, mut d_a) = loss(kind, &a, &doubles(t));
        outputs.extend(a);
        row_losses.push(row_loss);
        for (activation, input, z, a) in layers.into_iter().rev() {
            let width = z.len();
            let chain = |i| (0..width).map(|j| d_a[j] * slope(activation, &z, &a, i, j)).sum();
            let d_z: Vec<f64> = (0..width).map(chain).collect();
            start -= input.len() * width;
            d_a = vec![0.0; input.len()];
            for i in 0..input.len() {
                for j in 0..width {
                    gradient[start + i * width + j] += weight * input[i] * d_z[j];
                    d_a[i] += parameters[start + i * width + j] * d_z[j];
                }
            }
        }
    }
    Pass { outputs, row_losses, gradient }
}
