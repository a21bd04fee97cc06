//! A score in words, beside that of guessing.

use nn_core::Loss;
use nn_model::description::{Scenario, ScenarioScore};
use nn_model::{BinaryScore, Evaluation, Model, Score, TargetScore};

use super::numbers::{amount, counted, datum, percent};
use super::page::{Page, quoted};
use super::summary::MARGIN;

/// Beating the baseline's loss by less than this share is within what luck gives.
const LUCK: f64 = 0.01;
/// Where a class has under this share of the rows, accuracy says little of how well it is found.
const RARE: f64 = 0.1;
const TARGETS_LISTED: usize = 8;

pub fn score(page: &mut Page, label: &str, model: &Model, evaluation: &Evaluation) {
    let mut lines = match &evaluation.score {
        Score::Numbers { targets, accuracy, baseline_accuracy, .. } => {
            let right =
                accuracy.zip(*baseline_accuracy).map(|(own, guess)| right(model, own, guess));
            right.into_iter().chain(numbers(model, targets)).collect()
        }
        Score::Classes { accuracy, baseline_accuracy, binary, .. } => {
            let mut lines = Vec::from_iter(binary.iter().flat_map(|it| found(model, it)));
            let place = if is_rare(model) { lines.len() } else { 0 };
            lines.insert(place, right(model, *accuracy, *baseline_accuracy));
            lines
        }
    };
    let luck = evaluation.could_be_luck().then(|| "on so few rows, this could be luck".into());
    lines.extend(verdict(&evaluation.score).or(luck));
    facts(page, label, &lines);
}

/// The main score of a model, and those on other kinds of new row.
pub fn held_out_scores(page: &mut Page, model: &Model, main: &Evaluation) {
    score(page, "held-out score", model, main);
    for scenario in &model.description().training.scenarios {
        let (label, text) = scenario_score(model, scenario, quoted);
        facts(
            page,
            label,
            &Vec::from_iter([text].into_iter().chain(verdict(&scenario.score.score))),
        );
    }
}

/// What the rows of a scenario are called, and their score in a line. `name` makes a column fit to show.
pub fn scenario_score(
    model: &Model,
    ScenarioScore { scenario, score, .. }: &ScenarioScore,
    name: fn(&str) -> String,
) -> (&'static str, String) {
    let rows = counted(score.rows, "row");
    let (label, rows) = match scenario {
        Scenario::LaterRows { column } => {
            ("later rows", format!("the rows past a cut in {}", name(column)))
        }
        Scenario::NewSubjects { column } => {
            ("new subjects", format!("{rows} with a new {}", name(column)))
        }
        Scenario::NewInputs => ("new inputs", format!("{rows} with inputs not seen before")),
        Scenario::SeenInputs => ("seen inputs", format!("{rows} with inputs seen before")),
        _ => ("shuffled rows", format!("{rows} from any time")),
    };
    let figure = match &score.score {
        Score::Classes { binary: Some(BinaryScore { auc: Some(auc), .. }), .. }
            if is_rare(model) =>
        {
            format!("AUC {}", amount(*auc, 3))
        }
        Score::Classes { accuracy, .. } | Score::Numbers { accuracy: Some(accuracy), .. } => {
            format!("{} right", percent(*accuracy))
        }
        Score::Numbers { targets, .. } => {
            let errors =
                targets.iter().take(TARGETS_LISTED).map(|it| amount(it.error_and_baseline()[0], 3));
            format!("{} {}", measure(model), Vec::from_iter(errors).join(", "))
        }
    };
    (label, format!("{figure} on {rows}"))
}

/// What [`TargetScore::error_and_baseline`] gives.
pub fn measure(model: &Model) -> &'static str {
    match model.description().loss {
        Loss::Poisson => "Poisson deviance",
        Loss::Tweedie { .. } => "Tweedie deviance",
        Loss::Quantile { .. } => "quantile loss",
        _ => "RMSE",
    }
}

/// Whether one of two classes is rare.
pub fn is_rare(model: &Model) -> bool {
    let description = model.description();
    description.schema.labels().is_some()
        && matches!(description.guess[..], [a, b] if a.min(b) < RARE)
}

fn facts(page: &mut Page, label: &str, lines: &[String]) {
    for (index, line) in lines.iter().enumerate() {
        page.fact(MARGIN, if index == 0 { label } else { "" }, line);
    }
}

