//! Finding a model's inputs in a table, and reading them as training did.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use nn_data::{Excerpt, Format, Header, Labels, Parser, Table, Tally};

use super::{Category, Cells, Encoder, Encoding, Field, Number};
use crate::{Anomaly, Error, Fault, Layout, Note, Result, Schema};

/// How far past its training range, as a share of that range, a value earns a warning.
const FAR: f64 = 0.5;

impl Schema {
    /// Finds the model's columns in `header`, by name.
    pub(crate) fn finder(&self, header: &Header) -> impl Fn(&str) -> Result<usize> {
        let known = LazyCell::new(move || {
            let inputs = self.inputs.iter().map(|input| &input.name);
            HashSet::<_>::from_iter(inputs.chain(self.targets.iter().map(|target| &target.name)))
        });
        move |name| {
            let column = header.find(name)?;
            // Any letter case matches, but `t` must not stand in for `T` if both are known.
            let found = &header.names()[column];
            if found != name && known.contains(found) {
                return Error::unsuitable(header.file(), Fault::NoColumn(Excerpt::new(name)));
            }
            Ok(column)
        }
    }

    /// Has every column take these further `spellings` for missing.
    pub(crate) fn add_missing(&mut self, spellings: &[String]) {
        let inputs = self.inputs.iter_mut().flat_map(|input| match &mut input.encoding {
            Encoding::Number(number) => vec![&mut number.reading.missing],
            Encoding::Category(category) => vec![&mut category.missing],
            Encoding::NumberAndWord(both) => {
                vec![&mut both.number.reading.missing, &mut both.word.missing]
            }
            Encoding::Unused { .. } => vec![],
        });
        for known in inputs.chain(self.targets.iter_mut().map(|target| &mut target.reading.missing))
        {
            known
                .extend(Vec::from_iter(spellings.iter().filter(|it| !known.contains(it)).cloned()));
        }
    }

    /// Without a header, only the number of values can show that a file is of another kind.
    pub(crate) fn check_width(&self, header: &Header) -> Result<()> {
        let (found, line) = (header.names().len(), header.line());
        match (self.layout, header.format()) {
            (Layout::Text { inputs, outputs, .. }, Format::Text { .. })
                if found != inputs && found != inputs + outputs =>
            {
                Error::unsuitable(
                    header.file(),
                    Fault::Width { line, found, inputs, all: inputs + outputs },
                )
            }
            _ => Ok(()),
        }
    }

    /// The cells of each field in a whole table, and the warnings about them.
    pub(crate) fn read<'t>(&self, table: &'t Table) -> Result<(Vec<Cells<'t>>, CellReader<'_>)> {
        self.check_width(table.header())?;
        let mut reader = CellReader::new(self, table.header())?;
        let cells = reader.read(table)?;
        reader.check_kinds(table.header(), true).map(|()| (cells, reader))
    }
}

/// Reads the fields of a table, or of each block of a stream, and counts the cells that deserve a
/// warning.
#[derive(Clone)]
pub(crate) struct CellReader<'m> {
    /// Each with its column.
    fields: Vec<(Field<'m>, usize, Parser)>,
    anomalies: BTreeMap<(usize, Anomaly), Tally>,
    /// The counts that [`Self::first_notes`] gave.
    told: BTreeMap<(usize, Anomaly), usize>,
}

impl<'m> CellReader<'m> {
    pub fn new(schema: &'m Schema, header: &Header) -> Result<Self> {
        let (find, mut fields) = (schema.finder(header), Vec::with_capacity(schema.inputs.len()));
        for field in schema.fields() {
            let next = fields.last().map_or(0, |last: &(_, usize, _)| last.1 + 1);
            let is_next = header.names().get(next) == Some(&field.input.name);
            fields.push((
                field,
                if is_next { next } else { find(&field.input.name)? },
                Parser::default(),
            ));
        }
        Ok(Self { fields, anomalies: BTreeMap::new(), told: BTreeMap::new() })
    }

    /// The columns that are read as numbers, and those that are read as labels alone.
    pub fn columns(&self) -> [Vec<usize>; 2] {
        [false, true].map(|are_labels| {
            let is_wanted = |field: &Field| {
                !field.is_word() && matches!(field.encoder, Encoder::Category(_)) == are_labels
            };
            self.fields.iter().filter(|it| is_wanted(&it.0)).map(|it| it.1).collect()
        })
    }

