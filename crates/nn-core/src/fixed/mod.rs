//! Networks whose shape is a type: plain values that never touch the heap.
//!
//! [`net!`](crate::net) names the type, from an update rule, an activation, an initializer and the
//! widths. [`FixedNetwork`] has its methods. The other types here stand for the built-in parts.
//!
//! ```
//! use nn_core::fixed::{Adam, HeUniform, Relu};
//!
//! type Net = nn_core::net![Adam, Relu, HeUniform, 2, 16, 1];
//!
//! let mut network = Net::new(0.01, 0)?; // the learning rate and the seed
//! for _ in 0..500 {
//!     for (a, b) in [(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)] {
//!         network.learn(&[a, b], &[(a - b).abs()])?;
//!     }
//! }
//! let [xor] = network.predict(&[1.0, 0.0]);
//! assert!(xor > 0.9);
//! println!("{:?}\n{network:.3}", network.last_error());
//! # Ok::<(), nn_core::Error>(())
//! ```
//!
//! # A wrong size does not compile
//!
//! This compiles, and each example after it gets one of its lines wrong.
//!
//! ```
//! # use nn_core::fixed::{Adam, HeUniform, Relu};
//! let mut network = <nn_core::net![Adam, Relu, HeUniform, 2, 4, 1]>::new(0.01, 0).unwrap();
//! let [_]: [f32; 1] = network.predict(&[1.0, 2.0]);
//! network.learn(&[1.0, 2.0], &[3.0]).unwrap();
//! network.copy_from(&<nn_core::net![Adam, Relu, HeUniform, 2, 4, 1]>::new(0.01, 0).unwrap());
//! ```
//!
//! ```compile_fail,E0308
//! # use nn_core::fixed::{Adam, HeUniform, Relu};
//! # let mut network = <nn_core::net![Adam, Relu, HeUniform, 2, 4, 1]>::new(0.01, 0).unwrap();
//! let [_]: [f32; 1] = network.predict(&[1.0, 2.0, 3.0]); // three inputs
//! ```
//!
//! ```compile_fail,E0308
//! # use nn_core::fixed::{Adam, HeUniform, Relu};
//! # let mut network = <nn_core::net![Adam, Relu, HeUniform, 2, 4, 1]>::new(0.01, 0).unwrap();
//! let [_, _]: [f32; 2] = network.predict(&[1.0, 2.0]); // two outputs
//! ```
//!
//! ```compile_fail,E0308
//! # use nn_core::fixed::{Adam, HeUniform, Relu};
//! # let mut network = <nn_core::net![Adam, Relu, HeUniform, 2, 4, 1]>::new(0.01, 0).unwrap();
//! network.learn(&[1.0, 2.0], &[3.0, 4.0]).unwrap(); // two targets
//! ```
//!
//! ```compile_fail,E0308
//! # use nn_core::fixed::{Adam, HeUniform, Relu};
//! # let mut network = <nn_core::net![Adam, Relu, HeUniform, 2, 4, 1]>::new(0.01, 0).unwrap();
//! // another hidden width
//! network.copy_from(&<nn_core::net![Adam, Relu, HeUniform, 2, 5, 1]>::new(0.01, 0).unwrap());
//! ```
//!
//! Nor does a width of 0, or a network too large for a stack:
//!
//! ```compile_fail,E0080
//! # use nn_core::fixed::{Adam, HeUniform, Relu};
//! let mut network = <nn_core::net![Adam, Relu, HeUniform, 2, 0, 1]>::new(0.01, 0).unwrap();
//! ```
//!
//! ```compile_fail,E0080
//! # use nn_core::fixed::{Adam, HeUniform, Relu};
//! let mut network = <nn_core::net![Adam, Relu, HeUniform, 2, 40_000, 1]>::new(0.01, 0).unwrap();
//! ```

mod convert;
#[doc(hidden)]
pub mod layers;
mod network;
mod parts;

pub use self::network::FixedNetwork;
pub use self::parts::*;

/// The type of a [`FixedNetwork`]: `net![Rule, Activation, Initializer, widths...]`.
///
/// The three parts are types from [`fixed`](crate::fixed), or your own that implement
/// [`UpdateRule`](crate::UpdateRule), [`ActivationFunction`](crate::ActivationFunction) and
/// [`Initialize`](crate::Initialize). Two or more constant widths follow, from the inputs to the
/// outputs. Options go after a semicolon, in any order:
///
/// | Option | Default | Meaning |
/// |---|---|---|
/// | `output` | [`Identity`] | The last layer's activation |
/// | `float` | `f32` | `f32` or `f64` |
/// | `moments` | 2 | Room for the rule to remember this many numbers for each parameter |
///
/// ```
/// use nn_core::fixed::{Sgd, Softmax, Tanh, XavierUniform};
/// use nn_core::net;
///
/// type Line = net![Sgd, Tanh, XavierUniform, 1, 1; moments = 0];
/// type Classifier = net![Sgd, Tanh, XavierUniform, 4, 16, 16, 2; output = Softmax, float = f64];
///
/// assert_eq!(Line::new(0.1, 0)?.predict(&[0.0]), [0.0_f32]);
/// assert_eq!(Classifier::new(0.1, 0)?.predict(&[0.0; 4]), [0.5_f64; 2]);
/// # Ok::<(), nn_core::Error>(())
/// ```
#[macro_export]
macro_rules! net {
    ($rule:ty, $hidden:ty, $initializer:ty, $inputs:expr $(, $width:expr)+ $(,)? $(; $($options:tt)*)?) => {
        $crate::__net!(
            [$rule, $hidden, $initializer, $inputs $(, $width)+]
            [$crate::fixed::Identity, f32, 2]
            $($($options)*)?
        )
    };
}

/// Reads the options of [`net!`] one at a time, and then spells the type out.
#[doc(hidden)]
#[macro_export]
macro_rules! __net {
    (@layers $float:ty, $width:expr) => { $crate::fixed::layers::Last<$float, { $width }> };
    (@layers $float:ty, $width:expr $(, $later:expr)+) => {
        $crate::fixed::layers::Hidden<$float, { $width }, $crate::__net!(@layers $float $(, $later)+)>
    };
    ($head:tt [$old:ty, $float:ty, $moments:expr] output = $output:ty $(, $($rest:tt)*)?) => {
        $crate::__net!($head [$output, $float, $moments] $($($rest)*)?)
    };
    ($head:tt [$output:ty, $old:ty, $moments:expr] float = $float:ty $(, $($rest:tt)*)?) => {
        $crate::__net!($head [$output, $float, $moments] $($($rest)*)?)
    };
    ($head:tt [$output:ty, $float:ty, $old:expr] moments = $moments:expr $(, $($rest:tt)*)?) => {
        $crate::__net!($head [$output, $float, $moments] $($($rest)*)?)
    };
    (
        [$rule:ty, $hidden:ty, $initializer:ty, $inputs:expr $(, $width:expr)+]
        [$output:ty, $float:ty, $moments:expr]
    ) => {
        $crate::fixed::FixedNetwork<
            $float,
            $rule,
            $hidden,
            $output,
            $initializer,
            $crate::__net!(@layers $float $(, $width)+),
            { $inputs },
            { $crate::fixed::layers::last(&[$($width),+]) },
            { $crate::fixed::layers::block(&[$inputs $(, $width)+]) },
            { $moments },
        >
    };
    ($head:tt $settings:tt $($unknown:tt)+) => {
        compile_error!("the options of net! are `output = Type`, `float = Type` and `moments = N`")
    };
}
