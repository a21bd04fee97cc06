//! Transcendental functions applied to whole matrices.

use ndarray::{ArrayRef2, Zip};

use crate::float::{Element, Float, kernels};
use crate::pack::Pack;
use crate::strided::{check_shape, is_flat, same_layout};
use crate::vector::{Isa, compiled_for, lanes, store};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $variant:ident,)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Function {
            $($variant,)*
        }

        $(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name<F: Float>(x: &ArrayRef2<F>, y: &mut ArrayRef2<F>) {
                apply(Function::$variant, x, y);
            }
        )*

        /// # Safety
        /// The processor must have `S`; `len` values must be readable at `x` and writable at `y`.
        pub(crate) unsafe fn evaluate<S: Isa, F: Element>(
            function: Function,
            x: *const F,
            y: *mut F,
            len: usize,
        ) {
            // SAFETY: passed on from the caller.
            unsafe {
                match function {
                    $(Function::$variant => compiled_for!(S, simd => {
                        let mut at = 0;
                        if S::PANEL == 4 {
                            while at + 4 * lanes::<S, F>() <= len {
                                at += Pack::<S, F, 4>::load(simd, x.add(at)).$name().store(y.add(at));
                            }
                        }
                        while at + 2 * lanes::<S, F>() <= len {
                            at += Pack::<S, F, 2>::load(simd, x.add(at)).$name().store(y.add(at));
                        }
                        while at < len {
                            let count = lanes::<S, F>().min(len - at);
                            let [last] = Pack::<S, F, 1>([simd.load_first(x.add(at), count)]).$name().0;
                            store::<S, F>(last, y.add(at), count);
                            at += count;
                        }
                    }),)*
                }
            }
        }
    };
}

functions! {
    /// `y = e^x`. Results under three times the smallest normal number are zero.
    exp Exp,
    /// `y = e^x - 1`, accurate near zero.
    exp_m1 ExpM1,
    /// `y = tanh(x)`.
    tanh Tanh,
    /// `y = 1 / (1 + e^-x)`.
    sigmoid Sigmoid,
    /// `y = ln(1 + e^x)`, without overflow.
    softplus Softplus,
}

#[inline(always)]
#[track_caller]
fn apply<F: Float>(function: Function, x: &ArrayRef2<F>, y: &mut ArrayRef2<F>) {
    if is_flat(x) && same_layout(x, y) {
        // SAFETY: both are `len` values without gaps, and the current level is available.
        unsafe { (kernels().function)(function, x.as_ptr(), y.as_mut_ptr(), x.len()) }
    } else {
        apply_in_pieces(function, x, y);
    }
}

/// Takes matrices with gaps, or of unlike layouts, through a buffer.
#[inline(never)]
#[track_caller]
fn apply_in_pieces<F: Float>(function: Function, x: &ArrayRef2<F>, y: &mut ArrayRef2<F>) {
    const PIECE: usize = 256;
    check_shape("the result of a function", y.dim(), x.dim());
    let mut buffer = [F::zero(); PIECE];
    Zip::from(x.rows()).and(y.rows_mut()).for_each(|x, mut y| {
        let (mut x, mut y) = (x.iter(), y.iter_mut());
        while x.len() > 0 {
            let piece = &mut buffer[..x.len().min(PIECE)];
            piece.iter_mut().zip(&mut x).for_each(|(slot, x)| *slot = *x);
            let values = piece.as_mut_ptr();
            // SAFETY: the piece is read and written in place, and the current level is available.
            unsafe { (kernels().function)(function, values, values, piece.len()) };
            piece.iter().zip(&mut y).for_each(|(value, y)| *y = *value);
        }
    });
}
