//! Labels are text, and a table keeps the text of every cell.

use nn_data::{Format, Kind, Labels, Options, Reader, Table, label, label_value};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::cells::{column, table};
use crate::{read, shown};

#[test]
fn labels_keep_their_spelling_and_sort_by_value() {
    let cells = [
        "10", "Nan", "250.00", "250", "", "(1)", "-1", "AaBb", "aabb", "aabb", "NA", "NaN", "#N/A",
    ];
    let labels = table(&cells).labels(0);
    assert_eq!(labels.names.join(" "), "(1) -1 10 250 250.00 AaBb NA Nan aabb");
    for (row, cell) in cells.iter().enumerate() {
        assert_eq!(labels.get(row), label(cell).as_deref(), "{cell}");
    }
    assert_eq!(labels.lookalikes(), Some(["AaBb", "aabb"]));
    assert_eq!(table(&["10 mg", "5 mg", "NA"]).labels(0).names, ["5 mg", "10 mg"]);
    assert_eq!(table(&["--", "-", "+", "None"]).labels(0).names.len(), 4);
    assert_eq!(table(&["1", "NA", "0"]).labels(0).codes, [1, Labels::BLANK, 0]);
}

#[test]
fn only_a_column_of_plain_whole_numbers_is_merged() {
    let names = |cells: &[&str]| table(cells).labels(0).names.join(" ");
    assert_eq!(names(&["1", "1.0", "+1", "-0", "0", "-2.00"]), "-2 0 1");
    for other in ["01", "1e0", "1.5", "1.000"] {
        assert_eq!(table(&["1", "1.0", other]).labels(0).names.len(), 3, "{other}");
    }
    assert_eq!(table(&["1", "1.0"]).labels_as_typed(0).names, ["1", "1.0"]);
}

#[test]
fn spellings_of_one_value_can_be_matched() {
    assert_eq!(
        ["250", "250.00", "0250", "2.5e2"].map(label_value),
        [(); 4].map(|_| Some("250".into()))
    );
    assert_ne!(label_value("9007199254740993"), label_value("9007199254740992"));
    assert_eq!(label_value("cat"), None);
}

#[test]
fn whole_numbers_whose_values_would_collide_are_categories() {
    let ids = ["1234567890123456701", "1234567890123456702"];
    for cells in [["0117", "117"], ["007", "07"], ["00", "0"], ids] {
        let table = table(&cells);
        assert_eq!((table.kind(0), table.labels(0).names.len()), (Kind::Category, 2), "{cells:?}");
    }
    assert_eq!(shown(&table(&["01", "09", "10", "00"]), 0).unwrap(), "[1.0, 9.0, 10.0, 0.0]");
}

/// A number in one of thousands of spellings, or a text that is nearly one.
fn random_cell(rng: &mut StdRng) -> String {
    let mut digits = |most: usize| {
        let count = rng.random_range(0..=most);
        String::from_iter((0..count).map(|_| *b"0001234567899".choose(rng).unwrap() as char))
    };
    let (whole, decimals, exponent, long) = (digits(7), digits(8), digits(3), digits(25));
    let number = match rng.random_range(0..9) {
        0 => whole,
        1 => long,
        2 => format!("{whole},{decimals}"),
        3 => format!("{whole},{:03}.{:02}", rng.random_range(0..1000), rng.random_range(0..100)),
        4 => format!("{whole}.{decimals}{}{exponent}", ["e", "E-", "D+"].choose(rng).unwrap()),
        5 => return format!("{:.*}", rng.random_range(0..22), rng.random_range(-1e3..1e3)),
        _ => format!("{whole}.{decimals}"),
    };
    let forms =
        ["#", "#", "#", "-#", "-#", "+#", "(#)", "$#", "# €", "#%", "−#", "#-", "# kg", "EUR #"];
    forms.choose(rng).unwrap().replace('#', &number).trim().into()
}

#[test]
fn every_cell_comes_back_as_it_was_typed() {
    let rng = &mut StdRng::seed_from_u64(0);
    // The columns have too many spellings for their codes, a few, and one until late in the file.
    let few = Vec::from_iter((0..12).map(|_| random_cell(rng)));
    let rows = Vec::from_iter((0..40_000).map(|row| {
        let late = if row < 30_000 { format!("{row}.50") } else { random_cell(rng) };
        [random_cell(rng), few.choose(rng).unwrap().clone(), late]
    }));
    let file =
        rows.iter().fold("a;b;c\n1;2;3\n".to_string(), |file, row| file + &row.join(";") + "\n");
    let check = |table: &Table, first: usize, rows: &[[String; 3]]| {
        assert_eq!(table.rows(), first + rows.len());
        for (row, cells) in (first..).zip(rows) {
            assert_eq!([0, 1, 2].map(|column| table.text(row, column)), *cells);
        }
    };
    check(&Table::from_rows("rows", ["a", "b", "c"], &rows).unwrap(), 0, &rows);
    for threads in 1..=3 {
        let options = Options { threads, ..Options::default() };
        check(&read(&file, &options).unwrap(), 1, &rows);
        let reader = Reader::new(file.as_bytes(), "data", &options).unwrap();
        let mut stream = reader.stream(&[0, 1, 2], &[]);
        stream.next_block(1).unwrap();
        for block in rows.chunks([77, 9000, 25_000][threads - 1]) {
            check(stream.next_block(block.len()).unwrap().unwrap(), 0, block);
        }
    }
}

