//! One kind of network, and how to train it.

use nn_core::rand::RngCore;
use nn_core::{
    Activation, Float, History, Initialize, Initializer, LayerMut, Lbfgs, LevenbergMarquardt, Loss,
    Network, Optimizer, Parameters, RandomBiases, Schedule, Trainer,
};

use super::Context;
use super::conditioning::features_read;
use super::problem::Problem;
use crate::model::count_parameters;
use crate::{Epoch, Link, Method, Misuse, Result, Run, Settings, Stop};

/// A recipe's choices for one kind of network. The user's settings overrule them.
#[derive(Clone, Debug)]
pub(super) struct Config {
    pub name: &'static str,
    pub hidden: Vec<usize>,
    pub activation: Activation,
    /// `None` draws weights and biases within `±1 / sqrt(inputs)`, and starts at the baseline.
    pub initializer: Option<Initializer>,
    pub reads_bins: bool,
    /// Whether features are [conditioned](super::conditioning) for training.
    pub is_conditioned: bool,
    /// A link and a loss in place of the head's.
    pub objective: Option<(Link, Loss)>,
    pub method: Method,
    pub learning_rate: f64,
    pub schedule: Schedule,
    pub batch_size: usize,
    pub epochs: usize,
    pub dropout: f64,
    pub input_dropout: f64,
    /// `None` leaves a second-order method to its own regularisation.
    pub weight_decay: Option<f64>,
    pub sparsity: f64,
    /// Whether it ends with the weights that were best on its held-out rows.
    pub keeps_best: bool,
    /// Whether it trains without the rows that have a marked value, and answers them as if they had the
    /// fill.
    pub skips_marks: bool,
}

impl Config {
    /// No hidden layer, no regularisation, and the trainer's usual steps.
    pub const BARE: Self = Self {
        name: "linear",
        hidden: Vec::new(),
        activation: Activation::Relu,
        initializer: None,
        reads_bins: false,
        is_conditioned: false,
        objective: None,
        method: Method::Descent(Optimizer::ADAM),
        learning_rate: 0.001,
        schedule: Schedule::Constant,
        batch_size: 32,
        epochs: 100,
        dropout: 0.0,
        input_dropout: 0.0,
        weight_decay: None,
        sparsity: 0.0,
        keeps_best: false,
        skips_marks: false,
    };

    /// This config, with every choice that the settings make.
    pub fn overruled(self, settings: &Settings) -> Self {
        let hidden = settings.hidden.clone().unwrap_or(self.hidden);
        let usual_dropout = if hidden.is_empty() { 0.0 } else { self.dropout };
        let learning_rate = settings.learning_rate.unwrap_or(self.learning_rate);
        // What the recipe takes from a weight in a step must stay small at any rate.
        let restraint = (self.learning_rate / learning_rate).min(1.0);
        Self {
            hidden,
            initializer: settings.initializer.or(self.initializer),
            method: settings.optimizer.unwrap_or(self.method),
            learning_rate,
            schedule: settings.schedule.unwrap_or(self.schedule),
            batch_size: settings.batch_size.unwrap_or(self.batch_size),
            epochs: settings.epochs.unwrap_or(self.epochs),
            dropout: settings.dropout.unwrap_or(usual_dropout),
            input_dropout: if settings.dropout.is_some() { 0.0 } else { self.input_dropout },
            weight_decay: settings.weight_decay.or(self.weight_decay.map(|it| restraint * it)),
            sparsity: restraint * self.sparsity,
            keeps_best: self.keeps_best || settings.patience.is_some(),
            ..self
        }
    }

    /// The link and the loss that it trains under.
    pub fn objective(&self, Problem { head, .. }: &Problem) -> (Link, Loss) {
        self.objective.unwrap_or((head.link, head.loss))
    }

    /// For training again as long as `run` did, with no look at held-out rows.
    pub fn for_repeat(&self, run: &Run) -> Self {
        Self { epochs: run.kept_epoch.max(1), keeps_best: false, ..self.clone() }
    }

    pub fn is_second_order(&self) -> bool {
        !matches!(self.method, Method::Descent(_))
    }

    pub fn is_linear(&self) -> bool {
        self.hidden.is_empty()
    }

    pub fn widths(&self, problem: &Problem) -> Vec<usize> {
        let inputs =
            if self.reads_bins { problem.features.all.len() } else { problem.features.plain };
        [&[inputs], &self.hidden[..], &[problem.head.outputs]].concat()
    }

    /// As it is trained, which may be on only some of its inputs.
    pub fn trained_widths(&self, problem: &Problem) -> Vec<usize> {
        let mut widths = self.widths(problem);
        if self.is_conditioned && !self.is_linear() {
            widths[0] = features_read(problem, widths[0]);
        }
        widths
    }

    pub fn parameters(&self, problem: &Problem) -> usize {
        count_parameters(&self.widths(problem))
    }

    /// How many such networks `max_parameters` has room for.
    pub fn room(&self, context: Context) -> usize {
        context
            .settings
            .max_parameters
            .map_or(usize::MAX, |most| most / self.parameters(context.problem))
    }

    /// [Overruled](Self::overruled), and with the hidden layers narrowed, unless the user gave them,
    /// until one network is within `max_parameters`. Fails if that cannot be done.
    pub fn settled(self, Context { problem, settings, .. }: Context) -> Result<Self> {
        let mut config = self.overruled(settings);
        let most = settings.max_parameters.unwrap_or(usize::MAX);
        while config.parameters(problem) > most {
            let widest = config.hidden.iter_mut().max_by_key(|width| **width);
            match widest.filter(|_| settings.hidden.is_none()) {
                Some(width @ 2..) => *width -= 1,
                Some(_) => config.hidden.clear(),
                None => {
                    let needed = config.parameters(problem);
                    return Misuse::TooManyParameters { needed, most }.refuse();
                }
            }
            // Few units have none to spare.
            if config.hidden.iter().all(|&width| width < 32) {
                config.dropout = settings.dropout.unwrap_or(0.0);
            }
        }
        Ok(config)
    }

