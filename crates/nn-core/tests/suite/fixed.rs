//! Networks whose shape is a type, against the run-time network. That a wrong size does not
//! compile is tested in the module's documentation.

use ndarray::ArrayRef2;
use nn_core::fixed::{Adam, HeUniform, Identity, Relu, Sgd, Softmax, Tanh, XavierUniform};
use nn_core::kernels::{zip, zip_slices};
use nn_core::{Activation, ActivationFunction, Descent, Error, Float, Initialize, Initializer};
use nn_core::{LayerMut, Learner, Loss, Memory, Network, Optimizer, RandomBiases, Scratch, Trace};
use nn_core::{UpdateRule, fixed, net};
use rand::{Rng, RngCore};

use crate::fixtures::{assert_close, doubles, output_for, random, tanh_network, targets_for};

/// One type that can hold any of the built-in parts.
type AnyParts<F> =
    net![Optimizer, Activation, RandomBiases, 3, 19, 5, 2; output = Activation, float = F];
const WIDTHS: [usize; 4] = [3, 19, 5, 2];

/// Twenty steps on each kind, the run-time one by `forward`, `backward` and `Descent`.
fn assert_kinds_agree<F: Float>(
    rule: Optimizer,
    hidden: Activation,
    output: Activation,
    loss: Loss,
) {
    let case = format!("{rule}, {hidden}, {output}, {loss}");
    let initializer = RandomBiases(Initializer::XavierUniform);
    let mut fixed = AnyParts::<F>::from_parts(rule, hidden, output, initializer, 0.01, 7).unwrap();
    let mut network = Network::<F>::new(&WIDTHS, hidden, output).unwrap();
    network.initialize(&initializer, 7);
    let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
    let mut descent = Descent::new(rule, 0.01, &network).unwrap();

    for step in 0..20 {
        let (x, t) = (random::<F>(1, 3, step), targets_for(loss, random::<F>(1, 2, 100 + step)));
        let (inputs, targets) = ([0, 1, 2].map(|at| x[[0, at]]), [0, 1].map(|at| t[[0, at]]));
        let outputs = network.forward(&x, &mut trace).unwrap().to_owned();
        gradient.clear();
        let expected = network.backward(&mut trace, &t, &loss, &mut gradient).unwrap();
        descent.step(&mut network, &gradient);

        // The same kernels get the same shapes, so not even rounding differs.
        assert_eq!(doubles(&fixed.predict(&inputs)), doubles(&outputs), "{case}");
        assert_eq!(fixed.learn_with_loss(&inputs, &targets, &loss), Ok(expected), "{case}");
        assert_eq!(doubles(&fixed.last_error()), doubles(&(outputs - t)), "{case}");
    }
    assert_eq!(fixed.to_network(), network, "{case}");
}

#[test]
fn both_kinds_of_network_agree_exactly_for_every_built_in_part() {
    let rules = Optimizer::ALL.iter().cycle();
    let parts =
        Activation::ALL.iter().flat_map(|&one| Loss::ALL.iter().map(move |&loss| (one, loss)));
    for (index, (activation, loss)) in parts.enumerate() {
        let rule = *rules.clone().nth(index + index / Loss::ALL.len()).unwrap();
        for output in [output_for(loss).unwrap_or(activation), Activation::Identity] {
            assert_kinds_agree::<f32>(rule, activation, output, loss);
            assert_kinds_agree::<f64>(rule, activation, output, loss);
        }
    }
}

#[test]
fn every_built_in_part_has_a_type() {
    use fixed::*;
    macro_rules! enums {
        ($($part:expr),*) => { &[$($part.into()),*] };
    }
    let activations: &[Activation] =
        enums![Identity, Tanh, Sigmoid, Relu, LeakyRelu, Selu, Silu, Softplus, Softmax];
    let initializers: &[Initializer] =
        enums![Uniform, Normal, XavierUniform, XavierNormal, HeUniform, HeNormal];
    let rules: &[Optimizer] = enums![Normalized, Sgd, Momentum, Nesterov, Adam, NAdam];
    assert_eq!(
        (activations, initializers, rules),
        (Activation::ALL, Initializer::ALL, Optimizer::ALL)
    );
}

#[test]
fn chosen_outputs_and_given_gradients_step_as_in_a_learner() {
    let mut fixed = <net![Adam, Relu, HeUniform, 2, 9, 3; output = Softmax]>::new(0.01, 3).unwrap();
    let mut network = Network::new(&[2, 9, 3], Activation::Relu, Activation::Softmax).unwrap();
    network.initialize(&Initializer::HeUniform, 3);
    let mut learner = Learner::new(Optimizer::ADAM, 0.01, &network).unwrap();
    let (x, chosen, gradient) = ([0.3, -0.7], [None, Some(0.9), None], [1.0, -2.0, 0.5]);
    for _ in 0..5 {
        assert_eq!(fixed.learn(&x, &chosen), learner.learn_row(&mut network, &x, &chosen));
        fixed.learn_from_gradient(&x, &gradient).unwrap();
        learner.learn_row_from_gradient(&mut network, &x, &gradient).unwrap();
    }
    assert_eq!(fixed.to_network(), network);
    assert_eq!(format!("{fixed:.3}"), format!("{:.3}", network.parameters()));
}

