//! Where a cell can be read in two ways, neither reading is thrown away.

use nn_data::{Options, Table};
use nn_model::description::{Encoding, Unused};
use nn_model::{AnswerOptions, Model, Settings, Task};

use crate::*;

/// `y` is 10 times the place of `c` among `spellings`.
fn by_spelling(spellings: &[&str]) -> Table {
    table("c,x,y", 40 * spellings.len(), 0, |i, dice| {
        let place = i % spellings.len();
        format!(
            "{},{},{}",
            spellings[place],
            dice.normal(),
            10.0 * place as f64 + 0.1 * dice.normal()
        )
    })
}

/// The places that `model` answers for these cells of `c`.
fn places(model: &Model, cells: &[&str]) -> Vec<usize> {
    let rows = read(&format!("c,x\n{},0\n", cells.join(",0\n")));
    model.predict(&rows).unwrap().iter().map(|y| (y / 10.0).round() as usize).collect()
}

fn linear() -> Settings {
    Settings { hidden: Some(Vec::new()), ..auto() }
}

#[track_caller]
fn assert_told_apart(spellings: &[&str], settings: &Settings) -> Model {
    let model = train(&by_spelling(spellings), settings);
    assert_eq!(places(&model, spellings), Vec::from_iter(0..spellings.len()), "{spellings:?}");
    model
}

fn with_missing(text: &str, missing: &[&str]) -> Table {
    let options = Options { missing: names(missing), ..Options::default() };
    Table::read(Reader::new(text.as_bytes(), "data", options).unwrap()).unwrap()
}

#[test]
fn levels_that_are_spelled_differently_stay_apart() {
    let stated = Settings { categorical: names(&["c"]), ..linear() };
    for codes in [
        &["042", "42", "4.2", "4.20", "42e0"][..],
        &["7300000000000000001", "7300000000000000002", "7300000000000000003"],
    ] {
        assert_told_apart(codes, &stated);
    }
    for spellings in [
        &["NA", "", "EU", "None"][..],
        &["-", "--", "+", "++"],
        &["RrYy", "RRYY", "rryy", "Rryy"],
        &["7300000000000000001", "7300000000000000002", "7300000000000000003"],
    ] {
        assert_told_apart(spellings, &linear());
    }
}

#[test]
fn a_level_is_matched_exactly_and_else_if_just_one_is_like_it() {
    let model = assert_told_apart(&["Oslo", "mW", "MW", "07", "x"], &linear());
    assert_eq!(places(&model, &["OSLO", "7", " x "]), [0, 3, 4]);
    let notes = model.evaluate(&read("c,x,y\nmw,0,0\nOslo,0,0\n")).unwrap().notes;
    assert_has(&notes[0].to_string(), "1 cell with a category that training saw");
}

#[test]
fn classes_keep_their_spelling() {
    for classes in
        [["0310", "310", "31.0"], ["(2)", "-2", "2"], ["None", "Mild", "NA"], ["Tt", "TT", "tt"]]
    {
        let rows = table("x,y", 90, 0, |i, dice| {
            format!("{},{}", (i % 3) as f64 + 0.1 * dice.uniform(), classes[i % 3])
        });
        let model = train(&rows, &Settings { task: Some(Task::Classification), ..plain() });
        assert_eq!(model.classify(&read("x\n0\n1\n2\n")).unwrap(), classes);
    }
    let pain = table("x,y", 90, 0, |i, dice| {
        format!("{},{}", dice.normal(), ["None", "Mild", "Severe"][i % 3])
    });
    assert_eq!(
        train(&pain, &brief(plain())).description().schema.labels().unwrap(),
        ["Mild", "None", "Severe"]
    );
    assert_has(&notes(&pain, &auto()), "taken as a class: `None`");
    let cased = table("x,y", 90, 0, |i, _| format!("{},{}", i % 7, ["Tt", "TT", "tt"][i % 3]));
    assert_has(&refusal(&cased, &auto()), "may be one class");
}

