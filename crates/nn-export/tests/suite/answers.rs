//! A model for each way from the members' outputs to an answer, and for the inputs that go with
//! them. Where it is up to training whether a model has a part, the part is put in by hand.

use nn_core::ndarray::{Array1, Array2};
use nn_core::{Activation, Loss, Network};
use nn_data::Options;
use nn_export::Language;
use nn_model::description::{Decoding, Description, Domain, Encoding, Link, Number, Scale};
use nn_model::{Precision, Recipe, Settings};

use crate::Case;
use crate::cases::{CASES, case, case_of, csv, edited, find, noise, one_layer, plain};

pub fn cases() -> Vec<Case> {
    use Precision::{F32, F64};
    let mut all = vec![links(F32), links(F64), steep(F32), steep(F64), trend(), constant_rate()];
    all.extend([logarithms(F32, 1, 0.0), logarithms(F64, 1, 0.0), logarithms(F32, 6, -150.0)]);
    all.extend([rates(F32, 1, 1.0), rates(F64, 1, 1.0), rates(F32, 17, 1e-60)]);
    all.extend([flags(Activation::Sigmoid), flags(Activation::Softmax)]);
    all
}

fn in_precision(precision: Precision, settings: Settings) -> Settings {
    Settings { precision: Some(precision), ..settings }
}

fn numbers(description: &mut Description) -> impl Iterator<Item = &mut Number> {
    description.schema.inputs.iter_mut().filter_map(|input| match &mut input.encoding {
        Encoding::Number(number) => Some(number),
        _ => None,
    })
}

/// A layer of made-up weights of up to this `size`, with no bias.
fn layer(shape: [usize; 2], size: f64, seed: usize) -> (Array2<f64>, Array1<f64>) {
    let weight = |(i, j)| size * noise((i + 1) * (j + 2), seed);
    (Array2::from_shape_fn((shape[0], shape[1]), weight), Array1::zeros(shape[1]))
}

fn linear(shape: [usize; 2], size: f64, seed: usize) -> Network<f64> {
    one_layer(&layer(shape, size, seed).0)
}

fn two_inputs(row: usize, reach: f64) -> String {
    format!("{},{}", reach * noise(row, 0), reach * noise(3 * row, 1))
}

/// A member for each link, and targets that are cut off at each end of their domains.
fn links(precision: Precision) -> Case {
    let data = csv("a,b,amount,share,fixed", 40, |i| {
        format!(
            "{},{},{},3",
            two_inputs(i, 1.0),
            50.0 + 40.0 * noise(i, 2),
            0.5 + 0.4 * noise(i, 3)
        )
    });
    let settings = in_precision(precision, plain(&["amount", "share", "fixed"], &[]));
    let rows = csv("a,b", 60, |i| two_inputs(i, 2.0));
    let case = case(&format!("links in {precision}"), &data, &settings, rows);
    let members = Vec::from_iter((0..4).map(|seed| linear([2, 3], 1.0, seed)));
    let share = if precision == Precision::F32 { Domain::Share } else { Domain::Percentage };
    let whole = share.ends()[1];
    let case = edited(case, &members, |model| {
        let [log, bent] = [None, Some(0.3)].map(|knee| Link::Log { knee });
        model.links = vec![Link::Identity, log, bent, Link::Logit];
        (model.weights, model.bias) = (vec![1.5, 0.1, 0.3, 0.2], vec![0.0; 3]);
        let domains = [(Domain::Amount, 30.0), (share, 0.3 * whole)];
        for (target, (domain, unit)) in model.schema.targets.iter_mut().zip(domains) {
            (target.domain, target.decoding) =
                (domain, Decoding::Number(Scale { offset: 0.0, unit }));
        }
    });
    let answers = case.model.predict(&case.table()).unwrap();
    for (target, end) in [(0, 0.0), (1, 0.0), (1, whole)] {
        let count = answers.column(target).iter().filter(|&&it| it == end).count();
        assert!((1..40).contains(&count), "{count} answers of target {target} are {end}");
    }
    case
}

