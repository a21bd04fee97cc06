//! Tables with a planted answer, and what an insight finds in them.

use nn_data::{Format, Reader, Table};
use nn_model::insight::{Fit, Grid, Measure, Origin, Outcome, Value};
use nn_model::{Method, Model, Monitor, Plan, Recipe, Settings};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// Each row is made from its index and a source of numbers from 0 to 1.
fn table(
    header: &str,
    rows: usize,
    row: impl Fn(usize, &mut dyn FnMut() -> f64) -> String,
) -> Table {
    let mut rng = StdRng::seed_from_u64(1);
    let rows = (0..rows).map(|index| row(index, &mut || rng.random()) + "\n");
    let text = format!("{header}\n{}", String::from_iter(rows));
    Table::read(Reader::new(text.as_bytes(), "data.csv", Format::Csv).unwrap()).unwrap()
}

/// A model with no hidden layer, fitted until it converges.
fn linear(table: &Table, targets: &[&str]) -> Model {
    let settings = Settings {
        recipe: Recipe::Plain,
        hidden: Some(Vec::new()),
        optimizer: Some(Method::Lbfgs),
        ..Settings::new(targets.iter().copied())
    };
    Model::train(table, &settings).unwrap()
}

fn plane(rows: usize) -> Table {
    table("noise,a,b,y", rows, |_, random| {
        let [noise, a, b] = [random(), random(), random()];
        format!("{noise},{a},{b},{}", 2.0 * a - 5.0 * b)
    })
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

#[test]
fn importance_is_the_spread_that_a_linear_input_adds() {
    let table = plane(3000);
    let importance = linear(&table, &["y"]).insight(&table).unwrap().importance().unwrap();
    assert_eq!((importance.measure, importance.rows), (Measure::Rmse, 3000));
    // Swapping a uniform x for another moves `slope x` by an RMS of |slope| sqrt(2 / 12).
    for (input, (name, slope)) in importance.inputs.iter().zip([("b", 5.0), ("a", 2.0)]) {
        let expected = slope / 6_f64.sqrt();
        assert_eq!(input.name, name);
        assert_near(input.rise, expected, 0.03 * expected);
        assert!(0.9 * expected < input.interval[0] && input.interval[0] < input.rise);
    }
    assert_near(importance.inputs[2].rise, 0.0, 1e-3);
}

#[test]
fn importance_on_held_out_rows_gives_no_credit_for_learning_noise() {
    let table = table("signal,n1,n2,n3,y", 300, |_, random| {
        let [signal, n1, n2, n3] = [random(), random(), random(), random()];
        format!("{signal},{n1},{n2},{n3},{}", 2.0 * signal + random())
    });
    let settings = Settings::new(["y"]);
    let plan = Plan::new(&table, &settings).unwrap();
    let trained = plan.fit(&Monitor::default()).unwrap();
    let insight = plan.insight(&trained).unwrap();
    let importance = insight.importance().unwrap();
    assert_eq!((insight.origin(), insight.evaluation().rows), (Origin::HeldOut, 300));
    assert_eq!((importance.rows, &*importance.inputs[0].name), (60, "signal"));
    for noise in &importance.inputs[1..] {
        assert_near(noise.rise, 0.0, 0.05 * importance.inputs[0].rise);
    }
}

#[test]
fn planted_columns_are_found_among_hundreds() {
    let header = String::from_iter((0..300).map(|column| format!("x{column},"))) + "y";
    let table = table(&header, 600, |_, random| {
        let cells = Vec::from_iter((0..300).map(|_| (100.0 * random()).round()));
        let y = 3.0 * cells[299] + cells[17];
        String::from_iter(cells.iter().map(|cell| format!("{cell},"))) + &y.to_string()
    });
    let inputs = linear(&table, &["y"]).insight(&table).unwrap().importance().unwrap().inputs;
    assert_eq!([&inputs[0].name, &inputs[1].name], ["x299", "x17"]);
    assert!(inputs.len() < 300);
}

#[test]
fn targets_count_alike_whatever_their_units() {
    let table = table("a,b,big,small", 400, |row, random| {
        let (a, b) = (random(), random());
        format!("{a},{b},{},{}", 1e9 * a, if row == 7 { 3e-6 } else { 1e-6 * b })
    });
    let model = linear(&table, &["big", "small"]);
    let insight = model.insight(&table).unwrap();
    let inputs = insight.importance().unwrap().inputs;
    assert_near(inputs[1].rise / inputs[0].rise, 1.0, 0.3);
    let worst = &insight.worst(1)[0];
    assert!(worst.row == 7 && matches!(worst.outcome, Outcome::Numbers { furthest: 1, .. }));
}

#[test]
fn effects_recover_a_slope_a_step_and_levels() {
    let table = table("x,sale,shop,y", 600, |row, random| {
        let (x, is_sale) = (random(), random() < 0.5);
        let (shop, bonus) = [("north", 0.0), ("south", 4.0), ("south", 4.0)][row % 3];
        format!("{x},{is_sale},{shop},{}", 3.0 * x + 2.0 * f64::from(is_sale) + bonus)
    });
    let model = linear(&table, &["y"]);
    let insight = model.insight(&table).unwrap();
    let slope = insight.effects("x").unwrap().remove(0);
    let Grid::Numbers(xs) = &slope.grid else { panic!("{:?}", slope.grid) };
    for (x, answer) in xs.iter().zip(&slope.answers) {
        assert_near(answer - slope.answers[[0, 0]], 3.0 * (x - xs[0]), 1e-2);
    }
    for (name, levels, rise) in
        [("sale", ["false", "true"], 2.0), ("shop", ["south", "north"], -4.0)]
    {
        let effect = insight.effects(name).unwrap().remove(0);
        assert_eq!(effect.grid, Grid::Levels(levels.map(String::from).into()));
        assert_near(effect.answers[[1, 0]] - effect.answers[[0, 0]], rise, 1e-2);
    }
    assert_eq!(insight.effects("y").unwrap_err().to_string(), "the model has no input `y`");
}

#[test]
fn a_date_shows_its_weekday_apart_from_its_trend() {
    // Each month's first 28 days of 2023, which began on a Sunday.
    const FIRST_DAYS: [usize; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let table = table("day,y", 336, |row, _| {
        let is_saturday = (FIRST_DAYS[row / 28] + row % 28) % 7 == 6;
        format!("2023-{:02}-{:02},{}", row / 28 + 1, row % 28 + 1, 7.0 * f64::from(is_saturday))
    });
    let settings = Settings { task: Some(nn_model::Task::Regression), ..Settings::new(["y"]) };
    let model = Model::train(&table, &settings).unwrap();
    let effects = model.insight(&table).unwrap().effects("day").unwrap();
    assert!(matches!(effects[0].grid, Grid::Dates(_)) && effects[1].grid == Grid::Weekdays);
    // A step of nine days holds one Saturday or two. Single days would jump between 0 and 7.
    assert!(effects[0].answers.iter().all(|&mean| mean < 2.5), "{}", effects[0].answers);
    for (weekday, &mean) in effects[1].answers.iter().enumerate() {
        assert_near(mean, if weekday == 5 { 7.0 } else { 0.0 }, 0.5);
    }
}

#[test]
fn the_worst_rows_have_their_lines_in_the_file() {
    let table = table("x,y", 100, |row, _| match row {
        3 => "3,\n".into(),
        40 => "40,-500".into(),
        70 => "70,400".into(),
        _ => format!("{row},{row}"),
    });
    let model = linear(&self::table("x,y", 100, |row, _| format!("{row},{row}")), &["y"]);
    let insight = model.insight(&table).unwrap();
    let worst = insight.worst(2);
    // The header and an empty line come before them.
    assert_eq!([worst[0].line, worst[1].line], [43, 73]);
    assert_eq!(insight.values("x", &worst).unwrap(), [Value::Number(40.0), Value::Number(70.0)]);
    assert_eq!([insight.worst(1000).len(), insight.sample(10).len()], [99, 10]);
}

#[test]
fn a_surface_has_its_first_input_first() {
    let table = table("a,b,y", 200, |_, random| {
        let (a, b) = (random(), 10.0 * random());
        format!("{a},{b},{}", 2.0 * a - b)
    });
    let fit = linear(&table, &["y"]).insight(&table).unwrap().fit().unwrap();
    let Some(Fit::Surface(surface)) = fit else { panic!("{fit:?}") };
    for ((a, b, _), &answer) in surface.answers.indexed_iter() {
        assert_near(answer, 2.0 * surface.values[0][a] - surface.values[1][b], 1e-2);
    }
    let wider = plane(50);
    assert_eq!(linear(&wider, &["y"]).insight(&wider).unwrap().fit().unwrap(), None);
}

#[test]
fn classes_show_their_planted_confusion() {
    let rows = |twin: &'static str| {
        table("x,y", 90, move |row, _| match row % 3 {
            0 => "left,a".into(),
            1 => "middle,b".into(),
            _ => format!("right,{}", if row < 30 { twin } else { "c" }),
        })
    };
    let (model, test) = (linear(&rows("c"), &["y"]), rows("b"));
    let insight = model.insight(&test).unwrap();
    let [confusion] = insight.confusions()[..] else { panic!("there is one kind of mistake") };
    assert_eq!(
        [confusion.actual, confusion.predicted, confusion.rows, confusion.out_of],
        [1, 2, 10, 40]
    );
    // Class c has 20 rows, which tie with 10 of the 70 others and beat the rest.
    let curves = insight.roc();
    assert_near(curves.iter().find(|curve| curve.class == 2).unwrap().auc, 65.0 / 70.0, 1e-12);
    assert_eq!((curves[2].class, curves[2].auc), (0, 1.0));
    let [bin] = insight.calibration()[..] else { panic!("the model is sure of every row") };
    assert_eq!((bin.rows, bin.observed), (90, 80.0 / 90.0));
}
