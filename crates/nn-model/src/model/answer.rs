//! Streaming predictions: rows in, text out.

use std::fmt::Write as _;
use std::io::{self, Write};

use ndarray::Array2;
use nn_data::{Exact, Reader, Stream, Table};

use crate::encode::reader::CellReader;
use crate::target::decision::decide;
use crate::text::{cell, kept_cell};
use crate::{
    Decoding, Error, Interval, Layout, Misuse, Model, Note, Precision, Result, RowSet, Scale,
    Setting,
};

/// About how many numbers are held for a block of rows.
const BLOCK_CELLS: usize = 1 << 19;

/// How [`Model::answer`] writes.
#[derive(Clone, Debug, Default)]
pub struct AnswerOptions {
    /// Columns to copy, as typed, in front of the answers: names or [patterns](nn_data::Header::find_all).
    pub keep: Vec<String>,
    /// Follows the label with the probability of each class.
    pub probabilities: bool,
    /// Follows each number with the ends of an [interval](Model::interval) at this level.
    pub interval: Option<f64>,
}

impl Model {
    /// Writes a row of answers for each of `rows`, in constant memory: CSV with a header, or the
    /// text format if the model was trained on that. Read the rows in [`Self::input_options`], and
    /// keep the empty ones. Returns what the user should know about them.
    pub fn answer(
        &self,
        rows: Reader,
        output: impl Write,
        how: &AnswerOptions,
    ) -> Result<Vec<Note>> {
        self.stream(rows, output, how, None)
    }

    /// As [`Self::answer`], for a pipe or a person: the rows that have arrived are answered before
    /// more are awaited. `notify` hears of each kind of odd cell when it first comes, and again
    /// at the end if more have.
    pub fn answer_as_they_come(
        &self,
        rows: Reader,
        output: impl Write,
        how: &AnswerOptions,
        mut notify: impl FnMut(Note),
    ) -> Result<()> {
        self.stream(rows, output, how, Some(&mut notify))?.into_iter().for_each(notify);
        Ok(())
    }

    /// Returns the notes that `notify` has not had.
    fn stream(
        &self,
        rows: Reader,
        output: impl Write,
        how: &AnswerOptions,
        mut notify: Option<&mut dyn FnMut(Note)>,
    ) -> Result<Vec<Note>> {
        let (schema, header) = (&self.description.schema, rows.header().clone());
        schema.check_width(&header)?;
        let [numbers, labels] = CellReader::new(schema, &header)?.columns();
        let mut kept = Vec::new();
        for name in &how.keep {
            let found = header.find_all(name)?;
            kept.extend(Vec::from_iter(found.into_iter().filter(|column| !kept.contains(column))));
        }
        let mut stream = rows.stream(&numbers, &[&labels[..], &kept].concat());
        let mut reader = CellReader::new(schema, stream.header())?;
        let kept = kept.iter().map(|&column| stream.header().find(&header.names()[column]));
        let kept = kept.collect::<nn_data::Result<_>>()?;
        let mut writer = AnswerWriter::new(self, output, how, stream.header().names(), kept)?;
        let width = stream.header().names().len() + self.description.guess.len();
        let next = if notify.is_some() { Stream::next_arrived } else { Stream::next_block };
        while let Some(block) = next(&mut stream, BLOCK_CELLS.div_ceil(width))? {
            // Whoever waits at a pipe gets the answers to the rows above a faulty one.
            let (before, mut fault) = (notify.is_some().then(|| reader.clone()), None);
            let answers = loop {
                match (self.answer_block(&mut reader, block), &before) {
                    (Err(error), Some(before))
                        if let Some(rows @ 1..) = rows_above(block, &error) =>
                    {
                        block.truncate(rows);
                        (reader, fault) = (before.clone(), Some(error));
                    }
                    (answers, _) => break answers?,
                }
            };
            writer.add(block, &answers);
            if let Some(notify) = &mut notify {
                reader.first_notes().into_iter().for_each(notify);
            }
            writer.flush()?;
            fault.map_or(Ok(()), Err)?;
        }
        writer.flush()?;
        reader.check_kinds(&header, true)?;
        Ok(stream.findings().iter().map(Note::from).chain(reader.notes()).collect())
    }

    fn answer_block(&self, reader: &mut CellReader, block: &Table) -> Result<Array2<f64>> {
        let answers = self.predict_cells(&reader.read(block)?, &RowSet::All(block.rows()))?;
        answers.map_err(|row| Error::Overflow {
            file: block.header().file().into(),
            line: block.line(row),
        })
    }
}

/// How many rows of `block` lie above the one that `error` names, if it names one of them.
fn rows_above(block: &Table, error: &Error) -> Option<usize> {
    let line = error.line()?;
    (0..block.rows()).find(|&row| block.line(row) >= line)
}

/// Writes predictions as text.
struct AnswerWriter<W> {
    output: W,
    /// What is not yet written: at first, the header.
    text: String,
    separator: char,
    /// The places of the kept columns in a block.
    kept: Vec<usize>,
    /// Each label as a cell; none for regression.
    labels: Vec<String>,
    preferences: Vec<f64>,
    /// How to write each of a row's numbers.
    digits: Vec<Digits>,
    interval: Option<Interval>,
}

impl<W: Write> AnswerWriter<W> {
    /// A block has these `columns`, of which those at `kept` are copied.
    fn new(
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
                Decoding::Number(scale) => digits.push(Digits::new(description.precision, scale)),
                Decoding::Constant { .. } => digits.push(Digits::All),
                Decoding::Classes { .. } => {}
            }
        }
        if how.probabilities {
            names.extend(labels.iter().map(|label| format!("p({label})")));
            digits = vec![Digits::new(description.precision, Scale::NONE); labels.len()];
        }
        let separator = if schema.layout == Layout::Csv { ',' } else { ' ' };
        let cells = |texts: &[String]| Vec::from_iter(texts.iter().map(|t| cell(t, separator)));
        let text = if separator == ',' { cells(&names).join(",") + "\n" } else { String::new() };
        let (labels, preferences) = (cells(labels), description.preferences());
        Ok(Self { output, text, separator, kept, labels, preferences, digits, interval })
    }

    fn add(&mut self, block: &Table, predictions: &Array2<f64>) {
        let Self { text, separator, .. } = self;
        for (index, row) in predictions.rows().into_iter().enumerate() {
            for &place in &self.kept {
                text.push_str(&kept_cell(&block.text(index, place), *separator));
                text.push(*separator);
            }
            if !self.labels.is_empty() {
                text.push_str(&self.labels[decide(row, &self.preferences)]);
                text.push(*separator);
            }
            for (target, (&value, digits)) in row.iter().zip(&self.digits).enumerate() {
                let ends = self.interval.iter().flat_map(|interval| interval.around(target, value));
                for value in [value].into_iter().chain(ends) {
                    digits.write(value, text);
                    text.push(*separator);
                }
            }
            text.pop();
            text.push('\n');
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(self.text.as_bytes())?;
        self.text.clear();
        self.output.flush()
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
