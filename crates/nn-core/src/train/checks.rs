//! What is refused before a run starts or resumes.

use std::fmt::Display;

use ndarray::Array2;
use nn_kernels::Float;

use super::checkpoint::{Checkpoint, NamedSetting};
use super::source::{check_weights, total_weight};
use super::trainer::Plan;
use crate::method::Job;
use crate::{Activation, ActivationFunction, Error, Goal, Network, Result, Schedule, Source};

impl<F: Float, A: ActivationFunction<F>> Plan<'_, F, A> {
    pub fn check(&self, network: &Network<F, A>, job: &Job<'_, F>) -> Result<()> {
        job.settings.check()?;
        job.optimizer.check()?;
        Error::require(self.threads > 0, "number of threads", self.threads, "at least 1")?;
        if let Some(patience) = self.patience {
            Error::require(patience > 0, "patience", patience, "at least 1")?;
            let allowed = "left unset without validation rows";
            Error::require(self.validation.is_some(), "patience", patience, allowed)?;
        }
        if let Some(Goal::Loss(goal) | Goal::LargestError(goal)) = self.goal {
            Error::require_positive("goal", goal)?;
        }
        network.check_loss(job.loss)?;
        let output = network.output_activation();
        if let Some(goal @ Goal::LargestError(_)) = self.goal {
            let gives_logits = job.loss.reads_logits() && output == Some(Activation::Identity);
            Error::require(!gives_logits, "goal", goal, "a loss, since the outputs are logits")?;
        }
        for source in [Some(job.source), self.validation].into_iter().flatten() {
            Error::require_count("inputs", network.inputs(), source.inputs())?;
            Error::require_count("targets", network.outputs(), source.targets())?;
            if source.rows() == 0 {
                return Err(Error::NoRows);
            }
            source.check_targets(job.loss)?;
            source.weights().map_or(Ok(()), |weights| check_weights(weights, source.rows()))?;
        }
        Ok(())
    }

    pub fn check_checkpoint(
        &self,
        network: &Network<F, A>,
        job: &Job<'_, F>,
        checkpoint: &Checkpoint<F>,
    ) -> Result<()> {
        checkpoint.check_job(self.named_settings(network, job))?;
        let widths = checkpoint.parameters.widths();
        Error::require(widths == network.widths(), "checkpoint's widths", widths, "the network's")?;
        let begun = checkpoint.epochs().len() + usize::from(checkpoint.record.is_mid_epoch);
        let allowed = format_args!("at least the {begun} that the checkpoint has begun");
        let epochs = job.settings.epochs;
        Error::require(epochs >= begun, "number of epochs", epochs, allowed)
    }

    /// What decides the steps of a run. What only decides when it ends may change on resuming.
    pub fn named_settings(&self, network: &Network<F, A>, job: &Job<'_, F>) -> Vec<NamedSetting> {
        fn or_own(built_in: Option<impl std::fmt::Debug>) -> String {
            built_in.map_or("one of your own".into(), |part| format!("{part:?}"))
        }
        fn or_none(value: Option<impl Display>) -> String {
            value.map_or("none".into(), |value| value.to_string())
        }
        let weight = |source: &dyn Source<F>| source.weights().map(|_| total_weight(source));
        let activations =
            Vec::from_iter(network.activations().iter().map(|f| or_own(f.built_in())));
        let settings = job.settings;
        let schedule = match settings.schedule {
            cosine @ Schedule::Cosine { .. } => {
                format!("{cosine:?} over {} epochs", settings.epochs)
            }
            schedule => format!("{schedule:?}"),
        };
        let named = [
            ("method", self.method.name().into()),
            ("widths", format!("{:?}", network.widths())),
            ("activations", activations.join(", ")),
            ("number of rows", job.source.rows().to_string()),
            ("total row weight", or_none(weight(job.source))),
            ("number of validation rows", or_none(self.validation.map(Source::rows))),
            ("total validation weight", or_none(self.validation.and_then(weight))),
            ("digest of sampled rows", digest(job.source)),
            ("digest of sampled validation rows", or_none(self.validation.map(digest))),
            ("loss", or_own(job.loss.built_in())),
            ("optimizer", or_own(job.optimizer.built_in())),
            ("learning rate", settings.learning_rate.to_string()),
            ("schedule", schedule),
            ("batch size", job.batch_rows().to_string()),
            ("seed", settings.seed.to_string()),
            ("dropout", settings.dropout.to_string()),
            ("input dropout", settings.input_dropout.to_string()),
            ("weight decay", settings.weight_decay.to_string()),
            ("sparsity", settings.sparsity.to_string()),
            ("clipping norm", or_none(settings.clip_norm)),
        ];
        named.map(|(name, value)| (name.into(), value)).into()
    }
}

/// A hash of some evenly spaced rows, which tells another table of the same size at little cost.
fn digest<F: Float>(source: &dyn Source<F>) -> String {
    const SAMPLE: usize = 64;
    let rows = Vec::from_iter((0..source.rows()).step_by(source.rows().div_ceil(SAMPLE)));
    let [mut inputs, mut targets] =
        [source.inputs(), source.targets()].map(|width| Array2::zeros((rows.len(), width)));
    source.fill(&rows, &mut inputs, &mut targets);
    // Written out, since the standard library's hashers may change between its releases.
    let mix = |hash: u64, value: &F| {
        (hash ^ value.as_f64().to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    format!("{:016x}", inputs.iter().chain(&targets).fold(0, mix))
}
