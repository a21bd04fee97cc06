//! Predictions as text or Parquet.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{self, Write};

use ndarray::{Array2, s};
use nn_data::{Answers, Exact, Excerpt, Labels, ParquetWriter, Table};

use crate::target::decision::decide;
use crate::text::{cell, kept_cell};
use crate::{
    AnswerOptions, Decoding, Derivatives, Description, Explanation, Layout, Link, Misuse, Model,
    Precision, Result, Scale, Setting, Target,
};

/// What is written for a block of rows. A row whose predictions are NaN is left blank.
#[derive(Default)]
pub(super) struct BlockAnswers {
    pub predictions: Array2<f64>,
    /// The low ends and the high ends of intervals, each rows x targets.
    pub ends: Option<[Array2<f64>; 2]>,
    pub explanation: Option<Explanation>,
    pub derivatives: Option<Derivatives>,
    pub in_range: Option<Vec<bool>>,
}

/// Writes the kept cells of each row, its label if it has one, its numbers, and `in_range`.
pub(super) struct AnswerWriter<W: Write> {
    output: Output<W>,
    /// The places of the kept columns in a block.
    kept: Vec<usize>,
    /// Each label as it is written; none for regression.
    labels: Vec<String>,
    preferences: Vec<f64>,
    numbers: Vec<NumberColumn>,
}

enum Output<W: Write> {
    /// `text` is not yet written: at first, it is the header.
    Text {
        output: W,
        text: String,
        separator: char,
    },
    Parquet(Box<ParquetWriter<W>>),
}

struct NumberColumn {
    name: String,
    source: Source,
    digits: Digits,
}

/// Where the numbers of a column come from.
#[derive(Clone, Copy)]
enum Source {
    /// The answer for this target, or the probability of this class.
    Prediction(usize),
    IntervalEnd {
        target: usize,
        end: usize,
    },
    Baseline {
        target: usize,
    },
    Effect {
        target: usize,
        input: usize,
    },
    Derivative {
        target: usize,
        input: usize,
    },
}

impl<W: Write> AnswerWriter<W> {
    /// A block has these `columns`, of which those at `kept` are copied.
    pub fn new(
        model: &Model,
        output: W,
        how: &AnswerOptions,
        columns: &[String],
        kept: Vec<usize>,
    ) -> Result<Self> {
        let (description, schema) = (&model.description, &model.description.schema);
        let labels = schema.labels().unwrap_or_default();
        if how.probabilities && labels.is_empty() {
            let setting = Setting::named("probabilities");
            return Misuse::Needs { setting, what: "a classification model" }.refuse();
        }
        // A level that the model cannot give is refused before any row is read.
        how.interval.map(|level| model.interval(level)).transpose()?;
        let mut names = Vec::from_iter(kept.iter().map(|&place| columns[place].clone()));
        let numbers = number_columns(description, how, &names)?;
        names.extend(schema.labels().map(|_| answer_name(&schema.targets[0], &names)));
        names.extend(numbers.iter().map(|column| column.name.clone()));
        names.extend(how.in_range.then(|| "in_range".into()));
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Misuse::RepeatedOutput(Excerpt::new(name)).refuse();
        }

