"""Times Valence's commands beside their peers, in turns, and prints the ratios."""

import argparse
import array
import os
import random
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
ROUNDS = 3

# glibc keeps freed memory, which PyTorch would otherwise fault in at every step, and OpenBLAS picks its own kernels.
PEER_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")} | {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
}


@dataclass
class Bench:
    valence: Path
    data: Path
    threads: int
    folder: Path

    def run(self, *arguments: object) -> str:
        command = [str(self.valence), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def seconds(self, *arguments: object) -> float:
        began = time.perf_counter()
        self.run(*arguments, "--threads", self.threads)
        return time.perf_counter() - began

    def peer(self, script: str, *arguments: object) -> str:
        command = [sys.executable, *map(str, (HERE / script, *arguments, "--threads", self.threads))]
        return subprocess.run(command, env=PEER_ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True).stdout

    def files(self, role: str) -> list[Path]:
        patterns = tomllib.loads((HERE.parent / "semeval.toml").read_text())["data"][role]
        return [path for pattern in patterns for path in sorted(self.data.glob(pattern))]


def report(job: str, unit: str, ours: Callable[[], float], peer_name: str, peer: Callable[[], float]) -> None:
    """Takes the best of each side's rounds: a busy machine only ever slows one down."""
    rounds = [(ours(), peer()) for _ in range(ROUNDS)]
    best, peer_best = (max(rates) for rates in zip(*rounds, strict=True))
    print(f"{job}: {best:,.0f} {unit}, {peer_name} {peer_best:,.0f}: {best / peer_best:.2f}×", flush=True)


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


JOBS = {"training": training}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=JOBS, help="all by default")
    parser.add_argument("--valence", type=Path, required=True, help="the built command")
    parser.add_argument("--data", type=Path, required=True, help="the folder that bench/semeval.toml describes")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; docs/accuracy.md says where to get the data")
    print(f"With {arguments.threads} threads:")
    with tempfile.TemporaryDirectory() as folder:
        for job in arguments.jobs or JOBS:
            JOBS[job](Bench(arguments.valence, arguments.data, arguments.threads, Path(folder)))


if __name__ == "__main__":
    main()
