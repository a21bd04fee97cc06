//! Predictions as text or Parquet.

use std::fmt::Write as _;
use std::io::{self, Write};

use ndarray::Array2;
use nn_data::{Answers, Exact, Labels, ParquetWriter, Table};

use crate::target::decision::decide;
use crate::text::{cell, kept_cell};
use crate::{
    AnswerOptions, Decoding, Interval, Layout, Link, Misuse, Model, Precision, Result, Scale,
    Setting,
};

/// Writes the kept cells of each row, its label if it has one, and its numbers.
pub(super) struct AnswerWriter<W: Write> {
    output: Output<W>,
    /// The places of the kept columns in a block.
    kept: Vec<usize>,
    /// Each label as it is written; none for regression.
    labels: Vec<String>,
    preferences: Vec<f64>,
    /// How to write each of a row's numbers.
    digits: Vec<Digits>,
    interval: Option<Interval>,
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
        let interval = how.interval.map(|level| model.interval(level)).transpose()?;
        let mut names = Vec::from_iter(kept.iter().map(|&place| columns[place].clone()));
        let mut digits = Vec::new();
        let is_relative = schema.exposure().is_some()
            || description.links.iter().any(|&link| link != Link::Identity);
        for target in &schema.targets {
            if names[..kept.len()].contains(&target.name) {
                // The true value, kept beside the answer, must not share its name.
                names.push(format!("{}_predicted", target.name));
            } else {
                names.push(target.name.clone());
            }
            if interval.is_some() {
                names.extend(["low", "high"].map(|end| format!("{}_{end}", target.name)));
            }
            match target.decoding {
                // These answers keep their digits however small they are.
                Decoding::Number(_) if is_relative => {
                    digits.push(Digits::new(description.precision, Scale::NONE));
                }
                Decoding::Number(scale) => digits.push(Digits::new(description.precision, scale)),
                Decoding::Logarithm(_) | Decoding::Constant { .. } => digits.push(Digits::All),
                Decoding::Classes { .. } => {}
            }
        }
        if how.probabilities {
            names.extend(labels.iter().map(|label| format!("p({label})")));
            digits = vec![Digits::new(description.precision, Scale::NONE); labels.len()];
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
        Ok(Self { output, kept, labels, preferences: description.preferences(), digits, interval })
    }

    pub fn write(
        &mut self,
        block: &Table,
        predictions: &Array2<f64>,
        ends: Option<[Array2<f64>; 2]>,
    ) -> io::Result<()> {
        let rows = || predictions.rows().into_iter();
        let class = |row| (!self.labels.is_empty()).then(|| decide(row, &self.preferences));
        let with_ends = |index, target, value| {
            let ends = ends.iter().flatten().map(move |ends| ends[[index, target]]);
            [value].into_iter().chain(ends)
        };
        match &mut self.output {
            Output::Text { output, text, separator } => {
                for (index, row) in rows().enumerate() {
                    for &place in &self.kept {
                        text.push_str(&kept_cell(&block.text(index, place), *separator));
                        text.push(*separator);
                    }
                    if let Some(class) = class(row) {
                        text.push_str(&self.labels[class]);
                        text.push(*separator);
                    }
                    for (target, (&value, digits)) in row.iter().zip(&self.digits).enumerate() {
                        for value in with_ends(index, target, value) {
                            digits.write(value, text);
                            text.push(*separator);
                        }
                    }
                    text.pop();
                    text.push('\n');
                }
                output.write_all(text.as_bytes())?;
                text.clear();
                output.flush()
            }
            Output::Parquet(writer) => {
                let codes = rows().filter_map(class).map(|class| class as u32).collect();
                let labels = Labels { names: self.labels.clone(), codes };
                let each = if self.interval.is_some() { 3 } else { 1 };
                let mut numbers = vec![Vec::new(); each * self.digits.len()];
                for (index, row) in rows().enumerate() {
                    let values = row
                        .iter()
                        .enumerate()
                        .flat_map(|(target, &it)| with_ends(index, target, it));
                    numbers.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
                }
                let mut columns =
                    Vec::from_iter(self.kept.iter().map(|&it| Answers::Kept(block, it)));
                columns.extend((!self.labels.is_empty()).then_some(Answers::Labels(&labels)));
                columns.extend(numbers.iter().map(|column| Answers::Numbers(column)));
                writer.write(&columns)
            }
        }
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

/// How many of a prediction's digits mean something.
#[derive(Clone, Copy)]
enum Digits {
    All,
    /// Those of the `f32` that it came from.
    Single,
    /// As many decimals as this power of ten has zeros. Scaling an `f32` back adds digits that it
    /// never had, but a large offset puts true ones in front, so a count of digits would not do.
    Decimals(f64),
}

impl Digits {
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
            Self::All => write!(text, "{}", Exact(value)),
            Self::Single => write!(text, "{}", Exact(value as f32)),
            Self::Decimals(power) => {
                write!(text, "{}", Exact((value * power).round() / power + 0.0))
            }
        }
        .expect("a string takes any text");
    }
}
