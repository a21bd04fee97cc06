//! Element-wise passes whose formula is the caller's closure.
//!
//! The loop is compiled for each level with the closure inlined, and the compiler vectorises it.
//! Arithmetic, `sqrt`, `abs` and `if` do vectorise; calls such as `exp` do not, and have kernels
//! of their own.

use std::array::from_fn;

use ndarray::ArrayRef2;

use crate::level::{Level, per_level};
use crate::strided::{Strided, check_shape};
use crate::vector::{Isa, MAX_LANES};
use crate::{Float, team};

/// Shorter passes are not worth choosing a level for.
const SHORTEST_VECTORISED: usize = 4;
/// The fewest values for which a second thread pays.
const SHORTEST_SHARED: usize = 1 << 14;

/// Replaces the elements of `outputs`, place by place, with `formula(outputs, inputs)`.
///
/// It is fastest when all the matrices lie alike in memory, without gaps.
///
/// ```
/// use ndarray::array;
///
/// let (a, mut d) = (array![[0.5_f32, 0.0]], array![[4.0, 4.0]]);
/// nn_kernels::zip([&mut d], [&a], |[d], [a]| [d * (1.0 - a * a)]);
/// assert_eq!(d, array![[3.0, 4.0]]);
/// ```
#[inline(always)]
#[track_caller]
pub fn zip<F: Float, const OUT: usize, const IN: usize>(
    outputs: [&mut ArrayRef2<F>; OUT],
    inputs: [&ArrayRef2<F>; IN],
    formula: impl Fn([F; OUT], [F; IN]) -> [F; OUT] + Sync + Copy,
) {
    let shape = outputs[0].dim();
    for found in outputs.iter().map(|m| m.dim()).chain(inputs.iter().map(|m| m.dim())) {
        check_shape("an operand of an element-wise pass", found, shape);
    }
    let (outputs, inputs) = (outputs.map(Strided::writing), inputs.map(Strided::reading));
    // SAFETY: all have this shape, and the outputs are borrowed exclusively.
    unsafe {
        if outputs.iter().chain(&inputs).all(|&other| outputs[0].is_flat_like(other, shape)) {
            let (outputs, inputs) = (outputs.map(|m| m.origin), inputs.map(|m| m.origin));
            Pass { outputs, inputs, formula }.run(shape.0 * shape.1);
        } else {
            one_by_one(outputs, inputs, shape, formula);
        }
    }
}

/// [`zip`] on slices of one length: the pass that updates parameters.
#[inline(always)]
#[track_caller]
pub fn zip_slices<F: Float, const OUT: usize, const IN: usize>(
    outputs: [&mut [F]; OUT],
    inputs: [&[F]; IN],
    formula: impl Fn([F; OUT], [F; IN]) -> [F; OUT] + Sync + Copy,
) {
    let len = outputs[0].len();
    for found in outputs.iter().map(|s| s.len()).chain(inputs.iter().map(|s| s.len())) {
        check_shape("an operand of an element-wise pass", (1, found), (1, len));
    }
    let (outputs, inputs) = (outputs.map(<[F]>::as_mut_ptr), inputs.map(|s| s.as_ptr().cast_mut()));
    // SAFETY: all have this length, and the outputs are borrowed exclusively.
    unsafe { Pass { outputs, inputs, formula }.run(len) }
}

/// # Safety
/// All the matrices must have `shape`, and the outputs must be writable and overlap nothing.
#[inline(never)]
unsafe fn one_by_one<F: Float, const OUT: usize, const IN: usize>(
    outputs: [Strided<F>; OUT],
    inputs: [Strided<F>; IN],
    (rows, columns): (usize, usize),
    formula: impl Fn([F; OUT], [F; IN]) -> [F; OUT] + Sync + Copy,
) {
    for (i, j) in (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))) {
        let (outputs, inputs) = (outputs.map(|m| m.at(i, j)), inputs.map(|m| m.at(i, j)));
        // SAFETY: `(i, j)` is within the shape.
        unsafe { Pass { outputs, inputs, formula }.apply(0, 1) }
    }
}

/// Its methods need the given range of every operand to be valid, and the outputs' to be
/// writable and overlap nothing.
#[derive(Clone, Copy)]
struct Pass<F, Formula, const OUT: usize, const IN: usize> {
    outputs: [*mut F; OUT],
    inputs: [*mut F; IN],
    formula: Formula,
}

// SAFETY: threads are given disjoint ranges.
unsafe impl<F, G: Sync, const OUT: usize, const IN: usize> Sync for Pass<F, G, OUT, IN> {}

impl<F: Float, Formula, const OUT: usize, const IN: usize> Pass<F, Formula, OUT, IN>
where
    Formula: Fn([F; OUT], [F; IN]) -> [F; OUT] + Sync + Copy,
{
    #[inline(always)]
    unsafe fn run(self, len: usize) {
        // SAFETY: each branch covers `0..len` once, and the current level is available.
        unsafe {
            if len < SHORTEST_VECTORISED {
                return self.apply(0, len);
            }
            let levels =
                &const { per_level!(S => Self::on::<S> as unsafe fn(&Self, usize, usize)) };
            let vectorised = levels[Level::current().index()];
            if len >= SHORTEST_SHARED && team::threads() > 1 {
                let pass = &self;
                team::split(len, 4 * MAX_LANES, &|start, len| vectorised(pass, start, len));
            } else {
                vectorised(&self, 0, len);
            }
        }
    }

    unsafe fn on<S: Isa>(&self, start: usize, len: usize) {
        // SAFETY: the caller vouches for the level and the range.
        unsafe {
            S::assume().vectorize(
                #[inline(always)]
                move || self.apply(start, len),
            );
        }
    }

    /// By value, so that the formula's constants stay in registers.
    #[inline(always)]
    unsafe fn apply(self, start: usize, len: usize) {
        for index in start..start + len {
            // SAFETY: `index` is in the caller's range.
            unsafe {
                let old = from_fn(|n| *self.outputs[n].add(index));
                let new = (self.formula)(old, from_fn(|n| *self.inputs[n].add(index)));
                for n in 0..OUT {
                    *self.outputs[n].add(index) = new[n];
                }
            }
        }
    }
}
