//! L-BFGS under each loss.

use nn_core::{Activation, Arrays, Lbfgs, Loss, Stop, Trace, Trainer};

use crate::fixtures::{network, output_for, rows, targets_for};

#[test]
fn it_ends_where_the_penalised_gradient_is_zero() {
    const PENALTY: f64 = 1e-3;
    for &loss in Loss::ALL.iter().filter(|it| !matches!(it, Loss::Absolute | Loss::Quantile { .. }))
    {
        let (widths, output) = ([3, 5, 2], output_for(loss).unwrap_or(Activation::Identity));
        let (mut network, (x, t)) =
            (network::<f64>(&widths, Activation::Tanh, output), rows(&widths, 60));
        let t = targets_for(loss, t);
        let mut trainer =
            Trainer::new().method(Lbfgs::new().penalty(PENALTY)).loss(loss).epochs(5000);
        let history = trainer.fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap();
        assert_eq!(history.stop, Stop::Converged, "{loss}");

        let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
        network.forward(&x, &mut trace).unwrap();
        network.backward(&mut trace, &t, &loss, &mut gradient).unwrap();
        let rows = if loss == Loss::SummedSquared { 60.0 } else { 1.0 };
        for index in 0..2 {
            let (weights, bias) = gradient.layer(index);
            let weights = &weights / rows + &network.layer(index).weights * 2.0 * PENALTY;
            let is_flat = weights.iter().chain(&(&bias / rows)).all(|slope| slope.abs() < 1e-6);
            assert!(is_flat, "{loss}: {weights} {bias}");
        }
    }
}

#[test]
fn the_loss_never_rises_even_over_kinks() {
    let (x, t) = rows::<f32>(&[3, 1], 40);
    let mut network = network(&[3, 16, 1], Activation::Relu, Activation::Identity);
    let mut trainer = Trainer::new().method(Lbfgs::new()).loss(Loss::Absolute).epochs(300);
    let epochs = trainer.fit(&mut network, &Arrays::new(&x, &t).unwrap()).unwrap().epochs;
    assert!(epochs.is_sorted_by(|earlier, later| later.loss <= earlier.loss));
    assert!(epochs[epochs.len() - 1].loss < 0.6 * epochs[0].loss);
}
