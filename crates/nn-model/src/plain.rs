//! The `plain` recipe: one network that does what the settings say.

use nn_core::{
    Activation, Float, Goal, Initializer, Loss, Network, Optimizer, Parameters, RandomBiases,
    Source, Trainer,
};

use crate::{Epoch, Error, Recipe, Result, Settings, Stop, Training};

const HIDDEN: [usize; 2] = [64, 64];
const BATCH_SIZE: usize = 32;

/// The layers and the loss, known to go together.
#[derive(Debug)]
pub(crate) struct Plain<'a> {
    settings: &'a Settings,
    hidden: Vec<usize>,
    activations: Vec<Activation>,
    loss: Loss,
    classes: usize,
    pub output: Activation,
    pub outputs: usize,
}

impl<'a> Plain<'a> {
    /// For this many `targets`, with 0 `classes` for regression.
    pub fn new(settings: &'a Settings, targets: usize, classes: usize) -> Result<Self> {
        let hidden = settings.hidden.clone().unwrap_or(HIDDEN.into());
        let mut activations = match (&settings.activations[..], hidden.len()) {
            ([], layers) => vec![Activation::Relu; layers],
            (_, 0) => return Error::usage("--activation has no effect without a hidden layer"),
            (&[one], layers) => vec![one; layers],
            (each, layers) if each.len() == layers => each.to_vec(),
            (each, layers) => {
                return Error::usage(format!(
                    "--activation lists {} but the hidden layers number {layers}; give one, or one \
                     for each",
                    each.len()
                ));
            }
        };
        let (output, loss) = output_and_loss(settings, classes)?;
        activations.push(output);
        let outputs = if output == Activation::Softmax { classes } else { targets };
        Ok(Self { settings, hidden, activations, loss, classes, output, outputs })
    }

    /// The most threads to use.
    pub fn threads(&self) -> usize {
        self.settings.threads.unwrap_or(usize::MAX)
    }

    pub fn fit<F: Float>(
        &self,
        rows: &dyn Source<F>,
        validation: Option<&dyn Source<F>>,
    ) -> Result<(Network<F>, Training)> {
        let &Settings { seed, random_biases, .. } = self.settings;
        let settings = self.settings;
        let widths = [&[rows.inputs()], &self.hidden[..], &[self.outputs]].concat();
        let mut network =
            Network::from_parts(Parameters::zeros(&widths)?, self.activations.clone())?;
        let initializer = settings.initializer.unwrap_or(Initializer::XavierUniform);
        if random_biases {
            network.initialize(&RandomBiases(initializer), seed);
        } else {
            network.initialize(&initializer, seed);
        }

        let optimizer = settings.optimizer.unwrap_or(Optimizer::ADAM);
        let (usual_rate, momentum) = match optimizer {
            Optimizer::Normalized | Optimizer::Sgd => (0.01, None),
            Optimizer::Momentum(momentum) | Optimizer::Nesterov(momentum) => (0.01, Some(momentum)),
            Optimizer::Adam(_) | Optimizer::NAdam(_) => (0.001, None),
        };
        let learning_rate = settings.learning_rate.unwrap_or(usual_rate);
        let batch_size = settings.batch_size.unwrap_or(BATCH_SIZE).min(rows.rows());
        let steps_per_epoch = rows.rows().div_ceil(batch_size.max(1));
        let mut trainer = Trainer::new()
            .loss(self.loss)
            .optimizer(optimizer)
            .learning_rate(learning_rate)
            .weight_decay(settings.weight_decay.unwrap_or(0.0))
            .batch_size(batch_size)
            .epochs(settings.epochs.unwrap_or(usual_epochs(steps_per_epoch, self.classes)))
            .seed(seed)
            .threads(self.threads());
        if let Some(rows) = validation {
            trainer = trainer.validation(rows);
        }
        if let Some(epochs) = settings.patience {
            trainer = trainer.patience(epochs);
        }
        if let Some(loss) = settings.goal {
            trainer = trainer.goal(Goal::Loss(loss));
        }
        let history = trainer.fit(&mut network, rows)?;

        let training = Training {
            recipe: Recipe::Plain,
            rows: rows.rows(),
            validation_rows: validation.map_or(0, Source::rows),
            initializer: initializer.to_string(),
            random_biases,
            loss: self.loss.to_string(),
            optimizer: optimizer.to_string(),
            momentum,
            weight_decay: settings.weight_decay,
            learning_rate,
            batch_size,
            seed,
            epochs: history.epochs.len(),
            kept_epoch: history.kept_epoch,
            stop: Stop::of(&history),
            history: Epoch::thinned(&history),
        };
        Ok((network, training))
    }
}

/// About 10,000 steps, which a winding boundary between classes needs. Regression stops at 50 epochs,
/// past which it learns a noisy target by heart, except that a tiny table needs 500 steps.
fn usual_epochs(steps_per_epoch: usize, classes: usize) -> usize {
    let most = if classes == 0 { (500 / steps_per_epoch).max(50) } else { 1000 };
    (10_000 / steps_per_epoch).clamp(20, most)
}

/// Each of the two follows from the other and from the task, unless it is set.
fn output_and_loss(settings: &Settings, classes: usize) -> Result<(Activation, Loss)> {
    use Activation::{Identity, Sigmoid, Softmax};
    use Loss::{BinaryCrossEntropy, CrossEntropy, Squared};
    let built_in = match settings.loss {
        Some(CrossEntropy) => Some(Softmax),
        Some(BinaryCrossEntropy) => Some(Sigmoid),
        _ => None,
    };
    let usual = [Identity, Sigmoid, Softmax][classes.min(2)];
    let output = settings.output_activation.or(built_in).unwrap_or(usual);
    let loss = settings.loss.unwrap_or(match (classes, output) {
        (0, _) => Squared,
        (_, Softmax) => CrossEntropy,
        _ => BinaryCrossEntropy,
    });
    let problem = match (classes, output, built_in) {
        (_, _, Some(needed)) if needed != output => {
            format!("--loss {loss} needs the output activation {needed}, not {output}")
        }
        (0, _, Some(_)) => {
            format!("--loss {loss} is for classification, and the task is regression")
        }
        (0, Softmax, _) => {
            "--output-activation softmax is for classification, and the task is regression".into()
        }
        (0, ..) | (1 | 2, Sigmoid, _) | (2.., Softmax, _) => return Ok((output, loss)),
        _ => format!(
            "with {classes} classes the output activation must be {usual}, not {output}; leave out \
             --output-activation and --loss, or use --task regression"
        ),
    };
    Err(Error::Usage(problem))
}
