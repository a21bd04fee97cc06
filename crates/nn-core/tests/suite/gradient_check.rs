//! The public gradient check passes right derivatives, and finds the place of wrong ones.

use ndarray::{Array2, ArrayRef2, array};
use nn_core::kernels::zip;
use nn_core::{Activation, ActivationFunction, Error, Float, GradientCheck, Loss, LossFunction};
use nn_core::{check_activation, check_activation_at, check_loss};

use crate::fixtures::{random, targets_for};

/// `f(z)`, and `dZ` from `z`, `dA` and what `dZ` held.
struct Own(fn(f64) -> f64, fn(f64, f64, f64) -> f64);

impl<F: Float> ActivationFunction<F> for Own {
    fn forward(&self, z: &ArrayRef2<F>, a: &mut ArrayRef2<F>) {
        a.zip_mut_with(z, |a, z| *a = F::of(self.0(z.as_f64())));
    }

    fn backward(
        &self,
        z: &ArrayRef2<F>,
        _: &ArrayRef2<F>,
        d_a: &ArrayRef2<F>,
        d_z: &mut ArrayRef2<F>,
    ) {
        zip([d_z], [z, d_a], |[old], [z, d_a]| {
            [F::of(self.1(z.as_f64(), d_a.as_f64(), old.as_f64()))]
        });
    }
}

fn in_both_precisions(activation: &Own) -> [GradientCheck; 2] {
    [check_activation::<f32>(activation), check_activation::<f64>(activation)]
}

fn assert_built_in_parts_pass<F: Float>() {
    for activation in Activation::ALL {
        for check in [
            check_activation::<F>(activation),
            check_activation_at(activation, &(random::<F>(500, 4, 0) * F::of(3.0))).unwrap(),
            check_activation_at(activation, &(random::<F>(50, 4, 1) * F::of(200.0))).unwrap(),
        ] {
            assert!(check.passed(), "{activation}: {check}");
        }
    }
    for &loss in Loss::ALL {
        let t = targets_for(loss, random::<F>(200, 4, 2));
        // At the targets themselves, the absolute loss has its kink and the others are flat.
        // A logarithm of 100 is a mean past the range of `f32`.
        let far = if matches!(loss, Loss::Poisson | Loss::Tweedie { .. }) { 10.0 } else { 100.0 };
        for y in
            [random::<F>(200, 4, 3) * F::of(4.0), random::<F>(200, 4, 4) * F::of(far), t.clone()]
        {
            let check = check_loss(&loss, &y, &t).unwrap();
            assert!(check.passed(), "{loss}: {check}");
        }
    }
}

#[test]
fn every_built_in_activation_and_loss_passes_in_both_precisions() {
    assert_built_in_parts_pass::<f32>();
    assert_built_in_parts_pass::<f64>();
}

#[test]
fn right_ones_pass_with_kinks_flat_points_and_steep_slopes() {
    for activation in [
        Own(|z| z.max(0.0), |z, d, _| if z >= 0.0 { d } else { 0.0 }),
        Own(|z| z.clamp(-1.0, 1.0), |z, d, _| if z.abs() < 1.0 { d } else { 0.0 }),
        Own(|z| z.powi(3), |z, d, _| d * 3.0 * z * z),
        Own(|z| (30.0 * z).sin(), |z, d, _| d * 30.0 * (30.0 * z).cos()),
        Own(|z| 1000.0 + z.exp(), |z, d, _| d * z.exp()),
    ] {
        for check in in_both_precisions(&activation) {
            assert!(check.passed(), "{check}");
        }
    }
    let logarithm = Own(f64::ln, |z, d, _| d / z);
    let check = check_activation_at(&logarithm, &array![[1e-4_f32, 0.5]]).unwrap();
    assert!(check.passed(), "{check}");
}

