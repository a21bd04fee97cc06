//! The quick way from the commonest cells to numbers: an optional minus, digits and perhaps a mark.
//!
//! A cell is taken as the one to three 8-byte words that end where it does. The work on them has no
//! branch, so the compiler puts cells on vector lanes. The result is the correctly rounded value or
//! [`OTHER`], and [`super::number`] reads all the rest.

use crate::Mark;

/// The most cells in a [`Batch`].
pub(crate) const BATCH: usize = 64;

/// From here on, a [spelling] means that the cell was not read, and its value is of no use.
pub(crate) const OTHER: u64 = 64;
/// The numbers of decimals that a spelling can have.
const DECIMALS: u64 = 21;

/// The code for digits with so many `decimals` after a mark: a point, a comma, or a point with no
/// digit before it, as `style` is 0, 1 or 2. Digits with no mark have 0.
#[inline(always)]
fn spelling(style: u64, decimals: u64) -> u64 {
    (1 + DECIMALS * style).wrapping_add(decimals)
}

/// The mark and the decimals of a [spelling], and whether digits come before the mark.
pub(crate) fn unpack_spelling(code: u8) -> (Mark, usize, bool) {
    let (style, decimals) = ((code - 1) / DECIMALS as u8, (code - 1) % DECIMALS as u8);
    (if style == 1 { Mark::Comma } else { Mark::Point }, decimals.into(), style < 2)
}

/// Where a raw cell is in a text, which has under 4 GiB.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// The first `N` of `bytes`, with zeros for those that it lacks.
#[inline(always)]
pub(crate) fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    #[cold]
    fn short<const N: usize>(bytes: &[u8]) -> [u8; N] {
        let mut block = [0; N];
        block[..bytes.len()].copy_from_slice(bytes);
        block
    }
    bytes.first_chunk().copied().unwrap_or_else(|| short(bytes))
}

/// The few `bytes` at the start of a text, after as many zeros as make three words.
#[cold]
fn padded_tail(bytes: &[u8]) -> [u8; 24] {
    let mut tail = [0; 24];
    tail[24 - bytes.len()..].copy_from_slice(bytes);
    tail
}

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Cells of one column, and room to work on them.
pub(crate) struct Batch {
    pub values: [f64; BATCH],
    pub spellings: [u64; BATCH],
    words: [[u64; BATCH]; 3],
    /// Twice the length without the minus, plus one if there is a minus.
    sizes: [u64; BATCH],
    digits: [u64; BATCH],
    decimals: [u64; BATCH],
}

impl Batch {
    pub fn new() -> Self {
        let zeros = [0; BATCH];
        let (values, words) = ([0.0; BATCH], [zeros; 3]);
        Self { values, spellings: zeros, words, sizes: zeros, digits: zeros, decimals: zeros }
    }

    /// Fills the first `cells.len()` values and spellings.
    #[inline(always)]
    pub fn parse(&mut self, text: &[u8], cells: &[Span]) {
        match cells.iter().fold(0, |longest, cell| longest.max(cell.end - cell.start)) {
            ..=8 => self.parse_words::<1>(text, cells),
            9..=16 => self.parse_words::<2>(text, cells),
            _ => self.parse_words::<3>(text, cells),
        }
    }

    /// A bit for each of the first `count` cells that was not read, and for each spelling of the rest.
    #[inline(always)]
    pub fn outcome(&self, count: usize) -> (u64, u64) {
        let (mut others, mut used) = (0, 0);
        for (lane, &spelling) in (0..).zip(&self.spellings) {
            others |= u64::from(lane < count && spelling >= OTHER) << lane;
            used |= u64::from(lane < count && spelling < OTHER) << (spelling % OTHER);
        }
        (others, used)
    }

    #[inline(always)]
    fn parse_words<const WORDS: usize>(&mut self, text: &[u8], cells: &[Span]) {
        // A fixed number of lanes leaves no scalar tail. Those past `count` hold leftovers.
        let count = cells.len().min(BATCH);
        for (lane, cell) in cells[..count].iter().enumerate() {
            let (start, end) = (cell.start as usize, cell.end as usize);
            let short;
            let tail = match text[..end].last_chunk::<24>() {
                Some(tail) => tail,
                None => {
                    short = padded_tail(&text[..end]);
                    &short
                }
            };
            for word in 0..WORDS {
                self.words[word][lane] = u64::from_le_bytes(tail.as_chunks().0[3 - WORDS + word]);
            }
            let has_minus = text.get(start) == Some(&b'-');
            self.sizes[lane] = (2 * (end - start) as u64).wrapping_sub(u64::from(has_minus));
        }
        for lane in 0..BATCH {
            let words: [u64; WORDS] = std::array::from_fn(|word| self.words[word][lane]);
            (self.digits[lane], self.decimals[lane], self.spellings[lane]) =
                scan(words, self.sizes[lane] >> 1);
        }
        if WORDS < 3 {
            for lane in 0..BATCH {
                // Both operands are exact, so the quotient is correctly rounded.
                let digits = self.digits[lane];
                self.values[lane] = digits as i64 as f64 / power_of_ten(self.decimals[lane]);
                self.spellings[lane] |= if digits < 1 << 53 { 0 } else { OTHER };
            }
        } else {
            for lane in 0..count {
                match divide(self.digits[lane], self.decimals[lane] as usize) {
                    Some(value @ ..super::number::HUGE) => self.values[lane] = value,
                    _ => self.spellings[lane] = OTHER,
                }
            }
        }
        for lane in 0..BATCH {
            self.values[lane] =
                f64::from_bits(self.values[lane].to_bits() | self.sizes[lane] << 63);
        }
    }
}

