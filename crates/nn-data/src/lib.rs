//! Tables: readers of CSV, workbooks, Parquet, Arrow, ARFF, the text format and IDX; generators and
//! splits.
//!
//! A [`Reader`] opens a file under some [`Options`] and finds its [`Header`]. It then becomes a
//! [`Table`] of every row, or a [`Stream`] of tables. A table infers each column's [`Kind`], and gives
//! any column as [`Values`] or as [`Labels`]. The [`Reading`] that a column showed in one file
//! settles what is ambiguous in the next.
//!
//! ```
//! use nn_data::{Format, Kind, Reader, Table};
//!
//! let file = "Pets\n\nweight;kind\n4,5;cat\n12;dog\n";
//! let table = Table::read(Reader::new(file.as_bytes(), "pets.csv", Format::Csv)?)?;
//! let weight = table.header().find("weight")?;
//! let reading = table.reading(weight);
//! assert_eq!(*table.values(weight, reading)?.values, [4.5, 12.0]);
//! assert_eq!(table.kind(1), Kind::Category);
//! assert_eq!(table.labels(1).names, ["cat", "dog"]);
//!
//! let new = Table::from_rows("new", ["weight"], [["1,125"]])?;
//! assert_eq!(*new.values(0, reading)?.values, [1.125]);
//! # Ok::<(), nn_data::Error>(())
//! ```
//!
//! Every reader unpacks gzip, and refuses input past the [`limits`]. The cargo feature `serde` lets
//! a [`Reading`] be stored.

mod cell;
mod error;
mod finding;
pub mod generate;
mod infer;
pub mod limits;
mod parallel;
mod read;
mod samples;
mod setting;
mod split;
mod table;
mod write;

pub use cell::label::{Labels, fold_label, label, label_value};
pub use cell::number::Exact;
pub use cell::unit::{COMPARISONS, Unit};
pub use cell::values::{Parser, Tally, Values};
pub use cell::words::{Gap, boolean_words, is_missing, missing_words};
pub use error::{Error, ErrorKind, Excerpt, Result};
pub use finding::Finding;
pub use infer::percent::Sizes;
pub use infer::reading::{DateOrder, Kind, Mark, Reading};
pub use read::Reader;
pub use read::idx::Idx;
pub use read::input::Progress;
pub use read::options::{Format, Options};
pub use read::stream::Stream;
pub use samples::Samples;
pub use setting::{Message, Naming, Setting};
pub use split::Split;
pub use table::header::Header;
pub use table::{Cell, Table};
pub use write::{Answers, ParquetWriter};
