//! The kernels against nn-core, on the default device: a GPU if there is one, and otherwise
//! software Vulkan. With tensor cores, every check also runs in `f16`.

use nn_core::ndarray::{Array2, ArrayRef2, Axis};
use nn_core::rand::prelude::*;
use nn_core::{
    Activation, Descent, Initializer, Loss, Network, Optimizer, Parameters, RandomBiases, Trace,
};
use nn_gpu::{Error, Gpu, GpuNetwork, Precision, Settings, Training};

/// Each precision that the device has, with the relative error that rounding allows it.
fn precisions() -> Vec<(Gpu, Precision, f64)> {
    let gpu = Gpu::open().expect("these tests need a GPU or software Vulkan");
    let has_f16 =
        GpuNetwork::new(&gpu, &network(&[1, 1], &[Activation::Tanh]), Precision::F16).is_ok();
    println!("on {gpu}, {} f16", if has_f16 { "with" } else { "without" });
    let both = [(gpu.clone(), Precision::F32, 1e-5), (gpu, Precision::F16, 1e-2)];
    both.into_iter().take(1 + usize::from(has_f16)).collect()
}

fn network(widths: &[usize], activations: &[Activation]) -> Network<f32> {
    let mut network =
        Network::from_parts(Parameters::zeros(widths).unwrap(), activations.to_vec()).unwrap();
    network.initialize(&RandomBiases(Initializer::XavierUniform), 1);
    network
}

/// Random inputs, and rows of positive targets that add up to 1, which suit every loss.
fn rows(network: &Network<f32>, count: usize) -> (Array2<f32>, Array2<f32>) {
    let mut rng = StdRng::seed_from_u64(2);
    let x = Array2::from_shape_fn((count, network.inputs()), |_| rng.random_range(-2.0..2.0));
    let y = Array2::from_shape_fn((count, network.outputs()), |_| rng.random::<f32>().powi(4));
    let totals = y.sum_axis(Axis(1)).insert_axis(Axis(1));
    (x, y / totals)
}

#[track_caller]
fn assert_close(what: &str, found: &[f32], expected: &[f32], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let norm = |values: &mut dyn Iterator<Item = f32>| {
        values.map(|x| f64::from(x).powi(2)).sum::<f64>().sqrt()
    };
    let error = norm(&mut found.iter().zip(expected).map(|(a, b)| a - b))
        / norm(&mut expected.iter().copied());
    println!("{what}: off by {error:.1e}");
    assert!(error <= tolerance, "{what} is off by {error:.1e}, past {tolerance:.0e}");
}

fn moved(from: &Network<f32>, to: &Network<f32>) -> Vec<f32> {
    to.parameters()
        .values()
        .iter()
        .zip(from.parameters().values())
        .map(|(to, from)| to - from)
        .collect()
}

/// Trains on both devices, the CPU taking the rows in the GPU's order, and compares the epochs'
/// losses and how far each parameter moved.
#[track_caller]
fn assert_trains_alike(
    start: &Network<f32>,
    count: usize,
    settings: Settings,
    epochs: usize,
    slack: f64,
) {
    let (x, y) = rows(start, count);
    for (gpu, precision, tolerance) in precisions() {
        let what =
            format!("{:?} {:?} {precision:?} {settings:?}", start.widths(), start.activations());
        let on_gpu = GpuNetwork::new(&gpu, start, precision).unwrap();
        let mut training =
            Training::new(on_gpu, gpu.upload(&x).unwrap(), gpu.upload(&y).unwrap(), settings)
                .unwrap();
        let (mut cpu, mut trace, mut gradient) =
            (start.clone(), Trace::new(), start.zero_gradient());
        let mut descent = Descent::new(settings.optimizer, settings.learning_rate, &cpu).unwrap();
        for _ in 0..epochs {
            let (loss, mut total) = (training.epoch().unwrap(), 0.0);
            for batch in training.row_order().unwrap().chunks(settings.batch_size) {
                cpu.forward(&x.select(Axis(0), batch), &mut trace).unwrap();
                cpu.backward(&mut trace, &y.select(Axis(0), batch), &settings.loss, &mut gradient)
                    .unwrap();
                total += trace.row_losses().unwrap().mapv(f64::from).sum();
                descent.step(&mut cpu, &gradient);
                gradient.clear();
            }
            assert!(
                (loss * count as f64 / total - 1.0).abs() < tolerance * slack,
                "the loss of {what}"
            );
        }
        let trained = training.network().download().unwrap();
        assert_close(&what, &moved(start, &trained), &moved(start, &cpu), tolerance * slack);
    }
}

/// One large step of plain descent moves the parameters by the gradient, well above their rounding.
#[track_caller]
fn assert_same_outputs_and_gradient(network: &Network<f32>, loss: Loss, count: usize) {
    let (x, _) = rows(network, count);
    let values = |matrix: &ArrayRef2<f32>| Vec::from_iter(matrix.iter().copied());
    for (gpu, precision, tolerance) in precisions() {
        let outputs = GpuNetwork::new(&gpu, network, precision).unwrap().predict(&x).unwrap();
        let what = format!("the outputs of {:?} in {precision:?}", network.widths());
        assert_close(&what, &values(&outputs), &values(&network.predict(&x).unwrap()), tolerance);
    }
    let settings = Settings {
        loss,
        optimizer: Optimizer::Sgd,
        learning_rate: 1e3,
        batch_size: count,
        seed: 0,
    };
    // A sum that rounds to the other side of a kink changes that row's gradient outright.
    let kinked = [Activation::Relu, Activation::LeakyRelu, Activation::Selu];
    let has_kink =
        loss == Loss::Absolute || network.activations().iter().any(|a| kinked.contains(a));
    assert_trains_alike(network, count, settings, 1, if has_kink { 5.0 } else { 1.0 });
}

