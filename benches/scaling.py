"""Processor time and peak memory of train, predict and evaluate as a table grows tenfold.

Usage: python benches/scaling.py target/release/nn. Needs GNU time.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

# For each table: its rows, columns of numbers, categories in one more column, and classes.
TABLES = {
    "100,000 rows of 10 columns": (100_000, 10, 0, 0),
    "1,000,000 rows": (1_000_000, 10, 0, 0),
    "9,999 columns in 50 rows": (50, 9_999, 0, 0),
    "99,990 columns": (50, 99_990, 0, 0),
    "1,000 categories in 100,000 rows": (100_000, 1, 1_000, 0),
    "10,000 categories": (100_000, 1, 10_000, 0),
    "200 classes in 10,000 rows": (10_000, 2, 0, 200),
    "2,000 classes": (10_000, 2, 0, 2_000),
}


def write(path: Path, rows: int, columns: int, categories: int, classes: int) -> None:
    dice = random.Random(0)
    numbers = [f"{dice.gauss(0, 1):.4f}" for _ in range(50_000)]
    with path.open("w") as file:
        print(*(f"x{i}" for i in range(columns + bool(categories))), "y", sep=",", file=file)
        for _ in range(rows):
            cells = dice.choices(numbers, k=columns)
            if categories:
                cells.append(f"name{dice.randrange(categories)}")
            cells.append(f"class{dice.randrange(classes)}" if classes else dice.choice(numbers))
            print(",".join(cells), file=file)


def measure(*command: str | Path) -> str:
    run = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    user, system, kibibytes = map(float, run.stderr.split()[-3:])
    return f"{user + system:.2f} s, {kibibytes / 1024:.0f} MiB"


def main(nn: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.csv"), Path(folder, "model.nn")
        for name, shape in TABLES.items():
            write(data, *shape)
            flags = ["--target", "y", "--epochs", "1", "--threads", "1"]
            costs = [measure(nn, "train", data, *flags, "-o", model)]
            costs += [measure(nn, command, model, data) for command in ("predict", "evaluate")]
            print("|", " | ".join([name, *costs]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
