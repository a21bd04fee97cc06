//! Numeric inputs with their targets.

use std::io::{self, BufWriter, Write};

use ndarray::{Array2, Axis};

use crate::{Exact, Result, Table};

/// A numeric data set with one sample to a row.
///
/// ```
/// use nn_data::{Format, Reader, Samples, Table, generate};
///
/// let (train, _test) = generate::intervals(1000, 7).split_at(500);
/// let mut file = Vec::new();
/// train.write_text(&mut file)?;
/// let reader = Reader::new(&file[..], "memory", Format::Text { inputs: 1, outputs: Some(3) })?;
/// assert_eq!(Samples::from_table(&Table::read(reader)?, 1)?, train);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    /// Rows x inputs.
    pub inputs: Array2<f64>,
    /// Rows x targets.
    pub targets: Array2<f64>,
}

impl Samples {
    /// Takes the first `inputs` columns as inputs and the rest as targets.
    ///
    /// # Panics
    ///
    /// If the table has fewer columns than `inputs`.
    pub fn from_table(table: &Table, inputs: usize) -> Result<Self> {
        let columns = table.header().names().len();
        assert!(inputs <= columns, "{inputs} inputs among {columns} columns");
        Ok(Self { inputs: table.matrix(0..inputs)?, targets: table.matrix(inputs..columns)? })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inputs.nrows()
    }

    /// Copies the given rows, in the given order. Panics on a row out of range.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            inputs: self.inputs.select(Axis(0), rows),
            targets: self.targets.select(Axis(0), rows),
        }
    }

    /// Copies the rows before `row`, and the rest. Panics if there are fewer than `row`.
    pub fn split_at(&self, row: usize) -> (Self, Self) {
        let (head, tail) = (Vec::from_iter(0..row), Vec::from_iter(row..self.rows()));
        (self.select(&head), self.select(&tail))
    }

    /// Writes the text format, which reads back to the same bits. Nothing is written if a value is
    /// not finite or the two arrays differ in rows.
    pub fn write_text(&self, output: impl Write) -> io::Result<()> {
        self.write(output, "", " ")
    }

    /// Writes CSV, as exactly as [`Self::write_text`]. The header calls a lone input `x` and
    /// several `x1`, `x2`, ...; the targets are `y` likewise.
    pub fn write_csv(&self, output: impl Write) -> io::Result<()> {
        let names = |letter: char, count| {
            (1..=count)
                .map(move |n| if count == 1 { letter.into() } else { format!("{letter}{n}") })
        };
        let names = names('x', self.inputs.ncols()).chain(names('y', self.targets.ncols()));
        self.write(output, &(Vec::from_iter(names).join(",") + "\n"), ",")
    }

    fn write(&self, output: impl Write, header: &str, separator: &str) -> io::Result<()> {
        let refuse = |message: String| Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        let (inputs, targets) = (&self.inputs, &self.targets);
        if inputs.nrows() != targets.nrows() {
            return refuse(format!(
                "{} input rows but {} target rows",
                self.rows(),
                targets.nrows()
            ));
        }
        let values = |row| inputs.row(row).into_iter().chain(targets.row(row));
        if let Some(row) = (0..self.rows()).find(|&row| values(row).any(|x| !x.is_finite())) {
            return refuse(format!("row {} has a value that is not finite", row + 1));
        }
        let mut output = BufWriter::new(output);
        output.write_all(header.as_bytes())?;
        for row in 0..self.rows() {
            for (column, &value) in values(row).enumerate() {
                write!(output, "{}{}", if column == 0 { "" } else { separator }, Exact(value))?;
            }
            writeln!(output)?;
        }
        output.flush()
    }
}