/// Each activation, in a layer wide enough to be vectorised, with sums at which `e^z` overflows.
fn steep(precision: Precision) -> Case {
    let data = csv("a,b,y", 40, |i| format!("{},{}", two_inputs(i, 1.0), noise(i, 2)));
    let rows = csv("a,b", 60, |i| two_inputs(i, [0.01, 0.1, 2.0][i % 3]));
    let settings = in_precision(precision, plain(&["y"], &[]));
    let member = |(seed, &activation): (usize, &Activation)| {
        let is_bounded =
            matches!(activation, Activation::Sigmoid | Activation::Tanh | Activation::Softmax);
        let (w0, b0) = layer([2, 32], 500.0, seed);
        let (w1, b1) = layer([32, 1], if is_bounded { 0.05 } else { 1e-4 }, seed);
        Network::from_weights([(&w0, &b0, activation), (&w1, &b1, Activation::Identity)]).unwrap()
    };
    let members = Vec::from_iter(Activation::ALL.iter().enumerate().map(member));
    edited(case(&format!("steep in {precision}"), &data, &settings, rows), &members, |model| {
        (model.links, model.weights) =
            (vec![Link::Identity; members.len()], vec![1.0; members.len()]);
    })
}

/// A power law whose answers lie around `e^offset`. Many `repeats` make loops over tables.
fn logarithms(precision: Precision, repeats: usize, offset: f64) -> Case {
    let header = Vec::from_iter((0..repeats).map(|k| format!("p{k},capped{k},plain{k}"))).join(",");
    let row = |cell: &dyn Fn(usize) -> String| Vec::from_iter((0..3 * repeats).map(cell)).join(",");
    let usual = |i: usize, column: usize| match column % 3 {
        2 => noise(i * (column + 1), column).to_string(),
        _ => ((1 + column) as f64 * noise(i * (column + 1), column).exp2()).to_string(),
    };
    let data =
        csv(&format!("{header},y"), 60, |i| format!("{},{}", row(&|it| usual(i, it)), noise(i, 9)));
    let odd = ["0", "-3", "", "1e-320", "0.01", "1", "0.999", "1024", "1e9"];
    let rows = csv(&header, 30, |i| {
        row(&|column| match odd.get(i / 2) {
            Some(&cell) if column == i % 2 => cell.into(),
            _ => usual(i + 100, column),
        })
    });
    let settings = in_precision(precision, plain(&["y"], &[]));
    let case = case(&format!("logarithms in {precision}, {repeats} times"), &data, &settings, rows);
    let case = edited(case, &[linear([3 * repeats, 1], 0.6, 1)], |model| {
        for (column, number) in numbers(model).enumerate().filter(|it| it.0 % 3 != 2) {
            number.scale = Scale { offset: number.fill.ln(), unit: 0.9 };
            number.logarithmic = true;
            number.ceiling = (column % 3 == 1).then_some(1.5 * number.fill);
        }
        model.schema.targets[0].decoding = Decoding::Logarithm(Scale { offset, unit: 2.5 });
        model.schema.targets[0].domain = Domain::Amount;
    });
    Case { is_relative: true, ..case }
}

/// Counts for exposures of about this `size`, whose rates span many decades. One of the exposure's
/// codes for missing is not an `f32`.
fn rates(precision: Precision, inputs: usize, size: f64) -> Case {
    let header = String::from_iter((0..inputs).map(|k| format!(",x{k}")));
    let cells =
        |i: usize| String::from_iter((0..inputs).map(|k| format!(",{}", noise(i * (k + 1), k))));
    let years = |i| format!("{:e}", size * (2.0 + noise(i, 20)));
    let data =
        csv(&format!("years{header},y"), 60, |i| format!("{}{},{}", years(i), cells(i), i % 7));
    let rows = csv(&format!("years{header}"), 30, |i| {
        ["", "-999.9", "0", "-1"].get(i).map_or(years(i), |&it| it.into()) + &cells(i + 100)
    });
    let (exposure, loss) = (Some("years".into()), Some(Loss::Poisson));
    let settings = Settings { exposure, loss, ..in_precision(precision, plain(&["y"], &[])) };
    let options = Options { missing: vec!["-999.9".into()], ..Options::default() };
    let about = format!("rates in {precision}, of {inputs} inputs");
    let member = one_layer(&Array2::from_elem((inputs, 1), 8.0 / (inputs as f64).sqrt()));
    let case = edited(case_of(&about, &data, options, &settings, rows), &[member], |model| {
        assert!(model.schema.exposure().is_some());
        assert_eq!(
            (&model.links[..], &model.bias[..]),
            (&[Link::Log { knee: None }][..], &[0.0][..])
        );
    });
    let answers = case.model.predict(&case.table()).unwrap();
    let least = answers.fold(f64::MAX, |least, &it| if it > 0.0 { it.min(least) } else { least });
    assert!(least < 1e-6 * answers.sum());
    Case { is_relative: true, ..case }
}

