//! What makes the formulas fast: the storage that they work in, and how rows are cut up and shared
//! among threads.

pub(crate) mod allocation;
pub(crate) mod autotuner;
pub(crate) mod batches;
pub(crate) mod predict;
pub(crate) mod tiling;
pub(crate) mod trace;
pub(crate) mod vectors;
