//! The host's share of dropout. The masks are nn-core's, bit for bit.

use cubecl::prelude::{Runtime, SequenceArg};

/// A chance of being dropped, in a form that can key a compiled kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rate {
    /// A value is dropped if its hash is below this.
    pub dropped: u32,
    scale_bits: u32,
}

impl Rate {
    /// `None` if nothing would be dropped.
    pub fn new(rate: f64) -> Option<Self> {
        let (dropped, scale) = ((rate * 2_f64.powi(32)) as u32, (1.0 / (1.0 - rate)) as f32);
        (rate > 0.0).then_some(Self { dropped, scale_bits: scale.to_bits() })
    }

    /// What the values that are kept are multiplied by.
    pub fn scale(self) -> f32 {
        f32::from_bits(self.scale_bits)
    }
}

/// What decides one step's masks: for each layer's input, a key for its rows and one for its
/// columns. A run without dropout has none, and so its kernels take none.
#[derive(Default)]
pub(crate) struct Keys(Vec<u32>);

impl Keys {
    pub fn new(seed: u64, step: u64, layers: usize) -> Self {
        let key = |layer| [seed, step, layer].into_iter().fold(0, |key, word| mix(key ^ word));
        Self((0..layers as u64).map(key).flat_map(|key| [key as u32, (key >> 32) as u32]).collect())
    }

    pub fn all<R: Runtime>(&self) -> SequenceArg<R, u32> {
        self.0.iter().copied().collect()
    }

    pub fn of_layer<R: Runtime>(&self, layer: usize) -> SequenceArg<R, u32> {
        self.0.iter().copied().skip(2 * layer).take(2).collect()
    }
}

/// A step of SplitMix64.
fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