fn numbers(model: &Model, targets: &[TargetScore]) -> Vec<String> {
    let (figure, measure) = (|value| amount(value, 3), measure(model));
    let [it] = targets else {
        let of_target = |it: &TargetScore| {
            let [own, guess] = it.error_and_baseline().map(figure);
            let more = match it.auc {
                Some(auc) => format!("AUC {}", figure(auc)),
                None => format!("off by {} at most", figure(it.max_error)),
            };
            format!("{}: {own} against {guess}; {more}", quoted(&it.name))
        };
        let rest = targets.len().saturating_sub(TARGETS_LISTED);
        return [format!("typical error ({measure}), against that of guessing:")]
            .into_iter()
            .chain(targets.iter().take(TARGETS_LISTED).map(of_target))
            .chain((rest > 0).then(|| format!("and {rest} more, which --json lists")))
            .collect();
    };
    let [own, guess] = it.error_and_baseline().map(figure);
    let mut lines =
        Vec::from_iter(it.loss.map(|_| format!("{measure} {own}, against {guess} for a constant")));
    if let (Some(share), Loss::Quantile { level }) = (it.share_below, model.description().loss) {
        let aim = datum(100.0 * level, 4);
        lines.push(format!(
            "{} of rows are at or below their answer, for an aim of {aim}%",
            percent(share)
        ));
        return lines;
    }
    let [rmse, guess, mae, most] = [it.rmse, it.baseline_rmse, it.mae, it.max_error].map(figure);
    lines.push(format!("typical error {rmse} (RMSE), against {guess} for guessing the mean"));
    lines.push(format!("off by {mae} on average, and by {most} at most"));
    let explained = it.r2.filter(|&r2| r2 > LUCK);
    lines.extend(explained.map(|r2| format!("explains {} of the variance", percent(r2))));
    lines
}

fn right(model: &Model, accuracy: f64, baseline: f64) -> String {
    let description = model.description();
    let columns = Vec::from_iter(description.schema.targets.iter().map(|it| it.name.clone()));
    let shares = description.schema.labels().unwrap_or(&columns).iter().zip(&description.guess);
    let commonest =
        shares.min_by(|a, b| b.1.total_cmp(a.1)).map_or(String::new(), |it| quoted(it.0));
    format!(
        "{} right, against {} for always guessing {commonest}",
        percent(accuracy),
        percent(baseline)
    )
}

/// How well the positive one of two classes is found.
fn found(
    model: &Model,
    BinaryScore { positive, precision, recall, auc, .. }: &BinaryScore,
) -> Vec<String> {
    let label = quoted(positive);
    let ranking = auc.filter(|_| is_rare(model)).map(|auc| {
        format!(
            "ranks a {label} row above another {} of the time (AUC), against 50% by chance",
            percent(auc)
        )
    });
    let recall = recall.map_or(format!("no row is {label}"), |recall| {
        format!("finds {} of the {label} rows (recall)", percent(recall))
    });
    let precision = match precision {
        Some(share) => format!("{} of its {label} answers are right (precision)", percent(*share)),
        None => format!(
            "never answers {label}, so it has no precision (--threshold or --balance makes it)"
        ),
    };
    ranking.into_iter().chain([recall, precision]).collect()
}

/// What to say of a score that guessing would match.
fn verdict(score: &Score) -> Option<String> {
    const USELESS: &str = "no better than guessing";
    let is_better = |loss: f64, baseline: f64| loss < (1.0 - LUCK) * baseline || loss == 0.0;
    match *score {
        Score::Numbers { ref targets, .. } => {
            let varied = targets.iter().filter(|errors| errors.baseline_rmse > 0.0);
            let useless = Vec::from_iter(varied.clone().filter(|it| {
                let [own, guess] = it.error_and_baseline();
                !is_better(own, guess)
            }));
            let names = Vec::from_iter(useless.iter().map(|it| &it.name));
            match useless.len() {
                0 => None,
                count if count == varied.count() => Some(format!("this is {USELESS}")),
                _ => Some(format!("it is {USELESS} for {}", nn_data::Excerpt::list(&names))),
            }
        }
        Score::Classes { accuracy, log_loss, baseline_accuracy, baseline_log_loss, .. } => {
            // Accuracy is the noisier measure: a gain must remove a tenth of the mistakes.
            let is_clearly_right = 1.0 - accuracy < 0.9 * (1.0 - baseline_accuracy);
            match is_better(log_loss, baseline_log_loss) {
                false if !is_clearly_right => Some(format!("this is {USELESS}")),
                true if accuracy <= baseline_accuracy && accuracy < 1.0 => Some(
                    "it is right no more often than guessing, but its probabilities are better"
                        .into(),
                ),
                _ => None,
            }
        }
    }
}
