//! Which columns are used, and as what.

use nn_data::{Kind, Table};
use nn_model::description::{Encoding, Unused};
use nn_model::{Model, Settings};

use crate::*;

/// `c`, which `cell` makes of the index, beside an input that explains `y`.
fn beside(rows: usize, cell: impl Fn(usize) -> String) -> Table {
    table("a,c,y", rows, 0, |i, dice| {
        let a = dice.normal();
        format!("{a},{},{}", cell(i), a + dice.normal())
    })
}

fn encoding(table: &Table, settings: Settings) -> Encoding {
    let settings = Settings { hidden: Some(Vec::new()), epochs: Some(1), ..settings };
    train(table, &settings).description().schema.inputs[1].encoding.clone()
}

fn levels(table: &Table) -> Vec<String> {
    let Encoding::Category(category) = encoding(table, plain()) else { panic!("no category") };
    category.levels.into_iter().map(|level| level.name).collect()
}

fn warnings(model: &Model, rows: &str) -> Vec<String> {
    model.evaluate(&read(rows)).unwrap().notes.iter().map(ToString::to_string).collect()
}

#[test]
fn each_column_is_typed_and_the_decision_is_told() {
    let rows = mixed(150, 0);
    let model = train(&rows, &brief(plain()));
    let kinds = Vec::from_iter(model.description().schema.inputs.iter().map(|input| input.kind()));
    use Kind::*;
    let [number, category] = [Some(Number), Some(Category)];
    assert_eq!(
        kinds,
        [number, number, number, Some(Date), Some(Boolean), category, None, category]
    );
    let said = notes(&rows, &auto());
    for line in [
        "numbers: `a`, `gappy`, `wild` (`categorical` overrides)",
        "dates: `when`",
        "booleans: `flag`",
        "categories: `colour`, `kind` (`numeric` overrides)",
        "rare categories are pooled in: `colour`",
        "left out as constant: `same`",
    ] {
        assert_has(&said, line);
    }
    assert_has(
        &refusal(&rows, &Settings { ignore: names(&["color"]), ..auto() }),
        "mean `colour`?",
    );
}

#[test]
fn identifiers_and_prose_are_left_out_unless_asked_for() {
    type Cell = fn(usize) -> String;
    let cases: [(Cell, _); 4] = [
        (|i| format!("A-{i}"), Unused::Identifier),
        (|i| (1 + i).to_string(), Unused::Identifier),
        (|i| format!("the parcel came {i} days late"), Unused::FreeText),
        (|_| "NA".into(), Unused::Constant),
    ];
    for (cell, reason) in cases {
        assert_eq!(encoding(&beside(60, cell), plain()), Encoding::Unused { reason });
    }
    let ids = beside(60, |i| i.to_string());
    let [numeric, categorical] = [names(&["c"]), names(&["c"])];
    assert!(matches!(encoding(&ids, Settings { numeric, ..plain() }), Encoding::Number(_)));
    assert!(matches!(encoding(&ids, Settings { categorical, ..plain() }), Encoding::Category(_)));
}

#[test]
fn a_column_of_years_is_kept() {
    type Effect = fn(f64) -> f64;
    let effects: [Effect; 3] = [|t| 4.0 * t, |t| 0.8 * t, |t| 4.0 * t * t];
    for (effect, header) in effects.into_iter().zip([",a,y", "n,a,y", "n,a,y"]) {
        let rows = table(header, 100, 0, |i, dice| {
            let a = dice.normal();
            format!("{},{a},{}", 1920 + i, a + effect(i as f64 / 50.0 - 1.0))
        });
        assert!(train(&rows, &brief(plain())).description().schema.inputs[0].is_used());
    }
    // A row count tracks the target only because the file was sorted.
    let sorted = |header| table(header, 100, 0, |i, dice| format!("{i},{},{i}.5", dice.normal()));
    assert_has(&notes(&sorted(",a,y"), &plain()), "left out as an identifier");
}

#[test]
fn common_names_keep_their_levels() {
    let long_tail = beside(200, |i| if i % 4 == 0 { "Paris".into() } else { format!("town{i}") });
    assert_eq!(levels(&long_tail), ["Paris"]);
    assert_eq!(levels(&beside(1800, |i| format!("store{}", i % 600))).len(), 500);
    let spelled = |names: &[&str]| levels(&beside(60, |i| names[i % names.len()].into()));
    assert_eq!(
        spelled(&["red", "Red.", "red", "blue", "N/A", "", ""]),
        ["", "blue", "N/A", "red", "Red."]
    );
    assert_eq!(spelled(&["AA", "Aa", "aa"]), ["AA", "Aa", "aa"]);
    assert_eq!(spelled(&["NA", "EU", ""]), ["", "EU", "NA"]);
}

