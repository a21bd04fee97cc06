//! Functions that tie the elements of each row together.

use fearless_simd::prelude::*;
use ndarray::ArrayRef2;

use crate::float::{Element, Float, kernels};
use crate::pack::Pack;
use crate::strided::{Strided, check_shape};
use crate::vector::{Isa, Vector, compiled_for, lanes, splat, store, zeros};

/// `p = e^z / sum(e^z)` along each row, without overflow.
#[track_caller]
pub fn softmax<F: Float>(z: &ArrayRef2<F>, p: &mut ArrayRef2<F>) {
    run(Operation::Softmax, z, z, p);
}

/// `log_p = z - ln(sum(e^z))` along each row, without overflow.
#[track_caller]
pub fn log_softmax<F: Float>(z: &ArrayRef2<F>, log_p: &mut ArrayRef2<F>) {
    run(Operation::LogSoftmax, z, z, log_p);
}

/// `centered = x - sum(weights * x)` along each row.
#[track_caller]
pub fn center_rows<F: Float>(
    x: &ArrayRef2<F>,
    weights: &ArrayRef2<F>,
    centered: &mut ArrayRef2<F>,
) {
    run(Operation::Center, x, weights, centered);
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Softmax,
    LogSoftmax,
    Center,
}

pub(crate) struct RowJob<F> {
    operation: Operation,
    rows: usize,
    columns: usize,
    x: Strided<F>,
    weights: Strided<F>,
    y: Strided<F>,
}

#[track_caller]
fn run<F: Float>(op: Operation, x: &ArrayRef2<F>, weights: &ArrayRef2<F>, y: &mut ArrayRef2<F>) {
    check_shape("the weights", weights.dim(), x.dim());
    check_shape("the result", y.dim(), x.dim());
    let (rows, columns) = x.dim();
    let (x, weights, y) = (Strided::reading(x), Strided::reading(weights), Strided::writing(y));
    // SAFETY: all three have this shape, and the current level is available.
    unsafe { (kernels().across_rows)(&RowJob { operation: op, rows, columns, x, weights, y }) }
}

/// # Safety
/// The processor must have `S`, and the job must describe valid matrices.
pub(crate) unsafe fn across_rows<S: Isa, F: Element>(job: &RowJob<F>) {
    let (lanes, operands) = (lanes::<S, F>(), [job.x, job.weights, job.y]);
    let along_row = operands.iter().all(|m| m.across == 1);
    // With neither axis contiguous, one lane is used.
    let together = if operands.iter().all(|m| m.down == 1) { lanes } else { 1 };
    // SAFETY: the groups cover each row once, with lanes only along a contiguous axis.
    unsafe {
        if along_row {
            compiled_for!(S, simd => for row in 0..job.rows {
                Group::<S, F, true> { simd, job, row, rows: 1 }.run();
            });
        } else {
            compiled_for!(S, simd => for row in (0..job.rows).step_by(together) {
                Group::<S, F, false> { simd, job, row, rows: together.min(job.rows - row) }.run();
            });
        }
    }
}

/// One row spread along the lanes if `ALONG_ROW`; otherwise several rows, one in each lane.
#[derive(Clone, Copy)]
struct Group<'a, S, F, const ALONG_ROW: bool> {
    simd: S,
    job: &'a RowJob<F>,
    row: usize,
    rows: usize,
}

impl<S: Isa, F: Element, const ALONG_ROW: bool> Group<'_, S, F, ALONG_ROW> {
    /// The first column of each vector.
    #[inline(always)]
    fn columns(self) -> impl Iterator<Item = usize> {
        (0..self.job.columns).step_by(if ALONG_ROW { lanes::<S, F>() } else { 1 })
    }

    #[inline(always)]
    fn lanes_used(self, column: usize) -> usize {
        if ALONG_ROW { lanes::<S, F>().min(self.job.columns - column) } else { self.rows }
    }

    #[inline(always)]
    unsafe fn load(self, matrix: Strided<F>, column: usize) -> Vector<S, F> {
        // SAFETY: the lanes used lie within the matrix.
        unsafe { self.simd.load_first(matrix.at(self.row, column), self.lanes_used(column)) }
    }

    /// The logits at `column`, with minus infinity past the row's end, so as not to count.
    #[inline(always)]
    unsafe fn logits(self, column: usize) -> Vector<S, F> {
        // SAFETY: as for `load`.
        let logits = unsafe { self.load(self.job.x, column) };
        if !ALONG_ROW {
            return logits;
        }
        let used = (1 << self.lanes_used(column)) - 1;
        <Vector<S, F> as SimdBase<S>>::Mask::from_bitmask(self.simd, used)
            .select(logits, splat(self.simd, F::neg_infinity()))
    }

    #[inline(always)]
    unsafe fn store(self, column: usize, values: Vector<S, F>) {
        // SAFETY: the lanes used lie within the result.
        unsafe { store::<S, F>(values, self.job.y.at(self.row, column), self.lanes_used(column)) }
    }

    /// Turns a sum of the group's vectors into each lane's row total.
    #[inline(always)]
    fn total(self, sum: Vector<S, F>) -> Vector<S, F> {
        if ALONG_ROW { splat(self.simd, sum.reduce_sum()) } else { sum }
    }

    #[inline(always)]
    unsafe fn run(self) {
        let job = self.job;
        let mut sum = zeros::<S, F>(self.simd);
        // SAFETY: every column comes from `columns`.
        unsafe {
            if job.operation == Operation::Center {
                for j in self.columns() {
                    sum = self.load(job.x, j).mul_add(self.load(job.weights, j), sum);
                }
                let mean = self.total(sum);
                for j in self.columns() {
                    self.store(j, self.load(job.x, j) - mean);
                }
                return;
            }

            let mut largest = splat(self.simd, F::neg_infinity());
            for j in self.columns() {
                largest = largest.max(self.logits(j));
            }
            if ALONG_ROW {
                largest = splat(self.simd, largest.reduce_max());
            }
            for j in self.columns() {
                let [power] = Pack::<S, F, 1>([self.logits(j) - largest]).exp().0;
                self.store(j, power);
                sum += power;
            }
            let sum = self.total(sum);
            if job.operation == Operation::Softmax {
                for j in self.columns() {
                    self.store(j, self.load(job.y, j) / sum);
                }
            } else {
                let [log_sum] = Pack::<S, F, 1>([sum - F::one()]).ln_1p().0;
                for j in self.columns() {
                    self.store(j, self.load(job.x, j) - largest - log_sum);
                }
            }
        }
    }
}
