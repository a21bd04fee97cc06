//! Tables in, models out, through the public interface.

mod answers;
mod classes;
mod columns;
mod continuing;
mod encoding;
mod explaining;
mod format1;
mod guesses;
mod model_file;
mod predicting;
mod recipes;
mod scores;
mod splits;

use nn_core::rand::rngs::StdRng;
use nn_core::rand::{Rng, SeedableRng};
use nn_data::{Format, Reader, Table};
use nn_model::{Model, Monitor, Plan, Recipe, Score, Settings, Trained};

/// A seeded source of cells.
struct Dice(StdRng);

impl Dice {
    /// From -1 to 1.
    fn uniform(&mut self) -> f64 {
        self.0.random_range(-1.0..1.0)
    }

    fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.0.random::<f64>()).ln()).sqrt();
        radius * (std::f64::consts::PI * self.uniform()).cos()
    }

    fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }
}

fn read(text: &str) -> Table {
    Table::read(Reader::new(text.as_bytes(), "data", Format::Csv).unwrap()).unwrap()
}

/// A table of what `row` makes of each index and of dice with this seed.
fn table(
    header: &str,
    rows: usize,
    seed: u64,
    mut row: impl FnMut(usize, &mut Dice) -> String,
) -> Table {
    let mut dice = Dice(StdRng::seed_from_u64(seed));
    read(&(0..rows).fold(format!("{header}\n"), |text, i| text + &row(i, &mut dice) + "\n"))
}

/// Numbers with gaps and outliers, dates, booleans, and names that are missing or rare, beside a
/// noisy `y` and a `kind` of three classes.
fn mixed(rows: usize, seed: u64) -> Table {
    table("a,gappy,wild,when,flag,colour,same,y,kind", rows, seed, |i, dice| {
        let (a, colour) = (dice.uniform(), dice.below(4));
        let gappy = if i % 7 == 0 { String::new() } else { dice.uniform().to_string() };
        let wild = if i == 5 { 1e5 } else { dice.normal() + if i == 6 { 9.0 } else { 0.0 } };
        let (month, day, hour) = (1 + dice.below(12), 1 + dice.below(28), dice.below(24));
        let when = format!("{}-{month:02}-{day:02} {hour:02}:30", 2020 + i % 3);
        let name = if i == 9 { "mauve" } else { ["red", "green", "blue", ""][colour] };
        let y = (3.0 * a).sin() + f64::from(a > 0.3) + colour as f64 / 2.0 + 0.7 * dice.normal();
        let kind = ["low", "mid", "high"][usize::from(y > 0.3) + usize::from(y > 1.5)];
        format!("{a},{gappy},{wild},{when},{},{name},1,{y},{kind}", i % 2 == 0)
    })
}

/// The defaults, for the target `y`.
fn auto() -> Settings {
    Settings::new(["y"])
}

fn plain() -> Settings {
    Settings { recipe: Recipe::Plain, ..auto() }
}

/// For tests in which it does not matter how good the model is.
fn brief(settings: Settings) -> Settings {
    Settings { epochs: Some(2), ..settings }
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

#[track_caller]
fn fit(table: &Table, settings: &Settings) -> Trained {
    Plan::new(table, settings).unwrap().fit(&Monitor::default()).unwrap()
}

#[track_caller]
fn train(table: &Table, settings: &Settings) -> Model {
    Model::train(table, settings).unwrap()
}

/// What planning says, a note to a line.
#[track_caller]
fn notes(table: &Table, settings: &Settings) -> String {
    Plan::new(table, settings).unwrap().notes().iter().map(|note| format!("{note}\n")).collect()
}

#[track_caller]
fn refusal(table: &Table, settings: &Settings) -> String {
    Model::train(table, settings).map(drop).unwrap_err().to_string()
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "{unwanted:?} is in:\n{text}");
}

/// R2, or the accuracy.
fn quality(score: &Score) -> f64 {
    match score {
        Score::Numbers { r2, .. } => r2.unwrap(),
        Score::Classes { accuracy, .. } => *accuracy,
    }
}

fn held_out_quality(model: &Model) -> f64 {
    quality(&model.description().training.held_out.as_ref().unwrap().score)
}

#[track_caller]
fn quality_on(model: &Model, table: &Table) -> f64 {
    quality(&model.evaluate(table).unwrap().score)
}
