//! `nn export`. That exports agree with their models is tested in nn-export.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Folder, assert_has, plane, table};

fn trained(flags: &str) -> Folder {
    let folder = Folder::with(&plane(60));
    folder.train(&format!("--recipe plain --hidden 4 --epochs 5 {flags}"));
    folder
}

#[test]
fn an_exported_program_answers_as_predict_does() {
    let folder = trained("--precision f64");
    folder.ok("export m.nn --to rust -o m.rs --main");
    let built = Command::new("rustc").arg("m.rs").current_dir(folder.path("")).status();
    assert!(built.unwrap().success());
    let mut program = Command::new(folder.path("m"));
    let mut program = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    program.stdin.take().unwrap().write_all(b"3,5\n").unwrap();
    let printed = String::from_utf8(program.wait_with_output().unwrap().stdout).unwrap();
    let last = |text: &str| text.lines().last().unwrap().parse::<f64>().unwrap();
    assert!((last(&printed) - last(&folder.ask("a,b\n3,5\n"))).abs() < 1e-9);
}

#[test]
fn it_says_what_the_export_needs_and_what_narrowing_costs() {
    let folder = trained("--precision f64");
    let printed = folder.ok("export m.nn --to c -o m.h --precision f32 --name pump");
    for expected in ["12 multiply-adds", "bytes of flash", "bytes of RAM", "f32 adds an error"] {
        assert_has(&printed.err, expected);
    }
    let source = String::from_utf8(folder.read("m.h")).unwrap();
    assert_has(&source, "pump_output pump_predict(");
    assert!(printed.out.is_empty() && !source.contains("double"));
    assert!(!folder.ok("export m.nn --to c -o m.h").err.contains("f32"));
}

#[test]
fn it_names_the_columns_that_need_double() {
    let row = |i| format!("{},{},{}", 1_700_000_000 + i % 13, i % 7, i % 13 + i % 7);
    let folder = Folder::with(&table("clock,b,y", 60, row));
    folder.train("--recipe plain --epochs 1");
    assert_has(&folder.ok("export m.nn --to c -o m.h").err, "digits for them: `clock`\n");
}

#[test]
fn a_model_file_of_any_name_gives_a_prefix() {
    let folder = trained("");
    std::fs::rename(folder.path("m.nn"), folder.path("2-temp.v1.nn")).unwrap();
    folder.ok("export 2-temp.v1.nn --to c -o m.h");
    assert_has(&String::from_utf8(folder.read("m.h")).unwrap(), "model_2_temp_v1_predict(");
}

#[test]
fn mistakes_are_refused_and_no_model_is_overwritten() {
    let folder = trained("");
    let model = folder.read("m.nn");
    std::fs::write(folder.path("other.nn"), &model).unwrap();
    folder.refuses("export m.nn --to c -o m.nn", 2, "would overwrite");
    folder.refuses("export m.nn --to c -o other.nn", 2, "would overwrite");
    folder.refuses("export m.nn --to onnx -o m.onnx --main", 2, "--main needs");
    folder.refuses("export m.nn --to java -o m.java", 2, "java");
    folder.refuses("export data.csv --to c -o m.h", 1, "data.csv");
    assert_eq!([folder.read("m.nn"), folder.read("other.nn")], [model.clone(), model]);
}
