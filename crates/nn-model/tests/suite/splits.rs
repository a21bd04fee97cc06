//! Which rows are held out, and whether their score is honest.

use std::collections::HashSet;

use nn_data::Table;
use nn_model::{Recipe, Score, Settings, Validation};

use crate::*;

fn share(share: f64, settings: Settings) -> Settings {
    Settings { validation: Some(Validation::Share(share)), ..settings }
}

#[track_caller]
fn held_rows(table: &Table, settings: &Settings) -> Vec<usize> {
    fit(table, &brief(settings.clone())).held_out.unwrap().rows
}

/// `y` is `a` plus as much noise, and `b` is whatever `extra` makes of the index and `y`.
fn noisy(name: &str, rows: usize, extra: impl Fn(usize, f64) -> String) -> Table {
    table(&format!("a,{name},y"), rows, 0, |i, dice| {
        let a = dice.normal();
        let y = a + dice.normal();
        format!("{a},{},{y}", extra(i, y))
    })
}

#[test]
fn a_file_sorted_by_label_is_split_in_proportion() {
    let sorted =
        table("x,y", 100, 0, |i, dice| format!("{},{}", dice.normal(), ["a", "b"][i / 80]));
    for seed in 0..4 {
        let held = held_rows(&sorted, &share(0.25, Settings { seed, ..plain() }));
        assert_eq!((held.len(), held.iter().filter(|&&row| row >= 80).count()), (25, 5));
    }
    // The rows of one fold follow those of another.
    let held = held_rows(&sorted, &auto());
    assert_eq!(HashSet::<&usize>::from_iter(&held).len(), 100);
    assert!(held.chunks(20).all(|fold| fold.iter().filter(|&&row| row >= 80).count() == 4));
}

#[test]
fn the_seed_decides_the_random_split() {
    let rows = noisy("b", 50, |i, _| (i % 2).to_string());
    let [one, same, other] =
        [1, 1, 2].map(|seed| held_rows(&rows, &share(0.2, Settings { seed, ..plain() })));
    assert!(one.len() == 10 && one == same && one != other);
}

#[test]
fn an_ordered_split_holds_out_the_latest_rows() {
    let day = |i: usize| 1 + i * 7 % 25;
    let rows = noisy("when", 100, |i, _| format!("2024-03-{:02}", day(i)));
    let stopped_early = Settings { optimizer: Some(nn_model::Method::Lbfgs), ..auto() };
    for recipe in [auto(), plain(), stopped_early] {
        let trained = fit(&rows, &brief(Settings { order_by: Some("when".into()), ..recipe }));
        let latest = Vec::from_iter((0..100).filter(|&i| day(i) > 20));
        assert_eq!(trained.held_out.unwrap().rows, latest);
        // `auto` goes on to learn from them, since they are most like what is to come.
        let training = &trained.model.description().training;
        assert_eq!(training.rows, if training.recipe == Recipe::Auto { 100 } else { 80 });
    }
    let gap = noisy("when", 30, |i, _| if i == 3 { String::new() } else { i.to_string() });
    let ordered = Settings { order_by: Some("when".into()), ..auto() };
    assert_has(&refusal(&gap, &ordered), "line 5, column `when`");
}

#[test]
fn a_grouped_split_keeps_each_group_on_one_side() {
    // Every subject is measured on the same days, so all inputs repeat between the groups.
    let repeated = table("subject,day,y", 120, 0, |i, dice| {
        format!("s{},{},{}", i / 10, i % 10, dice.normal())
    });
    let grouped = Settings { group_by: Some("subject".into()), ..auto() };
    for rows in [repeated, noisy("subject", 120, |i, _| (i / 10).to_string())] {
        for (asked, expected) in [(0.25, 3), (0.01, 3)] {
            let held = held_rows(&rows, &share(asked, grouped.clone()));
            let groups = HashSet::<usize>::from_iter(held.iter().map(|row| row / 10));
            assert_eq!((groups.len(), held.len()), (expected, 10 * expected));
        }
        assert_lacks(&notes(&rows, &grouped), "hint");
    }
}

