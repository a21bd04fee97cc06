//! What `nn train` learns, and what its flags do.

use crate::{Folder, assert_has, number, plane, table};

#[test]
fn a_slim_lead_on_few_rows_is_called_luck() {
    let folder = Folder::with(&table("x,y", 200, |i| format!("{i},{}", ["a", "b"][i / 100])));
    folder.plain("--epochs 50");
    folder.write("few.csv", "x,y\n1,a\n2,a\n198,b\n199,b\n");
    assert_has(&folder.ok("evaluate m.nn few.csv").out, "could be luck");
    assert!(!folder.ok("evaluate m.nn data.csv").out.contains("luck"));
}

#[test]
fn the_defaults_learn_the_generated_tables() {
    let folder = Folder::new();
    folder.ok("generate spirals -o spirals.csv");
    folder.ok("generate spirals --seed 1 -o new.csv");
    folder.ok("train spirals.csv --target y");
    assert!(number(&folder.json("evaluate spirals.nn new.csv")["accuracy"]) > 0.99);

    folder.ok("generate cubic -o cubic.txt");
    folder.ok("train cubic.txt --inputs 1");
    assert!(number(&folder.json("evaluate cubic.nn cubic.txt")["r2"]) > 0.999);
}

#[test]
fn four_xor_rows_are_all_learned_without_validation() {
    let folder = Folder::new();
    folder.ok("generate xor --rows 4 -o data.csv");
    assert_has(&folder.train("").err, "skipped validation");
    assert_eq!(folder.ok("predict m.nn data.csv").out, "y\n0\n1\n1\n0\n");
}

#[test]
fn flags_state_the_first_experiment() {
    let folder = Folder::new();
    folder.ok("generate intervals --rows 500 -o rows.txt");
    let result = folder.json(
        "train rows.txt --inputs 1 --outputs 3 -o m.nn --recipe plain --hidden 4,4,4 \
         --activation tanh --output-activation tanh --no-scaling --random-biases --precision f64 \
         --loss summed-squared --optimizer normalized --learning-rate 1 --batch-size full \
         --epochs 2000",
    );
    assert_eq!([&result["rows"], &result["epochs"], &result["parameters"]], [500, 2000, 63]);
    assert!(number(&result["train_seconds"]) > 0.0);
    let answers = folder.ask("-0.7\n0.25\n0.8\n");
    let signs = answers.split_whitespace().map(|value| value.parse::<f64>().unwrap().round());
    assert_eq!(Vec::from_iter(signs), [1., -1., -1., -1., 1., -1., -1., -1., 1.]);
    let score = folder.json("evaluate m.nn rows.txt");
    assert_eq!(score["targets"][2]["name"], "y3");
    assert!(number(&score["targets"][2]["max_error"]) >= number(&score["targets"][2]["rmse"]));
}

#[test]
fn a_line_far_from_zero_is_learned() {
    let line = |start: usize| {
        table("x,y", 200, |i| format!("{},{}", start + 10 * i, 2 * (start + 10 * i) + 5))
    };
    let folder = Folder::with(&line(16_000));
    folder.write("new.csv", &line(16_005));
    for recipe in ["auto", "plain"] {
        folder.train(&format!("--recipe {recipe}"));
        assert!(number(&folder.json("evaluate m.nn new.csv")["r2"]) > 0.99, "{recipe}");
    }
}

#[test]
fn layers_are_as_the_flags_say() {
    let folder = Folder::with(&plane(20));
    folder.plain("--hidden none --epochs 1");
    assert_eq!(folder.layers(), (vec![2, 1], vec!["identity"]));
    folder.plain("--hidden 3,5 --activation selu,Tanh --epochs 1");
    assert_eq!(folder.layers(), (vec![2, 3, 5, 1], vec!["selu", "tanh", "identity"]));
    assert_eq!(folder.json("inspect m.nn")["parameters"], 35);
}

#[test]
fn each_flag_changes_the_weights() {
    let folder = Folder::with(&plane(50));
    let flags = [
        "",
        "--seed 1",
        "--init he-normal",
        "--random-biases",
        "--no-scaling",
        "--precision f64",
        "--loss huber",
        "--learning-rate 0.1",
        "--batch-size 7",
        "--optimizer sgd",
        "--optimizer sgd --momentum 0.5",
        "--optimizer nesterov --momentum 0.5",
        "--weight-decay 0.5",
        "--dropout 0.5",
        "--clip 0.001",
        "--schedule cosine",
        "--bins 4",
    ];
    let answers = flags.map(|flags| {
        folder.plain(&format!("--epochs 3 {flags}"));
        folder.ask("a,b\n1,2\n")
    });
    assert_eq!(std::collections::HashSet::from(answers).len(), flags.len());
}

