//! Labels, probabilities, and how the one follows from the other.

use nn_data::Table;
use nn_model::{BinaryScore, LabelOptions, Model, Score, Settings};

use crate::*;

/// A table that goes round these labels.
fn labelled(labels: &[&str]) -> Table {
    table("x,y", 60, 0, |i, dice| format!("{},{}", dice.normal(), labels[i % labels.len()]))
}

fn binary(model: &Model, table: &Table) -> BinaryScore {
    let Score::Classes { binary, .. } = model.evaluate(table).unwrap().score else { panic!() };
    binary.unwrap()
}

#[test]
fn no_class_is_invented_or_lost() {
    let cases: [(&[&str], &[&str], usize); 11] = [
        (&["NA", "EU", "AS"], &["AS", "EU", "NA"], 60),
        (&["NA", "EMEA", "APAC"], &["APAC", "EMEA", "NA"], 60),
        (&["NA", "MALE", "FEMALE"], &["FEMALE", "MALE", "NA"], 60),
        (&["cat", "", "dog", "NaN", "#N/A", "?"], &["?", "cat", "dog"], 30),
        (&["None", "mild", "severe"], &["None", "mild", "severe"], 60),
        (&["+", "-", "o"], &["+", "-", "o"], 60),
        (&["fault", "N/A"], &["N/A", "fault"], 60),
        (&["yes", "Yes", "yes", "NO", "no", "no"], &["no", "yes"], 60),
        (&["TRUE", "F", "TRUE", "NA"], &["F", "TRUE"], 45),
        (&["1", "0", "1.0", "0.0"], &["0", "1"], 60),
        (&["b", "a", "c"], &["a", "b", "c"], 60),
    ];
    for (written, expected, rows) in cases {
        let model = train(&labelled(written), &brief(plain()));
        assert_eq!(model.description().schema.labels().unwrap(), expected);
        let evaluation = model.evaluate(&labelled(written)).unwrap();
        assert_eq!([model.description().training.rows, evaluation.rows], [rows; 2], "{written:?}");
        assert!(evaluation.notes.iter().all(|note| !note.is_warning), "{written:?}");
    }
    assert_has(&notes(&labelled(&["a", "b", "NA"]), &auto()), "taken as a class: `NA`");
}

#[test]
fn true_and_false_are_matched_however_they_are_spelled() {
    let model = train(&labelled(&["no", "yes", "yes"]), &brief(plain()));
    let expected = model.evaluate(&labelled(&["no", "yes", "yes"])).unwrap();
    for spelling in [["FALSE", "TRUE", "true"], ["0", "1", "1"], ["N", "Y", "Yes"]] {
        assert_eq!(model.evaluate(&labelled(&spelling)).unwrap(), expected);
    }
}

#[test]
fn a_class_of_one_row_is_not_pooled() {
    let rows = table("x,y", 150, 0, |i, dice| {
        format!("{},{}", dice.normal(), if i == 7 { "rare" } else { ["a", "b"][i % 2] })
    });
    let model = train(&rows, &brief(auto()));
    assert_eq!(model.description().schema.labels().unwrap(), ["a", "b", "rare"]);
    assert!(model.predict(&rows).unwrap().column(2).iter().all(|&p| p > 0.0));
}

#[test]
fn the_positive_class_is_true_or_else_the_rarer() {
    for (labels, expected) in [
        (["1", "1", "0"], "1"),
        (["Yes", "Yes", "no"], "Yes"),
        (["WAHR", "WAHR", "FALSCH"], "WAHR"),
        (["ok", "ok", "fraud"], "fraud"),
        (["ham", "ham", "spam"], "spam"),
    ] {
        let rows = labelled(&labels);
        assert_eq!(binary(&train(&rows, &brief(plain())), &rows).positive, expected);
    }
}

#[test]
fn tied_scores_count_half_towards_the_auc() {
    let model = train(&read("x,y\n0,0\n1,1\n1,1\n"), &Settings { epochs: Some(100), ..plain() });
    for rows in ["0,0\n1,1\n0,1", "0,1\n0,0\n1,1", "1,1\n0,1\n0,0"] {
        assert_eq!(binary(&model, &read(&format!("x,y\n{rows}\n"))).auc, Some(0.75));
    }
    assert_eq!(binary(&model, &read("x,y\n0,1\n1,1\n")).auc, None);
}

