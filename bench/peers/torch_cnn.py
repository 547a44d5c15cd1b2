"""Times PyTorch's training of the network, tuned as far as we could, and prints messages a second.

Each batch is cut into buckets by length, convolutions are channels-last, pooling comes before ReLU, the tokens are
ready as tensors, and the embedding table is not updated at all. The best number of buckets counts. On a GPU it has
cuDNN, TF32 and a CUDA graph of the whole step, and the batches are on the device already.
"""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from shapes import SHAPES, WORDS

Bucket = tuple[Tensor, Tensor]


class Network(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        shape = SHAPES[name]
        self.layers, channels = shape.layers, shape.dimension
        self.embedding = nn.Embedding(WORDS, channels, padding_idx=0).requires_grad_(False)
        self.convolutions = nn.ModuleList()
        for i, (filters, width, _, _) in enumerate(self.layers):
            self.convolutions.append(nn.Conv2d(channels, filters, (1, width), padding=(0, width - 1 if i == 0 else 0)))
            channels = filters
        self.head = nn.Sequential(nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, shape.classes))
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
            if width or self.training:
                x = functional.max_pool2d(x, (1, width or x.shape[-1]), (1, stride or 1), ceil_mode=True).relu_()
            else:
                x = x.amax(3).relu_()
        return self.head(x.flatten(1))


def bucketed(messages: list[list[int]], buckets: int) -> list[list[list[int]]]:
    ordered, size = sorted(messages, key=len), -(-len(messages) // buckets)
    return [ordered[i : i + size] for i in range(0, len(ordered), size)]


def tensors(batches: list[list[list[int]]], buckets: int, shortest: int, device: str) -> list[list[Bucket]]:
    """A graph needs fixed shapes, so on a GPU a bucket is as long as its longest in any batch."""
    cut = [bucketed(batch, buckets) for batch in batches]
    longest = [max(len(batch[i][-1]) for batch in cut) for i in range(len(cut[0]))]

    def padded(part: list[list[int]], i: int) -> Bucket:
        length = max(len(part[-1]) if device == "cpu" else longest[i], shortest)
        ids = torch.tensor([message + [0] * (length - len(message)) for message in part], device=device)
        return ids, torch.randint(2, (len(part),), device=device)

    return [[padded(part, i) for i, part in enumerate(batch)] for batch in cut]


def as_graph(step: Callable[[list[Bucket]], None], example: list[Bucket]) -> Callable[[list[Bucket]], None]:
    fixed = [(ids.clone(), labels.clone()) for ids, labels in example]
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(fixed)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(fixed)

    def replay(batch: list[Bucket]) -> None:
        torch._foreach_copy_([t for bucket in fixed for t in bucket], [t for bucket in batch for t in bucket])
        graph.replay()

    return replay


def rate(name: str, batches: list[list[list[int]]], buckets: int, device: str) -> float:
    network, on_gpu = Network(name).to(device), device != "cpu"
    learnt = [p for p in network.parameters() if p.requires_grad]
    optimiser = torch.optim.Adadelta(learnt, rho=0.95, foreach=True, capturable=on_gpu)
    ready = tensors(batches, buckets, network.shortest_input(), device)

    def eager(batch: list[Bucket]) -> None:
        optimiser.zero_grad()
        for ids, labels in batch:
            (functional.cross_entropy(network(ids), labels, reduction="sum") / len(batches[0])).backward()
        optimiser.step()

    step, ready = (as_graph(eager, ready[0]), ready * 20) if on_gpu else (eager, ready)
    seconds = []
    for _ in range(3):  # the first pass also compiles oneDNN's kernels for each shape
        began = time.perf_counter()
        for batch in ready:
            step(batch)
        if on_gpu:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    return len(ready) * len(batches[0]) / min(seconds)


def parse(description: str | None) -> tuple[argparse.Namespace, list[list[list[int]]]]:
    """Returns the arguments, and the batches of ids."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tokens", type=Path, help="a line of space-separated tokens for each message")
    parser.add_argument("--arch", choices=SHAPES, default="L3A")
    parser.add_argument("--batch", type=int, default=1000)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)

    ids: dict[str, int] = {}
    lines = arguments.tokens.read_text(encoding="utf-8").splitlines()
    messages = [[1 + ids.setdefault(token, len(ids)) % (WORDS - 1) for token in line.split()] for line in lines]
    random.Random(1).shuffle(messages)
    size = arguments.batch
    return arguments, [messages[i : i + size] for i in range(0, len(messages) - size + 1, size)]


def bucket_choices(batch: int, device: str) -> list[int]:
    return [n for n in ((4, 10, 25) if batch > 250 and device == "cpu" else (1, 2, 4)) if n <= batch]


def main() -> None:
    arguments, batches = parse(__doc__)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.cuda.matmul.allow_tf32 = True
    choices = bucket_choices(arguments.batch, arguments.device)
    print(max(rate(arguments.arch, batches, buckets, arguments.device) for buckets in choices))


if __name__ == "__main__":
    main()
