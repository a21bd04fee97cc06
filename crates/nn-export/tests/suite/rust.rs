//! Exported Rust.

use std::fs;

use nn_export::Language;
use tempfile::TempDir;

use crate::cases::{AWKWARD, CASES, COLOURS, case, find, plain, wide_table};
use crate::encoders::GRADES;
use crate::{programs, shell};

/// A folder in which `all.rs` has `top` and then a module for each case.
fn modules(top: &str, main: bool) -> TempDir {
    let (folder, mut all) = (tempfile::tempdir().unwrap(), top.to_owned());
    for (index, case) in CASES.iter().enumerate() {
        let export = case.export(Language::Rust, "2-temp.v1", main);
        fs::write(folder.path().join(format!("m{index}.rs")), export.bytes).unwrap();
        all += &match index % 2 {
            0 => format!("mod m{index};\n"),
            _ => format!("/// Included.\npub mod m{index} {{ include!(\"m{index}.rs\"); }}\n"),
        };
    }
    fs::write(folder.path().join("all.rs"), all).unwrap();
    folder
}

fn with_programs() -> TempDir {
    let mains = String::from_iter((0..CASES.len()).map(|index| format!("m{index}::main,")));
    let case = "std::env::var(\"CASE\").unwrap().parse::<usize>().unwrap()";
    modules(&format!("fn main() -> std::process::ExitCode {{ [{mains}][{case}]() }}\n"), true)
}

const NO_STD: &str = "//! All.\n#![no_std]\n#![forbid(unsafe_code)]\n#![deny(missing_docs)]\n";

#[test]
fn programs_agree_with_their_models_and_refuse_bad_rows() {
    let folder = with_programs();
    shell(&folder, "rustc -D warnings all.rs");
    programs::assert_all_agree(&folder.path().join("all"));
    programs::assert_extreme_probabilities_are_exact(&folder.path().join("all"));
    programs::assert_bad_rows_fail(&folder.path().join("all"));
}

#[test]
fn a_name_gives_its_level() {
    let folder = tempfile::tempdir().unwrap();
    let source = CASES[find("messy")].export(Language::Rust, "m", false).bytes;
    let tests = COLOURS.map(|(name, level)| {
        format!("assert_eq!(ColourLevel::named({name:?}), ColourLevel::{level});")
    });
    let grades = GRADES.map(|(name, level)| {
        format!("assert_eq!(g::GradeLevel::named({name:?}) as usize, {level});")
    });
    let main = format!("mod g;\nfn main() {{ {}{} }}\n", tests.concat(), grades.concat());
    let groups = CASES[find("groups")].export(Language::Rust, "g", false).bytes;
    fs::write(folder.path().join("g.rs"), groups).unwrap();
    fs::write(folder.path().join("m.rs"), [source, main.into()].concat()).unwrap();
    shell(&folder, "rustc m.rs");
    shell(&folder, &folder.path().join("m").to_string_lossy());
}

#[test]
fn modules_need_only_core() {
    shell(&modules(NO_STD, false), "rustc --crate-type lib --emit metadata -D warnings all.rs");
}

#[test]
#[ignore = "needs clippy; .ci/run runs it"]
fn clippy_finds_nothing() {
    shell(&with_programs(), "clippy-driver --edition 2024 --emit metadata -D warnings all.rs");
}

#[test]
fn source_keeps_every_bit_of_a_weight() {
    for language in [Language::C, Language::Rust] {
        let export = CASES[find("awkward")].export(language, "m", false);
        let source = String::from_utf8(export.bytes).unwrap().to_lowercase();
        let mut lines =
            source.lines().skip_while(|it| !(it.contains("_weights") && it.contains('=')));
        let weights = lines.nth(1).unwrap().split_terminator(',');
        let bits = weights.map(|weight| weight.trim().parse::<f64>().unwrap().to_bits());
        assert_eq!(Vec::from_iter(bits), AWKWARD.map(f64::to_bits));
    }
}

#[test]
fn ten_times_the_columns_hardly_lengthen_a_prediction() {
    let lines = |repeats| {
        let case = case("wide", &wide_table(repeats, 60, 0), &plain(&["y"], &[2]), String::new());
        let source = String::from_utf8(case.export(Language::Rust, "m", false).bytes).unwrap();
        let predict = source.lines().skip_while(|line| !line.starts_with("pub fn predict"));
        predict.take_while(|&line| line != "}").count()
    };
    // Among more columns there may be another kind, which has a loop of its own.
    let (few, many) = (lines(4), lines(40));
    assert!(few > 10 && many < few + 10, "{few} lines became {many}");
}

#[test]
fn only_columns_that_need_it_are_wide() {
    let wide = |about| CASES[find(about)].export(Language::Rust, "m", false).wide_columns;
    assert_eq!(wide("scales"), ["far", "tiny", "huge", "y", "z", "seven"]);
    assert!(wide("tanh in f32").is_empty() && wide("narrowed").is_empty());
    assert!(wide("messy").contains(&"large".into()) && !wide("messy").contains(&"small".into()));
    assert!(wide("marks in f32").is_empty());
    assert_eq!(wide("stated missing"), ["day"]);
    assert_eq!(wide("levels, 1"), ["far0"]);
}

#[test]
fn narrowing_reports_its_error() {
    let narrowing = CASES[find("narrowed")].export(Language::Rust, "m", false).narrowing;
    assert!((1e-9..1e-5).contains(&(narrowing[0].largest / narrowing[0].deviation)));
    assert!(CASES[find("tanh in f32")].export(Language::Rust, "m", false).narrowing.is_empty());
}
