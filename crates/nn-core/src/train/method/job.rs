//! What a method is asked to do.

use std::fmt::Debug;

use nn_kernels::Float;

use crate::{Error, LossFunction, Optimizer, Result, Schedule, Source, UpdateRule};

/// The rows and settings that a [`Trainer`](crate::Trainer) hands to its [`Method`](super::Method).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Job<'a, F> {
    /// The training rows, with their weights.
    pub source: &'a dyn Source<F>,
    /// What to minimise; [`LossFunction::built_in`] tells which [`Loss`](crate::Loss) it is.
    pub loss: &'a dyn LossFunction<F>,
    /// How parameters move; [`UpdateRule::built_in`] tells which [`Optimizer`] it is.
    pub optimizer: &'a dyn UpdateRule<F>,
    /// The rest.
    pub settings: Settings,
}

/// A [`Job`]'s numbers. Each is explained at the [`Trainer`](crate::Trainer) method of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the trainer's methods explain them")]
#[non_exhaustive]
pub struct Settings {
    pub learning_rate: f64,
    pub schedule: Schedule,
    /// As it was asked for, which may be more than there are rows.
    pub batch_size: usize,
    pub epochs: usize,
    pub seed: u64,
    pub dropout: f64,
    pub input_dropout: f64,
    pub weight_decay: f64,
    pub sparsity: f64,
    pub clip_norm: Option<f64>,
}

impl Settings {
    pub(crate) const USUAL: Self = Self {
        learning_rate: 0.001,
        schedule: Schedule::Constant,
        batch_size: 32,
        epochs: 100,
        seed: 0,
        dropout: 0.0,
        input_dropout: 0.0,
        weight_decay: 0.0,
        sparsity: 0.0,
        clip_norm: None,
    };

    pub(crate) fn check(&self) -> Result<()> {
        Error::require(self.batch_size > 0, "batch size", self.batch_size, "at least 1")?;
        Error::require(self.epochs > 0, "number of epochs", self.epochs, "at least 1")?;
        Error::require_positive("learning rate", self.learning_rate)?;
        self.schedule.check()?;
        Error::require_share("dropout", self.dropout)?;
        Error::require_share("input dropout", self.input_dropout)?;
        // Any more would flip the weights' signs at each step.
        let (decay, allowed) = (self.weight_decay, "at least 0 and below 1 / learning rate");
        let shrinks = (0.0..1.0).contains(&(decay * self.learning_rate));
        Error::require(shrinks, "weight decay", decay, allowed)?;
        let is_valid = self.sparsity >= 0.0 && self.sparsity.is_finite();
        Error::require(is_valid, "sparsity", self.sparsity, "finite and at least 0")?;
        self.clip_norm.map_or(Ok(()), |norm| Error::require_positive("clipping norm", norm))
    }
}

impl<F: Float> Job<'_, F> {
    /// The rows in every batch but an epoch's last.
    pub fn batch_rows(&self) -> usize {
        self.settings.batch_size.min(self.source.rows())
    }

    /// The batches in an epoch.
    pub fn steps_per_epoch(&self) -> u64 {
        self.source.rows().div_ceil(self.batch_rows()) as u64
    }

    /// The learning rate for a step of the run, counted from 0.
    #[inline]
    pub fn rate(&self, step: u64) -> f64 {
        let Settings { learning_rate, schedule, epochs, .. } = self.settings;
        match schedule {
            Schedule::Constant => learning_rate,
            _ => learning_rate * schedule.factor(step, self.steps_per_epoch(), epochs),
        }
    }

    /// For a method that takes all the rows at once and chooses its own steps: fails, naming
    /// `method`, if a setting that only mini-batch descent can honour is not at its default.
    pub fn refuse_descent_settings(&self, method: &str) -> Result<()> {
        fn unset<T: PartialEq + Debug>(
            name: &'static str,
            it: T,
            usual: T,
            by: &str,
        ) -> Result<()> {
            Error::require(it == usual, name, it, format_args!("left unset under {by}"))
        }
        let (asked, usual) = (self.settings, Settings::USUAL);
        if self.optimizer.built_in() != Some(Optimizer::ADAM) {
            let name = self.optimizer.built_in().map_or("a rule of your own", |rule| rule.name());
            unset("optimizer", name, "", method)?;
        }
        if asked.batch_size < self.source.rows() {
            unset("batch size", asked.batch_size, usual.batch_size, method)?;
        }
        unset("learning rate", asked.learning_rate, usual.learning_rate, method)?;
        unset("schedule", asked.schedule, usual.schedule, method)?;
        unset("dropout", asked.dropout, usual.dropout, method)?;
        unset("input dropout", asked.input_dropout, usual.input_dropout, method)?;
        unset("weight decay", asked.weight_decay, usual.weight_decay, method)?;
        unset("sparsity", asked.sparsity, usual.sparsity, method)?;
        unset("clipping norm", asked.clip_norm.unwrap_or(0.0), 0.0, method)
    }
}
