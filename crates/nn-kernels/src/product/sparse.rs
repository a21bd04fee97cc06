//! Products whose `A` is nearly all zeros, as the first layer's input is when it spells out
//! categories. Each other element adds a multiple of a row of `B` to a row of `C`.
//!
//! Terms are added in the order that `outer` adds them, so finite results are the same.

use std::mem::MaybeUninit;

use super::Product;
use super::outer::{outer, scaled_row};
use crate::copy::{Transfer, transfer};
use crate::float::{Element, Float};
use crate::strided::Strided;
use crate::vector::{Isa, compiled_for};

/// The side of a block of `B` or `C` that is copied to make its rows contiguous.
const BLOCK: usize = 128;
/// Smaller matrices gain too little to be worth a look.
const SHORTEST_SIDE: usize = 16;
const LONG_SIDE: usize = 256;
/// Of this many elements of `A`, at most `MOST_FOUND` may be other than zero.
const PROBES: usize = 256;
const MOST_FOUND: usize = PROBES / 12;

/// Whether [`sparse`] can take the product, and a sample of `A` says that it should.
///
/// # Safety
/// `A` must be valid.
pub(super) unsafe fn suits<F: Float>(p: &Product<F>) -> bool {
    let Product { m, n, k, a, b, c, .. } = *p;
    // The plastic number's inverse powers spread points evenly over a square.
    let place = |probe: usize, step: f64, side: usize| {
        ((probe as f64 * step).fract() * side as f64) as usize
    };
    let probe = |at| a.at(place(at, 0.754_877_666, m), place(at, 0.569_840_291, k));
    m.min(n).min(k) >= SHORTEST_SIDE
        && m.max(k) >= LONG_SIDE
        && (a.across == 1 || a.down == 1)
        && (b.across == 1 || c.across == 1)
        // SAFETY: a fraction of a side is within it.
        && (0..PROBES).filter(|&at| unsafe { *probe(at) } != F::zero()).nth(MOST_FOUND).is_none()
}

/// Needs one axis of `A` to be contiguous, and the rows of `B` or of `C`.
pub(crate) unsafe fn sparse<S: Isa, F: Element>(p: &Product<F>) {
    #[repr(align(64))]
    struct Block<F>([F; BLOCK * BLOCK]);
    let mut storage = MaybeUninit::<Block<F>>::uninit();
    let block = Strided { origin: storage.as_mut_ptr().cast(), down: BLOCK as isize, across: 1 };

    for j in (0..p.n).step_by(BLOCK) {
        let panel = p.columns(j, BLOCK.min(p.n - j));
        // SAFETY: each part is at most a block, and is copied into it before it is read there.
        unsafe {
            if p.c.across != 1 {
                for i in (0..p.m).step_by(BLOCK) {
                    let part = panel.rows(i, BLOCK.min(p.m - i));
                    let (shape, mut start) = ((part.m, part.n), part.start);
                    if start.origin == part.c.origin {
                        transfer::<S, F>(&Transfer::whole(part.c, block, shape));
                        start = block;
                    }
                    add_rows::<S, F>(&Product { c: block, start, ..part });
                    transfer::<S, F>(&Transfer::whole(block, part.c, shape));
                }
            } else if p.b.across != 1 {
                for first in (0..p.k).step_by(BLOCK) {
                    let part = panel.terms(first, BLOCK.min(p.k - first));
                    transfer::<S, F>(&Transfer::whole(part.b, block, (part.k, part.n)));
                    add_rows::<S, F>(&Product { b: block, ..part });
                }
            } else {
                add_rows::<S, F>(&panel);
            }
        }
    }
}

/// Needs one axis of `A` to be contiguous, and the rows of both `B` and `C`.
unsafe fn add_rows<S: Isa, F: Element>(p: &Product<F>) {
    let by_rows = p.a.across == 1;
    let (a, lines, len) = if by_rows { (p.a, p.m, p.k) } else { (p.a.transposed(), p.k, p.m) };
    // SAFETY: the lines are those of `A`, and each element of it has a row of `B` and one of `C`.
    unsafe {
        if p.start.origin != p.c.origin {
            // A sum of no terms is its start.
            outer::<S, F>(&Product { k: 0, ..*p });
        }
        let add = |i: usize, term: usize| {
            let row = Product { start: p.c, ..*p }.rows(i, 1);
            scaled_row::<S, F>(&row.terms(term, 1));
        };
        compiled_for!(S, _simd => for line in 0..lines {
            let values = std::slice::from_raw_parts(a.at(line, 0), len);
            for (first, values) in (0..).step_by(64).zip(values.chunks(64)) {
                let mut found = 0_u64;
                for (place, &value) in values.iter().enumerate() {
                    found |= u64::from(value != F::zero()) << place;
                }
                while found != 0 {
                    let place = first + found.trailing_zeros() as usize;
                    if by_rows { add(line, place) } else { add(place, line) }
                    found &= found - 1;
                }
            }
        });
    }
}