#[test]
fn odd_shapes_and_row_counts_match() {
    use Activation::{Identity, Sigmoid, Tanh};
    for (widths, count) in [
        (&[1, 1][..], 1),
        (&[3, 5, 2], 17),
        (&[17, 33, 47, 19], 301),
        (&[32, 64, 64, 64, 4], 40_001),
        (&[100, 128, 96, 10], 5000),
        (&[5, 16, 7, 16, 9, 31, 3], 9000),
    ] {
        let mut activations =
            Vec::from_iter([Tanh, Sigmoid].into_iter().cycle().take(widths.len() - 2));
        activations.push(Identity);
        assert_same_outputs_and_gradient(&network(widths, &activations), Loss::Squared, count);
    }
}

#[test]
fn every_activation_matches() {
    for &activation in Activation::ALL {
        let hidden = if activation == Activation::Softmax { Activation::Tanh } else { activation };
        assert_same_outputs_and_gradient(
            &network(&[7, 21, 5], &[hidden, activation]),
            Loss::Squared,
            150,
        );
    }
}

#[test]
fn every_loss_matches() {
    for &loss in Loss::ALL {
        let output = match loss {
            Loss::CrossEntropy => Activation::Softmax,
            Loss::BinaryCrossEntropy => Activation::Sigmoid,
            _ => Activation::Identity,
        };
        assert_same_outputs_and_gradient(
            &network(&[7, 21, 5], &[Activation::Tanh, output]),
            loss,
            150,
        );
    }
}

#[test]
fn twenty_shuffled_steps_of_every_optimizer_match() {
    let start =
        network(&[9, 35, 18, 3], &[Activation::Tanh, Activation::Silu, Activation::Identity]);
    for &optimizer in Optimizer::ALL {
        let settings = Settings {
            loss: Loss::Squared,
            optimizer,
            learning_rate: 0.01,
            batch_size: 70,
            seed: 3,
        };
        // Five batches, the last one short. Adam magnifies the rounding of gradients near zero.
        assert_trains_alike(&start, 333, settings, 4, 10.0);
    }
}

fn training(seed: u64, learning_rate: f64, count: usize) -> Training {
    let (gpu, start) =
        (Gpu::open().unwrap(), network(&[4, 20, 2], &[Activation::Relu, Activation::Identity]));
    let (x, y) = rows(&start, count);
    let settings = Settings {
        loss: Loss::Squared,
        optimizer: Optimizer::Sgd,
        learning_rate,
        batch_size: 100,
        seed,
    };
    let on_gpu = GpuNetwork::new(&gpu, &start, Precision::F32).unwrap();
    Training::new(on_gpu, gpu.upload(&x).unwrap(), gpu.upload(&y).unwrap(), settings).unwrap()
}

#[test]
fn each_epoch_takes_every_row_once_in_a_new_order() {
    for count in [101, 1024, 1025] {
        let mut run = training(0, 0.01, count);
        let [first, mut second] =
            [(); 2].map(|()| run.epoch().and_then(|_| run.row_order()).unwrap());
        let unmoved = first.iter().zip(&second).filter(|(a, b)| a == b).count();
        let rises = second.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert!(
            unmoved < 8 && rises.abs_diff(count / 2) < count / 8,
            "{unmoved} unmoved, {rises} rises"
        );
        second.sort();
        assert!(second.into_iter().eq(0..count));
    }
}

#[test]
fn a_seed_gives_the_same_network() {
    let [a, b, other] = [5, 5, 6].map(|seed| {
        let mut run = training(seed, 0.01, 1003);
        run.epoch().and_then(|_| run.network().download()).unwrap()
    });
    assert!(a == b && a != other);
}

#[test]
fn divergence_is_an_error() {
    let error = training(0, 1e30, 1000).epoch().unwrap_err();
    assert!(matches!(error, Error::Core(nn_core::Error::Diverged { epoch: 1 })), "{error}");
}

#[test]
fn what_the_kernels_lack_is_refused() {
    use Activation::{Softmax, Tanh};
    let gpu = Gpu::open().unwrap();
    let refusal = |widths: &[usize], activations: &[Activation], inputs| {
        let on_gpu = GpuNetwork::new(&gpu, &network(widths, activations), Precision::F32);
        on_gpu
            .and_then(|on_gpu| on_gpu.predict(&Array2::zeros((1, inputs))))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(&[2, 3, 1], &[Softmax, Tanh], 2).contains("softmax in a hidden layer"));
    assert!(refusal(&[2, 600, 1], &[Tanh, Tanh], 2).contains("a layer of 600 units"));
    assert!(refusal(&[9000, 1], &[Tanh], 9000).contains("on-chip memory"));
    assert_eq!(refusal(&[3, 1], &[Tanh], 2), "expected 3 inputs, but was given 2");
}
