//! The memory of a column's cells.
//!
//! The system's cost of handing out fresh memory 4 KiB at a time is as great as that of parsing the
//! numbers that fill it, so a column that is expected to be long asks for huge pages.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use smallvec::SmallVec;

const HUGE_PAGE: usize = 2 << 20;

/// A growing list of cells.
#[derive(Debug)]
pub(crate) enum Store {
    /// A lone row takes no allocation.
    Heap(SmallVec<[f64; 1]>),
    /// Pages, and the number of cells in them.
    Mapped(MmapMut, usize),
}

impl Store {
    /// Makes room for `needed` cells, and for somewhat more than the `expected`, so that the cells
    /// seldom move. Room that is never filled takes no memory. False if the system refuses.
    #[must_use]
    pub fn reserve(&mut self, needed: usize, expected: usize) -> bool {
        let capacity = match self {
            Self::Heap(cells) => cells.capacity(),
            Self::Mapped(pages, _) => pages.len() / size_of::<f64>(),
        };
        if capacity >= needed {
            return true;
        }
        let (room, bytes) = (expected + expected / 2, expected * size_of::<f64>());
        if bytes >= HUGE_PAGE
            && let Ok(pages) =
                MmapMut::map_anon((room * size_of::<f64>()).next_multiple_of(HUGE_PAGE))
        {
            // Huge pages may add an eighth to what will be filled. The advice may be refused.
            #[cfg(target_os = "linux")]
            {
                let length = (bytes + bytes / 8) / HUGE_PAGE * HUGE_PAGE;
                pages.advise_range(memmap2::Advice::HugePage, 0, length).ok();
            }
            let old = std::mem::replace(self, Self::Mapped(pages, 0));
            self.extend_from_slice(&old);
            return true;
        }
        let has_room = match self {
            Self::Heap(cells) => cells.try_reserve_exact(room - cells.len()).is_ok(),
            Self::Mapped(..) => false,
        };
        // The guess may be what was refused.
        has_room || (expected > needed && self.reserve(needed, needed))
    }

    pub fn extend_from_slice(&mut self, more: &[f64]) {
        match self {
            Self::Heap(cells) => cells.extend_from_slice(more),
            Self::Mapped(pages, length) => {
                match bytemuck::cast_slice_mut(pages).get_mut(*length..*length + more.len()) {
                    Some(room) => {
                        room.copy_from_slice(more);
                        *length += more.len();
                    }
                    None => *self = Self::Heap([&self[..], more].concat().into()),
                }
            }
        }
    }

    #[inline]
    pub fn push(&mut self, cell: f64) {
        match self {
            Self::Heap(cells) => cells.push(cell),
            Self::Mapped(..) => self.extend_from_slice(&[cell]),
        }
    }

    /// Keeps the first `count` cells, which there are, and the room for the rest.
    pub fn truncate(&mut self, count: usize) {
        match self {
            Self::Heap(cells) => cells.truncate(count),
            Self::Mapped(_, length) => *length = count,
        }
    }

    pub fn shrink_to_fit(&mut self) {
        if let Self::Heap(cells) = self {
            cells.shrink_to_fit();
        }
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::Heap(SmallVec::new())
    }
}

impl Clone for Store {
    fn clone(&self) -> Self {
        Self::Heap(SmallVec::from_slice(self))
    }
}

impl Deref for Store {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match self {
            Self::Heap(cells) => cells,
            Self::Mapped(pages, length) => &bytemuck::cast_slice(pages)[..*length],
        }
    }
}

impl DerefMut for Store {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Heap(cells) => cells,
            Self::Mapped(pages, length) => &mut bytemuck::cast_slice_mut(pages)[..*length],
        }
    }
}
