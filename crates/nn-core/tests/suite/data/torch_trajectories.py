"""Writes torch_trajectories.json beside this file: PyTorch's optimizers on a 2-3-2 tanh network."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.optim import SGD, Adam, AdamW, NAdam, Optimizer

RATE = 0.01
KEPT_STEPS = (1, 2, 3, 10, 100)
OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    "sgd": SGD,
    "momentum": partial(SGD, momentum=0.9),
    "nesterov": partial(SGD, momentum=0.9, nesterov=True),
    "adam": Adam,
    "adamw": AdamW,
    "nadam": NAdam,
    "tuned momentum": partial(SGD, momentum=0.5),
    "tuned nesterov": partial(SGD, momentum=0.5, nesterov=True),
    "tuned adam": partial(Adam, betas=(0.7, 0.9), eps=1e-3),
    "tuned adamw": partial(AdamW, betas=(0.7, 0.9), eps=1e-3, weight_decay=0.2),
    "tuned nadam": partial(NAdam, betas=(0.7, 0.9), eps=1e-3),
}


def trajectory(
    make: Callable[..., Optimizer],
    start: torch.Tensor,
    inputs: torch.Tensor,
    targets: torch.Tensor,
) -> dict[int, list[float]]:
    """The parameters after each kept step, laid out as nn-core does."""
    parameters = start.clone().requires_grad_()
    optimizer = make([parameters], lr=RATE)
    kept = {}
    for step in range(1, max(KEPT_STEPS) + 1):
        w1, b1, w2, b2 = torch.split(parameters, [6, 3, 6, 2])
        outputs = torch.tanh(inputs @ w1.view(2, 3) + b1) @ w2.view(3, 2) + b2
        optimizer.zero_grad()
        torch.autograd.backward(torch.nn.functional.mse_loss(outputs, targets))
        optimizer.step()
        if step in KEPT_STEPS:
            kept[step] = parameters.tolist()
    return kept


def main() -> None:
    # NAdam keeps its product of momenta in the default type, whatever the parameters' is.
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    start, inputs, targets = torch.randn(17), torch.randn(8, 2), torch.randn(8, 2)
    record = {
        "torch": torch.__version__,
        "rate": RATE,
        "start": start.tolist(),
        "inputs": inputs.tolist(),
        "targets": targets.tolist(),
        "trajectories": {
            name: trajectory(make, start, inputs, targets) for name, make in OPTIMIZERS.items()
        },
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main()