#[test]
fn cells_that_may_not_mean_what_they_say_are_pointed_out() {
    let coded = beside(60, |i| if i % 9 == 0 { "99".into() } else { (i % 40).to_string() });
    assert_has(&notes(&coded, &auto()), "7 cells such as `99`, far from the rest");
    assert_lacks(&notes(&beside(100, |i| (i * 7 % 100).to_string()), &auto()), "far from the rest");
    let slip = table("x,y", 60, 0, |i, dice| {
        format!("{},{}", dice.normal(), if i == 7 { "dgo" } else { ["cat", "dog"][i % 2] })
    });
    assert_has(&notes(&slip, &auto()), "may be slips: `dgo`");
    let (names, numeric) = (beside(9, |i| ["p", "q"][i % 2].into()), names(&["c"]));
    assert_has(&refusal(&names, &Settings { numeric, ..auto() }), "holds no numbers");
}

#[test]
fn odd_cells_among_numbers_are_missing_and_counted() {
    let with = |odd: &'static str| {
        beside(60, move |i| if i % 30 == 4 { odd.into() } else { format!("{}.5", i % 25) })
    };
    let expected = train(&with(""), &brief(plain()));
    for (odd, said) in [
        ("NA", "missing cells are marked"),
        ("-inf", "warning: column `c` has 2 cells not finite, taken as missing (first on line 6"),
        ("1e999", "2 cells not finite"),
        ("#DIV/0!", "2 cells with a formula's error"),
        ("broken", "2 cells unlike the rest of the column"),
    ] {
        assert_has(&notes(&with(odd), &plain()), said);
        assert!(train(&with(odd), &brief(plain())) == expected, "{odd}");
    }
}

#[test]
fn a_code_does_what_a_blank_would_in_an_input_and_is_refused_in_a_target() {
    let rows = |seed, gap: &'static str| {
        table("x,y", 60, seed, |i, dice| {
            let (x, y) = (dice.normal(), dice.normal());
            if i % 10 == 3 { format!("{gap},{y}") } else { format!("{x},{y}") }
        })
    };
    let [blank, coded] = ["", "-999"].map(|gap| train(&rows(0, gap), &brief(plain())));
    let expected = blank.predict(&rows(1, "")).unwrap();
    assert_eq!(coded.predict(&rows(1, "-999.0")).unwrap(), expected);
    assert_eq!(warnings(&coded, "x,y\n-999,1\n"), [""; 0]);
    let kept = Settings { numeric: names(&["x"]), ..brief(plain()) };
    assert_ne!(train(&rows(0, "-999"), &kept).predict(&rows(1, "")).unwrap(), expected);

    let of_x = Settings::new(["x"]);
    assert_has(
        &refusal(&rows(0, "-999"), &of_x),
        "line 5, column `x`: `-999` is far from the other",
    );
    let stated = Settings { task: Some(nn_model::Task::Regression), ..of_x };
    assert_has(&notes(&rows(0, "-999"), &stated), "has `-999` far from its other values");
}

#[test]
fn every_usual_code_is_refused_in_a_target_wherever_that_is_learned_from() {
    let rows = |codes: [&'static str; 2]| {
        table("x,y", 80, 0, move |i, _| match i % 20 {
            0 => format!("{i},{}", codes[i / 20 % 2]),
            _ => format!("{i},{}.5", 2 * i),
        })
    };
    let clean = rows(["7", "8"]);
    let old = train(&clean, &brief(plain()));
    for codes in [["-999.25"; 2], ["-99.9"; 2], ["-99"; 2], ["999"; 2], ["-999", "-998"]] {
        let validation = Some(nn_model::Validation::Table(rows(codes).into()));
        for (table, settings) in [
            (&rows(codes), plain()),
            (&rows(codes), Settings { start: Some(old.clone().into()), ..plain() }),
            (&clean, Settings { validation, ..plain() }),
        ] {
            assert_has(&refusal(table, &settings), "far from the other targets");
        }
        assert_has(
            &old.evaluate(&rows(codes)).unwrap().notes[0].to_string(),
            "far from its other values",
        );
    }
}

#[test]
fn many_rare_levels_are_kept_and_scored_honestly() {
    let rows = |rows, seed| {
        table("store,x,y", rows, seed, |_, dice| {
            let (store, x) = (dice.below(200), dice.normal());
            format!("s{store},{x},{}", ((store * store) as f64).sin() + 0.3 * x)
        })
    };
    let model = train(&rows(500, 0), &Settings { hidden: Some(vec![8]), ..auto() });
    let (printed, true_one) = (held_out_quality(&model), quality_on(&model, &rows(3000, 1)));
    assert!(true_one > 0.7 && printed < true_one + 0.03, "{printed} against {true_one}");
}

