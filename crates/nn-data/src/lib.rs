//! Data sets: generators, readers of CSV, the text format and IDX, tables and splits.
//!
//! A [`Reader`] streams the rows of a file in any [`Format`]; a [`Table`] holds them by column.
//!
//! ```
//! use nn_data::{Format, Reader, Table};
//!
//! let file = "Pets\n\nweight;kind\n4,5;cat\n12;dog\n";
//! let table = Table::read(Reader::new(file.as_bytes(), "pets.csv", Format::Csv)?)?;
//! assert_eq!(table.numbers(table.header().find("weight")?)?, [4.5, 12.0]);
//! assert_eq!(table.labels(1)?.names, ["cat", "dog"]);
//! # Ok::<(), nn_data::Error>(())
//! ```
//!
//! Every reader unpacks gzip, and refuses input past the [`limits`].

mod column;
mod csv;
mod error;
pub mod generate;
mod header;
mod idx;
pub mod limits;
mod number;
mod reader;
mod record;
mod samples;
mod source;
mod split;
mod table;
mod text;

pub use column::Labels;
pub use error::{Error, ErrorKind, Excerpt, Result};
pub use header::Header;
pub use idx::Idx;
pub use number::{Exact, Mark};
pub use reader::{Format, Reader, Row};
pub use samples::Samples;
pub use split::Split;
pub use table::Table;
