//! How the rows of a file are laid out, as its first lines show.

use crate::lines::{Boundary, Lines};
use crate::{Format, Header, Note, Result, csv, text_format};

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub header: Header,
    pub boundary: Boundary,
    /// What separates cells, if not white space.
    pub separator: Option<u8>,
    /// The fewest cells in a row. Any columns after them have no name.
    pub least_cells: usize,
    /// The number of rows that a FANN file promises.
    pub promised_rows: Option<usize>,
    /// A workbook's rows end at their last value.
    pub is_workbook: bool,
    pub keeps_empty_rows: bool,
}

impl Layout {
    pub fn new(header: Header, boundary: Boundary, separator: Option<u8>) -> Self {
        let least_cells = header.names().len();
        let (promised_rows, is_workbook, keeps_empty_rows) = Default::default();
        Self {
            header,
            boundary,
            separator,
            least_cells,
            promised_rows,
            is_workbook,
            keeps_empty_rows,
        }
    }

    /// Reads up to the first row of data, and leaves `lines` there. A workbook comes with the width
    /// of its widest row.
    pub fn find(
        lines: &mut Lines<'_>,
        format: Format,
        sheet_width: Option<usize>,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        if sheet_width.is_none()
            && let Some(layout) = text_format::fann_layout(lines, format, notes)?
        {
            return Ok(layout);
        }
        let layout = match format {
            Format::Csv => csv::layout(lines, sheet_width, notes)?,
            Format::Text { inputs, outputs } => {
                text_format::layout(lines, inputs, outputs, sheet_width)?
            }
        };
        Ok(Self { is_workbook: sheet_width.is_some(), ..layout })
    }
}
