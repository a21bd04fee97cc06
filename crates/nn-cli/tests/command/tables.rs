//! What `nn train` and `nn evaluate` make of a table's columns and rows.

use crate::{Folder, assert_has, number, plane, table};

#[test]
fn the_task_is_inferred_and_printed_with_its_flag() {
    type Target = fn(usize) -> String;
    let cases: [(Target, _, _); 6] = [
        (|i| (i * i).to_string(), "regression", "--task classification"),
        (|i| (i % 3 * 50).to_string(), "regression", "--task classification"),
        (|i| format!("{}.5", i % 2), "regression", "--task classification"),
        (|i| [1, 3, 0, 2][i / 25].to_string(), "classification", "--task regression"),
        (|i| ["-1", "1"][i % 2].into(), "classification", "--task regression"),
        (|i| ["NA", "EU", "AS"][i % 3].into(), "classification", "the target is text"),
    ];
    for (target, task, said) in cases {
        let folder = Folder::with(&table("x,y", 100, |i| format!("{i},{}", target(i))));
        assert_has(&folder.plain("--epochs 1").err, said);
        assert_eq!(folder.json("inspect m.nn")["task"], task);
    }
}

#[test]
fn amounts_with_stray_text_do_not_become_classes() {
    let stray = Folder::with(&(plane(30) + "1,1,unknown\n"));
    assert_has(&stray.plain("--epochs 1").err, "(first on line 32: `unknown`)");
    assert_eq!(stray.model()["task"], "regression");
    let units = Folder::with(&table("x,y", 30, |i| format!("{i},{i} kg")));
    units.plain("--epochs 1");
    assert_eq!(units.model()["task"], "regression");
}

