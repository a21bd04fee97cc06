//! Generators, splits, writing and IDX.

use ndarray::{Array2, array};
use nn_data::{Format, Idx, Reader, Samples, Split, Table, generate};
use rand::prelude::*;

#[test]
fn generators_follow_their_definitions_and_seeds() {
    let intervals = generate::intervals(2000, 1);
    for (&t, targets) in intervals.inputs.iter().zip(intervals.targets.rows()) {
        let class = usize::from(t >= 0.0) + usize::from(t > 0.5);
        assert_eq!((targets[class], targets.sum(), (t * 100.0).round() / 100.0), (1.0, -1.0, t));
    }
    let cubic = generate::cubic(100);
    assert_eq!([0, 1, 99].map(|row| cubic.targets[[row, 0]]), [0.1, 0.105, 0.595]);
    approx::assert_relative_eq!(cubic.inputs[[0, 0]], 1.201);
    assert_eq!(generate::cubic(2), cubic.select(&[0, 99]));
    assert_eq!(generate::xor(4, 1).targets, array![[0.0], [1.0], [1.0], [0.0]]);
    for generator in [generate::intervals, generate::xor, generate::spirals] {
        assert_eq!(generator(20, 1), generator(20, 1));
        assert_ne!(generator(20, 1), generator(20, 2));
        assert_eq!(generator(0, 1).rows(), 0);
    }
}

#[test]
fn the_text_format_keeps_every_bit() {
    let inputs = array![[-0.0, 1e-300], [1.5777777777770001, f64::MAX], [5e-324, 1.234]];
    let mut samples = Samples { inputs, targets: array![[0.05], [-1.0], [0.1 + 0.2]] };
    let mut file = Vec::new();
    samples.write_text(&mut file).unwrap();
    assert!(file.starts_with(b"-0 1e-300 0.05\n"));
    let reader = Reader::new(&file[..], "data", Format::Text { inputs: 2, outputs: None }).unwrap();
    let read = Samples::from_table(&Table::read(reader).unwrap(), 2).unwrap();
    assert_eq!(read.inputs.mapv(f64::to_bits), samples.inputs.mapv(f64::to_bits));
    assert_eq!(read.targets, samples.targets);
    samples.targets[[1, 0]] = f64::NAN;
    assert!(samples.write_text(Vec::new()).unwrap_err().to_string().contains("row 2"));
}

#[test]
fn any_samples_come_back_from_each_text_format() {
    let rng = &mut StdRng::seed_from_u64(0);
    for _ in 0..300 {
        let [rows, inputs, outputs] = [30, 5, 4].map(|end| rng.random_range(1..end));
        // Whole numbers could be FANN's counts, and three decimals could be thousands.
        let kinds = rng.random_range(1..4);
        let mut draw = || match rng.random_range(0..kinds) {
            0 => f64::from(rng.random_range(0..5)),
            1 => f64::from(rng.random_range(-99_999..99_999)) / 1e3,
            _ => f64::from_bits(rng.random::<u64>() & !(1 << rng.random_range(52..63))),
        };
        let mut matrix = |columns| Array2::from_shape_simple_fn((rows, columns), &mut draw);
        let samples = Samples { inputs: matrix(inputs), targets: matrix(outputs) };
        let (mut text, mut csv) = (Vec::new(), Vec::new());
        samples.write_text(&mut text).and(samples.write_csv(&mut csv)).unwrap();
        let fann = [format!("{rows} {inputs} {outputs}\n").as_bytes(), &text].concat();
        for (file, format) in [
            (&text, Format::Text { inputs, outputs: None }),
            (&text, Format::Text { inputs, outputs: Some(outputs) }),
            (&csv, Format::Csv),
            (&fann, Format::Csv),
        ] {
            let table = Reader::new(&file[..], "data", format).and_then(Table::read).unwrap();
            let read = Samples::from_table(&table, inputs).unwrap();
            assert_eq!(read, samples, "{}", String::from_utf8_lossy(file));
        }
    }
}

#[test]
fn splits_partition_rows_and_keep_class_shares() {
    let classes = [vec![0; 80], vec![1; 20], vec![2]].concat();
    let split = Split::stratified(&classes, 0.25, 3);
    let held_out = |class| split.test.iter().filter(|&&row| classes[row] == class).count();
    assert_eq!([0, 1, 2].map(held_out), [20, 5, 0]);
    let mut all = [split.train, split.test].concat();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..101));
    assert_eq!(Split::random(50, 0.2, 1), Split::random(50, 0.2, 1));
    assert_ne!(Split::random(50, 0.2, 1), Split::random(50, 0.2, 2));
    assert_eq!(Split::ordered(4, 0.25), Split { train: vec![0, 1, 2], test: vec![3] });
    assert_eq!(Split::random(1, 0.9, 1).train, [0]);
}

#[test]
fn idx_reads_every_element_type_and_refuses_any_other_length() {
    for (code, element, expected) in [
        (0x08, &[254][..], 254.0),
        (0x09, &[254], -2.0),
        (0x0b, &[255, 254], -2.0),
        (0x0c, &[0, 1, 0, 0], 65536.0),
        (0x0d, &[0x3f, 0xc0, 0, 0], 1.5),
        (0x0e, &[0xc0, 4, 0, 0, 0, 0, 0, 0], -2.5),
    ] {
        let file = [&[0, 0, code, 2, 0, 0, 0, 1, 0, 0, 0, 2], element, element].concat();
        let idx = Idx::read(&file[..], "data").unwrap();
        assert_eq!(idx.to_matrix(|value| value), array![[expected, expected]]);
        assert!((0..file.len()).all(|cut| Idx::read(&file[..cut], "data").is_err()));
        assert!(Idx::read(&[file, vec![0]].concat()[..], "data").is_err());
    }
    let huge = [&[0, 0, 8, 3][..], &[255; 12]].concat();
    assert!(Idx::read(&huge[..], "data").unwrap_err().to_string().contains("over the limit"));
}
