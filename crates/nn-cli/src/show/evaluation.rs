//! What `nn evaluate` prints.

use nn_model::{Evaluation, Model, Score};
use nn_stats::{ConfusionMatrix, Summary};

use super::numbers::{amount, count, defined, percent};
use super::page::{Page, name, quoted, row};
use super::score::score;
use super::summary::MARGIN;
use crate::error::Result;

pub fn evaluation(model: &Model, evaluation: &Evaluation) -> Result<()> {
    let (mut page, figure) = (Page::new(), |value| amount(value, 4));
    page.fact(MARGIN, "rows", &count(evaluation.rows));
    score(&mut page, "score", model, evaluation);
    page.heading("Metrics");
    let loss = match &evaluation.score {
        Score::Numbers { targets, .. } => {
            let mut rows =
                vec![row!["target", "RMSE", "of guessing", "MAE", "largest error", "R2"]];
            rows.extend(targets.iter().map(|it| {
                let [rmse, guess, mae, most] =
                    [it.rmse, it.baseline_rmse, it.mae, it.max_error].map(figure);
                row![name(&it.name), rmse, guess, mae, most, defined(it.r2, r2)]
            }));
            page.table("<>", &rows);
            if targets.len() > 1 { "mean squared error" } else { "squared error" }
        }
        Score::Classes {
            accuracy, log_loss, baseline_accuracy, baseline_log_loss, binary, ..
        } => {
            let mut rows = vec![
                row!["", "model", "guessing"],
                row!["accuracy", percent(*accuracy), percent(*baseline_accuracy)],
                row!["log loss", figure(*log_loss), figure(*baseline_log_loss)],
            ];
            if let Some(binary) = binary {
                let of = quoted(&binary.positive);
                rows.extend([
                    row!["AUC", defined(binary.auc, figure), defined(binary.auc, |_| figure(0.5))],
                    row![format!("precision of {of}"), defined(binary.precision, percent)],
                    row![format!("recall of {of}"), defined(binary.recall, percent)],
                    row!["threshold", figure(binary.threshold)],
                ]);
            }
            page.table("<>", &rows);
            "log loss"
        }
    };
    page.heading(&format!("Loss per row ({loss})"));
    let statistics = statistics(&evaluation.row_losses);
    let values = statistics.map(|(_, value)| defined(value, figure));
    page.table(">", &[statistics.map(|(name, _)| name.into()).into(), values.into()]);
    if let Some(matrix) = &evaluation.confusion {
        page.heading("Confusion matrix (actual class down, predicted across)");
        let named = confusion(matrix, false);
        page.table("<>", &if page.fits(&named) { named } else { confusion(matrix, true) });
    }
    page.print()
}

pub fn statistics(losses: &Summary) -> [(&'static str, Option<f64>); 5] {
    [
        ("max", losses.max()),
        ("min", losses.min()),
        ("mid", losses.mid()),
        ("mean", losses.mean()),
        ("sigma", losses.sigma()),
    ]
}

/// With enough digits to tell it from 1.
fn r2(value: f64) -> String {
    let nines = if value < 1.0 { -(1.0 - value).log10() } else { 0.0 };
    amount(value, (nines as usize + 2).clamp(4, 16))
}

/// Where labels are too wide to head the columns, `is_lettered` has letters stand for them.
fn confusion(matrix: &ConfusionMatrix, is_lettered: bool) -> Vec<Vec<String>> {
    let mut rows = vec![row![""]];
    let letters = ('a'..='z').chain('A'..='Z');
    for (class, (label, letter)) in matrix.labels().iter().zip(letters).enumerate() {
        let label = name(label);
        rows[0].push(if is_lettered { letter.into() } else { label.clone() });
        let mut row = row![if is_lettered { format!("{letter}: {label}") } else { label }];
        row.extend(matrix.counts().row(class).iter().map(|&rows| count(rows)));
        row.extend(matrix.recall(class).map(percent));
        rows.push(row);
    }
    rows[0].push("recall".into());
    rows
}
