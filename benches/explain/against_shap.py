"""CPU time and error of `nn predict --explain` and of KernelExplainer, on one core each.

Both explain the same model from the same reference row. nn's time is that of the whole command.
KernelExplainer takes its default number of samples, without the step that zeroes all effects but ten.
"""

import argparse
import io
import resource
import subprocess
import time
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from numpy_model import Array, NumpyModel
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target/explain"
# Inputs, recipe and training rows. On many rows, `auto` trains wider networks.
CASES = [(inputs, recipe, 3000) for recipe in ("auto", "plain") for inputs in (5, 10, 14, 30)]
CASES.insert(2, (10, "auto", 60_000))
TIMED_ROWS = 2000
# The rows that KernelExplainer explains, and on which errors are measured.
CHECKED_ROWS = 40
REPEATS = 3
# Past this many inputs, the true values are estimated from this many pairs of orders.
MOST_EXACT = 14
TRUE_ORDERS = 2000


def make_table(inputs: int, rows: int) -> pd.DataFrame:
    """A noisy target in which all inputs interact, some of them three at a time."""
    rng = np.random.default_rng(inputs)
    x = rng.uniform(-1, 1, (rows, inputs)).round(5)
    mix = (x @ rng.normal(size=(inputs, 4)) / np.sqrt(inputs / 3)).T
    y = np.sin(2 * mix[0]) + mix[1] * mix[2] + np.abs(mix[3]) + 0.5 * rng.normal(size=rows)
    y += 2 * x[:, :3].prod(axis=1) + (x[:, -2] > 0.3) * x[:, -1]
    return pd.DataFrame(x, columns=[f"x{at}" for at in range(inputs)]).assign(y=y)


def nn(*arguments: object) -> tuple[str, float]:
    """What the command prints, and its CPU seconds."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [str(part) for part in (ROOT / "target/release/nn", *arguments, "--threads", 1)]
    before = spent()
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return printed, spent() - before


def kernel_explainer(model: NumpyModel, rows: Array) -> tuple[Array, float]:
    explainer = shap.KernelExplainer(model, model.reference[None])
    before = time.process_time()
    effects = explainer.shap_values(rows, l1_reg=False, silent=True)
    return effects, time.process_time() - before


def exact_values(model: NumpyModel, row: Array) -> Array:
    n, coalitions = len(row), np.arange(1 << len(row))
    has = (coalitions[:, None] >> np.arange(n) & 1).astype(bool)
    payoffs = model(np.where(has, row, model.reference))
    weights = np.array([1 / (n * comb(n - 1, size)) for size in range(n)])

    def value(player: int) -> float:
        without = coalitions[~has[:, player]]
        gains = payoffs[without | 1 << player] - payoffs[without]
        return weights[has[without].sum(axis=1)] @ gains

    return np.array([value(player) for player in range(n)])


def sampled_values(model: NumpyModel, row: Array) -> Array:
    n, rng, total = len(row), np.random.default_rng(0), np.zeros(len(row))
    for _ in range(TRUE_ORDERS // 20):
        places = rng.random((20, n)).argsort(axis=1)
        places = np.concatenate([places, n - 1 - places])
        has = places[:, None, :] < np.arange(n + 1)[:, None]
        payoffs = model(np.where(has, row, model.reference).reshape(-1, n)).reshape(-1, n + 1)
        total += np.take_along_axis(np.diff(payoffs), places, axis=1).sum(axis=0)
    return total / (2 * TRUE_ORDERS)


def errors(effects: Array, truth: Array) -> str:
    """The mean and the worst of each row's summed error, as a share of its effects' sizes."""
    shares = np.abs(effects - truth).sum(axis=1) / np.abs(truth).sum(axis=1)
    return f"{shares.mean():.2%}, {shares.max():.2%}"


def compare(inputs: int, recipe: str, training_rows: int) -> str:
    table, data, path = make_table(inputs, training_rows), WORK / "rows.csv", WORK / "model.nn"
    table.to_csv(data, index=False)
    nn("train", data, "--target", "y", "--recipe", recipe, "-o", path)
    table[:TIMED_ROWS].to_csv(data, index=False)
    model, rows = NumpyModel(path), table.to_numpy()[:CHECKED_ROWS, :-1]

    our_seconds, their_seconds = [], []
    for _ in range(REPEATS):
        printed, seconds = nn("predict", path, data, "--explain")
        our_seconds.append(seconds / TIMED_ROWS)
        theirs, seconds = kernel_explainer(model, rows)
        their_seconds.append(seconds / CHECKED_ROWS)
    written = pd.read_csv(io.StringIO(printed))[:CHECKED_ROWS]
    np.testing.assert_allclose(model(rows), written["y"], atol=1e-4)
    ours = written.filter(like="effect(").to_numpy()

    true_values = exact_values if inputs <= MOST_EXACT else sampled_values
    truth = np.array([true_values(model, row) for row in rows])
    our_time, their_time = min(our_seconds), min(their_seconds)
    width = max(len(bias) for layers in model.members for _, bias, _ in layers)
    return (
        f"| {inputs} | `{recipe}`: {len(model.members)} of width {width} | {1e3 * our_time:.3f} "
        f"| {1e3 * their_time:.1f} | {their_time / our_time:.0f} "
        f"| {errors(ours, truth)} | {errors(theirs, truth)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, nargs="+", help="only the cases of these sizes")
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    np.random.seed(0)
    print("| Inputs | Networks | nn, ms | shap, ms | Ratio | nn's error | shap's error |")
    print("|---|---|---|---|---|---|---|")
    with threadpool_limits(1):
        for inputs, recipe, rows in CASES:
            if arguments.inputs is None or inputs in arguments.inputs:
                print(compare(inputs, recipe, rows), flush=True)


if __name__ == "__main__":
    main()
