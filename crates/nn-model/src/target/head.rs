//! The output activation and the loss of a model, and the links that its members may have.

use std::ops::RangeInclusive;

use ndarray::Array1;
use nn_core::{Activation, Loss, LossFunction};

use super::link::is_deviance;
use super::{Targets, numbers, yes_or_no};
use crate::{
    Decoding, Domain, Examples, Fault, Link, Misuse, Recipe, Result, RowSet, Setting, Settings,
    Target,
};

/// A target whose mean is more deviations from 0 than this is all but straight under any link.
const FARTHEST_LINKED: f64 = 6.0;

/// Beside members that are straight, a logarithm's curve covers this share of the targets. The few above
/// it would reward a steep end, which one odd row then pays for.
const CURVED: f64 = 0.98;

/// An output activation and a loss that are known to go together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    pub activation: Activation,
    pub loss: Loss,
    pub outputs: usize,
    /// The link that the loss asks for.
    pub link: Link,
    /// One more for `auto` to try, where the settings leave the loss open.
    pub other_link: Option<Link>,
}

impl Head {
    /// Each of the two follows from the other and from the targets, unless it is set.
    pub fn new(examples: &Examples, settings: &Settings) -> Result<Self> {
        use Activation::{Identity, Sigmoid, Softmax};
        use Loss::{BinaryCrossEntropy, CrossEntropy, Poisson, Squared};
        let (classes, columns) = (examples.truth.labels().len(), examples.columns.len());
        let start = settings.start.as_ref().map(|model| &model.description);
        let of_rates = examples.exposure.as_ref().map(|_| Poisson);
        let asked_loss = settings.loss.or(start.map(|model| model.loss)).or(of_rates);
        let built_in = match asked_loss {
            Some(CrossEntropy) => Some(Softmax),
            Some(BinaryCrossEntropy) => Some(Sigmoid),
            Some(loss) if is_deviance(loss) => Some(Identity),
            _ => None,
        };
        let (are_flags, is_one_hot) = yes_or_no::survey(examples);
        let asked = start.map(|model| model.activation).or(settings.output_activation);
        let gives_probabilities = are_flags && asked.is_none() && asked_loss.is_none();
        let usual = match gives_probabilities {
            true if is_one_hot && settings.recipe == Recipe::Auto => Softmax,
            true => Sigmoid,
            false => [Identity, Sigmoid, Softmax][classes.min(2)],
        };
        let activation = asked.or(built_in).unwrap_or(usual);
        let loss = asked_loss.unwrap_or(match activation {
            _ if classes == 0 && !gives_probabilities => Squared,
            Softmax => CrossEntropy,
            _ => BinaryCrossEntropy,
        });
        let misuse = match (classes, activation, built_in) {
            (_, given, Some(needed)) if needed != given => {
                Misuse::LossNeedsOutput { loss, needed, given }
            }
            (0, Sigmoid, Some(_)) if !are_flags => {
                Misuse::OnlyForClasses(Setting::with("loss", loss))
            }
            (0, Softmax, _) if !is_one_hot => Misuse::OnlyForClasses(match built_in {
                Some(_) => Setting::with("loss", loss),
                None => Setting::with("output_activation", Softmax),
            }),
            (1.., Identity, Some(_)) => {
                Misuse::Needs { setting: Setting::with("loss", loss), what: "a target of numbers" }
            }
            (0, ..) | (1 | 2, Sigmoid, _) | (2.., Softmax, _) => {
                let outputs = if activation == Softmax { classes.max(columns) } else { columns };
                LossFunction::<f64>::check(&loss, outputs, Some(activation))?;
                check_reach(examples, activation, loss)?;
                let link =
                    if is_deviance(loss) { Link::Log { knee: None } } else { Link::Identity };
                return Ok(Self { activation, loss, outputs, link, other_link: None });
            }
            _ => Misuse::OutputForClasses { classes, needed: usual, given: activation },
        };
        misuse.refuse()
    }

    /// With the links that `auto` has for these `targets`.
    pub fn with_links(self, examples: &Examples, targets: &[Target], settings: &Settings) -> Self {
        let (Targets::Numbers(columns), Recipe::Auto) = (&*examples.learned(), settings.recipe)
        else {
            return self;
        };
        let scales = || targets.iter().map(|target| target.decoding.scale());
        // A linear model is the textbook's, and nothing but its own formula.
        let is_linear = settings.hidden.as_ref().is_some_and(Vec::is_empty);
        let log_up_to = |level| {
            let ends = columns.iter().zip(scales());
            let ends = ends.map(|(values, scale)| {
                numbers::quantile(values, &examples.rows, level) / scale.unit
            });
            Link::Log { knee: Some(ends.fold(1.0, f64::max).ln()).filter(|_| !is_linear) }
        };
        if is_deviance(self.loss) {
            return Self { link: log_up_to(1.0), ..self };
        }
        let is_open = settings.loss.is_none()
            && !settings.no_scaling
            && self.activation == Activation::Identity
            && targets.iter().all(|target| target.domain != Domain::Any)
            && scales().all(|scale| scale.offset < FARTHEST_LINKED * scale.unit);
        let are_shares = targets.iter().all(|target| target.domain == Domain::Share);
        let link = || if are_shares { Link::Logit } else { log_up_to(CURVED) };
        Self { other_link: is_open.then(link), ..self }
    }

    /// The sums that give the best constant answer for these `targets` in these `rows`.
    pub fn baseline(&self, examples: &Examples, rows: &RowSet, targets: &[Target]) -> Array1<f64> {
        let learned = examples.learned();
        let guess = match (&*learned, self.loss) {
            (Targets::Numbers(columns), Loss::Quantile { level }) => {
                columns.iter().map(|values| numbers::quantile(values, rows, level)).collect()
            }
            _ => learned.guess(rows, examples.training_weights().as_deref()),
        };
        let scaled = |(target, &mean): (&Target, &f64)| match target.decoding {
            Decoding::Number(scale) => (mean - scale.offset) / scale.unit,
            _ => 0.0,
        };
        let log = |share: &f64| share.max(1e-9).ln();
        match (self.activation, &guess[..], &targets[0].decoding) {
            (Activation::Identity, ..) => targets.iter().zip(&guess).map(scaled).collect(),
            (Activation::Softmax, ..) => guess.iter().map(log).collect(),
            (Activation::Sigmoid, [no, yes], Decoding::Classes { .. }) => {
                vec![log(yes) - log(no)].into()
            }
            (Activation::Sigmoid, _, Decoding::Number(_) | Decoding::Constant { .. })
                if self.loss == Loss::BinaryCrossEntropy =>
            {
                guess.iter().map(|yes| log(yes) - log(&(1.0 - yes))).collect()
            }
            _ => Array1::zeros(self.outputs),
        }
    }
}

/// Refuses numeric targets that a bounded output, or a logarithm's mean, can never give.
fn check_reach(examples: &Examples, output: Activation, loss: Loss) -> Result<()> {
    let range = if is_deviance(loss) { Some(0.0..=f64::INFINITY) } else { range(output) };
    let (Some(range), Targets::Numbers(columns)) = (range, &examples.truth) else {
        return Ok(());
    };
    for (values, &column) in columns.iter().zip(&examples.columns) {
        let is_beyond = |&row: &usize| !values[row].is_nan() && !range.contains(&values[row]);
        if let Some(row) = examples.rows.iter().find(is_beyond) {
            let ((low, high), value) = (range.into_inner(), values[row]);
            let fault = match is_deviance(loss) {
                true => Fault::NegativeTarget { loss, value },
                false => Fault::OutOfReach { output, low, high, value },
            };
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
