//! Effects against Shapley's definition, and derivatives against finite differences. Both oracles see
//! a model only through `predict`, on rows typed as a user would.

use nn_core::file::{Kind, Writer};
use nn_core::ndarray::{Array2, ArrayView1, Axis, s};
use nn_core::rand::SeedableRng;
use nn_core::rand::rngs::StdRng;
use nn_core::{Activation, Float, Initializer, Loss, Network};
use nn_data::{Format, Reader, Table};
use nn_model::description::{Decision, Encoder, Number};
use nn_model::{AnswerOptions, LabelOptions, Model, Precision, Settings, Validation};
use serde_json::{Value, json};

use crate::{Dice, assert_has, auto, brief, fit, names, plain, read, table, train};

/// Cells as they are typed, under their header.
#[derive(Clone)]
struct Rows {
    header: Vec<String>,
    cells: Vec<Vec<String>>,
}

impl Rows {
    fn of(text: &str) -> Self {
        let table = read(text);
        let header = table.header().names().to_vec();
        let row = |row| (0..header.len()).map(|at| table.text(row, at).into()).collect();
        Self { cells: (0..table.rows()).map(row).collect(), header }
    }

    fn with(&self, cells: Vec<Vec<String>>) -> Self {
        Self { header: self.header.clone(), cells }
    }

    fn text(&self) -> String {
        let line = |cells: &Vec<String>| format!("\"{}\"\n", cells.join("\",\""));
        [&self.header].into_iter().chain(&self.cells).map(line).collect()
    }

    fn table(&self, model: &Model) -> Table {
        let text = self.text();
        Table::read(Reader::new(text.as_bytes(), "rows", model.input_options()).unwrap()).unwrap()
    }

    fn place(&self, name: &str) -> usize {
        self.header.iter().position(|it| it == name).unwrap()
    }
}

const HEADER: &str = "a,gappy,wild,when,flag,colour,seat,zone,years,y,share,kind,wet";
const TARGETS: [&str; 4] = ["y", "share", "kind", "wet"];

/// Every kind of input: plain, with gaps and a code, with a long tail, a date and time, a boolean,
/// names, a number with a word, whole numbers that name things, and an exposure.
fn survey(rows: usize, seed: u64) -> Rows {
    let mut dice = Dice(StdRng::seed_from_u64(seed));
    let mut row = |i: usize| {
        let (a, colour, zone) = (2.0 + dice.uniform(), dice.below(3), 1 + dice.below(12));
        let gappy = match i % 9 {
            1 => String::new(),
            2 => "-999".into(),
            _ => dice.uniform().to_string(),
        };
        let (month, day, hour) = (1 + dice.below(12), 1 + dice.below(28), dice.below(24));
        let when = format!("{}-{month:02}-{day:02} {hour:02}:{:02}:00", 2020 + i % 3, i % 2 * 30);
        let (wild, seat, years) = (dice.normal().exp(), dice.below(30), 1.5 + dice.uniform());
        let y = a + colour as f64 / 2.0 + (zone % 2 * 3) as f64 + dice.uniform();
        let kind = ["low", "mid", "high"][usize::from(y > 3.0) + usize::from(y > 5.0)];
        let (name, word) = (["red", "green", "blue"][colour], ["W", "L", "K"][dice.below(3)]);
        let inputs = format!("{a},{gappy},{wild},{when},{},{name},{seat}{word}", dice.chance(0.5));
        format!("{inputs},{zone},{years},{y},{},{kind},{}\n", y / 9.0, y > 4.0)
    };
    Rows::of(&(0..rows).fold(format!("{HEADER}\n"), |text, i| text + &row(i)))
}

/// A model's description, to be changed, and the members to go with it.
struct Draft {
    description: Value,
    networks: Vec<Network<f64>>,
}