#[test]
fn usual_mistakes_are_caught_in_both_precisions() {
    for (mistake, activation) in [
        ("the sign", Own(f64::cos, |z, d, _| d * z.sin())),
        ("3% too much", Own(f64::sin, |z, d, _| 1.03 * d * z.cos())),
        ("z in place of a", Own(f64::tanh, |z, d, _| d * (1.0 - z * z))),
        ("no dA", Own(f64::sin, |z, _, _| z.cos())),
        ("adding to dZ", Own(f64::sin, |z, d, old| old + d * z.cos())),
        ("no leak", Own(|z| z.max(0.01 * z), |z, d, _| if z > 0.0 { d } else { 0.0 })),
        ("0 / 0 at the kink", Own(f64::abs, |z, d, _| d * z / z.abs())),
    ] {
        for check in in_both_precisions(&activation) {
            assert!(!check.passed(), "{mistake}: {check}");
        }
    }
    assert!(!check_activation::<f64>(&Own(f64::sin, |z, d, _| 1.0001 * d * z.cos())).passed());
}

#[test]
fn the_report_names_the_point_that_is_wrong() {
    let activation = Own(|z| z * z, |z, d, _| d * if z == 2.5 { 7.0 } else { 2.0 * z });
    let check = check_activation_at(&activation, &array![[1.0, 2.0], [2.5, 3.0]]).unwrap();
    assert_eq!(
        (check.place, check.point, check.output, check.claimed),
        ((1, 0), 2.5, Some(0), 7.0)
    );
    let expected = "failed: the worst derivative is of a[1, 0] by z[1, 0] = 2.5, given as 7.000000e0 \
                    and measured as 5.000000e0 (mismatch 2.9e-1, tolerance 1e-5)";
    assert_eq!(check.to_string(), expected);
}

/// Softmax, differentiated as if each output depended on its own sum only.
struct DiagonalSoftmax;

impl ActivationFunction<f32> for DiagonalSoftmax {
    fn forward(&self, z: &ArrayRef2<f32>, a: &mut ArrayRef2<f32>) {
        Activation::Softmax.forward(z, a);
    }

    fn backward(
        &self,
        z: &ArrayRef2<f32>,
        a: &ArrayRef2<f32>,
        d_a: &ArrayRef2<f32>,
        d_z: &mut ArrayRef2<f32>,
    ) {
        Activation::Sigmoid.backward(z, a, d_a, d_z);
    }
}

#[test]
fn a_forgotten_tie_between_units_is_caught() {
    let check = check_activation(&DiagonalSoftmax);
    assert!(!check.passed() && check.output != Some(check.place.1), "{check}");
}

/// Huber's loss, with the parabola's slope kept beyond the parabola.
struct UncutHuber;

impl LossFunction<f32> for UncutHuber {
    fn evaluate(
        &self,
        y: &ArrayRef2<f32>,
        t: &ArrayRef2<f32>,
        terms: &mut ArrayRef2<f32>,
        d_y: &mut ArrayRef2<f32>,
    ) {
        zip([terms, d_y], [y, t], |_, [y, t]| {
            let error = (y - t).abs();
            [if error < 1.0 { error * error / 2.0 } else { error - 0.5 }, y - t]
        });
    }
}

#[test]
fn a_wrong_loss_is_caught_where_it_is_wrong() {
    let t = Array2::zeros((2, 2));
    assert!(check_loss(&UncutHuber, &array![[0.1, -0.5], [0.9, 0.0]], &t).unwrap().passed());
    let check = check_loss(&UncutHuber, &array![[0.1, -3.0], [0.9, 0.0]], &t).unwrap();
    assert_eq!((check.passed(), check.place, check.output), (false, (0, 1), None));
}

#[test]
fn points_that_cannot_be_checked_are_refused() {
    let (none, one) = (Array2::<f64>::zeros((0, 1)), array![[2.0]]);
    assert_eq!(check_activation_at(&Activation::Tanh, &none), Err(Error::NoRows));
    assert!(check_activation_at(&Activation::Tanh, &array![[f64::NAN]]).is_err());
    assert!(check_loss(&Loss::Squared, &one, &array![[1.0, 2.0]]).is_err());
    assert!(check_loss(&Loss::BinaryCrossEntropy, &one, &one).is_err());
}
