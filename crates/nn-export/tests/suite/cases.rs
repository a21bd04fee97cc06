//! The models that every language is tried on.

use std::sync::LazyLock;

use nn_core::ndarray::{Array1, Array2};
use nn_core::{Activation, Network, file};
use nn_data::{Format, Options, Reader, Table};
use nn_model::description::Description;
use nn_model::{LabelOptions, Model, Precision, Recipe, Settings, Task};

use crate::Case;

pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut all = activations();
    all.extend([messy("y"), messy("kind"), names(), scales(), text_format(), one_column()]);
    all.extend([logits(), awkward_weights(), constant(), narrowed(), one_label(), dates()]);
    all.extend([times(), many_columns(Precision::F32), many_columns(Precision::F64)]);
    all.extend(crate::notations::cases());
    all.extend(crate::encoders::cases());
    all.extend(crate::answers::cases());
    all
});

/// The place of the first case whose description starts so.
pub fn find(about: &str) -> usize {
    CASES.iter().position(|case| case.about.starts_with(about)).unwrap()
}

/// From -1 to 1, with no pattern.
pub fn noise(row: usize, column: usize) -> f64 {
    ((row * 7919 + column * 104_729) as f64).sin()
}

/// `x`, with a tail that has no gap to set it apart.
fn long_tailed(row: usize, x: f64) -> f64 {
    x + 12.0 * 0.8_f64.powi((row % 200) as i32)
}

pub fn csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}

pub fn plain(targets: &[&str], hidden: &[usize]) -> Settings {
    let (hidden, epochs, learning_rate) = (Some(hidden.to_vec()), Some(8), Some(0.02));
    let recipe = Recipe::Plain;
    Settings { recipe, hidden, epochs, learning_rate, ..Settings::new(targets.iter().copied()) }
}

pub fn case(about: &str, data: &str, settings: &Settings, rows: String) -> Case {
    let is_text = settings.targets.is_empty();
    let format = if is_text { Format::Text { inputs: 2, outputs: None } } else { Format::Csv };
    case_of(about, data, format.into(), settings, rows)
}

pub fn case_of(
    about: &str,
    data: &str,
    options: Options,
    settings: &Settings,
    rows: String,
) -> Case {
    let table = Table::read(Reader::new(data.as_bytes(), about, options).unwrap()).unwrap();
    let model = Model::train(&table, settings).unwrap_or_else(|error| panic!("{about}: {error}"));
    let deviation = |target: &nn_model::description::Target| {
        let column = table.header().find(&target.name).unwrap();
        let values = Array1::from(table.values(column, &target.reading).unwrap().values.to_vec());
        // Relative to the largest, so that the squares stay within range.
        let size = values.fold(0.0, |size, value| value.abs().max(size));
        (&values / size).std(0.0) * size
    };
    let schema = &model.description().schema;
    let deviations = schema.targets.iter().filter(|_| schema.labels().is_none()).map(deviation);
    let deviations = deviations.collect();
    Case { about: about.into(), model, precision: None, rows, deviations, is_relative: false }
}

/// Each activation in each precision, with the tasks and 0 to 3 hidden layers in turn.
fn activations() -> Vec<Case> {
    let inputs = |i, reach: f64| format!("{},{}", reach * noise(i, 0), 5.0 + reach * noise(i, 1));
    let mut all = Vec::new();
    for (turn, &activation) in Activation::ALL.iter().enumerate() {
        for (shift, precision) in [Precision::F32, Precision::F64].into_iter().enumerate() {
            let task = (turn + shift) % 4;
            let data = csv("a,b,y,z", 40, |i| {
                let y = 0.5 + 0.2 * (noise(i, 0) - noise(i, 1));
                let label = |classes: f64| ["p", "q", "r"][(y * classes) as usize].to_owned();
                let y = [y.to_string(), y.to_string(), label(2.0), label(3.0)][task].clone();
                format!("{},{y},{}", inputs(i, 1.0), 0.5 + 0.4 * noise(i, 1))
            });
            let targets: &[_] = if task == 1 { &["y", "z"] } else { &["y"] };
            let hidden = &[7, 5, 4][..if turn == 0 { 3 * shift } else { 1 + turn % 3 }];
            let mut settings = Settings { precision: Some(precision), ..plain(targets, hidden) };
            settings.activations = vec![activation; hidden.len()];
            settings.ignore = Vec::from_iter((task != 1).then(|| "z".into()));
            settings.labels =
                LabelOptions { balance: task >= 2 && turn % 2 == 0, ..LabelOptions::default() };
            if task == 0 && activation != Activation::Softmax {
                settings.output_activation = Some(activation);
            }
            let (header, unused) = if task == 1 { ("a,b", "") } else { ("a,b,z", ",skipped") };
            let rows = csv(header, 30, |i| inputs(i + 50, (1 + i / 10 * 3) as f64) + unused);
            all.push(case(&format!("{activation} in {precision}"), &data, &settings, rows));
        }
    }
    all
}

