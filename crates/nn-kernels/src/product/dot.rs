//! Products with the sum itself on the lanes, for results too narrow to fill a vector.
//!
//! All need `A`'s rows and `B`'s columns to be contiguous, and the processor to have `S`. A factor
//! with no stride along the sum will do too, if a whole vector of its value can be read there.

use std::array::from_fn;

use fearless_simd::prelude::*;

use super::Product;
use crate::float::Element;
use crate::vector::{Isa, Vector, compiled_for, lanes, load, zeros};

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

/// Any shape.
pub(crate) unsafe fn dots<S: Isa, F: Element>(p: &Product<F>) {
    // SAFETY: passed on from the caller.
    unsafe {
        match p.m {
            _ if p.m > p.n => dots::<S, F>(&p.transposed()),
            3.. if S::PANEL == 4 => blocks::<S, F, 4>(p),
            _ => blocks::<S, F, 2>(p),
        }
    }
}

/// Needs `C` to be one row or one column.
pub(crate) unsafe fn line_of_dots<S: Isa, F: Element>(p: &Product<F>) {
    // SAFETY: passed on from the caller.
    unsafe { if p.m == 1 { blocks::<S, F, 1>(p) } else { blocks::<S, F, 1>(&p.transposed()) } }
}

/// Needs `C` to be one element. A small network waits on this for every row, so it has the
/// least set-up and the shortest chain of additions.
pub(crate) unsafe fn one_dot<S: Isa, F: Element>(p: &Product<F>) {
    // SAFETY: the vectors cover the `k` terms.
    unsafe {
        compiled_for!(S, simd => {
            let (lanes, mut sums, mut term) = (lanes::<S, F>(), [zeros::<S, F>(simd); 2], 0);
            // Masked loads stream from memory at half the speed or less, so only the last is one.
            while term + lanes <= p.k {
                let (a, b) = (load(simd, p.a.at(0, term)), load(simd, p.b.at(term, 0)));
                sums = [sums[1], a.mul_add(b, sums[0])];
                term += lanes;
            }
            if let count @ 1.. = p.k - term {
                let (a, b) = (p.a.at(0, term), p.b.at(term, 0));
                sums = [sums[1], simd.load_first(a, count).mul_add(simd.load_first(b, count), sums[0])];
            }
            let start = if p.start.origin.is_null() { F::zero() } else { *p.start.origin };
            *p.c.origin = start + (sums[0] + sums[1]).reduce_sum();
        });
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
            let (mut in_row, mut in_column, mut left) = (0, 0, p.k / lanes);
            let (along_row, along_column) = (p.a.across * lanes as isize, p.b.down * lanes as isize);
            // A single row has too few sums to hide their latency, so it gets a second set.
            if R == 1 && left >= 8 {
                let mut second = Block { ..block };
                while left >= 2 {
                    block.add(simd, in_row, in_column, lanes);
                    second.add(simd, in_row + along_row, in_column + along_column, lanes);
                    (in_row, in_column) = (in_row + 2 * along_row, in_column + 2 * along_column);
                    left -= 2;
                }
                for c in 0..C {
                    block.sums[0][c] += second.sums[0][c];
                }
            }
            for _ in 0..left {
                block.add(simd, in_row, in_column, lanes);
                (in_row, in_column) = (in_row + along_row, in_column + along_column);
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
