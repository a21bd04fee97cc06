//! Scores and intervals that hold on later rows, new subjects and new inputs.

use nn_model::Evaluation;
use nn_model::description::{Encoding, Scenario};

use super::*;

fn quick() -> Settings {
    Settings { epochs: Some(12), learning_rate: Some(0.02), ..auto() }
}

fn rmse(evaluation: &Evaluation) -> f64 {
    let Score::Numbers { rmse, .. } = evaluation.score else { panic!("{evaluation:?}") };
    rmse
}

/// The first scenario, and its score.
fn scenario(model: &Model) -> (&Scenario, &Evaluation) {
    let first = &model.description().training.scenarios[0];
    (&first.scenario, &first.score)
}

/// The share of the last column that 90% intervals cover, and their mean width.
fn coverage(model: &Model, rows: &Table) -> (f64, f64) {
    let [low, high] = model.intervals(rows, 0.9).unwrap();
    let truth = rows.numbers(rows.header().names().len() - 1).unwrap();
    let covered =
        truth.iter().enumerate().filter(|&(row, y)| (low[[row, 0]]..=high[[row, 0]]).contains(y));
    (covered.count() as f64 / truth.len() as f64, (high - low).mean().unwrap())
}

/// The days of a series from `first` on, whose level is a function of the day.
fn series(first: usize, days: usize, level: fn(f64) -> f64) -> Table {
    table("day,x,y", days, first as u64, |i, dice| {
        let (day, x) = (first + i, dice.normal());
        format!("{day},{x},{}", level(day as f64) + x + 0.3 * dice.normal())
    })
}

#[test]
fn later_rows_get_their_own_score_and_intervals_that_hold() {
    let wandering = |day: f64| 3.0 * (day / 37.0).sin() + 2.0 * (day / 90.0).cos();
    let (earlier, later) = (series(0, 800, wandering), series(800, 250, wandering));
    let model = train(&earlier, &quick());
    let (kind, printed) = scenario(&model);
    assert_eq!(kind, &Scenario::LaterRows { column: "day".into() });
    let (shuffled, real) = (
        rmse(model.description().training.held_out.as_ref().unwrap()),
        model.evaluate(&later).unwrap(),
    );
    assert!(rmse(printed) > 2.0 * shuffled && (0.5..2.0).contains(&(rmse(printed) / rmse(&real))));
    let [(within, narrow), (beyond, wide)] = [&earlier, &later].map(|rows| coverage(&model, rows));
    assert!(
        within > 0.85 && beyond > 0.8 && wide > 2.0 * narrow,
        "{within} {beyond} {narrow} {wide}"
    );
}

#[test]
fn a_trend_goes_on_only_if_later_rows_bore_it_out() {
    let ahead = read("day,x\n1000,0\n3000,0\n");
    for order_by in [None, Some("day".to_owned())] {
        let settings = Settings { order_by, ..quick() };
        let steady = train(&series(0, 500, |day| day / 50.0), &settings).predict(&ahead).unwrap();
        assert!((steady[[0, 0]] - 20.0).abs() < 4.0, "{steady}");
        let turned = train(&series(0, 500, |day| 5.0 - (day - 280.0).abs() / 30.0), &settings);
        let answers = turned.predict(&ahead).unwrap();
        assert!(
            answers[[0, 0]] == answers[[1, 0]] && (answers[[0, 0]] + 2.3).abs() < 1.0,
            "{answers}"
        );
    }
}

#[test]
fn ordering_by_time_leads_with_the_latest_rows_and_trains_on_all() {
    let model = train(
        &series(0, 200, |day| day / 50.0),
        &Settings { order_by: Some("day".into()), ..brief(auto()) },
    );
    let record = &model.description().training;
    assert_eq!((record.rows, record.held_out.as_ref().unwrap().rows), (200, 40));
    assert_eq!(scenario(&model).0, &Scenario::ShuffledRows);
}

#[test]
fn a_count_of_the_rows_is_time_only_if_nothing_else_is_in_order() {
    let is_used =
        |rows: &Table| train(rows, &brief(plain())).description().schema.inputs[0].is_used();
    assert!(is_used(&series(0, 200, |day| (day / 30.0).sin() * 3.0)));
    assert!(!is_used(&series(0, 200, |_| 0.0)));
    assert!(!is_used(&table("n,x,y", 200, 0, |i, dice| format!(
        "{i},{},{}",
        i / 20,
        (i / 20) as f64 + dice.normal()
    ))));
}