#[test]
fn labels_of_which_none_is_a_class_are_refused_with_both_lists() {
    let rows = |labels: [&'static str; 2]| {
        table("x,y", 40, 0, move |i, _| format!("{},{}", i % 2, labels[i % 2]))
    };
    let model = train(&rows(["spam", "ham"]), &brief(plain()));
    let message = model.evaluate(&rows(["0", "1"])).unwrap_err().to_string();
    assert_has(&message, "labels, `0`, `1`, is one of the model's classes, `ham`, `spam`");
}

#[test]
fn wild_cells_do_not_spoil_their_column() {
    let rows = |seed, wild: &'static [&str]| {
        table("a,b,y", 400, seed, move |i, dice| {
            let (a, b) = (5.0 + dice.normal(), dice.normal());
            let y = 3.0 * a + b + 0.3 * dice.normal();
            let cell =
                wild.get(i / 50).filter(|_| i % 50 == 7).map_or(a.to_string(), |it| it.to_string());
            format!("{cell},{b},{y}")
        })
    };
    let error = |wild| (1.0 - quality_on(&train(&rows(0, wild), &linear()), &rows(1, &[]))).sqrt();
    let clean = error(&[]);
    for wild in [&["-3.4e38"; 8][..], &["-777"; 8], &["8e5", "-4e6", "2e7", "6e4", "-9e5"]] {
        assert!(error(wild) < 1.1 * clean, "{wild:?}: {} against {clean}", error(wild));
        assert_has(&notes(&rows(0, wild), &auto()), "far from the rest");
    }
}

#[test]
fn a_few_wild_cells_seldom_cost_the_smooth_fit() {
    let rows = |seed, has_wild: bool| {
        table("a,b,y", 300, seed, move |i, dice| {
            let (a, b) = (dice.uniform(), dice.uniform());
            let y = 3.0 * a * b + a + 0.05 * dice.normal();
            format!("{},{b},{y}", if has_wild && i % 60 == 7 { 7e7 } else { a })
        })
    };
    let error = |seed, has_wild| {
        (1.0 - quality_on(&train(&rows(seed, has_wild), &auto()), &rows(9, false))).sqrt()
    };
    // The short probe misses the smooth fit on some draws, so this takes the median.
    let mut ratios = [0, 1, 2, 3, 4].map(|seed| error(seed, true) / error(seed, false));
    ratios.sort_by(f64::total_cmp);
    assert!(ratios[2] < 1.1, "{ratios:?}");
}

#[test]
fn a_marked_value_can_still_be_told_from_a_blank_and_from_the_rest() {
    let rows = table("c,x,y", 300, 0, |i, dice| {
        let (cell, y) = match i % 10 {
            0 => ("999.99".into(), 20.0),
            1 => (String::new(), 10.0),
            _ => (format!("{:.2}", 5.0 + dice.uniform()), 0.0),
        };
        format!("{cell},{},{}", dice.normal(), y + 0.1 * dice.normal())
    });
    assert_eq!(places(&train(&rows, &linear()), &["5.1", "", "999.99"]), [0, 1, 2]);
}

#[test]
fn far_values_that_move_the_target_keep_their_size_and_others_earn_a_warning() {
    let rows = table("c,x,y", 300, 0, |i, dice| {
        let c = if i % 25 == 0 {
            6000.0 + 3000.0 * dice.uniform()
        } else {
            55.0 + 45.0 * dice.uniform()
        };
        format!("{c},{},{}", dice.normal(), c.sqrt())
    });
    assert_lacks(&notes(&rows, &Settings { task: Some(Task::Regression), ..auto() }), "get a mark");

    let slip = table("c,x,y", 300, 0, |i, dice| {
        let c = 5.0 + 5.0 * dice.uniform();
        format!("{},{},{c}", if i == 7 { 400.0 } else { c }, dice.normal())
    });
    assert_has(&notes(&slip, &auto()), "gets a mark");
    let notes = train(&slip, &brief(plain())).evaluate(&read("c,x,y\n5000,0,1\n")).unwrap().notes;
    assert_has(&notes[0].to_string(), "far outside the training range");
}

