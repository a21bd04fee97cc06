//! Times each feature on shapes that nobody tuned for, and prints its speed relative to a plain
//! case. Arguments choose sections: `cargo bench -p nn-core --features save -- files curvature`.

use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ndarray::{Array2, ArrayView2, Axis, s};
use nn_core::Activation::{Identity, Relu, Sigmoid, Softmax, Tanh};
use nn_core::{
    Activation, Arrays, Checkpoint, Float, Goal, Lbfgs, Learner, LevenbergMarquardt, Loss, Network,
    Optimizer, Schedule, Scratch, Trainer, check_activation, check_loss,
};
use rand::prelude::*;

/// Widths, and the rows in a batch.
const SHAPES: [(&[usize], usize); 6] = [
    (&[3, 7, 2], 5),
    (&[2, 1, 89], 45),
    (&[13, 50, 21, 3], 100),
    (&[6, 22, 530], 2978),
    (&[300, 90, 5], 17),
    (&[70, 600, 333, 12], 200),
];

fn main() {
    let sections: [(&str, fn()); 5] = [
        ("training", training),
        ("prediction", prediction),
        ("steps", steps),
        ("curvature", curvature),
        ("files", files),
    ];
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    for (name, section) in sections {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            section();
        }
    }
}

/// The shortest of at least three runs, which go on for 30 ms.
fn seconds<T>(mut run: impl FnMut() -> T) -> f64 {
    let (start, mut shortest, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 3 || start.elapsed() < Duration::from_millis(30) {
        let begun = Instant::now();
        black_box(run());
        (shortest, runs) = (shortest.min(begun.elapsed()), runs + 1);
    }
    shortest.as_secs_f64()
}

/// Each feature's name and seconds. The first is the plain case.
type Times = Vec<(String, f64)>;

/// Prints a column for each shape: the plain case's time, and the others' speed relative to it.
fn by_shape(title: &str, time: impl Fn(&[usize], usize) -> Times) {
    let columns = SHAPES.map(|(widths, batch)| time(widths, batch));
    let names = SHAPES.map(|(widths, _)| name(widths)).join(" | ");
    println!("\n| {title} | {names} |\n|{}", "---|".repeat(SHAPES.len() + 1));
    for (row, (feature, _)) in columns[0].iter().enumerate() {
        let cells = columns.each_ref().map(|times| match row {
            0 => format!("{:.1} ns", 1e9 * times[0].1),
            _ => format!("{:.0}%", 100.0 * times[0].1 / times[row].1),
        });
        println!("| {feature} | {} |", cells.join(" | "));
    }
}

fn name(widths: &[usize]) -> String {
    Vec::from_iter(widths.iter().map(usize::to_string)).join("-")
}

fn network<F: Float>(widths: &[usize], hidden: Activation, output: Activation) -> Network<F> {
    Network::new(widths, hidden, output).unwrap()
}

/// Uniform inputs, and targets that mark a random output.
fn data<F: Float>(widths: &[usize], rows: usize) -> (Array2<F>, Array2<F>) {
    let (mut rng, outputs) = (StdRng::seed_from_u64(0), widths[widths.len() - 1]);
    let x = Array2::from_shape_fn((rows, widths[0]), |_| F::of(rng.random_range(-1.0..1.0)));
    let mut t = Array2::zeros((rows, outputs));
    t.rows_mut().into_iter().for_each(|mut row| row[rng.random_range(0..outputs)] = F::one());
    (x, t)
}

/// Enough whole batches for about a millisecond, or more.
fn enough_rows(widths: &[usize], batch: usize) -> usize {
    let work: usize = widths.windows(2).map(|pair| (pair[0] + 10) * pair[1]).sum();
    (30_000_000 / (work * (batch + 20) + 5000)).max(4) * batch
}

/// Calls `time` on the same values, lying in memory in other ways.
fn layouts(x: &Array2<f32>, mut time: impl FnMut(&str, ArrayView2<f32>)) {
    let doubled = Array2::from_shape_fn((x.nrows(), 2 * x.ncols()), |(i, j)| x[[i, j / 2]]);
    time("column-major inputs", x.t().as_standard_layout().t());
    time("strided inputs", doubled.slice(s![.., ..;2]));
}

fn training() {
    fn plain<'a, F: Float>(batch: usize) -> Trainer<'a, F> {
        Trainer::new().batch_size(batch).epochs(2).threads(1)
    }
    by_shape("Training, a row", |widths, batch| {
        let count = enough_rows(widths, batch);
        let (x, t) = data::<f32>(widths, count);
        let (rows, relu) = (Arrays::new(&x, &t).unwrap(), network(widths, Relu, Identity));
        let fit = |network: &Network<f32>, mut trainer: Trainer<f32>, rows: &Arrays<f32>| {
            seconds(|| trainer.fit(&mut network.clone(), rows).unwrap())
        };
        let mut times = Times::new();
        let mut note = |name: &str, time: f64| times.push((name.into(), time / (2 * count) as f64));
        note("Adam, ReLU, squared", fit(&relu, plain(batch), &rows));
        for &hidden in Activation::ALL.iter().filter(|&&hidden| hidden != Relu) {
            note(hidden.name(), fit(&network(widths, hidden, Identity), plain(batch), &rows));
        }
        for &loss in &Loss::ALL[1..] {
            let output = match loss {
                Loss::BinaryCrossEntropy => Sigmoid,
                Loss::CrossEntropy => Softmax,
                _ => Identity,
            };
            note(loss.name(), fit(&network(widths, Relu, output), plain(batch).loss(loss), &rows));
        }
        for &rule in Optimizer::ALL.iter().filter(|&&rule| rule != Optimizer::ADAM) {
            note(rule.name(), fit(&relu, plain(batch).optimizer(rule), &rows));
        }
        let fifth = Arrays::new(x.slice(s![..;5, ..]), t.slice(s![..;5, ..])).unwrap();
        for (name, trainer) in [
            ("dropout", plain(batch).dropout(0.2)),
            ("input dropout", plain(batch).input_dropout(0.2)),
            ("weight decay", plain(batch).weight_decay(0.01)),
            ("sparsity", plain(batch).sparsity(0.01)),
            ("clipping", plain(batch).clip_norm(0.01)),
            ("cosine schedule", plain(batch).schedule(Schedule::Cosine { warm_up: 0.1 })),
            ("step schedule", plain(batch).schedule(Schedule::Step { epochs: 1, factor: 0.5 })),
            ("validation on a fifth", plain(batch).validation(&fifth)),
            ("goal of a loss", plain(batch).goal(Goal::Loss(1e-30))),
            ("goal of a largest error", plain(batch).goal(Goal::LargestError(1e-30))),
            ("two threads", plain(batch).threads(2)),
        ] {
            note(name, fit(&relu, trainer, &rows));
        }
        let weights = Vec::from_iter((0..count).map(|row| 1.0 + (row % 3) as f64));
        note("row weights", fit(&relu, plain(batch), &rows.clone().weighted(weights).unwrap()));
        layouts(&x, |name, x| {
            note(name, fit(&relu, plain(batch), &Arrays::new(x.view(), &t).unwrap()));
        });
        let ((x, t), double) = (data::<f64>(widths, count), network(widths, Relu, Identity));
        let rows = Arrays::new(&x, &t).unwrap();
        note("f64", seconds(|| plain(batch).fit(&mut double.clone(), &rows).unwrap()));
        times
    });
}

fn prediction() {
    by_shape("Prediction, a row", |widths, batch| {
        let count = 4 * enough_rows(widths, batch);
        let ((x, t), relu) = (data::<f32>(widths, count), network(widths, Relu, Identity));
        let (mut y, mut scratch, mut times) = (t.clone(), Scratch::new(), Times::new());
        let mut note = |name: &str, time: f64| times.push((name.into(), time / count as f64));
        note("all rows, ReLU", seconds(|| relu.predict_into(&x, &mut y, 1)));
        note("two threads", seconds(|| relu.predict_into(&x, &mut y, 2)));
        layouts(&x, |name, x| note(name, seconds(|| relu.predict_into(&x, &mut y, 1))));
        let classifier = network(widths, Relu, Softmax);
        note("softmax output", seconds(|| classifier.predict_into(&x, &mut y, 1)));
        let batches = || {
            let mut parts =
                y.axis_chunks_iter_mut(Axis(0), batch).zip(x.axis_chunks_iter(Axis(0), batch));
            parts.try_for_each(|(mut y, x)| relu.predict_into(&x, &mut y, 1))
        };
        note("a batch a call", seconds(batches));
        let mut one = |row: &[f32]| relu.predict_row(row, &mut scratch).is_ok();
        note("a row a call", seconds(|| x.as_slice().unwrap().chunks(x.ncols()).all(&mut one)));
        note("each row's loss", seconds(|| relu.row_losses(&x, &t, &Loss::Squared).unwrap()));
        note("`Arrays::new`", seconds(|| Arrays::new(&x, &t).is_ok()));
        let ((x, mut y), double) = (data::<f64>(widths, count), network(widths, Relu, Identity));
        note("f64", seconds(|| double.predict_into(&x, &mut y, 1)));
        times
    });
}

fn steps() {
    by_shape("Step by step, a row", |widths, batch| {
        let count = enough_rows(widths, 1);
        let ((x, t), relu) = (data::<f32>(widths, count), network(widths, Relu, Identity));
        let (rows, mut times) = (Arrays::new(&x, &t).unwrap(), Times::new());
        let mut note = |name: &str, time: f64| times.push((name.into(), time / count as f64));
        let mut trainer = Trainer::new().batch_size(1).epochs(4).threads(1);
        note("`Trainer`, batches of 1", seconds(|| trainer.fit(&mut relu.clone(), &rows)) / 4.0);
        let learn = |x: &Array2<f32>, t: &Array2<f32>, batch: usize| {
            let (mut network, rule) = (relu.clone(), Optimizer::ADAM);
            let mut learner = Learner::new(rule, 0.001, &network).unwrap();
            seconds(|| {
                let batches = x.axis_chunks_iter(Axis(0), batch);
                for (x, t) in batches.zip(t.axis_chunks_iter(Axis(0), batch)) {
                    learner.learn_batch(&mut network, &x, &t).unwrap();
                }
            })
        };
        note("`Learner`", learn(&x, &t, 1));
        let mut inputs = x.as_slice().unwrap().chunks(x.ncols()).cycle();
        let jacobians = || inputs.by_ref().take(count).all(|row| relu.jacobian(row).is_ok());
        note("`jacobian`", seconds(jacobians));

        let (x, t) = data::<f32>(widths, enough_rows(widths, batch));
        let (rows, share) = (Arrays::new(&x, &t).unwrap(), count as f64 / x.nrows() as f64);
        let mut trainer = Trainer::new().batch_size(batch).epochs(1).threads(1);
        note("`Trainer`, whole batches", share * seconds(|| trainer.fit(&mut relu.clone(), &rows)));
        note("`Learner`, whole batches", share * learn(&x, &t, batch));
        times
    });
    let (y, t) = data::<f64>(&[100, 100], 100);
    let activation = 1e3 * seconds(|| check_activation::<f64>(&Softmax));
    let loss = 1e3 * seconds(|| check_loss(&Loss::CrossEntropy, &y, &t));
    println!("\nChecks: {activation:.2} ms for softmax, {loss:.0} ms for a loss at 100 x 100");
}

/// The mean of a few iterations. L-BFGS is set beside a full-batch step of Adam.
fn curvature() {
    println!(
        "\n| Method | Widths | Rows | One core | Two cores | Against |\n|{}",
        "---|".repeat(6)
    );
    let time = |widths: &[usize], count, trainer: &dyn Fn() -> Trainer<'static, f64>, epochs| {
        let (x, _) = data::<f64>(widths, count);
        let t = network(widths, Sigmoid, Tanh).predict(&(4.0 * &x)).unwrap();
        let (rows, first) = (Arrays::new(&x, &t).unwrap(), network(widths, Tanh, Identity));
        [1, 2].map(|threads| {
            let mut trainer = trainer().epochs(epochs).threads(threads);
            1e3 * seconds(|| trainer.fit(&mut first.clone(), &rows).unwrap()) / epochs as f64
        })
    };
    for (widths, count) in [
        (&[1, 5, 1][..], 100_000),
        (&[4, 12, 12, 1], 1000),
        (&[4, 12, 12, 1], 50_000),
        (&[3, 9, 20], 2000),
        (&[10, 24, 24, 3], 1000),
        (&[10, 48, 48, 1], 500),
    ] {
        let trainer = || Trainer::new().method(LevenbergMarquardt::new());
        let [one, two] = time(widths, count, &trainer, 3);
        let rate = 2e-6 * LevenbergMarquardt::work_per_iteration(widths, count) / one;
        let name = name(widths);
        println!("| LM | {name} | {count} | {one:.2} ms | {two:.2} ms | {rate:.0} GFLOP/s |");
    }
    for (widths, count) in [(&[4, 12, 12, 1][..], 50_000), (&[70, 300, 333, 12], 100)] {
        let [one, two] = time(widths, count, &|| Trainer::new().method(Lbfgs::new()), 50);
        let [adam, _] = time(widths, count, &|| Trainer::new().full_batch(), 10);
        let (name, share) = (name(widths), 100.0 * adam / one);
        println!("| L-BFGS | {name} | {count} | {one:.2} ms | {two:.2} ms | {share:.0}% of Adam |");
    }
}

