//! The examples and benchmarks of nn. The Rust code in the manuals runs as this crate's doctests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/models.md")]
struct Models;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Library;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Embedding;

#[cfg(doctest)]
#[doc = include_str!("../docs/exporting.md")]
struct Exporting;

#[cfg(doctest)]
#[doc = include_str!("../docs/report.md")]
struct Report;
