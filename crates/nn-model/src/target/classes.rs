//! A target of classes: its labels, baseline and metrics.

use std::cmp::Reverse;
use std::collections::HashMap;

use ndarray::{Array2, Axis, concatenate};
use nn_data::{Excerpt, Kind, Labels, Reading, Table, boolean_words};
use nn_stats::ConfusionMatrix;
use serde::{Deserialize, Serialize};

use super::constant;
use super::decision::decide;
use super::score::defined;
use crate::checks::suspect_cells;
use crate::model::answered::Prediction;
use crate::{
    Decision, Decoding, Description, Evaluation, Examples, Finding, Note, RowSet, Score, Target,
};

/// The most classes in a target.
pub(crate) const MOST_CLASSES: usize = 10_000;
/// A confusion matrix grows with the square of the labels, and past this nobody reads it.
const MOST_CONFUSED_LABELS: usize = 30;

/// The classes of a new model's target.
pub(crate) fn found(table: &Table, column: usize, kind: Kind, notes: &mut Vec<Note>) -> Labels {
    let mut labels = table.labels_as(column, kind);
    let (names, target) = (labels.names.clone(), Excerpt::new(&table.header().names()[column]));
    let mut meant = Vec::from_iter(names.iter().map(Some));
    if kind == Kind::Boolean {
        // `Yes`, `yes` and `Y` are one class, under its commonest spelling.
        let mut counts = vec![0; names.len()];
        let codes = labels.codes.iter().filter(|&&code| code != Labels::BLANK);
        codes.for_each(|&code| counts[code as usize] += 1);
        let commonest = |truth| {
            let alike = (0..names.len()).filter(|&k| is_true(&names[k]) == truth);
            alike.min_by_key(|&k| Reverse(counts[k])).map(|k| &names[k])
        };
        meant = names.iter().map(|name| commonest(is_true(name))).collect();
        if let Some((name, class)) = names.iter().zip(&meant).find(|(n, m)| Some(*n) != **m) {
            let [spelling, class] = [name, class.unwrap_or(name)].map(|text| Excerpt::new(text));
            notes.push(Finding::ClassSpelling { target, spelling, class }.decision());
        }
    } else {
        let gaps = Vec::from_iter(names.iter().filter(|name| is_gap(name, &names)).cloned());
        // Beside a single class, such a word is the other.
        if !gaps.is_empty() && names.len() - gaps.len() >= 2 {
            meant = names.iter().map(|name| (!gaps.contains(name)).then_some(name)).collect();
            notes.push(Finding::MissingLabels { target, labels: gaps }.decision());
        }
    }
    let kept = (0..names.len()).filter(|&k| meant[k] == Some(&names[k]));
    labels.names = kept.map(|k| names[k].clone()).collect();
    let codes: HashMap<_, _> = labels.names.iter().zip(0..).collect();
    let moved = Vec::from_iter(meant.iter().map(|it| it.map_or(Labels::BLANK, |name| codes[name])));
    recode(&mut labels.codes, &moved);
    labels
}

/// The classes in a column, numbered as the `known` ones are, with any others after those.
pub(crate) fn matched(table: &Table, column: usize, kind: Kind, known: &[String]) -> Labels {
    let mut labels = table.labels_as(column, kind);
    let own = std::mem::replace(&mut labels.names, known.to_vec());
    let (exact, mut folded): (HashMap<_, _>, _) = (known.iter().zip(0..).collect(), HashMap::new());
    let is_boolean = kind == Kind::Boolean
        && (table.kind(column) == kind || own.iter().all(|name| name == "0" || name == "1"));
    let fold =
        |name: &str| if is_boolean { is_true(name).to_string() } else { name.to_lowercase() };
    for (name, code) in known.iter().zip(0..) {
        folded.entry(fold(name)).and_modify(|code| *code = None).or_insert(Some(code));
    }
    let code =
        |name: String| match exact.get(&name).copied().or_else(|| *folded.get(&fold(&name))?) {
            Some(code) => code,
            None if is_gap(&name, known) => Labels::BLANK,
            None => {
                labels.names.push(name);
                labels.names.len() as u32 - 1
            }
        };
    let moved = Vec::from_iter(own.into_iter().map(code));
    recode(&mut labels.codes, &moved);
    labels
}

fn recode(codes: &mut [u32], moved: &[u32]) {
    let filled = codes.iter_mut().filter(|code| **code != Labels::BLANK);
    filled.for_each(|code| *code = moved[*code as usize]);
}

/// Of a label that is known to be a boolean.
pub(crate) fn is_true(label: &str) -> bool {
    label == "1" || boolean_words().any(|(word, truth)| truth && word.eq_ignore_ascii_case(label))
}

