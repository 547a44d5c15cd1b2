"""Runs a Valence network in PyTorch, and prints each message's logits and probabilities as a line of JSON.

    valence tokenize --model MODEL messages.txt | python pytorch_logits.py MODEL/model.safetensors

It is for a network without lexicon channels. It does not split unknown words into pieces.
"""

import json
import math
import sys

import torch
from safetensors import safe_open
from torch.nn import functional

with safe_open(sys.argv[1], "pt") as file:
    architecture = json.loads(file.metadata()["architecture"])
    weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is not a dict)
ids = {word: i for i, word in enumerate(weights.pop("vocabulary").numpy().tobytes().split(b"\n"))}
weights = {name: tensor.float() for name, tensor in weights.items()}


def extended(x: torch.Tensor, width: int, stride: int, value: float) -> torch.Tensor:
    """Pads the end so that there is one window at least, and that the last may overhang."""
    length = x.shape[-1]
    windows = min(max(math.ceil((length - width) / stride), 0) + 1, math.ceil(length / stride))
    return functional.pad(x, (0, (windows - 1) * stride + width - length), value=value)


def logits(tokens: list[bytes]) -> torch.Tensor:
    x = weights["embedding"][[ids.get(token, 0) for token in tokens] or [0]].T
    for i, layer in enumerate(architecture["layers"], 1):
        kernel, bias = weights[f"conv{i}.weight"].permute(2, 1, 0), weights[f"conv{i}.bias"]
        x = extended(x, layer["width"], 1, 0) if i > 1 else functional.pad(x, [layer["width"] - 1] * 2)
        x = functional.conv1d(x, kernel, bias)
        width, stride = layer.get("pool_width", x.shape[-1]), layer.get("pool_stride", 1)
        x = functional.max_pool1d(extended(x, width, stride, -math.inf), width, stride).relu()
    x = x[:, 0]
    for i in range(1, len(architecture["hidden"] or []) + 1):
        x = (x @ weights[f"hidden{i}.weight"] + weights[f"hidden{i}.bias"]).relu()
    return x @ weights["output.weight"] + weights["output.bias"]


for line in sys.stdin.buffer:
    scores = logits(line.split())
    print(json.dumps({"logits": scores.tolist(), "probabilities": scores.softmax(0).tolist()}))
