//! Products with the rows of `C` on the lanes. All need `C`'s rows to be contiguous, and the
//! processor to have `S`.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;

use super::Product;
use crate::copy::{Transfer, transfer};
use crate::float::{Element, Float};
use crate::strided::Strided;
use crate::vector::{Isa, Vector, compiled_for, lanes, load, prefetch, splat, store, zeros};

/// Rows of `C` in a block of registers.
pub(super) const ROWS: usize = 6;
/// The size of a packed panel of `B`, which should stay in the first-level cache.
const PANEL_BYTES: usize = 32 << 10;
/// With fewer rows of `A` than this, a panel is not reused enough to pay for packing it.
const FEWEST_ROWS_TO_PACK: usize = 24;

/// Whether `B` may be used where it lies: it fits the cache, or is hardly reused.
#[inline(always)]
pub(super) fn needs_no_blocking<F: Float>(p: &Product<F>) -> bool {
    p.m <= ROWS || p.k * p.b.down.unsigned_abs() * size_of::<F>() <= PANEL_BYTES
}

/// Any strides of `A` and `B`. Takes `B` a panel at a time, packing it where that pays.
pub(crate) unsafe fn blocked<S: Isa, F: Element>(p: &Product<F>) {
    #[repr(align(64))]
    struct Panel(#[expect(dead_code, reason = "used through a pointer")] [u8; PANEL_BYTES]);
    let mut storage = MaybeUninit::<Panel>::uninit();

    let width = S::PANEL * lanes::<S, F>();
    let packed = Strided { origin: storage.as_mut_ptr().cast(), down: width as isize, across: 1 };
    let pack = p.b.across != 1 || (p.m >= FEWEST_ROWS_TO_PACK && p.b.down != packed.down);
    // Equal slices of the sum, in whole vectors, so that no slice is left very short.
    let slices = p.k.div_ceil(PANEL_BYTES / size_of::<F>() / width).max(1);
    let depth = p.k.div_ceil(slices).next_multiple_of(lanes::<S, F>());
    for first in (0..slices).map(|slice| slice * depth).filter(|&first| first < p.k.max(1)) {
        let (k, a, b) = (depth.min(p.k - first), p.a.from(0, first), p.b.from(first, 0));
        let slice = Product { k, a, b, start: if first == 0 { p.start } else { p.c }, ..*p };
        for j in (0..p.n).step_by(width) {
            let mut panel = slice.columns(j, width.min(p.n - j));
            // SAFETY: `depth` rows of `width` fit the storage, and only what was packed is read.
            unsafe {
                if pack {
                    transfer::<S, F>(&Transfer::whole(panel.b, packed, (k, panel.n)));
                    panel.b = packed;
                }
                outer::<S, F>(&panel);
            }
        }
    }
}

/// Needs `B`'s rows to be contiguous.
pub(crate) unsafe fn outer<S: Isa, F: Element>(p: &Product<F>) {
    let (lanes, width) = (lanes::<S, F>(), S::PANEL * lanes::<S, F>());
    let whole = p.n - p.n % width;
    // SAFETY: each call gets columns that come to whole panels of its own number of vectors.
    unsafe {
        if whole == p.n {
            return panels::<S, F>(S::PANEL, p);
        }
        if whole > 0 {
            panels::<S, F>(S::PANEL, &p.columns(0, whole));
        }
        panels::<S, F>((p.n - whole).div_ceil(lanes), &p.columns(whole, p.n - whole));
    }
}

#[inline(always)]
unsafe fn panels<S: Isa, F: Element>(vectors: usize, p: &Product<F>) {
    // SAFETY: passed on from the caller.
    unsafe {
        match vectors {
            4 if S::PANEL == 4 => compiled_for!(S, simd => panels_of::<S, F, 4>(simd, p)),
            3 if S::PANEL == 4 => compiled_for!(S, simd => panels_of::<S, F, 3>(simd, p)),
            2 => compiled_for!(S, simd => panels_of::<S, F, 2>(simd, p)),
            _ => compiled_for!(S, simd => panels_of::<S, F, 1>(simd, p)),
        }
    }
}

/// Panels `V` vectors wide. Only a lone panel may end in a partial vector.
#[inline(always)]
unsafe fn panels_of<S: Isa, F: Element, const V: usize>(simd: S, p: &Product<F>) {
    let width = V * lanes::<S, F>();
    let last = p.n.min(width).saturating_sub(width - lanes::<S, F>());
    for j in (0..p.n).step_by(width) {
        let (block, mut i) = (Block::<S, F, V> { simd, p, j, last }, 0);
        // SAFETY: the blocks cover rows `0..m` exactly.
        unsafe {
            // Seven or eight rows go as 4 + 3 or 4 + 4: a block of one or two is slow.
            while p.m - i == ROWS || p.m - i > ROWS + 2 {
                block.rows::<ROWS>(i);
                i += ROWS;
            }
            while p.m - i >= 4 {
                block.rows::<4>(i);
                i += 4;
            }
            match p.m - i {
                3 => block.rows::<3>(i),
                2 => block.rows::<2>(i),
                1 => block.rows::<1>(i),
                _ => {}
            }
        }
    }
}

/// Needs `m` to be 1 and `B`'s rows to be contiguous.
pub(crate) unsafe fn one_row<S: Isa, F: Element>(p: &Product<F>) {
    let (lanes, width) = (lanes::<S, F>(), S::PANEL * lanes::<S, F>());
    // SAFETY: each block gets as many vectors as its columns fill.
    unsafe {
        compiled_for!(S, simd => for j in (0..p.n).step_by(width) {
            let columns = width.min(p.n - j);
            let last = (columns - 1) % lanes + 1;
            match columns.div_ceil(lanes) {
                4 if S::PANEL == 4 => Block::<S, F, 4> { simd, p, j, last }.one_row::<2>(),
                3 if S::PANEL == 4 => Block::<S, F, 3> { simd, p, j, last }.one_row::<2>(),
                2 => Block::<S, F, 2> { simd, p, j, last }.one_row::<4>(),
                _ => Block::<S, F, 1> { simd, p, j, last }.one_row::<4>(),
            }
        })
    }
}

/// The columns of `C` from `j` that fill `V` vectors, the last of which has `last` lanes.
/// Its methods need those columns, and the rows they are given, to lie within the product.
#[derive(Clone, Copy)]
struct Block<'a, S, F, const V: usize> {
    simd: S,
    p: &'a Product<F>,
    j: usize,
    last: usize,
}

