//! What `nn predict` reads and writes.

use std::io::{BufRead, BufReader, Write};

use crate::{Folder, assert_has, number, plane, table};

fn trained_on_plane() -> Folder {
    let folder = Folder::with(&plane(77));
    folder.plain("--hidden none --learning-rate 0.05");
    folder
}

#[test]
fn columns_match_by_name_and_the_target_is_ignored() {
    let folder = trained_on_plane();
    let expected = folder.ask("a,b\n1,2\n3,4\n");
    for rows in ["b,a\n2,1\n4,3\n", "id,B,y,a\nx,2,,1\nz,4,junk,3\n"] {
        assert_eq!(folder.ask(rows), expected);
    }
    assert_eq!(folder.ask("a,b\n"), "y\n");
    for (rows, expected) in [
        ("a,y\n1,2\n", "no column `b`"),
        ("1,2\n", "start with a line of column names"),
        ("a,b\n1,1e300\n", "line 2: a value is too large"),
    ] {
        folder.write("new.csv", rows);
        folder.refuses("predict m.nn new.csv -o out.csv", 1, expected);
    }
    folder.refuses("predict m.nn data.csv --probabilities", 2, "classification");
}

#[test]
fn a_target_does_not_stand_in_for_an_input_in_another_case() {
    let folder = Folder::with("Y,y\n1,2.5\n2,3\n");
    folder.plain("--epochs 1");
    assert_has(&folder.run("predict m.nn", "y\n1\n", 1).err, "no column `Y`");
}

#[test]
fn a_long_file_gets_the_right_answer_on_every_row() {
    let folder = trained_on_plane();
    folder.write("long.csv", &plane(200_000));
    folder.ok("predict m.nn long.csv -o out.csv");
    let answers = String::from_utf8(folder.read("out.csv")).unwrap();
    assert_eq!(answers.lines().count(), 200_001);
    for (i, answer) in answers.lines().skip(1).enumerate() {
        let error = answer.parse::<f64>().unwrap() - (i % 7 + 2 * (i % 11)) as f64;
        // Two digits, the point and seven decimals are all that f32 has to give here.
        assert!(error.abs() < 0.01 && answer.trim_start_matches('-').len() <= 10, "{i}: {answer}");
    }
}

