//! The code that runs on the device.
//!
//! `#[cube]` functions are Rust that cubecl turns into CUDA or WGSL at run time. Whatever is
//! marked `comptime` is known by then, and leaves only its result in the kernel.

#![allow(
    clippy::too_many_arguments,
    clippy::collapsible_if,
    clippy::manual_div_ceil,
    clippy::manual_is_multiple_of,
    clippy::needless_range_loop,
    reason = "kernels take each buffer as an argument, and have only part of Rust's library"
)]

#[cfg(test)]
mod cuda_tests;
mod fetch;
pub(crate) mod formulas;
pub(crate) mod fused;
mod fused_layers;
mod patch;
mod product;
pub(crate) mod random;
pub(crate) mod tiled;
pub(crate) mod update;
pub(crate) mod whole_rows;

use cubecl::prelude::*;

/// Two neighbouring values of a row: the unit of shared memory.
pub(crate) type Pair<E> = Vector<E, Const<2>>;
/// Two pairs: the unit of packed weights, and a thread's share of half a tile.
pub(crate) type Quad<E> = Vector<E, Const<4>>;

#[cube]
fn pair<E: Scalar>(first: E, second: E) -> Pair<E> {
    let mut pair = Pair::<E>::empty();
    pair[0] = first;
    pair[1] = second;
    pair
}

#[cube]
fn narrow<E: Float>(first: f32, second: f32) -> Pair<E> {
    Pair::<E>::cast_from(pair::<f32>(first, second))
}

#[cube]
fn quad(first: Pair<f32>, second: Pair<f32>) -> Quad<f32> {
    let mut quad = Quad::<f32>::empty();
    #[unroll]
    for n in 0..2_usize {
        quad[n] = first[n];
        quad[n + 2] = second[n];
    }
    quad
}
