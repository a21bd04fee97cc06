//! Online Q-learning with a target network: an agent learns the way across a small grid.

use std::array::from_fn;

use anyhow::{Result, ensure};
use clap::Parser;
use nn_core::fixed::{HeUniform, Relu, Sgd};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

const SIDE: usize = 5;
const CELLS: usize = SIDE * SIDE;
/// `G` is the goal, `O` a pit and `#` a wall.
const GRID: &[u8; CELLS] = b"\
    ...#G\
    .O.#.\
    .....\
    .#O#.\
    .....";
const ARROWS: [char; 4] = ['^', '>', 'v', '<'];

const STEPS: usize = 40_000;
const DISCOUNT: f32 = 0.9;
/// The share of moves that are made at random.
const EXPLORING: f64 = 0.5;
/// How far the target network moves toward the learning one at each step.
const BLEND: f64 = 0.01;

/// From a cell, one-hot, to the value of each move.
type Values = nn_core::net![Sgd, Relu, HeUniform, CELLS, 32, ARROWS.len()];

/// Learns the best move from each cell of a grid with pits and walls, and draws them.
#[derive(Parser)]
#[command(name = "q_learning")]
struct Options {
    /// Decides the first weights and the exploring
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let values = train(Options::parse().seed)?;
    for (cell, &kind) in GRID.iter().enumerate() {
        let mark = if kind == b'.' { ARROWS[best_move(&values, cell).0] } else { kind.into() };
        print!("{mark}{}", if cell % SIDE == SIDE - 1 { '\n' } else { ' ' });
    }
    let lost = free_cells().filter(|&cell| moves_to_goal(&values, cell).is_none()).count();
    ensure!(lost == 0, "the agent does not reach the goal from {lost} cells");
    println!("The agent reaches the goal from every cell");
    Ok(())
}

fn train(seed: u64) -> Result<Values> {
    let mut values = Values::new(0.1, seed)?;
    // Targets come from a copy that trails behind, so that they do not move with every step.
    let mut target = values.clone();
    let (mut rng, mut cell) = (StdRng::seed_from_u64(seed), 0);
    for _ in 0..STEPS {
        while GRID[cell] != b'.' {
            cell = rng.random_range(0..CELLS);
        }
        let explores = rng.random_bool(EXPLORING);
        let taken = if explores { rng.random_range(0..4) } else { best_move(&values, cell).0 };
        let next = destination(cell, taken);
        let worth = match GRID[next] {
            b'G' => 1.0,
            b'O' => -1.0,
            _ => DISCOUNT * best_move(&target, next).1,
        };
        // Only the move that was taken has a target.
        values.learn(&one_hot(cell), &from_fn(|output| (output == taken).then_some(worth)))?;
        target.blend_from(&values, BLEND)?;
        // Starting anew now and then brings the agent to cells that lie off its path.
        cell = if rng.random_bool(0.2) { rng.random_range(0..CELLS) } else { next };
    }
    Ok(values)
}

/// Where a move leads. One into a wall, or off the grid, goes nowhere.
fn destination(cell: usize, arrow: usize) -> usize {
    let (row, column) = (cell / SIDE, cell % SIDE);
    let next = match ARROWS[arrow] {
        '^' if row > 0 => cell - SIDE,
        '>' if column < SIDE - 1 => cell + 1,
        'v' if row < SIDE - 1 => cell + SIDE,
        '<' if column > 0 => cell - 1,
        _ => cell,
    };
    if GRID[next] == b'#' { cell } else { next }
}

fn free_cells() -> impl Iterator<Item = usize> {
    (0..CELLS).filter(|&cell| GRID[cell] == b'.')
}

fn one_hot(cell: usize) -> [f32; CELLS] {
    from_fn(|input| f32::from(input == cell))
}

/// The move of the highest value, and that value.
fn best_move(values: &Values, cell: usize) -> (usize, f32) {
    let moves = values.predict(&one_hot(cell)).into_iter().enumerate();
    moves.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are moves")
}

/// `None` if the best moves lead into a pit, or go round in a circle.
fn moves_to_goal(values: &Values, start: usize) -> Option<usize> {
    let path = std::iter::successors(Some(start), |&cell| {
        (GRID[cell] == b'.').then(|| destination(cell, best_move(values, cell).0))
    });
    path.take(CELLS).position(|cell| GRID[cell] == b'G')
}

#[test]
fn the_agent_takes_a_shortest_way_from_every_cell() -> Result<()> {
    // Counted on the grid, for the free cells in reading order.
    let shortest = [8, 7, 6, 7, 5, 1, 6, 5, 4, 3, 2, 7, 3, 8, 7, 6, 5, 4];
    for seed in 0..3 {
        let values = train(seed)?;
        let found = Vec::from_iter(free_cells().map(|cell| moves_to_goal(&values, cell)));
        assert_eq!(found, shortest.map(Some), "seed {seed}");
    }
    Ok(())
}
