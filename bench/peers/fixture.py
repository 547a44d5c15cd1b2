"""Prints train/testdata/pytorch.json: what PyTorch computes for a small network, in float64.

Each message goes through on its own, so no padding or masking stands between the definition and the result.
"""

import json
import math
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

WORDS, DIMENSION, HIDDEN, CLASSES, STEPS = 30, 3, 4, 3, 10
LAYERS = [
    {"filters": 5, "width": 4, "pool_width": 4, "pool_stride": 2},
    {"filters": 4, "width": 3, "pool_width": 3, "pool_stride": 1},
    {"filters": 6, "width": 2},
]
CLASS_WEIGHTS = [2.0, 1.0, 0.5]

Batch = tuple[list[list[int]], list[int]]


def initial_weights() -> list[Tensor]:
    """In Valence's order and layouts: a convolution is [width, channels, filters]."""
    shapes: list[tuple[int, ...]] = [(WORDS, DIMENSION)]
    for layer in LAYERS:
        shapes += [(layer["width"], shapes[-1][-1], layer["filters"]), (layer["filters"],)]
    for units in HIDDEN, CLASSES:
        shapes += [(shapes[-1][-1], units), (units,)]
    return [(torch.rand(shape, dtype=torch.float64) - 0.4).round(decimals=3) for shape in shapes]


def at_least(x: Tensor, length: int, value: float) -> Tensor:
    return functional.pad(x, (0, max(length - x.shape[-1], 0)), value=value)


def logits(weights: list[Tensor], message: list[int]) -> Tensor:
    x = weights[0][message].T
    for i, layer in enumerate(LAYERS):
        kernel, bias, width = weights[1 + 2 * i].permute(2, 1, 0), weights[2 + 2 * i], layer["width"]
        x = functional.pad(x, (width - 1, width - 1)) if i == 0 else at_least(x, width, 0)
        x = functional.conv1d(x, kernel, bias).relu()
        window = layer.get("pool_width", x.shape[-1])
        x = functional.max_pool1d(at_least(x, window, -math.inf), window, layer.get("pool_stride"), ceil_mode=True)
    return (x[:, 0] @ weights[-4] + weights[-3]).relu() @ weights[-2] + weights[-1]


def forward(weights: list[Tensor], batch: Batch) -> tuple[Tensor, Tensor]:
    scores = torch.stack([logits(weights, message) for message in batch[0]])
    class_weights = torch.tensor(CLASS_WEIGHTS, dtype=torch.float64)
    return scores, functional.cross_entropy(scores, torch.tensor(batch[1]), class_weights)


def flat(tensors: list[Any]) -> list[list[float]]:
    return [[float(f"{value:.14g}") for value in t.detach().flatten().tolist()] for t in tensors]


def descend(start: list[Tensor], batches: list[Batch], make: Callable[[list[Tensor]], Any]) -> dict[str, Any]:
    weights = [w.clone().requires_grad_() for w in start]
    optimiser, losses = make(weights), []
    for batch in batches:
        optimiser.zero_grad()
        loss = forward(weights, batch)[1]
        loss.backward()
        optimiser.step()
        losses.append(loss)
    return {"losses": flat([torch.stack(losses)])[0], "weights": flat(weights)}


def main() -> None:
    torch.manual_seed(3)
    start = initial_weights()
    batches = [
        ([torch.randint(WORDS, (length,)).tolist() for length in (1, 2, 5, 8 + step)], [step % 3, 0, 1, 2])
        for step in range(STEPS)
    ]
    weights = [w.clone().requires_grad_() for w in start]
    scores, loss = forward(weights, batches[0])
    loss.backward()
    # Valence's sparse Adam differs from a dense one by design, so there the embeddings stay fixed.
    optimisers: dict[str, Callable[[list[Tensor]], Any]] = {
        "adadelta": lambda w: torch.optim.Adadelta(w, lr=1, rho=0.95, eps=1e-6),
        "sgd": lambda w: torch.optim.SGD(w, lr=0.1),
        "adagrad": lambda w: torch.optim.Adagrad(w, lr=0.01),
        "adam": lambda w: torch.optim.Adam(w[1:], lr=1e-3, weight_decay=0.01),
    }
    fixture = {
        "pytorch": torch.__version__,
        "spec": {"layers": LAYERS, "hidden": [HIDDEN], "words": WORDS, "dimension": DIMENSION, "classes": CLASSES},
        "class_weights": CLASS_WEIGHTS,
        "batches": [{"messages": messages, "labels": labels} for messages, labels in batches],
        "weights": flat(start),
        "logits": flat([scores])[0],
        "gradients": flat([w.grad for w in weights]),
        "runs": {rule: descend(start, batches, make) for rule, make in optimisers.items()},
    }
    json.dump(fixture, sys.stdout, separators=(",", ":"))
    print()


if __name__ == "__main__":
    main()
