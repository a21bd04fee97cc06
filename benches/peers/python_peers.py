"""Time one Python library on one workload, and print its rows a second.

Usage: python_peers.py PEER WORKLOAD_JSON

Imports, set-up and compilation stay outside the timing, which favours the peers.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from workload import Workload

Run = Callable[[], object]


def jax_network(w: Workload, dtype: Any) -> tuple[Any, Any, Any]:
    """The f32 parameters, a forward pass in `dtype`, and the loss."""
    import jax
    import optax

    activation: Any = {"tanh": jax.numpy.tanh, "relu": jax.nn.relu}[w.activation]
    glorot = jax.nn.initializers.glorot_uniform()
    layers = [
        (glorot(jax.random.key(index), shape), jax.numpy.zeros(shape[1]))
        for index, shape in enumerate(pairwise(w.layers))
    ]

    def forward(layers: Any, x: Any) -> Any:
        layers = jax.tree.map(lambda array: array.astype(dtype), layers)
        for weights, bias in layers[:-1]:
            x = activation(x @ weights + bias)
        return (x @ layers[-1][0] + layers[-1][1]).astype(np.float32)

    def loss(layers: Any, x: Any, y: Any) -> Any:
        if w.classifies:
            return optax.softmax_cross_entropy_with_integer_labels(forward(layers, x), y).mean()
        return ((forward(layers, x) - y) ** 2).mean()

    return layers, forward, loss


def jax_training(w: Workload) -> Run:
    """The whole run is one compiled scan, so no Python is in the loop."""
    import jax
    import optax

    (layers, _, loss), adam = jax_network(w, np.float32), optax.adam(1e-3)

    @jax.jit
    def train(layers: Any, x: Any, y: Any, batches: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            layers, moments = state
            batch = (x, y) if w.batch == w.rows else (x[rows], y[rows])
            updates, moments = adam.update(jax.grad(loss)(layers, *batch), moments)
            return (optax.apply_updates(layers, updates), moments), None

        return jax.lax.scan(step, (layers, adam.init(layers)), batches)[0][0]

    rng = np.random.default_rng(0)
    orders = np.stack([rng.permutation(w.rows) for _ in range(w.epochs)])
    arguments = jax.device_put((layers, *w.data(), orders.reshape(-1, w.batch)))
    return lambda: jax.block_until_ready(train(*arguments))


def torch_network(w: Workload) -> Any:
    import torch

    activation = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}[w.activation]
    pairs = ((torch.nn.Linear(*shape), activation()) for shape in pairwise(w.layers))
    return torch.nn.Sequential(*[module for pair in pairs for module in pair][:-1])


def torch_training(w: Workload) -> Run:
    """Eager mode, with the fused optimizer and no DataLoader."""
    import torch

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    loss = torch.nn.CrossEntropyLoss() if w.classifies else torch.nn.MSELoss()
    x, y = map(torch.from_numpy, w.data())

    def run() -> None:
        network = torch_network(w)
        adam = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
        for _ in range(w.epochs):
            for rows in torch.randperm(w.rows).split(w.batch):
                adam.zero_grad()
                loss(network(x[rows]), y[rows]).backward()
                adam.step()

    return run


def sklearn_training(w: Workload) -> Run:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    warnings.simplefilter("ignore", ConvergenceWarning)
    model = (MLPClassifier if w.classifies else MLPRegressor)(
        hidden_layer_sizes=w.layers[1:-1],
        activation=w.activation,
        alpha=0,
        batch_size=w.batch,
        max_iter=w.epochs,
        n_iter_no_change=w.epochs,
        random_state=0,
    )
    x, y = w.data()
    return lambda: model.fit(x, y.squeeze())


def onnxruntime_prediction(w: Workload) -> Run:
    """Predicts all the rows `epochs` times, a batch for each call, on one thread."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    rng = np.random.default_rng(0)
    nodes, tensors = [], []
    for i, shape in enumerate(pairwise(w.layers)):
        weights = (rng.standard_normal(shape) / shape[0] ** 0.5).astype(np.float32)
        tensors.append(numpy_helper.from_array(weights, f"w{i}"))
        tensors.append(numpy_helper.from_array(weights[0] / 2, f"b{i}"))
        nodes.append(helper.make_node("Gemm", [f"a{i}", f"w{i}", f"b{i}"], [f"z{i}"]))
        nodes.append(helper.make_node(w.activation.capitalize(), [f"z{i}"], [f"a{i + 1}"]))
    ends = [("a0", w.layers[0]), (nodes[-2].output[0], w.layers[-1])]
    first, last = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [None, c]) for n, c in ends)
    graph = helper.make_graph(nodes[:-1], "network", [first], [last], tensors)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = [{"a0": x} for x in np.split(w.data()[0], w.rows // w.batch)] * w.epochs

    def run() -> None:
        for feed in feeds:
            session.run(None, feed)

    return run


PEERS = {
    "JAX": jax_training,
    "PyTorch": torch_training,
    "scikit-learn": sklearn_training,
    "ONNX Runtime": onnxruntime_prediction,
}


def best_seconds(run: Run, repeats: int = 3) -> float:
    """The fastest of some runs, after one to warm up."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return min(seconds[1:])


def read_workload(text: str) -> Workload:
    workload = Workload(**json.loads(text))
    return replace(workload, layers=tuple(workload.layers))


if __name__ == "__main__":
    given = read_workload(sys.argv[2])
    print(given.rows * given.epochs / best_seconds(PEERS[sys.argv[1]](given)))