#[test]
fn a_number_has_one_value_whether_or_not_its_spelling_has_a_code() {
    let rng = &mut StdRng::seed_from_u64(1);
    let cells =
        std::iter::repeat_with(|| random_cell(rng)).filter(|it| !it.contains(['€', 'R', '%', 'k']));
    let file = cells.take(5000).fold("a;b\n1;2\n".to_string(), |file, cell| file + &cell + ";0\n");
    let options = Options { decimal: Some(nn_data::Mark::Point), ..Format::Csv.into() };
    let [coded, verbatim] = [&[][..], &[0]].map(|verbatim| {
        let mut stream =
            Reader::new(file.as_bytes(), "data", &options).unwrap().stream(&[0], verbatim);
        let block = stream.next_block(9999).unwrap().unwrap();
        block.values(0, &Kind::Number.into()).unwrap().values.to_vec()
    });
    for ((coded, verbatim), line) in coded.iter().zip(verbatim).zip(file.lines().skip(1)) {
        assert_eq!(format!("{coded:?}"), format!("{verbatim:?}"), "{line}");
    }
}

/// A column of numbers as one program would write them, and whether an `f64` keeps all their digits.
fn printed(rng: &mut StdRng) -> (Vec<String>, bool) {
    let (decimals, width) = (rng.random_range(0..26), rng.random_range(1..4));
    let (letter, mark) = (["e", "E"].choose(rng).unwrap(), [".", ".", ","].choose(rng).unwrap());
    let (plus, exponent_plus) =
        (["", "", "+"].choose(rng).unwrap(), ["", "+"].choose(rng).unwrap());
    let (form, reach) = (rng.random_range(0..4), *[3, 30, 305].choose(rng).unwrap());
    let cell = |_| {
        let power = rng.random_range(-reach..=if form < 2 { reach } else { 0 });
        let digits = *[0.0, 1.0, 5.0].get(rng.random_range(0..30)).unwrap_or(&rng.random());
        let size = digits * 10_f64.powi(if form == 0 { power } else { power % 5 });
        let scientific = format!("{size:.decimals$e}");
        let (digits, exponent) = scientific.split_once('e').unwrap();
        let exponent = if form == 0 { exponent.parse().unwrap() } else { power };
        let sign = if exponent < 0 { "-" } else { exponent_plus };
        let exponent = format!("{letter}{sign}{:0width$}", exponent.abs());
        let text = match form {
            0 => format!("{digits}{exponent}"),
            1 => format!("{size:.decimals$}{exponent}"),
            2 => format!("{size:.decimals$}"),
            _ => format!("{:0length$.decimals$}", 1e3 * size, length = decimals + 5),
        };
        format!("{}{}", if rng.random() { "-" } else { plus }, text.replace('.', mark))
    };
    ((0..300).map(cell).collect(), decimals <= 10)
}

#[test]
fn printed_numbers_keep_their_values_and_their_text() {
    let rng = &mut StdRng::seed_from_u64(2);
    for _ in 0..1000 {
        let (cells, are_short) = printed(rng);
        let mark = cells[0].contains(',').then_some(nn_data::Mark::Comma);
        let options =
            Options { decimal: mark.or(Some(nn_data::Mark::Point)), ..Options::default() };
        let file = column(&Vec::from_iter(cells.iter().map(String::as_str)));
        let table = read(&file, options).unwrap();
        let values = table.values(0, &Kind::Number.into()).unwrap().values;
        let bits = |text: &str| text.replace(',', ".").parse::<f64>().unwrap().to_bits();
        for (row, cell) in cells.iter().enumerate() {
            let text = table.text(row, 0);
            assert_eq!([values[row].to_bits(), bits(&text)], [bits(cell); 2], "{cell} {text}");
            assert!(text == *cell || !are_short, "{cell} {text}");
        }
    }
    for cell in
        ["0.99999999999999999999999", "0.00000010000000000000000000000", "9.999999999999999547e-08"]
    {
        assert_eq!(table(&[cell]).text(0, 0), cell);
    }
}

#[test]
fn aligned_cells_lose_only_their_spaces() {
    let cells = ["1.50", "-2.5e-03", "NA", "a b", "", "007", "+3.0E+10", "1.0e+00", "2.0e+00"];
    let file = cells.iter().fold("a,b\n".to_string(), |file, cell| format!("{file}0,{cell:^12}\n"));
    let table = read(&file, Options::default()).unwrap();
    assert_eq!(Vec::from_iter((0..cells.len()).map(|row| table.text(row, 1))), cells);
}

#[test]
fn many_different_texts_are_labels_unless_values_outnumber_them() {
    let kind = |ids: usize, values: usize, value: fn(usize) -> String| {
        let cells = (0..ids).map(|id| format!("user_{id}")).chain((0..values).map(value));
        Table::from_rows("rows", ["a"], cells.map(|cell| [cell])).unwrap().kind(0)
    };
    assert_eq!(kind(12_000, 20_000, |it| format!("{it} kg")), Kind::Category);
    assert_eq!(kind(12_000, 30_000, |it| format!("{it} kg")), Kind::Number);
    assert_eq!(kind(12_000, 30_000, |it| it.to_string()), Kind::Number);
    assert_eq!(kind(12_000, 240_000, |_| "1".into()), Kind::Number);
}