#[test]
fn each_line_of_standard_input_is_answered_at_once() {
    let folder = Folder::with("x,y\n1,cat\n2,dog\n");
    folder.plain("");
    let mut child = folder.command("predict m.nn").spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (line, expected) in [("x\n1", &["y", "cat"][..]), ("2", &["dog"])] {
        writeln!(input, "{line}").unwrap();
        expected.iter().for_each(|text| assert_eq!(answers.next().unwrap().unwrap(), *text));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_rows_above_a_faulty_cell_on_a_pipe_are_answered() {
    let folder = Folder::with("x,y\n1 kg,cat\n2 kg,dog\n");
    folder.plain("");
    let printed = folder.run("predict m.nn", "x\n1 kg\n2 kg\n3 lb\n1 kg\n", 1);
    assert_eq!(printed.out, "y\ncat\ndog\n");
    assert_has(&printed.err, "line 4, column `x`");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = trained_on_plane();
    for arguments in ["predict m.nn data.csv", "generate xor", "inspect m.nn --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(arguments).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}");
    }
}

#[test]
fn a_text_model_answers_in_the_text_format() {
    let folder = Folder::new();
    folder.ok("generate xor --rows 4 -o xor.txt");
    folder.ok("train xor.txt --inputs 2 -o m.nn");
    assert_eq!(folder.ask("0 1\n1 1\n"), "1\n0\n");
    assert_eq!(folder.ask("0 1 ?\n1 1 ?\n"), "1\n0\n");
    assert_has(
        &folder.run("predict m.nn", "0 1 1 1\n", 1).err,
        "has 4 values, but the model takes 2",
    );
    assert_has(&folder.run("predict m.nn", "0\n", 1).err, "has 1 value but needs 2");
}

#[test]
fn probabilities_add_up_and_agree_with_the_label() {
    let folder = Folder::with("x,y\n1,cat\n2,dog\n3,émeu\n");
    folder.plain("");
    let answers = folder.run("predict m.nn --probabilities", "x\n3\n", 0).out;
    let row = answers.strip_prefix("y,p(cat),p(dog),p(émeu)\némeu,").unwrap();
    let p = Vec::from_iter(row.trim().split(',').map(|p| p.parse::<f64>().unwrap()));
    assert!(p[2] > 0.9 && (p.iter().sum::<f64>() - 1.0).abs() < 1e-6);
}

#[test]
fn labels_keep_their_spelling_and_stay_text() {
    let kept = ["émeu", "<=50K", "-1", "-ve", "+/-", "A+", r#""a,""b""""#, "हिंदी"];
    let changed = [("=1+1", "'=1+1"), ("@SUM(A1)", "'@SUM(A1)"), ("-2+3", "'-2+3")];
    let labels =
        [&kept.map(|label| (label, label))[..], &changed, &[("\x1b[2J", r"\u{1b}[2J")]].concat();
    let folder = Folder::with(&table("x,y", labels.len(), |i| format!("{i},{}", labels[i].0)));
    folder.plain("--learning-rate 0.01");
    let expected = table("y", labels.len(), |i| labels[i].1.into());
    assert_eq!(folder.ok("predict m.nn data.csv").out, expected);
}

#[test]
fn no_command_prints_a_control_code() {
    let folder = Folder::with("x\x1b[1m,c\u{9b},y\n1,0,a\x07\n2,0,b\u{9b}\n");
    for arguments in [
        "train data.csv --target y -o m.nn",
        "evaluate m.nn data.csv",
        "predict m.nn data.csv --probabilities",
        "inspect m.nn",
        "inspect m.nn --json",
    ] {
        let printed = folder.ok(arguments);
        assert!(!(printed.out + &printed.err).contains(|c: char| c.is_control() && c != '\n'));
    }
    assert_eq!(folder.json("inspect m.nn")["inputs"][1]["name"], "c\u{9b}");
}

#[test]
fn an_empty_row_does_not_shift_the_answers() {
    let folder = trained_on_plane();
    let expected = folder.ask("a,b\n1,2\nNA,NA\n3,4\n");
    assert_eq!(expected.lines().count(), 4);
    for rows in ["a,b\n1,2\n,\n3,4\n", "a\tb\n1\t2\n\t\n3\t4\n"] {
        assert_eq!(folder.ask(rows), expected);
    }
    assert_eq!(folder.ask("Title,\n,\na,b\n\n1,2\n"), folder.ask("a,b\n1,2\n"));
    folder.write("bare", "1,2,3\n4,5,7\n");
    folder.ok("train bare --inputs 2 -o m.nn --epochs 1");
    assert_eq!(folder.ask("1,2\n,\n3,4\n").lines().count(), 3);
    assert!(!folder.run("predict m.nn", "1\n", 1).err.contains("--inputs"));
}

#[test]
fn a_streamed_number_is_not_misread() {
    let folder = trained_on_plane();
    assert_has(&folder.run("predict m.nn", "a;b\n1.010;2\n", 1).err, "--decimal");
    assert_eq!(folder.ask("a;b\n1.010;2\n2,5;3\n"), folder.ask("a,b\n1010,2\n2.5,3\n"));
    let stated = folder.run("predict m.nn --decimal comma", "a;b\n1,010;2\n", 0).out;
    assert_eq!(stated, folder.ask("a,b\n1.01,2\n"));
}

#[test]
fn kept_columns_come_out_as_typed() {
    let folder = trained_on_plane();
    let answer = folder.ask("a,b\n1,2\n")[2..].to_owned();
    for id in ["00123", "1.50", "NA", "", "1e3", "12345678901234567890", "\"-1,5\"", "03/04/05"] {
        let kept =
            folder.run("predict m.nn --keep id --keep a", &format!("a,id,b\n01,{id},2\n"), 0);
        assert_eq!(kept.out, format!("id,a,y\n{id},01,{answer}"));
    }
    assert_has(&folder.ok("predict m.nn data.csv --keep y").out, "y,y_predicted\n");
    folder.refuses("predict m.nn data.csv --keep id", 1, "no column `id`");
}

#[test]
fn a_blank_line_in_a_file_of_one_column_gets_an_answer() {
    let folder = Folder::with("x,y\n1,0.5\n2,1\n4,3\n");
    folder.plain("--epochs 1");
    let printed = folder.run("predict m.nn", "x\n1\n\n2\n", 0);
    assert_eq!(printed.out, folder.ask("x\n1\nNA\n2\n"));
    assert_eq!(printed.out.lines().count(), 4);
    assert_has(&printed.err, "`x` has 1 cell missing");
}

#[test]
fn unseen_categories_and_far_values_are_answered_and_counted() {
    let folder = Folder::with("x,colour,y\n1,red,0.5\n2,blue,1\n4,red,3\n");
    folder.train("--epochs 5");
    let rows = table("x,colour", 6, |i| ["1,green", "2,red", "99,green"][i % 3].into());
    folder.write("new.csv", &rows);
    for printed in [folder.ok("predict m.nn new.csv"), folder.run("predict m.nn", &rows, 0)] {
        let answers = printed.out.lines().skip(1).map(|line| line.parse::<f64>().unwrap());
        assert_eq!(answers.filter(|answer| answer.is_finite()).count(), 6);
        assert_eq!(printed.err.lines().count(), 2, "{}", printed.err);
        assert_has(&printed.err, "`colour` has 4 cells with a category");
        assert_has(&printed.err, "`x` has 2 cells far outside");
    }
}

#[test]
fn an_interval_surrounds_each_answer() {
    let folder = Folder::with(&table("x,y", 100, |i| format!("{i},{}.5", i + i * 7 % 11)));
    folder.train("--epochs 20 --optimizer adam");
    let answers = folder.run("predict m.nn --interval 0.9", "x\n50\n", 0).out;
    let row = answers.strip_prefix("y,y_low,y_high\n").unwrap().trim();
    let row = Vec::from_iter(row.split(',').map(|cell| cell.parse::<f64>().unwrap()));
    assert!(row[1] < row[0] && row[0] < row[2] && row[2] - row[1] < 20.0, "{row:?}");
    folder.refuses("predict m.nn data.csv --interval 90", 2, "--interval takes a share");
}

#[test]
fn a_threshold_is_stored_and_can_be_changed_later() {
    let folder =
        Folder::with(&table("x,y", 60, |i| format!("{},{}", i % 2, ["a", "a", "b"][i % 3])));
    let result = folder.json("train data.csv --target y -o m.nn --epochs 20 --threshold 0.1");
    assert_eq!(result["validation"]["positive"], "b");
    assert_eq!(number(&result["validation"]["recall"]), 1.0);
    for (flags, label) in
        [("", "b"), ("--threshold 0.6", "a"), ("--positive a --threshold 0.9", "b")]
    {
        let answer = folder.run(&format!("predict m.nn {flags}"), "x\n1\n", 0).out;
        assert_eq!(answer, format!("y\n{label}\n"), "{flags}");
    }
    let shown = folder.ok("evaluate m.nn data.csv").out.to_lowercase();
    ["precision", "recall"].iter().for_each(|metric| assert_has(&shown, metric));
}