    pub fn read<'t>(&mut self, table: &'t Table) -> Result<Vec<Cells<'t>>> {
        let mut all = Vec::with_capacity(self.fields.len());
        for (place, (field, column, parser)) in self.fields.iter_mut().enumerate() {
            let mut counter =
                Counter { anomalies: &mut self.anomalies, place, table, column: *column };
            all.push(match field.encoder {
                Encoder::Number(number) => counter.numbers(number, parser)?,
                Encoder::Category(category) => {
                    counter.codes(category, &field.labels(table, *column))
                }
            });
        }
        self.check_kinds(table.header(), false).map(|()| all)
    }

    /// Refuses a column that has had nothing but stray cells: it holds something else than it did
    /// in training. Where training had gaps, such cells may only be more of those, so it takes many,
    /// and all the rows must have been read.
    pub fn check_kinds(&self, header: &Header, is_at_end: bool) -> Result<()> {
        for (&(place, anomaly), cells) in &self.anomalies {
            if let (Field { name, encoder: Encoder::Number(number), .. }, _, parser) =
                &self.fields[place]
                && anomaly == Anomaly::Stray
                && !parser.has_values()
                && if number.flagged { is_at_end && cells.count >= 20 } else { cells.count >= 3 }
            {
                let fault = Fault::OtherKind { column: Excerpt::new(name), cells: cells.clone() };
                return Error::unsuitable(header.file(), fault);
            }
        }
        Ok(())
    }

    /// A warning for each field and kind of anomaly that has had none yet.
    pub fn first_notes(&mut self) -> Vec<Note> {
        let new = self.notable().filter(|(key, _)| !self.told.contains_key(key));
        let (counts, notes): (Vec<_>, _) =
            new.map(|(key, tally)| ((key, tally.count), self.note(key, tally))).unzip();
        self.told.extend(counts);
        Note::grouped(notes)
    }

    /// A warning for each field and kind of anomaly, unless the first said it all.
    pub fn notes(&self) -> Vec<Note> {
        let grown = self.notable().filter(|(key, tally)| self.told.get(key) != Some(&tally.count));
        Note::grouped(grown.map(|(key, tally)| self.note(key, tally)).collect())
    }

    fn notable(&self) -> impl Iterator<Item = ((usize, Anomaly), &Tally)> {
        // Cells that were taken as missing have their own warning.
        let adds_something = |&((place, anomaly), tally): &(_, &Tally)| {
            let taken = self.anomalies.range((place, Anomaly::Stray)..(place, Anomaly::Missing));
            anomaly != Anomaly::Missing || tally.count > taken.map(|(_, it)| it.count).sum()
        };
        self.anomalies.iter().map(|(&key, tally)| (key, tally)).filter(adds_something)
    }

    fn note(&self, (place, anomaly): (usize, Anomaly), tally: &Tally) -> Note {
        anomaly.note(self.fields[place].0.name, tally)
    }
}

impl Field<'_> {
    /// The labels of a field that is a category, whose column this is.
    pub(crate) fn labels(self, table: &Table, column: usize) -> Labels {
        if self.is_word() { table.words(column) } else { table.labels_as_typed(column) }
    }
}

/// Reads one field, and counts its anomalies.
struct Counter<'a, 't> {
    anomalies: &'a mut BTreeMap<(usize, Anomaly), Tally>,
    place: usize,
    table: &'t Table,
    column: usize,
}

impl<'t> Counter<'_, 't> {
    fn add(&mut self, anomaly: Anomaly, tally: Tally) {
        let total = self.anomalies.entry((self.place, anomaly));
        total.and_modify(|total| total.count += tally.count).or_insert(tally);
    }

    #[inline]
    fn add_where(&mut self, anomaly: Anomaly, is_odd: impl Fn(usize) -> bool) {
        let mut rows = (0..self.table.rows()).filter(|&row| is_odd(row));
        if let Some(row) = rows.next() {
            let example = Excerpt::new(&self.table.text(row, self.column));
            self.add(
                anomaly,
                Tally { count: 1 + rows.count(), line: self.table.line(row), example },
            );
        }
    }

    #[inline]
    fn numbers(&mut self, number: &Number, parser: &mut Parser) -> Result<Cells<'t>> {
        let read = parser.values(self.table, self.column, &number.reading)?;
        Anomaly::among(&read).for_each(|(anomaly, tally)| self.add(anomaly, tally.clone()));
        let (values, [least, greatest]) = (&read.values[..], number.range);
        if read.missing > 0 && !number.flagged {
            self.add_where(Anomaly::Missing, |row| values[row].is_nan());
        }
        let margin = FAR * (greatest - least);
        let lowest = if number.is_exposure { 0.0 } else { least - margin };
        let is_far = |value| (value < lowest) | (value > greatest + margin);
        // This scan is vectorised, and the next runs only if there is something to find.
        if values.iter().fold(false, |any, &value| any | is_far(value)) {
            self.add_where(Anomaly::FarOutside, |row| {
                is_far(values[row]) && !number.is_code(values[row])
            });
        }
        Ok(Cells::Numbers(read.values))
    }

    fn codes(&mut self, category: &Category, labels: &Labels) -> Cells<'t> {
        let codes = category.codes(labels);
        if codes.contains(&0) {
            self.add_where(Anomaly::Unseen, |row| codes[row] == 0 && labels.get(row).is_some());
            self.add_where(Anomaly::Blank, |row| codes[row] == 0 && labels.get(row).is_none());
        }
        Cells::Codes(codes)
    }
}
