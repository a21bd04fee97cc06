//! What Levenberg-Marquardt and L-BFGS both promise.

use std::ops::ControlFlow;
use std::time::Duration;

use ndarray::{Array2, Axis, array};
use nn_core::{
    Activation, Arrays, Error, Float, Goal, Lbfgs, LevenbergMarquardt, Loss, Stop, Trainer,
};

use crate::fixtures::{assert_close, bits, doubles, network, random, rows, tanh_network};

/// Each method, with this penalty or else its default.
fn trainers<'a, F: Float>(penalty: Option<f64>) -> [Trainer<'a, F>; 2] {
    let (lm, lbfgs) = (LevenbergMarquardt::new(), Lbfgs::new().memory(6));
    [
        Trainer::new().method(penalty.map_or(lm, |penalty| lm.penalty(penalty))),
        Trainer::new().method(lbfgs.penalty(penalty.unwrap_or(0.0))),
    ]
}

#[test]
fn a_line_lands_on_weighted_ridge_regression() {
    let (x, t) = (random::<f64>(300, 1, 1) + 0.5, random::<f64>(300, 2, 2));
    let (t, weights) = (t + &x * 3.0, random::<f64>(300, 1, 3).abs());
    let source = Arrays::new(&x, &t).unwrap().weighted(weights.as_slice().unwrap()).unwrap();
    let mean = |values: &Array2<f64>| (values * &weights).sum_axis(Axis(0)) / weights.sum();
    let centred = &x - mean(&x);
    // The squared loss is a mean over the two outputs, which doubles the penalty's effect.
    for (loss, penalty, ridge) in
        [(Loss::Squared, 0.0, 0.0), (Loss::Squared, 0.1, 0.2), (Loss::SummedSquared, 0.1, 0.1)]
    {
        let slopes = mean(&(&t * &centred)) / (mean(&centred.pow2()) + ridge);
        let expected = doubles(slopes.iter().chain(&(mean(&t) - &slopes * mean(&x))));
        for trainer in trainers(Some(penalty)) {
            let mut line = tanh_network::<f64>(&[1, 2]);
            let history = trainer.loss(loss).fit(&mut line, &source).unwrap();
            assert_close(line.parameters().values(), &expected, 1e-7, &format!("{loss} {penalty}"));
            assert_eq!(history.stop, Stop::Converged);
            let losses = line.row_losses(&x, &t, &loss).unwrap().insert_axis(Axis(1));
            let reported = history.epochs.last().unwrap().loss;
            assert_close(&[reported], &doubles(&mean(&losses)), 1e-12, "the reported loss");
        }
    }
}

#[test]
fn weights_are_the_same_as_repeated_rows() {
    let (widths, counts) = ([2, 5, 2], Vec::from_iter((0..200).map(|row| row % 4)));
    let (mut x, t) = rows::<f64>(&widths, 200);
    // A row of no weight may hold anything.
    x.row_mut(0).fill(1e308);
    let picks = Vec::from_iter((0..200).flat_map(|row| vec![row; counts[row]]));
    let (long_x, long_t) = (x.select(Axis(0), &picks), t.select(Axis(0), &picks));
    let weights = Vec::from_iter(counts.iter().map(|&count| count as f64));
    let sources = [Arrays::new(&x, &t).unwrap().weighted(weights), Arrays::new(&long_x, &long_t)];
    for trainer in trainers(Some(1e-3)) {
        let mut trainer = trainer.epochs(4);
        let [weighted, repeated] = sources.each_ref().map(|source| {
            let mut network = tanh_network(&widths);
            trainer.fit(&mut network, source.as_ref().unwrap()).unwrap();
            network.parameters().values().to_vec()
        });
        assert_close(&weighted, &repeated, 1e-8, "parameters");
    }
}

#[test]
fn any_thread_count_gives_the_same_bytes() {
    fn check<F: Float>(widths: &[usize]) {
        let (x, t) = rows::<F>(widths, 1003);
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            trainers(None).map(|trainer| {
                let (mut network, source) = (tanh_network(widths), Arrays::new(&x, &t).unwrap());
                trainer.threads(threads).epochs(3).fit(&mut network, &source).unwrap();
                bits(&network)
            })
        });
        assert!(one == two && one == seven, "{widths:?}");
    }
    // The first is large enough for the factorisation to share its products.
    check::<f64>(&[8, 22, 22, 1]);
    check::<f32>(&[3, 9, 2]);
    // This has residuals enough for each thread to sum its own normal equations.
    check::<f32>(&[3, 4, 5]);
}

