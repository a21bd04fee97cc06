//! What the recipes learn, and what the settings may change about them.

use std::time::Duration;

use nn_core::{Activation, Initializer, Optimizer};
use nn_data::Table;
use nn_model::description::{Run, Stop};
use nn_model::{Error, Method, Model, Monitor, Plan, Precision, Score, Settings, Validation};

use crate::*;

/// `y = f(a, b)` plus noise, for inputs from -1 to 1.
fn surface(rows: usize, seed: u64, noise: f64, f: fn(f64, f64) -> f64) -> Table {
    table("a,b,y", rows, seed, |_, dice| {
        let (a, b) = (dice.uniform(), dice.uniform());
        format!("{a},{b},{}", f(a, b) + noise * dice.normal())
    })
}

fn wave(a: f64, b: f64) -> f64 {
    (2.0 * a).sin() * (0.5 * b).exp()
}

fn runs(model: &Model) -> &[Run] {
    &model.description().training.runs
}

#[test]
fn smooth_data_gets_one_small_network() {
    let model = train(&surface(150, 0, 0.0, wave), &auto());
    assert_eq!((model.members().widths().len(), &*runs(&model)[0].optimizer), (1, "lm"));
    assert!(model.parameters() < 500);
    assert!(quality_on(&model, &surface(200, 1, 0.0, wave)) > 1.0 - 1e-5);
}

#[test]
fn noisy_data_gets_an_ensemble_and_an_honest_score() {
    let settings = Settings { ignore: names(&["kind"]), ..auto() };
    let model = train(&mixed(300, 0), &settings);
    assert!(model.members().widths().len() > 1);
    // The best possible R2 is 0.72, and 300 rows measure it to about 0.03.
    let (promised, found) = (held_out_quality(&model), quality_on(&model, &mixed(2000, 1)));
    assert!(found > 0.58 && (promised - found).abs() < 0.1, "{promised}, then {found}");
}

#[test]
fn a_linear_trend_holds_just_outside_the_training_range() {
    type Shape = fn(f64, f64) -> f64;
    let (plane, curved): (Shape, Shape) =
        (|a, b| 5.0 * a + b, |a, b| 5.0 * a + 2.0 * (3.0 * b).sin());
    for (shape, noise) in [(plane, 0.0), (plane, 1.0), (curved, 0.0), (curved, 1.0)] {
        let model = train(&surface(180, 0, noise, shape), &auto());
        let y = model.predict(&read("a,b\n-1.4,0\n-1,0\n1,0\n1.4,0\n")).unwrap();
        for slope in [(y[[1, 0]] - y[[0, 0]]) / 0.4, (y[[3, 0]] - y[[2, 0]]) / 0.4] {
            let tolerance = if noise > 0.0 { 1.5 } else { 0.25 };
            assert!((slope - 5.0).abs() < tolerance, "slope {slope} with noise {noise}");
        }
    }
}

#[test]
fn a_few_rows_are_enough() {
    for rows in [2, 3, 4, 7, 8, 12, 19, 20, 30] {
        let line = table("x,y", rows, 0, |i, _| format!("{i},{}", 3.0 * i as f64 + 0.5));
        let beyond = train(&line, &auto()).predict(&read(&format!("x\n{rows}\n"))).unwrap();
        assert!((beyond[[0, 0]] - (3.0 * rows as f64 + 0.5)).abs() < 0.01, "{rows}: {beyond}");
    }
    for rows in [2, 5, 19, 20, 30] {
        let pets =
            table("x,y", rows, 0, |i, _| format!("{},{}", i + 30 * (i % 2), ["cat", "dog"][i % 2]));
        assert_eq!(quality_on(&train(&pets, &auto()), &pets), 1.0, "{rows} rows");
    }
}

#[test]
fn several_targets_are_each_learned_in_their_own_units() {
    let rows = |seed| {
        table("a,small,b,large", 150, seed, |_, dice| {
            let (a, b, [e, f]) = (dice.uniform(), dice.uniform(), [dice.normal(), dice.normal()]);
            format!("{a},{},{b},{}", 1e-3 * (a * a + 0.03 * e), 1e6 * (5.0 + b + 0.05 * f))
        })
    };
    let model = train(&rows(0), &Settings::new(["large", "small"]));
    let Score::Numbers { targets, .. } = model.evaluate(&rows(1)).unwrap().score else { panic!() };
    for (errors, (name, noise)) in targets.iter().zip([("large", 5e4), ("small", 3e-5)]) {
        assert!(errors.name == name && (0.7..1.6).contains(&(errors.rmse / noise)), "{errors:?}");
    }
    let [low, high] = model.interval(0.9).unwrap().around(1, 5e-4);
    assert!((5e-5..2e-4).contains(&(high - low)));
}