#[test]
fn new_subjects_get_their_own_score_and_wider_intervals() {
    let visits = |first: usize, seed| {
        table("guest,x,y", 900, seed, move |i, dice| {
            let (guest, x) = (first + i % 150, dice.normal());
            let own = Dice(StdRng::seed_from_u64(guest as u64)).normal();
            format!("g{guest},{x},{}", 2.0 * own + x + 0.3 * dice.normal())
        })
    };
    let model = train(&visits(0, 0), &auto());
    let (kind, printed) = scenario(&model);
    assert_eq!(kind, &Scenario::NewSubjects { column: "guest".into() });
    assert!((rmse(printed) / rmse(&model.evaluate(&visits(1000, 1)).unwrap()) - 1.0).abs() < 0.25);
    let [(seen, narrow), (unseen, wide)] =
        [0, 1000].map(|first| coverage(&model, &visits(first, 1)));
    assert!(seen > 0.85 && unseen > 0.8 && wide > 3.0 * narrow, "{seen} {unseen} {narrow} {wide}");
}

#[test]
fn inputs_that_all_repeat_are_scored_as_seen_and_as_new() {
    let coin = |seed: usize| ["p", "q"][Dice(StdRng::seed_from_u64(seed as u64)).below(2)];
    let timetable =
        train(&table("slot,y", 360, 0, |i, _| format!("{},{}", i % 12, coin(i % 12))), &auto());
    assert_eq!((held_out_quality(&timetable), scenario(&timetable).0), (1.0, &Scenario::NewInputs));
    assert!(quality(&scenario(&timetable).1.score) < 0.9);
    let twice = table("a,b,y", 200, 0, |i, _| {
        format!("{}.5,{}.5,{}", i / 2 * 7 % 100, i / 2 * 31 % 100, coin(i / 2))
    });
    let twice = train(&twice, &brief(auto()));
    assert!(held_out_quality(&twice) < 0.65 && scenario(&twice).0 == &Scenario::SeenInputs);
    assert_eq!(
        train(&mixed(60, 0), &Settings { ignore: names(&["when"]), ..brief(auto()) })
            .description()
            .training
            .scenarios,
        []
    );
}

#[test]
fn a_held_out_row_does_not_keep_its_own_level() {
    let rows = |seed| {
        table("c,x,y", 2400, seed, |_, dice| {
            let level = dice.below(1200);
            let own = Dice(StdRng::seed_from_u64(level as u64)).normal();
            format!("k{level},{},{}", dice.uniform(), own + 0.2 * dice.normal())
        })
    };
    let model = train(&rows(0), &Settings { hidden: Some(Vec::new()), ..auto() });
    let (printed, real) = (held_out_quality(&model), quality_on(&model, &rows(1)));
    assert!(printed > 0.1 && printed < real + 0.04, "{printed} against {real}");
}

#[test]
fn targets_choose_a_feature_only_if_each_fold_would() {
    let codes = |telling: usize| {
        table("code,x,y", 400, 0, move |i, dice| {
            let effect = if i % 40 < telling { [4.0, -4.0][i % 2] } else { 0.0 };
            format!("{},{},{}", i % 40, dice.uniform(), effect + dice.normal())
        })
    };
    let has_levels = |rows: &Table, settings: Settings| {
        let model = train(rows, &brief(settings));
        matches!(&model.description().schema.inputs[0].encoding, Encoding::Number(it) if !it.levels.is_empty())
    };
    assert!(has_levels(&codes(40), auto()));
    // The held-out rows alone say so.
    let held = fit(
        &codes(0),
        &Settings { validation: Some(nn_model::Validation::Share(0.7)), ..brief(auto()) },
    )
    .held_out
    .unwrap()
    .rows;
    let leaky = table("code,x,y", 400, 0, |i, dice| {
        let effect = if held.contains(&i) { [4.0, -4.0][i % 2] } else { 0.0 };
        format!("{},{},{}", i % 40, dice.uniform(), effect + dice.normal())
    });
    assert!(has_levels(&leaky, auto()));
    assert!(!has_levels(
        &leaky,
        Settings { validation: Some(nn_model::Validation::Share(0.7)), ..auto() }
    ));
}

#[test]
fn a_few_rows_that_the_model_fails_on_replace_its_score() {
    let rows = |count, slope: f64| {
        table("x,y", count, 0, move |_, dice| {
            let x = dice.normal();
            format!("{x},{}", slope * x + (0.3 + 3.0 * (1.0 - slope)) * dice.normal())
        })
    };
    let start = Some(train(&rows(1000, 1.0), &quick()).into());
    let further = train(&rows(60, 0.0), &Settings { start, ..auto() });
    assert!(rmse(further.description().training.held_out.as_ref().unwrap()) > 2.5);
}

