//! Solves a contest problem with a network: which of two percentages is the larger? It trains a
//! model, checks every pair, and writes one C++ file that needs only the standard library.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use nn_core::Activation;
use nn_data::{Format, Reader, Table};
use nn_export::{Export, Language};
use nn_model::{Method, Model, Precision, Recipe, Settings};

/// The judge separates `x` and `y` by a space, which is not how a model of CSV reads rows.
const MAIN: &str = r#"
#include <cstdio>

int main() {
    contest_input input;
    while (std::scanf("%lf %lf", &input.x, &input.y) == 2) {
        std::puts(contest_label_name(contest_predict(&input).label));
    }
}
"#;

/// Writes a C++ program that reads x and y, from 0 to 100, and prints NO if x > y, YES if x < y,
/// and otherwise "equal probability", by running a network.
#[derive(Parser)]
#[command(name = "contest")]
struct Options {
    /// Write the program here, if no such file exists
    #[arg(default_value = "contest.cpp")]
    file: PathBuf,
    /// Decides the first weights
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let Options { file, seed } = Options::parse();
    ensure!(!file.exists(), "{} exists; name another file", file.display());
    let source = solution(seed)?;
    fs::write(&file, &source)?;
    println!("All {} pairs are right.", pairs().count());
    println!("Wrote {}, of {} bytes.", file.display(), source.len());
    Ok(())
}

fn pairs() -> impl Iterator<Item = (u8, u8, &'static str)> {
    let verdict = |x: u8, y| ["YES", "equal probability", "NO"][(x.cmp(&y) as i8 + 1) as usize];
    (0..=100).flat_map(move |x| (0..=100).map(move |y| (x, y, verdict(x, y))))
}

/// Fails unless the network answers every pair rightly.
fn solution(seed: u64) -> Result<Vec<u8>> {
    let rows = pairs().map(|(x, y, verdict)| format!("{x},{y},{verdict}\n"));
    let file = "x,y,verdict\n".to_owned() + &String::from_iter(rows);
    let read = || Reader::new(file.as_bytes(), "pairs", Format::Csv);
    // The equal pairs are a sliver between the others, which takes large and exact weights.
    let settings = Settings {
        recipe: Recipe::Plain,
        hidden: Some(vec![4]),
        activations: vec![Activation::Tanh],
        optimizer: Some(Method::Lbfgs),
        precision: Some(Precision::F64),
        epochs: Some(500),
        goal: Some(1e-6),
        seed,
        ..Settings::new(["verdict"])
    };
    let model = Model::train(&Table::read(read()?)?, &settings)?;

    let mut answers = Vec::new();
    model.answer(read()?, &mut answers, &Default::default())?;
    let is_right = str::from_utf8(&answers)?.lines().skip(1).eq(pairs().map(|pair| pair.2));
    ensure!(is_right, "the network gets some pairs wrong; try another --seed");
    let export = Export::new(&model, Language::C, &nn_export::Options::named("contest"))?;
    Ok([&export.bytes, MAIN.as_bytes()].concat())
}

#[test]
#[ignore = "needs g++; .ci/run runs it"]
fn the_compiled_file_answers_every_pair() -> Result<()> {
    use std::process::Command;

    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    fs::write(path("contest.cpp"), solution(0)?)?;
    fs::write(path("pairs"), String::from_iter(pairs().map(|(x, y, _)| format!("{x} {y}\n"))))?;
    let options = ["-O2", "-Wall", "-Wextra", "-Werror", "contest.cpp", "-o", "contest"];
    assert!(Command::new("g++").args(options).current_dir(&folder).status()?.success());
    let printed = Command::new(path("contest")).stdin(fs::File::open(path("pairs"))?).output()?;
    let verdicts = Vec::from_iter(str::from_utf8(&printed.stdout)?.lines());
    assert_eq!([verdicts[0], verdicts[1], verdicts[101]], ["equal probability", "YES", "NO"]);
    assert!(verdicts.into_iter().eq(pairs().map(|pair| pair.2)));
    Ok(())
}
