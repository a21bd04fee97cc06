//! Products with the sum itself on the lanes, for results too narrow to fill a vector.

use std::array::from_fn;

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
    // SAFETY: passed on from the caller.
    unsafe {
        match p.m {
            _ if p.m > p.n => dot::<S, F>(&p.transposed()),
            1 if p.n == 1 => block::<S, F, 1, 1>(p, 0, 0),
            1 => blocks::<S, F, 1>(p),
            3.. if S::PANEL == 4 => blocks::<S, F, 4>(p),
            _ => blocks::<S, F, 2>(p),
        }
    }
}

#[inline(never)]
unsafe fn blocks<S: Isa, F: Element, const R: usize>(p: &Product<F>) {
    for j in 0..p.n.div_ceil(COLUMNS) {
        for i in 0..p.m.div_ceil(R) {
            // SAFETY: the block begins within `C`.
            unsafe { block::<S, F, R, COLUMNS>(p, i * R, j * COLUMNS) }
        }
    }
}

/// Computes the `R x C` block at `(i, j)`. If it sticks out, it repeats the last row or column.
#[inline(always)]
unsafe fn block<S: Isa, F: Element, const R: usize, const C: usize>(
    p: &Product<F>,
    i: usize,
    j: usize,
) {
    // SAFETY: the vectors cover the `k` terms, and only elements within `C` are stored.
    unsafe {
        compiled_for!(S, simd => {
            let (lanes, rows, columns) = (lanes::<S, F>(), p.m - i, p.n - j);
            let mut block = Block::<S, F, R, C> {
                rows: from_fn(|r| p.a.at(i + r.min(rows - 1), 0)),
                columns: from_fn(|c| p.b.at(0, j + c.min(columns - 1))),
                sums: [[zeros::<S, F>(simd); C]; R],
            };
            let (mut in_row, mut in_column) = (0, 0);
            for _ in 0..p.k / lanes {
                block.add(simd, in_row, in_column, lanes);
                in_row += p.a.across * lanes as isize;
                in_column += p.b.down * lanes as isize;
            }
            if !p.k.is_multiple_of(lanes) {
                block.add(simd, in_row, in_column, p.k % lanes);
            }

            let (totals, start, result) = (block.totals(), p.start.from(i, j), p.c.from(i, j));
            for r in 0..R {
                for c in 0..C {
                    if r < rows && c < columns {
                        let total = totals[(r * C + c) / lanes][(r * C + c) % lanes];
                        *result.at(r, c) =
                            if start.origin.is_null() { total } else { *start.at(r, c) + total };
                    }
                }
            }
        });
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
