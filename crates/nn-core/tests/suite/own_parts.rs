//! Parts and storage from outside the crate, going through the crate's formulas.

use ndarray::{Array2, ArrayRef2, ArrayView2, ArrayViewMut2, aview1, s};
use nn_core::kernels::{Store, zip, zip_slices};
use nn_core::{Activation, ActivationFunction, Arrays, Initialize, Layer, LayerMut, Loss};
use nn_core::{LossFunction, Memory, Network, Optimizer, Source, Trainer, UpdateRule};
use rand::{Rng, RngCore};

use crate::fixtures::{assert_close, bits, random, tanh_network};

struct Softsign;

impl ActivationFunction<f64> for Softsign {
    fn forward(&self, z: &ArrayRef2<f64>, a: &mut ArrayRef2<f64>) {
        zip([a], [z], |_, [z]| [z / (1.0 + z.abs())]);
    }

    fn backward(
        &self,
        z: &ArrayRef2<f64>,
        _a: &ArrayRef2<f64>,
        d_a: &ArrayRef2<f64>,
        d_z: &mut ArrayRef2<f64>,
    ) {
        zip([d_z], [z, d_a], |_, [z, d_a]| [d_a / (1.0 + z.abs()).powi(2)]);
    }
}

const ROWS: usize = 50;
const HIDDEN: usize = 8;
/// Of a 1-8-1 network: the hidden layer's, and all.
const FIRST: usize = 2 * HIDDEN;
const COUNT: usize = FIRST + HIDDEN + 1;

/// Always answering the mean of these targets has a squared error of about 0.09.
fn parabola() -> (Array2<f64>, Array2<f64>) {
    let x = random::<f64>(ROWS, 1, 0);
    (x.clone(), x.pow2())
}

fn layer<'a, A>(values: &'a [f64], shape: (usize, usize), activation: &'a A) -> Layer<'a, f64, A> {
    let (weights, bias) = values.split_at(shape.0 * shape.1);
    let weights = ArrayView2::from_shape(shape, weights).unwrap();
    Layer { weights, bias: aview1(bias), activation }
}

fn layer_mut(values: &mut [f64], shape: (usize, usize)) -> LayerMut<'_, f64> {
    let (weights, bias) = values.split_at_mut(shape.0 * shape.1);
    LayerMut { weights: ArrayViewMut2::from_shape(shape, weights).unwrap(), bias: bias.into() }
}

/// Full-batch Adam with no `Network`, `Trace` or `Descent`. Returns the last mean loss.
fn train_in_plain_array(parameters: &mut [f64; COUNT], steps: u64) -> f64 {
    let (x, t) = parabola();
    let (mut gradient, mut moments, mut shared) = ([0.0; COUNT], [0.0; 2 * COUNT], [0.0; 2]);
    let [mut z1, mut a1, mut d_z1, mut d_a1] = [(); 4].map(|()| Array2::zeros((ROWS, HIDDEN)));
    let [mut z2, mut a2, mut d_z2, mut d_a2, mut terms] =
        [(); 5].map(|()| Array2::zeros((ROWS, 1)));
    for step in 1..=steps {
        let hidden = layer(&parameters[..FIRST], (1, HIDDEN), &Softsign);
        let output = layer(&parameters[FIRST..], (HIDDEN, 1), &Activation::Identity);
        hidden.forward(&x, &mut z1, &mut a1);
        output.forward(&a1, &mut z2, &mut a2);
        Loss::SummedSquared.evaluate(&a2, &t, &mut terms, &mut d_a2);

        let (first, second) = gradient.split_at_mut(FIRST);
        output.backward_to_sums(&z2, &a2, &d_a2, &mut d_z2);
        output.backward_to_parameters(
            &a1,
            &d_z2,
            &mut layer_mut(second, (HIDDEN, 1)),
            Store::Replace,
        );
        output.backward_to_input(&d_z2, &mut d_a1);
        hidden.backward_to_sums(&z1, &a1, &d_a1, &mut d_z1);
        hidden.backward_to_parameters(
            &x,
            &d_z1,
            &mut layer_mut(first, (1, HIDDEN)),
            Store::Replace,
        );

        let memory = Memory { step, shared: &mut shared, moments: &mut moments };
        Optimizer::ADAM.update(0.02, parameters, &gradient, memory);
    }
    terms.mean().unwrap()
}

