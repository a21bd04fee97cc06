//! What L-BFGS remembers: its last steps `s`, and the changes `y` that they made in the gradient.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use nn_kernels::{Buffer, Float, team, zip_slices};

use crate::Result;
use crate::engine::allocation::zeros;
use crate::engine::vectors::{self, add_scaled};

pub(super) struct Pairs<F> {
    /// Every `s` and `y`, each on a cache line. With many parameters an iteration mostly streams
    /// through this block, which is large enough to get huge pages.
    values: Buffer<F>,
    parameters: usize,
    /// The newest first. Those past `remembered` are spare.
    pairs: VecDeque<Pair>,
    remembered: usize,
}

#[derive(Clone, Copy)]
struct Pair {
    /// Its place in `values`.
    slot: usize,
    /// `sᵀ y`
    curvature: f64,
    /// Carries `α` from the first loop to the second.
    share: f64,
}

impl<F: Float> Pairs<F> {
    pub fn new(capacity: usize, parameters: usize) -> Result<Self> {
        let len = (2 * capacity).saturating_mul(parameters.next_multiple_of(Buffer::<F>::LINE));
        let values = zeros("the steps that L-BFGS remembers", len)?;
        let pairs = (0..capacity).map(|slot| Pair { slot, curvature: 0.0, share: 0.0 }).collect();
        Ok(Self { values, parameters, pairs, remembered: 0 })
    }

    pub fn capacity(&self) -> usize {
        self.pairs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.remembered == 0
    }

    pub fn clear(&mut self) {
        self.remembered = 0;
    }

    /// `d = -H g`, where `H` is the inverse Hessian that the pairs imply: the two-loop recursion.
    pub fn choose_direction(&mut self, g: &[F], d: &mut [F]) {
        zip_slices([&mut *d], [g], |_, [g]| [-g]);
        for index in 0..self.remembered {
            let (pair, [s, y]) = self.get(index);
            let share = dot(s, d) / pair.curvature;
            add_scaled(d, -share, y);
            self.pairs[index].share = share;
        }
        if !self.is_empty() {
            let (newest, [_, y]) = self.get(0);
            let scale = F::of(newest.curvature / dot(y, y));
            zip_slices([&mut *d], [], move |[d], []| [scale * d]);
        }
        for (pair, [s, y]) in (0..self.remembered).rev().map(|index| self.get(index)) {
            add_scaled(d, pair.share - dot(y, d) / pair.curvature, s);
        }
    }

    /// Replaces the oldest pair, given the new and the old of the parameters and of the gradient.
    /// The pair counts only if the objective curved upward.
    pub fn remember(&mut self, parameters: [&[F]; 2], gradients: [&[F]; 2]) {
        let pair = self.pairs.pop_back().expect("the memory is at least 1");
        let [s, y] = self.slot_mut(pair.slot);
        let difference = |_: [F; 1], [new, old]: [F; 2]| [new - old];
        zip_slices([&mut *s], parameters, difference);
        zip_slices([&mut *y], gradients, difference);
        let pair = Pair { curvature: dot(s, y), ..pair };
        self.remembered = self.remembered.min(self.pairs.len());
        if pair.curvature > 0.0 {
            self.pairs.push_front(pair);
            self.remembered += 1;
        } else {
            self.pairs.push_back(pair);
        }
    }

    /// Each `s` and then its `y`, the newest first.
    pub fn to_vec(&self) -> Vec<F> {
        Vec::from_iter((0..self.remembered).flat_map(|index| self.get(index).1)).concat()
    }

    /// Takes up what [`Self::to_vec`] gave, and returns whether it fits.
    pub fn restore(&mut self, saved: &[F]) -> bool {
        let saved = saved.chunks_exact(2 * self.parameters);
        if saved.len() > self.capacity() || !saved.remainder().is_empty() {
            return false;
        }
        self.remembered = saved.len();
        for (index, saved) in saved.enumerate() {
            let [s, y] = self.slot_mut(self.pairs[index].slot);
            s.copy_from_slice(&saved[..s.len()]);
            y.copy_from_slice(&saved[s.len()..]);
            self.pairs[index].curvature = dot(s, y);
        }
        true
    }

    fn stride(&self) -> usize {
        self.parameters.next_multiple_of(Buffer::<F>::LINE)
    }

    /// The pair that is `index` steps old, with its `s` and `y`.
    fn get(&self, index: usize) -> (Pair, [&[F]; 2]) {
        let (pair, stride) = (self.pairs[index], self.stride());
        let (s, y) = self.values[2 * pair.slot * stride..].split_at(stride);
        (pair, [&s[..self.parameters], &y[..self.parameters]])
    }

    fn slot_mut(&mut self, slot: usize) -> [&mut [F]; 2] {
        let stride = self.stride();
        let (s, y) = self.values[2 * slot * stride..].split_at_mut(stride);
        [&mut s[..self.parameters], &mut y[..self.parameters]]
    }
}

/// `Σ a b`. Long slices go in a set number of parts, for the team to share.
fn dot<F: Float>(a: &[F], b: &[F]) -> f64 {
    const PARTS: usize = 16;
    const SHORTEST_SHARED: usize = 1 << 14;
    if a.len() < SHORTEST_SHARED {
        return vectors::dot(a, b);
    }
    let len = a.len().div_ceil(PARTS).next_multiple_of(Buffer::<F>::LINE);
    let sums = [const { AtomicU64::new(0) }; PARTS];
    team::run(PARTS, &mut [(); PARTS], |part, ()| {
        let range = part * len..a.len().min((part + 1) * len);
        sums[part].store(vectors::dot(&a[range.clone()], &b[range]).to_bits(), Relaxed);
    });
    sums.into_iter().map(|sum| f64::from_bits(sum.into_inner())).sum()
}

#[test]
fn a_long_product_takes_each_term_once_at_any_thread_count() {
    for len in [(1 << 14) + 1, 100_003] {
        let (counts, ones) = (Vec::from_iter((0..len).map(f64::from)), vec![1.0; len as usize]);
        let sums = [1, 3].map(|threads| team::with_threads(threads, || dot(&counts, &ones)));
        assert_eq!(sums, [f64::from(len) * f64::from(len - 1) / 2.0; 2]);
    }
}