impl Draft {
    /// The encodings that `auto` chooses for the survey. The members are random, so that all inputs
    /// matter and interact, and smooth, so that finite differences are sharp.
    fn new(targets: &[&str], settings: Settings) -> Self {
        let ignore = TARGETS.iter().filter(|it| !targets.contains(it)).map(|&it| it.into());
        let (targets, ignore, bins) = (names(targets), ignore.collect(), Some(4));
        let hidden = Some(vec![4]);
        let settings = brief(Settings { targets, ignore, bins, hidden, ..settings });
        let model = train(&read(&survey(400, 0).text()), &settings);
        let mut draft = Self::of(&model);
        // The blend may have dropped its bins.
        for name in ["a", "wild", "when"] {
            draft.input(name)["edges"] = json!([-1.2, -0.3, 0.4, 1.1]);
        }
        draft.networks.clear();
        let schema =
            serde_json::from_value::<nn_model::description::Schema>(draft.description.clone());
        let features = schema.unwrap().feature_names();
        let without_bins = features.iter().filter(|name| !name.contains(" bin ")).count();
        let outputs = model.description().bias.len();
        let shapes: [&[usize]; 3] = [
            &[features.len(), 9, 5, outputs],
            &[without_bins, 7, outputs],
            &[without_bins, outputs],
        ];
        for (widths, seed) in shapes.into_iter().zip(0..) {
            let mut network = Network::new(widths, Activation::Tanh, Activation::Identity).unwrap();
            network.initialize(&Initializer::XavierNormal, seed);
            draft.networks.push(network);
        }
        draft.description["weights"] = json!([0.9, 0.6, 0.2]);
        draft.description["links"] = json!(vec![json!({ "link": "identity" }); 3]);
        draft
    }

    fn of(model: &Model) -> Self {
        Self { description: json!(model.description()), networks: model.members().cast().unwrap() }
    }

    fn input(&mut self, name: &str) -> &mut Value {
        let inputs = self.description["inputs"].as_array_mut().unwrap();
        inputs.iter_mut().find(|input| input["name"] == name).unwrap()
    }

    fn changed(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn model<F: Float>(&self) -> Model {
        let mut description = self.description.clone();
        description["precision"] = json!(std::any::type_name::<F>());
        let mut file = Writer::new(Kind { name: "model", version: 2 }, &description);
        for (index, network) in self.networks.iter().enumerate() {
            file = file.network(&format!("member{index}"), &network.cast::<F>().unwrap());
        }
        Model::from_bytes(file.to_bytes().unwrap()).unwrap()
    }
}

/// Models that between them have every encoding, link, decoding, cut-off and kind of target.
fn drafts() -> &'static [(&'static str, Draft)] {
    static DRAFTS: std::sync::OnceLock<Vec<(&str, Draft)>> = std::sync::OnceLock::new();
    let in_logarithms = |draft: &mut Draft| {
        draft.description["targets"][0]["encoding"] = json!("logarithm");
        draft.description["targets"][0]["unit"] = json!(0.5);
        let a = draft.input("a");
        (a["logarithmic"], a["offset"], a["unit"]) = (json!(true), json!(0.6), json!(0.3));
        draft.input("when")["ceiling"] = json!(18_800.25);
    };
    let linked = |draft: &mut Draft| {
        draft.description["links"] = json!([
            { "link": "log", "knee": 0.1 }, { "link": "logit" }, { "link": "log", "knee": null },
        ]);
    };
    // Answers come to lie on both sides of the low end of amounts, and of the high end of shares.
    let cut_off = |draft: &mut Draft| {
        for (at, domain, end) in [(0, "amount", 0.0), (1, "share", 1.0)] {
            draft.description["targets"][at]["domain"] = json!("any");
            let model = draft.model::<f64>();
            let mean = answers(&model, &survey(50, 0), None).column(at).mean().unwrap();
            let target = &mut draft.description["targets"][at];
            target["offset"] = json!(target["offset"].as_f64().unwrap() - mean + end);
            target["domain"] = json!(domain);
        }
    };
    let exposed = Settings { exposure: Some("years".into()), ..auto() };
    let first_is_positive = LabelOptions { positive: Some("false".into()), ..Default::default() };
    let two_outputs = Settings { loss: Some(Loss::CrossEntropy), ..auto() };
    let bounded = Settings { output_activation: Some(Activation::Sigmoid), ..auto() };
    DRAFTS.get_or_init(|| {
        vec![
            ("logarithms", Draft::new(&["y"], auto()).changed(in_logarithms)),
            ("exposure", Draft::new(&["y"], exposed).changed(linked)),
            ("two targets", Draft::new(&["y", "share"], auto()).changed(cut_off)),
            ("bounded", Draft::new(&["share"], bounded)),
            ("three classes", Draft::new(&["kind"], auto())),
            ("two classes", Draft::new(&["wet"], Settings { labels: first_is_positive, ..auto() })),
            ("two by softmax", Draft::new(&["wet"], two_outputs)),
        ]
    })
}

