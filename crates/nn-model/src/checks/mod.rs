//! Signs that a table, or a score on it, is not what it seems.

pub(crate) mod association;
pub(crate) mod leaks;
pub(crate) mod outliers;
