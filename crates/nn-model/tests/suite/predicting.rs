//! Answers for new rows.

use nn_model::{LabelOptions, Precision};

use crate::*;

#[test]
fn a_row_has_the_same_answer_whatever_comes_with_it() {
    for (target, precision) in
        [("y", Precision::F32), ("kind", Precision::F32), ("y", Precision::F64)]
    {
        let settings = Settings { precision: Some(precision), ..Settings::new([target]) };
        let mut model = train(&mixed(300, 0), &Settings { epochs: Some(20), ..settings });
        let all = model.predict(&mixed(3000, 1)).unwrap();
        model.limit_threads(Some(1));
        for rows in [1, 2, 5, 16, 17, 70, 3000] {
            let first = model.predict(&mixed(rows, 1)).unwrap();
            assert!(first.iter().zip(&all).all(|(a, b)| a == b), "{target}: {rows} rows");
        }
    }
}

#[test]
fn labels_follow_the_threshold_and_numbers_have_none() {
    let rows = table("x,y", 200, 0, |_, dice| {
        let x = dice.uniform();
        format!("{x},{}", if dice.chance(0.5 + x / 2.0) { "oui" } else { "non" })
    });
    let mut model = train(&rows, &auto());
    model.choose_labels(&LabelOptions { threshold: Some(0.8), ..LabelOptions::default() }).unwrap();
    let probabilities = model.predict(&rows).unwrap();
    let expected = probabilities.column(1).mapv(|p| if p > 0.8 { "oui" } else { "non" }).to_vec();
    assert!(expected.contains(&"oui") && expected.contains(&"non"));
    assert_eq!(model.classify(&rows).unwrap(), expected);

    let numbers = train(&mixed(50, 0), &brief(plain()));
    assert_has(&numbers.classify(&mixed(5, 1)).unwrap_err().to_string(), "no labels");
}

#[test]
fn a_column_of_another_kind_than_in_training_is_refused() {
    let model = train(&table("x,y", 30, 0, |i, _| format!("{i},{}.5", i * i)), &brief(plain()));
    let dates = "x\n2024-03-25\n2024-03-26\n2024-03-27\n";
    let refusal = model.predict(&read(dates)).unwrap_err().to_string();
    assert_has(&refusal, "from line 2, column `x` holds only cells such as `2024-03-25`");
    assert_eq!(model.predict(&read(&format!("{dates}7\n"))).unwrap().nrows(), 4);
}

#[test]
fn a_pipe_is_warned_of_a_doubtful_cell_before_it_ends() {
    let model = train(&table("x,y", 30, 0, |i, _| format!("{i},{}.5", i * i)), &brief(plain()));
    let said = |later: &str| {
        let pipe = std::io::Read::chain(&b"x\n1\n2\nERR\n"[..], later.as_bytes());
        let (rows, mut said) = (Reader::new(pipe, "pipe", Format::Csv).unwrap(), Vec::new());
        let _ =
            model.answer_as_they_come(rows, Vec::new(), &Default::default(), |it| said.push(it));
        Vec::from_iter(
            said.iter().map(|note| note.to_string()["warning: ".len()..][..21].to_owned()),
        )
    };
    assert_eq!(said("\"unclosed\n"), ["column `x` has 1 cell"]);
    assert_eq!(said("3\n"), ["column `x` has 1 cell"]);
    assert_eq!(said("ERR\n"), ["column `x` has 1 cell", "column `x` has 2 cell"]);
}

#[test]
fn a_model_answers_its_own_file_though_that_opens_with_strays() {
    let (first, rest) = ("unknown,1.5\n".repeat(25), (0..900).map(|i| format!("{i},{i}.5\n")));
    let (first, rest) = (format!("x,y\n{first}"), String::from_iter(rest));
    let model = train(&read(&format!("{first}{rest}")), &brief(plain()));
    let answer = |rest: &str| {
        let pipe = std::io::Read::chain(first.as_bytes(), rest.as_bytes());
        let rows = Reader::new(pipe, "pipe", Format::Csv).unwrap();
        model.answer_as_they_come(rows, Vec::new(), &Default::default(), drop)
    };
    assert!(answer(&rest).is_ok() && answer("").is_err());
}

#[test]
fn a_percentage_is_refused_wherever_training_had_its_large_numbers() {
    let rows = table("p,y", 300, 0, |i, _| format!("{},{i}.5", if i == 150 { 60.0 } else { 0.5 }));
    assert!(train(&rows, &brief(plain())).predict(&read("p\n40%\n")).is_err());
}
