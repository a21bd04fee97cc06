//! Networks from given arrays, from the other float type, and from each other.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, array};
use nn_core::{Activation, Initializer, Network};

use crate::fixtures::{assert_close, bits, doubles, random, tanh_network};

#[test]
fn given_weights_in_any_layout_compute_what_the_formula_says() {
    // As PyTorch keeps them: outputs x inputs.
    let (w1, w2) = (random::<f64>(5, 3, 0), random::<f64>(2, 5, 1));
    let (b1, b2) = (random::<f64>(5, 2, 2), random::<f64>(2, 2, 3));
    let (b1, b2, x) = (b1.column(0), b2.column(0), random::<f64>(7, 3, 4));
    let layers = [(w1.t(), b1, Activation::Tanh), (w2.t(), b2, Activation::Identity)];
    let found = Network::from_weights(layers).unwrap().predict(&x).unwrap();
    let expected = (x.dot(&w1.t()) + b1).mapv(f64::tanh).dot(&w2.t()) + b2;
    assert_close(&doubles(&found), &doubles(&expected), 1e-14, "rounding");
}

#[test]
fn given_weights_that_do_not_fit_are_refused_with_their_place() {
    let refusal = |weights: Array2<f32>, bias: Array1<f32>| {
        let first = (&Array2::zeros((2, 3)), &Array1::zeros(3), Activation::Tanh);
        Network::from_weights([first, (&weights, &bias, Activation::Tanh)]).unwrap_err().to_string()
    };
    for (message, parts) in [
        (refusal(Array2::zeros((1, 3)), array![0.0]), ["be 3 x 1 in layer 1", "not 1 x 3"]),
        (refusal(Array2::zeros((3, 1)), array![0.0, 0.0]), ["be 3 x 2 in layer 1", "not 3 x 1"]),
        (refusal(Array2::zeros((3, 0)), array![]), ["widths", "not [2, 3, 0]"]),
        (
            refusal(array![[0.0], [0.0], [f32::NAN]], array![0.0]),
            ["weights", "NaN at [2, 0] of layer 1"],
        ),
        (refusal(Array2::zeros((3, 1)), array![f32::INFINITY]), ["bias", "inf at [0] of layer 1"]),
    ] {
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
    let no_layers: [(ArrayView2<f32>, ArrayView1<f32>, Activation); 0] = [];
    assert!(Network::from_weights(no_layers).is_err());
}

#[test]
fn a_cast_rounds_to_nearest_and_refuses_what_does_not_fit() {
    let (single, mut double) = (tanh_network::<f32>(&[3, 5, 2]), tanh_network::<f64>(&[3, 5, 2]));
    assert_eq!(double.cast::<f32>().unwrap(), single);
    assert_eq!(bits(&single.cast::<f64>().unwrap()), bits(&single));
    double.parameters_mut().layer_mut(1).weights[[4, 1]] = 1e300;
    let message = double.cast::<f32>().unwrap_err().to_string();
    assert_eq!(message, "the weights must be finite in f32, not 1e300 at [4, 1] of layer 1");
}

#[test]
fn blending_is_a_weighted_mean_and_exact_at_its_ends() {
    let (start, mut other) = (tanh_network::<f64>(&[3, 9, 2]), tanh_network(&[3, 9, 2]));
    other.initialize(&Initializer::HeNormal, 5);
    let blended = |other: &Network<f64>, share| {
        let mut network = start.clone();
        network.blend_from(other, share).map(|()| network)
    };
    assert_eq!(
        (blended(&other, 0.0), blended(&other, 1.0)),
        (Ok(start.clone()), Ok(other.clone()))
    );
    let pairs = start.parameters().values().iter().zip(other.parameters().values());
    let expected = Vec::from_iter(pairs.map(|(a, b)| a + 0.1 * (b - a)));
    assert_close(blended(&other, 0.1).unwrap().parameters().values(), &expected, 1e-15, "rounding");

    assert!([-0.1, 1.1, f64::NAN].iter().all(|&share| blended(&other, share).is_err()));
    // These two have as many parameters, in other places.
    let (mut one, two) = (tanh_network::<f64>(&[1, 2]), tanh_network(&[3, 1]));
    assert!(one.copy_from(&two).is_err() && one.blend_from(&two, 0.5).is_err());
}
