"""Trains and predicts on a million rows of Friedman's function, on all cores, beside peers."""

import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from command import NN, WORK, nn, nn_json
from sklearn.ensemble import HistGradientBoostingRegressor

ROWS, COLUMNS = 1_000_000, 20


def write(path: Path, rows: int, seed: int) -> Path:
    """Five inputs that matter, fifteen that do not, and noise of deviation 1."""
    if not path.exists():
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.random((rows, COLUMNS))).add_prefix("x")
        curves = 10 * np.sin(np.pi * table.x0 * table.x1) + 20 * (table.x2 - 0.5) ** 2
        table["y"] = curves + 10 * table.x3 + 5 * table.x4 + random.normal(size=rows)
        table.to_csv(path, index=False, float_format="%.10g")
    return path


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def with_peak(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of a run of nn, by GNU time."""
    command = ["time", "-f", "%e %M", str(NN), *map(str, arguments)]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stderr.split()
    return float(report[-2]), int(report[-1]) * 1024 / 1e6


def with_pandas(session: onnxruntime.InferenceSession, data: Path, output: Path) -> None:
    table = pd.read_csv(data)
    columns = {it.name: table[[it.name]].to_numpy() for it in session.get_inputs()}
    # Blocks are faster than the whole table at once, since they stay in cache.
    blocks = [
        session.run(None, {name: cells[top : top + 2048] for name, cells in columns.items()})[0]
        for top in range(0, len(table), 2048)
    ]
    pd.DataFrame({"y": np.concatenate(blocks).ravel()}).to_csv(output, index=False)


if __name__ == "__main__":
    train, test = write(WORK / "train.csv", ROWS, 0), write(WORK / "test.csv", ROWS // 10, 1)
    model, exported, answers = WORK / "million.nn", WORK / "million.onnx", WORK / "answers.csv"

    took, peak = with_peak("train", train, "--target", "y", "-o", model)
    error = nn_json("evaluate", model, test)["rmse"]
    print(f"nn train: {took:.1f} s with reading, {peak:.0f} MB, RMSE {error:.4f}")
    x, new_x, boosting = pd.read_csv(train), pd.read_csv(test), HistGradientBoostingRegressor()
    y, new_y = x.pop("y"), new_x.pop("y")
    took = seconds(lambda: boosting.fit(x, y))
    error = np.sqrt(((boosting.predict(new_x) - new_y) ** 2).mean())
    print(f"HistGradientBoosting: {took:.1f} s without reading, RMSE {error:.4f}")

    took, peak = min(with_peak("predict", model, train, "-o", answers) for _ in range(3))
    print(f"nn predict: {took:.2f} s, {peak:.0f} MB")
    # The second peer has as many weights, but no bins to compute.
    width = round((nn_json("inspect", model)["parameters"] + COLUMNS**2 / 4) ** 0.5 - COLUMNS / 2)
    shape = ["--recipe", "plain", "--hidden", f"{width},{width}", "--epochs", 1]
    nn("train", test, "--target", "y", *shape, "-o", WORK / "plain.nn")
    for name, source in [("the same model", model), ("one network as large", WORK / "plain.nn")]:
        nn("export", source, "--to", "onnx", "-o", exported)
        job = partial(with_pandas, onnxruntime.InferenceSession(exported), train, answers)
        theirs = seconds(job, repeats=2)
        print(f"pandas and ONNX Runtime, {name}: {theirs:.2f} s, {theirs / took:.1f}x as long")