#[test]
fn a_stated_spelling_holds_in_every_notation_and_wherever_it_is_stated() {
    let model = train(&mixed(120, 0), &Settings { ignore: names(&["kind"]), ..brief(plain()) });
    let answers = |model: &Model, row: &str, missing: &[&str]| {
        let text = format!("a,gappy,wild,when,flag,colour\n{row}\n");
        let options = Options { missing: names(missing), ..model.input_options() };
        let (mut written, how) =
            (Vec::new(), AnswerOptions { keep: names(&["*"]), ..AnswerOptions::default() });
        model
            .answer(Reader::new(text.as_bytes(), "rows", options).unwrap(), &mut written, &how)
            .unwrap();
        String::from_utf8(written).unwrap().rsplit(',').next().unwrap().to_owned()
    };
    let (row, missing) = ("0.5,9999.0,1,1 Jan 1900,no,RED", ["9999", "1900-01-01", "red"]);
    assert_eq!(answers(&model, row, &missing), answers(&model, "0.5,,1,,no,", &[]));

    let more = with_missing(
        "a,gappy,wild,when,flag,colour,y\n0,1,1,2021-01-01,no,blue,1\n1,0,1,2021-01-02,no,blue,2\n",
        &missing,
    );
    let continued = train(&more, &Settings { start: Some(model.into()), ..brief(plain()) });
    assert_eq!(answers(&continued, row, &[]), answers(&continued, "0.5,,1,,no,", &[]));

    let grouped = with_missing("n\n\"9,999\"\n\"1,234,567\"\n", &["9999"]);
    assert_eq!(grouped.values(0, grouped.reading(0)).unwrap().missing, 1);
}

#[test]
fn far_targets_are_refused_until_they_are_called_missing_or_true() {
    let text = |odd: &dyn Fn(usize) -> Option<&'static str>| {
        let y = |i: usize| odd(i).map_or(format!("{}.5", i % 13), String::from);
        (0..200).fold("x,y\n".to_owned(), |text, i| text + &format!("{},{}\n", i % 13, y(i)))
    };
    let filled = text(&|i| (i % 10 == 4).then_some("-200"));
    assert_has(&refusal(&read(&filled), &auto()), "`-200` is far from the other targets");
    assert_has(&refusal(&read(&filled), &auto()), "missing");
    let dropped = train(&with_missing(&filled, &["-200.0"]), &brief(plain()));
    assert_eq!(dropped.description().training.rows, 180);
    // The model remembers the spelling.
    assert_eq!(dropped.evaluate(&read(&filled)).unwrap().rows, 180);

    let slips =
        read(&text(&|i| [(20, "900"), (70, "1300")].iter().find(|it| it.0 == i).map(|it| it.1)));
    assert_has(&refusal(&slips, &auto()), "22");
    assert_has(&refusal(&slips, &auto()), "72");
    let kept = train(&slips, &Settings { task: Some(Task::Regression), ..brief(plain()) });
    assert_eq!(kept.description().training.rows, 200);

    for seed in 0..20 {
        let claims = table("x,y", 500, seed, |_, dice| {
            let size = (7.0 + 2.0 * dice.normal()).exp();
            format!("{},{:.2}", dice.normal(), if dice.chance(0.6) { 0.0 } else { size })
        });
        assert!(Plan::new(&claims, &auto()).is_ok(), "a long tail, seed {seed}");
    }
}