/// Nine million parameters, beside plain reads and flushed writes of as many bytes.
fn files() {
    let (widths, folder) = (&[2000, 3000, 1000], tempfile::tempdir().unwrap());
    let (path, (x, t)) = (folder.path().join("saved.nn"), data::<f32>(widths, 2));
    let (mut large, mut taken) = (network(widths, Relu, Identity), None);
    let keep = |checkpoint| {
        taken = Some(checkpoint);
        ControlFlow::Continue(())
    };
    let rows = Arrays::new(&x, &t).unwrap();
    Trainer::new().epochs(1).on_checkpoint(Duration::MAX, keep).fit(&mut large, &rows).unwrap();
    let checkpoint = taken.unwrap();

    println!("\n| Nine million parameters | Time | Plain bytes |\n|---|---|---|");
    let show = |job: &str, time: f64, plain: f64| {
        println!("| {job} | {:.0} ms | {:.0} ms |", 1e3 * time, 1e3 * plain);
    };
    let write = || {
        let (bytes, copy) = (std::fs::read(&path).unwrap(), folder.path().join("bytes"));
        seconds(|| {
            std::fs::write(&copy, &bytes).and_then(|()| std::fs::File::open(&copy)?.sync_all())
        })
    };
    let read = || seconds(|| std::fs::read(&path).unwrap());
    show("Saving a network", seconds(|| large.save(&path).unwrap()), write());
    show("Loading it", seconds(|| Network::<f32>::load(&path).unwrap()), read());
    show("Saving a checkpoint", seconds(|| checkpoint.save(&path).unwrap()), write());
    show("Loading it", seconds(|| Checkpoint::<f32>::load(&path).unwrap()), read());
    let copy = seconds(|| large.parameters().values().to_vec());
    show("`Network::new`", seconds(|| network::<f32>(widths, Relu, Identity)), copy);
    show("`cast`", seconds(|| large.cast::<f64>().unwrap()), copy);
}
