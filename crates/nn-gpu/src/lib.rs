//! Trains and runs nn's networks on a GPU, a tile of rows going through all layers on the chip.
//!
//! The kernels are written once, in Rust, and run on CUDA and through wgpu. A training step is
//! two launches whatever the depth; rows, parameters and optimizer state stay on the device.
//!
//! ```
//! use nn_core::{Activation, Loss, Network, Optimizer, ndarray::array};
//! use nn_gpu::{Gpu, GpuNetwork, Precision, Settings, Training};
//!
//! let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
//! let y = array![[0.0], [1.0], [1.0], [0.0]];
//! let mut network = Network::new(&[2, 8, 1], Activation::Tanh, Activation::Identity)?;
//!
//! let gpu = Gpu::open()?;
//! let (loss, optimizer) = (Loss::Squared, Optimizer::ADAM);
//! let settings = Settings { loss, optimizer, learning_rate: 0.03, batch_size: 4, seed: 0 };
//! let on_gpu = GpuNetwork::new(&gpu, &network, Precision::F32)?;
//! let mut training = Training::new(on_gpu, gpu.upload(&x)?, gpu.upload(&y)?, settings)?;
//! for _ in 0..200 {
//!     training.epoch()?;
//! }
//! network = training.network().download()?;
//! assert!(network.predict(&x)?[[1, 0]] > 0.99);
//! # Ok::<(), nn_gpu::Error>(())
//! ```

#![allow(unsafe_code, reason = "launching a kernel is unsafe, and is done only here")]

mod device;
mod error;
mod kernels;
mod layout;
mod network;
mod plan;
mod step;
mod training;

pub use device::{Backend, Gpu, GpuMatrix};
pub use error::{Error, Result};
pub use network::{GpuNetwork, Precision};
pub use training::{Settings, Training};