    /// An untrained network, whose last layer has no activation.
    pub fn network<F: Float>(&self, context: Context, seed: u64) -> Result<Network<F>> {
        let Context { problem, settings, .. } = context;
        let mut activations = match (&settings.activations[..], self.hidden.len()) {
            ([], layers) => vec![self.activation; layers],
            (_, 0) if settings.hidden.is_some() => {
                return Misuse::ActivationWithoutLayer.refuse();
            }
            (&[one], layers) => vec![one; layers],
            (each, layers) if each.len() == layers || layers == 0 => each[..layers].to_vec(),
            (each, layers) => {
                return Misuse::ActivationCount { listed: each.len(), layers }.refuse();
            }
        };
        activations.push(Activation::Identity);
        let mut network =
            Network::from_parts(Parameters::zeros(&self.trained_widths(problem))?, activations)?;
        match self.initializer {
            Some(it) if settings.random_biases => network.initialize(&RandomBiases(it), seed),
            Some(initializer) => network.initialize(&initializer, seed),
            None => {
                // With one layer, there is no symmetry to break.
                if !self.is_linear() {
                    network.initialize(&FanIn, seed);
                }
            }
        }
        // A logarithm that starts far from its mean would first have to come down from huge losses.
        let (link, _) = self.objective(problem);
        if self.initializer.is_none() || link != Link::Identity {
            let mut bias = network.parameters_mut().layer_mut(self.hidden.len()).bias;
            for (output, bias) in bias.iter_mut().enumerate() {
                *bias = F::of(link.output(problem.baseline[output], problem.scale(output)));
            }
        }
        Ok(network)
    }

    /// A trainer for `epochs` epochs, which refuses the settings that the method cannot honour.
    pub fn trainer<'a, F: Float>(
        &self,
        settings: &Settings,
        epochs: usize,
    ) -> Result<Trainer<'a, F>> {
        let mut trainer = (Trainer::new().epochs(epochs))
            .schedule(self.schedule)
            .dropout(self.dropout)
            .input_dropout(self.input_dropout);
        if let Some(norm) = settings.clip {
            trainer = trainer.clip_norm(norm);
        }
        if let Some(loss) = settings.goal {
            trainer = trainer.goal(nn_core::Goal::Loss(loss));
        }
        Ok(match (self.method, self.weight_decay) {
            (Method::Descent(optimizer), decay) => (trainer.optimizer(optimizer))
                .learning_rate(self.learning_rate)
                .batch_size(self.batch_size)
                .weight_decay(decay.unwrap_or(0.0))
                .sparsity(self.sparsity),
            (method, _) if settings.learning_rate.is_some() || settings.batch_size.is_some() => {
                return Misuse::ChoosesOwnSteps(method).refuse();
            }
            (Method::LevenbergMarquardt, None) => trainer.method(LevenbergMarquardt::new()),
            (Method::LevenbergMarquardt, Some(it)) => {
                trainer.method(LevenbergMarquardt::new().penalty(it))
            }
            (Method::Lbfgs, penalty) => {
                trainer.method(Lbfgs::new().penalty(penalty.unwrap_or(0.0)))
            }
        })
    }

    /// About how many multiply-adds an epoch takes on a network of these widths.
    pub fn work_per_epoch(&self, widths: &[usize], rows: usize) -> f64 {
        match self.method {
            Method::LevenbergMarquardt => LevenbergMarquardt::work_per_iteration(widths, rows),
            // Computing a feature or an activation costs as much as some dozens of weights.
            _ => {
                rows as f64
                    * (3.0 * count_parameters(widths) as f64
                        + 32.0 * widths.iter().sum::<usize>() as f64)
            }
        }
    }

    /// The record of a member that was trained on this many rows.
    pub fn record(&self, context: Context, history: &History, rows: usize) -> Run {
        let Context { problem, settings, .. } = context;
        use Optimizer::{Momentum, Nesterov};
        let optimizer =
            if let Method::Descent(optimizer) = self.method { Some(optimizer) } else { None };
        let momentum =
            if let Some(Momentum(it) | Nesterov(it)) = optimizer { Some(it) } else { None };
        Run {
            name: self.name.into(),
            weight: 1.0,
            held_out_loss: None,
            hidden: self.hidden.clone(),
            initializer: self.initializer.map_or("fan-in", |it| it.name()).into(),
            random_biases: self.initializer.is_none() || settings.random_biases,
            loss: self.objective(problem).1.to_string(),
            optimizer: self.method.to_string(),
            momentum,
            weight_decay: self.weight_decay,
            learning_rate: optimizer.map(|_| self.learning_rate),
            batch_size: optimizer.map(|_| self.batch_size.min(rows)),
            dropout: self.dropout,
            epochs: history.epochs.len(),
            kept_epoch: history.kept_epoch,
            stop: Stop::of(history),
            history: Epoch::thinned(history),
        }
    }
}

/// Weights and biases within `±1 / sqrt(inputs)`: small enough to start near a constant.
struct FanIn;

impl<F: Float> Initialize<F> for FanIn {
    fn fill(&self, layer: LayerMut<'_, F>, rng: &mut dyn RngCore) {
        let limit = (layer.weights.nrows() as f64).sqrt().recip();
        RandomBiases(Initializer::Uniform(limit)).fill(layer, rng);
    }
}
