//! Row and class weights, against rows that are repeated or left out.

use ndarray::{Array2, ArrayRef2, Axis, array};
use nn_core::{Activation, Arrays, Goal, Loss, Optimizer, Source, Stop, Trainer};

use crate::fixtures::{
    assert_close, bits, doubles, network, output_for, rows, tanh_network, targets_for,
};

#[test]
fn a_whole_weight_is_the_row_that_many_times() {
    // Samples on the lanes, units on them, several chunks, and fewer rows than a vector.
    let shapes = [(&[2, 4, 3][..], 203), (&[9, 64, 17], 21), (&[20, 48, 2], 1003), (&[2, 2], 3)];
    for (widths, count) in shapes {
        for &loss in Loss::ALL {
            let (x, t) = rows::<f64>(widths, count);
            let t = targets_for(loss, t);
            let weights = Vec::from_iter((0..count).map(|row| ((row + 1) % 4) as f64));
            let copies = Vec::from_iter((0..count).flat_map(|row| vec![row; (row + 1) % 4]));
            let [many_x, many_t] = [&x, &t].map(|matrix| matrix.select(Axis(0), &copies));
            let weighted = Arrays::new(&x, &t).unwrap().weighted(&weights).unwrap();
            let [found, expected] =
                [weighted, Arrays::new(&many_x, &many_t).unwrap()].map(|rows| {
                    let output = output_for(loss).unwrap_or(Activation::Identity);
                    let mut network = network(widths, Activation::Tanh, output);
                    let trainer =
                        Trainer::new().loss(loss).optimizer(Optimizer::Sgd).learning_rate(1e-4);
                    let mut trainer = trainer.full_batch().epochs(3).validation(&rows);
                    let epochs = trainer.fit(&mut network, &rows).unwrap().epochs;
                    let losses = epochs.iter().flat_map(|e| [e.loss, e.validation_loss.unwrap()]);
                    Vec::from_iter(losses.chain(doubles(network.parameters().values())))
                });
            assert_close(&found, &expected, 1e-12, &format!("{widths:?}, {loss}"));
        }
    }
}

#[test]
fn weights_count_in_batches_of_one_whatever_their_scale() {
    let (x, t) = (Array2::<f32>::zeros((4, 1)), array![[0.0], [1.0], [9.0], [9.0]]);
    for scale in [1e-200, 1.0, 1e200] {
        let weights = [1.0, 3.0, 0.0, 0.0].map(|weight| weight * scale);
        let rows = Arrays::new(&x, &t).unwrap().weighted(&weights).unwrap();
        let mut network = tanh_network(&[1, 1]);
        Trainer::new().batch_size(1).epochs(3000).fit(&mut network, &rows).unwrap();
        let bias = network.layer(0).bias[0];
        assert!((bias - 0.75).abs() < 0.02, "{bias} is not the weighted mean, at {scale}");
    }
}

#[test]
fn a_row_of_no_weight_cannot_spoil_a_loss_or_a_goal() {
    // The second row's loss overflows.
    let (x, t) = (array![[0.0_f32], [1.0]], array![[0.5], [3e38]]);
    let rows = Arrays::new(&x, &t).unwrap().weighted(&[1.0, 0.0]).unwrap();
    let mut trainer = Trainer::new().batch_size(1).epochs(5000).goal(Goal::LargestError(0.01));
    assert_eq!(trainer.fit(&mut tanh_network(&[1, 1]), &rows).unwrap().stop, Stop::Goal);
}

#[test]
fn class_weights_become_row_weights() {
    let (x, t) = (Array2::zeros((3, 1)), array![[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.5, 0.5]]);
    let rows = Arrays::new(&x, &t).unwrap().class_weighted(&[1.0, 2.0, 8.0]).unwrap();
    assert_eq!(rows.weights().unwrap(), [2.0, 1.0, 5.0]);
}

#[test]
fn bad_weights_are_refused_with_their_place() {
    let (x, t) = (Array2::zeros((2, 1)), array![[0.0], [1.0]]);
    let (rows, no_class) = (|| Arrays::new(&x, &t).unwrap(), array![[0.0], [2.0]]);
    for (result, cause) in [
        (rows().weighted(&[1.0, -1.0]), "-1 in row 1"),
        (rows().weighted(&[f64::NAN, 1.0]), "NaN in row 0"),
        (rows().weighted(&[1.0, f64::INFINITY]), "inf in row 1"),
        (rows().weighted(&[0.0, 0.0]), "mean of the row weights"),
        (rows().weighted(&[1.0]), "expected 2 row weights"),
        (rows().class_weighted(&[1.0]), "expected 2 class weights"),
        (rows().class_weighted(&[1.0, -1.0]), "class weights"),
        (Arrays::new(&x, &no_class).unwrap().class_weighted(&[1.0, 1.0]), "row 1"),
    ] {
        let message = result.expect_err(cause).to_string();
        assert!(message.contains(cause), "{message:?} does not say {cause:?}");
    }
}

#[test]
fn the_trainer_checks_the_weights_of_any_source() {
    struct Negative;
    impl Source<f64> for Negative {
        fn rows(&self) -> usize {
            1
        }
        fn inputs(&self) -> usize {
            1
        }
        fn targets(&self) -> usize {
            1
        }
        fn fill(&self, _: &[usize], _: &mut ArrayRef2<f64>, _: &mut ArrayRef2<f64>) {
            unreachable!("it is refused first");
        }
        fn weights(&self) -> Option<&[f64]> {
            Some(&[-2.0])
        }
    }
    let mut network = tanh_network(&[1, 1]);
    let (before, error) =
        (bits(&network), Trainer::new().fit(&mut network, &Negative).unwrap_err());
    assert!(error.to_string().contains("-2 in row 0"), "{error}");
    assert_eq!(bits(&network), before);
}
