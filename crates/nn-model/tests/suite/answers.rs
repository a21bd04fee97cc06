//! Answers that are possible: domains, links, losses, exposures, several labels and blank targets.

use nn_core::Loss;
use nn_model::description::{Domain, Encoding, Link, Number};
use nn_model::{Method, TargetScore, Task, Validation};

use super::*;

impl Dice {
    fn poisson(&mut self, mean: f64) -> usize {
        let mut waited = 0.0;
        (0..)
            .take_while(|_| {
                waited -= (1.0 - self.0.random::<f64>()).ln();
                waited < mean
            })
            .count()
    }
}

fn under(loss: Loss) -> Settings {
    Settings { loss: Some(loss), ..auto() }
}

fn errors(model: &Model, table: &Table) -> Vec<TargetScore> {
    let Score::Numbers { targets, .. } = model.evaluate(table).unwrap().score else { panic!() };
    targets
}

fn total(table: &Table, column: usize) -> f64 {
    table.numbers(column).unwrap().iter().sum()
}

#[test]
fn amounts_and_their_intervals_are_never_negative_and_add_up() {
    let rows = table("a,b,y", 400, 0, |_, dice| {
        let (a, b) = (dice.uniform(), dice.uniform());
        format!("{a},{b},{}", (40.0 * (a + b) + 8.0 * dice.normal()).max(0.0))
    });
    let (model, far) = (train(&rows, &auto()), read("a,b\n-1,-1\n-5,-9\n"));
    assert_has(&notes(&rows, &auto()), "never answered below 0: `y` (`loss: squared` overrides)");
    for rows in [&rows, &far] {
        let (answers, [low, high]) =
            (model.predict(rows).unwrap(), model.intervals(rows, 0.9).unwrap());
        assert!(
            answers
                .indexed_iter()
                .all(|(at, &it)| 0.0 <= low[at] && low[at] <= it && it <= high[at])
        );
    }
    assert!((model.predict(&rows).unwrap().sum() / total(&rows, 2) - 1.0).abs() < 0.03);
    let line = Settings { hidden: Some(Vec::new()), ..under(Loss::Squared) };
    assert!(train(&rows, &line).predict(&far).unwrap()[[1, 0]] < -100.0);
}

#[test]
fn shares_stay_from_0_to_1() {
    let rows = table("x,y", 300, 0, |_, dice| {
        let x = dice.uniform();
        format!("{x},{}", 1.0 / (1.0 + (-4.0 * x - 0.5 * dice.normal()).exp()))
    });
    let (model, far) = (train(&rows, &auto()), read("x\n-30\n-1\n1\n30\n"));
    let [low, high] = model.intervals(&far, 0.9).unwrap();
    assert!(low.iter().chain(&high).all(|it| (0.0..=1.0).contains(it)), "{low} {high}");
    assert!(model.description().training.runs.iter().any(|run| run.loss == "binary-cross-entropy"));
}

#[test]
fn a_target_that_happens_to_be_positive_follows_its_trend() {
    let summer = table("height,y", 200, 0, |_, dice| {
        let height = 1000.0 * (1.0 + dice.uniform());
        format!("{height},{}", 28.0 - 0.0065 * height + 0.5 * dice.normal())
    });
    assert_has(&notes(&summer, &auto()), "free to follow its trend below 0");
    assert!(train(&summer, &auto()).predict(&read("height\n8000\n")).unwrap()[[0, 0]] < -10.0);
}

#[test]
fn negative_rows_that_come_later_lift_the_floor() {
    let line = |shift: f64| table("x,y", 60, 0, move |i, _| format!("{i},{}", i as f64 + shift));
    let domain = |model: &Model| model.description().schema.targets[0].domain;
    let first = train(&line(0.0), &brief(plain()));
    assert_eq!(domain(&first), Domain::Amount);
    let further = Settings { start: Some(first.into()), ..brief(plain()) };
    assert_eq!(domain(&train(&line(-30.0), &further)), Domain::Any);
    let validation = Some(Validation::Table(line(-30.0).into()));
    assert_eq!(domain(&train(&line(0.0), &Settings { validation, ..brief(plain()) })), Domain::Any);
}

