"""Times nn-data and pandas on the same files, and prints a Markdown table.

    python benches/reading/against_pandas.py FOLDER

The files, 3 GB in all, are written to FOLDER once. Each time is the best of --repeats runs.
Workbooks need openpyxl and python-calamine, and Parquet needs pyarrow.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from files import FILES

MODES = ["whole", "streamed"]


def build() -> str:
    command = ["cargo", "bench", "--bench", "reading", "--no-run", "--message-format", "json"]
    messages = subprocess.check_output(command, cwd=Path(__file__).parent, text=True).splitlines()
    built = (json.loads(message).get("executable") for message in reversed(messages))
    return str(next(filter(None, built)))


def time_peer(read: Callable[[], int], rows: int) -> float:
    start = time.perf_counter()
    assert read() == rows
    return time.perf_counter() - start


def time_nn(program: str, path: Path, mode: str, threads: int) -> float:
    seconds, rows = subprocess.check_output([program, mode, str(threads), path]).split()
    assert int(rows) == FILES[path.name].rows
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--program", help="the benchmark's executable, if it is already built")
    arguments = parser.parse_args()
    program, runs = arguments.program or build(), range(arguments.repeats)
    print("| File | Read | Peer | Peer's time | nn, 1 thread | nn, 2 threads | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for name in arguments.files:
        path, file = arguments.folder / name, FILES[name]
        if not path.exists():
            file.write(path)
        for mode in arguments.modes:
            for peer, read in file.peers(path, mode).items():
                theirs = min(time_peer(read, file.rows) for _ in runs)
                one, two = (min(time_nn(program, path, mode, n) for _ in runs) for n in (1, 2))
                times = " | ".join(f"{seconds:.3g} s" for seconds in (theirs, one, two))
                print(f"| {name} | {mode} | {peer} | {times} | {theirs / two:.1f} |", flush=True)


if __name__ == "__main__":
    main()
