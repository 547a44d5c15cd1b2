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

    def run(self, *arguments: object, program: Path | None = None, output: int = subprocess.PIPE) -> str:
        command = [str(program or self.valence), *map(str, arguments)]
        environment = os.environ | {"GOMAXPROCS": str(self.threads)}
        done = subprocess.run(command, env=environment, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr or done.stdout)
        return done.stdout

    def go_rate(self, pattern: str, *flags: object) -> float:
        """The last figure of a benchmark in ../, whose binary lies beside the command's."""
        flags = ("-test.run=^$", f"-test.bench={pattern}", "-test.benchtime=0.5s", *flags)
        lines = self.run(*flags, program=self.valence.with_name("bench.test")).splitlines()
        return float(next(line for line in lines if "ns/op" in line).split()[-2])

    def seconds(self, *arguments: object) -> float:
        began = time.perf_counter()
        self.run(*arguments, "--threads", self.threads, output=subprocess.DEVNULL)
        return time.perf_counter() - began

    def peer(self, script: str, *arguments: object) -> str:
        command = [sys.executable, *map(str, (HERE / script, *arguments, "--threads", self.threads))]
        return subprocess.run(command, env=PEER_ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True).stdout

    def files(self, role: str) -> list[Path]:
        patterns = tomllib.loads((HERE.parent / "semeval.toml").read_text())["data"][role]
        return [path for pattern in patterns for path in sorted(self.data.glob(pattern))]


def report(job: str, unit: str, ours: Callable[[], float], peers: str, peer: Callable[[], float]) -> None:
    """The peer gives the best of its own rounds, and Valence of one before and one after: noise only ever slows."""
    before, theirs = ours(), peer()
    best = max(before, ours())
    print(f"{job}: {best:,.0f} {unit}, {peers} {theirs:,.0f}: {best / theirs:.2f}×", flush=True)
