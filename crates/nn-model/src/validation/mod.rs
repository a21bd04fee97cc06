//! The one place where folds are drawn.

pub(crate) mod folds;
pub(crate) mod tied_rows;
