"""Time nn-gpu beside PyTorch and JAX on a CUDA device, and print a Markdown table."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from table import Row, print_table, speed, times
from workload import Workload, standard

PEERS = ["PyTorch", "JAX"]
PRECISIONS = ["f32", "f16"]
NETWORKS = [((32, 64, 64, 64, 4), "squared"), ((32, 128, 128, 128, 10), "cross-entropy")]
# Each batch size, with the steps in its epoch.
BATCHES = {256: 256, 4096: 128, 65_536: 32}


def take_turns(commands: list[list[str]]) -> list[list[float]]:
    """All the programs compile side by side; then each in turn has the device to itself."""
    limits = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    pipe, env = subprocess.PIPE, os.environ | limits
    programs = [subprocess.Popen(c, stdin=pipe, stdout=pipe, text=True, env=env) for c in commands]
    greetings = [program.stdout.readline() for program in programs if program.stdout]
    print(greetings[0], end="", file=sys.stderr)
    figures = [[float(word) for word in p.communicate("\n")[0].split()] for p in programs]
    if failed := [" ".join(c) for c, p in zip(commands, programs, strict=True) if p.returncode]:
        sys.exit("\n".join(["These failed:", *failed]))
    return figures


def commands_for(nn: list[str], w: Workload, precision: str) -> list[list[str]]:
    script = str(Path(__file__).with_name("gpu_peers.py"))
    ours = [*nn, precision, w.loss, *map(str, (w.rows, w.batch, *w.layers))]
    return [ours, *([sys.executable, script, p, precision, json.dumps(asdict(w))] for p in PEERS)]


def rows(nn: list[str]) -> Iterator[Row]:
    cases = [
        (Workload(layers, "relu", loss, batch * steps, batch, epochs=1), precision)
        for layers, loss in NETWORKS
        for precision in PRECISIONS
        for batch, steps in BATCHES.items()
    ]
    cases += [(standard()["wide"], precision) for precision in PRECISIONS]
    figures = take_turns([command for case in cases for command in commands_for(nn, *case)])
    yield ["Job", "Network", "Precision", "Batch", "nn", *PEERS, "nn / faster peer"]
    for job, name in enumerate(["Training", "Prediction"]):
        speeds = (figure[job] for figure in figures)
        for w, precision in cases:
            ours, *theirs = (next(speeds) for _ in ["nn", *PEERS])
            figures_shown = [*map(speed, [ours, *theirs]), times(ours / max(theirs))]
            yield [name, w.shape, precision, f"{w.batch:,}", *figures_shown]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nn", help="nn-gpu's `speed` benchmark, if it was built elsewhere")
    built = parser.parse_args().nn
    cargo = ["cargo", "bench", "--quiet", "--package=nn-gpu", "--bench=speed", "--"]
    print_table("On a GPU, in rows a second", rows([built] if built else cargo))
