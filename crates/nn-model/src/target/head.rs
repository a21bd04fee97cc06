//! The output activation and the loss, which all of a model's members share.

use std::ops::RangeInclusive;

use ndarray::{Array1, Array2, ArrayRef2};
use nn_core::{Activation, ActivationFunction, Loss, LossFunction};

use super::Targets;
use crate::{Decoding, Examples, Fault, Misuse, Result, Setting, Settings, Target};

/// An output activation and a loss that are known to go together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    pub activation: Activation,
    pub loss: Loss,
    pub outputs: usize,
}

impl Head {
    /// Each of the two follows from the other and from the task, unless it is set.
    pub fn new(examples: &Examples, settings: &Settings) -> Result<Self> {
        use Activation::{Identity, Sigmoid, Softmax};
        use Loss::{BinaryCrossEntropy, CrossEntropy, Squared};
        let classes = examples.truth.labels().len();
        let start = settings.start.as_ref().map(|model| &model.description);
        let earlier_loss = start.map(|model| model.training.runs[0].loss.parse()).transpose()?;
        let asked_loss = settings.loss.or(earlier_loss);
        let built_in = match asked_loss {
            Some(CrossEntropy) => Some(Softmax),
            Some(BinaryCrossEntropy) => Some(Sigmoid),
            _ => None,
        };
        let usual = [Identity, Sigmoid, Softmax][classes.min(2)];
        let asked = start.map(|model| model.activation).or(settings.output_activation);
        let activation = asked.or(built_in).unwrap_or(usual);
        let loss = asked_loss.unwrap_or(match (classes, activation) {
            (0, _) => Squared,
            (_, Softmax) => CrossEntropy,
            _ => BinaryCrossEntropy,
        });
        let misuse = match (classes, activation, built_in) {
            (_, given, Some(needed)) if needed != given => {
                Misuse::LossNeedsOutput { loss, needed, given }
            }
            (0, _, Some(_)) => Misuse::OnlyForClasses(Setting::with("loss", loss)),
            (0, Softmax, _) => Misuse::OnlyForClasses(Setting::with("output_activation", Softmax)),
            (0, ..) | (1 | 2, Sigmoid, _) | (2.., Softmax, _) => {
                check_reach(examples, activation)?;
                let outputs = if activation == Softmax { classes } else { examples.columns.len() };
                return Ok(Self { activation, loss, outputs });
            }
            _ => Misuse::OutputForClasses { classes, needed: usual, given: activation },
        };
        misuse.refuse()
    }

    /// The sums that give the `guess` for these `targets`.
    pub fn baseline(&self, targets: &[Target], guess: &[f64]) -> Array1<f64> {
        let scaled = |(target, mean): (&Target, &f64)| match target.decoding {
            Decoding::Number(scale) => (mean - scale.offset) / scale.unit,
            _ => 0.0,
        };
        let log = |share: &f64| share.max(1e-9).ln();
        match (self.activation, guess, &targets[0].decoding) {
            (Activation::Identity, ..) => targets.iter().zip(guess).map(scaled).collect(),
            (Activation::Softmax, ..) => guess.iter().map(log).collect(),
            (Activation::Sigmoid, [no, yes], Decoding::Classes { .. }) => {
                vec![log(yes) - log(no)].into()
            }
            _ => Array1::zeros(self.outputs),
        }
    }

    /// The loss of each output of each row, given their `sums` before the activation.
    pub fn losses(&self, sums: &ArrayRef2<f64>, targets: &ArrayRef2<f64>) -> Array2<f64> {
        let [mut outputs, mut terms, mut slopes] = [(); 3].map(|()| Array2::zeros(sums.dim()));
        let reads_sums = LossFunction::<f64>::reads_logits(&self.loss);
        if !reads_sums {
            self.activation.forward(sums, &mut outputs);
        }
        let outputs = if reads_sums { sums } else { &outputs };
        self.loss.evaluate(outputs, targets, &mut terms, &mut slopes);
        terms
    }
}

/// Refuses numeric targets that a bounded output can never give.
fn check_reach(examples: &Examples, output: Activation) -> Result<()> {
    let (Some(range), Targets::Numbers(columns)) = (range(output), &examples.truth) else {
        return Ok(());
    };
    for (values, &column) in columns.iter().zip(&examples.columns) {
        if let Some(row) = examples.rows.iter().find(|&row| !range.contains(&values[row])) {
            let (low, high) = range.into_inner();
            let fault = Fault::OutOfReach { output, low, high, value: values[row] };
            return Err(examples.fault(row, column, fault));
        }
    }
    Ok(())
}

/// The values that a bounded activation takes or tends to.
fn range(activation: Activation) -> Option<RangeInclusive<f64>> {
    Some(match activation {
        Activation::Identity | Activation::LeakyRelu => return None,
        Activation::Tanh => -1.0..=1.0,
        Activation::Sigmoid | Activation::Softmax => 0.0..=1.0,
        Activation::Relu | Activation::Softplus => 0.0..=f64::INFINITY,
        Activation::Selu => -Activation::SELU_LAMBDA * Activation::SELU_ALPHA..=f64::INFINITY,
        Activation::Silu => -0.278_465..=f64::INFINITY,
    })
}
