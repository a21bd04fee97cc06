//! Cells as spreadsheets write them. A program reads each as `nn predict` does, or refuses it.

use std::process::Command;

use nn_core::rand::prelude::*;
use nn_data::Kind;
use nn_model::{Precision, Settings};

use crate::cases::{CASES, case, csv, find, noise, plain};
use crate::{Case, run};

/// A column's name, its cells in training, and other cells that a program must read. `§` stands
/// for a number that differs from row to row.
type Column = (&'static str, &'static str, &'static str);

const AMERICAN: [Column; 10] = [
    ("price", "$1,200|$950.50|($30)|$2,400,000", "-$5|$-5|$ 7|1,200|1200|($1,200.50)|12$"),
    ("share", "12%|0.5%|-3%", "12 %|(5%)|0|１２％|−4%"),
    ("mass", "12 kg|3.5kg|70 kg|1 kg", "12|-1.5e1 kg|12\u{a0}kg|1 200 kg"),
    ("plain", "1.5|2.125|-3", "1.234|.5|5.|+1e-1|1'000|1,234.5|2,5|#DIV/0!"),
    ("truth", "WAHR|FALSCH", "vrai|Falso|1|0.0|yes"),
    ("clock", "8:15 AM|12:05 PM|12:30 AM", "9:05:30.25pm|7:00 p.m.|36:00|23:00Z"),
    ("compact", "20240325|20231101|20240229", "20240325.0|2024-03-25|20240325 10:30|25.03.2024"),
    ("stamp", "3/14/2024 9:05 PM|12/1/2023 11:00 AM", "3/4/24, 1:02:03 AM|Mar 3, 2024 10:00 UTC"),
    ("zoned", "2024-03-14T09:05:00+02:00|2023-01-02T00:00:00Z", "2024-03-14 09:05:00.5 -0330"),
    ("place", "Île Été|第１工場|new york|a|", "ÎLE été|第1工場|Ｎｅｗ\u{a0}York\u{a0}|NA|other"),
];
const GERMAN: [Column; 5] = [
    ("Preis", "1.200,50 €|950 €|12.000 €", "1.200 €|1.200|0,5€|1.234.567 €"),
    ("Wert", "2,5|1,125|-0,75", "1,234|1 200,5|2.5|1,5e1"),
    ("Dauer", "3 days|1 day|14 days|2,5 days", "2 day|7"),
    ("Tag", "25.03.2024|01.11.2023", "3.4.2024|03.04.24|03/04/2024 18:00:05,5"),
    ("Jahr", "24-03-15|99-11-30|24-01-02|24-02-29", "24/03/15|2024-03|15 Sept 2024"),
];
const WORDS: [Column; 4] = [
    ("seat", "§W|§A|§M", "5w|12 A|8|6Z|-2W|4+|10-20|１４Ｗ"),
    ("lead", "<2|§.5|§.25|>10|§|<0.5|§|trace", "< 2|<=1e-1|≥7|1.5e1|TRACE|none found|NA|#N/A"),
    ("mileage", "§.7 km/l|§ km/kg|§,200.5 km/l", "20km/l|.5 mpg|2,5 KM/L|7°C"),
    ("rent", "$§/mo|$§0/yr|€§/mo|€§0/yr", "-$5/mo|$ 7/yr|$3|12 €/mo|<$9/mo"),
];
const FILES: [(&str, char, &[Column]); 4] = [
    ("American", ',', &AMERICAN),
    ("German", ';', &GERMAN),
    ("amounts", ',', &WORDS),
    ("tabs", '\t', &AMERICAN),
];

fn line<'a>(cells: impl Iterator<Item = &'a str>, separator: char) -> String {
    let quoted = |it: &str| if it.contains(separator) { format!("\"{it}\"") } else { it.into() };
    Vec::from_iter(cells.map(quoted)).join(&separator.to_string())
}

fn training_row(columns: &[Column], row: usize) -> impl Iterator<Item = &'static str> {
    let cell = move |(place, it): (usize, &Column)| {
        it.1.split('|').cycle().nth(row + row / (place + 2)).unwrap()
    };
    columns.iter().enumerate().map(cell)
}

pub fn cases() -> [Case; 4] {
    FILES.map(|(about, separator, columns)| {
        let header = line(columns.iter().map(|it| it.0), separator);
        let row = |i| line(training_row(columns, i), separator).replace('§', &(i + 1).to_string());
        let y = |i| (1e5 * noise(i, 0)) as i32;
        let data =
            csv(&format!("{header}{separator}y"), 60, |i| format!("{}{separator}{}", row(i), y(i)));
        let settings = Settings { precision: Some(Precision::F64), ..plain(&["y"], &[4]) };
        let case = case(about, &data, &settings, csv(&header, 20, row));
        for input in &case.model.description().schema.inputs {
            assert_eq!(input.kind() == Some(Kind::Category), input.name == "place", "{input:?}");
            assert_eq!(input.fields().count(), 1 + usize::from(about == "amounts"), "{input:?}");
        }
        case
    })
}

/// `cell` with a character put in, taken out or replaced.
fn mistyped(cell: &str, rng: &mut StdRng) -> String {
    let (mut all, keys) =
        (Vec::from_iter(cell.chars()), Vec::from_iter("0129.,-+ /:%$()eTZ#！".chars()));
    let at = rng.random_range(0..=all.len());
    let taken = at..all.len().min(at + rng.random_range(0..2));
    all.splice(taken, keys.choose(rng).copied().filter(|_| rng.random_bool(0.75)));
    all.into_iter().collect()
}

/// `program` gives the command for a case.
pub fn assert_cells_agree_or_are_refused(program: impl Fn(usize) -> Command) {
    let mut rng = StdRng::seed_from_u64(0);
    for (about, separator, columns) in &FILES[..3] {
        let (index, header) = (find(about), line(columns.iter().map(|it| it.0), *separator));
        for (place, (name, trained, others)) in columns.iter().enumerate() {
            let trained = trained.replace('§', "14");
            let good = Vec::from_iter(trained.split('|').chain(others.split('|')));
            let bad = good.iter().cycle().take(60).map(|cell| mistyped(cell, &mut rng));
            for (number, cell) in good.iter().map(|&it| it.into()).chain(bad).enumerate() {
                // The other cells are blank, so that they say nothing of the notation.
                let cells = (0..columns.len()).map(|it| if it == place { &*cell } else { "" });
                let row = line(cells, *separator) + "\n";
                let output = run(&mut program(index), &row);
                let message = String::from_utf8_lossy(&output.stderr);
                if output.status.success() {
                    let (about, rows) =
                        (format!("{about} {name}: {cell}"), format!("{header}\n{row}"));
                    let Case { model, deviations, .. } = &CASES[index];
                    let (model, deviations) = (model.clone(), deviations.clone());
                    let case = Case {
                        about,
                        model,
                        precision: None,
                        rows,
                        deviations,
                        is_relative: false,
                    };
                    case.assert_agrees(&String::from_utf8_lossy(&output.stdout));
                } else {
                    assert!(number >= good.len(), "{cell} was refused: {message}");
                    assert!(message.contains(&format!("column {name}:")), "{cell}: {message}");
                }
            }
        }
    }
}
