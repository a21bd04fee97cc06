"""A model file's arithmetic in NumPy, for one target of numbers and inputs of plain numbers."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Array = NDArray[np.floating[Any]]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda z: z,
    "relu": lambda z: np.maximum(z, 0, out=z),
    "tanh": lambda z: np.tanh(z, out=z),
    "silu": lambda z: z / (1 + np.exp(-z)),
}
DOMAINS = {"any": (-np.inf, np.inf), "amount": (0, np.inf), "share": (0, 1)}


class NumpyModel:
    """Answers a matrix of raw rows, with batched products in the model's own precision."""

    def __init__(self, path: Path) -> None:
        with safe_open(path, "numpy") as file:
            (envelope,) = file.metadata().values()
            contents = json.loads(envelope)["contents"]
            self.members = [
                [
                    (
                        file.get_tensor(f"{network['name']}.layer{layer}.weights"),
                        file.get_tensor(f"{network['name']}.layer{layer}.bias"),
                        ACTIVATIONS[activation],
                    )
                    for layer, activation in enumerate(network["activations"])
                ]
                for network in contents["networks"]
                if network["name"].startswith("member")
            ]
        self.description = contents["description"]
        self.inputs = self.description["inputs"]
        self.reference = np.array([column["fill"] for column in self.inputs])

    def features(self, rows: Array) -> Array:
        dtype = self.members[0][0][0].dtype
        plain, bins = [], []
        for x, column in zip(rows.T, self.inputs, strict=True):
            s = (x - column["offset"]) / column["unit"]
            s = (s / np.sqrt(1 + (s / 3) ** 2) if column["squashed"] else s).astype(dtype)
            plain.append(s[None])
            if column["edges"]:
                edges = np.array(column["edges"], dtype)[:, None]
                beyond = (s - s.clip(edges[0], edges[-1])) / (edges[-1] - edges[0])
                bins.append(((s - edges[:-1]) / (edges[1:] - edges[:-1])).clip(0, 1) + beyond)
        return np.concatenate(plain + bins).T

    def __call__(self, rows: Array) -> Array:
        features, description = self.features(rows), self.description
        (target,) = description["targets"]
        total = np.full(len(rows), description["bias"][0])
        for layers, weight, link in zip(
            self.members, description["weights"], description["links"], strict=True
        ):
            a = features[:, : len(layers[0][0])]
            for weights, bias, activation in layers:
                z = a @ weights
                z += bias
                a = activation(z)
            total += weight * mean(a[:, 0].astype(float), link)
        answers = total * target["unit"] + target["offset"]
        return answers.clip(*DOMAINS[target["domain"]])


def mean(z: Array, link: dict[str, Any]) -> Array:
    if link["link"] == "identity":
        return z
    knee = np.inf if link["knee"] is None else link["knee"]
    return np.exp(np.minimum(z, knee)) * (1 + np.maximum(z - knee, 0))