#[test]
fn a_seed_gives_the_same_file_at_any_thread_count() {
    let folder = Folder::with(&plane(1003));
    for flags in [
        "--recipe plain --batch-size 512 --validation 0.1",
        "--recipe plain --optimizer lm",
        "--recipe plain --optimizer lbfgs",
        "--recipe auto",
        "--recipe auto --optimizer adam",
    ] {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            folder.train(&format!("{flags} --epochs 3 --threads {threads}"));
            folder.read("m.nn")
        });
        assert!(one == two && one == seven, "{flags}");
    }
}

#[test]
fn divergence_is_an_error_that_names_the_epoch() {
    let folder = Folder::with(&plane(100));
    for flags in ["", "--recipe plain", "--recipe plain --epochs 1 --batch-size full"] {
        let train =
            format!("train data.csv --target y --optimizer sgd --learning-rate 1e30 {flags}");
        folder.refuses(&train, 1, "diverged in epoch 1");
    }
}

#[test]
fn the_best_weights_are_kept_when_validation_gets_worse() {
    let folder = Folder::with(&table("x,y", 40, |i| format!("{i},{}", 10 * i)));
    folder.write("other.csv", &table("y,x", 30, |i| format!("-{},{i}", 10 * i)));
    let train = "train data.csv --target y -o m.nn --hidden none --no-scaling --precision f64 \
                 --recipe plain --validation other.csv --optimizer normalized --epochs 90";
    let result = folder.json(train);
    assert_eq!([&result["rows"], &result["validation_rows"], &result["epochs"]], [40, 30, 90]);

    let history = folder.json("inspect m.nn")["training"]["runs"][0]["history"].take();
    let losses =
        Vec::from_iter(history.as_array().unwrap().iter().map(|e| number(&e["validation_loss"])));
    let best = losses.iter().copied().fold(f64::MAX, f64::min);
    let rmse = number(&folder.json("evaluate m.nn other.csv")["rmse"]);
    assert!(best == losses[0] && best < losses[89], "{losses:?}");
    assert!((rmse * rmse / best - 1.0).abs() < 1e-12, "{rmse} against {best}");

    let patient = folder.json(&format!("{train} --patience 3"));
    assert_eq!(patient["stop"], "patience");
    assert_eq!([&patient["kept_epoch"], &patient["epochs"]], [1, 4]);
}

#[test]
fn a_goal_stops_training_or_is_reported_as_missed() {
    let folder = Folder::with(&plane(100));
    let result = folder.json("train data.csv --target y --recipe plain --goal 0.01");
    assert_eq!(result["stop"], "goal");
    assert!(number(&result["training"]["r2"]) > 0.99);
    assert_has(&folder.plain("--goal 1e-9 --epochs 2").err, "did not reach --goal");
}

#[test]
fn a_validation_file_with_an_unknown_label_is_refused() {
    let folder = Folder::with("x,y\n0,a\n1,b\n");
    folder.write("other.csv", "x,y\n1,a\n0,c\n");
    folder.refuses("train data.csv --target y --validation other.csv", 1, "line 3, column `y`");
}

#[test]
fn two_classes_can_share_one_sigmoid_output() {
    let folder = Folder::with("x,y\n-1,no\n1,yes\n");
    folder.plain("--loss binary-cross-entropy --hidden 64");
    assert_eq!(folder.layers(), (vec![1, 64, 1], vec!["relu", "sigmoid"]));
    assert_eq!(folder.ask("x\n1\n-1\n"), "y\nyes\nno\n");
    assert!(number(&folder.json("evaluate m.nn data.csv")["log_loss"]) < 0.05);
}

#[test]
fn a_bounded_output_refuses_targets_out_of_its_reach() {
    let folder = Folder::with("x,y\n1,0.5\n2,1.5\n");
    folder.refuses("train data.csv --target y --output-activation tanh", 1, "line 3, column `y`");
}

