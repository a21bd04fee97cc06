//! Numbers with a unit after them.

use nn_data::{Format, Kind, Reading, Table};

use crate::cells::{column, reading, table};
use crate::{assert_refused, contents, csv, shown, streamed};

/// The cells under a kept reading, which a table and a stream must agree on.
fn read_as(cells: &[&str], reading: &Reading) -> String {
    let whole = table(cells).values(0, reading).map(|read| format!("{:?}", read.values));
    let [whole, streamed] = [whole, streamed(&column(cells), Format::Csv, reading)]
        .map(|read| read.unwrap_or_else(|error| error.to_string()));
    assert_eq!(whole, streamed);
    whole
}

/// The word beside each number of the first column.
fn words(table: &Table) -> Vec<String> {
    let words = table.words(0);
    Vec::from_iter((0..table.rows()).map(|row| words.get(row).unwrap_or("").into()))
}

#[test]
fn a_column_in_one_unit_holds_its_numbers() {
    for cells in [
        ["12 kg", "-3.5kg", "1,200.5 KG", "NA"],
        ["12 °C", "−3.5°C", "1200.5 ℃", ""],
        ["12 ºC", "-3.5° C", "1200.5 °c", ""],
        ["12km/h", "-3,5 km/h", "1.200,5 km/h", "?"],
        ["1.2e1 m²", "-3.5 m2", "1200.5㎡", ""],
        ["12 lbs", "-3.5 lb.", "1200.5", ""],
        ["12 boxes", "-3.5 box", "1200.5 Boxes", ""],
        ["12 A", "-3.5 A", "1200.5 A", ""],
        ["12 sq ft", "-3.5 sqft", "1200.5 sq ft", ""],
        ["12歳", "-3.5歳", "1200.5歳", ""],
    ] {
        assert_eq!(shown(&table(&cells), 0).unwrap(), "[12.0, -3.5, 1200.5, NaN]", "{cells:?}");
        assert_eq!(table(&cells[..3]).numbers(0).unwrap()[0], 12.0);
    }
}

#[test]
fn marks_are_settled_as_they_are_without_a_unit() {
    for file in ["a;b\n1.234 kg;1\n1.500;1\n2,5 kg;1\n", "a;b\n1,234;2,5 kg\n"] {
        let clean = contents(&csv(&file.replace(" kg", ""))).unwrap();
        assert_eq!(contents(&csv(file)).unwrap(), clean);
    }
    assert_refused(column(&["1,234 kg", "5 kg"]), Format::Csv, "`decimal: point`");
}

#[test]
fn names_that_start_with_a_number_stay_categories() {
    for cells in [
        &["1st", "2nd", "3rd"][..],
        &["4th", "5th"],
        &["3A", "4B"],
        &["3A", "4A"],
        &["2D", "3D"],
        &["4K", "8K"],
        &["4G", "5G"],
        &["5k", "12k"],
        &["5 k", "12 k"],
        &["5 million", "12 million"],
        &["720p", "1080p"],
        &["12 pm", "1 pm"],
        &["3 May", "4 May"],
        &["1 low", "2 medium", "3 high"],
        &["12 Main St", "14 Main St"],
        &["512 GB", "1 TB"].repeat(3),
    ] {
        assert_eq!(table(cells).kind(0), Kind::Category, "{cells:?}");
    }
}

#[test]
fn a_unit_that_is_the_exception_is_a_stray() {
    for stray in ["6 months", "12a"] {
        assert_eq!(shown(&table(&["30", stray, "4", "2"]), 0).unwrap(), "[30.0, NaN, 4.0, 2.0]");
    }
    assert_eq!(shown(&table(&["3 g", "12a", "4 g", "2 g"]), 0).unwrap(), "[3.0, NaN, 4.0, 2.0]");
}

#[test]
fn units_that_differ_are_kept_as_words() {
    for (one, other) in [
        ("kg", "g"),
        ("mW", "MW"),
        ("Gb", "GB"),
        ("mJ/kg", "MJ/kg"),
        ("Mb/s", "MB/s"),
        ("m", "ms"),
        ("°C", "°F"),
    ] {
        let table = table(&[&format!("12 {one}"), &format!("500 {other}")]);
        assert_eq!(contents(&table).unwrap()[0], "a NumberAndWord [12.0, 500.0]");
        assert_eq!(words(&table), [one, other]);
        let error = table.numbers(0).unwrap_err().to_string();
        assert!(
            error.contains(&format!("line 3, column `a`: this amount is in `{other}`")),
            "{error}"
        );
    }
}

#[test]
fn a_number_beside_differing_words_keeps_both() {
    let clean = shown(&dressed(|_, x| x.to_string()), 0).unwrap();
    for (forms, expected) in [
        (&["#W", "#L"][..], &["W", "L"][..]),
        (&["# items", "# crates"], &["items", "crates"]),
        (&["# Main St", "# Elm", "# Oak Ave"], &["Main St", "Elm", "Oak Ave"]),
        (&["$#", "£#"], &["$", "£"]),
        (&["<#", "#", "> #", "#"], &["<", "", ">", ""]),
        (&["# kg", "#", "#"], &["kg", "", ""]),
        (&["# months", "#", "#", "#", "#", "#", "#"], &["months", "", ""]),
    ] {
        let table = dressed(|row, x| forms[row % forms.len()].replace('#', &x.to_string()));
        assert_eq!(table.kind(0), Kind::NumberAndWord, "{forms:?}");
        assert_eq!(shown(&table, 0).unwrap(), clean);
        assert_eq!(words(&table)[..expected.len()], *expected);
    }
    assert_eq!(table(&["$5", "£5"]).kind(0), Kind::NumberAndWord);
    assert_eq!(table(&["<2", "3.5", "4", "2.5"]).kind(0), Kind::NumberAndWord);
}