#[test]
fn rare_positives_get_true_probabilities_and_a_threshold() {
    // About 3% are positive.
    let chance = |x: f64| 1.0 / (1.0 + (4.4 - 1.5 * x).exp());
    let rows = |count, seed| {
        table("x,y", count, seed, |_, dice| {
            let x = dice.normal();
            format!("{x},{}", if dice.chance(chance(x)) { "fraud" } else { "ok" })
        })
    };
    let (old, new, usual) = (rows(2000, 0), rows(4000, 1), Settings { epochs: Some(10), ..auto() });
    let mut model = train(&old, &usual);
    let probabilities = model.predict(&new).unwrap();
    let expected = new.numbers(0).unwrap().iter().map(|&x| chance(x)).sum::<f64>();
    assert!((probabilities.column(0).sum() / expected - 1.0).abs() < 0.25);

    let balance = LabelOptions { balance: true, ..LabelOptions::default() };
    let balanced = train(&old, &Settings { labels: balance, ..usual });
    assert_eq!(balanced.predict(&new).unwrap(), probabilities);
    assert!(binary(&model, &new).recall < Some(0.3) && binary(&balanced, &new).recall > Some(0.6));

    let labels = new.labels(1);
    for (positive, class, threshold) in [("fraud", 0, 0.1), ("OK", 1, 0.99)] {
        let (positive, balance) = (Some(positive.into()), false);
        model
            .choose_labels(&LabelOptions { positive, threshold: Some(threshold), balance })
            .unwrap();
        let answered = (0..4000).filter(|&row| probabilities[[row, class]] > threshold);
        let is_positive = |row: &usize| labels.codes[*row] as usize == class;
        let right = answered.clone().filter(is_positive).count() as f64;
        let found = binary(&model, &new);
        assert_eq!(found.precision, Some(right / answered.count() as f64));
        assert_eq!(found.recall, Some(right / (0..4000).filter(is_positive).count() as f64));
    }
}

#[test]
fn balancing_finds_the_rare_one_of_many_classes() {
    let rows = table("x,y", 300, 0, |i, dice| {
        let class = if i % 20 == 0 { 2 } else { i % 2 };
        format!("{},c{class}", class as f64 + dice.normal())
    });
    let mut model = train(&rows, &Settings { epochs: Some(30), ..plain() });
    let recall =
        |model: &Model| model.evaluate(&rows).unwrap().confusion.unwrap().recall(2).unwrap();
    let before = recall(&model);
    model.choose_labels(&LabelOptions { balance: true, ..LabelOptions::default() }).unwrap();
    assert!(before < 0.4 && recall(&model) > 0.5, "{before}, then {}", recall(&model));
}

#[test]
fn a_choice_that_does_not_fit_the_target_is_refused() {
    let labels = |positive: Option<&str>, threshold, balance| Settings {
        labels: LabelOptions { positive: positive.map(Into::into), threshold, balance },
        ..auto()
    };
    for (labels, settings, expected) in [
        (&["a", "b"][..], labels(Some("c"), None, false), "the labels are `a`, `b`"),
        (&["a", "b"], labels(None, Some(1.0), false), "between 0 and 1"),
        (&["a", "b"], labels(None, Some(0.3), true), "not both"),
        (&["a", "b", "c"], labels(None, Some(0.3), false), "two classes"),
        (&["0.5", "2"], labels(None, None, true), "needs a target of classes"),
    ] {
        assert_has(&refusal(&labelled(labels), &settings), expected);
    }
}

#[test]
fn a_count_that_tails_off_is_an_amount_and_equally_common_codes_are_classes() {
    let task = |sizes: [usize; 6]| {
        let codes = sizes.iter().enumerate().flat_map(|(code, &rows)| vec![code; rows]);
        let rows = codes.enumerate().map(|(row, code)| format!("{}.5,{code}\n", row % 7));
        notes(&read(&format!("x,y\n{}", String::from_iter(rows))), &auto())
    };
    assert_has(&task([60, 80, 40, 15, 4, 2]), "task: regression");
    assert_has(&task([30, 34, 29, 33, 31, 35]), "task: classification");
}
