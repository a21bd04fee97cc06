//! A disk that fills, a process that is killed, threads that cannot start, and input past the limits.
#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use flate2::{Compression, write::GzEncoder};
use rustix::process::{Pid, Signal, kill_process};

use crate::{Folder, assert_has, plane, table};

const TRAIN: &str = "train data.csv --target y --recipe plain --epochs 1";
/// A cap of 400 MB. Each thread's arena would take 64 MB of it.
const LITTLE_MEMORY: &str = "ulimit -v 400000; export MALLOC_ARENA_MAX=1";
/// No address space has room for such a stack.
const NO_THREADS: &str = "RUST_MIN_STACK=1000000000000000000";

/// Runs nn after some shell commands, and gives its messages too.
fn under(folder: &Folder, limits: &str, arguments: &str) -> (Output, String) {
    let script = format!("ulimit -c 0; {limits}; exec \"$0\" {arguments}");
    let mut shell = Command::new("bash");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_nn")]).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr).into();
    (output, messages)
}

/// Past a limit on the size of files, a write fails as on a full disk if SIGXFSZ is ignored. If it
/// is not, the process dies in mid-write with no more chance to tidy up than after `kill -9`.
#[test]
fn a_write_that_fails_or_is_killed_midway_damages_no_file() {
    let folder = Folder::with(&plane(500));
    folder.plain("--epochs 1 --checkpoint run.ckpt");
    folder.write("out", "old");
    let contents = || Vec::from_iter(folder.names().into_iter().map(|it| (folder.read(&it), it)));
    let before = contents();
    for arguments in [
        &*format!("{TRAIN} -o m.nn --seed 1"),
        &*format!("{TRAIN}0 -o m.nn --checkpoint run.ckpt --resume"),
        "predict m.nn data.csv -o out",
        "evaluate m.nn data.csv --report out",
        "export m.nn --to c -o out",
        "generate xor -o out",
    ] {
        let (failed, messages) = under(&folder, "ulimit -f 1; trap '' XFSZ", arguments);
        assert_eq!(failed.status.code(), Some(1), "{arguments}: {messages}");
        assert_has(&messages, "cannot write");
        assert!(contents() == before, "{arguments}: {:?}", folder.names());
        let (killed, _) = under(&folder, "ulimit -f 1", arguments);
        assert_eq!(killed.status.signal(), Some(Signal::XFSZ.as_raw()), "{arguments}");
        let unfinished = folder.names().into_iter().filter(|name| name.starts_with(".nn-"));
        unfinished.for_each(|name| std::fs::remove_file(folder.path(&name)).unwrap());
        assert!(contents() == before, "{arguments}: {:?}", folder.names());
    }
}

#[test]
fn a_signal_while_answers_are_written_leaves_the_folder_as_it_was() {
    let folder = Folder::with(&plane(50));
    folder.plain("--epochs 1");
    folder.write("out", "old");
    let before = (folder.names(), folder.read("out"));
    for signal in [Signal::INT, Signal::TERM] {
        // In a pipeline, the signal ends the rows too.
        for rows_end in [false, true] {
            let mut child = folder.command("predict m.nn -o out").spawn().unwrap();
            let mut rows = child.stdin.take().unwrap();
            // This is more than a pipe holds, so it returns once nn is reading.
            rows.write_all(plane(200_000).as_bytes()).unwrap();
            assert!(folder.names().iter().any(|name| name.starts_with(".nn-")));
            kill_process(Pid::from_child(&child), signal).unwrap();
            let _still_open = (!rows_end).then_some(rows);
            assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
            assert_eq!((folder.names(), folder.read("out")), before);
        }
    }
}

#[test]
fn where_no_thread_can_start_the_results_are_the_same() {
    let folder = Folder::with(&plane(2000));
    let train = format!("{TRAIN} --hidden 256,256 --batch-size 1000");
    for (arguments, output) in [
        (&*train, "data.nn"),
        ("train data.csv --target y --epochs 2", "blend.nn"),
        ("predict data.nn data.csv", "answers.csv"),
    ] {
        folder.ok(&format!("{arguments} -o {output}"));
        for threads in [1, 4] {
            let arguments = format!("{arguments} --threads {threads} -o alone{threads}.{output}");
            let (alone, messages) = under(&folder, &format!("export {NO_THREADS}"), &arguments);
            assert!(alone.status.success(), "{arguments}: {messages}");
            assert!(folder.read(&format!("alone{threads}.{output}")) == folder.read(output));
        }
    }
}