#[test]
fn an_interval_follows_its_rows_own_uncertainty() {
    // The answer says nothing of it.
    let rows = |count, seed, sensors: &'static [&str]| {
        table("sensor,x,y", count, seed, move |i, dice| {
            let (sensor, x) = (sensors[i % sensors.len()], dice.uniform());
            format!("{sensor},{x},{}", x + if sensor == "old" { 1.0 } else { 0.1 } * dice.normal())
        })
    };
    let model = train(&rows(900, 0, &["old", "new", "spare"]), &quick());
    let model = Model::from_bytes(model.to_bytes().unwrap()).unwrap();
    let [(of_old, wide), (of_new, narrow)] =
        [&["old"], &["new"]].map(|it| coverage(&model, &rows(1000, 1, it)));
    assert!([of_old, of_new].iter().all(|it| (it - 0.9).abs() < 0.06), "{of_old} {of_new}");
    assert!(wide > 5.0 * narrow);
}

#[test]
fn an_interval_holds_its_answer_where_most_targets_are_0() {
    let rows = table("x,y", 600, 0, |_, dice| {
        format!(
            "{},{}",
            dice.uniform(),
            if dice.chance(0.03) { 900.0 * dice.normal().exp() } else { 0.0 }
        )
    });
    let model = train(&rows, &Settings { task: Some(nn_model::Task::Regression), ..quick() });
    let (answers, [low, high]) =
        (model.predict(&rows).unwrap(), model.intervals(&rows, 0.9).unwrap());
    assert!(
        answers
            .indexed_iter()
            .all(|(at, &it)| low[at] >= 0.0 && (low[at]..=high[at]).contains(&it))
    );
    assert!(coverage(&model, &rows).0 > 0.88);
}

#[test]
fn the_number_of_folds_can_be_set() {
    let rows = mixed(90, 0);
    let folded = |folds, settings| Settings { folds: Some(folds), ..brief(settings) };
    let trained = fit(&rows, &folded(3, plain()));
    assert_eq!(
        (trained.model.members().widths().len(), trained.held_out.unwrap().rows.len()),
        (3, 90)
    );
    assert_has(&notes(&rows, &folded(7, auto())), "each of 7 folds");
    assert_has(&refusal(&rows, &folded(1, auto())), "`folds` takes 2 to 100");
}

#[test]
fn a_sensors_curve_is_no_leak() {
    let rows = table("ohms,volts,y", 300, 0, |_, dice| {
        let heat = 40.0 + 50.0 * dice.uniform();
        format!("{},{},{heat}", (3950.0 / (heat + 273.0) - 4.0).exp(), dice.uniform())
    });
    assert_lacks(&notes(&rows, &auto()), "gives the target away");
}

#[test]
fn time_may_fall_or_repeat_and_subjects_may_be_unequal() {
    let first = |rows: &Table| scenario(&train(rows, &brief(auto()))).0.clone();
    for time in [|i| 1_700_000_000 - 61 * i, |i| 201_001 + i / 60 * 100 + i / 5 % 12] {
        let rows = table("t,x,y", 300, 0, |i, dice| {
            format!("{},{},{}", time(i), dice.normal(), dice.normal())
        });
        assert_eq!(first(&rows), Scenario::LaterRows { column: "t".into() });
    }
    let ward = table("who,x,y", 400, 0, |_, dice| {
        let who = (40.0 * dice.uniform().powi(2)) as usize;
        format!("p{who},{},{}", dice.normal(), ["ill", "well"][who % 2])
    });
    assert_eq!(first(&ward), Scenario::NewSubjects { column: "who".into() });
}

#[test]
fn inputs_that_come_three_times_are_learned() {
    let rate = |hour: usize| (hour * 7 % 5) as f64 + 0.5;
    let rows = table("hour,y", 72, 0, |i, _| format!("h{},{}", i % 24, rate(i % 24)));
    assert!(quality_on(&train(&rows, &auto()), &rows) > 0.9);
}

#[test]
fn training_further_moves_the_end_of_a_trend() {
    let level = |day: f64| 5.0 - (day - 280.0).abs() / 30.0;
    let start = Some(train(&series(0, 500, level), &quick()).into());
    let later = series(500, 400, level);
    assert!(quality_on(&train(&later, &Settings { start, ..auto() }), &later) > 0.9);
}