#[test]
fn a_setting_fixes_its_own_choice_and_no_other() {
    let rows = mixed(60, 0);
    let usual = Settings { targets: names(&["kind"]), ignore: names(&["y"]), ..brief(auto()) };
    let choices = |settings: Settings| {
        let model = train(&rows, &settings);
        assert!(model.description().training.held_out.is_some());
        let mut all = Vec::from_iter(runs(&model).iter().map(|run| serde_json::json!(run)));
        all.sort_by_key(|run| run["name"].to_string());
        all
    };
    let (before, it) = (choices(usual.clone()), || usual.clone());
    let nadam = Some(Method::Descent("nadam".parse::<Optimizer>().unwrap()));
    for (settings, field, value) in [
        (Settings { hidden: Some(vec![40]), ..it() }, "hidden", "[40]"),
        (Settings { learning_rate: Some(0.003), ..it() }, "learning_rate", "0.003"),
        (Settings { batch_size: Some(7), ..it() }, "batch_size", "7"),
        (Settings { epochs: Some(3), ..it() }, "epochs", "3"),
        (Settings { dropout: Some(0.25), ..it() }, "dropout", "0.25"),
        (Settings { weight_decay: Some(0.5), ..it() }, "weight_decay", "0.5"),
        (Settings { optimizer: nadam, ..it() }, "optimizer", "\"nadam\""),
    ] {
        let after = choices(settings);
        assert!(after.len() > 1, "{field}");
        for run in after {
            assert_eq!(run[field].to_string(), value);
            let old = before.iter().find(|old| old["name"] == run["name"]).unwrap();
            for other in ["hidden", "learning_rate", "batch_size", "epochs", "dropout", "optimizer"]
            {
                assert!(other == field || run[other] == old[other], "{field} changed {other}");
            }
        }
    }
    let (activations, precision) = (vec![Activation::Tanh], Some(Precision::F64));
    let model = train(&rows, &Settings { activations, precision, ..usual });
    assert_eq!(model.description().precision, Precision::F64);
    let members = model.members().cast::<f64>().unwrap();
    assert!(members.iter().all(|member| member.activations()[0] == Activation::Tanh));
}

#[test]
fn the_whole_model_stays_within_its_parameters() {
    let rows = surface(120, 0, 0.3, wave);
    let lm = Settings { optimizer: Some(Method::LevenbergMarquardt), ..auto() };
    for recipe in [auto(), plain(), lm] {
        for most in [3, 40, 700, 12_000] {
            let model =
                train(&rows, &brief(Settings { max_parameters: Some(most), ..recipe.clone() }));
            assert!(model.parameters() <= most, "{} of {most}", model.parameters());
        }
        let too_few = Settings { max_parameters: Some(2), ..recipe.clone() };
        assert_has(&refusal(&rows, &too_few), "needs 3 parameters");
        let given = Settings { max_parameters: Some(20), hidden: Some(vec![10]), ..recipe };
        assert_has(&refusal(&rows, &given), "needs 41 parameters");
    }
    let small = train(&rows, &Settings { max_parameters: Some(60), ..auto() });
    assert!(quality_on(&small, &surface(200, 1, 0.0, wave)) > 0.9);
}

#[test]
fn a_run_that_is_cut_short_still_gives_a_model() {
    let rows = surface(100, 0, 0.3, wave);
    let lbfgs = Settings { optimizer: Some(Method::Lbfgs), ..auto() };
    for recipe in [auto(), plain(), lbfgs] {
        // No machine gets through these epochs.
        let endless = Settings { epochs: Some(1 << 40), ..recipe };
        for limit in [Duration::from_nanos(1), Duration::from_millis(30)] {
            let model = train(&rows, &Settings { time_limit: Some(limit), ..endless.clone() });
            assert!(quality_on(&model, &rows).is_finite());
            assert!(
                runs(&model).iter().any(|run| [Stop::Time, Stop::Converged].contains(&run.stop))
            );
        }
        let monitor = Monitor::default();
        monitor.interrupt();
        let model = Plan::new(&rows, &endless).unwrap().fit(&monitor).unwrap().model;
        assert_eq!(runs(&model)[0].stop, Stop::Interrupted);
    }
    let roomy = Settings { time_limit: Some(Duration::from_secs(1 << 30)), ..brief(auto()) };
    assert!(train(&rows, &roomy) == train(&rows, &brief(auto())));
}

#[test]
fn networks_that_were_never_begun_stay_out_of_the_model() {
    let (rows, monitor) = (surface(100, 0, 0.3, wave), Monitor::default());
    monitor.interrupt();
    let lm = Settings { optimizer: Some(Method::LevenbergMarquardt), ..auto() };
    for settings in [lm, Settings { hidden: Some(vec![8]), ..auto() }] {
        let trained = Plan::new(&rows, &settings).unwrap().fit(&monitor).unwrap();
        assert_eq!(trained.model.members().widths().len(), 1);
        assert_eq!(trained.held_out.unwrap().rows.len(), 20, "the first fold's");
    }
}

#[test]
fn a_model_that_was_not_scored_on_the_latest_rows_says_so() {
    let rows = table("t,x,y", 200, 0, |t, dice| {
        let x = dice.uniform();
        format!("{t},{x},{}", x + 0.1 * dice.normal())
    });
    let (settings, monitor) =
        (Settings { order_by: Some("t".into()), ..auto() }, Monitor::default());
    monitor.interrupt();
    let trained = Plan::new(&rows, &settings).unwrap().fit(&monitor).unwrap();
    assert_has(&trained.notes.last().unwrap().to_string(), "the only score is on shuffled rows");
}

