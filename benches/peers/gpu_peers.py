"""Time PyTorch or JAX on one ReLU network on a GPU, for gpu.py.

Usage: gpu_peers.py PEER f32|f16 WORKLOAD_JSON

Once compiled, it prints a line and waits for one. Then it prints rows a second in training and in
prediction. Rows are on the device and shuffled beforehand, and f16 goes without loss scaling, all
of which favours the peers.
"""

import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from python_peers import Run, best_seconds, jax_network, read_workload, torch_network
from workload import Workload

# Ways to train an epoch, and ways to predict every batch; the fastest of each counts.
Ways = tuple[list[Run], list[Run]]


def jax_ways(w: Workload, half: bool) -> Ways:
    """Each is one compiled scan."""
    import jax
    import optax

    dtype = jax.numpy.float16 if half else jax.numpy.float32
    x, y = jax.device_put(w.data())
    x, order = x.astype(dtype), jax.device_put(np.random.default_rng(0).permutation(w.rows))
    layers, forward, loss = jax_network(w, dtype)
    adam = optax.adam(1e-3)

    def train(layers: Any, x: Any, y: Any, order: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            updates, moments = adam.update(jax.grad(loss)(state[0], x[rows], y[rows]), state[1])
            return (optax.apply_updates(state[0], updates), moments), None

        batches = order.reshape(-1, w.batch)
        return jax.lax.scan(step, (layers, adam.init(layers)), batches, unroll=8)[0][0]

    def predict(layers: Any, x: Any) -> Any:
        layers = jax.tree.map(lambda array: array.astype(dtype), layers)
        batches = x.reshape(-1, w.batch, w.layers[0])
        return jax.lax.scan(lambda _, x: (None, forward(layers, x)), None, batches, unroll=8)[1]

    def compiled(precision: str, job: Callable[..., Any], *arguments: Any) -> Run:
        with jax.default_matmul_precision(precision):
            program = jax.jit(job).lower(*arguments).compile()
        return lambda: jax.block_until_ready(program(*arguments))

    # JAX's default for f32 keeps only three digits. These two keep them all.
    precisions = ["default"] if half else ["highest", "TF32_TF32_F32_X3"]
    return (
        [compiled(precision, train, layers, x, y, order) for precision in precisions],
        [compiled(precision, predict, layers, x) for precision in precisions],
    )


def torch_ways(w: Workload, half: bool) -> Ways:
    """Each is one CUDA graph of the whole epoch, with and without torch.compile."""
    import torch

    dtype = torch.float16 if half else torch.float32
    x, y = (torch.from_numpy(array).cuda() for array in w.data())
    x, order = x.to(dtype), torch.randperm(w.rows, device="cuda")
    network, frozen = (
        torch_network(w).cuda(),
        torch_network(w).cuda().to(dtype).requires_grad_(False),
    )
    adam = torch.optim.Adam(network.parameters(), 1e-3, fused=True, capturable=True)
    criterion = torch.nn.CrossEntropyLoss() if w.classifies else torch.nn.MSELoss()

    def loss(rows: Any) -> Any:
        with torch.autocast("cuda", torch.float16, enabled=half, cache_enabled=False):
            return criterion(network(x[rows]), y[rows])

    def stepper(loss: Callable[[Any], Any]) -> Callable[[Any], None]:
        def step(rows: Any) -> None:
            adam.zero_grad()
            loss(rows).backward()
            adam.step()

        return step

    def graphed(job: Callable[[Any], object], whole: Any) -> Run:
        batches = [whole[start:end] for start, end in pairwise(range(0, w.rows + 1, w.batch))]
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for batch in batches[:3]:
                job(batch)
        with torch.cuda.graph(graph, stream=stream):
            for batch in batches:
                job(batch)

        # The graph holds only addresses, so the tensors behind them must be kept alive.
        def run(_kept: object = (job, whole)) -> None:
            graph.replay()
            torch.cuda.synchronize()

        return run

    return (
        [graphed(stepper(way), order) for way in (loss, torch.compile(loss, dynamic=False))],
        [graphed(way, x) for way in (frozen, torch.compile(frozen, dynamic=False))],
    )


if __name__ == "__main__":
    given = read_workload(sys.argv[3])
    jobs = {"JAX": jax_ways, "PyTorch": torch_ways}[sys.argv[1]](given, sys.argv[2] == "f16")
    print("ready", flush=True)
    input()
    print(*(given.rows / min(best_seconds(way, 10) for way in ways) for ways in jobs))
