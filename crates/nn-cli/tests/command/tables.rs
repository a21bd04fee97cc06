//! What `nn train` and `nn evaluate` make of a table's columns and rows.

use crate::{Folder, assert_has, number, plane, table};

#[test]
fn the_task_is_inferred_and_printed_with_its_flag() {
    type Target = fn(usize) -> String;
    let cases: [(Target, _, _); 6] = [
        (|i| (i * i).to_string(), "regression", "--task classification"),
        (|i| (i % 3 * 50).to_string(), "regression", "--task classification"),
        (|i| format!("{}.5", i % 2), "regression", "--task classification"),
        (|i| (i % 10).to_string(), "classification", "--task regression"),
        (|i| ["-1", "1"][i % 2].into(), "classification", "--task regression"),
        (|i| ["NA", "EU", "AS"][i % 3].into(), "classification", "the target is text"),
    ];
    for (target, task, said) in cases {
        let folder = Folder::with(&table("x,y", 100, |i| format!("{i},{}", target(i))));
        assert_has(&folder.train("--epochs 1").err, said);
        assert_eq!(folder.json("inspect m.nn")["task"], task);
    }
}

#[test]
fn amounts_with_stray_text_do_not_become_classes() {
    let train = "train data.csv --target y --epochs 1";
    let stray = Folder::with(&(plane(30) + "1,1,NA\n"));
    stray.refuses(train, 1, "line 32, column `y`: `NA` is not a number");
    stray.ok(&format!("{train} --task classification"));
    Folder::with(&table("x,y", 30, |i| format!("{i},{i} kg"))).refuses(train, 1, "`0 kg`");
}

#[test]
fn a_label_typed_in_two_ways_does_not_become_two_classes_unasked() {
    for slip in ["CAT", "cat.", "ｃａｔ"] {
        let folder = Folder::with(&format!("x,y\n1,cat\n2,dog\n3,{slip}\n"));
        folder.refuses("train data.csv --target y", 1, "may be one class");
        assert_has(&folder.train("--task classification --epochs 1").out, "3 softmax");
    }
}

#[test]
fn labels_compare_by_value_and_keep_one_order() {
    let folder = Folder::with("x,y\n1,10\n2,2.0\n3,02\n4,1e1\n5,7\n");
    folder.train("--task classification --epochs 1");
    assert_has(&folder.ok("predict m.nn data.csv --probabilities").out, "y,p(2),p(7),p(10)\n");

    folder.write("data.csv", "x,y\n1,b\n2,a\n3,c\n");
    folder.train("");
    assert_has(&folder.ok("evaluate m.nn data.csv").out, "actual \\ predicted  a  b  c\n");
}

#[test]
fn evaluation_counts_unknown_labels_as_wrong() {
    let folder = Folder::with("x,y\n1,b\n2,c\n");
    folder.train("");
    folder.write("new.csv", "x,y\n2,c\n1,a\n2,\n");
    let score = folder.json("evaluate m.nn new.csv");
    assert_eq!([number(&score["rows"]), number(&score["accuracy"])], [2.0, 0.5]);
    assert_has(&folder.ok("evaluate m.nn new.csv").err, "never saw, such as `a`: 1");
    folder.write("new.csv", "x,y\n2,c\n");
    assert_has(&folder.ok("evaluate m.nn new.csv").out, "AUC       undefined");
}

#[test]
fn a_constant_input_has_no_effect() {
    let folder = Folder::with(&table("x,c,y", 30, |i| format!("{i},0.1,{}", i * i)));
    for flags in ["--epochs 2", "--epochs 2 --no-scaling"] {
        assert_has(&folder.train(flags).err, "constant: `c`");
        assert_eq!(folder.ask("x,c\n3,0.1\n"), folder.ask("x,c\n3,1e9\n"));
    }
}

#[test]
fn a_constant_target_is_predicted() {
    for value in ["7", "0.1", "cat"] {
        let folder = Folder::with(&table("x,y", 30, |i| format!("{i},{value}")));
        assert_has(&folder.train("--epochs 1").err, "`y` is constant");
        assert_eq!(folder.ask("x\n-500\n"), format!("y\n{value}\n"));
    }
}

#[test]
fn columns_of_extreme_scale_or_offset_lose_nothing() {
    for (offset, unit) in [(1e12, 1e-2), (0.0, 1e-300), (0.0, 1e300), (-1e-20, 1e-30)] {
        let value = |i: usize| offset + unit * i as f64;
        let folder =
            Folder::with(&table("x,y", 50, |i| format!("{:e},{:e}", value(i), value(49 - i))));
        folder.train("--hidden none --learning-rate 0.05");
        assert!(number(&folder.json("evaluate m.nn data.csv")["r2"]) > 0.9999, "{unit}");
        let answer = folder.ask(&format!("x\n{:e}\n", value(9)));
        let answer: f64 = answer[2..].trim().parse().unwrap();
        assert!((answer - value(40)).abs() < 0.1 * unit, "{answer} for {offset} and {unit}");
    }
}

