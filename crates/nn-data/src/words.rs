//! Many short texts in one allocation.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

/// A list of texts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.joined[self.range(index)]
    }

    #[inline(always)]
    fn range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }
}

/// Different texts, numbered in order of arrival. A table has fewer than 2^32 cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Words {
    pub texts: Texts,
    /// Each text's code and hash. With the hash at hand, growing does not visit the texts.
    index: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
}

impl Words {
    #[inline(always)]
    pub fn find(&self, word: &str) -> Option<u32> {
        let hash = self.hasher.hash_one(word) as u32;
        let is_it = |known: &(u32, u32)| {
            known.1 == hash
                && self.texts.joined.as_bytes()[self.texts.range(known.0 as usize)]
                    == *word.as_bytes()
        };
        self.index.find(spread(hash), is_it).map(|known| known.0)
    }

    /// Adds a word that [`Self::find`] did not find.
    pub fn add(&mut self, word: &str) -> u32 {
        let (code, hash) = (self.texts.len() as u32, self.hasher.hash_one(word) as u32);
        self.texts.push(word);
        self.index.insert_unique(spread(hash), (code, hash), |known| spread(known.1));
        code
    }

    /// Frees what only adding needs.
    pub fn seal(&mut self) {
        self.index = HashTable::new();
        self.texts.joined.shrink_to_fit();
        self.texts.ends.shrink_to_fit();
    }
}

/// The table takes bits from both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
