//! Runs the real `nn` in a temporary folder, and checks its status, its streams and its files.

mod explaining;
mod exporting;
mod files;
mod formats;
mod gpu;
mod mishaps;
mod predicting;
mod report;
mod scores;
mod tables;
mod terminal;
mod training;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

struct Folder(tempfile::TempDir);

struct Printed {
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `data.csv`.
    fn with(data: &str) -> Self {
        let folder = Self::new();
        folder.write("data.csv", data);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nn"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    fn run(&self, arguments: &str, input: &str, status: i32) -> Printed {
        let mut child = self.command(arguments).spawn().unwrap();
        // A command that fails early closes its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "nn {arguments}\n{err}");
        Printed { out, err }
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> Printed {
        self.run(arguments, "", 0)
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json")).out).unwrap()
    }

    /// Trains `m.nn` on the column `y` of `data.csv`.
    #[track_caller]
    fn train(&self, flags: &str) -> Printed {
        self.ok(&format!("train data.csv --target y -o m.nn {flags}"))
    }

    /// [`Self::train`] by the `plain` recipe.
    #[track_caller]
    fn plain(&self, flags: &str) -> Printed {
        self.train(&format!("--recipe plain {flags}"))
    }

    /// What `nn inspect --json` says of `m.nn`.
    #[track_caller]
    fn model(&self) -> Value {
        self.json("inspect m.nn")
    }

    /// The widths and the activations of the first network in `m.nn`.
    fn layers(&self) -> (Vec<usize>, Vec<&'static str>) {
        let model = nn_model::Model::load(self.path("m.nn")).unwrap();
        let network = &model.members().cast::<f64>().unwrap()[0];
        let hidden = network.activations()[..network.depth() - 1].iter();
        let activations = hidden.chain([&model.description().activation]);
        (network.widths().into(), activations.map(|it| it.name()).collect())
    }

    /// What `m.nn` answers to `rows`.
    #[track_caller]
    fn ask(&self, rows: &str) -> String {
        self.run("predict m.nn", rows, 0).out
    }

    /// Asserts a failure that says `expected`, prints no result and leaves no new file.
    #[track_caller]
    fn refuses(&self, arguments: &str, status: i32, expected: &str) {
        let before = self.names();
        let Printed { out, err } = self.run(arguments, "", status);
        assert_has(&err, expected);
        assert_eq!((out.as_str(), self.names()), ("", before), "nn {arguments}");
    }
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}

/// Rows of `a,b,y`, where `y` is `a + 2b`.
fn plane(rows: usize) -> String {
    table("a,b,y", rows, |i| format!("{},{},{}", i % 7, i % 11, i % 7 + 2 * (i % 11)))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
