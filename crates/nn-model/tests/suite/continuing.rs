//! Training a model further, on new rows.

use nn_data::Table;
use nn_model::{LabelOptions, Method, Model, Settings};

use crate::*;

fn from(model: &Model) -> Settings {
    Settings { start: Some(model.clone().into()), ..Settings::default() }
}

fn shifted(shift: f64, noise: f64, seed: u64) -> Table {
    table("x,colour,y", 120, seed, |i, dice| {
        let x = dice.uniform();
        let y = x * x + (i % 2) as f64 + shift * x + noise * dice.normal();
        format!("{x},{},{y}", ["red", "blue"][i % 2])
    })
}

#[test]
fn a_model_of_each_kind_follows_new_rows_and_keeps_its_shape() {
    let lm = Settings { optimizer: Some(Method::LevenbergMarquardt), epochs: Some(30), ..auto() };
    let blend = Settings { weight_decay: Some(0.1), epochs: Some(60), ..auto() };
    for (settings, noise, enough) in [(blend, 0.1, 0.95), (plain(), 0.1, 0.95), (lm, 0.0, 0.9999)] {
        let (old, new) = (train(&shifted(0.0, noise, 0), &settings), shifted(1.0, 0.0, 2));
        let model = train(&shifted(1.0, noise, 1), &from(&old));
        let (before, after) = (quality_on(&old, &new), quality_on(&model, &new));
        assert!(before < 0.7 && after > enough, "{before}, then {after}");
        assert_eq!(model.members().widths(), old.members().widths());
        let [was, is] = [&old, &model].map(|it| &it.description().training);
        assert_eq!((is.recipe, &is.runs[0].optimizer), (was.recipe, &was.runs[0].optimizer));
    }
}

#[test]
fn continuing_starts_from_the_saved_weights() {
    let rows = shifted(0.0, 0.1, 0);
    for recipe in [auto(), plain()] {
        let old = train(&rows, &brief(recipe));
        let optimizer = Some(Method::Descent(nn_core::Optimizer::ADAM));
        let still = Settings { optimizer, learning_rate: Some(1e-9), ..brief(from(&old)) };
        let moved = train(&rows, &still).predict(&rows).unwrap() - old.predict(&rows).unwrap();
        assert!(moved.iter().all(|change| change.abs() < 1e-5));
    }
}

#[test]
fn rows_of_one_class_do_not_rule_out_the_others() {
    let rows = |classes: usize| {
        table("x,y", 90, 0, |i, dice| {
            format!("{},c{}", (i % classes) as f64 + 0.1 * dice.normal(), i % classes)
        })
    };
    let labels = LabelOptions { balance: true, ..LabelOptions::default() };
    let old = train(&rows(3), &Settings { labels, epochs: Some(100), ..plain() });
    let model = train(&rows(1), &Settings { epochs: Some(1), ..from(&old) });
    assert!(model.members() != old.members() && quality_on(&model, &rows(3)) > 0.9);
    assert_has(&refusal(&rows(4), &from(&old)), "the model has no class `c3`");
}

#[test]
fn what_the_model_has_settled_cannot_be_changed() {
    let rows = shifted(0.0, 0.1, 0);
    let old = train(&rows, &brief(plain()));
    for (settings, flag) in [
        (Settings { targets: names(&["x"]), ..from(&old) }, "`targets`"),
        (Settings { ignore: names(&["x"]), ..from(&old) }, "`ignore`"),
        (Settings { hidden: Some(vec![3]), ..from(&old) }, "`hidden`"),
        (Settings { max_parameters: Some(3), ..from(&old) }, "`max_parameters`"),
    ] {
        assert_has(&refusal(&rows, &settings), &format!("{flag} cannot change"));
    }
    assert_has(&refusal(&read("x,y\n1,2\n"), &from(&old)), "no column `colour`");
}

#[test]
fn a_learning_rate_continues_a_second_order_fit_by_descent() {
    let rows = shifted(0.0, 0.1, 0);
    let optimizer = Some(Method::LevenbergMarquardt);
    let old = train(&rows, &Settings { optimizer, epochs: Some(3), ..plain() });
    let model =
        train(&rows, &Settings { learning_rate: Some(1e-4), epochs: Some(1), ..from(&old) });
    assert_eq!(model.description().training.runs[0].optimizer, "adam");
}

/// Few enough rows for a network to learn their noise.
fn noisy(rows: usize, seed: u64) -> Table {
    table("a,b,c,d,y", rows, seed, |_, dice| {
        let [a, b, c, d] = [(); 4].map(|()| dice.uniform());
        format!("{a},{b},{c},{d},{}", (4.0 * a).sin() + b * c + 0.3 * dice.normal())
    })
}

fn blend() -> Settings {
    Settings { hidden: Some(vec![32]), weight_decay: Some(0.01), ..auto() }
}

#[test]
fn a_few_new_rows_do_not_undo_the_old_ones_or_their_score() {
    let (old, test) = (train(&noisy(400, 0), &blend()), noisy(2000, 1));
    for rows in [3, 15] {
        let model = train(&noisy(rows, 2), &from(&old));
        assert!(quality_on(&model, &test) > quality_on(&old, &test) - 0.005, "{rows} rows");
        assert_eq!(held_out_quality(&model), held_out_quality(&old));
        assert!(model.interval(0.9).is_ok());
        assert!((model.description().guess[0] - old.description().guess[0]).abs() < 0.03);
        assert_eq!(model.description().training.earlier_rows, 400);
    }
}

#[test]
fn rows_that_the_model_was_trained_on_do_not_flatter_its_score() {
    let old = train(&noisy(150, 0), &Settings { epochs: Some(600), ..blend() });
    let again = fit(&noisy(160, 0), &from(&old));
    assert_eq!(held_out_quality(&again.model), held_out_quality(&old));
    assert!(again.notes.iter().any(|note| note.to_string().contains("as if it had been trained")));
    assert!(fit(&noisy(160, 1), &from(&old)).held_out.is_some());
}

#[test]
fn a_model_that_has_changed_loses_its_earlier_score() {
    let exact = train(&table("x,y", 100, 0, |i, _| format!("{i},{}.5", 3 * i)), &auto());
    assert!(exact.interval(0.9).is_ok());
    let slipped = train(&read("x,y\n1,30\n"), &from(&exact));
    assert!(slipped.description().training.held_out.is_none() && slipped.interval(0.9).is_err());
}
