//! A target of numbers: its scale, its baseline and its metrics.

use std::borrow::Cow;

use ndarray::Array2;
use nn_core::{Activation, Loss};
use nn_data::{Exact, Reading};
use nn_stats::Summary;
use serde::{Deserialize, Serialize};

use super::head::Head;
use super::link::is_deviance;
use super::score::defined;
use super::{Targets, constant, yes_or_no};
use crate::encode::number::spread;
use crate::encode::scale::Spread;
use crate::{
    Decoding, Description, Domain, Error, Evaluation, Examples, Fault, Finding, Note, Result,
    RowSet, Scale, Score, Settings, Target, Validation,
};

/// The targets in these columns of `examples`.
pub(crate) fn fit(
    examples: &Examples,
    readings: &[(usize, Reading)],
    head: Head,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> Result<Vec<Target>> {
    let Targets::Numbers(columns) = &*examples.learned() else { return Ok(Vec::new()) };
    let is_linear = head.activation == Activation::Identity;
    let is_free = matches!(settings.loss, Some(Loss::Squared | Loss::SummedSquared));
    let is_open = is_linear && !is_free && !is_deviance(head.loss);
    let (mut targets, mut positive) = (Vec::new(), Vec::new());
    for (&(column, ref reading), values) in readings.iter().zip(columns) {
        let (name, values) = (examples.name(column), examples.rows.filled(values).of(values));
        if values.is_empty() {
            let fault = Fault::BlankTarget(nn_data::Excerpt::new(name));
            return Error::unsuitable(examples.table.header().file(), fault);
        }
        let Spread { scale, range } = spread(examples, column, &values)?;
        let decoding = match scale.unit {
            _ if head.activation == Activation::Softmax => Decoding::Number(Scale::NONE),
            0.0 => {
                notes.push(constant(name, &Exact(values[0]).to_string()));
                Decoding::Constant { value: values[0] }
            }
            _ if is_linear && !settings.no_scaling => Decoding::Number(scale),
            _ => Decoding::Number(Scale::NONE),
        };
        let domain =
            match if is_open { domain(&values, (name, reading), settings) } else { Domain::Any } {
                // A rate that stays under 1 says nothing of its product with the exposure.
                Domain::Share | Domain::Percentage if examples.exposure.is_some() => Domain::Amount,
                _ if is_deviance(head.loss) => Domain::Amount,
                _ if matches!(head.activation, Activation::Sigmoid | Activation::Softmax) => {
                    Domain::Share
                }
                domain => domain,
            };
        if is_open && range[0] >= 0.0 && scale.unit > 0.0 {
            positive.push((domain, name));
        }
        targets.push(Target { name: name.into(), reading: reading.clone(), decoding, domain });
    }
    for domain in [Domain::Amount, Domain::Share, Domain::Percentage, Domain::Any] {
        let names = positive.iter().filter(|it| it.0 == domain).map(|it| it.1.into());
        let targets = Vec::from_iter(names);
        notes.extend((!targets.is_empty()).then(|| Finding::Domain { domain, targets }.decision()));
    }
    if !is_linear && settings.loss.is_none() && settings.output_activation.is_none() {
        let is_one_hot = head.activation == Activation::Softmax;
        notes.push(Finding::YesOrNo { is_one_hot }.decision());
    }
    Ok(targets)
}

/// The one that these training `values` show, if it holds those of the column in a validation table too.
fn domain(values: &[f64], (name, reading): (&str, &Reading), settings: &Settings) -> Domain {
    let own = Domain::of(values);
    let Some(Validation::Table(table)) = &settings.validation else { return own };
    let others = table.header().find(name).and_then(|column| table.values(column, reading));
    others.iter().flat_map(|it| &*it.values).copied().fold(own, Domain::holding)
}

/// Readies the `targets` of a model for training further on these `examples`. A domain that they leave
/// was taken in error, and is widened, unless the model `is_linked` and so cannot leave it.
pub(crate) fn extend(targets: &mut [Target], examples: &Examples, is_linked: bool) -> Result<()> {
    let Targets::Numbers(columns) = &*examples.learned() else { return Ok(()) };
    for ((target, values), &column) in targets.iter_mut().zip(columns).zip(&examples.columns) {
        for row in examples.rows.filled(values).iter() {
            let fault = match (&target.decoding, values[row]) {
                (Decoding::Constant { value }, y) if y != *value => Fault::TargetWasConstant,
                (Decoding::Logarithm(_), y @ ..=0.0) => Fault::BeyondLink(y),
                (_, y) if is_linked && target.domain.holding(y) != target.domain => {
                    Fault::BeyondLink(y)
                }
                (_, y) => {
                    target.domain = target.domain.holding(y);
                    continue;
                }
            };
            return Err(examples.fault(row, column, fault));
        }
    }
    Ok(())
}

impl Decoding {
    /// From a value, or its logarithm, to what the networks learn. An infinite unit turns a constant
    /// into zeros.
    pub(crate) fn scale(&self) -> Scale {
        if let Self::Number(scale) | Self::Logarithm(scale) = *self {
            scale
        } else {
            Scale { offset: 0.0, unit: f64::INFINITY }
        }
    }

    /// Takes its scale, if it standardises, from the `values` in these `rows` alone.
    pub(crate) fn narrow(&mut self, values: &[f64], rows: &RowSet) {
        let values = rows.filled(values).of(values);
        if let (Self::Number(scale), [_, ..]) = (self, &*values) {
            let own = Spread::of(&values).scale;
            *scale = if *scale == Scale::NONE || own.unit == 0.0 { *scale } else { own };
        }
    }

    /// What the networks learn for a `value`.
    #[inline]
    pub(crate) fn encode(&self, value: f64) -> f64 {
        self.scale().apply()(match self {
            // NaN would pass for a blank.
            Self::Logarithm(_) => value.clamp(0.0, f64::INFINITY).ln(),
            _ => value,
        })
    }

    /// An output in the column's own units.
    pub(crate) fn decode(&self, output: f64) -> f64 {
        match self {
            Self::Number(scale) => output * scale.unit + scale.offset,
            Self::Logarithm(scale) => (output * scale.unit + scale.offset).exp(),
            Self::Constant { value } => *value,
            Self::Classes { .. } => output,
        }
    }
}

/// The baseline: the weighted mean of the `values` in these `rows`, or 0 if all are blank.
pub(crate) fn mean(values: &[f64], rows: &RowSet, weights: Option<&[f64]>) -> f64 {
    let rows = rows.filled(values);
    if weights.is_none() && rows.len() > 0 {
        return Spread::of(&rows.of(values)).scale.offset;
    }
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let total: f64 = rows.iter().map(weight).sum();
    rows.iter().map(|row| weight(row) / total * values[row]).sum()
}

/// The value that this `level` of the `rows` lie below, or 0 if all are blank.
pub(crate) fn quantile(values: &[f64], rows: &RowSet, level: f64) -> f64 {
    let mut values = rows.filled(values).of(values).into_owned();
    let rank = ((level * values.len() as f64) as usize).min(values.len().saturating_sub(1));
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(rank, f64::total_cmp).1 }
}

