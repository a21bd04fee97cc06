"""Writes torch_trajectories.json beside this file: PyTorch's optimizers on a 2-3-2 tanh network."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.optim import SGD, Adam, AdamW, NAdam, Optimizer
from torch.optim.lr_scheduler import CosineAnnealingLR, LinearLR, LRScheduler, SequentialLR, StepLR

RATE = 0.01
KEPT_STEPS = (1, 2, 3, 10, 100)
OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    "sgd": SGD,
    "momentum": partial(SGD, momentum=0.9),
    "nesterov": partial(SGD, momentum=0.9, nesterov=True),
    "adam": Adam,
    "nadam": NAdam,
    "tuned momentum": partial(SGD, momentum=0.5),
    "tuned nesterov": partial(SGD, momentum=0.5, nesterov=True),
    "tuned adam": partial(Adam, betas=(0.7, 0.9), eps=1e-3),
    "tuned nadam": partial(NAdam, betas=(0.7, 0.9), eps=1e-3),
}


def adamw(groups: list[dict[str, object]], lr: float) -> Optimizer:
    """Only the first group, which is the weights, decays."""
    return AdamW([{**groups[0], "weight_decay": 0.2}, groups[1]], lr=lr, weight_decay=0)


def cosine(optimizer: Optimizer) -> LRScheduler:
    """Ten steps up and ninety down."""
    parts = [LinearLR(optimizer, 0.1, total_iters=9), CosineAnnealingLR(optimizer, 90)]
    return SequentialLR(optimizer, parts, [10])


def trajectory(
    make: Callable[..., Optimizer],
    start: torch.Tensor,
    inputs: torch.Tensor,
    targets: torch.Tensor,
    schedule: Callable[[Optimizer], LRScheduler] | None = None,
    clip: float | None = None,
) -> dict[int, list[float]]:
    """The parameters after each kept step, laid out as nn-core does."""
    parameters = [part.clone().requires_grad_() for part in torch.split(start, [6, 3, 6, 2])]
    w1, b1, w2, b2 = parameters
    optimizer = make([{"params": [w1, w2]}, {"params": [b1, b2]}], lr=RATE)
    scheduler = schedule(optimizer) if schedule else None
    kept = {}
    for step in range(1, max(KEPT_STEPS) + 1):
        outputs = torch.tanh(inputs @ w1.view(2, 3) + b1) @ w2.view(3, 2) + b2
        optimizer.zero_grad()
        torch.autograd.backward(torch.nn.functional.mse_loss(outputs, targets))
        if clip:
            torch.nn.utils.clip_grad_norm_(parameters, clip)
        optimizer.step()
        if scheduler:
            scheduler.step()
        if step in KEPT_STEPS:
            kept[step] = torch.cat(parameters).tolist()
    return kept


def main() -> None:
    # NAdam keeps its product of momenta in the default type, whatever the parameters' is.
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    start, inputs, targets = torch.randn(17), torch.randn(8, 2), torch.randn(8, 2)
    run = partial(trajectory, start=start, inputs=inputs, targets=targets)
    record = {
        "torch": torch.__version__,
        "rate": RATE,
        "start": start.tolist(),
        "inputs": inputs.tolist(),
        "targets": targets.tolist(),
        "trajectories": {
            **{name: run(make) for name, make in OPTIMIZERS.items()},
            "decay": run(adamw),
            "decay and cosine": run(adamw, schedule=cosine),
            "stairs": run(SGD, schedule=partial(StepLR, step_size=30, gamma=0.5)),
            "clipped": run(SGD, clip=1.0),
        },
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main()