#[test]
fn flags_that_make_no_sense_are_usage_errors() {
    let folder = Folder::with("x,y,kind\n1,0.5,a\n2,0.25,b\n3,0.75,c\n");
    folder.refuses("train data.csv", 2, "--target COLUMN; the columns are `x`, `y`");
    folder.refuses("generate cubic --seed 1", 2, "no effect");
    for (flags, expected) in [
        ("--inputs 1", "cannot be used with"),
        ("--outputs 1", "--outputs"),
        ("--ignore y", "named twice"),
        ("--loss cross-entropy", "the task is regression"),
        ("--output-activation softmax", "the task is regression"),
        ("--hidden none --activation tanh", "no effect"),
        ("--hidden 2,2,2 --activation tanh,relu", "one for each"),
        ("--hidden 4,0", "expected widths"),
        ("--hidden 20000,20000", "number of parameters"),
        ("--momentum 0.5", "--momentum needs"),
        ("--optimizer sgd --momentum 1", "below 1"),
        ("--weight-decay 1e9", "weight decay"),
        ("--patience 3", "--validation"),
        ("--validation 1", "between 0 and 1"),
        ("--learning-rate -1", "positive"),
        ("--epochs 0", "from 1"),
        ("--simd mmx", "this processor has"),
    ] {
        for recipe in ["auto", "plain"] {
            let train =
                format!("train data.csv --target y --ignore kind --recipe {recipe} {flags}");
            folder.refuses(&train, 2, expected);
        }
    }
    for (flags, expected) in [
        ("--loss cross-entropy --output-activation tanh", "needs the output activation softmax"),
        ("--loss binary-cross-entropy", "with 3 classes"),
        ("--target y --task classification", "one target"),
    ] {
        folder.refuses(&format!("train data.csv --target kind {flags}"), 2, expected);
    }
}

#[test]
fn a_model_far_worse_than_a_guess_is_not_saved() {
    let train = "train data.csv --target y --recipe plain --learning-rate 1000 --epochs 20";
    Folder::with(&plane(77)).refuses(train, 1, "far worse than a constant guess");
}

#[test]
fn the_usual_epochs_follow_the_size_of_the_table() {
    for (rows, epochs) in [(9, 500), (400, 50), (20_000, 20)] {
        let result = Folder::with(&plane(rows))
            .json("train data.csv --target y --recipe plain --hidden none --learning-rate 0.05");
        assert_eq!(result["epochs"], epochs);
    }
    let classes = Folder::with("x,y\n1,cat\n2,dog\n");
    assert_eq!(classes.json("train data.csv --target y --recipe plain")["epochs"], 1000);
}

#[test]
fn a_slip_in_the_command_gets_the_remedy_that_fits() {
    let folder = Folder::with(&plane(9));
    folder.refuses("train gone.csv", 1, "gone.csv: cannot read");
    folder.refuses("train data.csv --inputs 2", 2, "has a header");
    for (flags, expected) in [
        ("--validation 20%", "a share such as 0.2"),
        ("--validation 0,2", "a share such as 0.2"),
        ("--validation ./data.csv", "these are the training rows"),
        ("--hidden 0", "or `none`"),
    ] {
        folder.refuses(&format!("train data.csv --target y {flags}"), 2, expected);
    }
}

#[test]
fn a_model_can_be_continued_in_place() {
    let folder = Folder::with(&plane(77));
    folder.plain("--epochs 2");
    let before = number(&folder.json("evaluate m.nn data.csv")["rmse"]);
    folder.ok("train data.csv --continue m.nn -o m.nn");
    assert!(number(&folder.json("evaluate m.nn data.csv")["rmse"]) < before / 4.0);
    folder.refuses("train data.csv --continue m.nn --hidden 3", 2, "--hidden cannot change");
}

#[test]
fn flags_for_columns_and_splits_reach_the_model() {
    let row = |i: usize| format!("{},{},{},{},{}.5", i % 7, i / 10, i * 7 % 60, i % 4, i % 9);
    let folder = Folder::with(&table("a,g,t,w,y", 60, row));
    for (flags, held_out) in [
        ("", 60),
        ("--validation 0.25", 15),
        ("--group-by g --validation 0.5", 30),
        ("--order-by t", 12),
        ("--weights w", 45),
        ("--time-limit 1h", 60),
    ] {
        let result = folder.json(&format!("train data.csv --target y --epochs 1 {flags}"));
        assert_eq!(result["validation_rows"], held_out, "{flags}");
    }
    folder.train("--epochs 1 --categorical a --ignore t --max-parameters 50");
    let model = folder.model();
    assert_eq!([0, 2].map(|at| &model["inputs"][at]["encoding"]), ["category", "unused"]);
    assert!(number(&model["parameters"]) <= 50.0);
    folder.refuses("train data.csv --target y --optimizer lm --hidden 99,99", 2, "parameters");
}
