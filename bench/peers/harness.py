"""Runs Valence and its peers."""

import os
import subprocess
import sys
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
