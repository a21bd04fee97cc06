//! Which instruction set the kernels run on.

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An instruction set that this processor has and the kernels are compiled for.
///
/// The widest one is used unless [`Level::select`] says otherwise. Levels round differently,
/// so results are the same bits only on the same level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Level(u8);

/// Declares an architecture's levels, narrowest first, each as its name and its token type.
macro_rules! levels {
    ($($name:literal $token:ident),*) => {
        /// A level is an index into these. One exists only if `widest` vouched for it.
        const NAMES: &[&str] = &[$($name),*];

        /// An array of `$item`, once for each level, with `$isa` naming its token type.
        macro_rules! per_level {
            ($isa:ident => $item:expr) => {
                [$({
                    type $isa = fearless_simd::$token;
                    $item
                }),*]
            };
        }
        pub(crate) use per_level;
    };
}
#[cfg(all(target_arch = "x86_64", not(feature = "only-portable")))]
levels!("sse2" Sse2, "avx2" Avx2, "avx512" Avx512);
#[cfg(all(target_arch = "aarch64", not(feature = "only-portable")))]
levels!("neon" Neon);
#[cfg(any(feature = "only-portable", not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
levels!("portable" Fallback);

/// How many items `per_level!` makes.
pub(crate) const LEVELS: usize = NAMES.len();

const UNDETECTED: u8 = u8::MAX;
static CURRENT: AtomicU8 = AtomicU8::new(UNDETECTED);

impl Level {
    /// The level in use.
    #[inline(always)]
    pub fn current() -> Self {
        match CURRENT.load(Relaxed) {
            UNDETECTED => Self::select_widest(),
            index => Self(index),
        }
    }

    /// Every level that this processor can run, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        (0..=Self::widest().0).map(Self)
    }

    /// Makes the whole process use this level, to test or time it.
    pub fn select(self) {
        CURRENT.store(self.0, Relaxed);
    }

    /// `avx512`, `avx2`, `sse2`, `neon` or `portable`.
    pub fn name(self) -> &'static str {
        NAMES[self.index()]
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    #[cold]
    fn select_widest() -> Self {
        let level = Self::widest();
        level.select();
        level
    }

    fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if !cfg!(feature = "only-portable") {
            let found = fearless_simd::Level::new();
            return Self(
                u8::from(found.as_avx2().is_some()) + u8::from(found.as_avx512().is_some()),
            );
        }
        Self(0)
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
