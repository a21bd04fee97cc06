//! The top of the page: the score beside that of guessing.

use nn_model::Score;
use nn_model::insight::{Insight, Origin};

use super::Note;
use super::page::{Headline, Tile};
use super::words::{self, counted, defined, name, number, percent, score};

const MOST_WARNINGS: usize = 8;
/// Below this many rows, a score is largely luck.
const FEW_ROWS: usize = 30;

pub fn headline(insight: &Insight, notes: &[Note]) -> Headline {
    let (description, evaluation) = (insight.model().description(), insight.evaluation());
    let title = match &description.schema.targets[..] {
        targets @ ([_] | [_, _] | [_, _, _]) => {
            Vec::from_iter(targets.iter().map(|target| name(&target.name))).join(", ")
        }
        targets => counted(targets.len(), "target"),
    };
    let file = name(&words::file(insight.table().header().file()));
    let rows = words::rows(insight, evaluation.rows);
    let mut basis = format!("Scored on {rows} of {file}");
    let mut warnings = Vec::new();
    match insight.origin() {
        Origin::HeldOut => basis += ", each answered by networks that had not trained on it",
        Origin::Training => warnings.push(
            "no rows were held out, so everything here is measured on the training rows and \
             flatters the model (--validation holds some out)"
                .into(),
        ),
        Origin::Given => {}
    }
    if evaluation.rows < FEW_ROWS || evaluation.could_be_luck() {
        warnings.push(format!("{rows} cannot give a reliable score"));
    }
    let noted = Vec::from_iter(notes.iter().filter(|note| note.is_warning));
    warnings.extend(noted.iter().take(MOST_WARNINGS).map(|note| note.text.clone()));
    if noted.len() > MOST_WARNINGS {
        warnings.push(format!("and {} more, under Columns", noted.len() - MOST_WARNINGS));
    }
    let (verdict, scores) = judge(&evaluation.score);
    Headline { title: format!("Predicting {title}"), basis: basis + ".", verdict, scores, warnings }
}

fn judge(scores: &Score) -> (String, Vec<Tile>) {
    let tile = |name, value, beside: &str| Tile { name, value, beside: beside.into() };
    let guessing = |value: String| format!("guessing: {value}");
    match *scores {
        Score::Numbers { rmse, mae, r2, baseline_rmse, ref targets, .. } => {
            let verdict = match (rmse / baseline_rmse, targets.len()) {
                (ratio @ ..1.0, 1) => format!(
                    "The model's error is {} of that of always guessing the mean.",
                    percent(ratio)
                ),
                (_, 1) => "The model is no better than always guessing the mean.".into(),
                (_, all) => {
                    let better = targets.iter().filter(|it| it.rmse < it.baseline_rmse).count();
                    format!("The model beats guessing the mean on {better} of {all} targets.")
                }
            };
            let largest = targets.iter().map(|errors| errors.max_error).fold(0.0, f64::max);
            let explained = match r2 {
                Some(_) => "share of variance explained",
                None => "the target does not vary",
            };
            let tiles = vec![
                tile(
                    if targets.len() == 1 { "Error (RMSE)" } else { "RMSE over all targets" },
                    number(rmse),
                    &guessing(number(baseline_rmse)),
                ),
                tile(if targets.len() == 1 { "R²" } else { "Mean R²" }, score(r2), explained),
                tile("Mean error (MAE)", number(mae), "in either direction"),
                tile("Largest error", number(largest), "in any one row"),
            ];
            (verdict, tiles)
        }
        Score::Classes {
            accuracy,
            log_loss,
            baseline_accuracy,
            baseline_log_loss,
            ref binary,
            ..
        } => {
            let (right, guessed) = (percent(accuracy), percent(baseline_accuracy));
            let verdict = format!(
                "The model is right on {right} of rows, {} the {guessed} of always guessing the \
                 commonest class in training.",
                if accuracy > baseline_accuracy { "against" } else { "which does not beat" }
            );
            let mut tiles = vec![
                tile("Accuracy", right, &guessing(guessed)),
                tile("Log loss", number(log_loss), &guessing(number(baseline_log_loss))),
            ];
            if let Some(binary) = binary {
                let positive = name(&binary.positive);
                let share = |share: Option<f64>| defined(share, percent);
                tiles.extend([
                    tile("AUC", score(binary.auc), &guessing(score(Some(0.5)))),
                    tile(
                        "Precision",
                        share(binary.precision),
                        &format!("of “{positive}” answers are right"),
                    ),
                    tile(
                        "Recall",
                        share(binary.recall),
                        &format!("of “{positive}” rows are found"),
                    ),
                ]);
            }
            (verdict, tiles)
        }
    }
}