#[test]
fn rows_with_blank_targets_are_left_out_and_counted() {
    for targets in [["1.5", "2"], ["cat", "dog"]] {
        let row = |i: usize| format!("{},{}\n", i % 7, targets[i % 2]);
        let folder = Folder::with(&format!("x,y\n{}", String::from_iter((0..90).map(row))));
        folder.train("--epochs 2");
        let without = folder.read("m.nn");
        let gapped = (0..90).map(|i| if i % 9 == 0 { format!("1e9,\n{}", row(i)) } else { row(i) });
        folder.write("data.csv", &format!("x,y\n{}", String::from_iter(gapped)));
        assert_has(&folder.train("--epochs 2").err, "target: 10");
        assert!(folder.read("m.nn") == without);
    }
}

#[test]
fn a_row_index_is_not_trained_on_unnoticed() {
    let rows = |header| table(header, 20, |i| format!("{i},{},{}.5", i % 3, i % 5));
    let folder = Folder::with(&rows(",x,y"));
    assert_has(&folder.train("--epochs 1").err, "left out as a row index");
    let without = folder.read("m.nn");
    folder.write("data.csv", &rows("id,x,y"));
    assert_has(&folder.train("--epochs 1").err, "`id` counts the rows");
    folder.train("--epochs 1 --ignore id");
    assert!(folder.read("m.nn") == without);
}

#[test]
fn a_file_from_a_spreadsheet_gives_the_same_model() {
    let folder = Folder::with("y,x\n2.5,1.25\n3.5,4\n");
    folder.train("--epochs 2");
    let plain = folder.read("m.nn");
    folder.write("data.csv", "\u{feff}y;x\r\n2,5;1,25\r\n3,5;4\r\n");
    folder.train("--epochs 2");
    assert!(folder.read("m.nn") == plain);
}

#[test]
fn tables_that_cannot_be_learned_are_refused_with_the_cause() {
    for (data, expected) in [
        ("", "the file is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n", "no input varies"),
        ("x,y\n1,\n2,\n", "every row has a blank target"),
        ("y\n1\n2\n", "no column is left"),
        ("x,z\n1,2\n", "no column `y`"),
        ("x,y\n1,2\n3\n", "line 3: this row has 1 cell but line 1 has 2"),
        ("x,y\n1,2\n,3\n", "line 3, column `x`: the cell is blank"),
        ("x,y\n1,2\ninf,3\n", "line 3, column `x`: `inf` is not a finite number"),
        ("x,y\nred,2\nblue,3\n", "--ignore"),
    ] {
        Folder::with(data).refuses("train data.csv --target y", 1, expected);
    }
    let huge = Folder::with("x,y\n1,2\n1e300,3\n");
    huge.refuses("train data.csv --target y --no-scaling", 1, "line 3: a value is too large");
    huge.refuses("train data.csv --target y --validation 0.1", 1, "too few rows");
}

#[test]
fn a_point_that_may_set_off_thousands_needs_evidence_or_a_flag() {
    for separator in [";", "\t", "|"] {
        let folder = Folder::with(&"x;y\n95;950\n101;1.010\n99;3\n".replace(';', separator));
        folder.refuses("train data.csv --target y", 1, "line 3, column `y`: `1.010` could have");
        folder.train("--decimal point");
        folder.refuses("evaluate m.nn data.csv", 1, "--decimal point");
        folder.ok("evaluate m.nn data.csv --decimal point");
    }
    Folder::with("x;y\n95;1.010\n101;0.5\n").train("");
}

#[test]
fn missing_values_do_not_become_classes() {
    let folder = Folder::with("x,y\n1,nan\n2,NA\n3,#N/A\n4,EU\n5,NaN\n6,#DIV/0!\n");
    assert_has(&folder.train("--epochs 1").err, "target: 4");
    assert_has(&folder.ok("predict m.nn data.csv --probabilities").out, "y,p(EU),p(NA)\n");
}

#[test]
fn percentages_and_prices_do_not_become_classes_unasked() {
    for pattern in ["N%", "$N", "N.50 €"] {
        let row = |i: usize| format!("{i},{}", pattern.replace('N', &(i % 9).to_string()));
        let folder = Folder::with(&table("x,y", 90, row));
        folder.refuses("train data.csv --target y", 1, "is not a number");
        folder.train("--task classification --epochs 1");
    }
    Folder::with("x,y\n1,$\n2,$$\n").train("--epochs 1");
}

#[test]
fn no_row_column_or_label_is_lost_unnoticed() {
    let bare = Folder::with("1,2,cat\n3,4,dog\n5,6,cat\n");
    bare.refuses("train data.csv --target cat", 1, "the header is missing");
    let repeats = Folder::with(",x,y\n1,1,2.5\n2,5,3\n1,2,4\n");
    assert!(!repeats.train("--epochs 1").err.contains("row index"));
    let huge = Folder::with("x,y\n1,9007199254740992\n2,9007199254740993\n3,1\n");
    huge.refuses("train data.csv --target y", 1, "line 2, column `y`: a label near");
}
