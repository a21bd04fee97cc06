//! nn-core as its users see it. The tests share one program, so generic code is compiled once.

mod fixtures;
mod formulas;
mod gradients;
mod initializers;
mod naive;
mod optimizers;
mod own_parts;
mod refusals;
mod repeatability;
mod trainer;
