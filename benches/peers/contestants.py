"""Runs each contestant in a process of its own, on chosen cores, and reads its figure."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
from workload import Workload

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILT = ROOT / "target" / "peers"
NN = ROOT / "target" / "release" / "nn"
CORES = sorted(os.sched_getaffinity(0))

Command = Sequence[object]


def pinned(command: Command, cores: Sequence[int]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)]


def output_of(command: Command, cores: int = 1) -> str:
    threads = dict.fromkeys(["RAYON_NUM_THREADS", "CANDLE_NUM_THREADS"], str(cores))
    # These would tie NumPy and scikit-learn to older kernels.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    arguments, env = pinned(command, CORES[:cores]), inherited | threads | {"JAX_PLATFORMS": "cpu"}
    done = subprocess.run(arguments, env=env, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr}")
    return done.stdout


@cache
def table_of(w: Workload) -> tuple[Path, list[str]]:
    """The workload's rows as a CSV file, and the flags that name its targets."""
    x, y = w.data()
    targets = [f"y{index}" for index in range(1 if w.classifies else w.layers[-1])]
    header = ",".join([*(f"x{index}" for index in range(w.layers[0])), *targets])
    path = BUILT / "tables" / f"{w.layers[0]}-{w.layers[-1]}-{w.loss}-{w.rows}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack([x, y]), "%.6g", ",", header=header, comments="")
    task = "classification" if w.classifies else "regression"
    return path, [f"--task={task}", *(f"--target={name}" for name in targets)]


def nn(w: Workload, *flags: str, cores: int = 1, repeats: int = 3) -> float:
    """Rows a second through `nn train`, scaling and set-up included; the best of some runs."""
    path, columns = table_of(w)
    command = [
        *(NN, "train", path, *columns, "--recipe=plain", "--json", "-o", BUILT / "model.nn"),
        f"--hidden={','.join(map(str, w.layers[1:-1]))}",
        *(f"--activation={w.activation}", f"--loss={w.loss}", f"--epochs={w.epochs}"),
        *(f"--batch-size={w.batch}", "--learning-rate=0.001", *flags),
    ]
    runs = [json.loads(output_of(command, cores)) for _ in range(repeats)]
    return max(run["rows"] * run["epochs"] / run["train_seconds"] for run in runs)


def nn_prediction() -> dict[str, float]:
    """The library's rows a second for each of the criterion benchmark's prediction groups."""
    command = ["cargo", "bench", "--bench=engine", "--", "/predict/"]
    output_of(command)
    speeds = {}
    for run in (ROOT / "target" / "criterion").glob("*_predict/nn/new"):
        about, sample = (
            json.loads((run / f"{n}.json").read_text()) for n in ("benchmark", "sample")
        )
        fastest = max(np.divide(sample["iters"], sample["times"]))
        speeds[about["group_id"].split("/")[0]] = 1e9 * about["throughput"]["Elements"] * fastest
    return speeds


def python_peer(name: str, w: Workload, cores: int = 1) -> float:
    command = [sys.executable, HERE / "python_peers.py", name, json.dumps(asdict(w))]
    return float(output_of(command, cores))


def native_peer(name: str, w: Workload) -> tuple[float, float]:
    """Rows a second in training, and in predicting one row at a time; the best of three runs."""
    candle = [BUILT / "release" / "candle-peer", w.activation, w.loss, w.rows, w.batch]
    program = candle if name == "candle" else [BUILT / "fann", w.rows]
    runs = [output_of([*program, w.epochs, *w.layers]).split() for _ in range(3)]
    return max(float(run[0]) for run in runs), max(1e9 / float(run[1]) for run in runs)


def peak_gflops() -> float:
    return max(float(output_of([BUILT / "peak"])) for _ in range(3))


def core_to_core_ns() -> float:
    return float(output_of([BUILT / "latency"], cores=2))


def has_avx512() -> bool:
    command = [NN, "--simd=avx512", "generate", "xor"]
    return subprocess.run(pinned(command, CORES), capture_output=True, check=False).returncode == 0