/// The errors of one target, in its own units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetScore {
    /// The target.
    pub name: String,
    /// The root mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The largest absolute error.
    pub max_error: f64,
    /// The share of the variance explained; undefined if the target is constant.
    pub r2: Option<f64>,
    /// The baseline's `rmse`.
    pub baseline_rmse: f64,
    /// Under a Poisson or Tweedie loss, the mean deviance. Under a quantile's, the mean of that loss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loss: Option<f64>,
    /// The baseline's `loss`. For a quantile, it answers that of the scored rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_loss: Option<f64>,
    /// For a quantile, the share of the rows that are at or below their answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share_below: Option<f64>,
    /// For one of several yes-or-no targets, the area under the ROC curve.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
}

impl TargetScore {
    /// The loss that the model was trained for, or else the RMSE, and the baseline's.
    pub fn error_and_baseline(&self) -> [f64; 2] {
        [self.loss.unwrap_or(self.rmse), self.baseline_loss.unwrap_or(self.baseline_rmse)]
    }

    /// `None` if the target is blank in all the `rows`.
    fn new(
        model: &Description,
        index: usize,
        values: &[f64],
        rows: &RowSet,
        answers: &Array2<f64>,
    ) -> Option<Self> {
        let pairs = rows.iter().map(|row| values[row]).zip(answers.column(index));
        let (truth, answers): (Vec<_>, Vec<f64>) = pairs.filter(|it| !it.0.is_nan()).unzip();
        let guesses = vec![model.guess[index]; truth.len()];
        let deviances =
            |power| [&answers, &guesses].map(|means| nn_stats::deviance(&truth, means, power));
        let [loss, baseline_loss] = match model.loss {
            Loss::Poisson => deviances(1.0),
            Loss::Tweedie { power } => deviances(power),
            Loss::Quantile { level } => {
                let constant = vec![quantile(values, rows, level); truth.len()];
                [&answers, &constant].map(|it| nn_stats::pinball(&truth, it, level))
            }
            _ => [None; 2],
        };
        let below = || truth.iter().zip(&answers).filter(|(y, answer)| y <= answer).count();
        let is_flag = matches!(model.loss, Loss::BinaryCrossEntropy | Loss::CrossEntropy);
        let are_yes = || Vec::from_iter(truth.iter().map(|&y| y == 1.0));
        Some(Self {
            name: model.schema.targets[index].name.clone(),
            rmse: nn_stats::rmse(&truth, &answers)?,
            mae: nn_stats::mae(&truth, &answers)?,
            max_error: nn_stats::max_error(&truth, &answers)?,
            r2: nn_stats::r2(&truth, &answers),
            baseline_rmse: nn_stats::rmse(&truth, &guesses)?,
            loss,
            baseline_loss,
            share_below: matches!(model.loss, Loss::Quantile { .. })
                .then(|| below() as f64 / truth.len() as f64),
            auc: is_flag.then(|| nn_stats::auc(&are_yes(), &answers)).flatten(),
        })
    }
}

pub(crate) fn score(
    model: &Description,
    columns: &[Cow<[f64]>],
    rows: &RowSet,
    answers: &Array2<f64>,
) -> Evaluation {
    let of_target = |index| TargetScore::new(model, index, &columns[index], rows, answers);
    let targets = Vec::from_iter((0..columns.len()).filter_map(of_target));
    let all = |metric: fn(&TargetScore) -> Option<f64>| -> Summary {
        targets.iter().filter_map(metric).collect()
    };
    let accuracies = (model.activation == Activation::Softmax)
        .then(|| yes_or_no::one_hot_accuracy(columns, rows, answers, &model.guess));
    let score = Score::Numbers {
        rmse: defined(all(|errors| Some(errors.rmse)).root_mean_square()),
        mae: defined(all(|errors| Some(errors.mae)).mean()),
        r2: all(|errors| errors.r2).mean(),
        baseline_rmse: defined(all(|errors| Some(errors.baseline_rmse)).root_mean_square()),
        accuracy: accuracies.map(|it| it[0]),
        baseline_accuracy: accuracies.map(|it| it[1]),
        targets,
    };
    Evaluation::new(rows.len(), score)
}