/// The digits as a whole number, how many of them are decimals, and the spelling of a cell that is the
/// last `length` bytes of `words`. In each word the first byte is the lowest.
#[inline(always)]
fn scan<const WORDS: usize>(mut words: [u64; WORDS], length: u64) -> (u64, u64, u64) {
    let all_if = |is: bool| u64::from(is).wrapping_neg();
    // Whether there is a byte that is no digit, and another; and whether they differ from each mark.
    let (mut marked, mut several) = (0, 0);
    let (mut not_point, mut not_comma) = (0, 0);
    // The bytes before the mark, and the first digit.
    let (mut before, mut before_bytes) = ([0; WORDS], 0);
    let mut first = 0;
    for index in (0..WORDS).rev() {
        // Each digit becomes its value, and all that is before the cell becomes zeros.
        let outside = (8 * (WORDS - index) as u64).saturating_sub(length);
        let inside = if outside < 8 { u64::MAX << (8 * outside) } else { 0 };
        let word = (words[index] ^ (EACH_BYTE * u64::from(b'0'))) & inside;
        first = if outside < 8 { word >> (8 * outside) & 0xff } else { first };
        // A bit, and then a full byte, wherever there is no digit.
        let bits = ((word.wrapping_add(EACH_BYTE * 0x76) | word) >> 7) & EACH_BYTE;
        let bytes = (bits << 8).wrapping_sub(bits);
        not_point |= (word ^ (EACH_BYTE * u64::from(b'.' ^ b'0'))) & bytes;
        not_comma |= (word ^ (EACH_BYTE * u64::from(b',' ^ b'0'))) & bytes;
        several |= bits & (bits.wrapping_sub(1) | marked);
        before[index] = marked | (bits.wrapping_sub(1) & all_if(bits != 0));
        before_bytes += before[index] & EACH_BYTE;
        marked |= all_if(bits != 0);
        words[index] = word & !bytes;
    }
    // The digits before the mark move up into its place.
    let (mut digits, mut carry, mut too_many) = (0_u64, 0, false);
    for index in 0..WORDS {
        let moved = words[index] & before[index];
        let joined = join((words[index] ^ moved) | moved << 8 | carry);
        // Nineteen digits always fit in a `u64`.
        too_many |= WORDS == 3 && index == 0 && joined >= 1000;
        (digits, carry) = (digits.wrapping_mul(100_000_000).wrapping_add(joined), moved >> 56);
    }
    let place = before_bytes.wrapping_mul(EACH_BYTE) >> 56;
    let decimals = (8 * WORDS as u64 - 1).wrapping_sub(place) & marked;

    let whole_digits = length.wrapping_sub(decimals).wrapping_sub(marked & 1);
    let is_other = (several != 0)
        | ((not_point != 0) & ((not_comma != 0) | (whole_digits == 0)))
        | (length <= marked & 1)
        | (length > 8 * WORDS as u64)
        | too_many
        | (decimals >= DECIMALS)
        // A leading zero, as in `007`, is no part of the value.
        | ((first == 0) & (whole_digits > 1));
    let style = u64::from(not_point != 0) + 2 * u64::from(whole_digits == 0);
    (digits, decimals, (spelling(style, decimals) & marked) | (OTHER & all_if(is_other)))
}

/// Joins a word of digits into numbers of two, four and eight.
#[inline(always)]
fn join(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10).wrapping_add(word >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100).wrapping_add(pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

/// 10^n for n under 16, without a table, which vector lanes would have to gather from.
#[inline(always)]
fn power_of_ten(n: u64) -> f64 {
    let factor = |bit: u64, power: f64| if n & bit == 0 { 1.0 } else { power };
    (factor(1, 1e1) * factor(2, 1e2)) * (factor(4, 1e4) * factor(8, 1e8))
}

/// For n from 1, the number of bits in 10^n, and floor(2^(63 + bits) / 10^n), which has 64.
static RECIPROCALS: [(u32, u64); 20] = {
    let mut table = [(0, 0); 20];
    let mut n = 1;
    while n < table.len() {
        let power = 10_u128.pow(n as u32);
        let bits = power.ilog2() + 1;
        table[n] = (bits, ((1 << (63 + bits)) / power) as u64);
        n += 1;
    }
    table
};

/// `digits` / 10^`decimals`, correctly rounded, unless it is too near the middle of two floats to
/// tell, or too large for whole numbers to stay apart.
#[inline(always)]
fn divide(digits: u64, decimals: usize) -> Option<f64> {
    if decimals == 0 || digits == 0 {
        return (digits < 1 << 53).then_some(digits as i64 as f64);
    }
    let (&(bits, reciprocal), shift) = (RECIPROCALS.get(decimals)?, digits.leading_zeros());
    let product = u128::from(digits << shift) * u128::from(reciprocal);
    // The reciprocal and the shift each drop under one unit, so the scaled quotient is in
    // [low, low + 2]. Rounding is monotonic: if both ends round alike, so does all between them.
    let low = (product >> 65) as i64;
    let rounded = low as f64;
    let scale = f64::from_bits(u64::from(1023 + 2 - bits - shift) << 52);
    (rounded == low.checked_add(2)? as f64).then_some(rounded * scale)
}