fn version_1(name: &str, rows: &str) -> (Model, Rows) {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/format1");
    let text = std::fs::read_to_string(folder.join(format!("{rows}.csv"))).unwrap();
    (Model::load(folder.join(format!("{name}.nn"))).unwrap(), Rows::of(&text))
}

fn number<'m>(model: &'m Model, name: &str) -> &'m Number {
    let field = model.description().schema.fields().find(|field| field.name == name).unwrap();
    let Encoder::Number(number) = field.encoder else { panic!("{name} holds labels") };
    number
}

/// An input's cell in the reference row, as the manual says to type it.
fn reference_cell(model: &Model, name: &str) -> String {
    let input = model.description().schema.used_inputs().find(|it| it.name == name).unwrap();
    match Vec::from_iter(input.fields().map(|field| field.encoder))[..] {
        [Encoder::Number(it)] if !it.flagged && it.levels.is_empty() => String::new(),
        [Encoder::Number(it)] => it.fill.to_string(),
        [Encoder::Number(it), _] => format!("{} unseen", it.fill),
        _ => "unseen".into(),
    }
}

/// The class that a row's effects and derivatives are about.
fn explained_class(model: &Model, row: &Rows) -> Option<usize> {
    let labels = model.description().schema.labels()?;
    if let Decision::Threshold { positive, .. } = model.description().decision {
        return Some(positive);
    }
    let answered = model.classify(&row.table(model)).unwrap()[0];
    labels.iter().position(|label| label == answered)
}

/// Each target's answer, or the probability of a `class`.
fn answers(model: &Model, rows: &Rows, class: Option<usize>) -> Array2<f64> {
    let all = model.predict(&rows.table(model)).unwrap();
    class.map_or(all.clone(), |class| all.select(Axis(1), &[class]))
}

/// The payoff of each coalition of `inputs`, which is a number with a bit for each.
fn payoffs(model: &Model, row: &Rows, inputs: &[String]) -> Array2<f64> {
    let reference =
        Vec::from_iter(inputs.iter().map(|it| (row.place(it), reference_cell(model, it))));
    let mix = |coalition: usize| {
        let mut cells = row.cells[0].clone();
        for (_, (at, cell)) in reference.iter().enumerate().filter(|it| coalition >> it.0 & 1 == 0)
        {
            cells[*at].clone_from(cell);
        }
        cells
    };
    let class = explained_class(model, row);
    let found = answers(model, &row.with((0..1 << inputs.len()).map(mix).collect()), class);
    if class.is_some() { found.mapv(|p| (p / (1.0 - p)).ln()) } else { found }
}

fn shapley_value(v: ArrayView1<f64>, player: usize) -> f64 {
    let (n, factorial) = (v.len().ilog2(), |k: u32| (1..=k).map(f64::from).product::<f64>());
    let term = |s: usize| {
        factorial(s.count_ones()) * factorial(n - 1 - s.count_ones()) * (v[s | 1 << player] - v[s])
    };
    (0..v.len()).filter(|s| s >> player & 1 == 0).map(term).sum::<f64>() / factorial(n)
}

