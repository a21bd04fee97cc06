//! The same columns, with the logarithms of those that span decades. A law that multiplies its inputs
//! is then a sum, and its smallest answers count as much as its largest.

use super::number::OUTLYING;
use super::scale::{Scale, Spread};
use crate::{Cells, Dataset, Decoding, Encoding, Input, Schema, Targets};

/// Some column's greatest value must be this many times its least, as must each target's.
const DECADES: f64 = 100.0;
/// An input that spans less than this is all but a straight line in its logarithm.
const BENT: f64 = 3.0;

impl Schema {
    /// `None` unless some column spans decades.
    pub(crate) fn in_logarithms(&self, Dataset { examples, cells }: &Dataset) -> Option<Self> {
        let Targets::Numbers(columns) = &*examples.learned() else { return None };
        let (mut schema, mut spans_decades) = (self.clone(), false);
        for (target, values) in schema.targets.iter_mut().zip(columns) {
            let values = examples.rows.filled(values).of(values);
            if let Some(scale) = log_scale(&values, DECADES) {
                (target.decoding, spans_decades) = (Decoding::Logarithm(scale), true);
            }
        }
        let columns = cells.iter().filter_map(Cells::numbers);
        for (number, values) in schema.inputs.iter_mut().filter_map(Input::number_mut).zip(columns)
        {
            let [least, greatest] = number.range;
            number.edges.clear();
            if least <= 0.0 || number.is_exposure || number.reading.kind == nn_data::Kind::Date {
                continue;
            }
            let usual = examples.rows.filter(|row| (least..=greatest).contains(&values[row]));
            if let Some(scale) = log_scale(&usual.of(values), BENT) {
                (number.scale, number.logarithmic, number.squashed) = (scale, true, false);
                spans_decades |= greatest >= DECADES * least;
            }
        }
        spans_decades.then_some(schema)
    }

    /// The names of the columns that are read or answered as logarithms.
    pub(crate) fn logarithms(&self) -> Vec<String> {
        let is_logarithmic = |input: &&Input| match &input.encoding {
            Encoding::Number(number) => number.logarithmic,
            Encoding::NumberAndWord(both) => both.number.logarithmic,
            _ => false,
        };
        let targets =
            self.targets.iter().filter(|it| matches!(it.decoding, Decoding::Logarithm(_)));
        let inputs = self.inputs.iter().filter(is_logarithmic).map(|it| it.name.clone());
        inputs.chain(targets.map(|it| it.name.clone())).collect()
    }
}

/// The scale of the logarithms of `values`, if their greatest is this `multiple` of their least. Values
/// that are spread evenly down to 0 have none, since their logarithms would trail off below.
fn log_scale(values: &[f64], multiple: f64) -> Option<Scale> {
    let farthest = |Spread { scale, range }| range.map(|end| scale.apply()(end).abs());
    let plain = Spread::of(values);
    if !(plain.range[0] > 0.0 && plain.range[1] >= multiple * plain.range[0]) {
        return None;
    }
    let logs = Spread::of(&Vec::from_iter(values.iter().map(|value| value.ln())));
    (farthest(logs)[0] <= farthest(plain)[1].max(OUTLYING)).then_some(logs.scale)
}