#[test]
fn held_out_rows_give_a_multiplicative_law_to_logarithmic_links() {
    let rows = table("a,b,c,y", 600, 0, |_, dice| {
        let [a, b, c] = [(); 3].map(|()| dice.uniform());
        format!("{a},{b},{c},{}", dice.poisson((1.0 + 1.5 * a + b - c).exp()))
    });
    let model = train(&rows, &Settings { learning_rate: Some(0.02), ..auto() });
    let members = model.description().links.iter().zip(&model.description().weights);
    assert!(members.filter(|it| *it.0 != Link::Identity).map(|it| it.1).sum::<f64>() > 0.5);
    assert_eq!(Model::from_bytes(model.to_bytes().unwrap()).unwrap(), model);
    let further = train(&rows, &Settings { start: Some(model.clone().into()), ..brief(auto()) });
    assert!((quality_on(&further, &rows) - quality_on(&model, &rows)).abs() < 0.02);
    // The curve turns straight past the greatest target.
    assert!(model.predict(&read("a,b,c\n100,100,-100\n")).unwrap()[[0, 0]] < 1e6);
}

#[test]
fn deviances_find_the_law_of_counts_and_of_claims() {
    let rows = table("x,y", 3000, 0, |_, dice| {
        let x = dice.uniform();
        format!("{x},{}", dice.poisson((0.5 + 1.2 * x).exp()))
    });
    for loss in [Loss::Poisson, Loss::Tweedie { power: 1.3 }] {
        let model = train(&rows, &Settings { hidden: Some(Vec::new()), ..under(loss) });
        let answers = model.predict(&read("x\n-0.8\n0.8\n")).unwrap();
        for (answer, x) in answers.iter().zip([-0.8_f64, 0.8]) {
            assert!((answer / (0.5 + 1.2 * x).exp() - 1.0).abs() < 0.08, "{loss}: {answers}");
        }
        let [own, guess] = errors(&model, &rows)[0].error_and_baseline();
        assert!(own < 0.65 * guess, "{loss}: {own} against {guess}");
        assert_eq!(Model::from_bytes(model.to_bytes().unwrap()).unwrap().description().loss, loss);
    }
    let said = refusal(&read("x,y\n1,2\n2,-3\n3,4\n"), &under(Loss::Poisson));
    assert_has(&said, "line 3, column `y`: `loss: poisson` takes no negative target");
    assert_has(&refusal(&read("x,y\n1,a\n2,b\n"), &under(Loss::Poisson)), "a target of numbers");
}

#[test]
fn a_quantile_has_its_share_of_new_rows_below_it() {
    let rows = |seed| {
        table("x,y", 1500, seed, |_, dice| {
            let x = dice.uniform();
            format!("{x},{}", 3.0 * x + (1.2 + x) * dice.normal())
        })
    };
    let model =
        train(&rows(0), &Settings { epochs: Some(10), ..under(Loss::Quantile { level: 0.9 }) });
    assert!((errors(&model, &rows(1))[0].share_below.unwrap() - 0.9).abs() < 0.03);
    // The normal distribution's is 1.28 deviations up.
    let answer = model.predict(&read("x\n0.5\n")).unwrap()[[0, 0]];
    assert!((answer - (1.5 + 1.28 * 1.7)).abs() < 0.4, "{answer}");
    assert_has(&refusal(&rows(0), &under(Loss::Quantile { level: 90.0 })), "between 0 and 1");
}

#[test]
fn answers_are_proportional_to_the_exposure() {
    let rows = table("x,years,y", 1000, 0, |i, dice| {
        let (x, years) = (dice.uniform(), if i == 3 { 0.0 } else { 3.1 + 3.0 * dice.uniform() });
        format!("{x},{years},{}", dice.poisson(years * x.exp()))
    });
    let settings = Settings { exposure: Some("years".into()), epochs: Some(20), ..auto() };
    assert_has(&notes(&rows, &settings), "left out 1 row of data for an exposure of 0");
    let model = train(&rows, &settings);
    let answers = model.predict(&read("x,years\n0.5,1\n0.5,40\n0.5,0\n")).unwrap();
    assert!((answers[[0, 0]] / 0.5_f64.exp() - 1.0).abs() < 0.08, "{answers}");
    assert_eq!([answers[[1, 0]], answers[[2, 0]]], [40.0 * answers[[0, 0]], 0.0]);
    assert!((model.predict(&rows).unwrap().sum() / total(&rows, 2) - 1.0).abs() < 0.01);
    assert_has(
        &refusal(&read("x,years,y\n1,1,0\n2,,1\n"), &settings),
        "line 3, column `years`: the exposure",
    );
}