#[test]
fn where_no_thread_can_start_one_ctrl_c_ends_training() {
    let folder = Folder::with(&plane(200));
    let (name, value) = NO_THREADS.split_once('=').unwrap();
    let mut child = folder.command(&format!("{TRAIN}000000000")).env(name, value).spawn().unwrap();
    // By its first decision, it has caught Ctrl-C.
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
}

#[test]
fn each_output_of_training_is_tried_before_the_rows_are_read() {
    // Reading would fail with another message.
    let folder = Folder::with("a,y\n1,2\n3\n4,5\n");
    for flag in ["-o", "--checkpoint", "--report"] {
        // Not even root can make a file in /proc.
        for path in ["missing/new", "/proc/new", &"n".repeat(256)] {
            folder.refuses(&format!("{TRAIN} {flag} {path}"), 1, "cannot write");
        }
    }
    let (_, messages) = under(&folder, "ulimit -f 0; trap '' XFSZ", TRAIN);
    assert_has(&messages, "cannot write data.nn");
}

#[test]
fn a_flipped_weight_bit_stops_every_command() {
    let folder = Folder::with(&plane(9));
    folder.plain("--epochs 1");
    let mut model = folder.read("m.nn");
    *model.iter_mut().nth_back(3).unwrap() ^= 1;
    std::fs::write(folder.path("m.nn"), model).unwrap();
    for arguments in [
        "predict m.nn data.csv",
        "evaluate m.nn data.csv",
        "inspect m.nn",
        "export m.nn --to c -o m.c",
        "train data.csv --continue m.nn",
    ] {
        folder.refuses(arguments, 1, "the checksum does not match");
    }
}

#[test]
fn what_is_too_large_is_refused_in_little_memory() {
    let folder = Folder::with(&plane(9));
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all("1,2,3,4,5,6,7,8\n".repeat(1 << 16).as_bytes()).unwrap();
    let megabyte = packer.finish().unwrap();
    std::fs::write(folder.path("bomb.gz"), megabyte.repeat(500)).unwrap();
    folder.write("wide.csv", &("a,".repeat(100_000) + "y\n"));
    folder.write("classes.csv", &table("a,y", 30_003, |i| format!("{},k{}", i % 7, i / 3)));
    for (arguments, expected) in [
        ("train /dev/zero --target y", "16777216 bytes in a row"),
        ("train wide.csv --target y", "100000 columns"),
        ("train classes.csv --target y", "10001 classes, and the limit is 10000"),
        ("train bomb.gz --inputs 7", "not enough memory"),
        ("train data.csv --target y --hidden 20000,20000", "parameters"),
        ("train data.csv --target y --hidden 6000,6000", "out of memory"),
        ("train data.csv --target y --hidden 50000000", "widths of at most"),
        ("generate xor --rows 1000000000000", "--rows"),
    ] {
        let (refused, messages) = under(&folder, LITTLE_MEMORY, arguments);
        assert!(matches!(refused.status.code(), Some(1 | 2)), "{arguments}: {messages}");
        assert_has(&messages, expected);
    }
}

#[test]
fn scoring_takes_no_memory_for_each_row_and_class() {
    // The probabilities alone would take 480 MB.
    let row = |i: usize| format!("{},k{}", i % 13, i % 2000);
    let folder = Folder::with(&table("a,y", 2000, row));
    folder.write("many.csv", &table("a,y", 30_000, row));
    folder.plain("--epochs 1 --hidden none --task classification");
    let (scored, messages) = under(&folder, LITTLE_MEMORY, "evaluate m.nn many.csv --json");
    assert!(scored.status.success(), "{messages}");
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&scored.stdout).unwrap()["rows"],
        30_000
    );
}
