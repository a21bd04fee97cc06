//! The sizes past which input is refused.

use crate::ErrorKind;

/// The most columns in a row.
pub const COLUMNS: usize = 100_000;
/// The most bytes in a line, or in a row that spans several.
pub const LINE_BYTES: usize = 16 << 20;
/// The most bytes that a gzip file may unpack to.
pub const UNPACKED_BYTES: u64 = 4 << 30;
/// The most bytes in a workbook: packed, unpacked, or as the text of its cells.
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// The most bytes in a Parquet or Arrow file that must be held in memory, being packed or piped.
pub const HELD_BYTES: u64 = 4 << 30;
/// The most cells in a table or IDX file that is read whole.
pub const CELLS: usize = 500_000_000;
/// The most blank lines in a text, beyond a few for each row.
pub const BLANK_LINES: usize = 1 << 22;

pub(crate) const TOO_BLANK: ErrorKind =
    ErrorKind::Limit { limit: BLANK_LINES as u64, unit: "blank lines", remedy: "delete them" };
pub(crate) const TOO_WIDE: ErrorKind = ErrorKind::Limit {
    limit: COLUMNS as u64,
    unit: "columns",
    remedy: "put each row on its own line, or remove columns",
};
pub(crate) const TOO_LONG: ErrorKind = ErrorKind::Limit {
    limit: LINE_BYTES as u64,
    unit: "bytes in a row",
    remedy: "check for missing line breaks or an unclosed quote",
};
pub(crate) const TOO_PACKED: ErrorKind = ErrorKind::Limit {
    limit: UNPACKED_BYTES,
    unit: "unpacked bytes",
    remedy: "unpack the file first",
};
pub(crate) const TOO_LARGE_TO_HOLD: ErrorKind = ErrorKind::Limit {
    limit: HELD_BYTES,
    unit: "bytes of Parquet or Arrow from a pipe",
    remedy: "save it as a file first",
};
pub(crate) const TOO_LARGE: ErrorKind =
    ErrorKind::Limit { limit: CELLS as u64, unit: "cells", remedy: "use fewer rows or columns" };
pub(crate) const WORKBOOK_TOO_LARGE: ErrorKind = ErrorKind::Limit {
    limit: WORKBOOK_BYTES,
    unit: "unpacked bytes in a workbook",
    remedy: "save the sheet as CSV",
};