/// The default recipe on a table with every kind of column.
fn messy(target: &str) -> Case {
    const HEADER: &str = "note,large,small,colour,gappy,when,wet,wild,size";
    let inputs = |i: usize| {
        let colour = ["red", "blue", "émeu", "", "\"a, b\""][i % 5];
        let gappy = match i % 7 {
            3 => String::new(),
            5 => "-999".into(),
            _ => format!("{:.2}", noise(i, 2)),
        };
        let day = 1 + i * 11 % 28;
        let when = format!("{}-{:02}-{day:02}T{:02}:30:00", 1968 + i % 4, 1 + i * 5 % 12, i % 24);
        let (large, small) = (1e4 + 30.0 * noise(i, 0), 1e-3 * (1.0 + noise(i, 1)));
        let (wet, wild) = (["yes", "no"][i / 3 % 2], long_tailed(i, noise(i, 4)));
        format!("n{i},{large},{small},{colour},{gappy},{when},{wet},{wild},{}", 2 * (i / 2 % 3))
    };
    let data = csv(&format!("{HEADER},{target}"), 200, |i| {
        let y = noise(i, 0).abs() + noise(i, 1) + (i % 5) as f64 / 4.0;
        let kind = ["=1+a", "\"it's \"\"x\"\"\"", "-1"][(y + 1.0) as usize % 3];
        format!(
            "{},{}",
            inputs(i),
            if target == "y" { (1e5 + 90.0 * y).to_string() } else { kind.into() }
        )
    });
    let settings = Settings {
        hidden: Some(vec![6]),
        epochs: Some(6),
        bins: Some(5),
        categorical: vec!["size".into()],
        ignore: vec!["note".into()],
        precision: Some(if target == "y" { Precision::F32 } else { Precision::F64 }),
        ..Settings::new([target])
    };
    let rows = csv(HEADER, 40, |i| inputs(i + 300))
        + "\"two\nlines, \"\"quoted\"\"\",10001,1e-3,green,NA,1970-02-28,TRUE,1e9,7\r\n\
           x, 10002 ,\"0.002\", RED ,n/a,1968-02-29 23:59:59.5+02:00,0,-1e9,2.0\n\
           x,,#DIV/0!,ÉMEU,inf,1971-12-31T00:00Z,?,nan,\n\
           x,10100,-0.001,NULL,.5,,N,0,4\n";
    let case = case(&format!("messy, for {target}"), &data, &settings, rows);
    let description = serde_json::to_string(case.model.description()).unwrap();
    for part in ["\"squashed\":true", "\"marks\":", "[\"day\",\"week\",\"year\"]"] {
        assert!(description.contains(part), "the case must cover {part}");
    }
    assert!(case.model.members().widths().len() > 1);
    case
}

/// Names for the column `colour` of [`messy`], with the words of their levels' constants.
pub const COLOURS: [(&str, &str); 6] = [
    ("red", "Red"),
    ("BLUE", "Blue"),
    ("Émeu", "Emeu"),
    ("", "Missing"),
    ("n/a", "Missing"),
    ("re", "Unknown"),
];

/// Enough columns of each kind for loops over tables, and features that are mostly zero.
pub fn wide_table(repeats: usize, rows: usize, first_row: usize) -> String {
    const KINDS: [&str; 6] = ["plain", "far", "wild", "gappy", "name", "day"];
    let columns = || (0..repeats).flat_map(|repeat| (0..6).map(move |kind| (repeat, kind)));
    let header = Vec::from_iter(columns().map(|(repeat, kind)| format!("{}{repeat}", KINDS[kind])));
    let cell = |i: usize, (repeat, kind): (usize, usize)| {
        let x = noise(i * (2 + kind + 6 * repeat), kind);
        match kind {
            0 => x.to_string(),
            1 => (1e7 + x).to_string(),
            2 => long_tailed(i, x).to_string(),
            3 if (i + repeat).is_multiple_of(7) => ["-999", "", "-9999"][repeat % 3].into(),
            3 => (repeat as f64 + x).to_string(),
            4 => format!("n{}", i % (5 + repeat % 4)),
            _ => format!("{}-{:02}-{:02}", 2020 + i % 3, 1 + (i + repeat) % 12, 1 + i * 11 % 28),
        }
    };
    csv(&format!("{},y", header.join(",")), rows, |i| {
        let cells = Vec::from_iter(columns().map(|column| cell(first_row + i, column)));
        format!("{},{}", cells.join(","), noise(2 * i, 0).abs() + (i % 5) as f64 / 4.0)
    })
}

