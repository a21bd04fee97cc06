//! From the probabilities of classes to a label.

use nn_data::{Excerpt, Kind};
use serde::{Deserialize, Serialize};

use super::classes::is_true;
use crate::encode::category::Codebook;
use crate::{Description, Misuse, Model, Result, Setting};

/// What a user may ask of the choice of label. None of it changes the probabilities.
#[derive(Clone, Debug, Default)]
pub struct LabelOptions {
    /// Of two classes, the one that precision, recall and the threshold are about.
    pub positive: Option<String>,
    /// The probability above which the positive class is answered.
    pub threshold: Option<f64>,
    /// Answers as if every class were equally common.
    pub balance: bool,
}

/// How probabilities choose a label; [`Description::preferences`] spells it out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "rule", rename_all = "lowercase")]
pub enum Decision {
    /// The likeliest class. Regression has this too.
    Likeliest,
    /// The class whose probability is the largest multiple of its share in training.
    Balanced,
    /// For two classes.
    Threshold {
        /// An index into the labels.
        positive: usize,
        /// The probability above which that class is answered.
        threshold: f64,
    },
}

impl Decision {
    /// The usual rule. Of two classes the positive one is 1 or true, or else the rarer.
    pub(crate) fn usual(labels: &[String], kind: Kind, shares: &[f64]) -> Self {
        let [_, second] = labels else { return Self::Likeliest };
        let positive = match kind {
            Kind::Boolean => is_true(second),
            _ => labels == ["0", "1"] || labels == ["-1", "1"] || shares[1] <= shares[0],
        };
        Self::Threshold { positive: positive.into(), threshold: 0.5 }
    }

    /// This rule, changed as `options` ask.
    pub(crate) fn changed(
        self,
        options: &LabelOptions,
        labels: &[String],
        shares: &[f64],
    ) -> Result<Self> {
        let is_for_pairs = options.positive.is_some() || options.threshold.is_some();
        let Self::Threshold { positive: old, threshold } = self else {
            return match (is_for_pairs, options.balance) {
                (true, _) => Misuse::NotTwoClasses.refuse(),
                (_, true) if labels.is_empty() => Misuse::Needs {
                    setting: Setting::named("balance"),
                    what: "a target of classes",
                }
                .refuse(),
                (_, true) => Ok(Self::Balanced),
                _ => Ok(self),
            };
        };
        let positive = options.positive.as_ref().map_or(Ok(old), |name| find(name, labels))?;
        let threshold = match (options.threshold, options.balance) {
            (Some(_), true) => {
                return Misuse::Conflict(Setting::named("threshold"), Setting::named("balance"))
                    .refuse();
            }
            (Some(given), _) if given > 0.0 && given < 1.0 => given,
            (Some(given), _) => {
                return Misuse::out_of_range("threshold", "must be between 0 and 1", given);
            }
            (None, true) if shares.contains(&0.0) => 0.5,
            (None, true) => shares[positive],
            (None, false) if positive == old => threshold,
            (None, false) => 1.0 - threshold,
        };
        Ok(Self::Threshold { positive, threshold })
    }
}

fn find(name: &str, labels: &[String]) -> Result<usize> {
    let book = Codebook::new(labels.iter().map(String::as_str).zip(0..));
    match book.find(&nn_data::label(name).unwrap_or_default()) {
        Some(class) => Ok(class as usize),
        None => Misuse::NoSuchLabel { label: Excerpt::new(name), labels: labels.into() }.refuse(),
    }
}

impl Description {
    /// A factor for each class. The label is that of the largest product of probability and
    /// factor, or the first of equals.
    pub fn preferences(&self) -> Vec<f64> {
        let factor = |(class, &share): (usize, &f64)| match self.decision {
            Decision::Likeliest => 1.0,
            Decision::Balanced if share > 0.0 => share.recip(),
            Decision::Balanced => 0.0,
            Decision::Threshold { positive, threshold } if class == positive => 1.0 - threshold,
            Decision::Threshold { threshold, .. } => threshold,
        };
        self.guess.iter().enumerate().map(factor).collect()
    }
}

/// The class that `preferences` choose.
pub(crate) fn decide<'a>(
    probabilities: impl IntoIterator<Item = &'a f64>,
    preferences: &[f64],
) -> usize {
    let scores = probabilities.into_iter().zip(preferences).map(|(p, factor)| p * factor);
    scores.enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).map_or(0, |(class, _)| class)
}

impl Model {
    /// Changes how labels are chosen.
    pub fn choose_labels(&mut self, options: &LabelOptions) -> Result<()> {
        let Description { schema, guess, decision, .. } = &mut self.description;
        *decision = decision.changed(options, schema.labels().unwrap_or_default(), guess)?;
        Ok(())
    }
}
