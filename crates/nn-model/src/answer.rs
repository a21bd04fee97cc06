//! Streaming predictions: rows in, text out.

use std::fmt::Write as _;
use std::io::{self, Write};

use ndarray::Array2;
use nn_data::{Exact, Kind, Reader, Want};

use crate::model::likeliest;
use crate::output::cell;
use crate::rows::Rows;
use crate::{Encoding, Error, Layout, Model, Precision, Result, Scale};

/// About how many numbers are held for a block of rows.
const BLOCK_CELLS: usize = 1 << 18;

/// How [`Model::answer`] writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answers {
    /// Follows the label with the probability of each class.
    pub probabilities: bool,
    /// Answers each row before reading the next, instead of working in faster blocks.
    pub at_once: bool,
}

impl Model {
    /// Writes a row of answers for each of `rows`, in constant memory: CSV with a header, or the
    /// text format if the model was trained on that. Read the rows in [`Self::input_format`].
    pub fn answer(&self, rows: Reader, output: impl Write, how: Answers) -> Result<()> {
        let mut sheet = Sheet::new(self, output, how.probabilities)?;
        let inputs = self.description.schema().find_inputs(rows.header())?;
        let width = inputs.len() + sheet.digits.len() + sheet.labels.len();
        let block_rows = if how.at_once { 1 } else { BLOCK_CELLS.div_ceil(width) };
        let want = Want::Values(Kind::Number.into());
        let mut stream = rows.stream(inputs.iter().map(|found| (found.0, want)));
        while let Some(block) = stream.next_block(block_rows)? {
            let cells =
                inputs.iter().enumerate().map(|(at, found)| (&*block.values(at).values, found.1));
            let overflow = |(row, _)| Error::Overflow {
                file: stream.header().file().into(),
                line: block.line(row),
            };
            let predictions = self.predict_cells(&Vec::from_iter(cells), &Rows::All(block.rows()));
            sheet.write(&predictions.map_err(overflow)?)?;
        }
        Ok(sheet.write(&Array2::zeros((0, 0)))?)
    }
}

/// Writes predictions as text.
struct Sheet<W> {
    output: W,
    /// What is not yet written: at first, the header.
    text: String,
    separator: char,
    /// Each label as a cell; none for regression.
    labels: Vec<String>,
    /// How to write each of a row's numbers.
    digits: Vec<Digits>,
}

impl<W: Write> Sheet<W> {
    fn new(model: &Model, output: W, probabilities: bool) -> Result<Self> {
        let description = &model.description;
        let (targets, labels) = (&description.targets, description.labels().unwrap_or_default());
        let digits = |scale| Digits::new(description.precision, scale);
        let mut names: Vec<_> = targets.iter().map(|target| target.name.clone()).collect();
        let digits = match (labels.len(), probabilities) {
            (0, true) => return Error::usage("--probabilities needs a classification model"),
            (0, false) => (targets.iter())
                .map(|target| match target.encoding {
                    Encoding::Number(scale) => digits(scale),
                    _ => Digits::All,
                })
                .collect(),
            (classes, true) => {
                names.extend(labels.iter().map(|label| format!("p({label})")));
                vec![digits(Scale::NONE); classes]
            }
            (_, false) => Vec::new(),
        };
        let separator = if description.layout == Layout::Csv { ',' } else { ' ' };
        let cells = |texts: &[String]| Vec::from_iter(texts.iter().map(|t| cell(t, separator)));
        let text = if separator == ',' { cells(&names).join(",") + "\n" } else { String::new() };
        Ok(Self { output, text, separator, labels: cells(labels), digits })
    }

    fn write(&mut self, predictions: &Array2<f64>) -> io::Result<()> {
        for row in predictions.rows() {
            if !self.labels.is_empty() {
                self.text.push_str(&self.labels[likeliest(row)]);
                self.text.push(self.separator);
            }
            for (&value, digits) in row.iter().zip(&self.digits) {
                digits.write(value, &mut self.text);
                self.text.push(self.separator);
            }
            self.text.pop();
            self.text.push('\n');
        }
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
