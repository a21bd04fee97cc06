//! The quick way from the commonest cells to numbers: an optional minus, digits and perhaps a mark.
//!
//! A cell is taken as the one to three 8-byte words that end where it does. The work on them has no
//! branch, so the compiler puts cells on vector lanes. Cells with more to them, such as an exponent,
//! get a second turn as their [`Core`]. A value is correctly rounded or left to [`super::number`].

use arrayvec::ArrayVec;

use super::core::Core;
use super::number::{self, HUGE};
use super::powers::scaled;
use crate::Mark;

/// The most cells in a [`Batch`].
pub(crate) const BATCH: usize = 64;

/// From here on, a [spelling] means that the cell was not read, and its value is of no use.
const OTHER: u64 = 64;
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
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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

    #[inline(always)]
    pub fn bytes(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start as usize..self.end as usize]
    }

    /// Without the white space of ASCII at either end.
    #[inline(always)]
    pub fn trimmed(self, text: &str) -> Self {
        let rest = self.bytes(text).trim_ascii_start();
        let start = self.end as usize - rest.len();
        Self::new(start, start + rest.trim_ascii_end().len())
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

/// Fewer cores than this are not worth the work on all lanes.
const FEWEST_CORES: usize = 4;

/// Cells of one column, and room to work on them.
pub(crate) struct Batch {
    pub values: [f64; BATCH],
    pub spellings: [u8; BATCH],
    lanes: Lanes,
}

/// Cells as words, and what [`scan`] finds in them.
struct Lanes {
    words: [[u64; BATCH]; 3],
    /// Without any minus, once that has been found.
    lengths: [u64; BATCH],
    /// The sign bit of each value.
    signs: [u64; BATCH],
    /// The value of each digit, with the mark taken out.
    bare: [[u64; BATCH]; 3],
    digits: [u64; BATCH],
    decimals: [u64; BATCH],
    spellings: [u64; BATCH],
}

/// Whether a [`Batch`] is worth trying. Rules out at a glance words, amounts and most dates.
#[inline(always)]
pub(crate) fn may_be_bare(text: &str, cell: Span) -> bool {
    matches!(cell.bytes(text), [b'0'..=b'9'] | [b'+'..=b'9', .., b'0'..=b'9' | b'.'])
        && number::may_be_number(cell.of(text))
}

/// The place of each bit that is set.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

impl Batch {
    pub fn new() -> Self {
        let zeros = [0; BATCH];
        let lanes = Lanes {
            words: [zeros; 3],
            bare: [zeros; 3],
            lengths: zeros,
            signs: zeros,
            digits: zeros,
            decimals: zeros,
            spellings: zeros,
        };
        Self { values: [0.0; BATCH], spellings: [0; BATCH], lanes }
    }

    /// Fills the values and spellings of `cells`. Returns a bit for each that it could not read, and
    /// one for each plain [spelling] of the rest. `spell` gives that of a cell with a [`Core`], which
    /// is the same for all of one [shape](Core::shape).
    #[inline(always)]
    pub fn parse(
        &mut self,
        text: &str,
        cells: &[Span],
        spell: impl FnMut(u64, Span) -> Option<u8>,
    ) -> (u64, u64) {
        let all = u64::MAX.unbounded_shr((BATCH - cells.len()) as u32);
        let has_exponent = |cell: &Span| matches!(cell.bytes(text), [.., b'E' | b'e', _, _, _]);
        let (others, hopeful, used) = match cells.iter().all(has_exponent) {
            true => (all, all, 0),
            false => self.parse_plain(text, cells),
        };
        let (mut others, hopeful) = (others & all, hopeful & others & all);
        if hopeful.count_ones() as usize >= FEWEST_CORES {
            others ^= self.parse_cores(text, cells, hopeful, spell);
        }
        (others, used)
    }

    /// Returns a bit for each lane that is not read, for each that may have a core as it ends in
    /// no letter, and for each spelling.
    #[inline(always)]
    fn parse_plain(&mut self, text: &str, cells: &[Span]) -> (u64, u64, u64) {
        let (Self { values, spellings, lanes }, count) = (self, cells.len().min(BATCH));
        if lanes.scan(text.as_bytes(), cells) < 3 {
            for (lane, value) in values.iter_mut().enumerate() {
                // Both operands are exact, so the quotient is correctly rounded.
                let digits = lanes.digits[lane];
                *value = digits as i64 as f64 / power_of_ten(lanes.decimals[lane]);
                lanes.spellings[lane] |= if digits < 1 << 53 { 0 } else { OTHER };
            }
        } else {
            for (lane, value) in values[..count].iter_mut().enumerate() {
                match scaled(lanes.digits[lane], (lanes.decimals[lane] as i32).wrapping_neg()) {
                    Some(size @ ..HUGE) => *value = size,
                    _ => lanes.spellings[lane] = OTHER,
                }
            }
        }
        let (mut others, mut hopeful, mut used) = (0, 0, 0);
        for lane in 0..BATCH {
            let spelling = if lane < count { lanes.spellings[lane] } else { OTHER };
            values[lane] = f64::from_bits(values[lane].to_bits() | lanes.signs[lane]);
            spellings[lane] = spelling as u8;
            others |= u64::from(spelling >= OTHER) << lane;
            let last = lanes.words[2][lane] >> 56;
            hopeful |= u64::from((lanes.lengths[lane] > 1) & (last <= b'9'.into())) << lane;
            used |= u64::from(spelling < OTHER) << (spelling % OTHER);
        }
        (others, hopeful, used)
    }

    /// Returns a bit for each of the `hopeful` cells that it reads.
    #[inline(always)]
    fn parse_cores(
        &mut self,
        text: &str,
        cells: &[Span],
        hopeful: u64,
        mut spell: impl FnMut(u64, Span) -> Option<u8>,
    ) -> u64 {
        let (mut cores, mut spans) = (ArrayVec::<_, BATCH>::new(), ArrayVec::<_, BATCH>::new());
        for lane in ones(hopeful) {
            if let Some((core, span)) = Core::of(text, cells[lane]) {
                cores.push((lane, core));
                spans.push(span);
            }
        }
        if cores.is_empty() {
            return 0;
        }
        self.lanes.scan(text.as_bytes(), &spans);
        let Lanes { digits, decimals, spellings, .. } = &self.lanes;
        let mut read = 0;
        for (at, (lane, core)) in cores.iter().enumerate() {
            if spellings[at] < OTHER
                && let Some(value) = core.value(digits[at], decimals[at])
                && let Some(spelling) = spell(core.shape(digits[at], spellings[at]), cells[*lane])
            {
                (self.values[*lane], self.spellings[*lane]) = (value, spelling);
                read |= 1 << lane;
            }
        }
        read
    }
}

impl Lanes {
    /// Scans `cells` in as few words as hold the longest, and returns that number.
    #[inline(always)]
    fn scan(&mut self, text: &[u8], cells: &[Span]) -> usize {
        match cells.iter().fold(0, |longest, cell| longest.max(cell.end - cell.start)) {
            ..=8 => self.scan_words::<1>(text, cells),
            9..=16 => self.scan_words::<2>(text, cells),
            _ => self.scan_words::<3>(text, cells),
        }
    }

    #[inline(always)]
    fn scan_words<const WORDS: usize>(&mut self, text: &[u8], cells: &[Span]) -> usize {
        // A fixed number of lanes leaves no scalar tail. Those past the cells hold leftovers.
        let cells = &cells[..cells.len().min(BATCH)];
        for (length, cell) in self.lengths.iter_mut().zip(cells) {
            *length = (cell.end - cell.start).into();
        }
        for (lane, cell) in cells.iter().enumerate() {
            let before = &text[..cell.end as usize];
            let short;
            let tail = match before.last_chunk::<24>() {
                Some(tail) => tail,
                None => {
                    short = padded_tail(before);
                    &short
                }
            };
            for word in 3 - WORDS..3 {
                self.words[word][lane] = u64::from_le_bytes(tail.as_chunks().0[word]);
            }
        }
        // Each step has its own loop, so that the processor can work on several vectors at once.
        let words = &self.words[3 - WORDS..];
        let of_lane = |words: &[[u64; BATCH]], lane: usize| -> [u64; WORDS] {
            std::array::from_fn(|word| words[word][lane])
        };
        for lane in 0..BATCH {
            let minus =
                u64::from(first_byte(of_lane(words, lane), self.lengths[lane]) == b'-'.into());
            self.signs[lane] = minus << 63;
            self.lengths[lane] = self.lengths[lane].wrapping_sub(minus);
        }
        for lane in 0..BATCH {
            let digits: [u64; WORDS];
            (digits, self.decimals[lane], self.spellings[lane]) =
                scan(of_lane(words, lane), self.lengths[lane]);
            self.bare.iter_mut().zip(digits).for_each(|(bare, word)| bare[lane] = word);
        }
        for lane in 0..BATCH {
            let joined = of_lane(&self.bare, lane).map(join);
            self.digits[lane] = joined
                .iter()
                .fold(0, |all: u64, &eight| all.wrapping_mul(100_000_000).wrapping_add(eight));
            // Nineteen digits always fit in a `u64`.
            self.spellings[lane] |= if WORDS == 3 && joined[0] >= 1000 { OTHER } else { 0 };
        }
        WORDS
    }
}

/// The first of the last `length` bytes of `words`, or 0 if there is none. In each word the first byte
/// is the lowest.
#[inline(always)]
fn first_byte<const WORDS: usize>(words: [u64; WORDS], length: u64) -> u64 {
    let place = (8 * WORDS as u64).wrapping_sub(length);
    let pick = |found, (index, word)| if place / 8 == index { word } else { found };
    let word = (0..).zip(words).fold(0, pick);
    word >> (8 * (place % 8)) & 0xff
}

/// The digits, how many of them are decimals, and the spelling of a cell that is the last `length`
/// bytes of `words`.
#[inline(always)]
fn scan<const WORDS: usize>(mut words: [u64; WORDS], length: u64) -> ([u64; WORDS], u64, u64) {
    let all_if = |is: bool| u64::from(is).wrapping_neg();
    // Whether there is a byte that is no digit, and another; and whether they differ from each mark.
    let (mut marked, mut several) = (0, 0);
    let (mut not_point, mut not_comma) = (0, 0);
    // The bytes before the mark.
    let (mut before, mut before_bytes) = ([0; WORDS], 0);
    let has_zero_first = first_byte(words, length) == b'0'.into();
    for index in (0..WORDS).rev() {
        // Each digit becomes its value, and all that is before the cell becomes zeros.
        let outside = (8 * (WORDS - index) as u64).saturating_sub(length);
        let inside = if outside < 8 { u64::MAX << (8 * outside) } else { 0 };
        let word = (words[index] ^ (EACH_BYTE * u64::from(b'0'))) & inside;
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
    let mut carry = 0;
    for index in 0..WORDS {
        let moved = words[index] & before[index];
        (words[index], carry) = ((words[index] ^ moved) | moved << 8 | carry, moved >> 56);
    }
    let place = before_bytes.wrapping_mul(EACH_BYTE) >> 56;
    let decimals = (8 * WORDS as u64 - 1).wrapping_sub(place) & marked;

    let whole_digits = length.wrapping_sub(decimals).wrapping_sub(marked & 1);
    let is_other = (several != 0)
        | ((not_point != 0) & ((not_comma != 0) | (whole_digits == 0)))
        | (length <= marked & 1)
        | (length > 8 * WORDS as u64)
        | (decimals >= DECIMALS)
        // A leading zero, as in `007`, is no part of the value.
        | (has_zero_first & (whole_digits > 1));
    let style = u64::from(not_point != 0) + 2 * u64::from(whole_digits == 0);
    (words, decimals, (spelling(style, decimals) & marked) | (OTHER & all_if(is_other)))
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
