//! A training method from outside the crate gets all that the trainer offers.

use std::ops::ControlFlow;
use std::time::Duration;

use ndarray::array;
use nn_core::method::{Job, Method, Outcome, Run, Watch};
use nn_core::{Arrays, Error, Goal, History, Network, Optimizer, Result, Schedule, Stop, Trainer};

use crate::fixtures::tanh_network;

/// Sets a line's bias to each of these in turn, and then has converged. It fails at a zero.
#[derive(Clone, Copy)]
struct Script(&'static [f64]);

impl Method<f64> for Script {
    fn name(&self) -> &str {
        "a script"
    }

    fn start<'j>(&'j self, _: &Network<f64>, job: Job<'j, f64>) -> Result<Box<dyn Run<f64> + 'j>> {
        job.refuse_descent_settings(self.name())?;
        Ok(Box::new(*self))
    }
}

impl Run<f64> for Script {
    fn epoch(&mut self, network: &mut Network<f64>, _: &Watch) -> Result<Outcome> {
        let bias = *self.0.split_off_first().unwrap();
        network.parameters_mut().values_mut()[1] = bias;
        match (bias, self.0) {
            (0.0, _) => Err(Error::Method("the device is gone".into())),
            (_, []) => Ok(Outcome::Converged(7.0)),
            _ => Ok(Outcome::Finished(7.0)),
        }
    }
}

/// Validation wants a bias of 2. Returns the last bias too.
fn run(
    script: &'static [f64],
    settings: fn(Trainer<f64>) -> Trainer<f64>,
) -> (Result<History>, f64) {
    let (x, t, mut network) = (array![[0.0], [0.0]], array![[2.0], [2.0]], tanh_network(&[1, 1]));
    let rows = Arrays::new(&x, &t).unwrap();
    let trainer = Trainer::new().method(Script(script)).validation(&rows);
    (settings(trainer).fit(&mut network, &rows), network.layer(0).bias[0])
}

#[test]
fn the_trainer_stops_it_and_keeps_its_best_weights() {
    let outcome = |settings| {
        let (history, bias) = run(&[1.0, 2.5, 4.0, 5.0], settings);
        let history = history.unwrap();
        assert!(history.epochs.iter().all(|epoch| epoch.loss == 7.0));
        (history.stop, history.epochs.len(), bias)
    };
    assert_eq!(outcome(|trainer| trainer), (Stop::Converged, 4, 2.5));
    assert_eq!(outcome(|trainer| trainer.full_batch().epochs(3)), (Stop::Epochs, 3, 2.5));
    assert_eq!(outcome(|trainer| trainer.patience(1)), (Stop::Patience, 3, 2.5));
    assert_eq!(outcome(|trainer| trainer.goal(Goal::Loss(0.3))), (Stop::Goal, 2, 2.5));
    assert_eq!(outcome(|trainer| trainer.time_budget(Duration::ZERO)), (Stop::Time, 1, 1.0));
    assert_eq!(outcome(|trainer| trainer.time_budget(Duration::MAX)), (Stop::Converged, 4, 2.5));
}

#[test]
fn a_failure_leaves_the_best_weights() {
    assert_eq!(run(&[1.0, f64::NAN], |trainer| trainer), (Err(Error::Diverged { epoch: 2 }), 1.0));
    let gone = Error::Method("the device is gone".into());
    assert_eq!(run(&[1.0, 0.0], |trainer| trainer), (Err(gone), 1.0));
}

#[test]
fn what_it_cannot_honour_is_refused() {
    let refused = |settings, cause: &str| {
        let message = run(&[1.0], settings).0.expect_err(cause).to_string();
        assert!(message.contains(cause) && message.contains("a script"), "{message}");
    };
    refused(|trainer| trainer.optimizer(Optimizer::Sgd), "optimizer");
    refused(|trainer| trainer.learning_rate(0.1), "learning rate");
    refused(|trainer| trainer.schedule(Schedule::Cosine { warm_up: 0.0 }), "schedule");
    refused(|trainer| trainer.batch_size(1), "batch size");
    refused(|trainer| trainer.dropout(0.1), "dropout");
    refused(|trainer| trainer.input_dropout(0.1), "input dropout");
    refused(|trainer| trainer.weight_decay(0.1), "weight decay");
    refused(|trainer| trainer.clip_norm(1.0), "clipping");
    refused(
        |trainer| trainer.on_checkpoint(Duration::MAX, |_| ControlFlow::Continue(())),
        "checkpoints",
    );
}
