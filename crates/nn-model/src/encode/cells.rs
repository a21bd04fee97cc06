//! Finding a model's inputs in a file, and reading them as training did.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use nn_data::{Block, Exact, Excerpt, Format, Header, Kind, Labels, Table, Tally, Values, Want};

use crate::{
    Anomaly, Category, Encoding, Error, Fault, Input, Layout, Note, Number, Result, Schema,
};

/// How far past its training range, as a share of that range, a value earns a warning.
const FAR: f64 = 0.5;

/// A used input's cells, one for each row of a table.
#[derive(Clone, Debug)]
pub(crate) enum Cells<'a> {
    /// NaN where missing.
    Numbers(Cow<'a, [f64]>),
    /// A level counted from 1, or 0.
    Codes(Vec<u32>),
}

impl Cells<'_> {
    /// A number that is the same for equal cells.
    #[inline]
    pub fn key(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(values) => values[row] + 0.0,
            Self::Codes(codes) => codes[row].into(),
        }
    }
}

/// Marks the `values` that equal `code` as missing, and counts them.
pub(crate) fn blank_out(code: f64, values: &mut Cow<[f64]>) -> usize {
    let coded = values.to_mut().iter_mut().filter(|value| **value == code);
    coded.map(|value| *value = f64::NAN).count()
}

impl Schema {
    /// Finds the model's columns in `header`, by name.
    pub(crate) fn finder(&self, header: &Header) -> impl Fn(&str) -> Result<usize> {
        let known = LazyCell::new(move || {
            let inputs = self.inputs.iter().map(|input| &input.name);
            HashSet::<_>::from_iter(inputs.chain(self.targets.iter().map(|target| &target.name)))
        });
        move |name| {
            self.check_width(header)?;
            let column = header.find(name)?;
            // Any letter case matches, but `t` must not stand in for `T` if both are known.
            let found = &header.names()[column];
            if found != name && known.contains(found) {
                let fault = Fault::NoColumn(Excerpt::new(name));
                return Error::unsuitable(header.file(), fault);
            }
            Ok(column)
        }
    }

    /// Without a header, only the number of values can show that a file is of another kind.
    fn check_width(&self, header: &Header) -> Result<()> {
        let found = header.names().len();
        match (self.layout, header.format()) {
            (Layout::Text { inputs, outputs, .. }, Format::Text { .. })
                if found != inputs && found != inputs + outputs =>
            {
                let (line, all) = (header.line(), inputs + outputs);
                let fault = Fault::Width { line, found, inputs, all };
                Error::unsuitable(header.file(), fault)
            }
            _ => Ok(()),
        }
    }
}

/// Reads the used inputs of one file, and counts the cells that deserve a warning.
pub(crate) struct CellReader<'m> {
    file: String,
    /// Each with its column in the file.
    inputs: Vec<(&'m Input, usize, Coding<'m>)>,
    anomalies: BTreeMap<(usize, Anomaly), Tally>,
    /// The counts that [`Self::first_notes`] gave.
    told: BTreeMap<(usize, Anomaly), usize>,
    /// For each input, whether any of its cells so far could be read.
    has_values: Vec<bool>,
}

