//! A seed decides the result; threads and strides do not.

use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use nn_core::kernels::team;
use nn_core::{Arrays, Descent, Loss, Optimizer, Trace, Trainer};

use crate::fixtures::{assert_close, bits, doubles, rows, tanh_network};

/// Widths, rows and batch size, each large enough to be shared among threads.
const THREADED: [(&[usize], usize, usize); 3] = [
    (&[32, 128, 128, 10], 1003, 256),
    (&[300, 300, 10], 1003, 256),
    (&[1, 4, 4, 3], 45_003, 20_000),
];

#[test]
fn the_trainer_gives_the_same_bytes_on_1_2_and_7_threads() {
    for (widths, count, batch) in THREADED {
        let (x, t) = rows::<f32>(widths, count);
        let rows = Arrays::new(&x, &t).unwrap();
        for &optimizer in Optimizer::ALL {
            let [one, two, seven] = [1, 2, 7].map(|threads| {
                let mut network = tanh_network(widths);
                let trainer = Trainer::new().optimizer(optimizer).batch_size(batch).epochs(2);
                let history = trainer.validation(&rows).threads(threads).fit(&mut network, &rows);
                (history.unwrap(), bits(&network))
            });
            assert!(one == two && one == seven, "{widths:?}, {optimizer}");
        }
    }
}

#[test]
fn dropout_weights_decay_and_clipping_give_the_same_bytes_on_1_2_and_7_threads() {
    for (widths, count, batch) in THREADED {
        let (x, t) = rows::<f32>(widths, count);
        let weights = Vec::from_iter((0..count).map(|row| (row % 5) as f64));
        let rows = Arrays::new(&x, &t).unwrap().weighted(weights).unwrap();
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let mut network = tanh_network(widths);
            let trainer = Trainer::new().dropout(0.3).input_dropout(0.1).weight_decay(0.1);
            let mut trainer = trainer.clip_norm(0.01).batch_size(batch).epochs(2).threads(threads);
            (trainer.fit(&mut network, &rows).unwrap(), bits(&network))
        });
        assert!(one == two && one == seven, "{widths:?}");
    }
}

/// A team of the caller's own has all its threads, however few cores there are.
#[test]
fn steps_by_hand_give_the_same_bytes_in_a_team_of_1_2_and_7() {
    for (widths, _, batch) in THREADED {
        let (x, t) = rows::<f32>(widths, batch);
        for &optimizer in Optimizer::ALL {
            let steps = || {
                let mut network = tanh_network(widths);
                let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
                let mut descent = Descent::new(optimizer, 0.001, &network).unwrap();
                for _ in 0..2 {
                    network.forward(&x, &mut trace).unwrap();
                    network.backward(&mut trace, &t, &Loss::Squared, &mut gradient).unwrap();
                    descent.step(&mut network, &gradient);
                }
                bits(&network)
            };
            let [one, two, seven] = [1, 2, 7].map(|threads| team::with_threads(threads, steps));
            assert!(one == two && one == seven, "{widths:?}, {optimizer}");
        }
    }
}

#[test]
fn predictions_are_the_same_on_1_2_and_7_threads() {
    for (widths, count) in [(&[300, 300, 10][..], 1003), (&[1, 4, 4, 3], 600_001)] {
        let (network, (x, _)) = (tanh_network::<f32>(widths), rows(widths, count));
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let mut outputs = Array2::from_elem((count, network.outputs()), f32::NAN);
            network.predict_into(&x, &mut outputs, threads).unwrap();
            outputs
        });
        assert!(one == two && one == seven, "{widths:?}");
    }
}

#[test]
fn the_seed_decides_the_shuffling() {
    let (x, t) = rows::<f32>(&[2, 1], 100);
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let mut network = tanh_network(&[2, 4, 1]);
        Trainer::new()
            .epochs(2)
            .seed(seed)
            .fit(&mut network, &Arrays::new(&x, &t).unwrap())
            .unwrap();
        bits(&network)
    });
    assert!(first == again && first != other);
}

/// The same values, column-major, with gaps, and reversed.
fn layouts(values: &Array2<f64>) -> [Array2<f64>; 3] {
    let (rows, columns) = values.dim();
    let mut layouts = [
        Array2::zeros((rows, columns).f()),
        Array2::from_elem((2 * rows, 3 * columns), f64::NAN).slice_move(s![..;2, ..;3]),
        Array2::zeros((rows, columns)).slice_move(s![..;-1, ..;-1]),
    ];
    layouts.iter_mut().for_each(|layout| layout.assign(values));
    layouts
}

#[test]
fn any_strides_give_the_same_fit_and_predictions() {
    for widths in [&[3, 4, 2][..], &[35, 48, 17], &[300, 250, 1]] {
        let fit = |x: ArrayView2<f64>, t: ArrayView2<f64>| {
            let mut network = tanh_network(widths);
            Trainer::new().epochs(2).fit(&mut network, &Arrays::new(x, t).unwrap()).unwrap();
            let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
            network.forward(&x, &mut trace).unwrap();
            network.backward(&mut trace, &t, &Loss::Squared, &mut gradient).unwrap();
            (network, gradient)
        };
        let (x, t) = rows(widths, 101);
        let plain = fit(x.view(), t.view());
        let expected = plain.0.predict(&x).unwrap();
        for (x, mut t) in layouts(&x).into_iter().zip(layouts(&t)) {
            assert!(fit(x.view(), t.view()) == plain, "{widths:?}, strides {:?}", x.strides());
            plain.0.predict_into(&x, &mut t, 1).unwrap();
            // Prediction reads the inputs where they lie, so its sums may go in another order.
            assert_close(&doubles(&t), &doubles(&expected), 1e-13, "predictions");
        }
    }
}