/// `tolerance` is for the sum of a row's errors, as a share of the sum of its effects' sizes.
#[track_caller]
fn assert_shapley(name: &str, model: &Model, rows: &Rows, tolerance: f64) {
    let found = model.explain(&rows.table(model)).unwrap();
    for (row, cells) in rows.cells.iter().enumerate() {
        let payoffs = payoffs(model, &rows.with(vec![cells.clone()]), &found.inputs);
        for (target, v) in payoffs.columns().into_iter().enumerate() {
            let effects = found.effects.slice(s![row, target, ..]);
            let exact = Vec::from_iter((0..effects.len()).map(|input| shapley_value(v, input)));
            let size: f64 = exact.iter().map(|it| it.abs()).sum();
            let error: f64 = effects.iter().zip(&exact).map(|(a, b)| (a - b).abs()).sum();
            assert!(error <= tolerance * size, "{name}, row {row}: {effects} is not {exact:?}");
            let (baseline, answer) = (found.baselines[[row, target]], v[v.len() - 1]);
            let rounding = 1e-9 * (1.0 + answer.abs());
            assert!((baseline - v[0]).abs() < rounding, "{name}: {baseline} is not {}", v[0]);
            assert!((baseline + effects.sum() - answer).abs() < rounding, "{name}, row {row}");
        }
    }
}

#[test]
fn the_drafts_have_every_encoding() {
    let model = drafts()[0].1.model::<f32>();
    let [gappy, wild, when, zone] = ["gappy", "wild", "when", "zone"].map(|it| number(&model, it));
    assert!(gappy.flagged && gappy.is_marked(-999.0) && wild.squashed && !zone.levels.is_empty());
    assert_eq!(when.cycles.len(), 3);
    assert!(model.description().schema.fields().any(|field| field.is_word()));
}

#[test]
fn effects_are_shapley_values_from_a_reference_row_that_can_be_typed() {
    for (name, draft) in drafts() {
        assert_shapley(name, &draft.model::<f64>(), &survey(5, 1), 1e-10);
        assert_shapley(name, &draft.model::<f32>(), &survey(5, 1), 1e-4);
    }
}

#[test]
fn version_1_models_are_explained() {
    for name in ["plain", "blend", "classifier", "smooth"] {
        let (model, rows) = version_1(name, "rows");
        assert_shapley(name, &model, &rows.with(rows.cells[..3].to_vec()), 1e-3);
    }
}

#[test]
fn relu_units_that_are_off_for_a_whole_row_change_nothing() {
    // The biases turn off some of the first layer's units, and then all of them.
    for bias in [-1.0, -50.0] {
        let draft = Draft::of(&drafts()[0].1.model::<f64>()).changed(|draft| {
            let widths = [draft.networks[0].inputs(), 70, 6, 1];
            let mut network =
                Network::new(&widths, Activation::Relu, Activation::Identity).unwrap();
            network.initialize(&Initializer::HeNormal, 0);
            network.parameters_mut().layer_mut(0).bias.fill(bias);
            draft.networks[0] = network;
        });
        assert_shapley("f64", &draft.model::<f64>(), &survey(3, 1), 1e-10);
        assert_shapley("f32", &draft.model::<f32>(), &survey(3, 1), 1e-4);
    }
}

/// A model of 13 numbers that interact, and three rows for it.
fn wide() -> (Model, Rows) {
    let header = Vec::from_iter((0..13).map(|at| format!("x{at}"))).join(",") + ",y";
    let row = |_, dice: &mut Dice| {
        let x = [(); 13].map(|()| dice.uniform());
        let y = x.iter().sum::<f64>() + 2.0 * x[0] * x[1] * x[2] + (x[3] + x[4] - x[5]).abs();
        format!("{},{y}", x.map(|it| it.to_string()).join(","))
    };
    let (hidden, epochs) = (Some(vec![16, 8]), Some(60));
    let model = train(&table(&header, 500, 0, row), &Settings { hidden, epochs, ..plain() });
    let mut dice = Dice(StdRng::seed_from_u64(1));
    (model, Rows::of(&(0..3).fold(header + "\n", |text, i| text + &row(i, &mut dice) + "\n")))
}

