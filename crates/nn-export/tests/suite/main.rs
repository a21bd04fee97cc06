//! Exports, compiled and run, against the answers of the models that they were written from.
//!
//! The tests that need more than Rust are marked as ignored, and `.ci/run` runs them.

mod answers;
mod c;
mod cases;
mod checkout;
mod encoders;
mod notations;
mod onnx;
mod programs;
mod rust;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use nn_data::{Format, Reader, Table};
use nn_export::{Export, Language};
use nn_model::{AnswerOptions, Model, Precision};

/// A model, and rows to ask it about.
struct Case {
    about: String,
    model: Model,
    /// Of the export, if not the model's own.
    precision: Option<Precision>,
    /// For CSV, with the header.
    rows: String,
    /// Of each target in training.
    deviations: Vec<f64>,
    /// Whether errors are measured against each answer, rather than against those.
    is_relative: bool,
}

impl Case {
    fn export(&self, language: Language, name: &str, main: bool) -> Export {
        let mut options = nn_export::Options::named(name);
        (options.main, options.precision) = (main, self.precision);
        Export::new(&self.model, language, &options).unwrap()
    }

    fn is_csv(&self) -> bool {
        self.model.input_options().format == Format::Csv
    }

    fn classifies(&self) -> bool {
        self.model.description().schema.labels().is_some()
    }

    fn reader(&self) -> Reader<'_> {
        Reader::new(self.rows.as_bytes(), "rows", self.model.input_options()).unwrap()
    }

    fn table(&self) -> Table {
        Table::read(self.reader()).unwrap()
    }

    fn without_header<'t>(&self, text: &'t str) -> &'t str {
        if self.is_csv() { text.split_once('\n').unwrap().1 } else { text }
    }

    /// What `nn predict` prints, with any probabilities.
    fn expected(&self) -> String {
        let (mut text, probabilities) = (Vec::new(), self.classifies());
        let how = AnswerOptions { probabilities, ..AnswerOptions::default() };
        let notes = self.model.answer(self.reader(), &mut text, &how);
        notes.unwrap_or_else(|error| panic!("{}: {error}", self.about));
        self.without_header(&String::from_utf8(text).unwrap()).into()
    }

    /// The largest error allowed in each number of a row, which may be relative.
    fn tolerances(&self) -> Vec<f64> {
        let precision = self.precision.unwrap_or(self.model.description().precision);
        let share = if precision == Precision::F64 { 1e-9 } else { 1e-4 };
        match self.model.description().schema.labels() {
            Some(labels) => vec![share; labels.len()],
            None if self.is_relative => vec![share; self.deviations.len()],
            None => self.deviations.iter().map(|deviation| share * deviation).collect(),
        }
    }

    /// Whether these probabilities leave the choice of label to rounding.
    fn is_near_tie(&self, probabilities: &[f64]) -> bool {
        let factors = self.model.description().preferences();
        let mut scores = Vec::from_iter(probabilities.iter().zip(factors).map(|(p, it)| p * it));
        scores.sort_by(|a, b| b.total_cmp(a));
        scores.len() > 1 && scores[0] - scores[1] < 1e-3 * scores[0]
    }

    /// Compares what a program printed with what `nn predict` does.
    fn assert_agrees(&self, printed: &str) {
        let (expected, tolerances) = (self.expected(), self.tolerances());
        assert_eq!(printed.lines().count(), expected.lines().count(), "{}", self.about);
        let split = |line: &str| {
            let mut cells =
                line.rsplitn(tolerances.len() + 1, if self.is_csv() { ',' } else { ' ' });
            let numbers =
                cells.by_ref().take(tolerances.len()).map(|it| it.parse::<f64>().unwrap());
            let mut numbers = Vec::from_iter(numbers);
            numbers.reverse();
            (numbers, cells.next().map(String::from))
        };
        for (row, (line, right)) in printed.lines().zip(expected.lines()).enumerate() {
            let ((numbers, label), (right_numbers, right_label)) = (split(line), split(right));
            let mut errors = numbers.iter().zip(&right_numbers).zip(&tolerances);
            let size = |right: &f64| if self.is_relative { right.abs() } else { 1.0 };
            let ends = self.model.description().schema.targets.iter().map(|it| it.domain.ends());
            let agrees = errors.all(|((a, b), most)| (a - b).abs() <= most * size(b))
                && numbers.iter().zip(ends).all(|(it, [low, high])| (low..=high).contains(it))
                && (label == right_label || self.is_near_tie(&right_numbers));
            assert!(agrees, "{}, row {row}: {line} should be {right}", self.about);
        }
    }
}

fn run(command: &mut Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    // A program that fails early closes its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// What a command prints, which must succeed.
#[track_caller]
fn succeed(command: &mut Command, input: &str) -> String {
    let Output { status, stdout, stderr } = run(command, input);
    assert!(status.success(), "{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// A command line, to be run in `folder`.
fn command(folder: &tempfile::TempDir, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder);
    command
}

/// What a command line prints in `folder`, which must succeed.
#[track_caller]
fn shell(folder: &tempfile::TempDir, line: &str) -> String {
    succeed(&mut command(folder, line), "")
}
