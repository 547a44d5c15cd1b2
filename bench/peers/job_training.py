"""Training the network, against PyTorch."""

import array
import random
from pathlib import Path

from harness import Bench, report


def write_random_vectors(path: Path, words: list[str], count: int, dimension: int) -> None:
    generator = random.Random(1)
    with path.open("wb") as file:
        file.write(f"{count} {dimension}\n".encode())
        for i in range(count):
            vector = array.array("f", (generator.uniform(-0.25, 0.25) for _ in range(dimension)))
            file.write(f"{words[i] if i < len(words) else f'unused{i}'} ".encode() + vector.tobytes())


def training(bench: Bench) -> None:
    """Valence is timed as a whole process, from raw text to a saved model, and PyTorch in its loop alone."""
    epochs, tokens, vectors = 15, bench.folder / "tokens.txt", bench.folder / "vectors.bin"
    tokenised = bench.run("tokenize", "--max-repeat", 0, *bench.files("train"))
    tokens.write_text(tokenised, encoding="utf-8")
    write_random_vectors(vectors, list(dict.fromkeys(tokenised.split())), 100_000, 52)
    command = ["train", "--recipe", "thesis", "--set", "data.dev_share=0", "--vectors", vectors, "--epochs", epochs]
    command += ["--batch", 1000, "--out", bench.folder / "run", "--overwrite"]
    command += [f"--train={path}" for path in bench.files("train")]

    def compare(name: str) -> None:
        report(
            f"Training {name}, batch 1,000",
            "messages/s",
            lambda: epochs * tokenised.count("\n") / bench.seconds(*command, "--arch", name),
            "PyTorch",
            lambda: float(bench.peer("torch_cnn.py", tokens, "--arch", name)),
        )

    for name in "L3A", "L2A", "L1A":
        compare(name)