#[test]
fn more_than_ten_inputs_get_an_estimate_that_adds_up() {
    let (model, rows) = wide();
    assert_shapley("wide", &model, &rows, 0.05);
}

#[test]
fn inputs_at_the_reference_have_no_effect_and_leave_the_others_exact() {
    let (model, mut rows) = wide();
    rows.cells.iter_mut().for_each(|cells| cells[4..7].fill(String::new()));
    assert_shapley("wide", &model, &rows, 1e-4);
    rows.cells[0].fill(String::new());
    let effects = model.explain(&rows.table(&model)).unwrap().effects;
    assert!(effects.slice(s![.., .., 4..7]).iter().all(|&effect| effect == 0.0));
    assert!(effects.slice(s![0, .., ..]).iter().all(|&effect| effect == 0.0));
}

#[test]
fn log_odds_stay_finite_where_a_probability_rounds_to_one() {
    let draft = Draft::of(&drafts()[4].1.model::<f64>());
    let model = draft.changed(|it| it.description["bias"][0] = json!(900.0)).model::<f64>();
    let found = model.explain(&survey(3, 1).table(&model)).unwrap();
    assert!(found.baselines.iter().all(|baseline| (890.0..910.0).contains(baseline)));
}

/// A cell that is `steps` small steps greater, and the size of a step.
fn nudged(cell: &str, steps: usize) -> (String, f64) {
    const STEP: f64 = 1e-6;
    if let Some(minute) = cell.strip_suffix(":00").filter(|_| cell.contains('-')) {
        return (format!("{minute}:{steps:02}"), 1.0 / 86_400.0);
    }
    let (digits, word) = cell.split_at(cell.trim_end_matches(char::is_alphabetic).len());
    (format!("{:.12}{word}", digits.parse::<f64>().unwrap() + STEP * steps as f64), STEP)
}

/// Compares a model's derivatives by these `inputs` with differences of its `f64` twin.
#[track_caller]
fn assert_derivatives(name: &str, model: &Model, rows: &Rows, inputs: &[&str], tolerance: f64) {
    let twin = Draft::of(model).model::<f64>();
    let found = model.derivatives(&rows.table(model)).unwrap();
    for (row, cells) in rows.cells.iter().enumerate() {
        let class = explained_class(model, &rows.with(vec![cells.clone()]));
        for &input in inputs {
            let (at, cell) = (rows.place(input), &cells[rows.place(input)]);
            let place = found.inputs.iter().position(|it| it == input).unwrap();
            let slopes = found.values.slice(s![row, .., place]);
            if cell.is_empty() || cell.parse().is_ok_and(|x| number(model, input).is_marked(x)) {
                assert!(slopes.iter().all(|slope| slope.is_nan()), "{name}, row {row}, {input}");
                continue;
            }
            let mut three = rows.with(vec![cells.clone(); 3]);
            (0..3).for_each(|steps| three.cells[steps][at] = nudged(cell, steps).0);
            for (y, slope) in answers(&twin, &three, class).columns().into_iter().zip(slopes) {
                // One-sided, for the slope just above a corner, and of second order.
                let expected = (4.0 * (y[1] - y[0]) - (y[2] - y[0])) / (2.0 * nudged(cell, 0).1);
                let allowed = tolerance * (expected.abs() + 0.01 * (1.0 + y[0].abs()));
                let fits = (slope - expected).abs() <= allowed;
                assert!(fits, "{name}, row {row}, {input} = {cell}: {slope} is not {expected}");
            }
        }
    }
}

