"""Times the exports of any models, beside `nn predict`, and prints a Markdown table.

Usage: models.py NN MODEL ROWS [MODEL ROWS]...

ROWS is a CSV file with the columns of the training file. Times are processor time on one core.
Needs Linux, GCC, rustc, onnxruntime and safetensors.
"""

import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open

# Each calls the self-test, which predicts four rows, as often as its argument says.
C_CALLER = """#include <stdlib.h>
#include "m.h"
int main(int count, char **arguments) {
    int (*volatile test)(void) = m_self_test, (*volatile inside)(const m_input *) = m_in_range;
    for (int i = atoi(arguments[count - 1]); i > 0; i--) if (!test() || !inside) return 1;
}
"""
RUST_CALLER = """mod m;
fn main() {
    std::hint::black_box(m::in_range as fn(&m::Input) -> bool);
    let calls: u32 = std::env::args().last().unwrap().parse().unwrap();
    assert!((0..calls).all(|_| m::self_test()));
}
"""
COMPILERS = {
    "c": ("m.h", "caller.c", C_CALLER, "gcc -O3 -march=native"),
    "rust": ("m.rs", "caller.rs", RUST_CALLER, "rustc -C opt-level=3 -C target-cpu=native"),
}
SECONDS = 0.25


def run(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def each(seconds_for: Callable[[int], float]) -> float:
    """The time of one more repeat, without what it takes to start."""
    start, repeats = seconds_for(1), 4
    while (seconds := seconds_for(1 + repeats) - start) < SECONDS:
        repeats *= 4
    return seconds / repeats


def number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def source(nn: str, model: str, language: str, folder: Path) -> list[float]:
    """The times to export, to compile, and to predict a row."""
    export, caller, text, compiler = COMPILERS[language]
    writing = run(nn, "export", model, "--to", language, "--name", "m", "-qo", folder / export)
    (folder / caller).write_text(text)
    compiling = run(*compiler.split(), folder / caller, "-o", folder / "caller")
    return [writing, compiling, each(lambda calls: run(folder / "caller", calls)) / 4]


def onnx(nn: str, model: str, rows: list[dict[str, str]], folder: Path) -> list[float]:
    """The times to export, to load, and to predict a row alone and in a batch."""
    writing = run(nn, "export", model, "--to", "onnx", "-qo", folder / "m.onnx")
    options, start = onnxruntime.SessionOptions(), time.process_time()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "m.onnx", options)
    times = [writing, time.process_time() - start]
    for batch in (rows[:1], rows[:256]):
        feed = {
            it.name: np.array([[row[it.name]] for row in batch], object)
            if it.type == "tensor(string)"
            else np.array([[number(row[it.name])] for row in batch])
            for it in session.get_inputs()
        }

        def seconds_for(calls: int, feed: object = feed) -> float:
            start = time.process_time()
            for _ in range(calls):
                session.run(None, feed)
            return time.process_time() - start

        seconds_for(1)
        times.append(each(seconds_for) / len(batch))
    return times


def library(nn: str, model: str, path: Path, folder: Path) -> float:
    """The time for a row in a long file, reading and writing included."""
    header, *lines = path.read_text().splitlines(keepends=True)

    def seconds_for(copies: int) -> float:
        (folder / "rows.csv").write_text(header + "".join(lines) * copies)
        return run(nn, "predict", model, folder / "rows.csv", "-qo", folder / "answers.csv")

    return each(seconds_for) / len(lines)


def measure(nn: str, model: str, path: Path, folder: Path) -> list[str]:
    rows = list(csv.DictReader(path.read_text().splitlines()))
    with safe_open(model, "numpy") as file:
        weights = sum(file.get_tensor(name).size for name in list(file.keys()))
    c, rust = (source(nn, model, language, folder) for language in COMPILERS)
    graph = onnx(nn, model, rows, folder)
    seconds = [max(c[0], rust[0], graph[0]), c[1], rust[1], graph[1]]
    per_row = [c[2], rust[2], *graph[2:], library(nn, model, path, folder)]
    sizes = [Path(model).stem, f"{len(rows[0]):,}", f"{weights:,}"]
    return sizes + [f"{it:.2f} s" for it in seconds] + [f"{it * 1e6:,.1f} µs" for it in per_row]


if __name__ == "__main__":
    if len(sys.argv) < 4 or len(sys.argv) % 2:
        sys.exit(__doc__)
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    heads = ["Model", "Columns", "Weights", "Export", "gcc", "rustc", "ONNX load", "C", "Rust"]
    heads += ["ONNX, 1 row", "ONNX, 256 rows", "nn predict"]
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    for model, rows in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(sys.argv[1], model, Path(rows), Path(folder))
        print("|", " | ".join(cells), "|", flush=True)
