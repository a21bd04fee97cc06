//! A model for each encoder that gives more than a number or a level, and the released models.

use std::fs;
use std::path::Path;

use nn_data::{Options, Reader, Table};
use nn_model::description::{Category, Decoding, Encoder, Number};
use nn_model::{Model, Precision, Settings};

use crate::Case;
use crate::cases::{case, case_of, csv, noise, plain};

pub fn cases() -> Vec<Case> {
    let mut all = vec![groups(), words(), stated_missing(), centuries()];
    all.extend([marks(Precision::F32), marks(Precision::F64), levels(1), levels(9)]);
    all.extend(released());
    all
}

fn encoder<'c>(case: &'c Case, name: &str) -> Encoder<'c> {
    let mut fields = case.model.description().schema.fields();
    fields.find(|it| it.name == name).unwrap_or_else(|| panic!("no field {name}")).encoder
}

fn number<'c>(case: &'c Case, name: &str) -> &'c Number {
    let Encoder::Number(number) = encoder(case, name) else { panic!("{name} is a category") };
    number
}

fn category<'c>(case: &'c Case, name: &str) -> &'c Category {
    let Encoder::Category(category) = encoder(case, name) else { panic!("{name} is a number") };
    category
}

fn names<'c>(case: &'c Case, name: &str) -> Vec<&'c str> {
    category(case, name).levels.iter().map(|level| &*level.name).collect()
}

/// The one of the `cells`, which bars set off, whose turn it is.
fn nth(cells: &str, turn: usize) -> &str {
    cells.split('|').cycle().nth(turn).unwrap()
}

/// Rows in which each column has each of its cells.
fn rows(header: &str, columns: &[&str]) -> String {
    let count = columns.iter().map(|it| it.split('|').count()).max().unwrap();
    csv(header, count, |i| Vec::from_iter(columns.iter().map(|it| nth(it, i))).join(","))
}

fn double() -> Settings {
    Settings { precision: Some(Precision::F64), ..plain(&["y"], &[4]) }
}

/// Codes that repeat, and lone values far out on either side.
fn marks(precision: Precision) -> Case {
    let data = csv("coded,slips,y", 120, |i| {
        let coded = [-999.9, 9999.0, f64::NAN].get(i % 11).copied().unwrap_or(noise(i, 0));
        let slips = [-4e3, 7e3].get(i).copied().unwrap_or(noise(3 * i, 1));
        format!("{coded},{slips},{}", noise(5 * i, 2))
    });
    let rows = rows(
        "coded,slips",
        &["-999.9|9999|0.5||-999.9001|-3|9999", "0.1|-4e3|7e3|1e30|-1e30||2|5000|-3000"],
    );
    let settings = Settings { precision: Some(precision), bins: Some(4), ..double() };
    let case = case(&format!("marks in {precision}"), &data, &settings, rows);
    assert_eq!(number(&case, "coded").marks.len(), 2);
    let ends = number(&case, "slips").marks.as_flattened();
    assert!(ends.contains(&f64::MIN) && ends.contains(&f64::MAX));
    case
}

/// Postcodes, of which `f32` holds the first kind but not the second, and names that look alike.
/// Many `repeats` of those make loops over tables.
fn levels(repeats: usize) -> Case {
    let header = Vec::from_iter((0..repeats).map(|k| format!("near{k},far{k},town{k}"))).join(",");
    let row = |i: usize, shift: f64| {
        let cells = |k: usize| {
            let (near, far) = (((i + k) % 12 * 10) as f64 + shift, 20_000_001 + 2 * ((i + k) % 12));
            let near = if i % 50 == 7 { String::new() } else { near.to_string() };
            format!("{near},{far},{}", nth("oslo|Oslo|Rome|rome|Bern", i / (k + 1)))
        };
        Vec::from_iter((0..repeats).map(cells)).join(",")
    };
    let data = csv(&format!("{header},y"), 240, |i| {
        format!("{},{}", row(i, 0.0), (i % 2) as f64 + 0.1 * noise(i, 0))
    });
    let (hidden, precision) = (Some(vec![5]), Some(Precision::F32));
    let settings = Settings { hidden, epochs: Some(4), precision, ..Settings::new(["y"]) };
    let rows = csv(&header, 30, |i| row(i, [0.0, 0.5, 1.0][i / 13]));
    let case = case(&format!("levels, {repeats} times"), &data, &settings, rows);
    assert_eq!(["near0", "far0"].map(|name| number(&case, name).levels.len()), [12, 12]);
    assert_eq!(category(&case, "town0").groups.len(), 2);
    case
}