#[test]
fn patience_does_not_prevent_training_on_all_rows() {
    let (rows, patient) = (surface(200, 0, 0.3, wave), || Settings { patience: Some(2), ..auto() });
    let others = surface(200, 1, 0.3, |a, b| -wave(a, b));
    let start = train(&others, &Settings { hidden: Some(vec![8]), ..brief(auto()) });
    for settings in [
        Settings { order_by: Some("b".into()), ..patient() },
        Settings { max_parameters: Some(100), ..patient() },
        Settings { start: Some(start.into()), ..patient() },
    ] {
        assert_eq!(train(&rows, &settings).description().training.rows, 200);
    }
}

#[test]
fn a_constant_guess_is_not_continued() {
    // Networks this wild get no weight.
    let (hidden, initializer) = (Some(vec![8]), Some(Initializer::Normal(100.0)));
    let rows = surface(100, 0, 0.0, |a, b| f64::from(a * b > 0.0));
    let guess = train(&rows, &Settings { hidden, initializer, ..brief(auto()) });
    assert_eq!(guess.description().weights, [0.0]);
    let settings = Settings { start: Some(guess.into()), ..auto() };
    assert_has(&refusal(&rows, &settings), "leave out `start`");
}

#[test]
fn a_model_that_is_cut_to_size_is_scored_as_it_is() {
    let new = surface(100, 1, 0.3, wave);
    let validation = Some(Validation::Table(surface(100, 1, 0.3, wave).into()));
    let (hidden, max_parameters, epochs) = (Some(vec![8]), Some(70), Some(50));
    let settings =
        Settings { validation, hidden, max_parameters, epochs, dropout: Some(0.1), ..auto() };
    let model = train(&surface(120, 0, 0.3, wave), &settings);
    let (promised, found) = (held_out_quality(&model), quality_on(&model, &new));
    // The two differ only by rounding in f32.
    assert!((promised - found).abs() < 1e-5, "{promised}, then {found}");
}

#[test]
fn second_order_methods_fit_closely_under_both_recipes() {
    let (rows, new) = (surface(120, 0, 0.0, wave), surface(200, 1, 0.0, wave));
    for (method, epochs, unexplained) in
        [(Method::LevenbergMarquardt, 60, 1e-4), (Method::Lbfgs, 300, 1e-3)]
    {
        for recipe in [auto(), plain()] {
            let settings = Settings { optimizer: Some(method), epochs: Some(epochs), ..recipe };
            let model = train(&rows, &settings);
            assert_eq!(runs(&model)[0].optimizer, method.to_string());
            assert_eq!(model.description().precision, Precision::F64);
            let found = 1.0 - quality_on(&model, &new);
            assert!(found < unexplained, "{method} left {found}");
            let stepped = Settings { learning_rate: Some(0.1), ..settings };
            assert_has(&refusal(&rows, &stepped), "leave out `learning_rate`");
        }
    }
}

#[test]
fn classes_and_large_networks_are_for_lbfgs_and_not_for_levenberg_marquardt() {
    let ring = surface(120, 0, 0.0, |a, b| f64::from(a * a + b * b < 0.6));
    for recipe in [auto(), plain()] {
        let by = |method| Settings { optimizer: Some(method), epochs: Some(60), ..recipe.clone() };
        assert!(quality_on(&train(&ring, &by(Method::Lbfgs)), &ring) > 0.93);
        let lm = by(Method::LevenbergMarquardt);
        assert_has(&refusal(&ring, &lm), "squared");
        let large = Settings { hidden: Some(vec![500, 500]), ..lm };
        let error = Model::train(&surface(50, 0, 0.0, wave), &large).map(drop).unwrap_err();
        assert!(matches!(error, Error::Usage(_)), "{error}");
        assert_has(&error.to_string(), "252501");
    }
}

/// Of these many `columns`, only the last two matter.
fn wide(columns: usize, rows: usize, seed: u64) -> Table {
    let header = String::from_iter((0..columns).map(|column| format!("x{column},"))) + "y";
    table(&header, rows, seed, |_, dice| {
        let x = Vec::from_iter((0..columns).map(|_| (1000.0 * dice.uniform()).round()));
        String::from_iter(x.iter().map(|x| format!("{x},")))
            + &(x[columns - 2] + x[columns - 1] + 0.5).to_string()
    })
}

#[test]
fn auto_finds_a_few_columns_among_thousands() {
    let model = train(&wide(3000, 200, 0), &Settings { hidden: Some(vec![8]), ..auto() });
    assert!(quality_on(&model, &wide(3000, 100, 1)) > 0.5);
}

#[test]
fn plain_does_not_diverge_on_tens_of_thousands_of_columns() {
    let rows = wide(40_000, 40, 0);
    assert!(quality_on(&train(&rows, &Settings { epochs: Some(3), ..plain() }), &rows) > 0.0);
}
