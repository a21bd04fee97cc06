//! Shapley values: what each player adds to a coalition's payoff on joining it, averaged over all the
//! orders in which the players might join. They add up to `v(all) - v(none)`.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, s};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

/// Up to this many players, every coalition is tried.
const MOST_EXACT: usize = 10;
/// A batch holds every coalition of this many players. Its layers then fit the first-level cache.
const PLAYERS_IN_BATCH: usize = 6;
/// The orders that are tried for more players, each forward and backward.
const ORDERS: usize = 64;
/// Each is the best of this many random ones.
const CANDIDATES: usize = 32;

/// A coalition that is an earlier one of its batch, and one more player.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub from: usize,
    pub player: usize,
}

/// Several payoffs for each coalition of players.
pub(super) trait Game {
    /// The payoffs of the coalition `first`, and then a row for each of `steps`. `None` if one
    /// overflows.
    fn payoffs(&mut self, first: &[usize], steps: &[Step]) -> Option<Array2<f64>>;
}

/// Solves games among some of a fixed number of players.
#[derive(Default)]
pub(super) struct Shapley {
    /// Orders of all players, drawn when a game first needs them. They are the same for every game.
    orders: OnceLock<Vec<Vec<usize>>>,
}

impl Shapley {
    /// Adds the values of those who `take_part` to `values`, which is payoffs x players. `ends` are
    /// the payoffs of none and of all, and overrule the game's own.
    pub fn solve(
        &self,
        game: &mut impl Game,
        take_part: &[bool],
        ends: [ArrayView1<f64>; 2],
        values: &mut ArrayRef2<f64>,
    ) -> Option<()> {
        let players = Vec::from_iter((0..take_part.len()).filter(|&player| take_part[player]));
        match players.len() {
            0 => Some(()),
            1..=MOST_EXACT => enumerate(game, &players, ends, values),
            _ => self.sample(game, take_part, ends, values),
        }
    }

    /// The mean gain over a few orders. In each, the gains add up to `v(all) - v(none)`. An order and
    /// its reverse together are exact where no more than two players interact.
    fn sample(
        &self,
        game: &mut impl Game,
        take_part: &[bool],
        [none, all]: [ArrayView1<f64>; 2],
        values: &mut ArrayRef2<f64>,
    ) -> Option<()> {
        let orders = self.orders.get_or_init(|| spread_orders(take_part.len()));
        let share = (orders.len() as f64).recip();
        for order in orders {
            let players = order.iter().filter(|&&player| take_part[player]).enumerate();
            let steps = Vec::from_iter(players.map(|(from, &player)| Step { from, player }));
            let mut payoffs = game.payoffs(&[], &steps)?;
            payoffs.row_mut(0).assign(&none);
            payoffs.row_mut(steps.len()).assign(&all);
            for (v, mut values) in payoffs.columns().into_iter().zip(values.rows_mut()) {
                for &Step { from, player } in &steps {
                    values[player] += share * (v[from + 1] - v[from]);
                }
            }
        }
        Some(())
    }
}

/// Seeded orders of `players`, each followed by its reverse. Each is the candidate whose ranks correlate
/// least with those of the earlier ones. That errs about a quarter less than orders drawn freely.
fn spread_orders(players: usize) -> Vec<Vec<usize>> {
    let mut rng = StdRng::seed_from_u64(0);
    // A rank for each player. They are centred, and whole numbers so that their products are exact.
    let mut ranks = Vec::from_iter((0..players).map(|rank| (2 * rank + 1) as f64 - players as f64));
    let mut chosen = Array2::zeros((0, players));
    for _ in 0..ORDERS {
        let candidates = (0..CANDIDATES).map(|_| {
            ranks.shuffle(&mut rng);
            let candidate = Array1::from(ranks.clone());
            (chosen.dot(&candidate).pow2().sum(), candidate)
        });
        let (_, best) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are some");
        chosen.push_row(best.view()).expect("each has a rank for each player");
    }
    let both_ways = |ranks: ArrayView1<f64>| {
        let mut order = Vec::from_iter(0..players);
        order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
        [order.clone(), order.into_iter().rev().collect()]
    };
    chosen.outer_iter().flat_map(both_ways).collect()
}

/// The definition, for `n` players. A coalition `S` is a number with a bit for each.
///
/// ```text
/// value(i) = the sum, over every S without i, of |S|! (n - 1 - |S|)! / n! (v(S + i) - v(S))
/// ```
fn enumerate(
    game: &mut impl Game,
    players: &[usize],
    [none, all]: [ArrayView1<f64>; 2],
    values: &mut ArrayRef2<f64>,
) -> Option<()> {
    let n = players.len();
    let (varied, fixed) = players.split_at(n.min(PLAYERS_IN_BATCH));
    let batch = 1_usize << varied.len();
    // Each coalition follows from the one without its lowest bit.
    let step = |s: usize| Step { from: s & (s - 1), player: varied[s.trailing_zeros() as usize] };
    let steps = Vec::from_iter((1..batch).map(step));
    let mut payoffs = Array2::zeros((none.len(), 1 << n));
    for high in 0..1_usize << fixed.len() {
        let bits = (0..fixed.len()).filter(|bit| high >> bit & 1 == 1);
        let found = game.payoffs(&Vec::from_iter(bits.map(|bit| fixed[bit])), &steps)?;
        payoffs.slice_mut(s![.., high * batch..(high + 1) * batch]).assign(&found.t());
    }
    payoffs.column_mut(0).assign(&none);
    payoffs.column_mut((1 << n) - 1).assign(&all);

    let mut weights = vec![(n as f64).recip(); n];
    (1..n).for_each(|size| weights[size] = weights[size - 1] * size as f64 / (n - size) as f64);
    for (v, mut values) in payoffs.rows().into_iter().zip(values.rows_mut()) {
        for (bit, &player) in players.iter().enumerate() {
            // Counts through the other players' bits, and moves the upper ones up to skip this one.
            let gain = |others: usize| {
                let without = others + (others >> bit << bit);
                weights[others.count_ones() as usize] * (v[without | 1 << bit] - v[without])
            };
            values[player] += (0..1 << (n - 1)).map(gain).sum::<f64>();
        }
    }
    Some(())
}
