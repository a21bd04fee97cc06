//! Vectorised products and element-wise maths on ndarray views, and the thread team.
//!
//! Every kernel is one generic body, compiled here for each instruction set and chosen at run
//! time ([`Level`]). Kernels accept any strides, allocate nothing, and give the same bits at any
//! thread count. Shapes that do not fit together are a caller's mistake, and panic.
//!
//! ```
//! use ndarray::{Array2, array};
//!
//! let x = array![[1.0_f32, 2.0]];
//! let (weights, bias) = (array![[0.5, 0.0], [-0.25, 1.0]], array![0.0, -2.0]);
//! let (mut z, mut a) = (Array2::zeros((1, 2)), Array2::ones((1, 2)));
//! nn_kernels::affine(&x, &weights, &bias, &mut z);
//! nn_kernels::tanh(&z, &mut a);
//! assert_eq!(a, array![[0.0, 0.0]]);
//! ```

#![allow(unsafe_code, reason = "this crate holds all of nn's unsafe CPU code")]
#![allow(clippy::needless_range_loop, reason = "constant index ranges unroll into registers")]

mod buffer;
mod copy;
mod float;
mod functions;
mod level;
mod magnitude;
mod mask;
mod math;
mod pack;
mod product;
mod softmax;
mod strided;
pub mod team;
mod tile;
mod vector;
mod zip;

pub use buffer::Buffer;
pub use copy::{copy, gather_rows};
pub use float::Float;
pub use functions::{exp, exp_m1, sigmoid, softplus, tanh};
pub use level::Level;
pub use magnitude::largest_magnitude;
pub use mask::Mask;
pub use product::{Store, affine, matmul, sum_rows};
pub use softmax::{center_rows, log_softmax, softmax};
pub use tile::{Tile, as_matrix, as_matrix_mut};
pub use zip::{zip, zip_slices};
