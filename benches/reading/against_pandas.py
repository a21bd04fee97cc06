"""Times nn-data and pandas.read_csv on the same million-row files, and prints a Markdown table.

    python benches/reading/against_pandas.py FOLDER

The files, 1.2 GB in all, are written to FOLDER once. Each time is the best of --repeats runs.
"""

import argparse
import csv
import json
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROWS = 1_000_000
# Writing is slow, so each file repeats this many rows.
DISTINCT_ROWS = 50_000
BLOCK_ROWS = 1 << 16
# For each file, the arguments of to_csv.
FILES: dict[str, dict[str, Any]] = {
    "6-decimals": {"float_format": "%.6f"},
    "10-digits": {"float_format": "%.10g"},
    "17-digits": {},
    "decimal-commas": {"float_format": "%.6f", "sep": ";", "decimal": ","},
    "words": {},
    "words-quoted": {"quoting": csv.QUOTE_ALL},
}


def friedman() -> pd.DataFrame:
    """Friedman's first function with 15 irrelevant inputs and unit noise."""
    rng = np.random.default_rng(0)
    x = rng.random((DISTINCT_ROWS, 20))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    y += 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(size=DISTINCT_ROWS)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def words() -> pd.DataFrame:
    """Ten columns of 4 to 2048 categories, and one of numbers."""
    rng = np.random.default_rng(0)
    names = np.array([f"kind {index}" for index in range(2048)])
    columns = {
        f"word{index}": rng.choice(names[: 4 << index], DISTINCT_ROWS) for index in range(10)
    }
    return pd.DataFrame(columns).assign(y=rng.random(DISTINCT_ROWS).round(4))


def build() -> str:
    command = ["cargo", "bench", "--bench", "reading", "--no-run", "--message-format", "json"]
    messages = subprocess.check_output(command, cwd=Path(__file__).parent, text=True).splitlines()
    built = (json.loads(message).get("executable") for message in reversed(messages))
    return str(next(filter(None, built)))


def time_pandas(path: Path, mode: str) -> float:
    notation = {key: value for key, value in FILES[path.stem].items() if key in ("sep", "decimal")}
    start = time.perf_counter()
    if mode == "whole":
        rows = len(pd.read_csv(path, **notation))
    else:
        rows = sum(map(len, pd.read_csv(path, chunksize=BLOCK_ROWS, **notation)))
    assert rows == ROWS
    return time.perf_counter() - start


def time_nn(program: str, path: Path, mode: str, threads: int) -> float:
    seconds, rows = subprocess.check_output([program, mode, str(threads), path]).split()
    assert int(rows) == ROWS
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--program", help="the benchmark's executable, if it is already built")
    arguments = parser.parse_args()
    program, runs = arguments.program or build(), range(arguments.repeats)
    print(f"| File | Read | pandas {pd.__version__} | nn, 1 thread | nn, 2 threads | Ratio |")
    print("|---|---|---|---|---|---|")
    for name in arguments.files:
        path = arguments.folder / f"{name}.csv"
        if not path.exists():
            frame = words() if name.startswith("words") else friedman()
            header, body = frame.to_csv(index=False, **FILES[name]).split("\n", 1)
            path.write_text(header + "\n" + body * (ROWS // DISTINCT_ROWS), newline="")
        for mode in ("whole", "streamed"):
            peer = min(time_pandas(path, mode) for _ in runs)
            one, two = (min(time_nn(program, path, mode, count) for _ in runs) for count in (1, 2))
            print(
                f"| {name} | {mode} | {peer:.2f} s | {one:.2f} s | {two:.2f} s | {peer / two:.1f} |"
            )


if __name__ == "__main__":
    main()
