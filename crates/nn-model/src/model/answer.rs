//! Streaming predictions: rows in, answers out.

use std::io::Write;

use nn_data::{Reader, Stream, Table};

use super::writer::{AnswerWriter, BlockAnswers};
use crate::encode::reader::CellReader;
use crate::explain::Predictions;
use crate::explain::in_range::in_range;
use crate::{Error, Model, Note, Result};

/// About how many numbers are held for a block of rows.
pub(super) const BLOCK_CELLS: usize = 1 << 19;
/// Explaining a row takes up to a thousand predictions, so a full block would be long in coming.
const MOST_ROWS_EXPLAINED: usize = 2048;

/// How [`Model::answer`] writes.
#[derive(Clone, Debug, Default)]
pub struct AnswerOptions {
    /// Columns to copy, as typed, in front of the answers: names or [patterns](nn_data::Header::find_all).
    pub keep: Vec<String>,
    /// Follows the label with the probability of each class.
    pub probabilities: bool,
    /// Follows each number with the ends of an [interval](Model::interval) at this level.
    pub interval: Option<f64>,
    /// Adds `baseline` and `effect(COLUMN)`, as [`Model::explain`] gives them. For several targets
    /// they are `baseline(TARGET)` and `effect(COLUMN on TARGET)`.
    pub explain: bool,
    /// Adds `d(TARGET)/d(COLUMN)`, as [`Model::derivatives`] gives them.
    pub derivatives: bool,
    /// Adds `in_range`, as [`Model::in_range`] gives it.
    pub in_range: bool,
    /// Writes a Parquet file in place of text.
    pub parquet: bool,
}

impl Model {
    /// Writes a row of answers for each of `rows`, in constant memory: CSV with a header, or the
    /// text format if the model was trained on that. Read the rows with [`Self::input_options`].
    /// Returns what the user should know about them. Two columns of one name are an error.
    pub fn answer(
        &self,
        rows: Reader,
        output: impl Write,
        how: &AnswerOptions,
    ) -> Result<Vec<Note>> {
        self.stream(rows, output, how, None)
    }

    /// As [`Self::answer`], for a pipe or a person: the rows that have arrived are answered before
    /// more are awaited. `notify` hears of each kind of odd cell when it first comes, and again
    /// at the end if more have.
    pub fn answer_as_they_come(
        &self,
        rows: Reader,
        output: impl Write,
        how: &AnswerOptions,
        mut notify: impl FnMut(Note),
    ) -> Result<()> {
        self.stream(rows, output, how, Some(&mut notify))?.into_iter().for_each(notify);
        Ok(())
    }

    /// Returns the notes that `notify` has not had.
    fn stream(
        &self,
        rows: Reader,
        output: impl Write,
        how: &AnswerOptions,
        mut notify: Option<&mut dyn FnMut(Note)>,
    ) -> Result<Vec<Note>> {
        let (schema, header) = (&self.description.schema, rows.header().clone());
        schema.check_width(&header)?;
        let [numbers, labels] = CellReader::new(schema, &header)?.columns();
        let mut kept = Vec::new();
        for name in &how.keep {
            let found = header.find_all(name)?;
            kept.extend(Vec::from_iter(found.into_iter().filter(|column| !kept.contains(column))));
        }
        let mut stream = rows.stream(&numbers, &[&labels[..], &kept].concat());
        let mut reader = CellReader::new(schema, stream.header())?;
        let kept = kept.iter().map(|&column| stream.header().find(&header.names()[column]));
        let kept = kept.collect::<nn_data::Result<_>>()?;
        let mut writer = AnswerWriter::new(self, output, how, stream.header().names(), kept)?;
        let width =
            stream.header().names().len() + self.description.guess.len().max(writer.width());
        let most_rows = if how.explain { MOST_ROWS_EXPLAINED } else { usize::MAX };
        let next = if notify.is_some() { Stream::next_arrived } else { Stream::next_block };
        while let Some(block) = next(&mut stream, BLOCK_CELLS.div_ceil(width).min(most_rows))? {
            // Whoever waits at a pipe gets the answers to the rows above a faulty one.
            let (before, mut fault) = (notify.is_some().then(|| reader.clone()), None);
            let answers = loop {
                let error = match self.answer_block(&mut reader, block, how) {
                    Ok(answers) => break answers,
                    Err(error) => error,
                };
                let (Some(before), Some(rows @ 1..)) = (&before, rows_above(block, &error)) else {
                    return Err(error);
                };
                block.truncate(rows);
                (reader, fault) = (before.clone(), Some(error));
            };
            if let Some(notify) = &mut notify {
                reader.first_notes().into_iter().for_each(notify);
            }
            writer.write(block, &answers)?;
            fault.map_or(Ok(()), Err)?;
        }
        writer.finish()?;
        reader.check_kinds(&header, true)?;
        Ok(stream.findings().iter().map(Note::from).chain(reader.notes()).collect())
    }

    fn answer_block(
        &self,
        reader: &mut CellReader,
        block: &Table,
        how: &AnswerOptions,
    ) -> Result<BlockAnswers> {
        let found = Predictions::new(self, block, reader.read(block)?)?;
        let schema = &self.description.schema;
        let ends = |level| self.ends(&self.interval(level)?, &found.cells, &found.answers);
        Ok(BlockAnswers {
            ends: how.interval.map(ends).transpose()?,
            explanation: how.explain.then(|| found.explain()).transpose()?,
            derivatives: how.derivatives.then(|| found.derivatives()).transpose()?,
            in_range: how.in_range.then(|| in_range(schema, &found.cells, block.rows())),
            predictions: found.answers,
        })
    }
}

/// How many rows of `block` lie above the one that `error` names, if it names one of them.
fn rows_above(block: &Table, error: &Error) -> Option<usize> {
    let line = error.line()?;
    (0..block.rows()).find(|&row| block.line(row) >= line)
}