#[test]
fn derivatives_are_those_of_finite_differences() {
    let inputs = ["a", "gappy", "wild", "when", "seat", "zone", "years"];
    let mut rows = survey(16, 2);
    // A level is a step, which has no difference quotient.
    rows.cells.iter_mut().for_each(|cells| cells[7].push_str(".25"));
    // Beyond the bins, below a logarithm's floor, at midnight, and with no exposure.
    rows.cells[3][0] = "7.5".into();
    rows.cells[4][0] = "-1".into();
    rows.cells[5][3] = "2021-03-04 00:00:00".into();
    rows.cells[6][8] = "0".into();
    rows.cells[7][8].clear();
    for (name, draft) in drafts() {
        assert_derivatives(name, &draft.model::<f64>(), &rows, &inputs, 1e-4);
        assert_derivatives(name, &draft.model::<f32>(), &rows, &inputs, 1e-3);
    }
    let model = drafts()[2].1.model::<f64>();
    let found = model.derivatives(&rows.table(&model)).unwrap();
    assert_eq!(found.inputs, inputs, "booleans and names have none");
    for by_a in found.values.slice(s![.., .., 0]).columns() {
        let cut_off = by_a.iter().filter(|&&slope| slope == 0.0).count();
        assert!((1..16).contains(&cut_off), "{cut_off} rows are cut off");
    }
}

#[test]
fn on_the_edge_of_a_bin_the_derivative_is_the_slope_just_above() {
    let draft = Draft::of(&drafts()[3].1.model::<f64>()).changed(|draft| {
        let a = draft.input("a");
        (a["offset"], a["unit"]) = (json!(0.0), json!(1.0));
    });
    let mut rows = survey(4, 3);
    for (cells, edge) in rows.cells.iter_mut().zip(["-1.2", "-0.3", "0.4", "1.1"]) {
        cells[0] = edge.into();
    }
    assert_derivatives("f64", &draft.model::<f64>(), &rows, &["a"], 1e-4);
    assert_derivatives("f32", &draft.model::<f32>(), &rows, &["a"], 1e-3);
}

#[test]
fn version_1_models_have_derivatives() {
    for name in ["plain", "blend", "classifier", "smooth"] {
        let (model, rows) = version_1(name, "rows");
        let inputs = &["a", "b", "gappy", "wild"][..if name == "smooth" { 2 } else { 4 }];
        assert_derivatives(name, &model, &rows.with(rows.cells[..3].to_vec()), inputs, 1e-3);
    }
}

#[test]
fn a_row_gets_the_same_bits_whatever_the_other_rows_and_the_threads() {
    let (wide, mut wide_rows) = wide();
    wide_rows.cells = wide_rows.cells.iter().cycle().take(70).cloned().collect();
    let others = [1, 4].map(|at| (drafts()[at].1.model::<f32>(), survey(70, 4)));
    for (mut model, rows) in others.into_iter().chain([(wide, wide_rows)]) {
        let bits = |model: &Model, rows: &Rows| {
            let table = rows.table(model);
            let found =
                [model.explain(&table).unwrap().effects, model.derivatives(&table).unwrap().values];
            found.map(|values| values.mapv(f64::to_bits))
        };
        let together = bits(&model, &rows);
        model.limit_threads(Some(1));
        assert_eq!(bits(&model, &rows), together);
        for row in [0, 37, 69] {
            let alone = bits(&model, &rows.with(vec![rows.cells[row].clone()]));
            assert_eq!(alone, together.each_ref().map(|it| it.select(Axis(0), &[row])));
        }
    }
}

#[test]
fn no_rows_give_empty_arrays_and_a_value_too_large_names_its_line() {
    let model = drafts()[1].1.model::<f32>();
    let mut rows = survey(3, 1);
    let none = rows.with(Vec::new()).table(&model);
    assert_eq!(model.explain(&none).unwrap().effects.dim(), (0, 1, 9));
    assert_eq!(model.derivatives(&none).unwrap().values.dim(), (0, 1, 7));
    rows.cells[1][0] = "1e300".into();
    assert_has(&model.explain(&rows.table(&model)).unwrap_err().to_string(), "line 3");
    assert_has(&model.derivatives(&rows.table(&model)).unwrap_err().to_string(), "line 3");
}