        let (output, labels) = if how.parquet {
            (Output::Parquet(ParquetWriter::new(output, &names).into()), labels.to_vec())
        } else {
            let separator = if schema.layout == Layout::Csv { ',' } else { ' ' };
            let cells = |texts: &[String]| Vec::from_iter(texts.iter().map(|t| cell(t, separator)));
            let text =
                if separator == ',' { cells(&names).join(",") + "\n" } else { String::new() };
            (Output::Text { output, text, separator }, cells(labels))
        };
        Ok(Self { output, kept, labels, preferences: description.preferences(), numbers })
    }

    /// How many numbers it writes for a row.
    pub fn width(&self) -> usize {
        self.numbers.len()
    }

    /// `block` is read only for kept cells.
    pub fn write(&mut self, block: &Table, answers: &BlockAnswers) -> io::Result<()> {
        let (numbers, classes) = (self.numbers(answers), self.classes(&answers.predictions));
        match &mut self.output {
            Output::Text { output, text, separator } => {
                let columns = self.kept.len() + usize::from(classes.is_some()) + numbers.len();
                let blank = match (*separator, columns) {
                    // Most readers would skip an empty line, and spaces would run together.
                    (',', 1) => "\"\"",
                    (',', _) => "",
                    _ => "NaN",
                };
                for row in 0..answers.predictions.nrows() {
                    for &place in &self.kept {
                        text.push_str(&kept_cell(&block.text(row, place), *separator));
                        text.push(*separator);
                    }
                    if let Some(classes) = &classes {
                        text.push_str(
                            self.labels.get(classes[row] as usize).map_or(blank, |it| it),
                        );
                        text.push(*separator);
                    }
                    for (values, column) in numbers.iter().zip(&self.numbers) {
                        match values[row] {
                            value if value.is_nan() => text.push_str(blank),
                            value => column.digits.write(value, text),
                        }
                        text.push(*separator);
                    }
                    if let Some(in_range) = &answers.in_range {
                        text.push_str(if in_range[row] { "true" } else { "false" });
                        text.push(*separator);
                    }
                    text.pop();
                    text.push('\n');
                }
                output.write_all(text.as_bytes())?;
                text.clear();
                output.flush()
            }
            Output::Parquet(writer) => {
                let labels = classes.map(|codes| Labels { names: self.labels.clone(), codes });
                let mut columns =
                    Vec::from_iter(self.kept.iter().map(|&it| Answers::Kept(block, it)));
                columns.extend(labels.as_ref().map(Answers::Labels));
                columns.extend(numbers.iter().map(|column| Answers::Numbers(column)));
                columns.extend(answers.in_range.as_deref().map(Answers::Booleans));
                writer.write(&columns)
            }
        }
    }

    /// The class that each row is answered with, or [`Labels::BLANK`]. `None` for regression.
    fn classes(&self, probabilities: &Array2<f64>) -> Option<Vec<u32>> {
        let classes = probabilities.outer_iter().map(|row| match row[0].is_nan() {
            true => Labels::BLANK,
            false => decide(row, &self.preferences) as u32,
        });
        (!self.labels.is_empty()).then(|| classes.collect())
    }

    /// The values of each column of numbers.
    fn numbers(&self, answers: &BlockAnswers) -> Vec<Vec<f64>> {
        const ASKED: &str = "the answers follow the options that the columns did";
        let ends = || answers.ends.as_ref().expect(ASKED);
        let explanation = || answers.explanation.as_ref().expect(ASKED);
        let derivatives = || answers.derivatives.as_ref().expect(ASKED);
        let values = |column: &NumberColumn| match column.source {
            Source::Prediction(at) => answers.predictions.column(at),
            Source::IntervalEnd { target, end } => ends()[end].column(target),
            Source::Baseline { target } => explanation().baselines.column(target),
            Source::Effect { target, input } => explanation().effects.slice(s![.., target, input]),
            Source::Derivative { target, input } => {
                derivatives().values.slice(s![.., target, input])
            }
        };
        self.numbers.iter().map(|column| values(column).to_vec()).collect()
    }

    pub fn finish(self) -> io::Result<()> {
        match self.output {
            Output::Text { mut output, text, .. } => {
                output.write_all(text.as_bytes()).and(output.flush())
            }
            Output::Parquet(writer) => writer.finish(),
        }
    }
}

/// The true value, if it is `kept` beside the answer, must not share its name.
fn answer_name(Target { name, .. }: &Target, kept: &[String]) -> String {
    if kept.contains(name) { format!("{name}_predicted") } else { name.clone() }
}

