//! Finding a model's columns in a file.

use std::borrow::Cow;

use nn_core::Float;
use nn_core::kernels::Tile;
use nn_data::{Excerpt, Format, Header, Kind, Table};

use crate::encoding::{Cells, encode};
use crate::examples::Examples;
use crate::rows::Rows;
use crate::{Column, Description, Encoding, Error, Layout, Result, Task};

/// The columns of a model, trained or planned.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    pub layout: Layout,
    pub inputs: &'a [Column],
    pub targets: &'a [Column],
}

/// A column of a file, with what to do to its cells.
pub(crate) type Found<'a> = (usize, &'a Encoding);

impl Description {
    pub(crate) fn schema(&self) -> Schema<'_> {
        Schema { layout: self.layout, inputs: &self.inputs, targets: &self.targets }
    }
}

impl<'a> Schema<'a> {
    /// The columns that the networks read.
    pub fn find_inputs(&self, header: &Header) -> Result<Vec<Found<'a>>> {
        self.check_width(header)?;
        let used = self.inputs.iter().filter(|column| !column.is_constant());
        used.map(|column| Ok((self.find(header, &column.name)?, &column.encoding))).collect()
    }

    /// The rows of `table` that have their targets, with classes numbered as the model does.
    pub fn find_examples<'t>(&self, table: &'t Table) -> Result<Examples<'t>> {
        self.check_width(table.header())?;
        let targets = self.targets.iter().map(|column| self.find(table.header(), &column.name));
        let targets = targets.collect::<Result<_>>()?;
        match &self.targets[0].encoding {
            Encoding::Classes { labels } => {
                Ok(Examples::new(table, targets, Task::Classification)?.relabel(labels))
            }
            _ => Examples::new(table, targets, Task::Regression),
        }
    }

    fn find(&self, header: &Header, name: &str) -> Result<usize> {
        let column = header.find(name)?;
        // A header matches in any letter case, but `t` must not stand in for `T` if both are known.
        let found = &header.names()[column];
        if found != name && self.inputs.iter().chain(self.targets).any(|c| c.name == *found) {
            let problem = format!("there is no column {}; add it", Excerpt::new(name));
            return Err(Error::unsuitable(header, problem));
        }
        Ok(column)
    }

    /// Without a header, only the number of values can show that a file is of another kind.
    fn check_width(&self, header: &Header) -> Result<()> {
        let found = header.names().len();
        match (self.layout, header.format()) {
            (Layout::Text { inputs, outputs, .. }, Format::Text { .. })
                if found != inputs && found != inputs + outputs =>
            {
                let (line, all) = (header.line(), inputs + outputs);
                let problem = format!(
                    "line {line} has {found} values, but the model takes {inputs}, or {all} with \
                     the targets; put each row on its own line"
                );
                Err(Error::unsuitable(header, problem))
            }
            _ => Ok(()),
        }
    }
}

/// [`encode`] on a table, with errors that name the cell.
pub(crate) fn encode_table<F: Float>(
    table: &Table,
    columns: &[Found],
    rows: &Rows,
) -> Result<Tile<F>> {
    encode(&cells(table, columns)?, rows).map_err(|(row, at)| cell_error(table, row, columns[at].0))
}

pub(crate) fn cells<'a>(table: &'a Table, columns: &[Found<'a>]) -> Result<Vec<Cells<'a>>> {
    columns.iter().map(|&(at, encoding)| Ok((with_gaps(table, at)?, encoding))).collect()
}

/// A column of numbers, with NaN where a cell is missing.
pub(crate) fn with_gaps(table: &Table, column: usize) -> Result<&[f64], nn_data::Error> {
    let read = table.values(column, Kind::Number)?;
    if read.strays.is_some() {
        table.numbers(column)?;
    }
    Ok(match read.values {
        Cow::Borrowed(values) => values,
        Cow::Owned(values) => values.leak(),
    })
}

/// Why a cell gave no finite number.
pub(crate) fn cell_error(table: &Table, row: usize, column: usize) -> Error {
    match table.numbers(column) {
        Err(blank) => blank.into(),
        Ok(_) => Error::Overflow { file: table.header().file().into(), line: table.line(row) },
    }
}
