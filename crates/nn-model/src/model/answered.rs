//! Answers to rows whose targets are known, in memory that does not grow with the classes.

use ndarray::{Array2, ArrayRef2, Axis};

use crate::target::decision::decide;
use crate::{Cells, Decision, Description, Model, Result, RowSet, Targets};

/// The most probabilities that are computed at a time, and the most that are kept of over two classes.
const MOST_PROBABILITIES: usize = 4_000_000;

/// What scores and reports need of the answers to some rows. A *place* is an index into those.
#[derive(Debug)]
pub(crate) struct Answered {
    /// For classes, one for each place.
    pub predictions: Vec<Prediction>,
    /// The places whose answers are kept whole: all, unless there are many rows and classes.
    pub places: RowSet,
    pub answers: Array2<f64>,
}

/// What a row's probabilities come to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    pub actual: usize,
    pub chosen: usize,
    /// The probability of the actual class; 0 if the model does not know it.
    pub of_actual: f64,
    /// The positive one of two classes, or else the likeliest, and its probability.
    pub claim: (usize, f64),
}

impl Answered {
    /// From the `answers` to all of `rows`.
    pub fn new(
        model: &Description,
        truth: &Targets,
        rows: &RowSet,
        answers: &ArrayRef2<f64>,
    ) -> Self {
        let mut answered = Self::empty(model, truth, rows.len());
        answered.add(model, truth, rows, 0, answers);
        answered
    }

    fn empty(model: &Description, truth: &Targets, rows: usize) -> Self {
        let outputs = model.guess.len();
        let is_sampled = matches!(truth, Targets::Classes(_)) && outputs > 2;
        let most = if is_sampled { MOST_PROBABILITIES.div_ceil(outputs) } else { rows };
        let places = RowSet::All(rows).sample(most);
        Self { predictions: Vec::new(), answers: Array2::zeros((0, outputs)), places }
    }

    /// Takes in the answers from the place `first` on.
    fn add(
        &mut self,
        model: &Description,
        truth: &Targets,
        rows: &RowSet,
        first: usize,
        answers: &ArrayRef2<f64>,
    ) {
        const FITS: &str = "every row has an answer for each output";
        if self.places.len() == rows.len() {
            self.answers.append(Axis(0), answers.view()).expect(FITS);
        } else {
            let to_come = self.places.iter().skip(self.answers.nrows());
            for place in to_come.take_while(|&place| place < first + answers.nrows()) {
                self.answers.push_row(answers.row(place - first)).expect(FITS);
            }
        }
        let Targets::Classes(labels) = truth else { return };
        let (preferences, alike) = (model.preferences(), vec![1.0; answers.ncols()]);
        self.predictions.extend((first..).zip(answers.rows()).map(|(place, probabilities)| {
            let actual = labels.codes[rows.get(place)] as usize;
            let chosen = decide(probabilities, &preferences);
            let claimed = match model.decision {
                Decision::Threshold { positive, .. } => positive,
                Decision::Likeliest => chosen,
                Decision::Balanced => decide(probabilities, &alike),
            };
            let of_actual = probabilities.get(actual).copied().unwrap_or(0.0);
            Prediction { actual, chosen, of_actual, claim: (claimed, probabilities[claimed]) }
        }));
    }
}

impl Model {
    /// Answers `rows` a block at a time. The inner error is a row whose values overflow.
    pub(crate) fn answer_known(
        &self,
        cells: &[Cells],
        truth: &Targets,
        rows: &RowSet,
    ) -> Result<Result<Answered, usize>> {
        let mut answered = Answered::empty(&self.description, truth, rows.len());
        let height = MOST_PROBABILITIES.div_ceil(self.description.guess.len());
        for first in (0..rows.len()).step_by(height) {
            let places = first..rows.len().min(first + height);
            let block = match places.len() == rows.len() {
                true => rows,
                false => &RowSet::Picked(places.map(|place| rows.get(place)).collect()),
            };
            match self.predict_cells(cells, block)? {
                Ok(answers) => answered.add(&self.description, truth, rows, first, &answers),
                Err(row) => return Ok(Err(row)),
            }
        }
        Ok(Ok(answered))
    }
}
