//! Scaling and encoding, against plain loops.

use ndarray::Array2;
use nn_data::{Format, Reader, Samples, Table};
use nn_model::{Encoding, Members, Model, Precision, Settings};

#[test]
fn a_table_of_several_tiles_is_standardised_as_plain_loops_do() {
    let (rows, columns) = (8300, 19);
    let cell =
        |(row, column): (usize, usize)| (row * (column + 3) % 101 * (column + 1)) as f64 + 1e6;
    let inputs = Array2::from_shape_fn((rows, columns), cell);
    let targets = Array2::from_shape_fn((rows, 1), |(row, _)| (row % 97) as f64);
    let mut file = Vec::new();
    Samples { inputs: inputs.clone(), targets }.write_csv(&mut file).unwrap();
    let table = Table::read(Reader::new(&file[..], "data", Format::Csv).unwrap()).unwrap();
    let (hidden, precision) = (Some(Vec::new()), Some(Precision::F64));
    let settings = Settings { hidden, precision, epochs: Some(1), ..Settings::new(["y"]) };
    let model = Model::train(&table, &settings).unwrap();

    let (Members::F64(networks), Encoding::Number(target)) =
        (model.members(), &model.description().targets[0].encoding)
    else {
        panic!("{model:?}")
    };
    let layer = networks[0].layer(0);
    let mut sums = vec![layer.bias[0]; rows];
    for (column, weight) in inputs.columns().into_iter().zip(layer.weights) {
        let mean = column.sum() / rows as f64;
        let deviation = (column.mapv(|x| (x - mean).powi(2)).sum() / rows as f64).sqrt();
        sums.iter_mut().zip(column).for_each(|(sum, x)| *sum += weight * (x - mean) / deviation);
    }
    for (predicted, sum) in model.predict(&table).unwrap().into_iter().zip(sums) {
        // A mean near 1e6 is rounded to 1e-10.
        assert!((predicted - (sum * target.unit + target.offset)).abs() < 1e-8);
    }
}