#[test]
fn a_law_across_decades_keeps_its_small_answers() {
    let rows = |seed| {
        table("mass,radius,y", 150, seed, |_, dice| {
            let (mass, radius) = (10_f64.powf(2.0 * dice.uniform()), 10_f64.powf(dice.uniform()));
            format!("{mass},{radius},{}", mass / radius.powi(3) * (1.0 + 0.1 * radius.ln().sin()))
        })
    };
    let (model, new) = (train(&rows(0), &auto()), rows(1));
    assert!(matches!(
        model.description().schema.inputs[0].encoding,
        Encoding::Number(Number { logarithmic: true, .. })
    ));
    let (answers, truth) = (model.predict(&new).unwrap(), new.numbers(2).unwrap());
    let close =
        answers.iter().zip(&*truth).filter(|(answer, y)| (*answer / *y - 1.0).abs() < 0.005);
    assert!(close.count() > 140);
    assert!(model.predict(&read("mass,radius\n0,1\n-1,1\n")).unwrap().iter().all(|&it| it < 0.01));
}

#[test]
fn a_steep_law_in_many_inputs_is_not_taken_to_run_away() {
    let rows = table("a,b,c,d,y", 300, 0, |_, dice| {
        let [a, b, c, d] = [(); 4].map(|()| 10_f64.powf(dice.uniform()));
        format!("{a},{b},{c},{d},{}", a * a * c / b.powi(4) * (1.0 + (d / a).sqrt()))
    });
    assert_eq!(train(&rows, &auto()).description().training.runs[0].name, "smooth");
}

#[test]
fn the_inputs_decide_whether_whole_numbers_are_classes() {
    let task = |rows: &Table| train(rows, &brief(plain())).description().schema.task();
    let coded = |centre: fn(usize) -> [f64; 3]| {
        table("a,b,c,y", 300, 0, move |_, dice| {
            let code = dice.below(6);
            let [a, b, c] = centre(code).map(|it| it + dice.normal());
            format!("{a},{b},{c},{}", 3 * code + 2)
        })
    };
    let corners =
        |code: usize| [0, 1, 2].map(|axis| f64::from(axis == code % 3) * [3.0, -3.0][code / 3]);
    assert_eq!(task(&coded(corners)), Task::Classification);
    assert_eq!(task(&coded(|code| [code as f64, 0.0, 0.0])), Task::Regression);
    assert_eq!(task(&coded(|code| [0.0, 3.0 * f64::from(code > 0), 0.0])), Task::Regression);
    assert_eq!(task(&coded(|_| [0.0; 3])), Task::Regression);
    // Here each value has inputs of its own, and neighbours differ in whether `a` is even.
    let lattice =
        table("a,b,y", 200, 0, |i, _| format!("{},{},{}", i % 7, i % 11, i % 7 + 2 * (i % 11)));
    assert_eq!(task(&lattice), Task::Regression);
}

#[test]
fn several_yes_or_no_targets_get_probabilities() {
    let chances = |x: f64| [0.5 + 0.45 * x, 0.1 * (1.0 - x)];
    let rows = table("x,p,q", 2000, 0, |i, dice| {
        let x = dice.uniform();
        let [p, q] = chances(x).map(|it| dice.chance(it));
        format!(
            "{x},{},{}",
            ["no", "yes"][usize::from(p)],
            if i % 9 == 0 { String::new() } else { u8::from(q).to_string() }
        )
    });
    for task in [None, Some(Task::Classification)] {
        let model = train(&rows, &Settings { task, epochs: Some(8), ..Settings::new(["p", "q"]) });
        let answers = model.predict(&read("x\n-0.5\n50\n")).unwrap();
        assert!(answers.iter().all(|it| (0.0..=1.0).contains(it)));
        assert!(
            answers.iter().zip(chances(-0.5)).all(|(answer, it)| (answer - it).abs() < 0.06),
            "{answers}"
        );
        assert!(errors(&model, &rows)[0].auc.unwrap() > 0.75);
    }
}

#[test]
fn one_hot_targets_add_up_to_1_and_get_an_accuracy() {
    let rows = table("x,p,q,r", 150, 0, |i, dice| {
        format!("{},{}", (i % 3) as f64 + 0.2 * dice.normal(), ["1,0,0", "0,1,0", "0,0,1"][i % 3])
    });
    let model = train(&rows, &Settings::new(["p", "q", "r"]));
    assert!(
        model.predict(&rows).unwrap().rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-9)
    );
    let Score::Numbers { accuracy, baseline_accuracy, .. } = model.evaluate(&rows).unwrap().score
    else {
        panic!()
    };
    assert!(accuracy.unwrap() > 0.95 && baseline_accuracy == Some(1.0 / 3.0));
}