enum Coding<'m> {
    Number(&'m Number),
    Category(Codebook<'m>),
}

impl<'m> CellReader<'m> {
    pub fn new(schema: &'m Schema, header: &Header) -> Result<Self> {
        let (find, mut inputs) = (schema.finder(header), Vec::new());
        for input in &schema.inputs {
            let coding = match &input.encoding {
                Encoding::Number(number) => Coding::Number(number),
                Encoding::Category(category) => Coding::Category(Codebook::new(category)),
                Encoding::Unused { .. } => continue,
            };
            inputs.push((input, find(&input.name)?, coding));
        }
        let has_values = vec![false; inputs.len()];
        Ok(Self {
            file: header.file().into(),
            inputs,
            anomalies: BTreeMap::new(),
            told: BTreeMap::new(),
            has_values,
        })
    }

    /// What to ask of a stream, ahead of any other columns.
    pub fn wanted(&self) -> impl Iterator<Item = (usize, Want)> {
        self.inputs.iter().map(|(_, column, coding)| match coding {
            Coding::Number(number) => (*column, Want::Values(number.reading)),
            Coding::Category(_) => (*column, Want::Labels(Kind::Category)),
        })
    }

    pub fn table<'t>(&mut self, table: &'t Table) -> Result<Vec<Cells<'t>>> {
        let mut cells = Vec::new();
        for (place, (_, column, coding)) in self.inputs.iter().enumerate() {
            let mut count =
                Count { anomalies: &mut self.anomalies, place, line: &|row| table.line(row) };
            cells.push(match coding {
                Coding::Number(number) => {
                    let mut read = table.values(*column, number.reading)?;
                    let values = std::mem::take(&mut read.values);
                    count.numbers(number, &read, values)
                }
                Coding::Category(book) => {
                    count.codes(book, &table.labels_as(*column, Kind::Category))
                }
            });
        }
        self.checked(cells, true)
    }

    pub fn block<'b>(&mut self, block: &'b Block) -> Result<Vec<Cells<'b>>> {
        let read = |(place, (_, _, coding)): (usize, &(_, _, Coding))| {
            let mut count =
                Count { anomalies: &mut self.anomalies, place, line: &|row| block.line(row) };
            match coding {
                Coding::Number(number) => {
                    let read = block.values(place);
                    count.numbers(number, read, Cow::Borrowed(&read.values))
                }
                Coding::Category(book) => count.codes(book, block.labels(place)),
            }
        };
        let cells = self.inputs.iter().enumerate().map(read).collect();
        self.checked(cells, false)
    }

    /// Refuses a column that has had nothing but stray cells: it holds something else than it did
    /// in training. Where training had gaps, such cells may only be more of those, so it takes many,
    /// and all the rows must have been read.
    pub fn check_kinds(&self, is_at_end: bool) -> Result<()> {
        for (place, (input, _, coding)) in self.inputs.iter().enumerate() {
            if let Coding::Number(number) = coding
                && let Some(cells @ Tally { count, .. }) =
                    self.anomalies.get(&(place, Anomaly::Stray))
                && !self.has_values[place]
                && if number.flagged { is_at_end && *count >= 20 } else { *count >= 3 }
            {
                let fault =
                    Fault::OtherKind { column: Excerpt::new(&input.name), cells: cells.clone() };
                return Error::unsuitable(&self.file, fault);
            }
        }
        Ok(())
    }

    fn checked<'c>(&mut self, all: Vec<Cells<'c>>, is_at_end: bool) -> Result<Vec<Cells<'c>>> {
        for (has_values, cells) in self.has_values.iter_mut().zip(&all) {
            *has_values |= matches!(cells, Cells::Numbers(all) if all.iter().any(|x| !x.is_nan()));
        }
        self.check_kinds(is_at_end).map(|()| all)
    }

    /// A warning for each column and kind of anomaly that has had none yet.
    pub fn first_notes(&mut self) -> Vec<Note> {
        let new = self.anomalous().filter(|(key, _)| !self.told.contains_key(key));
        let (counts, notes): (Vec<_>, _) =
            new.map(|(key, tally)| ((key, tally.count), self.note(key, tally))).unzip();
        self.told.extend(counts);
        notes
    }

    /// A warning for each column and kind of anomaly, unless the first said it all.
    pub fn notes(&self) -> Vec<Note> {
        let grown =
            self.anomalous().filter(|(key, tally)| self.told.get(key) != Some(&tally.count));
        grown.map(|(key, tally)| self.note(key, tally)).collect()
    }

    fn anomalous(&self) -> impl Iterator<Item = ((usize, Anomaly), &Tally)> {
        // Cells that were taken as missing have their own warning.
        let adds_something = |&((place, anomaly), tally): &(_, &Tally)| {
            let taken = self.anomalies.range((place, Anomaly::Stray)..(place, Anomaly::Missing));
            anomaly != Anomaly::Missing || tally.count > taken.map(|(_, it)| it.count).sum()
        };
        self.anomalies.iter().map(|(&key, tally)| (key, tally)).filter(adds_something)
    }

    fn note(&self, (place, anomaly): (usize, Anomaly), tally: &Tally) -> Note {
        anomaly.note(&self.inputs[place].0.name, tally)
    }
}