impl<S: Isa, F: Element, const V: usize> Block<'_, S, F, V> {
    #[inline(always)]
    unsafe fn load(self, row: *const F) -> [Vector<S, F>; V] {
        let mut vectors = [zeros::<S, F>(self.simd); V];
        // SAFETY: the row has the block's columns.
        unsafe {
            for v in 0..V - 1 {
                vectors[v] = load(self.simd, row.add(v * lanes::<S, F>()));
            }
            vectors[V - 1] = self.simd.load_first(row.add((V - 1) * lanes::<S, F>()), self.last);
        }
        vectors
    }

    /// The `R` rows from `i` of what the product is added to.
    #[inline(always)]
    unsafe fn start<const R: usize>(self, i: usize) -> [[Vector<S, F>; V]; R] {
        let (start, mut sums) = (self.p.start, [[zeros::<S, F>(self.simd); V]; R]);
        // SAFETY: `start` is null, constant along a row, or contiguous like `C`.
        unsafe {
            if start.origin.is_null() {
            } else if start.across == 0 {
                for r in 0..R {
                    sums[r] = [splat(self.simd, *start.at(i + r, 0)); V];
                }
            } else {
                for r in 0..R {
                    sums[r] = self.load(start.at(i + r, self.j));
                }
            }
        }
        sums
    }

    #[inline(always)]
    unsafe fn store(self, sums: [Vector<S, F>; V], row: *mut F) {
        for v in 0..V {
            let count = if v == V - 1 { self.last } else { lanes::<S, F>() };
            // SAFETY: the row has the block's columns.
            unsafe { store::<S, F>(sums[v], row.add(v * lanes::<S, F>()), count) };
        }
    }

    /// Computes the `R` rows from `i`, keeping them in registers through the whole sum.
    #[inline(always)]
    unsafe fn rows<const R: usize>(self, i: usize) {
        let Product { k, a, b, c, .. } = *self.p;
        let (mut a, mut b) = (a.from(i, 0), b.from(0, self.j));
        // SAFETY: `a` and `b` step through the `k` terms of these rows and columns.
        unsafe {
            let mut sums = self.start::<R>(i);
            for _ in 0..k {
                let row = self.load(b.origin);
                if R == ROWS {
                    prefetch(a.at(2 * ROWS, 0));
                }
                for r in 0..R {
                    let factor = splat(self.simd, *a.at(r, 0));
                    for v in 0..V {
                        sums[r][v] = factor.mul_add(row[v], sums[r][v]);
                    }
                }
                (a, b) = (a.from(0, 1), b.from(1, 0));
            }
            for r in 0..R {
                self.store(sums[r], c.at(i + r, self.j));
            }
        }
    }

    /// Computes row 0 as `PARTS` interleaved sums, since one sum would wait on each addition.
    #[inline(always)]
    unsafe fn one_row<const PARTS: usize>(self) {
        let Product { k, a, b, c, .. } = *self.p;
        let whole = k - k % PARTS;
        // SAFETY: the two loops take each of the `k` terms once.
        unsafe {
            let [mut total] = self.start::<1>(0);
            if whole > 0 {
                let mut parts = [[zeros::<S, F>(self.simd); V]; PARTS];
                for first in (0..whole).step_by(PARTS) {
                    for part in 0..PARTS {
                        self.add_term(a.at(0, first + part), b, first + part, &mut parts[part]);
                    }
                }
                for part in 0..PARTS {
                    for v in 0..V {
                        total[v] += parts[part][v];
                    }
                }
            }
            for term in whole..k {
                self.add_term(a.at(0, term), b, term, &mut total);
            }
            self.store(total, c.at(0, self.j));
        }
    }

    /// `sums += factor * B[term]`
    #[inline(always)]
    unsafe fn add_term(
        self,
        factor: *const F,
        b: Strided<F>,
        term: usize,
        sums: &mut [Vector<S, F>; V],
    ) {
        // SAFETY: the caller passes one of the product's terms.
        let (factor, row) = unsafe { (splat(self.simd, *factor), self.load(b.at(term, self.j))) };
        for v in 0..V {
            sums[v] = factor.mul_add(row[v], sums[v]);
        }
    }
}
