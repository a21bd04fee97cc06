//! Which instruction set the kernels run on.

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An instruction set that this processor has and the kernels are compiled for.
///
/// The widest one is used unless [`Level::select`] says otherwise. Levels round differently,
/// so results are the same bits only on the same level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Level(u8);

// A level is an index into `NAMES`, narrowest first. One exists only if `widest` vouched for it.
#[cfg(target_arch = "x86_64")]
const NAMES: &[&str] = &["sse2", "avx2", "avx512"];
#[cfg(target_arch = "aarch64")]
const NAMES: &[&str] = &["neon"];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const NAMES: &[&str] = &["portable"];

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
        {
            let detected = fearless_simd::Level::new();
            Self(u8::from(detected.as_avx2().is_some()) + u8::from(detected.as_avx512().is_some()))
        }
        #[cfg(not(target_arch = "x86_64"))]
        Self(0)
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An array of `$item`, once per level in the order of `NAMES`, with `$isa` naming its token type.
macro_rules! per_level {
    ($isa:ident => $item:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let items = $crate::level::per_level!(@ $isa, $item, Sse2, Avx2, Avx512);
        #[cfg(target_arch = "aarch64")]
        let items = $crate::level::per_level!(@ $isa, $item, Neon);
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let items = $crate::level::per_level!(@ $isa, $item, Fallback);
        items
    }};
    (@ $isa:ident, $item:expr, $($token:ident),*) => {
        [$({
            type $isa = fearless_simd::$token;
            $item
        }),*]
    };
}
pub(crate) use per_level;

/// How many items `per_level!` makes.
pub(crate) const LEVELS: usize = NAMES.len();