#[test]
fn an_own_activation_trains_alike_in_a_plain_array_and_in_the_trainer() {
    let (hidden, output) = (&Softsign, &Activation::Identity);
    let mut network =
        Network::<f64, &dyn ActivationFunction<f64>>::new(&[1, HIDDEN, 1], hidden, output).unwrap();
    let mut parameters: [f64; COUNT] = network.parameters().values().try_into().unwrap();

    let (x, t) = parabola();
    let trainer = Trainer::new().loss(Loss::SummedSquared).learning_rate(0.02).full_batch();
    trainer.epochs(50).fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
    train_in_plain_array(&mut parameters, 50);
    assert_close(
        &parameters,
        network.parameters().values(),
        1e-10,
        "only the order of sums differs",
    );

    let loss = train_in_plain_array(&mut parameters, 500);
    assert!(loss < 1e-3, "{loss}");
}

struct Signs;

impl Initialize<f64> for Signs {
    fn fill(&self, mut layer: LayerMut<'_, f64>, rng: &mut dyn RngCore) {
        layer.weights.map_inplace(|weight| *weight = if rng.random() { 0.1 } else { -0.1 });
        layer.bias.fill(0.0);
    }
}

/// Least at this quantile of the targets.
struct Pinball(f64);

impl LossFunction<f64> for Pinball {
    fn evaluate(
        &self,
        y: &ArrayRef2<f64>,
        t: &ArrayRef2<f64>,
        terms: &mut ArrayRef2<f64>,
        d_y: &mut ArrayRef2<f64>,
    ) {
        zip([terms, d_y], [y, t], |_, [y, t]| {
            let slope = if y > t { 1.0 - self.0 } else { -self.0 };
            [slope * (y - t), slope]
        });
    }
}

struct AdaGrad;

impl UpdateRule<f64> for AdaGrad {
    fn moments(&self) -> usize {
        1
    }

    fn update(&self, rate: f64, parameters: &mut [f64], gradient: &[f64], memory: Memory<'_, f64>) {
        let [squares] = memory.into_moments(parameters.len());
        zip_slices([parameters, squares], [gradient], move |[p, squares], [g]| {
            let squares = squares + g * g;
            [p - rate * g / (squares.sqrt() + 1e-10), squares]
        });
    }
}

#[test]
fn an_own_initializer_loss_and_optimizer_learn_a_quantile() {
    let x = random::<f64>(2000, 1, 0);
    let t = &x + random::<f64>(2000, 1, 1);
    let mut network = tanh_network(&[1, 1]);
    network.initialize(&Signs, 0);
    assert_eq!(network.layer(0).weights[[0, 0]].abs(), 0.1);

    let trainer = Trainer::new().loss(Pinball(0.9)).optimizer(AdaGrad).learning_rate(0.1);
    trainer.epochs(30).fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
    // The noise is uniform from -1 to 1, so its 0.9 quantile is 0.8, give or take 0.015.
    assert_close(network.parameters().values(), &[1.0, 0.8], 0.06, "slope and intercept");
}

/// Rows that are stored nowhere: row `n` maps `n / 100` to its square.
struct Squares;

impl Source<f64> for Squares {
    fn rows(&self) -> usize {
        100
    }

    fn inputs(&self) -> usize {
        1
    }

    fn targets(&self) -> usize {
        1
    }

    fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<f64>, targets: &mut ArrayRef2<f64>) {
        let x = aview1(rows).mapv(|row| row as f64 / 100.0);
        inputs.slice_mut(s![.., 0]).assign(&x);
        targets.slice_mut(s![.., 0]).assign(&x.pow2());
    }
}

#[test]
fn an_own_source_trains_like_arrays_of_its_rows() {
    let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64 / 100.0);
    let fit = |rows: &dyn Source<f64>| {
        let mut network = tanh_network(&[1, 4, 1]);
        Trainer::new().epochs(3).fit(&mut network, rows).unwrap();
        bits(&network)
    };
    assert_eq!(fit(&Squares), fit(&Arrays::new(&x, &x.pow2()).unwrap()));
}
