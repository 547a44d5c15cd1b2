"""Times PyTorch's training of the network, tuned as far as we could, and prints messages a second.

Each batch is cut into buckets by length, convolutions are channels-last, pooling comes before ReLU, the tokens are
ready as tensors, and the embedding table is not updated at all. The best number of buckets counts.
"""

import argparse
import random
import time
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

# Filters, width, and the pooling's width and stride.
ARCHITECTURES = {
    "L1A": [(300, 5, 0, 0)],
    "L2A": [(200, 4, 4, 2), (200, 3, 0, 0)],
    "L3A": [(200, 4, 4, 2), (200, 3, 3, 1), (200, 2, 0, 0)],
}
WORDS, DIMENSION, CLASSES = 100_000, 52, 3

Bucket = tuple[Tensor, Tensor]


class Network(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.layers = ARCHITECTURES[name]
        self.embedding = nn.Embedding(WORDS, DIMENSION, padding_idx=0).requires_grad_(False)
        self.convolutions = nn.ModuleList()
        channels = DIMENSION
        for i, (filters, width, _, _) in enumerate(self.layers):
            self.convolutions.append(nn.Conv2d(channels, filters, (1, width), padding=(0, width - 1 if i == 0 else 0)))
            channels = filters
        self.head = nn.Sequential(nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, CLASSES))
        self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload,unused-ignore]

    def shortest_input(self) -> int:
        length = 1
        for _, width, pool_width, pool_stride in reversed(self.layers):
            if pool_width:
                length = (length - 1) * pool_stride + pool_width
            length += width - 1
        return max(length - 2 * (self.layers[0][1] - 1), 1)

    def forward(self, ids: Tensor) -> Tensor:
        x = self.embedding(ids).unsqueeze(1).permute(0, 3, 1, 2)
        for convolution, (_, _, width, stride) in zip(self.convolutions, self.layers, strict=True):
            x = convolution(x)
            x = functional.max_pool2d(x, (1, width or x.shape[-1]), (1, stride or 1), ceil_mode=True).relu_()
        return self.head(x.flatten(1))


def bucketed(messages: list[list[int]], buckets: int, shortest: int) -> list[Bucket]:
    ordered, size = sorted(messages, key=len), -(-len(messages) // buckets)
    parts = [ordered[i : i + size] for i in range(0, len(ordered), size)]
    return [
        (
            torch.tensor([m + [0] * (max(len(part[-1]), shortest) - len(m)) for m in part]),
            torch.randint(CLASSES, (len(part),)),
        )
        for part in parts
    ]


def rate(name: str, batches: list[list[list[int]]], buckets: int) -> float:
    network = Network(name)
    optimiser = torch.optim.Adadelta([p for p in network.parameters() if p.requires_grad], rho=0.95, foreach=True)
    ready = [bucketed(batch, buckets, network.shortest_input()) for batch in batches]
    seconds = []
    for _ in range(2):  # the first pass also compiles oneDNN's kernels for each shape
        began = time.perf_counter()
        for batch in ready:
            optimiser.zero_grad()
            for ids, labels in batch:
                (functional.cross_entropy(network(ids), labels, reduction="sum") / len(batches[0])).backward()
            optimiser.step()
        seconds.append(time.perf_counter() - began)
    return len(batches) * len(batches[0]) / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokens", type=Path, help="a line of space-separated tokens for each message")
    parser.add_argument("--arch", choices=ARCHITECTURES, default="L3A")
    parser.add_argument("--batch", type=int, default=1000)
    parser.add_argument("--threads", type=int, required=True)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)

    ids: dict[str, int] = {}
    lines = arguments.tokens.read_text(encoding="utf-8").splitlines()
    messages = [[1 + ids.setdefault(token, len(ids)) % (WORDS - 1) for token in line.split()] for line in lines]
    random.Random(1).shuffle(messages)
    size = arguments.batch
    batches = [messages[i : i + size] for i in range(0, len(messages) - size + 1, size)]
    print(max(rate(arguments.arch, batches, buckets) for buckets in ((4, 10, 25) if size > 250 else (1, 2, 4))))


if __name__ == "__main__":
    main()
