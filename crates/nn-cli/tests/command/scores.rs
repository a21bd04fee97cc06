//! What the summary and the report say of scores.

use super::*;

/// From 0 to 1, with no pattern that a model would find.
fn scatter(index: usize) -> f64 {
    ((index * index) as f64 * 0.618_033_988_7).fract()
}

#[test]
fn later_rows_and_new_subjects_are_scored_beside_the_shuffled_ones() {
    let folder = Folder::with(&table("month,shop,y", 600, |i| {
        let (month, shop) = (i / 25, i % 25);
        format!(
            "{}-{:02}-01,s{shop},{}",
            2020 + month / 12,
            1 + month % 12,
            (shop + month) as f64 + scatter(i)
        )
    }));
    let summary = folder.train("--epochs 3 --report page.html").out;
    for said in [summary, folder.ok("inspect m.nn").out] {
        for expected in
            ["held-out score", "later rows", "a cut in `month`", "new subjects", "a new `shop`"]
        {
            assert_has(&said, expected);
        }
    }
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert!(page.contains("a cut in month") && !page.to_lowercase().contains("weekday"));
    let scenarios = folder.json("train data.csv --target y -o m.nn --epochs 3")["scenarios"].take();
    assert_eq!([&scenarios[0]["scenario"], &scenarios[1]["column"]], ["later_rows", "shop"]);
    assert!(number(&scenarios[1]["score"]["rmse"]) > 5.0);
}

#[test]
fn a_rare_event_leads_with_ranking() {
    let folder = Folder::with(&table("x,y", 1000, |i| {
        format!("{},{}", i * 7 % 1000, u8::from(scatter(i) < (i * 7 % 1000) as f64 / 1e4))
    }));
    let summary = folder.train("--epochs 5").out;
    let at = |words| summary.find(words).unwrap_or_else(|| panic!("{words} is not in {summary}"));
    assert!([at("(AUC)"), at("(recall)"), at("precision"), at("right, against")].is_sorted());
}

#[test]
fn with_weights_the_error_and_the_share_explained_agree() {
    let folder = Folder::with(&table("x,w,y", 100, |i| {
        format!("{},{},{}", i * 7 % 100, 1 + i * 7 % 100, (i * 7 % 100) as f64 + 40.0 * scatter(i))
    }));
    let score =
        folder.json("train data.csv --target y --weights w -o m.nn --epochs 20")["validation"]
            .take();
    let left = (number(&score["rmse"]) / number(&score["baseline_rmse"])).powi(2);
    assert!((number(&score["r2"]) + left - 1.0).abs() < 1e-9);
}

#[test]
fn a_useless_target_among_several_is_named_and_blanks_are_drawn() {
    let folder = Folder::with(&table("x,p,q", 200, |i| {
        format!(
            "{i},{},{}",
            if i % 5 == 0 { String::new() } else { (i % 100).to_string() },
            scatter(i) - 0.5
        )
    }));
    let said = folder
        .ok("train data.csv --target p --target q -o m.nn --report page.html --epochs 60")
        .out;
    assert_has(&said, "it is no better than guessing for `q`");
    assert!(!String::from_utf8(folder.read("page.html")).unwrap().contains("NaN"));
    folder.write("blank.csv", "x,p,q\n1,,0.1\n2,,0.3\n");
    assert_eq!(
        folder.json("evaluate m.nn blank.csv --report page.html")["targets"][0]["name"],
        "q"
    );
}

#[test]
fn losses_take_their_numbers_and_name_their_measures() {
    let folder = Folder::with(&table("x,years,y", 100, |i| {
        format!("{},{},{}", i % 10, 1 + i % 3, (i % 10) * (1 + i % 3))
    }));
    for (flags, expected) in [
        ("--loss quantile:0.9", "for an aim of 90%"),
        ("--loss Tweedie:1.2", "Tweedie deviance"),
        ("--exposure years", "Poisson deviance"),
        ("--exposure years --recipe plain --folds 3", "each of 3 folds"),
    ] {
        assert_has(&folder.train(&format!("--epochs 5 {flags}")).out, expected);
    }
    for (flags, expected) in [
        ("--loss quantile:9", "between 0 and 1"),
        ("--loss gamma", "poisson"),
        ("--recipe plain --folds 3 --checkpoint c.ckpt", "--folds or --checkpoint"),
    ] {
        folder.refuses(&format!("train data.csv --target y {flags}"), 2, expected);
    }
}

#[test]
fn odd_cells_in_many_columns_get_one_warning() {
    let header = String::from_iter((0..40).map(|column| format!("x{column},"))) + "y";
    let cells = |size: f64| {
        move |i: usize| {
            Vec::from_iter((0..41).map(|k| (size * scatter(41 * i + k)).to_string())).join(",")
        }
    };
    let folder = Folder::with(&table(&header, 19, cells(1.0)));
    folder.plain("--epochs 1");
    folder.write("far.csv", &table(&header, 19, cells(9.0)));
    let said = folder.ok("predict m.nn far.csv").err;
    assert_eq!(said.matches("warning").count(), 1, "{said}");
    assert_has(&said, "40 columns have");
}
