//! Element-wise passes whose formula is the caller's closure.
//!
//! The loop is compiled for each level with the closure inlined, and the compiler vectorises it.
//! Arithmetic, `sqrt`, `abs` and `if` do vectorise; calls such as `exp` do not, and have kernels
//! of their own.

use std::array::from_fn;
use std::sync::atomic::{Ordering, compiler_fence};

use ndarray::ArrayRef2;

use crate::level::{Level, per_level};
use crate::strided::{Strided, check_shape, is_flat, same_layout};
use crate::vector::{Isa, MAX_LANES, compiled_for};
use crate::{Float, team};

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
    let first = &*outputs[0];
    let (len, mut alike) = (first.len(), is_flat(first));
    for n in 1..OUT {
        alike &= same_layout(first, outputs[n]);
    }
    for n in 0..IN {
        alike &= same_layout(first, inputs[n]);
    }
    if !alike {
        return zip_unlike(outputs, inputs, formula);
    }
    let outputs = outputs.map(|m| m.as_mut_ptr());
    // SAFETY: all are `len` values without gaps, and the outputs are borrowed exclusively.
    unsafe { Pass { outputs, inputs: inputs.map(|m| m.as_ptr().cast_mut()), formula }.run(len) }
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
    let check =
        |found: usize| check_shape("an operand of an element-wise pass", (1, found), (1, len));
    (1..OUT).for_each(|n| check(outputs[n].len()));
    (0..IN).for_each(|n| check(inputs[n].len()));
    let (outputs, inputs) = (outputs.map(<[F]>::as_mut_ptr), inputs.map(|s| s.as_ptr().cast_mut()));
    // SAFETY: all have this length, and the outputs are borrowed exclusively.
    unsafe { Pass { outputs, inputs, formula }.run(len) }
}

/// Any strides.
#[inline(never)]
#[track_caller]
fn zip_unlike<F: Float, const OUT: usize, const IN: usize>(
    outputs: [&mut ArrayRef2<F>; OUT],
    inputs: [&ArrayRef2<F>; IN],
    formula: impl Fn([F; OUT], [F; IN]) -> [F; OUT] + Sync + Copy,
) {
    let (rows, columns) = outputs[0].dim();
    for found in outputs.iter().map(|m| m.dim()).chain(inputs.iter().map(|m| m.dim())) {
        check_shape("an operand of an element-wise pass", found, (rows, columns));
    }
    let (outputs, inputs) = (outputs.map(Strided::writing), inputs.map(Strided::reading));
    // Where all the rows are contiguous, each is a pass; otherwise each element is.
    let len = if outputs.iter().chain(&inputs).all(|m| m.across == 1) { columns.max(1) } else { 1 };
    for i in 0..rows {
        for j in (0..columns).step_by(len) {
            let (outputs, inputs) = (outputs.map(|m| m.at(i, j)), inputs.map(|m| m.at(i, j)));
            // SAFETY: the `len` values from `(i, j)` lie within the shape that all have.
            unsafe { Pass { outputs, inputs, formula }.run(len) }
        }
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

// SAFETY: threads are given disjoint ranges, and floats may be sent to them.
unsafe impl<F: Float, G: Sync, const OUT: usize, const IN: usize> Sync for Pass<F, G, OUT, IN> {}

impl<F: Float, Formula, const OUT: usize, const IN: usize> Pass<F, Formula, OUT, IN>
where
    Formula: Fn([F; OUT], [F; IN]) -> [F; OUT] + Sync + Copy,
{
    #[inline(always)]
    unsafe fn run(self, len: usize) {
        // SAFETY: each branch covers `0..len` once, and the current level is available.
        unsafe {
            if len == 1 {
                return self.apply(0, 1);
            }
            let levels =
                &const { per_level!(S => Self::on::<S> as unsafe fn(&Self, usize, usize)) };
            let vectorised = levels[Level::current().index()];
            if len >= SHORTEST_SHARED && team::threads() > 1 {
                self.share(vectorised, len);
            } else {
                vectorised(&self, 0, len);
            }
        }
    }

    #[inline(never)]
    unsafe fn share(&self, vectorised: unsafe fn(&Self, usize, usize), len: usize) {
        // SAFETY: the ranges are disjoint and cover `0..len`.
        team::split(len, 4 * MAX_LANES, &|start, len| unsafe { vectorised(self, start, len) });
    }

    unsafe fn on<S: Isa>(&self, start: usize, len: usize) {
        // SAFETY: the caller vouches for the level and the range.
        unsafe { compiled_for!(S, _simd => self.apply_in_blocks(start, len)) }
    }

    /// Working on copies of whole blocks spares the compiler its checks for overlap, and the next
    /// kernel a stall from reading a wide vector that was written as narrow ones.
    #[inline(always)]
    unsafe fn apply_in_blocks(self, start: usize, len: usize) {
        type Block<F> = [F; MAX_LANES];
        let whole = len - len % MAX_LANES;
        // SAFETY: the blocks and the rest make up the caller's range.
        unsafe {
            for block in 0..len / MAX_LANES {
                // Emits nothing, but stops the compiler from vectorising across the blocks.
                compiler_fence(Ordering::SeqCst);
                let at = |values: *mut F| values.add(start + block * MAX_LANES).cast::<Block<F>>();
                let mut outputs: [_; OUT] = from_fn(|n| at(self.outputs[n]).read());
                let inputs: [_; IN] = from_fn(|n| at(self.inputs[n]).read());
                for lane in 0..MAX_LANES {
                    let new =
                        (self.formula)(from_fn(|n| outputs[n][lane]), from_fn(|n| inputs[n][lane]));
                    for n in 0..OUT {
                        outputs[n][lane] = new[n];
                    }
                }
                for n in 0..OUT {
                    at(self.outputs[n]).write(outputs[n]);
                }
            }
            self.apply(start + whole, len - whole);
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