#[test]
fn ten_and_ten_iterations_equal_twenty() {
    let (x, t) = rows::<f32>(&[2, 6, 1], 150);
    let source = Arrays::new(&x, &t).unwrap();
    for method in 0..2 {
        let trainer = |penalty| trainers(penalty).into_iter().nth(method).unwrap();
        let [mut whole, mut first, mut second] = [(); 3].map(|()| tanh_network(&[2, 6, 1]));
        let (history, mut saved) = (trainer(None).epochs(20).fit(&mut whole, &source), None);
        let save = |checkpoint| {
            saved = Some(checkpoint);
            ControlFlow::Continue(())
        };
        let halved = trainers(None).into_iter().nth(method).unwrap().epochs(10);
        halved.on_checkpoint(Duration::MAX, save).fit(&mut first, &source).unwrap();
        let saved = saved.unwrap();
        assert!(trainer(Some(0.5)).resume(&saved, &mut second, &source).is_err());
        assert_eq!(trainer(None).epochs(20).resume(&saved, &mut second, &source), history);
        assert_eq!(bits(&second), bits(&whole));
    }
}

#[test]
fn degenerate_rows_are_fitted() {
    fn check<F: Float>() {
        let x = random::<F>(40, 2, 1);
        let (twins, wave) = (x.select(Axis(1), &[0, 0]), x.select(Axis(1), &[0]).mapv(F::sin));
        let cases = [
            ("constant target", x.clone(), Array2::from_elem((40, 1), F::of(7.0))),
            ("all zero", Array2::zeros((40, 2)), Array2::zeros((40, 1))),
            ("duplicate columns", twins, wave.clone()),
            ("one row", x.select(Axis(0), &[0]), array![[F::of(0.5)]]),
            (
                "few rows",
                x.select(Axis(0), &[0, 1, 2, 3, 4, 5]),
                wave.select(Axis(0), &[0, 1, 2, 3, 4, 5]),
            ),
        ];
        for (case, x, t) in cases {
            for hidden in [Activation::Tanh, Activation::Relu] {
                for trainer in trainers(None).into_iter().chain(trainers(Some(0.0))) {
                    let mut network = network(&[2, 6, 1], hidden, Activation::Identity);
                    trainer
                        .epochs(200)
                        .fit(&mut network, &Arrays::new(&x, &t).unwrap())
                        .expect(case);
                    let answers = doubles(&network.predict(&x).unwrap());
                    assert_close(&answers, &doubles(&t), 0.05, &format!("{case}, {hidden}"));
                }
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn the_trainer_still_decides_when_to_stop() {
    let (x, noise) = rows::<f64>(&[2, 1], 30);
    let (other, smooth) = (random(30, 1, 9), x.select(Axis(1), &[0]).sin());
    let [noise, other, smooth] = [&noise, &other, &smooth].map(|t| Arrays::new(&x, t).unwrap());
    for trainer in trainers(Some(0.0)) {
        let mut trainer = trainer.validation(&other).patience(3);
        let history = trainer.fit(&mut tanh_network(&[2, 8, 1]), &noise).unwrap();
        assert_eq!((history.stop, history.kept_epoch + 3), (Stop::Patience, history.epochs.len()));
    }
    for trainer in trainers(None) {
        let (mut trainer, mut network) = (trainer.goal(Goal::Loss(1e-4)), tanh_network(&[2, 8, 1]));
        assert_eq!(trainer.fit(&mut network, &smooth).unwrap().stop, Stop::Goal);
        let history = trainer.time_budget(Duration::ZERO).fit(&mut network, &noise).unwrap();
        assert_eq!((history.stop, history.epochs.len()), (Stop::Time, 1));
    }
}

#[test]
fn what_they_cannot_honour_is_refused() {
    let (x, t) = rows::<f64>(&[2, 1], 50);
    let (source, huge) = (Arrays::new(&x, &t).unwrap(), &t * 1e200);
    let untouched = tanh_network(&[2, 3, 1]);
    let refusal = |mut trainer: Trainer<f64>, source: &Arrays<f64>| {
        let mut network = untouched.clone();
        let error = trainer.fit(&mut network, source).unwrap_err();
        assert_eq!(network, untouched);
        error
    };
    let cases = [
        ("dropout", trainers(None).map(|trainer| trainer.dropout(0.1))),
        ("weight decay", trainers(None).map(|trainer| trainer.weight_decay(0.1))),
        ("penalty", trainers(Some(-1.0))),
        ("penalty", trainers(Some(f64::NAN))),
    ];
    for (setting, trainers) in cases {
        for trainer in trainers {
            assert!(refusal(trainer, &source).to_string().contains(setting));
        }
    }
    for trainer in trainers(None) {
        assert_eq!(refusal(trainer, &Arrays::new(&x, &huge).unwrap()), Error::Overflow);
    }
}
