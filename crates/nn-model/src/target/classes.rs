//! A target of classes: its labels, baseline and metrics.

use std::cmp::Reverse;

use ndarray::{Array2, Axis, concatenate};
use nn_data::{Excerpt, Kind, Labels, Reading, Table, boolean_words};
use nn_stats::ConfusionMatrix;
use serde::{Deserialize, Serialize};

use super::constant;
use super::decision::decide;
use super::score::defined;
use super::task::MOST_CODES;
use crate::encode::category::Codebook;
use crate::model::answered::Prediction;
use crate::{
    Decision, Decoding, Description, Domain, Error, Evaluation, Examples, Fault, Finding, Note,
    Result, RowSet, Score, Target,
};

/// The most classes in a target.
pub(crate) const MOST_CLASSES: usize = 10_000;
/// A confusion matrix grows with the square of the labels, and past this nobody reads it.
const MOST_CONFUSED_LABELS: usize = 30;

/// The classes of a new model's target.
pub(crate) fn found(table: &Table, column: usize, notes: &mut Vec<Note>) -> Labels {
    let (labels, target) = (labels(table, column), Excerpt::new(&table.header().names()[column]));
    if table.kind(column) != Kind::Boolean {
        let gaps =
            Vec::from_iter(labels.names.iter().filter(|it| nn_data::is_missing(it)).cloned());
        notes.extend(
            (!gaps.is_empty()).then(|| Finding::MissingLabels { target, labels: gaps }.decision()),
        );
        return labels;
    }
    // `Yes`, `yes` and `Y` are one class, under its commonest spelling.
    let (counts, names) = (counts(&labels, &RowSet::All(table.rows())), labels.names.clone());
    let class = |name: &str| {
        let alike = (0..names.len()).filter(|&k| is_true(&names[k]) == is_true(name));
        alike.min_by_key(|&k| Reverse(counts[k])).map(|k| names[k].clone())
    };
    if let Some(name) = names.iter().find(|&name| class(name).as_ref() != Some(name)) {
        let [spelling, class] = [name, &class(name).unwrap_or_default()].map(|it| Excerpt::new(it));
        notes.push(Finding::ClassSpelling { target, spelling, class }.decision());
    }
    labels.renamed(class)
}

/// The labels of a target. Among numbers every spelling of missing is a blank, except that a common
/// `None` beside codes that count from 1 is where they start.
pub(crate) fn labels(table: &Table, column: usize) -> Labels {
    let labels = table.labels(column);
    let is_none = |text: &str| text.eq_ignore_ascii_case("none");
    let has_none =
        table.texts(column).any(|(text, rows)| is_none(text) && 10 * rows >= table.rows());
    let do_count = labels.names.iter().zip(1..).all(|(name, code)| name.parse() == Ok(code));
    if !(has_none && do_count && labels.names.len() <= MOST_CODES) {
        return labels;
    }
    table.labels_as_typed(column).renamed(|name| match is_none(name) {
        true => Some(name.into()),
        false => nn_data::label_value(name),
    })
}

fn counts(labels: &Labels, rows: &RowSet) -> Vec<usize> {
    let mut counts = vec![0; labels.names.len()];
    let codes = rows.iter().map(|row| labels.codes[row]).filter(|&code| code != Labels::BLANK);
    codes.for_each(|code| counts[code as usize] += 1);
    counts
}

/// The classes in a column, numbered as the `known` ones are, with any others after those. It is an
/// error if it has only others.
pub(crate) fn matched(
    table: &Table,
    column: usize,
    reading: &Reading,
    known: &[String],
) -> Result<Labels> {
    let (mut labels, mut names) = (table.labels_as_typed(column), known.to_vec());
    let blanks = reading.missing.iter().map(|it| (it.trim(), Labels::BLANK));
    let book = Codebook::new(known.iter().map(String::as_str).zip(0..).chain(blanks));
    let truth = |name: &str| {
        let word = boolean_words().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1);
        let truth = word.or_else(|| {
            nn_data::label_value(name)?.parse().ok().filter(|&it: &u8| it < 2).map(|it| it == 1)
        });
        let truth = truth.filter(|_| reading.kind == Kind::Boolean)?;
        known.iter().position(|class| is_true(class) == truth).map(|class| class as u32)
    };
    let moved = Vec::from_iter(labels.names.iter().map(|name| {
        let gap = || nn_data::is_missing(name).then_some(Labels::BLANK);
        book.find(name).or_else(|| truth(name)).or_else(gap).unwrap_or_else(|| {
            names.push(name.clone());
            names.len() as u32 - 1
        })
    }));
    if names.len() > known.len() && moved.iter().all(|&code| code as usize >= known.len()) {
        let fault = Fault::OtherClasses { found: names.split_off(known.len()), known: names };
        return Error::unsuitable(table.header().file(), fault);
    }
    labels
        .codes
        .iter_mut()
        .for_each(|code| *code = *moved.get(*code as usize).unwrap_or(&Labels::BLANK));
    Ok(Labels { names, codes: labels.codes })
}

/// Of a label that is known to be a boolean.
pub(crate) fn is_true(label: &str) -> bool {
    label == "1" || boolean_words().any(|(word, truth)| truth && word.eq_ignore_ascii_case(label))
}

/// The target in `column`, which holds these `labels`.
pub(crate) fn fit(
    examples: &Examples,
    (column, reading): (usize, Reading),
    labels: &Labels,
    notes: &mut Vec<Note>,
) -> Target {
    let name = examples.name(column);
    let lone = labels.names.iter().zip(counts(labels, &examples.rows)).filter(|it| it.1 == 1);
    let lone = Vec::from_iter(lone.map(|(name, _)| name.clone()));
    let stand_out = examples.rows.len() >= 10 * labels.names.len().max(3) && !lone.is_empty();
    notes.extend(stand_out.then(|| Finding::LoneClasses(lone).warning()));
    notes.extend((labels.names.len() == 1).then(|| constant(name, &labels.names[0])));
    Target {
        name: name.into(),
        reading,
        decoding: Decoding::Classes { labels: labels.names.clone() },
        domain: Domain::Any,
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