/// Labels that only their exact spelling tells apart, and labels that elsewhere mean missing.
fn groups() -> Case {
    let data = csv("grade,code,region,y", 140, |i| {
        let grade = if i == 0 { "BB" } else { nth("a|A|bb|New York|new york|é|É", i) };
        let (code, region) = (nth("01|1|2|2.50|007|x", i), nth("NA|EU|None||Nan", i));
        format!("{grade},{code},{region},{}", noise(i, 0))
    });
    let rows = rows(
        "grade,code,region",
        &[
            "a|A|bb|BB|Bb|New York|new york|NEW YORK|é|É|E\u{301}|NA||other",
            "01|1|1.0|2|2.0|2.5|7|7.0|X|3|NA|",
            "NA|na|EU|eu|None|NONE||NaN|Nan|null|#N/A|n/a|Asia",
        ],
    );
    let case = case("groups", &data, &double(), rows);
    assert_eq!(names(&case, "grade"), ["A", "a", "bb", "New York", "new york", "É", "é"]);
    assert_eq!(category(&case, "grade").groups.len(), 3);
    assert_eq!(category(&case, "grade").levels[2].aliases, ["BB"]);
    assert_eq!(names(&case, "code"), ["007", "01", "1", "2", "2.50", "x"]);
    assert_eq!(names(&case, "region"), ["", "EU", "NA", "Nan", "None"]);
    case
}

/// Names for the column `grade` of [`groups`], with the places of their levels.
pub const GRADES: [(&str, usize); 6] =
    [("A", 1), ("a", 2), ("Bb", 3), ("new york", 5), ("NEW YORK", 0), ("é", 7)];

fn words() -> Case {
    let data = csv("seat,lead,mileage,y", 90, |i| {
        let seat = format!("{}{}", 1 + i % 29, nth("W|A|M", i));
        let lead = if i % 4 == 0 { "<2".into() } else { format!("{:.2}", 5.0 + noise(i, 1)) };
        let mileage = format!("{:.1} {}", 20.0 + noise(i, 2), nth("km/l|km/kg", i));
        format!("{seat},{lead},{mileage},{}", noise(i, 0))
    });
    let rows = rows(
        "seat,lead,mileage",
        &["14W|3A|7m|12Z|9||NA", "<2|4.5|< 3|>6|trace||n/a|≤2", "22.7 km/l|19km/kg|20 mpg|21"],
    );
    let case = case("words", &data, &plain(&["y"], &[4]), rows);
    assert_eq!(names(&case, "seat (word)"), ["A", "M", "W"]);
    assert_eq!(names(&case, "lead (word)"), ["", "<"]);
    assert_eq!(names(&case, "mileage (word)"), ["km/kg", "km/l"]);
    case
}

