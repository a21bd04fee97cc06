//! Products with the rows of `C` on the lanes. All need `C`'s rows to be contiguous, and the
//! processor to have `S`.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;

use super::Product;
use crate::copy::{Transfer, transfer};
use crate::float::{Element, Float};
use crate::strided::Strided;
use crate::vector::{Isa, Vector, compiled_for, lanes, load, prefetch, splat, store, zeros};

/// Rows of `C` in a block of registers; a narrower panel has room for eight.
pub(super) const ROWS: usize = 6;
/// The size of a packed panel of `B`, which should stay in the first-level cache.
const PANEL_BYTES: usize = 32 << 10;
/// With fewer rows of `A` than this, a panel is not reused enough to pay for packing it.
const FEWEST_ROWS_TO_PACK: usize = 24;

/// Runs `$body` on each panel of columns, with its first column as `$j` and its width in vectors
/// as the constant `$vectors`.
macro_rules! for_each_panel {
    ($isa:ident, $float:ident, $p:ident, $j:ident, $vectors:ident => $body:expr) => {{
        let (lanes, mut $j) = (lanes::<$isa, $float>(), 0);
        while $j < $p.n {
            // Five vectors go as 3 + 2: a panel of one is slow.
            let left = ($p.n - $j).div_ceil(lanes);
            let vectors = if left == 5 && $isa::PANEL == 4 { 3 } else { left.min($isa::PANEL) };
            match vectors {
                4 if $isa::PANEL == 4 => {
                    const $vectors: usize = 4;
                    $body
                }
                3 if $isa::PANEL == 4 => {
                    const $vectors: usize = 3;
                    $body
                }
                2 => {
                    const $vectors: usize = 2;
                    $body
                }
                _ => {
                    const $vectors: usize = 1;
                    $body
                }
            }
            $j += vectors * lanes;
        }
    }};
}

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
        let slice = p.terms(first, depth.min(p.k - first));
        for j in (0..p.n).step_by(width) {
            let mut panel = slice.columns(j, width.min(p.n - j));
            // SAFETY: `depth` rows of `width` fit the storage, and only what was packed is read.
            unsafe {
                if pack {
                    transfer::<S, F>(&Transfer::whole(panel.b, packed, (panel.k, panel.n)));
                    panel.b = packed;
                }
                outer::<S, F>(&panel);
            }
        }
    }
}

/// Needs `B`'s rows to be contiguous.
pub(crate) unsafe fn outer<S: Isa, F: Element>(p: &Product<F>) {
    // SAFETY: each panel gets as many vectors as its columns fill.
    unsafe {
        for_each_panel!(S, F, p, j, V => {
            let mut i = 0;
            if V < S::PANEL {
                while p.m - i >= 8 {
                    rows::<S, F, 8, V>(p, i, j);
                    i += 8;
                }
            } else {
                // Seven or eight rows go as 4 + 3 or 4 + 4: a block of one or two is slow.
                while p.m - i == ROWS || p.m - i > ROWS + 2 {
                    rows::<S, F, ROWS, V>(p, i, j);
                    i += ROWS;
                }
            }
            while p.m - i >= 4 {
                rows::<S, F, 4, V>(p, i, j);
                i += 4;
            }
            match p.m - i {
                3 => rows::<S, F, 3, V>(p, i, j),
                2 => rows::<S, F, 2, V>(p, i, j),
                1 => rows::<S, F, 1, V>(p, i, j),
                _ => {}
            }
        });
    }
}

/// Needs `m` to be 1 and `B`'s rows to be contiguous.
pub(crate) unsafe fn one_row<S: Isa, F: Element>(p: &Product<F>) {
    // SAFETY: each panel gets as many vectors as its columns fill.
    unsafe {
        for_each_panel!(S, F, p, j, V => compiled_for!(S, simd => {
            Block::<S, F, V>::new(simd, p, j).one_row();
        }));
    }
}

/// Needs `k` to be 1 and `B`'s row to be contiguous. With nothing to add up, it streams through
/// `C` in the order of memory.
pub(crate) unsafe fn one_term<S: Isa, F: Element>(p: &Product<F>) {
    for i in 0..p.m {
        // SAFETY: it is one of the product's rows.
        unsafe { scaled_row::<S, F>(&p.rows(i, 1)) }
    }
}

/// Needs `m` and `k` to be 1, and `B`'s row to be contiguous.
pub(crate) unsafe fn scaled_row<S: Isa, F: Element>(p: &Product<F>) {
    // SAFETY: the whole vectors and the last, partial one cover the row.
    unsafe {
        compiled_for!(S, simd => {
            let (p, lanes, mut j) = (&{ *p }, lanes::<S, F>(), 0);
            let factor = splat(simd, *p.a.origin);
            while j + lanes <= p.n {
                Block::<S, F, 1> { simd, p, j, last: lanes }.scale(factor);
                j += lanes;
            }
            if j < p.n {
                Block::<S, F, 1> { simd, p, j, last: p.n - j }.scale(factor);
            }
        });
    }
}

