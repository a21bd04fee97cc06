"""What every contestant trains on."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Workload:
    """A network and a run of it: f32, Adam at 0.001, rows shuffled each epoch."""

    layers: tuple[int, ...]
    activation: str
    loss: str
    rows: int
    batch: int
    epochs: int

    @property
    def shape(self) -> str:
        return "-".join(map(str, self.layers))

    @property
    def classifies(self) -> bool:
        return self.loss == "cross-entropy"

    @property
    def flop_per_row(self) -> int:
        """6 for each weight, but 4 in the first layer, whose input needs no gradient."""
        weights = sum(inputs * outputs for inputs, outputs in pairwise(self.layers))
        return 6 * weights - 2 * self.layers[0] * self.layers[1]

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """Normal inputs, and a random teacher network's outputs or classes for them."""
        rng = np.random.default_rng(0)
        inputs, outputs = self.layers[0], self.layers[-1]
        x = rng.standard_normal((self.rows, inputs), dtype=np.float32)
        hidden = np.tanh(x @ rng.standard_normal((inputs, 16)) / inputs**0.5)
        y = (hidden @ rng.standard_normal((16, outputs)) / 4).astype(np.float32)
        return x, y.argmax(axis=1) if self.classifies else y


def standard() -> dict[str, Workload]:
    entries = json.loads((Path(__file__).parents[1] / "workloads.json").read_text())
    return {
        name: Workload(**entry | {"layers": tuple(entry["layers"])})
        for name, entry in entries.items()
    }


def drawn(rng: np.random.Generator) -> Workload:
    """Log-uniform widths to 600 and batch to 4,096, with 1 to 6 hidden layers."""

    def log_uniform(most: int) -> int:
        return round(float(most ** rng.random()))

    layers = tuple(log_uniform(600) for _ in range(rng.integers(1, 7) + 2))
    batch, activation = log_uniform(4096), str(rng.choice(["tanh", "relu"]))
    # Enough steps to last a few tenths of a second, in at least four epochs.
    size = sum((inputs + 10) * outputs for inputs, outputs in pairwise(layers))
    steps = max(8, 6 * 10**9 // (size * (batch + 20) + 20_000))
    steps_per_epoch = max(2, min(steps // 4, 8192 // batch))
    epochs = steps // steps_per_epoch
    return Workload(layers, activation, "squared", steps_per_epoch * batch, batch, epochs)
