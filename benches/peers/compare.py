"""Time nn beside its peers, and print the results as Markdown tables."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import contestants as run
import numpy as np
import workload
from chart import draw
from table import Row, print_table, speed, times
from workload import Workload

Section = Callable[[argparse.Namespace], Iterator[Row]]

STANDARD = workload.standard()
# The machine's speed drifts, so contestants take turns, and each keeps its best round.
ROUNDS = 3


def best(*timings: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    results = [[timing() for timing in timings] for _ in range(rounds)]
    return [max(column) for column in zip(*results, strict=True)]


def nn(w: Workload, *flags: str, cores: int = 1) -> Callable[[], float]:
    return lambda: run.nn(w, *flags, cores=cores)


def peer(name: str, w: Workload, cores: int = 1) -> Callable[[], float]:
    return lambda: run.python_peer(name, w, cores)


def training(options: argparse.Namespace) -> Iterator[Row]:
    """Training on one core, in rows a second"""
    others = [] if options.jax_only else ["PyTorch", "scikit-learn", "candle", "FANN"]
    yield ["Workload", "nn", "JAX", *others, "nn / JAX", "Share of peak"]
    results = {}
    for name, w in STANDARD.items():
        ours, jax, peak = best(nn(w), peer("JAX", w), run.peak_gflops)
        speeds = results[name] = {"nn": ours, "JAX": jax}
        for other in others:
            native = other in ("candle", "FANN")
            speeds[other] = run.native_peer(other, w)[0] if native else run.python_peer(other, w)
        share = f"{ours * w.flop_per_row / 1e9 / peak:.0%} of {peak:.0f} GFLOP/s"
        yield [name, *map(speed, speeds.values()), times(ours / jax), share]
    if options.chart:
        draw(results, options.chart)


def threads(_: argparse.Namespace) -> Iterator[Row]:
    """Speed on all cores, relative to one thread"""
    cores = len(run.CORES)
    if cores < 2:
        sys.exit("this section needs two cores")
    ways = [f"{cores} cores", "`--threads 64`", "A core busy", f"JAX on {cores} cores"]
    yield ["Workload", *ways, "Core to core"]
    big_batch = replace(STANDARD["tiny"], rows=100_000, batch=100_000, epochs=200)
    for name, w in (STANDARD | {"tiny, 100,000 rows a batch": big_batch}).items():

        def beside_a_busy_core(w: Workload = w) -> float:
            spin = run.pinned([sys.executable, "-c", "while True: pass"], run.CORES[-1:])
            with subprocess.Popen(spin) as other:
                try:
                    return run.nn(w, cores=cores)
                finally:
                    other.kill()

        one, *rest = best(
            nn(w, "--threads=1", cores=cores),
            nn(w, cores=cores),
            nn(w, "--threads=64", cores=cores),
            beside_a_busy_core,
        )
        latency = run.core_to_core_ns()
        rest.append(run.python_peer("JAX", w, cores))
        yield [name, *(times(figure / one) for figure in rest), f"{latency:.0f} ns"]


def shapes(options: argparse.Namespace) -> Iterator[Row]:
    """Training random shapes on one core"""
    yield ["Widths", "Activation", "Batch", "nn / JAX", "Share of peak"]
    rng, ratios, peak = np.random.default_rng(options.seed), [], run.peak_gflops()
    for w in (workload.drawn(rng) for _ in range(30)):
        ours, jax = best(nn(w), peer("JAX", w), rounds=1)
        ratios.append(ours / jax)
        share = f"{ours * w.flop_per_row / 1e9 / peak:.0%}"
        yield [w.shape, w.activation, str(w.batch), times(ours / jax), share]
    yield ["Geometric mean", "", "", times(geometric_mean(ratios)), ""]


def paths(_: argparse.Namespace) -> Iterator[Row]:
    """Other precisions and instruction sets, relative to the default"""
    flags = ["--precision=f64", *(["--simd=avx2"] if run.has_avx512() else [])]
    yield ["Workload", *(f"`{flag}`" for flag in flags)]
    for name, w in STANDARD.items():
        usual, *others = best(nn(w), *(nn(w, flag) for flag in flags))
        yield [name, *(f"{figure / usual:.0%}" for figure in others)]


def prediction(_: argparse.Namespace) -> Iterator[Row]:
    """Prediction on one core, in rows a second"""
    yield ["Workload", "nn", "Peer", "Its speed", "nn / peer"]
    ours, ratios = run.nn_prediction(), []
    for name, w in STANDARD.items():
        # The peer gets whichever batch size suits it.
        calls = (replace(w, rows=4096, batch=batch, epochs=20) for batch in (256, 1024, 4096))
        theirs = max(run.python_peer("ONNX Runtime", call) for call in calls)
        ratios.append(ours[name] / theirs)
        yield [
            f"{name}, 4,096 rows",
            speed(ours[name]),
            "ONNX Runtime",
            speed(theirs),
            times(ratios[-1]),
        ]
    yield ["Geometric mean", "", "", "", times(geometric_mean(ratios))]
    row = Workload((16, 64, 64, 4), "tanh", "squared", rows=20_000, batch=256, epochs=1)
    for name in ("FANN", "candle"):
        theirs = run.native_peer(name, row)[1]
        figures = [f"{1e9 / ours['one-row']:.0f} ns", name, f"{1e9 / theirs:,.0f} ns"]
        yield [f"One row, {row.shape}", *figures, times(ours["one-row"] / theirs)]


def seconds(command: run.Command, cores: int = 1) -> float:
    start = time.perf_counter()
    run.output_of(command, cores)
    return time.perf_counter() - start


def around(_: argparse.Namespace) -> Iterator[Row]:
    """Around the engine"""
    yield ["Job", "Time"]
    data, model = run.BUILT / "intervals.txt", run.BUILT / "model.nn"
    run.output_of([run.NN, "generate", "intervals", "--rows=500", "-o", data])
    flags = (
        "--recipe=plain --inputs=1 --hidden=4,4,4 --activation=tanh --output-activation=tanh "
        "--no-scaling --random-biases --loss=summed-squared --optimizer=normalized "
        "--learning-rate=1 --batch-size=full --epochs=2000 --precision=f64"
    )
    command = [run.NN, "train", data, "-o", model, *flags.split()]
    process = min(seconds(command, len(run.CORES)) for _ in range(10))
    yield ["`nn train` on the intervals experiment, whole process", f"{1e3 * process:.0f} ms"]

    with tempfile.TemporaryDirectory() as folder:
        crate = Path(folder) / "program"
        manifest = f"--manifest-path={crate / 'Cargo.toml'}"
        run.output_of(["cargo", "new", crate])
        shutil.copy(run.HERE / "smallest_program.rs", crate / "src" / "main.rs")
        run.output_of(["cargo", "add", manifest, "--path", run.ROOT / "crates" / "nn-core"])
        run.output_of(["cargo", "fetch", manifest])
        build = seconds(["cargo", "build", "--release", manifest, f"--target-dir={folder}"])
    yield ["Cold release build of a program on nn-core, one core", f"{build:.0f} s"]


SECTIONS: dict[str, Section] = {
    section.__name__: section for section in (training, threads, shapes, paths, prediction, around)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--jax-only", action="store_true", help="leave out the slower trainers")
    parser.add_argument("--seed", type=int, default=0, help="draws the random shapes")
    parser.add_argument("--chart", type=Path, help="draw the training table to this SVG file")
    options = parser.parse_args()
    for section in map(SECTIONS.__getitem__, options.only):
        print_table(section.__doc__, section(options))


if __name__ == "__main__":
    main()
