//! Data sets: generators, readers of CSV, workbooks, the text format and IDX, tables and splits.
//!
//! A [`Reader`] opens a file under some [`Options`] and finds its [`Header`]. It then becomes a
//! [`Table`], which holds every row and infers each column's [`Kind`], or a [`Stream`] of blocks.
//! Either gives a column as [`Values`] or as [`Labels`]. The [`Reading`] that a column showed in one
//! file settles what is ambiguous in the next.
//!
//! ```
//! use nn_data::{Format, Kind, Reader, Table, Want};
//!
//! let file = "Pets\n\nweight;kind\n4,5;cat\n12;dog\n";
//! let table = Table::read(Reader::new(file.as_bytes(), "pets.csv", Format::Csv)?)?;
//! let weight = table.header().find("weight")?;
//! let reading = table.reading(weight);
//! assert_eq!(*table.values(weight, reading)?.values, [4.5, 12.0]);
//! assert_eq!(table.kind(1), Kind::Category);
//! assert_eq!(table.labels(1).names, ["cat", "dog"]);
//!
//! let reader = Reader::new("weight\n1,125\n".as_bytes(), "new.csv", Format::Csv)?;
//! let block = reader.stream([(0, Want::Values(reading))]).next_block(1000)?.unwrap();
//! assert_eq!(*block.values(0).values, [1.125]);
//! # Ok::<(), nn_data::Error>(())
//! ```
//!
//! Every reader unpacks gzip, and refuses input past the [`limits`]. The cargo feature `serde` lets
//! a [`Reading`] be stored.

mod column;
mod csv;
mod date;
mod digits;
mod doubt;
mod error;
mod evidence;
mod footer;
pub mod generate;
mod header;
mod idx;
mod infer;
mod labels;
mod layout;
pub mod limits;
mod lines;
mod notation;
mod note;
mod number;
mod options;
mod parallel;
mod percent;
mod profile;
mod reader;
mod reading;
mod record;
mod rows;
mod samples;
mod setting;
mod source;
mod spelling;
mod split;
mod store;
mod stream;
mod table;
mod text_format;
mod time;
mod unit;
mod unit_row;
mod values;
mod words;
mod workbook;

pub use error::{Error, ErrorKind, Excerpt, Result};
pub use header::Header;
pub use idx::Idx;
pub use labels::{Labels, label};
pub use note::Note;
pub use number::Exact;
pub use options::{Format, Options};
pub use percent::Sizes;
pub use profile::Profile;
pub use reader::Reader;
pub use reading::{DateOrder, Kind, Mark, Reading};
pub use samples::Samples;
pub use setting::{Message, Naming, Setting};
pub use source::Progress;
pub use spelling::{boolean_words, is_missing, missing_words};
pub use split::Split;
pub use stream::{Block, Stream, Want};
pub use table::Table;
pub use unit::Unit;
pub use values::{Tally, Values};