#[test]
fn a_grouped_score_does_not_reward_knowing_the_group() {
    // The inputs tell the subject, and only the subject tells `y`.
    let mut subject = [0.0; 4];
    let rows = table("subject,a,b,c,y", 240, 0, |i, dice| {
        if i % 8 == 0 {
            subject = [(); 4].map(|()| dice.normal());
        }
        let [a, b, c, y] = subject.map(|value| value + 0.01 * dice.normal());
        format!("{},{a},{b},{c},{y}", i / 8)
    });
    let model = train(&rows, &Settings { group_by: Some("subject".into()), ..auto() });
    assert!(held_out_quality(&model) < 0.2, "{}", held_out_quality(&model));
    assert!(!model.description().schema.inputs[0].is_used());
}

#[test]
fn a_validation_table_is_scored_and_never_trained_on() {
    let rows = |count, seed| {
        table("x,y", count, seed, |_, dice| {
            let x = dice.normal();
            format!("{x},{}", x + dice.normal())
        })
    };
    for recipe in [auto(), plain()] {
        let validation = Some(Validation::Table(rows(30, 1).into()));
        let settings = brief(Settings { validation, ..recipe });
        assert_lacks(&notes(&rows(70, 0), &settings), "warning");
        let model = train(&rows(70, 0), &settings);
        let training = &model.description().training;
        assert_eq!((training.rows, training.held_out.as_ref().unwrap().rows), (70, 30));
        assert!((held_out_quality(&model) - quality_on(&model, &rows(30, 1))).abs() < 1e-5);
    }
    let copied = Settings { validation: Some(Validation::Table(rows(30, 0).into())), ..auto() };
    assert_has(
        &notes(&rows(70, 0), &copied),
        "warning: 30 rows of data have the inputs of a training",
    );
}

#[test]
fn repeated_rows_with_random_labels_score_no_better_than_guessing() {
    for copies in [2, 6] {
        let mut line = String::new();
        let rows = table("a,b,c,d,y", 100 * copies, 0, |i, dice| {
            if i % copies == 0 {
                let [a, b, c, d] = [(); 4].map(|()| dice.normal());
                line = format!("{a},{b},{c},{d},{}", ["p", "q"][dice.below(2)]);
            }
            line.clone()
        });
        let held = held_rows(&rows, &share(0.3, plain()));
        assert!(held.chunks(copies).all(|rows| rows[0] / copies == rows[copies - 1] / copies));
        if copies == 2 {
            // Guessing gets 0.5 with a deviation of 0.05.
            assert!(held_out_quality(&train(&rows, &auto())) < 0.65);
        }
    }
}

#[test]
fn copies_under_new_serial_numbers_share_a_fold() {
    let mut line = String::new();
    let rows = table("account,a,b,y", 200, 0, |i, dice| {
        if i % 2 == 0 {
            line = format!("{},{},{}", dice.normal(), dice.normal(), dice.normal());
        }
        format!("{},{line}", 1000 + i * 77 % 200)
    });
    assert_has(&notes(&rows, &auto()), "100 rows that repeat an earlier one");
    assert!(
        held_rows(&rows, &share(0.3, plain())).chunks(2).all(|pair| pair[0] / 2 == pair[1] / 2)
    );
    assert_lacks(&notes(&mixed(300, 0), &auto()), "kept together");
}

#[test]
fn each_of_a_few_numbers_may_have_its_own_effect() {
    let rows = table("hour,y", 192, 0, |i, dice| {
        let hour = i % 24;
        format!("{hour},{}", (hour * hour * 7 % 23) as f64 + dice.normal())
    });
    assert!(quality_on(&train(&rows, &auto()), &rows) > 0.85);
}

#[test]
fn a_table_of_a_few_categories_is_learned_and_scored() {
    for levels in [2, 12] {
        let rows = table("region,name,y", 240, 0, |i, dice| {
            let region = i % levels;
            format!("r{region},n{region},{}", region as f64 + 0.1 * dice.normal())
        });
        assert_has(&notes(&rows, &auto()), &format!("only {levels} combinations"));
        let model = train(&rows, &auto());
        assert!(held_out_quality(&model) > 0.9 && quality_on(&model, &rows) > 0.9);
    }
}

