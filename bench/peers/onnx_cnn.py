"""Times prediction in PyTorch and in ONNX Runtime, tuned as torch_cnn.py is, and prints the best messages a second."""

import io
import time
import warnings
from collections.abc import Callable, Sequence

import onnxruntime
import torch

from torch_cnn import Network, bucket_choices, parse, tensors


def seconds[T](predict: Callable[[T], object], inputs: Sequence[T]) -> float:
    def once() -> float:
        began = time.perf_counter()
        for ids in inputs:
            predict(ids)
        return time.perf_counter() - began

    return min(once() for _ in range(3))


def exported(network: Network, threads: int) -> onnxruntime.InferenceSession:
    model, example = io.BytesIO(), (torch.ones((2, 30), dtype=torch.int64),)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, example, model, input_names=["ids"], dynamic_axes={"ids": [0, 1]}, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model.getvalue(), options)


def main() -> None:
    arguments, batches = parse(__doc__)
    network = Network(arguments.arch).eval()
    choices = bucket_choices(arguments.batch, "cpu")
    ready = [
        [ids for batch in tensors(batches, n, network.shortest_input(), "cpu") for ids, _ in batch] for n in choices
    ]
    session = exported(network, arguments.threads)
    best = min(seconds(lambda ids: session.run(None, {"ids": ids}), [ids.numpy() for ids in cut]) for cut in ready)
    with torch.inference_mode():
        best = min(best, *(seconds(network, cut) for cut in ready))
    print(len(batches) * arguments.batch / best)


if __name__ == "__main__":
    main()
