//! Products with the sum itself on the lanes, for results too narrow to fill a vector.

use fearless_simd::prelude::*;

use super::Product;
use crate::float::Element;
use crate::vector::{Isa, Vector, compiled_for, lanes, zeros};

/// Columns of `C` in a block of registers.
const COLUMNS: usize = 4;

/// Whether this kernel beats packing `B`, by a count of vector instructions.
#[inline(always)]
pub(super) fn is_cheaper(m: usize, n: usize, k: usize, lanes: usize) -> bool {
    /// Adding an element's lanes together, and storing it alone.
    const TO_FINISH: usize = 7;
    /// Moving a vector of `B` through a transposition.
    const TO_PACK: usize = 8;
    let vectors = |len: usize| (len + lanes - 1) >> lanes.trailing_zeros();
    m * n * (vectors(k) + TO_FINISH) <= k * vectors(n) * (m + TO_PACK)
}

/// Needs `A`'s rows and `B`'s columns to be contiguous, and the processor to have `S`. A factor
/// with no stride along the sum will do too, if a whole vector of its value can be read there.
pub(crate) unsafe fn dot<S: Isa, F: Element>(p: &Product<F>) {
    let p = &if p.m > p.n { p.transposed() } else { *p };
    // SAFETY: passed on from the caller.
    unsafe {
        match p.m {
            1 if p.n == 1 => compiled_for!(S, simd => blocks::<S, F, 1, 1>(simd, p)),
            1 => compiled_for!(S, simd => blocks::<S, F, 1, COLUMNS>(simd, p)),
            3.. if S::PANEL == 4 => compiled_for!(S, simd => blocks::<S, F, 4, COLUMNS>(simd, p)),
            _ => compiled_for!(S, simd => blocks::<S, F, 2, COLUMNS>(simd, p)),
        }
    }
}

/// Covers `C` with blocks of `R x C`. One that sticks out repeats the last row or column.
#[inline(always)]
unsafe fn blocks<S: Isa, F: Element, const R: usize, const C: usize>(simd: S, p: &Product<F>) {
    let Product { m, n, k, a, b, c, start } = *p;
    let lanes = lanes::<S, F>();
    for j in (0..n).step_by(C) {
        for i in (0..m).step_by(R) {
            let rows: [_; R] = std::array::from_fn(|r| a.at((i + r).min(m - 1), 0));
            let columns: [_; C] = std::array::from_fn(|c| b.at(0, (j + c).min(n - 1)));
            let mut block =
                Block::<S, F, R, C> { rows, columns, sums: [[zeros::<S, F>(simd); C]; R] };
            // SAFETY: the vectors cover the `k` terms, and only elements within `C` are stored.
            unsafe {
                let whole = k - k % lanes;
                for term in (0..whole as isize).step_by(lanes) {
                    block.add(simd, term * a.across, term * b.down, lanes);
                }
                if whole < k {
                    block.add(simd, whole as isize * a.across, whole as isize * b.down, k - whole);
                }
                let totals = block.totals();
                for r in 0..R.min(m - i) {
                    for column in 0..C.min(n - j) {
                        let (i, j, at) = (i + r, j + column, r * C + column);
                        let start =
                            if start.origin.is_null() { F::zero() } else { *start.at(i, j) };
                        *c.at(i, j) = start + totals[at / lanes][at % lanes];
                    }
                }
            }
        }
    }
}

struct Block<S: Isa, F: Element, const R: usize, const C: usize> {
    rows: [*mut F; R],
    columns: [*mut F; C],
    sums: [[Vector<S, F>; C]; R],
}

impl<S: Isa, F: Element, const R: usize, const C: usize> Block<S, F, R, C> {
    /// Adds the `count` terms that lie at these offsets in the rows and the columns.
    #[inline(always)]
    unsafe fn add(&mut self, simd: S, in_row: isize, in_column: isize, count: usize) {
        // SAFETY: the caller passes terms of the product.
        unsafe {
            let mut rows = [zeros::<S, F>(simd); R];
            for r in 0..R {
                rows[r] = simd.load_first(self.rows[r].offset(in_row), count);
            }
            for c in 0..C {
                let column = simd.load_first(self.columns[c].offset(in_column), count);
                for r in 0..R {
                    self.sums[r][c] = rows[r].mul_add(column, self.sums[r][c]);
                }
            }
        }
    }

    /// Each sum's lanes added together; the totals fill the first vectors, row after row.
    /// Every round adds neighbouring lanes and merges two vectors into one.
    #[inline(always)]
    fn totals(&mut self) -> &[Vector<S, F>] {
        let (sums, mut count) = (self.sums.as_flattened_mut(), R * C);
        for _ in 0..lanes::<S, F>().ilog2() {
            for merged in 0..count.div_ceil(2) {
                let second = (2 * merged + 1).min(count - 1);
                let (even, odd) = sums[2 * merged].deinterleave(sums[second]);
                sums[merged] = even + odd;
            }
            count = count.div_ceil(2);
        }
        sums
    }
}