#[test]
fn a_stated_spelling_of_missing_is_a_blank_in_training_and_after() {
    let text = |number: &str, name: &str| {
        (0..60).fold("a,c,y\n".to_owned(), |text, i| {
            let a = if i % 9 == 0 { number.into() } else { (i % 8).to_string() };
            text + &format!("{a},{},{}.5\n", ["p", "q", name][i % 3], i % 11)
        })
    };
    let blank = train(&read(&text("", "")), &brief(plain()));
    let stated = train(&with_missing(&text("9", "Unknown"), &["9", "unknown"]), &brief(plain()));
    let expected = blank.predict(&read(&text("", ""))).unwrap();
    assert_eq!(stated.predict(&read(&text("9.0", "UNKNOWN"))).unwrap(), expected);
}

#[test]
fn a_number_and_its_word_both_count() {
    let limits = table("c,x,y", 300, 0, |i, dice| {
        let (cell, y) = match i % 6 {
            0 => ("<5".into(), 0.0),
            1 => (">50".into(), 20.0),
            _ => (format!("{:.1}", 27.0 + 20.0 * dice.uniform()), 10.0),
        };
        format!("{cell},{},{}", dice.normal(), y + 0.1 * dice.normal())
    });
    assert_eq!(places(&train(&limits, &linear()), &["<5", "30.5", ">50"]), [0, 1, 2]);

    let seats = table("c,x,y", 400, 0, |_, dice| {
        let (row, letter) = (1 + dice.below(40), dice.below(3));
        format!(
            "{row}{},{},{}",
            ["A", "C", "K"][letter],
            dice.normal(),
            (row + 100 * letter) as f64 + 0.1 * dice.normal()
        )
    });
    let model = train(&seats, &linear());
    assert_eq!(places(&model, &["10A", "30A", "10C", "30K"]), [1, 3, 11, 23]);
    let notes = model.evaluate(&read("c,x,y\n10Z,0,0\n10A,0,10\n")).unwrap().notes;
    assert_has(&notes[0].to_string(), "`c (word)` has 1 cell with a category that training saw");

    let masses =
        table("c,x,y", 60, 0, |i, dice| format!("{} kg,{},{}.5", i % 30, dice.normal(), i % 30));
    let message = train(&masses, &brief(plain())).predict(&read("c,x\n3 lb,0\n")).unwrap_err();
    assert_has(&message.to_string(), "kg");
}

#[test]
fn whole_numbers_that_name_things_are_levels_too() {
    let rows = |seed| {
        table("c,x,y", 1200, seed, |_, dice| {
            let (district, x) = (dice.below(60), dice.normal());
            format!("{},{x},{}", 10_001 + district, ((district * district) as f64).sin() + 0.2 * x)
        })
    };
    assert_has(&notes(&rows(0), &auto()), "are also levels in: `c`");
    assert!(quality_on(&train(&rows(0), &linear()), &rows(1)) > 0.98);
    let ages = table("c,y", 1200, 0, |i, dice| {
        format!("{},{}", i % 60, (i % 60) as f64 / 20.0 + dice.normal())
    });
    assert_lacks(&notes(&ages, &auto()), "levels");
}

#[test]
fn a_rising_column_is_left_out_only_if_it_counts_rows() {
    let is_left_out = |first: usize, step: usize, is_sorted: bool| {
        let rows = table("n,a,y", 80, 0, |i, dice| {
            format!(
                "{},{},{}.5",
                first + step * i,
                dice.normal(),
                if is_sorted { i } else { dice.below(50) }
            )
        });
        let model = train(&rows, &brief(plain()));
        model.description().schema.inputs[0].encoding
            == Encoding::Unused { reason: Unused::Identifier }
    };
    assert!(is_left_out(0, 1, false) && is_left_out(1, 1, false) && is_left_out(1950, 1, true));
    assert!(!is_left_out(1950, 1, false) && !is_left_out(0, 7, true));
    let alone = table("n,y", 80, 0, |i, _| format!("{i},{i}.5"));
    assert!(train(&alone, &brief(plain())).description().schema.inputs[0].is_used());
}