#[test]
fn a_refused_row_changes_nothing() {
    type Net = net![Adam, Relu, HeUniform, 2, 9, 3; output = Identity];
    let mut fixed = Net::new(0.01, 0).unwrap();
    let (x, t) = ([0.3, -0.7], [1.0, 2.0, 3.0]);
    fixed.learn(&x, &t).unwrap();
    let mut twin = fixed.clone();

    let not_finite = |matrix, column| Err(Error::NotFinite { matrix, row: 0, column });
    assert_eq!(fixed.learn(&[0.0, f32::NAN], &t), not_finite("inputs", 1));
    assert_eq!(fixed.learn(&x, &[0.0, 0.0, f32::INFINITY]), not_finite("targets", 2));
    assert!(fixed.learn_from_gradient(&x, &[f32::NAN; 3]).is_err());
    assert_eq!(fixed.learn(&x, &[1e30; 3]), Err(Error::Overflow));
    // The loss is finite here, but the square of the gradient is not.
    assert_eq!(fixed.learn(&[1e15; 2], &t), Err(Error::StepOverflow));
    assert!(fixed.learn_with_loss(&x, &t, &Loss::CrossEntropy).is_err());
    assert!(fixed.set_learning_rate(f64::NAN).is_err());
    assert_eq!(fixed.last_error(), twin.last_error());

    assert_eq!(fixed.learn(&x, &t), twin.learn(&x, &t));
    assert_eq!(fixed.parameters(), twin.parameters());
}

#[test]
fn only_a_network_of_the_same_widths_and_activations_is_taken() {
    let mut fixed = <net![Sgd, Tanh, XavierUniform, 2, 4, 1]>::new(0.1, 0).unwrap();
    let network = tanh_network::<f32>(&[2, 4, 1]);
    fixed.copy_from_network(&network).unwrap();
    assert_eq!(fixed.to_network(), network);

    let mut refusal = |widths: &[usize], output| {
        let other = Network::new(widths, Activation::Tanh, output).unwrap();
        fixed.copy_from_network(&other).unwrap_err().to_string()
    };
    let message = refusal(&[2, 5, 1], Activation::Identity);
    assert_eq!(message, "the network's widths must be [2, 4, 1], not [2, 5, 1]");
    let message = refusal(&[2, 4, 1], Activation::Relu);
    assert_eq!(message, "the network's activation must be identity in layer 1, not relu");
    assert_eq!(fixed.to_network(), network);
}

#[test]
fn a_network_near_the_size_limit_lives_on_a_threads_stack() {
    type Large = net![Adam, Tanh, XavierUniform, 8, 128, 128, 2];
    assert!(size_of::<Large>() > 480 << 10);
    let mut network = Large::new(0.0001, 0).unwrap();
    let [first, second] = [(); 2].map(|()| network.learn(&[0.5; 8], &[1.0; 2]).unwrap());
    assert!(second < first);
}

#[derive(Clone, Default)]
struct Sine;

impl ActivationFunction<f64> for Sine {
    fn forward(&self, z: &ArrayRef2<f64>, a: &mut ArrayRef2<f64>) {
        zip([a], [z], |_, [z]| [z.sin()]);
    }

    fn backward(
        &self,
        z: &ArrayRef2<f64>,
        _: &ArrayRef2<f64>,
        d_a: &ArrayRef2<f64>,
        d_z: &mut ArrayRef2<f64>,
    ) {
        zip([d_z], [z, d_a], |_, [z, d_a]| [d_a * z.cos()]);
    }
}

#[derive(Default)]
struct Signs;

impl Initialize<f64> for Signs {
    fn fill(&self, mut layer: LayerMut<'_, f64>, rng: &mut dyn RngCore) {
        layer.weights.map_inplace(|weight| *weight = if rng.random() { 0.5 } else { -0.5 });
        layer.bias.fill(0.1);
    }
}

/// Steps along the mean of the last four gradients, so it needs three moments.
#[derive(Default)]
struct MeanOfFour;

impl UpdateRule<f64> for MeanOfFour {
    fn moments(&self) -> usize {
        3
    }

    fn update(&self, rate: f64, parameters: &mut [f64], gradient: &[f64], memory: Memory<'_, f64>) {
        let [a, b, c] = memory.into_moments(parameters.len());
        zip_slices([parameters, a, b, c], [gradient], move |[p, a, b, c], [g]| {
            [p - rate * (g + a + b + c) / 4.0, g, a, b]
        });
    }
}

#[test]
fn own_parts_work_alike_in_both_kinds() {
    const HIDDEN: usize = 3;
    let cramped = <net![MeanOfFour, Sine, Signs, 1, 1; float = f64]>::new(0.02, 0);
    assert!(
        cramped.err().unwrap().to_string().contains("`moments` option of net! must be at least 3")
    );

    type Own = net![MeanOfFour, Sine, Signs, 1, 2 * HIDDEN, 1; moments = 3, float = f64];
    let mut fixed = Own::new(0.02, 0).unwrap();
    assert_eq!(fixed.parameters()[0].abs(), 0.5);
    let mut network = fixed.to_dyn_network();
    let mut learner = Learner::new(MeanOfFour, 0.02, &network).unwrap();
    for _ in 0..200 {
        fixed.learn(&[0.5], &[2.0]).unwrap();
        learner.learn_row(&mut network, &[0.5], &[2.0]).unwrap();
    }
    assert_eq!(fixed.parameters(), network.parameters().values());
    assert_close(
        network.predict_row(&[0.5], &mut Scratch::new()).unwrap(),
        &[2.0],
        1e-6,
        "learned",
    );
    fixed.copy_from_network(&network).unwrap();
}