/// The columns of numbers that follow those that are `kept`, and the label.
fn number_columns(
    model: &Description,
    how: &AnswerOptions,
    kept: &[String],
) -> Result<Vec<NumberColumn>> {
    let (schema, mut columns) = (&model.schema, Vec::new());
    let mut add = |name, source, digits| columns.push(NumberColumn { name, source, digits });
    let digits = Vec::from_iter(schema.targets.iter().map(|it| Digits::of_answers(model, it)));
    let targets = || schema.targets.iter().enumerate();
    for (target, column) in targets().filter(|_| schema.labels().is_none()) {
        add(answer_name(column, kept), Source::Prediction(target), digits[target]);
        for (end, word) in ["low", "high"].iter().enumerate().filter(|_| how.interval.is_some()) {
            let name = format!("{}_{word}", column.name);
            add(name, Source::IntervalEnd { target, end }, digits[target]);
        }
    }
    if how.probabilities {
        for (class, label) in schema.labels().unwrap_or_default().iter().enumerate() {
            add(format!("p({label})"), Source::Prediction(class), digits[0]);
        }
    }
    if how.explain {
        let inputs = Explanation::inputs(schema)?;
        for (target, Target { name, .. }) in targets() {
            let (baseline, on) = match schema.targets.len() {
                1 => ("baseline".into(), String::new()),
                _ => (format!("baseline({name})"), format!(" on {name}")),
            };
            add(baseline, Source::Baseline { target }, digits[target]);
            for (input, name) in inputs.iter().enumerate() {
                add(
                    format!("effect({name}{on})"),
                    Source::Effect { target, input },
                    digits[target],
                );
            }
        }
    }
    if how.derivatives {
        let inputs = Derivatives::inputs(schema)?;
        let digits =
            if model.precision == Precision::F32 { Digits::Significant } else { Digits::All };
        for (target, Target { name, .. }) in targets() {
            for (input, by) in inputs.iter().enumerate() {
                add(format!("d({name})/d({by})"), Source::Derivative { target, input }, digits);
            }
        }
    }
    Ok(columns)
}

/// How many of a prediction's digits mean something.
#[derive(Clone, Copy)]
enum Digits {
    All,
    /// Those of the `f32` that it came from.
    Single,
    /// As many as an `f32` has, of a number that may lie beyond its range.
    Significant,
    /// As many decimals as this power of ten has zeros. Scaling an `f32` back adds digits that it
    /// never had, but a large offset puts true ones in front, so a count of digits would not do.
    Decimals(f64),
}

impl Digits {
    fn of_answers(model: &Description, target: &Target) -> Self {
        let is_relative = model.schema.exposure().is_some()
            || model.links.iter().any(|&link| link != Link::Identity);
        match target.decoding {
            Decoding::Number(scale) if !is_relative => Self::new(model.precision, scale),
            // These answers keep their digits however small they are.
            Decoding::Number(scale) if !(1e-15..1e15).contains(&scale.unit) => Self::All,
            Decoding::Number(_) | Decoding::Classes { .. } => {
                Self::new(model.precision, Scale::NONE)
            }
            Decoding::Logarithm(_) | Decoding::Constant { .. } => Self::All,
        }
    }

    fn new(precision: Precision, scale: Scale) -> Self {
        // This keeps eight digits of the column's unit. Powers of ten are exact up to 1e22.
        let decimals = (7 - scale.unit.log10().floor() as i32).max(0);
        match precision {
            Precision::F32 if scale == Scale::NONE => Self::Single,
            Precision::F32 if decimals <= 22 => Self::Decimals(10_f64.powi(decimals)),
            _ => Self::All,
        }
    }

    fn write(self, value: f64, text: &mut String) {
        match self {
            Self::Significant if (value as f32).is_normal() => {
                return Self::Single.write(value, text);
            }
            Self::All | Self::Significant => write!(text, "{}", Exact(value)),
            Self::Single => write!(text, "{}", Exact(value as f32)),
            Self::Decimals(power) => {
                write!(text, "{}", Exact((value * power).round() / power + 0.0))
            }
        }
        .expect("a string takes any text");
    }
}
