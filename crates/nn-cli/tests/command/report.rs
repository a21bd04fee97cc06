//! `--report`.

use std::collections::BTreeSet;

use crate::{Folder, assert_has, number, plane, table};

const QUICK: &str = "--recipe plain --hidden 8 --epochs 30 --learning-rate 0.03";

impl Folder {
    /// Trains on `data.csv`, and gives the report.
    #[track_caller]
    fn report(&self, flags: &str) -> String {
        self.train(&format!("--report r.html {flags}"));
        self.page()
    }

    /// What follows the style sheet in `r.html`, in which no number may have gone astray.
    #[track_caller]
    fn page(&self) -> String {
        let html = String::from_utf8(self.read("r.html")).unwrap();
        let body = html.split_once("</style>").unwrap().1;
        let mut words = body.split(|c: char| !c.is_alphabetic());
        assert_eq!(words.find(|word| ["NaN", "inf"].contains(word)), None);
        body.into()
    }
}

/// The text of each `tag`, in order.
fn texts<'a>(html: &'a str, tag: &str) -> Vec<&'a str> {
    let elements = html.split('<').filter_map(|part| part.split_once('>'));
    elements.filter(|(head, _)| head.split(' ').next() == Some(tag)).map(|it| it.1.trim()).collect()
}

fn after<'a>(html: &'a str, heading: &str) -> &'a str {
    html.split_once(heading).unwrap_or_else(|| panic!("there is no {heading:?}")).1
}

#[test]
fn a_regression_shows_its_score_its_inputs_and_its_worst_line() {
    let folder = Folder::with(&table("idle,a,b,y", 200, |i| {
        let y = if i == 120 { 90 } else { i % 7 + 2 * (i % 11) };
        format!("{},{},{},{y}", i % 13, i % 7, i % 11)
    }));
    let page = folder.report("--epochs 20");
    let sections = [
        "How close the answers are",
        "Which inputs matter",
        "How the answer moves",
        "The worst-predicted rows",
        "Training",
        "Columns",
    ];
    assert_eq!(texts(&page, "h2"), sections);
    assert_has(&page, "200 held-out rows of data.csv");
    assert_has(&page, "kept: epoch");
    assert_eq!(texts(after(&page, sections[1]), "div").iter().find(|it| it.len() == 1), Some(&"b"));
    assert_eq!(texts(after(&page, sections[3]), "td")[..2], ["122", "90.0"]);

    let scored = folder.json("evaluate m.nn data.csv --report r.html");
    let page = folder.page();
    assert_has(&page, "Scored on 200 rows of data.csv.");
    let guessing = format!("guessing: {:.2}", number(&scored["baseline_rmse"]));
    assert_eq!(texts(&page, "dd")[..2], [format!("{:.2}", number(&scored["rmse"])), guessing]);
}

#[test]
fn classes_show_the_matrix_with_the_actual_class_in_rows() {
    let rows = |wrong: usize| {
        table("x,y", 60, |i| {
            format!("{},{}", i % 2, if i % 2 == 0 || i < wrong { "cat" } else { "dog" })
        })
    };
    let folder = Folder::with(&rows(0));
    assert_has(&folder.report(QUICK), "measured on the training rows");
    folder.write("test.csv", &rows(10));
    folder.ok("evaluate m.nn test.csv --report r.html");
    let page = folder.page();
    assert_eq!(texts(after(&page, ">actual<"), "td")[..4], ["30", "5", "0", "25"]);
    assert_eq!(texts(&page, "h3")[..3], ["Confusion matrix", "ROC curve", "Calibration"]);
    assert_has(&page, "The model over the data");

    folder.write("test.csv", "x,y\n0,cat\n");
    folder.ok("evaluate m.nn test.csv --report r.html");
    assert_has(&folder.page(), "it needs rows both in a class and outside it");
    assert_has(&folder.page(), "1 row cannot give a reliable score");
}

#[test]
fn hundreds_of_classes_give_a_list_in_place_of_the_matrix() {
    let row = |i: usize| format!("{},{},c{}", i % 20, i % 200 / 20, i % 200);
    let page = Folder::with(&table("a,b,y", 600, row)).report("--recipe plain --epochs 1");
    assert_has(&page, "200 classes are too many for a matrix");
    assert_has(&page, "The 5 hardest of 200 classes");
}

