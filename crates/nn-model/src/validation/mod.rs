//! The one place where rows are held out.

pub(crate) mod folds;
pub(crate) mod scenario;
mod subjects;
pub(crate) mod tied_rows;
mod time;