/// Whether `name` is like `EU`. Among such codes, `NA` is one more.
pub(crate) fn is_code(name: &str) -> bool {
    name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Whether `name` stands for a missing label, and not for a class like the `others`.
fn is_gap(name: &str, others: &[String]) -> bool {
    let is_region = |other: &String| matches!(&**other, "EMEA" | "APAC" | "LATAM");
    match name {
        // North America, or Namibia.
        "NA" => !others.iter().any(|other| other != name && (is_code(other) || is_region(other))),
        "-" | "--" => !others.iter().any(|other| other == "+"),
        // `None` is an answer, as to which disorder a patient has, and `Nan` and `Na` are names.
        _ if ["none", "nil"].iter().any(|word| word.eq_ignore_ascii_case(name)) => false,
        "Nan" | "Na" | "Nat" => false,
        _ => nn_data::is_missing(name),
    }
}

/// The target in `column`, which holds these `labels`.
pub(crate) fn fit(
    examples: &Examples,
    (column, reading): (usize, Reading),
    labels: &Labels,
    notes: &mut Vec<Note>,
) -> Target {
    let name = examples.name(column);
    notes.extend(suspect_cells::lone_classes(examples, labels));
    notes.extend((labels.names.len() == 1).then(|| constant(name, &labels.names[0])));
    Target {
        name: name.into(),
        reading,
        decoding: Decoding::Classes { labels: labels.names.clone() },
    }
}

/// From the activated outputs to a probability for each of this many `classes`.
pub(crate) fn decode(outputs: Array2<f64>, classes: usize) -> Array2<f64> {
    match (classes, outputs.ncols()) {
        (1, _) => Array2::ones(outputs.dim()),
        (2, 1) => concatenate![Axis(1), 1.0 - &outputs, outputs],
        _ => outputs,
    }
}

/// The baseline: each class's share of the weight in these `rows`.
pub(crate) fn shares(labels: &Labels, rows: &RowSet, weights: Option<&[f64]>) -> Vec<f64> {
    let weight = |row| weights.map_or(1.0, |weights| weights[row]);
    let total: f64 = rows.iter().map(weight).sum();
    let mut sums = vec![0.0; labels.names.len()];
    rows.iter().for_each(|row| sums[labels.codes[row] as usize] += weight(row));
    sums.iter().map(|sum| sum / total).collect()
}

/// How well the positive one of two classes is found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BinaryScore {
    /// Its label.
    pub positive: String,
    /// The probability above which it is answered.
    pub threshold: f64,
    /// The share of positive answers that are right.
    pub precision: Option<f64>,
    /// The share of positive rows that are found.
    pub recall: Option<f64>,
    /// The area under the ROC curve, if both classes are present.
    pub auc: Option<f64>,
}

pub(crate) fn score(
    model: &Description,
    labels: &Labels,
    predictions: &[Prediction],
) -> Evaluation {
    let (truth, chosen): (Vec<_>, Vec<_>) =
        predictions.iter().map(|prediction| (prediction.actual, prediction.chosen)).unzip();
    let known = model.guess.len();
    // A label that the model does not know had probability 0.
    let log_loss = |probability: &dyn Fn(usize) -> f64| {
        let of_truth = |(row, _)| if truth[row] < known { probability(row) } else { 0.0 };
        let of_truth = Array2::from_shape_fn((truth.len(), 1), of_truth);
        defined(nn_stats::log_loss(&vec![0; truth.len()], of_truth.view()))
    };
    let binary = if let Decision::Threshold { positive, threshold } = model.decision {
        let is_positive = Vec::from_iter(truth.iter().map(|&class| class == positive));
        let split =
            |classes: &[usize]| Vec::from_iter(classes.iter().map(|&c| (c == positive).into()));
        let matrix = ConfusionMatrix::new(["other", "positive"], &split(&truth), &split(&chosen));
        let claims = Vec::from_iter(predictions.iter().map(|it| it.claim.1));
        Some(BinaryScore {
            positive: labels.names[positive].clone(),
            threshold,
            precision: matrix.precision(1),
            recall: matrix.recall(1),
            auc: nn_stats::auc(&is_positive, &claims),
        })
    } else {
        None
    };
    let commonest = decide(&model.guess, &vec![1.0; known]);
    let score = Score::Classes {
        accuracy: defined(nn_stats::accuracy(&truth, &chosen)),
        log_loss: log_loss(&|row| predictions[row].of_actual),
        baseline_accuracy: defined(nn_stats::accuracy(&truth, &vec![commonest; truth.len()])),
        baseline_log_loss: log_loss(&|row| model.guess[truth[row]]),
        binary,
    };
    let confusion = (labels.names.len() <= MOST_CONFUSED_LABELS)
        .then(|| ConfusionMatrix::new(&labels.names, &truth, &chosen));
    let notes = Vec::from_iter(labels.names.get(known).map(|label| {
        let rows = truth.iter().filter(|&&class| class >= known).count();
        Finding::UnknownLabels { rows, example: Excerpt::new(label) }.warning()
    }));
    Evaluation { confusion, notes, ..Evaluation::new(truth.len(), score) }
}