fn many_columns(precision: Precision) -> Case {
    let (hidden, precision) = (Some(vec![6]), Some(precision));
    let settings =
        Settings { hidden, epochs: Some(6), bins: Some(8), precision, ..Settings::new(["y"]) };
    // The first number of the last row lies past its bins.
    let rows = wide_table(3, 30, 300)
        + "1.5,"
        + wide_table(3, 1, 0).lines().last().unwrap().split_once(',').unwrap().1;
    let rows = rows.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0));
    let case = case("many columns", &wide_table(3, 200, 0), &settings, rows.collect());
    let source = case.export(nn_export::Language::C, "m", false).bytes;
    for part in ["m_sparse(x", "m_mark_lows[i]", "m_bin_places[i]", "m_peak_places[i]"] {
        assert!(String::from_utf8_lossy(&source).contains(part), "the case must cover {part}");
    }
    case
}

/// Names that would be keywords, clash, or escape a comment or a string.
fn names() -> Case {
    const HEADER: &str = "a b,a_b,int,type,*/,°C,??/,back\\,\u{202e}x,errno,温度,Self,prediction,\
                          m20_self_column_level,linux,/*,`tick`";
    const LEVELS: [&str; 10] =
        ["*/", "??/", "end\\", "unknown", "self", "a b", "a-b", "1.5", "15", "\u{2066}$@<REAL>"];
    let inputs = |i: usize| {
        let cell = |column| match column {
            3 | 11 => LEVELS[(i / column + i) % 10].into(),
            _ => noise(i * (column + 1), column).to_string(),
        };
        Vec::from_iter((0..17).map(cell)).join(",")
    };
    let labels = ["\"say \"\"hi\"\"\"", "??!", "\\", "%s{}", "猫", "\"a\nb\""];
    let data = csv(&format!("{HEADER},label"), 120, |i| format!("{},{}", inputs(i), labels[i % 6]));
    case("names", &data, &plain(&["label"], &[5]), csv(HEADER, 40, inputs))
}

/// Offsets and sizes that `f32` cannot hold, in a model whose networks are `f32`.
fn scales() -> Case {
    let inputs =
        |i| format!("{},{:e},{:e}", 1e12 + noise(i, 0), 1e-200 * noise(i, 1), 1e200 * noise(i, 2));
    let data = csv("far,tiny,huge,y,z,seven", 40, |i| {
        let y = noise(i, 0) + noise(i, 1) - noise(i, 2);
        format!("{},{},{:e},0.1", inputs(i), 1e9 + y, 1e-100 * (y + 4.0))
    });
    let settings =
        Settings { precision: Some(Precision::F32), ..plain(&["y", "z", "seven"], &[4]) };
    case("scales", &data, &settings, csv("far,tiny,huge", 20, inputs))
}

fn times() -> Case {
    let data = csv("start,a,y", 40, |i| format!("{}:{i:02},{},{}", i % 24, i % 3, noise(i, 0)));
    case(
        "clock",
        &data,
        &plain(&["y"], &[4]),
        "start,a\n8:15,0\n23:59:30.5,1\n36:00,2\nNA,0\n".into(),
    )
}

/// Dates as spreadsheets write them, and a name that looks like a gap.
fn dates() -> Case {
    const HEADER: &str = "dmy,mdy,named,who";
    let data = csv(&format!("{HEADER},y"), 40, |i| {
        let (day, month, who) = (1 + i % 28, 1 + i % 12, ["Nan", "Bo", ""][i % 3]);
        let named = ["Jan", "Feb", "Mar"][i % 3];
        format!("{day}/{month}/2020,{month}/{day}/2020,{named}-2018,{who},{}", noise(i, 0))
    });
    let rows = format!(
        "{HEADER}\n03/04/2020,03/04/2020,Mar-2018,NaN\n3.4.2020,3-4-20 9:05,2018-02,Nan\n\
         2020/4/3,\"Sept 3, 2020\",1 January 2018,bo\n03-Apr-20,2020-MAY-03,may 2018,\n"
    );
    case("dates", &data, &Settings { precision: Some(Precision::F64), ..plain(&["y"], &[4]) }, rows)
}

