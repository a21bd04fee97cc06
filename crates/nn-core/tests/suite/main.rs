//! nn-core as its users see it. The tests share one program, so generic code is compiled once.

mod dropout;
mod fixed;
mod fixtures;
mod formulas;
mod given_weights;
mod gradient_check;
mod gradients;
mod initializers;
mod jacobian;
mod lbfgs;
mod levenberg_marquardt;
mod methods;
mod naive;
mod online;
mod optimizers;
mod own_parts;
mod refusals;
mod repeatability;
mod resume;
mod second_order;
mod trainer;
mod weights;
