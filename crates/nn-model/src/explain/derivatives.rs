//! How answers respond to the numbers in a row: the chain rule, backward along
//!
//! ```text
//! cell -> signals -> features -> members -> links -> sums -> outputs -> answer
//! ```

use std::ops::Range;

use ndarray::{Array2, Array3, ArrayRef2, Axis, s};
use nn_core::{ActivationFunction, Float, Network, Trace};
use nn_data::{Kind, Table};

use super::{Predictions, feature_values, signal_values};
use crate::encode::signals::Signal;
use crate::{Encoder, Members, Misuse, Model, Number, Result, RowSet, Schema, Setting};

/// Every tile is filled up to this many rows. The shape of a product decides the order of its terms,
/// and a row's derivatives must not depend on how many came with it.
const TILE_ROWS: usize = 64;

/// What [`Model::derivatives`] gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Derivatives {
    /// The names of the used inputs that hold numbers, dates or times.
    pub inputs: Vec<String>,
    /// Rows x targets x inputs. NaN where the input's cell is missing or marked.
    pub values: Array3<f64>,
}

impl Model {
    /// The exact derivative of each answer by each input of numbers, in the units of both, and per day
    /// for dates and times. For classes it is that of the probability of the positive one of two, or
    /// else of the answered one. At the edge of a bin it is the slope just above.
    ///
    /// ```
    /// # use nn_model::{Model, Settings};
    /// let rows = (0..40).map(|i| [i % 5, i % 7, 2 * (i % 5) + i % 7]);
    /// let table = nn_data::Table::from_rows("plane", ["a", "b", "y"], rows)?;
    /// let slopes = Model::train(&table, &Settings::new(["y"]))?.derivatives(&table)?;
    /// assert_eq!(slopes.inputs, ["a", "b"]);
    /// assert!((slopes.values[[2, 0, 0]] - 2.0).abs() < 0.1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn derivatives(&self, table: &Table) -> Result<Derivatives> {
        Predictions::read(self, table)?.derivatives()
    }
}

impl Derivatives {
    /// The inputs that have derivatives. Fails if there are none.
    pub(crate) fn inputs(schema: &Schema) -> Result<Vec<String>> {
        let names = Vec::from_iter(continuous_fields(schema).map(|(_, name, _)| name.into()));
        if names.is_empty() {
            let setting = Setting::named("derivatives");
            return Misuse::Needs { setting, what: "a model with an input of numbers" }.refuse();
        }
        Ok(names)
    }
}

/// Each field of numbers other than booleans, with its place among all fields, and its name.
fn continuous_fields(schema: &Schema) -> impl Iterator<Item = (usize, &str, &Number)> {
    schema.fields().enumerate().filter_map(|(place, field)| match field.encoder {
        Encoder::Number(number) if field.kind() != Kind::Boolean => {
            Some((place, field.name, number))
        }
        _ => None,
    })
}

/// The values of a tile of rows that the way back needs.
struct Forward<'a, F> {
    rows: RowSet,
    signals: &'a [Signal<'a>],
    features: Array2<F>,
    sums: Array2<f64>,
    outputs: Array2<f64>,
}