fn text_format() -> Case {
    let inputs = |i| format!("{}  {}", noise(i, 0), noise(i, 1));
    let row = |i| format!("{} {} {}\n", inputs(i), 2.0 + noise(i, 0), 2.0 - noise(i, 1));
    let settings = Settings { no_scaling: true, ..plain(&[], &[4]) };
    let rows = String::from_iter((0..9).map(|i| format!(" {}\t\n", inputs(i))));
    case("text format", &String::from_iter((0..30).map(row)), &settings, rows)
}

/// Its unit is 1 as an `f32`, which tempts an optimiser to drop the scaling.
fn one_column() -> Case {
    let data =
        csv("x,y", 20, |i| format!("{},{}", [-1.000_000_02, 1.000_000_02][i % 2], 1 + i % 2 * 3));
    let (precision, task) = (Some(Precision::F64), Some(Task::Regression));
    let settings = Settings { precision, task, ..plain(&["y"], &[3]) };
    case("one column", &data, &settings, "x\n0.5\n\n-0.9\n".into())
}

/// `case` with these `members` in place of its own, and with its description changed by `edit`.
pub fn edited(case: Case, members: &[Network<f64>], edit: impl FnOnce(&mut Description)) -> Case {
    let mut description = case.model.description().clone();
    edit(&mut description);
    let any_version = file::Kind { name: "model", version: u64::MAX };
    let saved = file::Reader::from_bytes(case.model.to_bytes().unwrap(), "m", any_version).unwrap();
    let kind = file::Kind { version: saved.version(), ..any_version };
    let mut file = file::Writer::new(kind, &description);
    for (index, member) in members.iter().enumerate() {
        let name = format!("member{index}");
        file = match description.precision {
            Precision::F64 => file.network(&name, member),
            _ => file.network(&name, &member.cast::<f32>().unwrap()),
        };
    }
    Case { model: Model::from_bytes(file.to_bytes().unwrap()).unwrap(), ..case }
}

/// A network of just these weights.
pub fn one_layer(weights: &Array2<f64>) -> Network<f64> {
    let bias = Array1::zeros(weights.ncols());
    Network::from_weights([(weights, &bias, Activation::Identity)]).unwrap()
}

/// `case` with one layer of these weights in place of its network.
fn with_weights(case: Case, weights: &Array2<f64>) -> Case {
    edited(case, &[one_layer(weights)], |_| {})
}

fn three_inputs(i: usize) -> String {
    format!("{},{},{}", noise(i, 0), noise(i, 1), noise(i, 2))
}

/// The inputs are the logits.
fn logits() -> Case {
    let data = csv("a,b,c,y", 30, |i| format!("{},{}", three_inputs(i), ["p", "q", "r"][i % 3]));
    let (no_scaling, precision) = (true, Some(Precision::F32));
    let settings = Settings { no_scaling, precision, ..plain(&["y"], &[]) };
    let rows = "a,b,c\n-250,378,-460\n-1000,-1000,-9000\n".into();
    with_weights(case("logits", &data, &settings, rows), &Array2::eye(3))
}

pub const AWKWARD: [f64; 3] = [1.577_777_777_777_000_1, 1e-300, -0.0];

fn double(about: &str, hidden: &[usize], y: impl Fn(usize) -> f64) -> Case {
    let data = csv("a,b,c,y", 30, |i| format!("{},{}", three_inputs(i), y(i)));
    let settings = Settings { precision: Some(Precision::F64), ..plain(&["y"], hidden) };
    case(about, &data, &settings, csv("a,b,c", 9, three_inputs))
}

fn awkward_weights() -> Case {
    let weights = Array2::from_shape_vec((3, 1), AWKWARD.into()).unwrap();
    with_weights(double("awkward weights", &[], |i| noise(i, 1)), &weights)
}

fn constant() -> Case {
    double("constant", &[2], |_| 7.5)
}

fn narrowed() -> Case {
    Case { precision: Some(Precision::F32), ..double("narrowed", &[64, 64], |i| noise(i, 1)) }
}

fn one_label() -> Case {
    let data = csv("a,b,c,y", 30, |i| three_inputs(i) + ",only");
    case("one label", &data, &plain(&["y"], &[2]), csv("a,b,c", 3, three_inputs))
}
