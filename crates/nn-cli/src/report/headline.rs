//! The top of the page: the score beside that of guessing.

use nn_model::insight::{Insight, Origin};
use nn_model::{Model, Score, TargetScore};

use super::Note;
use super::page::{Headline, Tile};
use super::words::{self, counted, defined, name, number, percent, score};
use crate::show;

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
    basis.push('.');
    for scenario in
        description.training.scenarios.iter().filter(|_| insight.origin() == Origin::HeldOut)
    {
        basis += &format!(" Also: {}.", show::scenario_score(insight.model(), scenario, name).1);
    }
    let (verdict, scores) = judge(insight.model(), &evaluation.score);
    Headline { title: format!("Predicting {title}"), basis, verdict, scores, warnings }
}

fn judge(model: &Model, scores: &Score) -> (String, Vec<Tile>) {
    let tile = |name, value, beside: &str| Tile { name, value, beside: beside.into() };
    let guessing = |value: String| format!("guessing: {value}");
    match *scores {
        Score::Numbers {
            rmse,
            mae,
            r2,
            baseline_rmse,
            accuracy,
            baseline_accuracy,
            ref targets,
            ..
        } => {
            let ratio = |it: &TargetScore| it.error_and_baseline()[0] / it.error_and_baseline()[1];
            let constant = if targets[0].share_below.is_some() { "a constant" } else { "the mean" };
            let verdict = match (ratio(&targets[0]), targets.len()) {
                (ratio @ ..1.0, 1) => {
                    format!(
                        "The model's error is {} of that of always guessing {constant}.",
                        percent(ratio)
                    )
                }
                (_, 1) => format!("The model is no better than always guessing {constant}."),
                (_, all) => {
                    let better = targets.iter().filter(|it| ratio(it) < 1.0).count();
                    format!("The model beats guessing {constant} on {better} of {all} targets.")
                }
            };
            let right = accuracy.zip(baseline_accuracy);
            let right =
                right.map(|(own, guess)| tile("Accuracy", percent(own), &guessing(percent(guess))));
            let loss = targets[0].loss.zip(targets[0].baseline_loss).filter(|_| targets.len() == 1);
            let loss = loss.map(|(own, guess)| {
                tile(show::measure(model), number(own), &guessing(number(guess)))
            });
            let largest = targets.iter().map(|errors| errors.max_error).fold(0.0, f64::max);
            let explained = match r2 {
                Some(_) => "share of variance explained",
                None => "the target does not vary",
            };
            let tiles = [
                tile(
                    if targets.len() == 1 { "Error (RMSE)" } else { "RMSE over all targets" },
                    number(rmse),
                    &guessing(number(baseline_rmse)),
                ),
                tile(if targets.len() == 1 { "R²" } else { "Mean R²" }, score(r2), explained),
                tile("Mean error (MAE)", number(mae), "in either direction"),
                tile("Largest error", number(largest), "in any one row"),
            ];
            (verdict, right.into_iter().chain(loss).chain(tiles).collect())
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
            let mut verdict = format!(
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
                if let Some(auc) = binary.auc.filter(|_| show::is_rare(model)) {
                    let share = percent(auc);
                    verdict = format!(
                        "The model ranks a “{positive}” row above another {share} of the time."
                    );
                    tiles.rotate_left(2);
                }
            }
            (verdict, tiles)
        }
    }
}
