//! The Jacobian against finite differences.

use ndarray::Array2;
use nn_core::{Activation, Error, Network};

use crate::fixtures::{assert_close, doubles, network, random, tanh_network};

fn assert_matches_differences(network: &Network<f64>, case: &str) {
    let x = random::<f64>(1, network.inputs(), 0);
    let nudges = Array2::<f64>::eye(network.inputs()) * 1e-6;
    let [after, before] = [&x + &nudges, &x - &nudges].map(|x| network.predict(&x).unwrap());
    let expected = ((after - before) / 2e-6).reversed_axes();

    let found = network.jacobian(x.as_slice().unwrap()).unwrap();
    assert_eq!(found.dim(), (network.outputs(), network.inputs()));
    assert_close(&doubles(&found), &doubles(&expected), 1e-8, case);
    let single = network.cast::<f32>().unwrap().jacobian(&x.row(0).mapv(|x| x as f32).to_vec());
    assert_close(&doubles(&single.unwrap()), &doubles(&expected), 1e-5, case);
}

#[test]
fn it_matches_finite_differences_for_every_activation_in_every_place() {
    for &hidden in Activation::ALL {
        for &output in Activation::ALL {
            let case = format!("{hidden}, then {output}");
            assert_matches_differences(&network(&[3, 7, 5, 4], hidden, output), &case);
        }
    }
}

#[test]
fn it_matches_for_one_layer_one_unit_and_many_outputs() {
    for widths in [&[4, 2][..], &[1, 1, 1], &[2, 5, 64], &[3, 5, 150]] {
        let network = network(widths, Activation::Tanh, Activation::Softmax);
        assert_matches_differences(&network, &format!("{widths:?}"));
    }
}

#[test]
fn a_bad_row_is_refused() {
    let network = tanh_network::<f64>(&[3, 2]);
    assert_eq!(network.jacobian(&[]), Err(Error::Count { what: "inputs", expected: 3, found: 0 }));
    let not_finite = Error::NotFinite { matrix: "inputs", row: 0, column: 2 };
    assert_eq!(network.jacobian(&[0.0, 0.0, f64::NAN]), Err(not_finite));
}