/// Spellings of missing that the reader was given. In `gappy` one lies within the range, in
/// `marked` within a mark; `full` had none, and as a date 0 is a day like any other.
fn stated_missing() -> Case {
    const HEADER: &str = "gappy,marked,full,day,wet,colour";
    let data = csv(&format!("{HEADER},y"), 120, |i| {
        let gappy = ["-999.9", "0", "unknown"].get(i % 9).map(|&it| it.into());
        let gappy = gappy.unwrap_or(noise(i, 0).to_string());
        let marked = [-500.0, -999.9].get(i).copied().unwrap_or(noise(2 * i, 1));
        let day = if i % 9 == 4 { "0".into() } else { format!("1970-01-{:02}", 1 + i % 28) };
        let (wet, colour) = (nth("yes|no|unknown", i), nth("red|blue|unknown|green", i));
        format!("{gappy},{marked},{},{day},{wet},{colour},{}", noise(3 * i, 2), 2.0 + noise(i, 3))
    });
    let rows = rows(
        HEADER,
        &[
            "-999.9|-999.90|0|0.0|Unknown|0.5|",
            "-999.9|-500|-700|0.2",
            "0.3|0|unknown|-999.9",
            "1970-01-01|0|UNKNOWN|1970-01-09|-999.9",
            "yes|no|unknown|0|1",
            "red|unknown|UNKNOWN|0|0.0||n7",
        ],
    );
    let missing = ["-999.9", "0", "unknown"].map(String::from).into();
    let options = Options { missing, ..Options::default() };
    let case = case_of("stated missing", &data, options, &plain(&["y"], &[4]), rows);
    assert!(number(&case, "gappy").flagged && !number(&case, "full").flagged);
    assert_eq!(number(&case, "marked").marks[0][0], f64::MIN);
    assert_eq!(names(&case, "colour"), ["", "blue", "green", "red"]);
    case
}

/// Two-digit years, in a column that runs across 1969 and one that runs across 2000.
fn centuries() -> Case {
    let data = csv("born,sold,y", 60, |i| {
        let (day, month) = (1 + i % 28, 1 + i % 12);
        format!("{day}/{month}/{},{day}/{month}/{:02},{}", 35 + i, (90 + i / 2) % 100, noise(i, 0))
    });
    let years = "25/3/20|25/3/40|25/3/68|25/3/69|25/3/99|25/3/00|25/3/12|25/3/50|25/3/60|25/3/1940";
    let case = case("centuries", &data, &double(), rows("born,sold", &[years, years]));
    let [born, sold] = ["born", "sold"].map(|name| number(&case, name).reading.first_year.unwrap());
    assert!(born != sold && born != 1969 && sold != 1969, "{born} and {sold}");
    case
}

/// Each model that nn-model keeps with its answers, on the rows that it keeps for them.
fn released() -> Vec<Case> {
    /// Cells that a program refuses, and others of the same meaning.
    const RESPELLED: [(&str, &str); 5] =
        [("30 KG", "30 kg"), ("12a", ""), ("<2", ""), ("(3)", "-3"), ("v45", "v")];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../nn-model/tests/suite/format1");
    let mut paths = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()));
    paths.retain(|it| it.extension().unwrap() == "nn" && it.with_extension("csv").exists());
    paths.sort();
    assert!(paths.len() >= 7);
    let case = |path: &Path| {
        let (model, name) = (Model::load(path).unwrap(), path.file_stem().unwrap().display());
        let about = format!("released {name}");
        let file = name
            .to_string()
            .split_once('_')
            .map_or("rows.csv".into(), |it| format!("{}.csv", it.0));
        let rows = fs::read_to_string(folder.join(file)).unwrap();
        let rows = RESPELLED.iter().fold(rows, |rows, (from, to)| rows.replace(from, to));
        let rows = with_all_inputs(&model, &rows);
        let deviation = |it: &nn_model::description::Target| match it.decoding {
            Decoding::Number(scale) => Some(scale.unit),
            _ => None,
        };
        let deviations = model.description().schema.targets.iter().filter_map(deviation).collect();
        Case { about, model, precision: None, rows, deviations, is_relative: false }
    };
    paths.iter().map(|path| case(path)).collect()
}

/// `rows` as a program takes them: with each column of training, in that order.
fn with_all_inputs(model: &Model, rows: &str) -> String {
    let reader = Reader::new(rows.as_bytes(), "rows", model.input_options()).unwrap();
    let table = Table::read(reader).unwrap();
    let names = Vec::from_iter(model.description().schema.inputs.iter().map(|it| &*it.name));
    csv(&names.join(","), table.rows(), |row| {
        let text = |name| table.header().find(name).map(|column| table.text(row, column));
        let cells = names.iter().map(|name| format!("\"{}\"", text(name).unwrap_or_default()));
        Vec::from_iter(cells).join(",")
    })
}