/// Computes `R` rows from `i` of the panel from `j`, keeping them in registers through the whole
/// sum. It is a function of its own because, inlined into the loops around it, its address
/// arithmetic is hoisted into a prologue that takes longer than a small product.
#[inline(always)]
unsafe fn rows<S: Isa, F: Element, const R: usize, const V: usize>(
    p: &Product<F>,
    i: usize,
    j: usize,
) {
    // SAFETY: `a` and `b` step through the `k` terms of these rows and columns.
    unsafe {
        compiled_for!(S, simd => {
            let block = Block::<S, F, V>::new(simd, p, j);
            let (mut a, mut b) = (p.a.from(i, 0), p.b.origin.wrapping_add(j));
            let mut sums = block.start::<R>(p.start.from(i, 0));
            for _ in 0..p.k {
                let terms = block.load(b);
                if R == ROWS {
                    // When `A` is large and read across its rows, the processor cannot see this coming.
                    prefetch(a.at(3 * ROWS, 0));
                }
                for r in 0..R {
                    let factor = splat(simd, *a.at(r, 0));
                    for v in 0..V {
                        sums[r][v] = factor.mul_add(terms[v], sums[r][v]);
                    }
                }
                (a, b) = (a.from(0, 1), b.wrapping_offset(p.b.down));
            }
            let c = p.c.at(i, 0).add(j);
            for r in 0..R {
                block.store(sums[r], c.offset(r as isize * p.c.down));
            }
        });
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

impl<'a, S: Isa, F: Element, const V: usize> Block<'a, S, F, V> {
    #[inline(always)]
    fn new(simd: S, p: &'a Product<F>, j: usize) -> Self {
        Self { simd, p, j, last: lanes::<S, F>().min(p.n - j - (V - 1) * lanes::<S, F>()) }
    }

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

    /// The block's columns of the first `R` rows of what the product is added to.
    #[inline(always)]
    unsafe fn start<const R: usize>(self, start: Strided<F>) -> [[Vector<S, F>; V]; R] {
        let mut sums = [[zeros::<S, F>(self.simd); V]; R];
        // SAFETY: `start` is null, constant along a row, or contiguous like `C`.
        unsafe {
            if start.across != 0 {
                for r in 0..R {
                    sums[r] = self.load(start.at(r, 0).add(self.j));
                }
            } else if !start.origin.is_null() {
                for r in 0..R {
                    sums[r] = [splat(self.simd, *start.at(r, 0)); V];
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

    /// Computes row 0 of a product whose one term has this factor.
    #[inline(always)]
    unsafe fn scale(self, factor: Vector<S, F>) {
        // SAFETY: `B` and `C` have a row 0.
        unsafe {
            let ([mut sums], terms) =
                (self.start(self.p.start), self.load(self.p.b.origin.add(self.j)));
            for v in 0..V {
                sums[v] = factor.mul_add(terms[v], sums[v]);
            }
            self.store(sums, self.p.c.origin.add(self.j));
        }
    }

    /// Computes row 0 as several interleaved sums, since one sum would wait on each addition.
    #[inline(always)]
    unsafe fn one_row(self) {
        const PARTS: usize = 4;
        let Product { k, mut a, b, c, start, .. } = *self.p;
        let mut b = b.from(0, self.j);
        let mut parts = [[zeros::<S, F>(self.simd); V]; PARTS];
        // SAFETY: the two loops take each of the `k` terms once.
        unsafe {
            [parts[0]] = self.start(start);
            for _ in 0..k / PARTS {
                for part in &mut parts {
                    self.add_term(&mut a, &mut b, part);
                }
            }
            for part in 1..PARTS {
                if part <= k % PARTS {
                    self.add_term(&mut a, &mut b, &mut parts[part]);
                }
            }
            let mut total = parts[0];
            for part in 1..PARTS {
                for v in 0..V {
                    total[v] += parts[part][v];
                }
            }
            self.store(total, c.origin.add(self.j));
        }
    }

    /// `sums += a[0, 0] * b[0]`, and moves both on to the next term.
    #[inline(always)]
    unsafe fn add_term(self, a: &mut Strided<F>, b: &mut Strided<F>, sums: &mut [Vector<S, F>; V]) {
        // SAFETY: both are at one of the product's terms.
        let (factor, terms) = unsafe { (splat(self.simd, *a.origin), self.load(b.origin)) };
        for v in 0..V {
            sums[v] = factor.mul_add(terms[v], sums[v]);
        }
        (*a, *b) = (a.from(0, 1), b.from(1, 0));
    }
}
