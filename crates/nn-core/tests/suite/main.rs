//! nn-core as its users see it. The tests share one program, so generic code is compiled once.

mod fixed;
mod fixtures;
mod formulas;
mod gradient_check;
mod gradients;
mod initializers;
mod jacobian;
mod naive;
mod online;
mod optimizers;
mod own_parts;
mod refusals;
mod repeatability;
mod trainer;
mod transfer;
