//! The baseline: a network as one would first write it, with plain loops over one row at a time.
//! It allocates nothing while it runs, and the compiler is free to vectorise its inner loops.

use ndarray::{ArrayRef1, ArrayRef2};
use nn_core::{Activation, Loss, Network};

pub struct Naive {
    layers: Vec<Layer>,
    loss: Loss,
    steps: i32,
}

struct Layer {
    activation: Activation,
    /// A row of weights for each input, and then the bias as one more row.
    parameters: Vec<Vec<f32>>,
    gradient: Vec<Vec<f32>>,
    means: Vec<Vec<f32>>,
    squares: Vec<Vec<f32>>,
}

/// One row's input and each layer's output, with the loss's derivative by each.
pub struct Values {
    a: Vec<Vec<f32>>,
    d: Vec<Vec<f32>>,
}

impl Values {
    pub fn new(widths: &[usize]) -> Self {
        let zeros = || widths.iter().map(|&width| vec![0.0; width]).collect();
        Self { a: zeros(), d: zeros() }
    }
}

impl Naive {
    pub fn new(network: &Network<f32>, loss: Loss) -> Self {
        let layer = |index| {
            let layer = network.layer(index);
            let rows = layer.weights.rows().into_iter().chain([layer.bias]);
            let zeros = vec![vec![0.0; layer.bias.len()]; layer.weights.nrows() + 1];
            Layer {
                activation: *layer.activation,
                parameters: rows.map(|row| row.to_vec()).collect(),
                gradient: zeros.clone(),
                means: zeros.clone(),
                squares: zeros,
            }
        };
        Self { layers: (0..network.depth()).map(layer).collect(), loss, steps: 0 }
    }

    pub fn gradient(&self) -> impl Iterator<Item = f32> {
        self.layers.iter().flat_map(|layer| layer.gradient.iter().flatten().copied())
    }

    pub fn forward(&self, input: &ArrayRef1<f32>, values: &mut Values) {
        values.a[0].iter_mut().zip(input).for_each(|(a, x)| *a = *x);
        for (index, layer) in self.layers.iter().enumerate() {
            let [x, a] = values.a.get_disjoint_mut([index, index + 1]).expect("two layers");
            a.copy_from_slice(&layer.parameters[x.len()]);
            for (x, weights) in x.iter().zip(&layer.parameters) {
                a.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += x * weight);
            }
            match layer.activation {
                Activation::Tanh => a.iter_mut().for_each(|a| *a = a.tanh()),
                Activation::Relu => a.iter_mut().for_each(|a| *a = a.max(0.0)),
                _ => {}
            }
        }
    }

    /// Adds one row's share of the gradient of a batch of `rows`.
    pub fn backward(&mut self, target: &ArrayRef1<f32>, rows: usize, values: &mut Values) {
        let (y, d_y) = (&values.a[self.layers.len()], &mut values.d[self.layers.len()]);
        if self.loss == Loss::CrossEntropy {
            let largest = y.iter().copied().fold(f32::MIN, f32::max);
            d_y.iter_mut().zip(y).for_each(|(power, y)| *power = (y - largest).exp());
            let sum: f32 = d_y.iter().sum();
            d_y.iter_mut().zip(target).for_each(|(d, t)| *d = (*d / sum - t) / rows as f32);
        } else {
            for ((d, y_j), t) in d_y.iter_mut().zip(y).zip(target) {
                *d = 2.0 * (y_j - t) / (rows * y.len()) as f32;
            }
        }
        for (index, layer) in self.layers.iter_mut().enumerate().rev() {
            let [d_x, d_z] = values.d.get_disjoint_mut([index, index + 1]).expect("two layers");
            for (d, &a) in d_z.iter_mut().zip(&values.a[index + 1]) {
                *d *= match layer.activation {
                    Activation::Tanh => 1.0 - a * a,
                    Activation::Relu => f32::from(a > 0.0),
                    _ => 1.0,
                };
            }
            for (x, gradient) in values.a[index].iter().chain([&1.0]).zip(&mut layer.gradient) {
                gradient.iter_mut().zip(&*d_z).for_each(|(g, d)| *g += x * d);
            }
            if index > 0 {
                for (d_x, weights) in d_x.iter_mut().zip(&layer.parameters) {
                    *d_x = weights.iter().zip(&*d_z).map(|(weight, d)| weight * d).sum();
                }
            }
        }
    }

    /// Adam at 0.001 on each batch of the rows in `order`.
    pub fn epoch(
        &mut self,
        (inputs, targets): (&ArrayRef2<f32>, &ArrayRef2<f32>),
        order: &[usize],
        batch: usize,
        values: &mut Values,
    ) {
        for rows in order.chunks(batch) {
            for &row in rows {
                self.forward(&inputs.row(row), values);
                self.backward(&targets.row(row), rows.len(), values);
            }
            self.steps += 1;
            let corrections = [0.9_f32, 0.999].map(|beta| 1.0 - beta.powi(self.steps));
            for Layer { parameters, gradient, means, squares, .. } in &mut self.layers {
                for (((p, g), m), v) in parameters.iter_mut().zip(gradient).zip(means).zip(squares)
                {
                    for (((p, g), m), v) in p.iter_mut().zip(g).zip(m).zip(v) {
                        *m = 0.9 * *m + 0.1 * *g;
                        *v = 0.999 * *v + 0.001 * *g * *g;
                        *p -= 0.001 * (*m / corrections[0]) / ((*v / corrections[1]).sqrt() + 1e-8);
                        *g = 0.0;
                    }
                }
            }
        }
    }
}
