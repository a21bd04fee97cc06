//! Moving matrices between layouts, and gathering chosen rows.

use std::ptr;

use fearless_simd::prelude::*;
use ndarray::ArrayRef2;

use crate::float::{Element, Float, kernels};
use crate::strided::{Strided, check_shape};
use crate::vector::{Isa, MAX_LANES, Vector, compiled_for, lanes, load, prefetch, store, zeros};

/// How many rows ahead to ask for memory, as the processor cannot guess the next pick.
const AHEAD: usize = 16;
/// Of long rows, only about this much is asked for: more would crowd out what is being copied.
const BYTES_AHEAD: usize = 6 << 10;

/// `to = from`, vectorised even when one is row-major and the other column-major.
#[inline(always)]
#[track_caller]
pub fn copy<F: Float>(from: &ArrayRef2<F>, to: &mut ArrayRef2<F>) {
    check_shape("the copy", to.dim(), from.dim());
    let job = Transfer::whole(Strided::reading(from), Strided::writing(to), from.dim());
    // SAFETY: both have this shape, and `to` is borrowed exclusively.
    unsafe { job.run() }
}

/// Row `i` of `to` becomes row `rows[i]` of `from`.
#[inline(always)]
#[track_caller]
pub fn gather_rows<F: Float>(from: &ArrayRef2<F>, rows: &[usize], to: &mut ArrayRef2<F>) {
    check_shape("the gathered matrix", to.dim(), (rows.len(), from.ncols()));
    let job = Transfer {
        picks: rows.as_ptr(),
        pick_limit: from.nrows(),
        ..Transfer::whole(Strided::reading(from), Strided::writing(to), to.dim())
    };
    // SAFETY: `to` has this shape and is borrowed exclusively; picks are checked as they are used.
    unsafe { job.run() }
}

#[derive(Clone, Copy)]
pub(crate) struct Transfer<F> {
    from: Strided<F>,
    to: Strided<F>,
    rows: usize,
    columns: usize,
    /// The row of `from` for each row of `to`, or null to take them in order.
    picks: *const usize,
    pick_limit: usize,
}

impl<F: Float> Transfer<F> {
    #[inline(always)]
    pub fn whole(from: Strided<F>, to: Strided<F>, (rows, columns): (usize, usize)) -> Self {
        Self { from, to, rows, columns, picks: ptr::null(), pick_limit: 0 }
    }

    /// # Safety
    /// The job must describe valid matrices that do not overlap.
    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: the caller vouches for the job, and the current level is available.
        unsafe {
            if self.rows == 1 && self.columns == 1 {
                *self.to.origin = *self.source_row(0);
            } else {
                (kernels().copy)(&self);
            }
        }
    }

    /// # Safety
    /// `row` must be below `self.rows`.
    #[inline(always)]
    unsafe fn source_row(&self, row: usize) -> *const F {
        if self.picks.is_null() {
            return self.from.at(row, 0);
        }
        // SAFETY: there is a pick for every row.
        let pick = unsafe { *self.picks.add(row) };
        if pick >= self.pick_limit {
            no_such_row(pick, self.pick_limit);
        }
        self.from.at(pick, 0)
    }
}

#[cold]
fn no_such_row(row: usize, rows: usize) -> ! {
    panic!("row {row} was asked of a matrix with {rows} rows")
}

/// # Safety
/// The processor must have `S`, and the job must describe valid matrices that do not overlap.
pub(crate) unsafe fn transfer<S: Isa, F: Element>(job: &Transfer<F>) {
    let mut job = *job;
    // Read along the source's long contiguous axis, if the rows need no picking.
    if job.picks.is_null() && job.from.down == 1 && (job.from.across != 1 || job.columns == 1) {
        job = Transfer::whole(job.from.transposed(), job.to.transposed(), (job.columns, job.rows));
    }
    let job = &job;
    // A transposition costs as much for a few rows or columns as for a vector's worth.
    let worth_transposing = job.rows.min(job.columns) * 4 > lanes::<S, F>();
    // SAFETY: each way gets the strides that it needs.
    unsafe {
        match (job.from.across, job.to.across, job.to.down) {
            (1, 1, _) if job.columns > 1 => compiled_for!(S, simd => row_by_row(simd, *job)),
            (1, _, 1) if worth_transposing && job.picks.is_null() => {
                compiled_for!(S, simd => transposing::<S, F, false>(simd, *job));
            }
            (1, _, 1) if worth_transposing => {
                compiled_for!(S, simd => transposing::<S, F, true>(simd, *job));
            }
            _ => one_by_one(*job),
        }
    }
}

