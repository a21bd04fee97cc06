//! Made-up rows within the training range. They measure rounding, and some become the self-test.

use nn_core::rand::SeedableRng;
use nn_core::rand::rngs::StdRng;
use nn_model::description::{Decoding, Schema};

use crate::program::cost::Cost;
use crate::program::interpret::run;
use crate::program::{Precision, Program};

/// The rows of a self-test.
pub const STORED_ROWS: usize = 4;
/// About how many operations the rows may take together.
const BUDGET: usize = 20_000_000;

/// The error that rounding adds to one answer, on made-up rows within the training range.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rounding {
    /// The target's name.
    pub target: String,
    /// The largest error, in the target's units or as a probability.
    pub largest: f64,
    /// The target's deviation, or 1 for probabilities.
    pub deviation: f64,
    /// Whether the target is answered through its logarithm. The error is then a share of the
    /// answer, and the deviation is that of the logarithms.
    pub is_relative: bool,
    /// How many rows were tried.
    pub rows: usize,
}

impl Rounding {
    /// Whether it is small, or else not much larger than `other`.
    pub(crate) fn is_as_good_as(&self, other: &Self) -> bool {
        self.largest <= (4e-5 * self.deviation).max(2.0 * other.largest)
    }
}

/// Rows, and what a program in `f64` answers.
pub struct Probe {
    rows: Vec<Vec<f64>>,
    answers: Vec<Vec<f64>>,
}

pub struct SelfTest<'a> {
    /// A number for each field.
    pub rows: &'a [Vec<f64>],
    /// For each row, the targets or the probabilities.
    pub answers: &'a [Vec<f64>],
    /// For each target, or one for all the probabilities.
    pub tolerances: Vec<Tolerance>,
}

/// How far an answer may be from the stored one.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub most: f64,
    /// Whether that is a share of the stored answer.
    pub is_relative: bool,
}

impl Probe {
    pub fn new(exact: &Program) -> Self {
        let count = (BUDGET / Cost::of(exact).operations.max(1)).clamp(16, 500);
        let mut rng = StdRng::seed_from_u64(0);
        let row = |row| Vec::from_iter(exact.fields.iter().map(|it| it.example(row, &mut rng)));
        let rows = Vec::from_iter((0..count).map(row));
        Self { answers: rows.iter().map(|row| run(exact, row)).collect(), rows }
    }

    /// One for each target.
    pub fn rounding(&self, program: &Program) -> Vec<Rounding> {
        let schema = program.schema;
        let mut all =
            Vec::from_iter((0..schema.targets.len()).map(|it| self.unrounded(schema, it)));
        let last = all.len() - 1;
        // Only an f32 program differs from the exact one.
        let rows = self.rows.iter().filter(|_| program.precision == Precision::F32);
        for (row, exact) in rows.zip(&self.answers) {
            for (place, (value, exact)) in run(program, row).into_iter().zip(exact).enumerate() {
                // All the probabilities are of one target.
                let it = &mut all[place.min(last)];
                let distance = if value.is_nan() { f64::INFINITY } else { (value - exact).abs() };
                it.largest = it.largest.max(distance / if it.is_relative { *exact } else { 1.0 });
            }
        }
        all
    }

    /// How the errors of one target are measured, with none so far.
    fn unrounded(&self, schema: &Schema, place: usize) -> Rounding {
        let (target, values) = (&schema.targets[place], self.answers.iter().map(|it| it[place]));
        let least = values.clone().fold(f64::MAX, f64::min);
        let spread = (values.fold(f64::MIN, f64::max) - least) / 4.0;
        let (is_relative, deviation) = match target.decoding {
            Decoding::Logarithm(scale) if least > 0.0 => (true, scale.unit),
            Decoding::Classes { .. } => (false, 1.0),
            Decoding::Number(it)
                if (it.offset, it.unit) != (0.0, 1.0) && schema.exposure().is_none() =>
            {
                (false, it.unit)
            }
            // The model does not know the deviation of a target that it did not scale, and under an
            // exposure it knows only that of the rate.
            _ => (false, spread),
        };
        let (target, rows) = (target.name.clone(), self.rows.len());
        Rounding { target, largest: 0.0, deviation, is_relative, rows }
    }

    /// The tolerances leave room for a compiler that sums in another order.
    pub fn self_test(&self, program: &Program, rounding: &[Rounding]) -> SelfTest<'_> {
        let (share, last_bits) = match program.precision {
            Precision::F32 => (1e-4, 0.0),
            Precision::F64 => (1e-9, 1e-14),
        };
        let (rows, answers) = (&self.rows[..STORED_ROWS], &self.answers[..STORED_ROWS]);
        let tolerance = |(place, it): (usize, &Rounding)| {
            let size = answers.iter().map(|answer| answer[place].abs()).fold(0.0, f64::max);
            let size = if it.is_relative { 1.0 } else { size };
            let most = (share * it.deviation).max(8.0 * it.largest).max(last_bits * size);
            let most = format!("{most:.1e}").parse().expect("it was a number");
            Tolerance { most, is_relative: it.is_relative }
        };
        SelfTest { rows, answers, tolerances: rounding.iter().enumerate().map(tolerance).collect() }
    }
}