#[test]
fn unrelated_targets_score_no_better_than_the_baseline() {
    for is_classes in [false, true] {
        let rows = table("a,b,c,d,e,f,g,y", 150, 2, |_, dice| {
            let inputs = String::from_iter((0..6).map(|_| format!("{},", dice.normal())));
            let y = if is_classes { dice.below(3) as f64 } else { dice.normal() };
            format!("{inputs}g{},{y}", dice.below(20))
        });
        let ratio = match fit(&rows, &auto()).held_out.unwrap().evaluation.score {
            Score::Numbers { rmse, baseline_rmse, .. } => rmse / baseline_rmse,
            Score::Classes { log_loss, baseline_log_loss, .. } => log_loss / baseline_log_loss,
        };
        assert!((0.96..1.05).contains(&ratio), "{ratio}");
    }
}

#[test]
fn a_column_that_gives_the_target_away_is_named() {
    type Leak = fn(bool, f64) -> String;
    let leaks: [Leak; 4] = [
        |is_rare, _| ["open", "closed"][usize::from(is_rare)].into(),
        |is_rare, noise| if is_rare { noise.to_string() } else { String::new() },
        |is_rare, noise| {
            if is_rare {
                ""
            } else if noise > 0.0 {
                "up"
            } else {
                "down"
            }
            .into()
        },
        |is_rare, noise| (noise + 2.0 * f64::from(is_rare)).to_string(),
    ];
    let mut tables = Vec::from_iter(leaks.map(|leak| {
        table("a,later,y", 400, 0, |i, dice| {
            let is_rare = i % 37 == 0;
            format!("{},{},{is_rare}", dice.normal(), leak(is_rare, dice.uniform()))
        })
    }));
    tables.extend([30, 400].map(|rows| noisy("later", rows, |_, y| y.exp().to_string())));
    tables.push(table("a,later,y", 100, 0, |i, dice| match i % 2 {
        0 => format!("{},,0", dice.normal()),
        _ => format!("{},{},{}", dice.normal(), dice.normal(), 5.0 + dice.uniform()),
    }));
    for rows in &tables {
        let said = notes(rows, &auto());
        assert_has(&said, "warning: check the column `later`");
        assert_has(&said, "`ignore`");
        assert_lacks(&said, "column `a`");
    }
    let second = table("a,later,y,z", 100, 0, |_, dice| {
        let z = dice.normal();
        format!("{},{},{},{z}", dice.normal(), 2.0 * z, dice.normal())
    });
    assert_has(&notes(&second, &Settings::new(["y", "z"])), "check the column `later`");
    assert_lacks(&notes(&mixed(300, 0), &auto()), "gives the target away");
}

#[test]
fn intervals_cover_their_share_of_new_rows() {
    // The noise grows with the answer, fivefold from end to end.
    let rows = |count, seed| {
        table("x,y", count, seed, |_, dice| {
            let x = dice.uniform();
            format!("{x},{}", 10.0 * x + (1.5 + x) * dice.normal())
        })
    };
    let (model, new) =
        (train(&rows(1600, 0), &Settings { epochs: Some(6), ..auto() }), rows(4000, 1));
    let (answers, truth) = (model.predict(&new).unwrap(), new.numbers(1).unwrap());
    for level in [0.5, 0.9] {
        let interval = model.interval(level).unwrap();
        for is_high in [false, true] {
            let half =
                answers.iter().zip(&*truth).filter(|(answer, _)| (**answer > 0.0) == is_high);
            let covered = half.clone().filter(|&(&answer, truth)| {
                let [low, high] = interval.around(0, answer);
                (low..=high).contains(truth)
            });
            let share = covered.count() as f64 / half.count() as f64;
            assert!((share - level).abs() < 0.05, "{share} for {level}");
        }
    }
    for level in [0.0, 0.9999, 90.0, f64::NAN] {
        assert_has(&model.interval(level).unwrap_err().to_string(), "`interval` takes a share");
    }
    let unscored = train(&rows(50, 0), &brief(plain()));
    assert_has(&unscored.interval(0.9).unwrap_err().to_string(), "`validation`");
}
