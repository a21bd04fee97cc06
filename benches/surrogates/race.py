"""Fits smooth functions with nn and with scikit-learn, and prints tables in Markdown.

Needs NumPy and scikit-learn. Each cell is the median over the seeds, which decide the rows, the
noise and the first weights. Ratios are taken seed by seed, and show their range.
"""

import argparse
import json
import math
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median

import scikit_learn
from problems import FUNCTIONS, Problem, sample
from scikit_learn import Fit

EXACT = {"method": "lm", "hidden": [12, 12], "activation": "silu", "iterations": 300}
NOISY = {"method": "lm", "hidden": [12, 12], "activation": "tanh", "iterations": 100}
LBFGS = {"method": "lbfgs", "hidden": [16, 16], "activation": "tanh", "iterations": 5000}
NOISE = 0.05
# Both sides keep the best of this many runs.
RUNS = 3


@cache
def program() -> str:
    build = ["cargo", "bench", "-q", "--bench=surrogates", "--no-run", "--message-format=json"]
    messages = subprocess.check_output(build, cwd=Path(__file__).parent).splitlines()
    return next(filter(None, (json.loads(line).get("executable") for line in messages)))


def nn(settings: dict[str, object], problem: Problem, seed: int, threads: int = 2) -> list[Fit]:
    """Where nn stood after each iteration."""
    rows = {name: values.tolist() for name, values in vars(problem).items()}
    job = json.dumps(settings | rows | {"seed": seed, "threads": threads, "runs": RUNS})
    lines = subprocess.check_output([program()], input=job, text=True).splitlines()
    return [Fit(**json.loads(line)) for line in lines]


def seconds_until(course: list[Fit], is_there: Callable[[Fit], bool]) -> float:
    return next((fit.seconds for fit in course if is_there(fit)), math.inf)


@cache
def converged(name: str, seed: int) -> Fit:
    fits = (scikit_learn.fit("lbfgs", sample(name, 0, seed), seed) for _ in range(RUNS))
    return min(fits, key=lambda fit: fit.seconds)


def exact(name: str, seed: int) -> dict[str, float]:
    """Levenberg-Marquardt on rows with no noise, beside scikit-learn's L-BFGS."""
    problem, peer = sample(name, 0, seed), converged(name, seed)
    course = nn(EXACT, problem, seed)
    level = seconds_until(course, lambda fit: fit.error <= peer.error)
    return {
        "Error": course[-1].error,
        "Seconds": course[-1].seconds,
        "Peer's error": peer.error,
        "Peer's seconds": peer.seconds,
        "Times lower": peer.error / course[-1].error,
        "Times sooner at its error": peer.seconds / level,
    }


def noisy(name: str, seed: int) -> dict[str, float]:
    """Levenberg-Marquardt on noisy rows, scored against the function itself."""
    problem = sample(name, NOISE, seed)
    ours = nn(NOISY, problem, seed)[-1]
    adam, lbfgs, process = (scikit_learn.fit(kind, problem, seed) for kind in scikit_learn.KINDS)
    return {
        "Error": ours.error,
        "MLP, defaults": adam.error,
        "MLP, L-BFGS": lbfgs.error,
        "Gaussian process": process.error,
        "Times the process's error": ours.error / process.error,
    }


def lbfgs(name: str, seed: int) -> dict[str, float]:
    """The time that nn's L-BFGS takes to scikit-learn's final loss, on the same network."""
    problem, peer = sample(name, 0, seed), converged(name, seed)
    row = {"Peer's loss": peer.loss, "Peer's seconds": peer.seconds}
    for threads, cores in (1, "one core"), (2, "two cores"):
        course = nn(LBFGS, problem, seed, threads)
        seconds = seconds_until(course, lambda fit: fit.loss <= peer.loss)
        row[f"Times sooner on {cores}"] = peer.seconds / seconds
    return row


def cell(title: str, values: list[float]) -> str:
    if title.startswith("Times"):
        low, middle, high = (float(f"{of(values):.3g}") for of in (min, median, max))
        return f"{middle:,g} ({low:,g} to {high:,g})"
    return f"{median(values):.1e}" if median(values) < 0.005 else f"{median(values):.2g}"


def main() -> None:
    sections = {section.__name__: section for section in (exact, noisy, lbfgs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--functions", nargs="+", choices=FUNCTIONS, default=list(FUNCTIONS))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for section in map(sections.__getitem__, options.only):
        print(f"\n{section.__doc__}\n")
        for name in options.functions:
            rows = [section(name, seed) for seed in range(options.seeds)]
            if name == options.functions[0]:
                print("| Function |", " | ".join(rows[0]), "|\n|" + "---|" * (len(rows[0]) + 1))
            cells = (cell(title, [row[title] for row in rows]) for title in rows[0])
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
