//! Many short texts in one allocation.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::cell::digits::padded;

/// A list of texts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub const fn new() -> Self {
        Self { joined: String::new(), ends: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.joined[self.range(index)]
    }

    /// The bytes from the start of a text to the end of the last.
    #[inline]
    pub fn onward(&self, index: usize) -> &[u8] {
        &self.joined.as_bytes()[self.range(index).start..]
    }

    #[inline(always)]
    fn range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }
}

/// Different texts, numbered in order of arrival. None holds a zero byte, and a table has fewer than
/// 2^32 cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dictionary {
    pub texts: Texts,
    /// The [`head`] of each text, which for most is all that needs comparing.
    heads: Vec<u128>,
    /// Each text's code and hash. With the hash at hand, growing does not visit the texts.
    index: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
}

/// A word that was not found, ready to be added.
pub(crate) struct Absent {
    head: u128,
    hash: u32,
}

impl Dictionary {
    /// The code of `word`. `onward` starts with the word, and is quicker to read if it goes on.
    #[inline(always)]
    pub fn find(&self, word: &[u8], onward: &[u8]) -> Result<u32, Absent> {
        let (head, is_short) = (head(onward, word.len()), word.len() < HEAD_BYTES);
        let hash =
            if is_short { self.hasher.hash_one(head) } else { self.hasher.hash_one(word) } as u32;
        let found = self.index.find(
            spread(hash),
            #[inline(always)]
            |&(code, known)| {
                known == hash
                    && self.heads[code as usize] == head
                    && (is_short || self.texts.get(code as usize).as_bytes() == word)
            },
        );
        found.map(|known| known.0).ok_or(Absent { head, hash })
    }

    pub fn add(&mut self, word: &str, Absent { head, hash }: Absent) -> u32 {
        let code = self.texts.len() as u32;
        self.texts.push(word);
        self.heads.resize(code as usize, 0);
        self.heads.push(head);
        self.index.insert_unique(spread(hash), (code, hash), |known| spread(known.1));
        code
    }

    /// As [`Self::find`], but adds a word that is new.
    #[inline]
    pub fn intern(&mut self, word: &str, onward: &[u8]) -> u32 {
        self.find(word.as_bytes(), onward).unwrap_or_else(|absent| self.add(word, absent))
    }

    /// About how much memory the words take.
    pub fn bytes(&self) -> usize {
        self.texts.joined.len() + 40 * self.texts.len()
    }

    pub fn clear(&mut self) {
        self.texts.joined.clear();
        self.texts.ends.clear();
        self.heads.clear();
        self.index.clear();
    }

    /// Frees what only finding needs. A text that is added afterwards gets a code of its own.
    pub fn seal(&mut self) {
        (self.heads, self.index) = Default::default();
        self.texts.joined.shrink_to_fit();
        self.texts.ends.shrink_to_fit();
    }
}

const HEAD_BYTES: usize = size_of::<u128>();

/// The start of the word that is the first `length` bytes of `onward`, padded with zeros.
#[inline(always)]
fn head(onward: &[u8], length: usize) -> u128 {
    /// The ones end where a word does, wherever that is, which takes no branch.
    static MASKS: [[u8; HEAD_BYTES]; 2] = [[0xff; HEAD_BYTES], [0; HEAD_BYTES]];
    let Some(&start) = onward.first_chunk() else {
        // Reading back a padded copy would wait for all earlier writes, which may miss the cache.
        return onward[..length].iter().rfold(0, |head, &byte| head << 8 | u128::from(byte));
    };
    let mask = &MASKS.as_flattened()[HEAD_BYTES.saturating_sub(length)..];
    u128::from_le_bytes(start) & u128::from_le_bytes(padded(mask))
}

/// The table takes bits from both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