#[test]
fn a_row_is_in_range_if_training_saw_its_like() {
    let model = drafts()[1].1.model::<f32>();
    let rows = survey(400, 0);
    assert!(model.in_range(&rows.table(&model)).unwrap().into_iter().all(|inside| inside));
    for (column, cell, expected) in [
        ("a", "3.01", false),
        ("a", "0.99", false),
        ("a", "", false),
        ("gappy", "", true),
        ("gappy", "-999", true),
        ("gappy", "-5", false),
        ("when", "2023-06-01 00:00:00", false),
        ("colour", "mauve", false),
        ("colour", "", false),
        ("colour", "RED", true),
        ("seat", "12Q", false),
        ("seat", "40W", false),
        ("years", "9", false),
    ] {
        let mut row = rows.with(rows.cells[..1].to_vec());
        row.cells[0][rows.place(column)] = cell.into();
        assert_eq!(model.in_range(&row.table(&model)).unwrap(), [expected], "{column} = {cell}");
    }
}

#[test]
fn an_unknown_name_is_in_range_where_training_had_rare_ones() {
    let name = |i: usize| if i == 0 { "mauve" } else { ["red", "green"][i % 2] };
    let rows = table("colour,y", 120, 0, |i, _| format!("{},{}", name(i), i % 2 * 7 + i % 5));
    let model = train(&rows, &brief(plain()));
    assert_eq!(model.in_range(&read("colour\nteal\n")).unwrap(), [true]);
    assert_has(&model.derivatives(&rows).unwrap_err().to_string(), "an input of numbers");
}

#[test]
fn several_targets_have_columns_of_their_own() {
    let (model, mut text) = (drafts()[2].1.model::<f64>(), Vec::new());
    let rows = survey(3, 1);
    let how = AnswerOptions { explain: true, derivatives: true, ..AnswerOptions::default() };
    let source = rows.text();
    let reader = Reader::new(source.as_bytes(), "rows", model.input_options()).unwrap();
    model.answer(reader, &mut text, &how).unwrap();
    let written = read(std::str::from_utf8(&text).unwrap());
    let column = |name| written.numbers(written.header().find(name).unwrap()).unwrap().to_vec();
    let why = model.explain(&rows.table(&model)).unwrap();
    let slopes = model.derivatives(&rows.table(&model)).unwrap().values;
    assert_eq!(column("baseline(share)"), why.baselines.column(1).to_vec());
    assert_eq!(column("effect(seat on y)"), why.effects.slice(s![.., 0, 6]).to_vec());
    assert_eq!(column("effect(wild on share)"), why.effects.slice(s![.., 1, 2]).to_vec());
    assert_eq!(column("d(share)/d(when)"), slopes.slice(s![.., 1, 3]).to_vec());
}

#[test]
fn held_out_answers_line_up_with_their_table() {
    let rows = table("x,y", 50, 0, |i, dice| format!("{i},{}", i as f64 + dice.uniform()));
    let (validation, precision) = (Some(Validation::Share(0.2)), Some(Precision::F64));
    let trained = fit(&rows, &brief(Settings { validation, precision, ..plain() }));
    let held = trained.held_out.as_ref().unwrap();
    let mut expected = vec![None; 50];
    held.rows.iter().zip(&held.answers).for_each(|(&row, &answer)| expected[row] = Some(answer));
    for parquet in [false, true] {
        let mut file = Vec::new();
        trained.write_held_out(&rows, &mut file, parquet).unwrap();
        let options = nn_data::Options { keep_empty_rows: true, ..Format::Csv.into() };
        let written = Table::read(Reader::new(&file[..], "held", options).unwrap()).unwrap();
        let found = written.values(0, written.reading(0)).unwrap().values;
        assert_eq!(Vec::from_iter(found.iter().map(|&it| (!it.is_nan()).then_some(it))), expected);
    }
    let refusal = trained.write_held_out(&read("x,y\n1,2\n"), Vec::new(), false).unwrap_err();
    assert_has(&refusal.to_string(), "lacks rows that were held out");
}
