//! `predict --explain`, `--derivatives` and `--in-range`, and `train --save-held-out`.

use nn_data::{Format, Kind, Table};

use crate::{Folder, assert_has, number, plane, table};

fn cells(text: &str, separator: char) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split(separator).collect()).collect()
}

fn value(cell: &str) -> f64 {
    cell.parse().unwrap_or_else(|_| panic!("{cell:?} is not a number"))
}

fn held_out(folder: &Folder) -> String {
    String::from_utf8(folder.read("held.csv")).unwrap()
}

/// Rows of `a,b,y`, where `y` is one of three classes.
fn classes() -> String {
    table("a,b,y", 60, |i| format!("{},{},{}", i % 6, i % 11, ["low", "mid", "high"][i % 6 / 2]))
}

#[test]
fn the_flags_combine_in_text_and_in_parquet() {
    let folder = Folder::with(&plane(77));
    folder.train("");
    folder.write("new.csv", "id,a,b\nfirst,5,2\nsecond,40,\n");
    let command =
        "predict m.nn new.csv --keep id --interval 0.8 --explain --derivatives --in-range";
    let printed = folder.ok(command).out;
    let header = "id,y,y_low,y_high,baseline,effect(a),effect(b),d(y)/d(a),d(y)/d(b),in_range";
    let [names, first, second] = &cells(&printed, ',')[..] else { panic!("{printed}") };
    assert_eq!(names.join(","), header);
    // y = a + 2 b, and the reference row has a = 3 and b = 5.
    for (cell, expected) in first[4..9].iter().zip([13.0, 2.0, -6.0, 1.0, 2.0]) {
        assert!((value(cell) - expected).abs() < 1e-3, "{printed}");
    }
    assert_eq!([first[9], second[6], second[8], second[9]], ["true", "0", "", "false"]);

    folder.ok(&format!("{command} -o out.parquet"));
    let stored = Table::open(folder.path("out.parquet"), Format::Csv).unwrap();
    assert_eq!((stored.header().names().join(","), stored.kind(9)), (header.into(), Kind::Boolean));
    assert!((stored.numbers(5).unwrap()[0] - 2.0).abs() < 1e-3);
    assert_eq!(stored.text(1, 8), "");
}

#[test]
fn the_fills_that_inspect_shows_give_the_baseline() {
    let row = |i: usize| {
        let day =
            if i.is_multiple_of(9) { String::new() } else { format!("1970-01-{:02}", 1 + i % 28) };
        format!("{},{day},{},{}", i % 7, ["red", "green", "blue"][i % 3], i % 7 * (i % 3) + i % 28)
    };
    let folder = Folder::with(&table("a,day,colour,y", 90, row));
    folder.train("--epochs 5");
    let fill = |input: usize| number(&folder.model()["inputs"][input]["fill"]);
    let reference = format!("a,day,colour\n{},1970-01-{:02},unseen\n", fill(0), 1.0 + fill(1));
    let (answer, explained) =
        (folder.ask(&reference), folder.ok("predict m.nn data.csv --explain").out);
    assert!(cells(&explained, ',')[1..].iter().all(|row| row[1] == cells(&answer, ',')[1][0]));
}

#[test]
fn the_effects_of_classes_add_up_to_the_log_odds_of_the_answer() {
    let folder = Folder::with(&classes());
    folder.plain("--epochs 20");
    let printed = folder.run("predict m.nn --probabilities --explain", &classes(), 0).out;
    let rows = cells(&printed, ',');
    assert_eq!(rows[0].join(","), "y,p(high),p(low),p(mid),baseline,effect(a),effect(b)");
    for row in &rows[1..] {
        let p = row[1..4].iter().map(|it| value(it)).fold(0.0, f64::max);
        let sum: f64 = row[4..].iter().map(|it| value(it)).sum();
        assert!((sum - (p / (1.0 - p)).ln()).abs() < 1e-4, "{row:?}");
    }
}

#[test]
fn the_text_format_has_the_same_columns_and_spells_out_a_blank() {
    let folder = Folder::new();
    let rows = (0..40).map(|i| format!("{} {} {}\n", i % 7, i % 11, i % 7 + 2 * (i % 11)));
    folder.write("data.txt", &rows.collect::<String>());
    folder.ok("train data.txt --inputs 2 -o m.nn --validation 0.25 --save-held-out held.csv");
    assert_eq!(held_out(&folder).lines().filter(|&line| line == "NaN").count(), 30);
    let printed = folder.run("predict m.nn --explain --derivatives --in-range", "5 NaN\n", 0).out;
    assert_eq!(cells(&printed, ' ')[0][5..], ["NaN", "false"]);
}

#[test]
fn names_stay_text_and_never_collide() {
    let folder = Folder::with(&plane(40).replace("a,b,y", "baseline,\"=b,c\",y"));
    folder.plain("--epochs 2");
    let printed = folder.ok("predict m.nn data.csv --explain").out;
    assert_has(&printed, "y,baseline,effect(baseline),\"effect(=b,c)\"\n");
    let command = "predict m.nn data.csv --explain --keep baseline -o out.csv";
    folder.refuses(command, 2, "two columns of the output would be called");
}

#[test]
fn every_row_with_a_target_gets_a_held_out_answer() {
    let folder = Folder::with(&(plane(40) + "3,4,\n2,2,6\n"));
    let summary = folder.json(
        "train data.csv --target y -o m.nn --recipe plain --epochs 9 --save-held-out held.csv",
    );
    let (held, data) = (held_out(&folder), String::from_utf8(folder.read("data.csv")).unwrap());
    let (held, data) = (cells(&held, ','), cells(&data, ','));
    assert_eq!((held.len(), held[0][0], held[41][0]), (43, "y", "\"\""));
    let pairs = held.iter().zip(&data).skip(1).filter(|(_, row)| !row[2].is_empty());
    let error = pairs.map(|(answer, row)| (value(answer[0]) - value(row[2])).abs()).sum::<f64>();
    assert!((error / 41.0 - number(&summary["validation"]["mae"])).abs() < 1e-5, "{summary}");
}

#[test]
fn held_out_classes_have_probabilities_and_follow_the_split() {
    let folder = Folder::with(&classes());
    folder.plain("--epochs 2 --validation 0.2 --save-held-out held.csv");
    let held = held_out(&folder);
    assert!(held.starts_with("y,p(high),p(low),p(mid)\n"));
    assert_eq!((held.lines().count(), held.lines().filter(|&it| it == ",,,").count()), (61, 48));

    folder.write("other.csv", "a,b,y\n0,20,low\n5,30,high\n");
    folder.plain("--epochs 2 --validation other.csv --save-held-out held.csv");
    assert_eq!(held_out(&folder), folder.ok("predict m.nn other.csv --probabilities").out);
    folder.plain("--epochs 2 --save-held-out held.parquet");
    assert_eq!(Table::open(folder.path("held.parquet"), Format::Csv).unwrap().rows(), 60);
}

#[test]
fn held_out_answers_overwrite_nothing_and_need_held_out_rows() {
    let folder = Folder::with(&plane(40));
    folder.plain("--epochs 2");
    let train = "train data.csv --target y -o new.nn --save-held-out";
    for path in ["data.csv", "m.nn", "new.nn", "page.html --report page.html"] {
        folder.refuses(&format!("{train} {path}"), 2, "would overwrite");
    }
    folder.write("few.csv", &plane(4));
    let command = "train few.csv --continue m.nn -o new.nn --save-held-out held.csv";
    folder.refuses(command, 2, "--save-held-out needs held-out rows");
}
