//! What holds for `main` in every language. One executable has every case's, chosen by `CASE`.

use std::path::Path;
use std::process::Command;

use crate::cases::{CASES, find, wide_table};
use crate::{run, succeed};

fn program(path: &Path, index: usize) -> Command {
    let mut command = Command::new(path);
    command.env("CASE", index.to_string());
    command
}

pub fn assert_all_agree(path: &Path) {
    for (index, case) in CASES.iter().enumerate() {
        let mut command = program(path, index);
        command.args(case.classifies().then_some("--probabilities"));
        let printed = succeed(&mut command, case.without_header(&case.rows));
        case.assert_agrees(&printed);
        if case.about != "names" {
            assert_eq!(succeed(&mut command, &case.rows), printed, "a header changes nothing");
        }
    }
    crate::notations::assert_cells_agree_or_are_refused(|index| program(path, index));
    assert_eq!(
        succeed(&mut program(path, find("logits")), "\u{feff}\"0\",0,1\r\r\n1,0,0"),
        "r\np\n"
    );
}

/// Fast mathematics may be a bit off, as it only estimates a quotient.
pub fn assert_extreme_probabilities_are_exact(path: &Path) {
    let logits = "-250,378,-460\n-1000,-1000,-9000";
    let printed = succeed(program(path, find("logits")).arg("--probabilities"), logits);
    assert_eq!(printed.replace(".0", ""), "q,0,1,0\np,0.5,0.5,0\n");
}

pub fn assert_bad_rows_fail(path: &Path) {
    const GOOD: &str = "x,10000,0.001,red,0,1969-01-01,yes,0,2";
    let messy = |from, to| ("messy", GOOD, GOOD.replacen(from, to, 1));
    for ((about, good, bad), expected) in [
        (messy("10000", "ten"), "column large: write a number"),
        (messy("10000", "0x10"), "column large"),
        (messy("10000", "10000 kg"), "column large"),
        (messy("10000", "\"10,000\""), "column large"),
        (messy("10000", "1e300"), "too large"),
        (messy("1969-01-01", "1969-02-29"), "column when: write a date"),
        (messy("1969-01-01", "01/02/1969"), "column when"),
        (messy("1969-01-01", "1969-01-01T25:00"), "column when"),
        (messy("yes", "2"), "column wet: write true or false"),
        (messy(",2", ",$2"), "column size"),
        (messy(",2", ",2,2"), "there are 10 cells, but the model takes 9"),
        (messy(",2", ""), "there are 8 cells"),
        (messy("red", "\"red"), "a quote is not closed"),
        (messy("red", "\"red\"dish"), "text follows a closing quote"),
        (messy("red", "r\0"), "zero byte"),
        (("dates", "1/2/20,1/2/20,May-2018,Bo", "1/2/20,13/2/20,May-2018,Bo".into()), "column mdy"),
        (("dates", "1/2/20,1/2/20,May-2018,Bo", "1/2/20,1/2/20,Mayo-2018,Bo".into()), "named"),
        (("clock", "8:15,1", "18:15 PM,1".into()), "column start: write a time"),
        (("clock", "8:15,1", "start,a".into()), "column start: write a time"),
        (("words", "1W,2,3 km/l", "1W,2 3,3 km/l".into()), "column lead: write a number and"),
        (("words", "1W,2,3 km/l", "$1W,2,3 km/l".into()), "column seat"),
        (("text format", "1 2", "1 2 3".into()), "there are 3 cells"),
    ] {
        let output = run(&mut program(path, find(about)), &format!("{good}\n\n{bad}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{bad}");
        assert!(message.starts_with("error: line 3") && message.contains(expected), "{message}");
        assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 1, "{bad}");
    }

    let output = run(&mut program(path, find("clock")), "start,y,a\n8:15,1,2\n");
    assert!(output.stderr.starts_with(b"error: line 1, column a: the header"));
    let rows = ["1.234", "1,5"].map(|cell| format!("$1,1%,1 kg,\"{cell}\",yes,,,,,a\n")).concat();
    let output = run(&mut program(path, find("American")), &rows);
    assert!(output.stderr.starts_with(b"error: line 2, column plain: numbers have both"));

    let outside = [("red", "green"), ("10000", "10100"), ("10000", ""), (",0,", ",,")];
    let rows = outside.map(|(from, to)| messy(from, to).2).join("\n") + "\n" + GOOD;
    let rows = rows + "\n" + &messy(",0,", ",-999,").2;
    let output = run(&mut program(path, find("messy")), &rows);
    assert_eq!(output.stderr, b"warning: rows outside the training range: 3\n");

    // A code for missing is outside only where training had no gaps, and a mark never is.
    let rows = ["0,-600,0.3", "-999.9,0.2,0.3", "0.5,0.2,0", "0.5,0.2,-999.9", "0.5,-9,0.3"];
    let rows = rows.map(|it| format!("{it},1970-01-02,yes,red\n")).concat();
    let output = run(&mut program(path, find("stated missing")), &rows);
    assert_eq!(output.stderr, b"warning: rows outside the training range: 3\n");

    // Here the ranges are in tables.
    let rows = wide_table(3, 1, 0);
    let good = rows.lines().nth(1).unwrap().rsplit_once(',').unwrap().0;
    let with = |column: usize, cell| {
        let mut cells = Vec::from_iter(good.split(','));
        cells[column] = cell;
        cells.join(",") + "\n"
    };
    let rows = [with(6, "1.1"), with(6, ""), with(7, "9"), with(16, "new"), with(9, "")].concat()
        + &with(3, "-999");
    let output = run(&mut program(path, find("many columns")), &(rows + good));
    assert_eq!(output.stderr, b"warning: rows outside the training range: 4\n");
}
