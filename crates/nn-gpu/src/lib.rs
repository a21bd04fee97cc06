//! Trains and runs nn's networks on a GPU.
//!
//! A [`Gpu`] is a [`Method`](nn_core::method::Method) for nn-core's trainer, which goes on deciding
//! when to stop. Rows, parameters and optimizer state stay on the device for the whole run.
//!
//! ```
//! use nn_core::{Activation, Arrays, Network, Trainer, ndarray::array};
//! use nn_gpu::{Gpu, GpuNetwork};
//!
//! let x = array![[0.0_f32, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
//! let y = array![[0.0], [1.0], [1.0], [0.0]];
//! let mut network = Network::new(&[2, 8, 1], Activation::Tanh, Activation::Identity)?;
//!
//! let gpu = Gpu::open()?;
//! let mut trainer = Trainer::new().method(gpu.clone()).learning_rate(0.03).epochs(200);
//! trainer.fit(&mut network, &Arrays::new(&x, &y)?)?;
//! assert!(GpuNetwork::new(&gpu, &network)?.predict(&x)?[[1, 0]] > 0.99);
//! # Ok::<(), nn_core::Error>(())
//! ```
//!
//! The kernels are written once, in Rust, and run on CUDA and through wgpu. A narrow network is
//! *fused*: a tile of rows goes through all layers on the chip. Any other is *tiled*, with a
//! launch for each product.
//!
//! Nothing falls back to the CPU. What the kernels lack is an [`Error::Method`], and a device that
//! is missing, too small or faulty is an [`Error::Device`].
//!
//! [`Error::Method`]: nn_core::Error::Method
//! [`Error::Device`]: nn_core::Error::Device

#![allow(unsafe_code, reason = "launching a kernel is unsafe, and is done only here")]

mod block;
mod descent;
mod device;
mod dropout;
mod faults;
mod fused;
mod kernels;
mod layout;
mod memory;
mod network;
mod optimizer;
mod purpose;
mod rows;
#[cfg(test)]
mod tests;
mod tiled;
mod training;

pub use device::{Backend, Gpu, Precision};
pub use memory::GpuMatrix;
pub use network::GpuNetwork;