#[test]
fn a_label_typed_in_two_ways_does_not_become_two_classes_unasked() {
    for slip in ["CAT", "cat."] {
        let folder = Folder::with(&format!("x,y\n1,cat\n2,dog\n3,{slip}\n"));
        folder.refuses("train data.csv --target y", 1, "may be one class");
        folder.plain("--task classification --epochs 1");
        assert_eq!(folder.model()["targets"][0]["labels"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn whole_labels_compare_by_value_and_all_keep_one_order() {
    let folder = Folder::with("x,y\n1,10\n2,2.0\n3,+2\n4,10\n5,7\n");
    folder.plain("--task classification --epochs 1");
    assert_has(&folder.ok("predict m.nn data.csv --probabilities").out, "y,p(2),p(7),p(10)\n");

    folder.write("data.csv", "x,y\n1,b\n2,a\n3,c\n");
    folder.plain("");
    assert_has(&folder.ok("predict m.nn data.csv --probabilities").out, "y,p(a),p(b),p(c)\n");
    let shown = folder.ok("evaluate m.nn data.csv").out;
    ["actual", "predicted"].iter().for_each(|axis| assert_has(&shown, axis));
}

#[test]
fn evaluation_counts_unknown_labels_as_wrong() {
    let folder = Folder::with("x,y\n1,b\n2,c\n");
    folder.plain("");
    folder.write("new.csv", "x,y\n2,c\n1,a\n2,\n");
    let score = folder.json("evaluate m.nn new.csv");
    assert_eq!([number(&score["rows"]), number(&score["accuracy"])], [2.0, 0.5]);
    assert_has(&folder.ok("evaluate m.nn new.csv").err, "1 row counted as wrong");
    folder.write("new.csv", "x,y\n2,c\n");
    assert_eq!(folder.json("evaluate m.nn new.csv").get("auc"), Some(&serde_json::Value::Null));
    assert_has(&folder.ok("evaluate m.nn new.csv").out, "undefined");
}

#[test]
fn a_constant_input_has_no_effect() {
    let folder = Folder::with(&table("x,c,y", 30, |i| format!("{i},0.1,{}", i * i)));
    for flags in ["--epochs 2", "--recipe plain --epochs 2", "--recipe plain --no-scaling"] {
        assert_has(&folder.train(flags).err, "constant: `c`");
        assert_eq!(folder.ask("x,c\n3,0.1\n"), folder.ask("x,c\n3,1e9\n"));
    }
}

#[test]
fn a_constant_target_is_predicted() {
    for value in ["7", "0.1", "cat"] {
        let folder = Folder::with(&table("x,y", 30, |i| format!("{i},{value}")));
        for flags in ["", "--recipe plain", "--validation 0.2 --epochs 2"] {
            assert_has(&folder.train(flags).err, "`y` is constant");
            assert_eq!(folder.ask("x\n-500\n"), format!("y\n{value}\n"));
        }
    }
}

#[test]
fn columns_of_extreme_scale_or_offset_lose_nothing() {
    for (offset, unit) in [(1e12, 1e-2), (0.0, 1e-300), (0.0, 1e300), (-1e-20, 1e-30)] {
        let value = |i: usize| offset + unit * i as f64;
        let folder =
            Folder::with(&table("x,y", 50, |i| format!("{:e},{:e}", value(i), value(49 - i))));
        for flags in ["--epochs 30", "--recipe plain --hidden none --learning-rate 0.05"] {
            folder.train(flags);
            assert!(number(&folder.json("evaluate m.nn data.csv")["r2"]) > 0.9999, "{unit}");
            let answer = folder.ask(&format!("x\n{:e}\n", value(9)));
            let answer: f64 = answer[2..].trim().parse().unwrap();
            assert!((answer - value(40)).abs() < 0.1 * unit, "{answer} for {offset} and {unit}");
        }
    }
}

#[test]
fn rows_with_blank_targets_are_left_out_and_counted() {
    for targets in [["1.5", "2"], ["cat", "dog"]] {
        let row = |i: usize| format!("{},{}\n", i % 7, targets[i % 2]);
        let folder = Folder::with(&format!("x,y\n{}", String::from_iter((0..90).map(row))));
        folder.plain("--epochs 2");
        let without = folder.read("m.nn");
        let gapped = (0..90).map(|i| if i % 9 == 0 { format!("1e9,\n{}", row(i)) } else { row(i) });
        folder.write("data.csv", &format!("x,y\n{}", String::from_iter(gapped)));
        assert_has(&folder.plain("--epochs 2").err, "left out 10 rows");
        assert!(folder.read("m.nn") == without);
    }
}

#[test]
fn a_row_index_is_not_trained_on() {
    let rows = |header| table(header, 20, |i| format!("{i},{},{}.5", i % 3, i % 5));
    for header in [",x,y", "id,x,y"] {
        let folder = Folder::with(&rows(header));
        assert_has(&folder.plain("--epochs 1").err, "left out as an identifier");
        assert_eq!(folder.ask("x\n1\n").lines().count(), 2);
    }
}

#[test]
fn a_file_from_a_spreadsheet_gives_the_same_model() {
    let folder = Folder::with("y,x\n2.5,1.25\n3.5,4\n");
    folder.plain("--epochs 2");
    let plain = folder.ask("x\n2.25\n");
    folder.write("data.csv", "\u{feff}y;x\r\n2,5;1,25\r\n3,5;4\r\n");
    folder.plain("--epochs 2");
    assert_eq!(folder.ask("x\n2.25\n"), plain);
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
    ] {
        let folder = Folder::with(data);
        folder.refuses("train data.csv --target y", 1, expected);
        assert_has(&folder.run("train - --target y", data, 1).err, expected);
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
        folder.plain("--decimal point");
        // The model remembers the answer.
        let stated = folder.json("evaluate m.nn data.csv --decimal point");
        assert_eq!(folder.json("evaluate m.nn data.csv"), stated);
    }
    Folder::with("x;y\n95;1.010\n101;0.5\n").plain("");
}

#[test]
fn missing_values_do_not_become_classes() {
    let folder = Folder::with("x,y\n1,nan\n2,NA\n3,#N/A\n4,EU\n5,NaN\n6,#DIV/0!\n");
    assert_has(&folder.plain("--epochs 1").err, "left out 4 rows");
    assert_has(&folder.ok("predict m.nn data.csv --probabilities").out, "y,p(EU),p(NA)\n");
}

#[test]
fn percentages_and_prices_are_amounts() {
    for pattern in ["N%", "$N", "N.50 €"] {
        let row = |i: usize| format!("{i},{}", pattern.replace('N', &(i % 9).to_string()));
        let folder = Folder::with(&table("x,y", 40, row));
        folder.plain("--epochs 1");
        assert_eq!(folder.model()["task"], "regression", "{pattern}");
    }
    Folder::with("x,y\n1,$\n2,$$\n").plain("--epochs 1");
}

#[test]
fn no_row_column_or_label_is_lost_unnoticed() {
    let bare = Folder::with("1,2,cat\n3,4,dog\n5,6,cat\n");
    bare.refuses("train data.csv --target cat", 1, "the header is missing");
    let repeats = Folder::with(",x,y\n1,1,2.5\n2,5,3\n1,2,4\n");
    assert!(!repeats.plain("--epochs 1").err.contains("identifier"));
    let huge = Folder::with("x,y\n1,9007199254740992\n2,9007199254740993\n3,1\n");
    huge.plain("--task classification");
    assert_eq!(huge.ask("x\n1\n2\n"), "y\n9007199254740992\n9007199254740993\n");
}

#[test]
fn a_fill_value_in_the_target_names_the_flag_that_drops_it() {
    let row = |i: usize| {
        format!("{},{}", i % 13, if i % 10 == 4 { -200.0 } else { (i % 13) as f64 + 0.5 })
    };
    let folder = Folder::with(&table("x,y", 100, row));
    folder.refuses("train data.csv --target y", 1, "with --missing -200, or keep true values");
    assert_has(&folder.plain("--missing -200 --epochs 1").err, "left out 10 rows");
    assert_eq!(folder.json("evaluate m.nn data.csv")["rows"], 90);
    assert_eq!(folder.json("evaluate m.nn data.csv --missing 0.5")["rows"], 82);
}

#[test]
fn a_file_without_a_header_is_told_of_inputs() {
    for rows in [
        "1.5,2.5,3\n2.5,1,4\n",
        "1.5,2.5,cat\n2.5,1,dog\n",
        "no,red,cat\nyes,blue,dog\n",
        "no,no,cat\nyes,no,dog\n",
    ] {
        let folder = Folder::with(rows);
        folder.refuses("train data.csv --target species", 1, "--inputs");
        folder.ok("train data.csv --inputs 2 --epochs 1");
    }
}

#[test]
fn answers_go_to_parquet_by_the_name_of_the_output() {
    let folder = Folder::with(&plane(40));
    folder.plain("--epochs 1");
    folder.ok("predict m.nn data.csv --keep ? -o answers.parquet");
    assert!(folder.read("answers.parquet").starts_with(b"PAR1"));
    // The kept columns are a table like the first.
    let answers = |file| folder.ok(&format!("predict m.nn {file}")).out;
    assert_eq!(answers("answers.parquet"), answers("data.csv"));
}
