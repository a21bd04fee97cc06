//! Made-up rows within the training range. They measure rounding, and some become the self-test.

use nn_core::rand::SeedableRng;
use nn_core::rand::rngs::StdRng;
use nn_model::description::Decoding;

use crate::program::cost::Cost;
use crate::program::interpret::run;
use crate::program::{Answer, Precision, Program};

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
    pub tolerances: Vec<f64>,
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
        let mut errors = vec![0.0_f64; self.answers[0].len()];
        // Only an f32 program differs from the exact one.
        let rows = self.rows.iter().filter(|_| program.precision == Precision::F32);
        for (row, exact) in rows.zip(&self.answers) {
            for ((error, value), exact) in errors.iter_mut().zip(run(program, row)).zip(exact) {
                let distance = if value.is_nan() { f64::INFINITY } else { (value - exact).abs() };
                *error = error.max(distance);
            }
        }
        if let Answer::Label { .. } = program.answer {
            errors = vec![errors.into_iter().fold(0.0, f64::max)];
        }
        let targets = program.schema.targets.iter().zip(errors).enumerate();
        let rounding =
            |(place, (target, largest)): (usize, (&nn_model::description::Target, f64))| {
                let deviation = match target.decoding {
                    Decoding::Number(it) if (it.offset, it.unit) != (0.0, 1.0) => it.unit,
                    // The model does not know the deviation of a target that it did not scale.
                    Decoding::Number(_) | Decoding::Logarithm(_) => self.spread(place),
                    Decoding::Constant { .. } => 0.0,
                    Decoding::Classes { .. } => 1.0,
                };
                Rounding { target: target.name.clone(), largest, deviation, rows: self.rows.len() }
            };
        targets.map(rounding).collect()
    }

    /// About the deviation of one answer.
    fn spread(&self, place: usize) -> f64 {
        let values = || self.answers.iter().map(|answer| answer[place]);
        (values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)) / 4.0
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
            let tolerance = (share * it.deviation).max(8.0 * it.largest).max(last_bits * size);
            format!("{tolerance:.1e}").parse().expect("it was a number")
        };
        SelfTest { rows, answers, tolerances: rounding.iter().enumerate().map(tolerance).collect() }
    }
}
