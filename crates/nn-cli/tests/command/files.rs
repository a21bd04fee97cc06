//! Where output goes, and that no file is lost.

use std::fs;

use crate::{Folder, plane};

#[test]
fn generate_writes_csv_or_text_by_the_name() {
    let folder = Folder::new();
    assert_eq!(folder.ok("generate xor --rows 2").out, "0 0 0\n0 1 1\n");
    folder.ok("generate xor --rows 2 -o xor.CSV");
    assert_eq!(folder.read("xor.CSV"), b"x1,x2,y\n0,0,0\n0,1,1\n");
}

#[test]
fn the_default_model_name_never_replaces_a_file() {
    let folder = Folder::with(&plane(9));
    folder.write("data.nn", "mine");
    assert_eq!(folder.json("train data.csv --target y --epochs 1")["model"], "data-2.nn");
    assert_eq!(folder.names(), ["data-2.nn", "data.csv", "data.nn"]);
    assert_eq!(folder.read("data.nn"), b"mine");
}

#[test]
fn no_output_may_be_an_input() {
    let folder = Folder::with(&plane(9));
    folder.plain("--epochs 1");
    folder.write("other.csv", &plane(5));
    fs::hard_link(folder.path("data.csv"), folder.path("hard")).unwrap();
    for arguments in [
        "train data.csv --target y -o ./data.csv",
        "train data.csv --target y -o hard",
        "train data.csv --target y --validation other.csv -o other.csv",
        "predict m.nn data.csv -o data.csv",
        "predict m.nn data.csv -o m.nn",
    ] {
        folder.refuses(arguments, 2, "would overwrite");
    }
    let input = fs::File::open(folder.path("data.csv")).unwrap();
    let redirected = folder.command("predict m.nn -o data.csv").stdin(input).output().unwrap();
    assert_eq!(redirected.status.code(), Some(2));
    assert_eq!(folder.read("data.csv"), plane(9).as_bytes());
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_stands_for_its_file() {
    let folder = Folder::with(&plane(9));
    folder.write("old", "");
    std::os::unix::fs::symlink("data.csv", folder.path("soft")).unwrap();
    std::os::unix::fs::symlink("old", folder.path("m.nn")).unwrap();
    folder.refuses("train data.csv --target y -o soft", 2, "would overwrite");
    folder.plain("--epochs 1");
    assert!(folder.path("m.nn").is_symlink());
    folder.ok("inspect old");
}

#[test]
fn an_unwritable_path_is_reported_before_training() {
    let folder = Folder::with(&plane(9));
    folder.write("locked", "");
    let mut permissions = fs::metadata(folder.path("locked")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("locked"), permissions).unwrap();
    for path in ["missing/m.nn", "missing/", ".", "locked"] {
        // Training would fail with another message.
        let train = format!("train data.csv --target y --learning-rate 1e30 -o {path}");
        folder.refuses(&train, 1, "cannot write");
    }
}

#[test]
fn a_failure_leaves_the_old_output_as_it_was() {
    let folder = Folder::with(&plane(20));
    folder.plain("--epochs 1");
    folder.write("out", "old");
    folder.write("bad.csv", &(plane(100_000) + "1,1e300,1\n"));
    folder.refuses("predict m.nn bad.csv -o out", 1, "line 100002");
    let model = folder.read("m.nn");
    folder.refuses(
        "train data.csv --target y --recipe plain --learning-rate 1e30 -o m.nn",
        1,
        "diverged",
    );
    assert!(folder.read("m.nn") == model);
    assert_eq!(folder.read("out"), b"old");
}

#[test]
fn a_file_that_is_no_model_is_named() {
    let folder = Folder::with(&plane(9));
    folder.refuses(
        "predict data.csv data.csv",
        1,
        "data.csv: this is not an nn model; the model comes first",
    );
    folder.refuses("inspect gone.nn", 1, "gone.nn: cannot read");
}

#[test]
fn standard_output_destroys_nothing() {
    let folder = Folder::with(&plane(9));
    folder.plain("--epochs 1");
    let model = folder.read("m.nn");
    let append = |arguments: &str, name: &str| {
        let file = fs::File::options().append(true).open(folder.path(name)).unwrap();
        folder.command(arguments).stdout(file).output().unwrap().status.code()
    };
    for arguments in ["inspect m.nn", "evaluate m.nn data.csv", "train data.csv --target y -o m.nn"]
    {
        assert_eq!(append(arguments, "m.nn"), Some(2), "{arguments}");
    }
    assert_eq!(append("train data.csv --target y", "data.csv"), Some(2));
    assert!(folder.read("m.nn") == model && folder.read("data.csv") == plane(9).as_bytes());
    folder.write("log", "old\n");
    let stream = if cfg!(unix) { "/dev/stdout" } else { "log" };
    assert_eq!(append(&format!("predict m.nn data.csv -o {stream}"), "log"), Some(0));
    assert!(folder.read("log").starts_with(b"old\ny\n"));
}

#[test]
fn models_and_data_do_not_replace_each_other() {
    let folder = Folder::with(&plane(9));
    folder.plain("--epochs 1");
    folder.ok("train data.csv --target y --epochs 1 -o b.nn");
    folder.write("test.csv", &plane(5));
    folder.refuses("train data.csv --target y -o test.csv", 2, "which is not a model");
    folder.refuses("predict m.nn data.csv -o b.nn", 2, "b.nn, a model");
    folder.refuses("generate xor -o b.nn", 2, "b.nn, a model");
}