#[test]
fn markup_and_control_codes_stay_text_and_nothing_is_fetched() {
    const EVIL: &str = "</svg></title><script>x('&amp;')</script>{{1}}\u{1b}[2J\u{202e}";
    let cell = |i: usize| format!("\"{}\"\" onload=\"\"{EVIL}\"", i % 3);
    let row = |i: usize| format!("{},{},{}", i % 5, cell(i), cell(i + i % 5 / 4));
    let folder = Folder::with(&table(&format!("n{EVIL},c{EVIL},t{EVIL}"), 60, row));
    for target in ["t", "n"] {
        folder.ok(&format!("train data.csv --target {target}{EVIL} --report r.html {QUICK}"));
        let html = String::from_utf8(folder.read("r.html")).unwrap();
        assert_has(&html, "&lt;script&gt;");
        assert_has(&html, r"{{1}}\u{1b}[2J\u{202e}");
        assert!(!html.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'));
        let tags = html.split('<').skip(1).map(|rest| rest.split([' ', '>']).next().unwrap());
        let tags = BTreeSet::from_iter(tags);
        assert!(tags.contains("svg") && !tags.contains("script"), "{tags:?}");
        assert_eq!(html.matches("</title>").count(), 1);
        for live in ["onload=\"", "href=", "src=", "url(", "@import"] {
            assert!(!html.contains(live), "{live}");
        }
    }
}

#[test]
fn degenerate_tables_say_what_cannot_be_shown() {
    let cases = [
        (table("a,b,y", 40, |i| format!("{},{},5", i % 7, i % 3)), "the target does not vary"),
        (table("a,b,y", 40, |i| format!("{},{},only", i % 7, i % 3)), "which does not beat"),
        ("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n".into(), "4 training rows cannot give a reliable"),
        (table("a,y", 40, |i| format!("{}e-200,{}e200", i % 9, i % 9 + i % 2)), "4e−200"),
        (table("a,y", 40, |i| format!("{},1000000000000.{}", i % 9, i % 9)), "1,000,000,000,000."),
    ];
    for (data, expected) in cases {
        assert_has(&Folder::with(&data).report(QUICK), expected);
    }
}

#[test]
fn several_targets_each_get_their_curve() {
    let folder = Folder::new();
    folder.ok("generate intervals -o data.txt --rows 200");
    folder.ok(&format!("train data.txt --inputs 1 --report r.html {QUICK}"));
    let page = folder.page();
    let fit = after(&page, "The model over the data").split("<h2>").next().unwrap();
    assert_eq!((fit.matches("<svg").count(), fit.matches("<circle").count()), (3, 600));
}

#[test]
fn many_rows_are_sampled_and_folders_are_left_out() {
    let folder = Folder::with(&(plane(30_000) + "1,1,\n"));
    let data = folder.path("data.csv");
    let mut train = folder.command("train --target y --recipe plain --epochs 1 --report r.html");
    assert!(train.arg(&data).output().unwrap().status.success());
    let page = folder.page();
    assert_has(&page, "2,000 of the 30,000 training rows");
    assert_has(&page, "1 row of data.csv");
    assert!(page.len() < 1_000_000 && !page.contains(data.parent().unwrap().to_str().unwrap()));
}

#[test]
fn the_report_never_takes_the_place_of_another_file() {
    let folder = Folder::with(&plane(40));
    folder.write("other.csv", &plane(10));
    folder.train(QUICK);
    let train = "train data.csv --target y --recipe plain";
    for (flags, status, expected) in [
        ("--report ./data.csv", 2, "an input"),
        ("--validation other.csv --report other.csv", 2, "an input"),
        ("-o new.nn --report ./new.nn", 2, "another output"),
        ("--report data.nn", 2, "another output"),
        ("--checkpoint c --report c", 2, "another output"),
        ("--report m.nn", 2, "holds a trained network"),
        ("--report missing/r.html", 1, "cannot write missing/r.html"),
    ] {
        folder.refuses(&format!("{train} {flags}"), status, expected);
    }
    folder.refuses("evaluate m.nn data.csv --report m.nn", 2, "an input");
    folder.refuses("evaluate m.nn data.csv --report data.csv", 2, "an input");
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_fails_leaves_the_model_and_its_summary() {
    let folder = Folder::with(&plane(40));
    let command = format!("train data.csv --target y -o m.nn --report /dev/full {QUICK}");
    let printed = folder.run(&command, "", 1);
    assert_has(&printed.err, "cannot write /dev/full");
    assert_has(&printed.out, "m.nn");
    folder.ok("evaluate m.nn data.csv");
}