/// No network runs, and yet the answer depends on the row.
fn constant_rate() -> Case {
    let data = csv("years,a,y", 30, |i| format!("{0},{1},{0}", 1 + i % 4, noise(i, 0)));
    let settings = Settings { exposure: Some("years".into()), ..plain(&["y"], &[]) };
    let case = case("constant rate", &data, &settings, "years,a\n3,0\n,1\n0.5,2\n".into());
    let case = edited(case, &[linear([1, 1], 1.0, 0)], |model| {
        model.schema.targets[0].decoding = Decoding::Constant { value: 2.5 };
    });
    Case { is_relative: true, ..case }
}

/// Dates on either side of a ceiling, whose bins stop there and whose cycles go on.
fn trend() -> Case {
    let day = |i: usize, years| {
        format!("{}-{:02}-{:02}", 2020 + i % years, 1 + i * 5 % 12, 1 + i * 11 % 28)
    };
    let data = csv("day,y", 120, |i| format!("{},{}", day(i, 3), (i % 3) as f64 + noise(i, 0)));
    let settings = Settings { bins: Some(4), ..in_precision(Precision::F32, plain(&["y"], &[4])) };
    let case = case("trend", &data, &settings, csv("day", 30, |i| day(i, 7)));
    let members = case.model.members().cast().unwrap();
    edited(case, &members, |model| {
        let number = numbers(model).next().unwrap();
        assert!(!number.cycles.is_empty() && !number.edges.is_empty());
        number.ceiling = Some(number.range[1] - 200.0);
    })
}

/// Targets of 0 and 1, which for softmax are one-hot.
fn flags(activation: Activation) -> Case {
    let is_one_hot = activation == Activation::Softmax;
    let data = csv("a,b,p,q,r", 60, |i| {
        let class = (1.5 + 1.4 * noise(i, 0)) as usize;
        let [p, q, r] =
            [class == 0, class == 1, class == 2 || (!is_one_hot && i % 3 == 0)].map(u8::from);
        format!("{},{p},{q},{r}", two_inputs(i, 1.0))
    });
    let settings = Settings { recipe: Recipe::Auto, ..plain(&["p", "q", "r"], &[4]) };
    let rows = csv("a,b", 20, |i| two_inputs(i, 3.0));
    let case = case(&format!("flags by {activation}"), &data, &settings, rows);
    assert!(case.model.description().activation == activation && !case.classifies());
    case
}

#[test]
fn the_opening_comment_gives_domains_ceilings_and_the_exposure() {
    for (about, line) in [
        ("links", "//     amount  \"amount\", 0 or more\n"),
        ("links in f32", "//     share  \"share\", from 0 to 1\n"),
        ("trend", "; its trend stops at "),
        ("rates", "; the answers are proportional to it\n"),
    ] {
        let source = CASES[find(about)].export(Language::C, "m", false).bytes;
        assert!(String::from_utf8(source).unwrap().contains(line), "{about} lacks {line}");
    }
}

#[test]
fn logarithms_and_exposures_are_wide_only_where_f32_cannot_hold_them() {
    let wide = |about| CASES[find(about)].export(Language::C, "m", false).wide_columns;
    for about in ["links in f32", "logarithms in f32, 1", "rates in f32, of 1 "] {
        assert_eq!(wide(about), [""; 0], "{about}");
    }
    assert_eq!(wide("logarithms in f32, 6"), ["y"]);
    assert_eq!(wide("rates in f32, of 17"), ["years", "y"]);
}

#[test]
fn narrowing_a_logarithmic_target_reports_a_relative_error() {
    let case = Case { precision: Some(Precision::F32), ..logarithms(Precision::F64, 1, 40.0) };
    let narrowing = &case.export(Language::C, "m", false).narrowing[0];
    assert!(narrowing.is_relative && (1e-8..2e-5).contains(&narrowing.largest), "{narrowing:?}");
}
