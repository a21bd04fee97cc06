//! Digits times a power of ten, in one multiplication.

/// Up to this power, any `u64` gives a value that is far from both ends of `f64`.
const GREATEST: usize = 280;

/// Each power of ten from the least on, as its first 64 bits and the power of two of the last.
static POWERS: [(u64, i32); 2 * GREATEST + 1] = {
    let mut table = [(0, 0); 2 * GREATEST + 1];
    // With 120 bits, all that the steps drop stays far under the last of 64.
    let (mut up, mut down) = ((1 << 119, -119), (1 << 119, -119));
    const fn in_120_bits(bits: u128, twos: i32) -> (u128, i32) {
        let excess = bits.ilog2() - 119;
        (bits >> excess, twos + excess as i32)
    }
    let mut n = 0;
    while n <= GREATEST {
        table[GREATEST + n] = ((up.0 >> 56) as u64, up.1 + 56);
        table[GREATEST - n] = ((down.0 >> 56) as u64, down.1 + 56);
        (up, down) = (in_120_bits(up.0 * 10, up.1), in_120_bits(down.0 * 16 / 10, down.1 - 4));
        n += 1;
    }
    table
};

/// `digits` * 10^`power`, correctly rounded, unless it is too near the middle of two floats to tell.
#[inline(always)]
pub(crate) fn scaled(digits: u64, power: i32) -> Option<f64> {
    let &(factor, twos) = POWERS.get(power.wrapping_add(GREATEST as i32) as usize)?;
    let shift = (digits | 1).leading_zeros();
    let product = u128::from(digits << shift) * u128::from(factor);
    // The factor and the shift together drop under two units, so the scaled value is in
    // [low, low + 2]. Rounding is monotonic: if both ends round alike, so does all between them.
    let low = (product >> 65) as i64;
    let rounded = low as f64;
    let scale = f64::from_bits(((1023 + 65 + twos - shift as i32) as u64) << 52);
    (rounded == low.wrapping_add(2) as f64 || digits == 0).then_some(rounded * scale)
}