impl Predictions<'_> {
    pub fn derivatives(&self) -> Result<Derivatives> {
        match &self.model.members {
            Members::F32(networks) => self.derivatives_with(networks),
            Members::F64(networks) => self.derivatives_with(networks),
        }
    }

    fn derivatives_with<F: Float>(&self, networks: &[Network<F>]) -> Result<Derivatives> {
        let schema = &self.model.description.schema;
        let (inputs, signals) = (Derivatives::inputs(schema)?, Signal::all(schema, &self.cells));
        let classes = self.explained_classes();
        let values = self.by_tile(inputs.len(), TILE_ROWS, |rows, mut tile, trace| {
            let forward = self.forward(&signals, rows.clone());
            for (target, mut values) in tile.axis_iter_mut(Axis(1)).enumerate() {
                let d_sums = self.back_to_sums(&forward, target, classes.as_deref());
                let d_features = self.back_to_features(networks, &forward, &d_sums, trace);
                let d_fields = self.back_to_fields(&forward, &d_features);
                self.decode_slopes(&forward, target, &d_fields, &mut values);
            }
            let mut rows = rows.zip(tile.outer_iter());
            let overflow = rows.find(|(_, values)| values.iter().any(|it| it.is_infinite()));
            overflow.map_or(Ok(()), |(row, _)| Err(row))
        })?;
        Ok(Derivatives { inputs, values })
    }

    /// The last of `rows` is repeated to fill the tile.
    fn forward<'s, F: Float>(&self, signals: &'s [Signal], rows: Range<usize>) -> Forward<'s, F> {
        let description = &self.model.description;
        let rows = Vec::from_iter((rows.start..).take(TILE_ROWS).map(|row| row.min(rows.end - 1)));
        let shape = (TILE_ROWS, self.sums.ncols());
        let sums = Array2::from_shape_fn(shape, |(place, output)| self.sums[[rows[place], output]]);
        let (rows, mut outputs) = (RowSet::Picked(rows), Array2::zeros(shape));
        description.activation.forward(&sums, &mut outputs);
        let features = feature_values(&description.schema, signals, &rows);
        Forward { rows, signals, features, sums, outputs }
    }

    /// From the derivatives of a target's output by the fields to those of its answer by the inputs.
    /// One that overflows is infinite, since NaN stands for a blank.
    fn decode_slopes<F>(
        &self,
        forward: &Forward<F>,
        target: usize,
        d_fields: &ArrayRef2<f64>,
        values: &mut ArrayRef2<f64>,
    ) {
        for (place, mut values) in values.outer_iter_mut().enumerate() {
            let [by_output, by_exposure] = self.answer_slopes(forward, place, target);
            let fields = continuous_fields(&self.model.description.schema);
            for (value, (field, _, number)) in values.iter_mut().zip(fields) {
                let cell = self.cells[field].key(forward.rows.get(place));
                // Adding 0 turns -0 into 0.
                *value = match by_output * d_fields[[place, field]] + 0.0 {
                    _ if cell.is_nan() || number.is_marked(cell) => f64::NAN,
                    _ if number.is_exposure => by_exposure,
                    slope if slope.is_nan() => f64::INFINITY,
                    slope => slope,
                };
            }
        }
    }

    /// The derivatives of an answer by its output and by the exposure, where
    /// `answer = cut off(decode(output) exposure)`. They are kept out of the networks, as a target's
    /// unit may be beyond `f32`.
    fn answer_slopes<F>(&self, forward: &Forward<F>, place: usize, target: usize) -> [f64; 2] {
        let schema = &self.model.description.schema;
        let exposure = schema.exposure().map_or(1.0, |(field, number)| {
            let cell = self.cells[field].key(forward.rows.get(place));
            if cell.is_nan() { number.fill } else { cell }
        });
        let (output, target) = (forward.outputs[[place, target]], &schema.targets[target]);
        let rate = target.decoding.decode(output);
        // An exposure of 0 puts the answer on the cut-off, and the rate's sign says which way it goes.
        let uncut = rate * if exposure == 0.0 { f64::MIN_POSITIVE } else { exposure };
        match target.domain.nearest(uncut) == uncut {
            true => [target.decoding.slope(output) * exposure, rate],
            false => [0.0; 2],
        }
    }

    /// The derivative by the sums of the output of a `target`, or of the probability of each row's
    /// class: rows x outputs.
    fn back_to_sums<F>(
        &self,
        Forward { rows, sums, outputs, .. }: &Forward<F>,
        target: usize,
        classes: Option<&[usize]>,
    ) -> Array2<f64> {
        let description = &self.model.description;
        let [mut d_outputs, mut d_sums] = [(); 2].map(|()| Array2::zeros(sums.dim()));
        for (row, mut d_outputs) in rows.iter().zip(d_outputs.outer_iter_mut()) {
            match (classes, description.schema.labels(), d_outputs.len()) {
                (None, ..) => d_outputs[target] = 1.0,
                // A lone class is certain.
                (_, Some([_]), _) => {}
                // A lone output is the probability of the second class.
                (Some(classes), _, 1) => d_outputs[0] = if classes[row] == 1 { 1.0 } else { -1.0 },
                (Some(classes), ..) => d_outputs[classes[row]] = 1.0,
            }
        }
        description.activation.backward(sums, outputs, &d_outputs, &mut d_sums);
        d_sums
    }

    /// Through each member's weight, link and layers: rows x features.
    fn back_to_features<F: Float>(
        &self,
        networks: &[Network<F>],
        Forward { features, .. }: &Forward<F>,
        d_sums: &ArrayRef2<f64>,
        trace: &mut Trace<F>,
    ) -> Array2<f64> {
        let blend = self.model.blend();
        let mut d_features = features.mapv(|_| 0.0);
        let mut of_member = features.clone();
        for ((network, weight), link) in networks.iter().zip(blend.weights).zip(blend.links) {
            let d_output = |place, output: usize, z: F| {
                // Classes have many outputs and one target, but no links.
                let unit =
                    blend.schema.targets.get(output).map_or(1.0, |it| it.decoding.scale().unit);
                F::of(d_sums[[place, output]] * weight * link.slope(z.as_f64(), unit))
            };
            let read = s![.., ..network.inputs()];
            let mut d_inputs = of_member.slice_mut(read);
            network
                .input_gradients(&features.slice(read), d_output, trace, &mut d_inputs)
                .expect("members fit the columns");
            d_features.slice_mut(read).zip_mut_with(&d_inputs, |sum, d| *sum += d.as_f64());
        }
        d_features
    }

    /// Through each feature's formula and signal: rows x fields.
    fn back_to_fields<F>(
        &self,
        Forward { rows, signals, .. }: &Forward<F>,
        d_features: &ArrayRef2<f64>,
    ) -> Array2<f64> {
        let values = signal_values::<f64>(signals, rows);
        let slopes = signals.iter().flat_map(|signal| rows.iter().map(|row| signal.slope(row)));
        let slopes = Vec::from_iter(slopes);
        let mut d_fields = Array2::zeros((TILE_ROWS, self.cells.len()));
        let features = &self.model.description.schema.features().all;
        for (feature, d_feature) in features.iter().zip(d_features.columns()) {
            let formula_slope = feature.formula.slope(signals[feature.signal]);
            for (place, d_field) in d_fields.column_mut(feature.input).iter_mut().enumerate() {
                let at = feature.signal * TILE_ROWS + place;
                *d_field += d_feature[place] * formula_slope(values[at]) * slopes[at];
            }
        }
        d_fields
    }
}