/// Needs contiguous rows on both sides.
#[inline(always)]
unsafe fn row_by_row<S: Isa, F: Element>(simd: S, job: Transfer<F>) {
    let lanes = lanes::<S, F>();
    let (whole, bytes) = (job.columns - job.columns % lanes, job.columns * size_of::<F>());
    let ahead = if bytes * AHEAD <= BYTES_AHEAD { AHEAD } else { BYTES_AHEAD.div_ceil(bytes) };
    for row in 0..job.rows {
        // SAFETY: the vectors cover the row and no more.
        unsafe {
            let (from, to) = (job.source_row(row), job.to.at(row, 0));
            let later = job.source_row((row + ahead).min(job.rows - 1));
            for at in (0..whole).step_by(lanes) {
                prefetch(later.add(at));
                store::<S, F>(load(simd, from.add(at)), to.add(at), lanes);
            }
            if let count @ 1.. = job.columns - whole {
                prefetch(later.add(job.columns - 1));
                store::<S, F>(simd.load_first(from.add(whole), count), to.add(whole), count);
            }
        }
    }
}

/// Needs contiguous rows to read and contiguous columns to write.
#[inline(always)]
unsafe fn transposing<S: Isa, F: Element, const PICKED: bool>(simd: S, job: Transfer<F>) {
    let lanes = lanes::<S, F>();
    for row in (0..job.rows).step_by(lanes) {
        let rows = lanes.min(job.rows - row);
        // SAFETY: a short square repeats its last row, and stores only its own rows and columns.
        unsafe {
            let (mut lines, mut later) = ([ptr::null(); MAX_LANES], [ptr::null(); MAX_LANES]);
            for line in 0..lanes {
                lines[line] = job.source_row(row + line.min(rows - 1));
                if PICKED {
                    later[line] = job.source_row((row + AHEAD + line).min(job.rows - 1));
                }
            }
            for column in (0..job.columns).step_by(lanes) {
                let columns = lanes.min(job.columns - column);
                let mut square = [zeros::<S, F>(simd); MAX_LANES];
                for line in 0..lanes {
                    square[line] = simd.load_first(lines[line].add(column), columns);
                    // A slice of a matrix is usually followed by the one to its right.
                    let next =
                        if PICKED { later[line] } else { lines[line].wrapping_add(job.columns) };
                    prefetch(next.wrapping_add(column));
                }
                let square = transpose::<S, F>(square);
                for line in 0..lanes {
                    if line < columns {
                        store::<S, F>(square[line], job.to.at(row, column + line), rows);
                    }
                }
            }
        }
    }
}

/// Interleaving the two halves of a square of side `2^n`, `n` times over, transposes it.
#[inline(always)]
fn transpose<S: Isa, F: Element>(
    mut square: [Vector<S, F>; MAX_LANES],
) -> [Vector<S, F>; MAX_LANES] {
    let half = lanes::<S, F>() / 2;
    for _ in 0..=half.ilog2() {
        let old = square;
        for line in 0..half {
            (square[2 * line], square[2 * line + 1]) = old[line].interleave(old[half + line]);
        }
    }
    square
}

/// Any strides. Four rows go together, so that narrow matrices are not all loop overhead.
unsafe fn one_by_one<F: Element>(job: Transfer<F>) {
    #[inline(always)]
    unsafe fn rows_from<F: Element, const ROWS: usize>(job: &Transfer<F>, first: usize) {
        // SAFETY: the caller keeps these rows within the job.
        unsafe {
            let lines: [_; ROWS] = std::array::from_fn(|line| job.source_row(first + line));
            for column in 0..job.columns {
                for line in 0..ROWS {
                    *job.to.at(first + line, column) =
                        *lines[line].offset(column as isize * job.from.across);
                }
            }
        }
    }
    let whole = job.rows - job.rows % 4;
    // SAFETY: the two loops cover the job's rows.
    unsafe {
        (0..whole).step_by(4).for_each(|row| rows_from::<F, 4>(&job, row));
        (whole..job.rows).for_each(|row| rows_from::<F, 1>(&job, row));
    }
}