#[test]
fn a_top_price_is_no_code_and_letter_case_may_be_all_that_differs() {
    let prices = beside(60, |i| ["$4.99", "$9.99", "$14.99", "$19.99", "$99.99"][i % 5].into());
    assert!(Model::train(&prices, &brief(Settings::new(["c"]))).is_ok());
    let genes = beside(60, |i| ["AaBb", "AABB", "aabb"][i % 3].into());
    assert_has(&notes(&genes, &auto()), "categories: `c`");
}

#[test]
fn eight_digits_are_dates_unless_they_are_called_numbers() {
    let rows = beside(60, |i| format!("202403{:02}", 1 + i % 28));
    assert_has(&notes(&rows, &auto()), "dates: `c`");
    assert_has(&notes(&rows, &Settings { numeric: names(&["c"]), ..auto() }), "numbers: `a`, `c`");
}

#[test]
fn doubtful_cells_get_one_warning_for_each_column_and_kind() {
    let model = train(&beside(60, |i| ["red", "blue"][i % 2].into()), &brief(plain()));
    assert_eq!(warnings(&model, "a,c,y\n3,RED,1\n0,blue,2\n"), [""; 0]);
    for (rows, expected) in [
        ("0,green,1\n0,red,1\n0,pink,1", "`c` has 2 cells with a category that training saw"),
        ("0,red,1\n0,,1", "`c` has 1 cell left blank"),
        ("90,red,1\n-90,red,1\n0,red,1", "`a` has 2 cells far outside the training range"),
        ("x,red,1\n0,red,1", "`a` has 1 cell unlike the rest"),
        (",red,1\nNA,red,1", "`a` has 2 cells missing, though none was in training"),
    ] {
        let found = warnings(&model, &format!("a,c,y\n{rows}\n"));
        assert_eq!(found.len(), 1, "{found:?}");
        assert_has(&found[0], expected);
    }
}

#[test]
fn a_gap_can_carry_the_signal() {
    let rows = table("x,y", 100, 0, |i, dice| match i % 3 {
        0 => format!(",{}", 5.0 + 0.1 * dice.normal()),
        _ => format!("{},{}", dice.normal(), 0.1 * dice.normal()),
    });
    assert!(quality_on(&train(&rows, &plain()), &rows) > 0.95);
}

#[test]
fn the_day_of_the_week_is_learned_from_dates() {
    // 2024-01-01 was a Monday, and January to March of that year have 31, 29 and 31 days.
    let rows = |first: usize, count| {
        table("day,y", count, 0, |i, dice| {
            let day = first + i;
            let starts = [0, 31, 60, 91, 121, 152];
            let month = starts.partition_point(|&start| start <= day);
            let y = 10.0 * f64::from(day % 7 >= 5) + dice.normal();
            format!("2024-{month:02}-{:02},{y}", 1 + day - starts[month - 1])
        })
    };
    let model = train(&rows(0, 140), &auto());
    assert!(quality_on(&model, &rows(140, 21)) > 0.85);
}

#[test]
fn a_row_counts_as_much_as_its_weight() {
    // At each `x`, `y` is 0 with weight 1 and 8 with weight 3, and 100 with none.
    let cells = ["1,0", "3,8", "0,100"];
    let rows = table("x,w,y", 150, 0, |i, _| format!("{},{}.0001", i / 3 % 10, cells[i % 3]));
    for recipe in [auto(), Settings { learning_rate: Some(0.005), ..plain() }] {
        let settings = Settings { weights: Some("w".into()), ..recipe };
        assert_has(&notes(&rows, &settings), "left out 50 rows of data for a weight of 0");
        let answers = train(&rows, &settings).predict(&read("x\n2\n5\n7\n")).unwrap();
        assert!(answers.iter().all(|answer| (answer - 6.0).abs() < 0.7), "{answers}");
    }
    for (weights, expected) in [
        (["1", "-1"], "line 3, column `w`: the weight is -1"),
        (["1", ""], "line 3, column `w`: the weight is missing"),
        (["0", "0"], "every weight is 0"),
        (["1e308", "1e308"], "too large"),
    ] {
        let rows = table("x,w,y", 2, 0, |i, _| format!("{i},{},{i}.5", weights[i]));
        assert_has(&refusal(&rows, &Settings { weights: Some("w".into()), ..auto() }), expected);
    }
}

#[test]
fn a_time_of_day_is_an_amount_and_no_identifier() {
    let shifts = |seed| {
        table("start,noise,y", 300, seed, |_, dice| {
            let minute = dice.below(1440);
            format!("{}:{:02},{},{minute}", minute / 60, minute % 60, dice.uniform())
        })
    };
    assert_has(&notes(&shifts(0), &plain()), "times: `start`");
    assert!(quality_on(&train(&shifts(0), &plain()), &shifts(1)) > 0.99);
}