/// Counts the anomalous cells of one column.
struct Count<'a> {
    anomalies: &'a mut BTreeMap<(usize, Anomaly), Tally>,
    place: usize,
    line: &'a dyn Fn(usize) -> u64,
}

impl Count<'_> {
    fn add(&mut self, anomaly: Anomaly, tally: Tally) {
        let total = self.anomalies.entry((self.place, anomaly));
        total.and_modify(|total| total.count += tally.count).or_insert(tally);
    }

    fn add_where<T: Copy>(
        &mut self,
        anomaly: Anomaly,
        cells: &[T],
        is_anomalous: impl Fn(T) -> bool,
        text: impl Fn(usize) -> String,
    ) {
        // The count is vectorised; the search runs only if there is something to find.
        let count = cells.iter().filter(|&&cell| is_anomalous(cell)).count();
        if count > 0
            && let Some(row) = cells.iter().position(|&cell| is_anomalous(cell))
        {
            self.add(
                anomaly,
                Tally { count, line: (self.line)(row), example: Excerpt::new(&text(row)) },
            );
        }
    }

    /// Of the `values` that were `read`.
    fn numbers<'v>(
        &mut self,
        number: &Number,
        read: &Values,
        mut values: Cow<'v, [f64]>,
    ) -> Cells<'v> {
        if let Some(code) = number.missing_code {
            blank_out(code, &mut values);
        }
        Anomaly::among(read).for_each(|(anomaly, tally)| self.add(anomaly, tally.clone()));
        if read.missing > 0 && !number.flagged {
            self.add_where(Anomaly::Missing, &values, f64::is_nan, |_| String::new());
        }
        let [least, greatest] = number.range;
        let margin = FAR * (greatest - least);
        let is_far = |value| (value < least - margin) | (value > greatest + margin);
        let text = |row| match number.reading.kind {
            Kind::Date | Kind::Time => String::new(),
            _ => Exact(values[row]).to_string(),
        };
        self.add_where(Anomaly::FarOutside, &values, is_far, text);
        Cells::Numbers(values)
    }

    fn codes(&mut self, book: &Codebook, labels: &Labels) -> Cells<'static> {
        let codes = book.codes(labels);
        let text = |row| labels.get(row).unwrap_or_default().into();
        if codes.contains(&0) {
            let cells = Vec::from_iter(
                codes.iter().zip(&labels.codes).map(|(&c, &l)| (c, l == Labels::BLANK)),
            );
            self.add_where(Anomaly::Unseen, &cells, |cell| cell == (0, false), text);
            self.add_where(Anomaly::Blank, &cells, |cell| cell == (0, true), text);
        }
        Cells::Codes(codes)
    }
}

/// Finds the level of a name: as it was spelled in training, or else in another letter case.
pub(crate) struct Codebook<'m> {
    exact: HashMap<&'m str, u32>,
    /// 0 where two levels differ only in case.
    lowercase: HashMap<String, u32>,
    missing: u32,
}

impl<'m> Codebook<'m> {
    pub fn new(category: &'m Category) -> Self {
        let (mut exact, mut lowercase) = (HashMap::new(), HashMap::new());
        for (level, code) in category.levels.iter().zip(1..) {
            exact.extend(level.aliases.iter().chain([&level.name]).map(|name| (&**name, code)));
            lowercase.entry(level.name.to_lowercase()).and_modify(|c| *c = 0).or_insert(code);
        }
        Self { exact, lowercase, missing: category.has_missing.into() }
    }

    pub fn codes(&self, labels: &Labels) -> Vec<u32> {
        let code = |name: &String| {
            let found =
                self.exact.get(&**name).or_else(|| self.lowercase.get(&name.to_lowercase()));
            found.copied().unwrap_or(if nn_data::is_missing(name) { self.missing } else { 0 })
        };
        let codes = Vec::from_iter(labels.names.iter().map(code));
        let of_row = |&label: &u32| codes.get(label as usize).copied().unwrap_or(self.missing);
        labels.codes.iter().map(of_row).collect()
    }
}
