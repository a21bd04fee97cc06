//! Dropout's random mask, computed from each element's position rather than stored.

use std::array::from_fn;
use std::sync::atomic::{Ordering, compiler_fence};

use ndarray::ArrayRef2;

use crate::Float;
use crate::level::{Level, per_level};
use crate::strided::{Strided, check_shape};
use crate::vector::{Isa, MAX_LANES, compiled_for};

/// A matrix whose elements are 0 with probability `rate`, and otherwise `1 / (1 - rate)`. Each
/// depends on the key, its row and its column alone: not on the layout, float type or level.
///
/// ```
/// use ndarray::Array2;
///
/// let mut x = Array2::<f32>::ones((100, 100));
/// nn_kernels::Mask { rate: 0.75, key: [1, 2, 3], first_row: 0 }.apply_in_place(&mut x);
/// assert!(x.iter().all(|&x| x == 0.0 || x == 4.0) && (x.sum() / 1e4 - 1.0).abs() < 0.05);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Mask {
    /// At least 0 and below 1.
    pub rate: f64,
    /// Keys that differ in any way give unrelated masks.
    pub key: [u64; 3],
    /// The row of the mask that meets the matrix's first row.
    pub first_row: usize,
}

impl Mask {
    /// `y = mask * x`, element by element.
    #[inline(never)]
    #[track_caller]
    pub fn apply<F: Float>(self, x: &ArrayRef2<F>, y: &mut ArrayRef2<F>) {
        check_shape("the result of a mask", y.dim(), x.dim());
        // SAFETY: both have this shape, and `y` is borrowed exclusively.
        unsafe { self.run(x.dim(), Strided::reading(x), Strided::writing(y)) }
    }

    /// `x *= mask`, element by element.
    #[inline(never)]
    pub fn apply_in_place<F: Float>(self, x: &mut ArrayRef2<F>) {
        let (shape, x) = (x.dim(), Strided::writing(x));
        // SAFETY: it has this shape, and is borrowed exclusively.
        unsafe { self.run(shape, x, x) }
    }

    /// # Safety
    /// `x` must be readable and `y` writable in this shape; they are the same or do not overlap.
    unsafe fn run<F: Float>(self, (rows, columns): (usize, usize), x: Strided<F>, y: Strided<F>) {
        let key = self.key.into_iter().fold(0, |key, word| mix64(key ^ word));
        let down = Axis { len: rows, key: key as u32, first: self.first_row };
        let across = Axis { len: columns, key: (key >> 32) as u32, first: 0 };
        let (x, y, lines, lanes) = if y.down == 1 && (y.across != 1 || rows > columns) {
            (x.transposed(), y.transposed(), across, down)
        } else {
            (x, y, down, across)
        };
        let (scale, dropped) =
            (F::of(1.0 / (1.0 - self.rate)), (self.rate * 2_f64.powi(32)) as u32);
        let levels = &const { per_level!(S => Pass::<F>::on::<S> as unsafe fn(&Pass<F>)) };
        // SAFETY: the current level is available, and the caller vouches for the matrices.
        unsafe { levels[Level::current().index()](&Pass { x, y, lines, lanes, scale, dropped }) }
    }
}

/// The rows or the columns, each of which has a random tag.
#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    key: u32,
    first: usize,
}

impl Axis {
    /// MurmurHash3's finaliser, on a Weyl sequence.
    #[inline(always)]
    fn tag(self, index: usize) -> u32 {
        let place = (self.first as u32).wrapping_add(index as u32);
        let tag = place.wrapping_mul(0x9e37_79b9).wrapping_add(self.key);
        let tag = scramble(tag ^ (tag >> 16));
        tag ^ (tag >> 16)
    }
}

/// Makes the high bits, which decide a comparison, depend on all the others.
#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = bits.wrapping_mul(0x85eb_ca6b);
    (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35)
}

/// A step of SplitMix64.
fn mix64(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The matrices, turned so that each line is contiguous if it can be.
#[derive(Clone, Copy)]
struct Pass<F> {
    x: Strided<F>,
    y: Strided<F>,
    lines: Axis,
    lanes: Axis,
    scale: F,
    /// An element is dropped if its hash is below this.
    dropped: u32,
}

impl<F: Float> Pass<F> {
    /// # Safety
    /// As for [`Mask::run`], and the processor must have `S`.
    unsafe fn on<S: Isa>(&self) {
        // SAFETY: passed on from the caller.
        unsafe { compiled_for!(S, _simd => self.apply()) }
    }

    /// Whole blocks are copied in and out, so that the compiler vectorises them without checking
    /// for overlap.
    #[inline(always)]
    unsafe fn apply(self) {
        const STRIP: usize = 16 * MAX_LANES;
        let Self { x, y, lines, lanes, scale, dropped } = self;
        let masked = |value: F, tags: u32| {
            if scramble(tags) < dropped { F::zero() } else { scale * value }
        };
        let mut tags = [0; STRIP];
        for start in (0..lanes.len).step_by(STRIP) {
            let tags = &mut tags[..STRIP.min(lanes.len - start)];
            tags.iter_mut().enumerate().for_each(|(lane, tag)| *tag = lanes.tag(start + lane));
            let whole = if x.across == 1 && y.across == 1 { tags.len() } else { 0 };
            let blocks = tags[..whole].as_chunks::<MAX_LANES>().0;
            for line in 0..lines.len {
                let (x, y, line) = (x.from(line, start), y.from(line, start), lines.tag(line));
                // SAFETY: the blocks, which are contiguous, and the rest make up the strip.
                unsafe {
                    for (block, tags) in blocks.iter().enumerate() {
                        // Emits nothing, but stops the compiler from vectorising across blocks.
                        compiler_fence(Ordering::SeqCst);
                        let old = x.origin.cast::<[F; MAX_LANES]>().add(block).read();
                        let new = from_fn(|lane| masked(old[lane], line ^ tags[lane]));
                        y.origin.cast::<[F; MAX_LANES]>().add(block).write(new);
                    }
                    for lane in blocks.len() * MAX_LANES..tags.len() {
                        *y.at(0, lane) = masked(*x.at(0, lane), line ^ tags[lane]);
                    }
                }
            }
        }
    }
}
