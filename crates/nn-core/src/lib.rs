//! Small dense neural networks whose backpropagation reads like the textbook.
//!
//! The formulas are in [`Layer`], [`Activation`], [`Loss`] and [`Optimizer`]. Each is written
//! once, for `f32` and `f64`, and is the code that runs: the speed comes from the [`kernels`]
//! that they call. In every matrix, a row is a sample.
//!
//! # Fitting a network
//!
//! ```
//! use nn_core::{Activation, Arrays, Network, Trainer, ndarray::array};
//!
//! let x = array![[0.0_f32, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
//! let y = array![[0.0], [1.0], [1.0], [0.0]];
//! let mut network = Network::new(&[2, 8, 1], Activation::Tanh, Activation::Identity)?;
//! Trainer::new().learning_rate(0.02).epochs(500).fit(&mut network, &Arrays::new(&x, &y)?)?;
//! assert!(network.predict(&array![[1.0, 0.0]])?[[0, 0]] > 0.99);
//! # Ok::<(), nn_core::Error>(())
//! ```
//!
//! # One step at a time
//!
//! ```
//! use nn_core::{Activation, Descent, Loss, Network, Optimizer, Trace, ndarray::array};
//!
//! let (x, y) = (array![[0.5, -1.0]], array![[0.25]]);
//! let mut network = Network::<f64>::new(&[2, 3, 1], Activation::Tanh, Activation::Identity)?;
//! let (mut trace, mut gradient) = (Trace::new(), network.zero_gradient());
//! let mut descent = Descent::new(Optimizer::Sgd, 0.1, &network)?;
//!
//! network.forward(&x, &mut trace)?;
//! let before = network.backward(&mut trace, &y, &Loss::Squared, &mut gradient)?;
//! println!("{trace:.3}\n{gradient:.3}"); // every intermediate value, then dW and db
//! descent.step(&mut network, &gradient);
//! gradient.clear();
//!
//! assert!(network.row_losses(&x, &y, &Loss::Squared)?[0] < before);
//! # Ok::<(), nn_core::Error>(())
//! ```
//!
//! # Where to look
//!
//! | To | See |
//! |---|---|
//! | Fit a small network to many digits | [`LevenbergMarquardt`], [`Lbfgs`] |
//! | Learn from rows as they arrive | [`Learner`] |
//! | Keep a network off the heap, with its shape in its type | [`net!`], [`fixed`] |
//! | Save a network, or resume a run | The module `file`, under the cargo feature `save`; [`Checkpoint`] |
//! | Add a part | [`ActivationFunction`], [`Initialize`], [`LossFunction`], [`UpdateRule`] |
//! | Check its derivative | [`check_activation`], [`check_loss`] |
//! | Supply rows in another form, or add a way to train | [`Source`], [`method`] |

mod activation;
mod backprop;
mod by_hand;
mod descent;
mod dropout;
mod engine;
mod error;
#[cfg(feature = "save")]
pub mod file;
pub mod fixed;
mod gradient_check;
mod initializer;
mod jacobian;
mod layer;
mod loss;
mod loss_pass;
mod names;
mod network;
mod online;
mod optimizer;
mod parameters;
mod regularisation;
mod second_order;
mod train;

pub use activation::{Activation, ActivationFunction};
pub use descent::Descent;
pub use engine::predict::Scratch;
pub use engine::trace::Trace;
pub use error::{Error, Result};
pub use gradient_check::{GradientCheck, check_activation, check_activation_at, check_loss};
pub use initializer::{Initialize, Initializer, RandomBiases};
pub use layer::{Layer, LayerMut};
pub use loss::{Loss, LossFunction};
pub use network::Network;
pub use nn_kernels::{self as kernels, Float};
pub use online::Learner;
pub use optimizer::{Memory, Moments, Optimizer, UpdateRule};
pub use parameters::{Gradient, Parameters};
pub use second_order::{Estimate, Lbfgs, LevenbergMarquardt};
pub use train::{
    Arrays, Checkpoint, Epoch, Goal, History, MiniBatch, Schedule, Source, Stop, Trainer, method,
};
pub use {ndarray, rand};