#[test]
fn several_kinds_of_gap_stay_apart() {
    let with = |gaps: [&str; 2]| {
        dressed(|row, x| gaps.get(row % 9).map_or(x.to_string(), |&it| it.into()))
    };
    for gaps in [["unknown", ""], ["unknown", "refused"], ["T", ""]] {
        let table = with(gaps);
        assert_eq!(table.kind(0), Kind::NumberAndWord);
        assert_eq!(words(&table)[..3], [gaps[0], gaps[1], ""]);
        let read = table.values(0, table.reading(0)).unwrap();
        assert_eq!((read.missing, read.strays()), (14, None));
    }
    assert_eq!([["NA", ""], ["unknown"; 2]].map(|gaps| with(gaps).kind(0)), [Kind::Number; 2]);
}

#[test]
fn a_kept_reading_takes_its_own_unit_or_none() {
    let [kilos, dollars, bare] = &["2.5 kg", "$2.5", "2.5"].map(|cell| reading(&[cell]));
    for (reading, cells, expected) in [
        (kilos, &["1", "2", "3Kg"][..], "[1.0, 2.0, 3.0]"),
        (kilos, &["1", "500 g"], "line 3, column `a`: this amount is in `g` where `kg` is"),
        (kilos, &["1 kg", "500 g"], "in `g` where `kg` is"),
        (dollars, &["$1", "2"], "[1.0, 2.0]"),
        (dollars, &["£1"], "in `£` where `$` is expected"),
        (bare, &["$1"], "[1.0]"),
        (bare, &["500 g", "600 g"], "`500 g` has a unit where bare numbers are expected"),
        (bare, &["1", "500 g"], "[1.0, NaN]"),
    ] {
        let found = read_as(cells, reading);
        assert!(found.contains(expected), "{found}");
    }
}

/// Sixty different numbers with one decimal, each dressed according to its row.
fn dressed(dress: impl Fn(usize, f64) -> String) -> Table {
    let cells =
        Vec::from_iter((0..60).map(|row| dress(row, (row * 37 % 61 * 7 + 50) as f64 / 10.0)));
    table(&Vec::from_iter(cells.iter().map(String::as_str)))
}

#[test]
fn text_that_many_numbers_share_is_their_unit() {
    let clean = shown(&dressed(|_, x| x.to_string()), 0).unwrap();
    let like = |form: &str| dressed(|_, x| form.replace('#', &x.to_string()));
    for (form, unit) in [
        ("$#/mo", "$/mo"),
        ("# €/m²", "€/m²"),
        ("USD # per day", "USD per day"),
        ("# fl oz", "fl oz"),
        ("# L/100km", "L/100km"),
        ("# years old", "years old"),
        ("#x", "x"),
    ] {
        let table = like(form);
        assert_eq!(shown(&table, 0).unwrap(), clean, "{form}");
        assert_eq!(table.reading(0).unit.unwrap().as_str(), unit);
        let cells = [&*form.replace('#', "1"), "2", &format!("3 {unit}")];
        assert_eq!(read_as(&cells, table.reading(0)), "[1.0, 2.0, 3.0]", "{form}");
    }
    assert_eq!(read_as(&["1 year old"], like("# years old").reading(0)), "[1.0]");
    for other in ["£5/mo", "$5/yr"] {
        assert!(read_as(&[other], like("$#/mo").reading(0)).contains("where `$/mo` is expected"));
    }
    for form in ["A-#", "Store #", "#B", "#-A", "#/AB", "#.jpg", "$# million", "#.5k", "#th floor"]
    {
        let codes = dressed(|row, _| form.replace('#', &(1000 + row).to_string()));
        assert_eq!(codes.kind(0), Kind::Category, "{form}");
    }
}

#[test]
fn percentages_and_bare_numbers_do_not_mix() {
    let expected = "line 4, column `a`: `27.9%` on line 4 has a percent sign and `59.1` on line 3";
    assert!(read_as(&["0", "59.1", "27.9%"], &Kind::Number.into()).contains(expected));
    assert_refused(column(&["5%", "6%", "7"]), Format::Csv, "`5%` on line 2 has a percent sign");
    assert_eq!(shown(&table(&["0", "5%", "0.0"]), 0).unwrap(), "[0.0, 0.05, 0.0]");
}

#[test]
fn a_percent_sign_may_come_or_go_only_where_one_scale_fits() {
    let (lacks, has) = ("has no percent sign where", "has a percent sign where");
    for (trained, cell, expected) in [
        (["5%", "90%"], "20", lacks),
        (["50%", "90%"], "20", lacks),
        (["0.1%", "90%"], "0.2", lacks),
        (["5%", "90%"], "0.2", "[0.2]"),
        (["5%", "90%"], "0", "[0.0]"),
        (["5", "90"], "20%", has),
        (["0.1", "0.9"], "0.5%", has),
        (["0.1 kg", "0.9 kg"], "20%", has),
        (["0.05", "0.9"], "20%", "[0.2]"),
    ] {
        let found = read_as(&[cell], table(&trained).reading(0));
        assert!(found.contains(expected), "{trained:?} {cell}: {found}");
    }
}

#[test]
fn a_row_cut_off_after_an_amount_is_no_footnote() {
    assert_refused("a,b\n1 kg,2\n3 kg\n", Format::Csv, "line 3: this row has 1 cell");
}