#[test]
fn a_date_keeps_the_order_and_the_century_of_training() {
    let rows = table("c,x,y", 300, 0, |_, dice| {
        let (day, month, year) = (1 + dice.below(28), 1 + dice.below(12), 40 + dice.below(60));
        format!("{day}/{month}/{year},{},{}", dice.normal(), year as f64 + month as f64 / 12.0)
    });
    let model = train(&rows, &linear());
    let answers = |cells: &str| model.predict(&read(&format!("c,x\n{cells}")));
    assert_eq!(answers("3/4/52,0\n").unwrap(), answers("1952-04-03,0\n").unwrap());
    assert_has(&answers("3/4/52,0\n4/25/52,0\n").unwrap_err().to_string(), "line 3");
}

#[test]
fn patterns_list_columns_and_an_exact_name_wins() {
    let rows = table("raw_a,raw_b,r*,keep,y", 40, 0, |_, dice| {
        Vec::from_iter((0..5).map(|_| dice.normal().to_string())).join(",")
    });
    let used = |pattern: &str| {
        let model = train(&rows, &Settings { ignore: names(&[pattern]), ..brief(plain()) });
        Vec::from_iter(model.description().schema.used_inputs().map(|it| it.name.clone()))
    };
    assert_eq!(used("raw_*"), ["r*", "keep"]);
    assert_eq!(used("r*"), ["raw_a", "raw_b", "keep"]);
    assert_eq!(
        train(&rows, &brief(Settings::new(["raw_?"]))).description().schema.targets.len(),
        2
    );
    assert_has(&refusal(&rows, &Settings { ignore: names(&["x*"]), ..auto() }), "no column `x*`");
}

#[test]
fn a_kept_cell_comes_back_whole_and_runs_nothing() {
    let model = train(&by_spelling(&["p", "q"]), &brief(plain()));
    let rows = "id,c,x\n\"two\nlines\",p,0\n=1+2,p,0\n007,q,0\n\"a\tb\u{1b}[2J\",q,0\n";
    let rows = Reader::new(rows.as_bytes(), "rows", model.input_options()).unwrap();
    let (mut written, how) =
        (Vec::new(), AnswerOptions { keep: names(&["i*"]), ..AnswerOptions::default() });
    model.answer(rows, &mut written, &how).unwrap();
    let written = String::from_utf8(written).unwrap();
    for id in ["\n\"two\nlines\",", "\n'=1+2,", "\n007,", "\n\"a\tb\\u{1b}[2J\","] {
        assert_has(&written, id);
    }
}

#[test]
fn answers_in_parquet_are_the_predictions() {
    let rows = mixed(120, 0);
    let text = "id,a,gappy,wild,when,flag,colour\n007,0.1,,1,2021-01-01,true,red\nb,0.9,1,0,2022-05-05,no,blue\n";
    for (target, other, columns) in [
        ("y", "kind", &["id", "y", "y_low", "y_high"][..]),
        ("kind", "y", &["id", "kind", "p(high)", "p(low)", "p(mid)"]),
    ] {
        let model =
            train(&rows, &Settings { ignore: names(&[other]), ..brief(Settings::new([target])) });
        let (probabilities, interval) = (target == "kind", (target == "y").then_some(0.8));
        let keep = names(&["id"]);
        let how =
            AnswerOptions { keep, probabilities, interval, parquet: true, ..Default::default() };
        let mut file = Vec::new();
        let new = Reader::new(text.as_bytes(), "rows", model.input_options()).unwrap();
        model.answer(new, &mut file, &how).unwrap();
        let answers = Table::read(Reader::new(&file[..], "answers", Format::Csv).unwrap()).unwrap();
        assert_eq!(answers.header().names(), columns);
        assert_eq!(answers.text(0, 0), "007");
        let numbers = answers.matrix(if probabilities { 2..5 } else { 1..2 }).unwrap();
        assert_eq!(numbers, model.predict(&read(text)).unwrap());
        if probabilities {
            assert_eq!(answers.text(1, 1), model.classify(&read(text)).unwrap()[1]);
        }
    }
}