#[test]
fn a_blank_target_does_not_cost_the_others() {
    let rows = |blanks: bool| {
        table("x,p,q", 120, 0, move |i, dice| {
            let x = dice.uniform();
            let mut cells = [(2.0 * x).sin(), x * x - x].map(|it| it.to_string());
            if blanks {
                cells[i % 2].clear();
            }
            format!("{x},{}", cells.join(","))
        })
    };
    let adam = Method::Descent(nn_core::Optimizer::ADAM);
    for (optimizer, most) in
        [(adam, 0.05), (Method::LevenbergMarquardt, 0.002), (Method::Lbfgs, 0.01)]
    {
        let model = train(
            &rows(true),
            &Settings { optimizer: Some(optimizer), ..Settings::new(["p", "q"]) },
        );
        assert_eq!(model.description().training.rows, 120);
        for table in [rows(true), rows(false)] {
            assert!(errors(&model, &table).iter().all(|it| it.rmse < most), "{optimizer}");
        }
        assert!(
            model.intervals(&rows(true), 0.8).unwrap().iter().flatten().all(|it| it.is_finite())
        );
    }
    assert_has(&refusal(&read("x,p,q\n1,1.5,\n2,2,\n"), &Settings::new(["p", "q"])), "`q`");
}

#[test]
fn a_smooth_fit_to_few_noisy_rows_does_not_run_away() {
    let rows = |count, seed| {
        table("a,b,c,y", count, seed, |_, dice| {
            let [a, b, c] = [(); 3].map(|()| dice.normal());
            format!("{a},{b},{c},{}", 2.0 * a + (2.0 * b).sin() + b * c + 0.3 * dice.normal())
        })
    };
    let new = rows(1000, 99);
    for seed in 0..6 {
        let by_adam =
            Settings { optimizer: Some(Method::Descent(nn_core::Optimizer::ADAM)), ..auto() };
        let [own, blend] =
            [auto(), by_adam].map(|it| errors(&train(&rows(60, seed), &it), &new)[0].rmse);
        assert!(own < 1.15 * blend, "seed {seed}: {own} against {blend}");
    }
}

#[test]
fn a_small_but_sure_lead_wins_the_smooth_fit() {
    let rows = table("a,b,y", 1200, 0, |_, dice| {
        let (a, b) = (dice.uniform(), dice.uniform());
        format!("{a},{b},{}", (3.0 * a).sin() * (1.0 + b) + b * b + 0.15 * dice.normal())
    });
    assert_eq!(train(&rows, &auto()).description().training.runs[0].name, "smooth");
}

#[test]
fn prices_small_counts_and_percentages_have_their_ends() {
    type Case = (fn(f64) -> f64, Domain);
    let cases: [Case; 5] = [
        (|x| 20_000.0 * (0.4 * x).exp(), Domain::Amount),
        (|x| (6.0 + 2.0 * x).round(), Domain::Amount),
        (|x| 100.0 / (1.0 + (-3.0 - 4.0 * x).exp()), Domain::Percentage),
        (|x| 50.0 + 50.0 * x, Domain::Amount),
        (|x| 24.0 + 8.0 * x, Domain::Any),
    ];
    for (law, domain) in cases {
        let rows = table("x,y", 200, 0, |i, _| format!("{i},{}", law(i as f64 / 100.0 - 1.0)));
        assert_eq!(train(&rows, &brief(plain())).description().schema.targets[0].domain, domain);
    }
}

#[test]
fn a_count_that_a_level_nearly_decides_stays_a_count() {
    let rows = table("home,y", 600, 0, |i, dice| {
        format!(
            "k{},{}",
            i % 5,
            (1.0 + (i % 5) as f64 + 0.3 * dice.normal()).round().clamp(1.0, 5.0)
        )
    });
    assert_eq!(train(&rows, &brief(plain())).description().schema.task(), Task::Regression);
}

#[test]
fn a_linked_model_keeps_the_digits_of_any_size_and_refuses_what_it_cannot_reach() {
    for size in [1e-60, 1e150] {
        let rows = table("x,y", 20, 0, |i, _| format!("{i},{:e}", size * (1 + i) as f64));
        let (model, mut text) = (train(&rows, &brief(under(Loss::Poisson))), Vec::new());
        let new = Reader::new(&b"x\n9\n"[..], "new", Format::Csv).unwrap();
        model.answer(new, &mut text, &Default::default()).unwrap();
        let answer: f64 = String::from_utf8(text).unwrap()[2..].trim().parse().unwrap();
        assert!((5.0..20.0).contains(&(answer / size)), "{answer}");
        let further = Settings { start: Some(model.into()), ..auto() };
        assert_has(
            &refusal(&read("x,y\n1,1\n2,-1\n"), &further),
            "line 3, column `y`: the model learned",
        );
    }
}
