//! What a person sees: progress, summaries, Ctrl-C and resuming. Nothing here depends on timing: a
//! run that must be caught midway is endless, and is signalled once it has said where it is.
#![cfg(unix)]

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Output};
use std::sync::Arc;

use console::measure_text_width;
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};
use serde_json::Value;

use crate::{Folder, assert_has, number, plane, table};

const PLAIN: &str = "train data.csv --target y --recipe plain --hidden 8";
const ENDLESS: &str = "--epochs 1000000000";

/// A command whose output goes to a terminal of 80 columns.
struct Screen {
    child: Child,
    terminal: File,
    seen: Vec<u8>,
}

impl Screen {
    fn new(mut command: Command) -> Self {
        let terminal = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&terminal).and_then(|()| pty::unlockpt(&terminal)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let name = pty::ptsname(&terminal, Vec::new()).unwrap();
        let far_end = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        tcsetwinsize(&far_end, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        command.env("TERM", "xterm").stdout(far_end.try_clone().unwrap()).stderr(far_end);
        Self { child: command.spawn().unwrap(), terminal: terminal.into(), seen: Vec::new() }
    }

    fn wait_for(&mut self, text: &str) {
        while !String::from_utf8_lossy(&self.seen).contains(text) {
            let mut bytes = [0; 1024];
            let count = self.terminal.read(&mut bytes).unwrap_or(0);
            assert!(count > 0, "{text:?} never came:\n{}", String::from_utf8_lossy(&self.seen));
            self.seen.extend(&bytes[..count]);
        }
    }

    fn finish(mut self) -> String {
        // Linux ends a terminal's output with an error.
        let _ = self.terminal.read_to_end(&mut self.seen);
        self.child.wait().unwrap();
        String::from_utf8(self.seen).unwrap()
    }
}

fn without_colour(folder: &Folder, arguments: &str) -> Command {
    let mut command = folder.command(arguments);
    command.env("NO_COLOR", "1");
    command
}

fn press_ctrl_c(child: &Child) {
    kill_process(Pid::from_child(child), Signal::INT).unwrap();
}

/// Starts a run, and waits for its first decision, by when it catches Ctrl-C.
fn started(folder: &Folder, arguments: &str) -> Child {
    let mut child = folder.command(arguments).spawn().unwrap();
    let mut errors = BufReader::with_capacity(1, child.stderr.as_mut().unwrap());
    errors.read_line(&mut String::new()).unwrap();
    child
}

/// The JSON and the messages of an endless run that Ctrl-C ends.
fn interrupted(folder: &Folder, arguments: &str) -> (Value, String) {
    let child = started(folder, &format!("{arguments} {ENDLESS} --json"));
    press_ctrl_c(&child);
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    let messages = String::from_utf8(stderr).unwrap();
    assert_eq!(status.signal(), Some(Signal::INT.as_raw()), "{messages}");
    (serde_json::from_slice(&stdout).expect(&messages), messages)
}

/// Runs the command that follows `label` in `text`, as a user who pasted it would.
fn paste(folder: &Folder, text: &str, label: &str) {
    let line = text.lines().find_map(|line| line.strip_prefix(label)).expect(text);
    let script = format!("nn() {{ \"$0\" \"$@\"; }}; {line}");
    let mut shell = Command::new("bash");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_nn")]).current_dir(folder.path(""));
    let Output { status, stderr, .. } = shell.output().unwrap();
    assert!(status.success(), "{line}\n{}", String::from_utf8_lossy(&stderr));
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(number).collect()
}

#[test]
fn progress_shows_time_and_losses_within_the_width_and_is_erased() {
    let folder = Folder::with(&plane(200));
    let mut screen = Screen::new(without_colour(&folder, &format!("{PLAIN} {ENDLESS}")));
    screen.wait_for("left  epoch ");
    screen.wait_for("  loss ");
    press_ctrl_c(&screen.child);
    let seen = screen.finish();
    assert_has(&seen, "\r\x1b[Kwarning: interrupted");
    let text = seen.replace("\x1b[K", "");
    assert!(!text.contains('\x1b'), "{seen:?}");
    assert!(text.split(['\r', '\n']).all(|line| measure_text_width(line) <= 80), "{text}");
}

#[test]
fn only_a_terminal_gets_colour_and_quiet_keeps_warnings() {
    let folder = Folder::with(&plane(50));
    let arguments = format!("{PLAIN} --epochs 50 --goal 1e-30");
    let mut coloured = folder.command(&arguments);
    coloured.env_remove("NO_COLOR").env_remove("CLICOLOR");
    assert_has(&Screen::new(coloured).finish(), "\x1b[1m");
    let piped = folder.ok(&arguments);
    assert!(!(piped.out + &piped.err).contains(['\x1b', '\r']));
    let quiet = folder.ok(&format!("{arguments} --quiet"));
    assert_eq!(quiet.err, "warning: the loss did not reach --goal\n");
    assert_has(&quiet.out, "training score");
}

#[test]
fn ctrl_c_keeps_the_best_model_beside_a_finished_one() {
    let folder = Folder::with(&plane(200));
    for recipe in ["plain", "auto"] {
        let arguments = format!("train data.csv --target y --recipe {recipe} -o {recipe}.nn");
        let (first, _) = interrupted(&folder, &arguments);
        assert_eq!(
            (&first["model"], &first["interrupted"]),
            (&format!("{recipe}.nn").into(), &true.into())
        );
        folder.ok(&format!("{arguments} --epochs 20"));
        let finished = folder.read(&format!("{recipe}.nn"));
        let (_, messages) = interrupted(&folder, &arguments);
        assert_has(&messages, &format!("is in {recipe}.interrupted.nn; {recipe}.nn is untouched"));
        assert_eq!(folder.read(&format!("{recipe}.nn")), finished);
        assert_eq!(folder.json(&format!("evaluate {recipe}.interrupted.nn data.csv"))["rows"], 200);
    }
}

#[test]
fn ctrl_c_while_reading_or_a_second_one_ends_at_once() {
    // A job in the background ignores SIGINT and so would its children, unless it has a handler.
    let is_fatal = Arc::new(true.into());
    signal_hook::flag::register_conditional_default(Signal::INT.as_raw(), is_fatal).unwrap();
    let folder = Folder::with(&plane(50));
    folder.ok(&format!("{PLAIN} -o m.nn"));
    let before = (folder.names(), folder.read("m.nn"));
    let mut reading = folder.command("train - --target y -o m.nn").spawn().unwrap();
    // This is more than a pipe holds, so it returns once nn is reading.
    let mut input = reading.stdin.take().unwrap();
    input.write_all(plane(200_000).as_bytes()).unwrap();
    press_ctrl_c(&reading);
    assert_eq!(reading.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    assert_eq!((folder.names(), folder.read("m.nn")), before);

    // Nobody reads this pipe, so after one Ctrl-C nn would wait for ever to save.
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let mut saving = started(&folder, &format!("{PLAIN} {ENDLESS} -o pipe"));
    while saving.try_wait().unwrap().is_none() {
        press_ctrl_c(&saving);
    }
    assert_eq!(saving.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
}

#[test]
fn the_printed_command_resumes_an_interrupted_run_exactly() {
    let folder = Folder::with(&plane(2000));
    let run = format!("{PLAIN} --dropout 0.1 --validation 0.2");
    let (result, messages) = interrupted(&folder, &format!("{run} --checkpoint it's"));
    let epochs = format!("--epochs {}", number(&result["epochs"]) + 3.0);
    paste(&folder, &messages.replace(ENDLESS, &epochs), "to resume: ");
    folder.ok(&format!("{run} {epochs} -o whole.nn"));
    assert_eq!(folder.read("data.nn"), folder.read("whole.nn"));
}

#[test]
fn ten_epochs_and_ten_more_equal_twenty() {
    let folder = Folder::with(&plane(100));
    folder.ok(&format!("{PLAIN} --epochs 10 --checkpoint c -o halves.nn"));
    folder.ok(&format!("{PLAIN} --epochs 20 --checkpoint c -o halves.nn --resume"));
    folder.ok(&format!("{PLAIN} --epochs 20 -o whole.nn"));
    assert_eq!(folder.read("halves.nn"), folder.read("whole.nn"));
    folder.refuses(&format!("{PLAIN} --epochs 30 --checkpoint c --resume --seed 1"), 1, "seed");
}

#[test]
fn a_checkpoint_destroys_nothing_and_is_not_destroyed() {
    let folder = Folder::with(&plane(50));
    folder.write("notes", "mine");
    folder.ok(&format!("{PLAIN} --checkpoint c -o m.nn"));
    std::os::unix::fs::symlink("new", folder.path("link")).unwrap();
    for (flags, expected) in [
        ("--checkpoint data.csv", "an input"),
        ("--checkpoint notes", "not a checkpoint"),
        ("--checkpoint m.nn", "not a checkpoint"),
        ("--checkpoint ./new -o new", "another output"),
        ("--checkpoint new -o link", "another output"),
        ("--checkpoint data.nn", "another output"),
        ("--checkpoint c", "add --resume"),
        ("--checkpoint new --resume", "no checkpoint"),
        ("--resume", "--checkpoint"),
        ("-o c", "not a model"),
    ] {
        folder.refuses(&format!("{PLAIN} {flags}"), 2, expected);
    }
    folder.refuses("predict m.nn data.csv -o c", 2, "a checkpoint");
    folder.refuses("train data.csv --target y --checkpoint new", 2, "--recipe plain");
    folder.refuses("train data.csv --continue m.nn --checkpoint m.nn", 2, "an input");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = Folder::with(&plane(50));
    for arguments in [
        &*format!("{PLAIN} -o m.nn -q"),
        "predict m.nn data.csv",
        "predict m.nn data.csv -o /dev/stdout",
        "evaluate m.nn data.csv",
        "inspect m.nn --weights",
        "generate xor",
        "completions bash",
        "train --help",
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let Output { status, stderr, .. } =
            folder.command(arguments).stdout(closed).output().unwrap();
        assert_eq!(
            (status.code(), &*String::from_utf8_lossy(&stderr)),
            (Some(0), ""),
            "{arguments}"
        );
    }
}

#[test]
fn the_summary_counts_both_files_and_suggests_a_command_that_runs() {
    let folder = Folder::with(&plane(120));
    folder.write("other.csv", &plane(30));
    folder.write("NEW_ROWS", &plane(5));
    for model in ["it's $HOME.nn", "-dash.nn", "bell\x07.nn"] {
        let mut command = folder.command(&format!("{PLAIN} --validation other.csv"));
        let output = command.arg(format!("--output={model}")).output().unwrap();
        let summary = String::from_utf8(output.stdout).unwrap();
        for expected in
            ["on 120 rows", "30 rows of other.csv", "held-out score", "guessing the mean"]
        {
            assert_has(&summary, expected);
        }
        assert!(!summary.contains('\x07'));
        paste(&folder, &summary, "next");
        paste(&folder, &summary, "to use it");
    }
    assert_eq!(folder.read("answers-3.csv"), folder.read("answers.csv"));
}

#[test]
fn a_model_that_learned_nothing_says_so() {
    // Each input comes with each answer equally often.
    let folder = Folder::with(&table("a,y", 400, |i| format!("{},{}", i / 4, i % 2)));
    for task in ["regression", "classification"] {
        assert_has(&folder.train(&format!("--task {task}")).out, "no better than guessing");
    }
    assert!(!Folder::with(&plane(100)).train("").out.contains("no better"));
}

#[test]
fn the_loss_per_row_agrees_with_the_predictions() {
    let folder = Folder::with(&plane(41));
    folder.ok(&format!("{PLAIN} --precision f64 -o m.nn"));
    let answers = folder.ok("predict m.nn data.csv").out;
    let loss = |(i, answer): (usize, &str)| {
        (answer.parse::<f64>().unwrap() - (i % 7 + 2 * (i % 11)) as f64).powi(2)
    };
    let mut losses = Vec::from_iter(answers.lines().skip(1).enumerate().map(loss));
    losses.sort_by(f64::total_cmp);
    let mean = losses.iter().sum::<f64>() / 41.0;
    let sigma = (losses.iter().map(|loss| (loss - mean).powi(2)).sum::<f64>() / 41.0).sqrt();
    let found = &folder.json("evaluate m.nn data.csv")["row_loss"];
    let expected = [losses[40], losses[0], losses[20], mean, sigma];
    for (key, expected) in ["max", "min", "mid", "mean", "sigma"].into_iter().zip(expected) {
        assert!((number(&found[key]) - expected).abs() < 1e-9, "{key}: {found}");
    }
}

#[test]
fn a_traced_row_follows_from_the_weights_and_ends_in_the_prediction() {
    let row = |i: usize| {
        let a = if i % 9 == 4 { String::new() } else { (i % 13).to_string() };
        format!("{a},{},2024-03-{:02},{}", ["u", "v"][i % 2], i % 28 + 1, i % 13 + 5 * (i % 2))
    };
    let folder = Folder::with(&table("a,b,day,y", 200, row));
    folder.train("--task regression --precision f64 --activation tanh --hidden 5 --epochs 20");
    let all = folder.json("inspect m.nn data.csv --row 5 --weights");
    let (features, mut blend) = (numbers(&all["row"]["features"]), number(&all["bias"][0]));
    let names = all["features"].as_array().unwrap();
    let feature = |name: &str| features[names.iter().position(|it| it == name).unwrap()];
    assert_eq!(names.len(), features.len());
    assert_eq!(["a missing", "b = u", "b = v"].map(feature), [1.0, 1.0, 0.0]);
    for (m, member) in all["members"].as_array().unwrap().iter().enumerate() {
        let mut values = features.clone();
        for (l, layer) in member["layers"].as_array().unwrap().iter().enumerate() {
            let mut sums = numbers(&layer["bias"]);
            for (weights, x) in layer["weights"].as_array().unwrap().iter().zip(&values) {
                sums.iter_mut().zip(numbers(weights)).for_each(|(sum, w)| *sum += x * w);
            }
            let activation = if layer["activation"] == "tanh" { f64::tanh } else { |z| z };
            values = sums.into_iter().map(activation).collect();
            let traced = numbers(&all["row"]["members"][m][l]["outputs"]);
            assert!(traced.iter().zip(&values).all(|(a, b)| (a - b).abs() < 1e-12));
        }
        let (z, link) = (values[0], &all["links"][m]);
        let curved = link["knee"].as_f64().map(|knee| z.min(knee));
        blend += number(&all["weights"][m]) * curved.map_or(z, |top| top.exp() * (1.0 + z - top));
    }
    assert!((number(&all["row"]["blend"][0]) - blend).abs() < 1e-12);
    let answers = folder.ok("predict m.nn data.csv").out;
    let predicted: f64 = answers.lines().nth(5).unwrap().parse().unwrap();
    assert!((number(&all["row"]["answers"][0]) - predicted).abs() < 1e-12);
    folder.refuses("inspect m.nn data.csv --row 201", 2, "only 200 rows");
}

#[test]
fn wide_labels_align_in_the_confusion_matrix() {
    let row = |i: usize| format!("{},{}", i % 3, ["猫", "dog", "ハムスター"][i % 3]);
    let folder = Folder::with(&table("a,y", 90, row));
    folder.ok(&format!("{PLAIN} -o m.nn"));
    let text = folder.ok("evaluate m.nn data.csv").out;
    let (_, matrix) = text.split_once("(actual class down, predicted across)\n").unwrap();
    let widths = Vec::from_iter(matrix.lines().map(measure_text_width));
    assert_eq!(widths, [widths[0]; 4], "{matrix}");
}

#[test]
fn names_and_labels_cannot_steer_the_terminal() {
    const BAD: &str = "\x1b[2J\u{9b}\x07\u{202e}\u{2066}";
    let row = |i: usize| format!("{},c{BAD}{},l{BAD}{}", i % 7, i % 3, ["x", "yy"][i % 2]);
    let folder = Folder::with(&table(&format!("a{BAD},b{BAD},y{BAD}"), 60, row));
    for arguments in [
        &*format!("train data.csv --target y{BAD} -o m.nn"),
        "train data.csv --target absent",
        "predict m.nn data.csv --probabilities",
        "evaluate m.nn data.csv",
        "evaluate m.nn data.csv --json",
        "inspect m.nn",
        "inspect m.nn --json",
        "inspect m.nn data.csv --weights",
    ] {
        let seen = Screen::new(without_colour(&folder, &format!("{arguments} --quiet"))).finish();
        assert!(
            !seen.contains(|c: char| BAD.contains(c) && !c.is_ascii_graphic()),
            "{arguments}: {seen:?}"
        );
        assert_has(&seen, "202e");
    }
    assert_has(&folder.ok("predict m.nn data.csv").out, r"\u{202e}");
}

#[test]
fn help_has_examples_and_keeps_rare_flags_for_its_long_form() {
    let folder = Folder::new();
    for command in ["", "generate", "train", "predict", "evaluate", "inspect", "completions"] {
        let help = folder.ok(&format!("{command} -h")).out;
        assert_has(&help, "Examples:");
        assert!(help.lines().count() <= 50, "{help}");
    }
    assert!(!folder.ok("train -h").out.contains("--momentum"));
    assert_has(&folder.ok("train --help").out, "--momentum");
    assert_has(&folder.ok("completions bash").out, "--momentum");
}

#[test]
fn a_table_of_two_rows_or_fewer_gives_a_model_or_an_error_on_a_terminal() {
    for (text, expected) in [
        ("", "error: "),
        ("x,y\n", "error: "),
        ("x,y\n1,2\n", "error: "),
        ("x,y\n1,2\n2,4.5\n", "saved to"),
    ] {
        let folder = Folder::with(text);
        let seen = Screen::new(without_colour(&folder, "train data.csv --target y")).finish();
        assert_has(&seen, expected);
        assert_eq!(folder.path("data.nn").exists(), expected == "saved to", "{seen}");
    }
}
