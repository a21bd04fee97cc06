//! From a raw table to a trained network, and from raw rows to answers.
//!
//! A [`Model`] is a list of column encodings and a list of member networks, whose outputs are
//! blended. It takes values as they are in a file, and answers in the target's units or labels.
//!
//! ```
//! use nn_data::{Format, Reader, Table};
//! use nn_model::{Model, Score, Settings};
//!
//! let file = "mass,height,kind\n4,25,cat\n5,23,cat\n30,60,dog\n22,55,dog\n";
//! let table = Table::read(Reader::new(file.as_bytes(), "pets.csv", Format::Csv)?)?;
//! let model = Model::train(&table, &Settings::new(["kind"]))?;
//! assert!(matches!(model.evaluate(&table)?.score, Score::Classes { accuracy: 1.0, .. }));
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("pets.nn");
//! model.save(&path)?;
//! let model = Model::load(&path)?;
//!
//! let rows = Reader::new("height,mass\n58,25\n".as_bytes(), "new.csv", model.input_options())?;
//! let mut answers = Vec::new();
//! model.answer(rows, &mut answers, &Default::default())?;
//! assert_eq!(answers, b"kind\ndog\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Train | [`Model::train`] and [`Settings`]; or a [`Plan`], to see its decisions and watch the run |
//! | Predict | [`Model::predict`], [`Model::classify`] and [`Model::interval`]; [`Model::answer`] streams text |
//! | Explain | [`Model::explain`], [`Model::derivatives`] and [`Model::in_range`] |
//! | Score | [`Model::evaluate`], and [`insight`] for a closer look |
//! | Look inside | [`description`], [`Model::members`] and [`Model::trace`] |

mod checks;
mod device;
mod encode;
mod error;
mod explain;
mod finding;
pub mod insight;
mod model;
mod recipe;
mod row_set;
mod settings;
mod target;
pub mod text;
mod train;
mod validation;

use description::*;
pub use device::Device;
use encode::Cells;
pub use error::{Error, Fault, Misuse, Place, Result};
pub use explain::derivatives::Derivatives;
pub use explain::effects::Explanation;
pub use finding::{Anomaly, Finding, Note};
pub use model::answer::AnswerOptions;
pub use model::trace::{LayerTrace, RowTrace};
pub use model::{Members, Model, description};
pub use nn_data::{Message, Naming, Setting};
use row_set::RowSet;
pub use settings::{Checkpoints, Method, Precision, Recipe, Settings, Task, Validation};
use target::Targets;
pub use target::classes::BinaryScore;
pub use target::decision::LabelOptions;
pub use target::interval::Interval;
pub use target::numbers::TargetScore;
pub use target::score::{Evaluation, Score};
pub use train::Plan;
use train::examples::{Dataset, Examples};
pub use train::monitor::{Monitor, Status};
pub use train::trained::{HeldOut, Trained};
