#!/usr/bin/env python3
"""Checks and times Valence on this machine's GPU, and prints one table. "make gpu-check" builds the folder it runs in.

It needs only Python; PyTorch and compute-sanitizer are used if they are there. With --device cpu it is a rehearsal.
"""

import argparse
import gzip
import importlib.util
import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOTAL_SECONDS = 230

Rows = Iterator[tuple[str, str]]


class CheckError(Exception):
    pass


class Checker:
    def __init__(self, device: str, folder: Path) -> None:
        self.device, self.folder, self.on_gpu = device, folder, device != "cpu"
        self.precisions = ["float32"]
        self.deadline = time.monotonic() + TOTAL_SECONDS
        self.best_rate = 0.0
        self.valence = folder / "valence"
        self.valence.write_bytes(gzip.decompress((HERE / "valence.gz").read_bytes()))
        self.valence.chmod(0o700)
        self.write_tweets(50_000 if self.on_gpu else 8000)

    def write_tweets(self, count: int) -> None:
        """Words are as frequent as in tweets, and two among them give away the label."""
        generator, words = random.Random(1), [f"w{rank}" for rank in range(100_000)]
        weights = list(itertools.accumulate((rank + 2) ** -1.22 for rank in range(len(words))))
        lines = []
        for i in range(count):
            tokens = generator.choices(words, cum_weights=weights, k=generator.randint(8, 32))
            for _ in range(2):
                tokens.insert(generator.randrange(len(tokens)), f"cue{i % 3}x{generator.randrange(4)}")
            lines.append(" ".join(tokens))
        (self.folder / "tokens.txt").write_text("\n".join(lines[:16_000]))
        for name, part in ("all", lines), ("few", lines[:3000]):
            (self.folder / f"{name}.tsv").write_text("".join(f"c{i % 3}\t{line}\n" for i, line in enumerate(part)))

    def run(self, *command: object, seconds: float = 60) -> str:
        seconds = min(seconds, self.deadline - time.monotonic())
        try:
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=seconds, check=False)
        except subprocess.TimeoutExpired:
            raise CheckError(f"out of time after {seconds:.0f} s") from None
        if done.returncode:
            print(done.stdout[-3000:], done.stderr[-3000:], file=sys.stderr)
            raise CheckError(f"exit status {done.returncode}; its output is above")
        return done.stdout

    def tests(self, binary: str, pattern: str, *wrapper: str) -> str:
        output = self.run(*wrapper, HERE / binary, "-test.v", "-test.run", pattern)
        if not (passed := output.count("--- PASS: ")) or passed <= output.count("--- SKIP: "):
            raise CheckError("the tests were skipped")
        return f"{passed} passed"

    def devices(self) -> Rows:
        lines = self.run(self.valence, "devices").splitlines()
        if self.on_gpu and any(int(capability) >= 80 for capability in re.findall(r"sm_(\d+)", lines[-1])):
            self.precisions.append("tf32")
        return (("device", line) for line in lines)

    def cpu_conformance(self) -> Rows:
        yield "conformance, each SIMD level", self.tests("cpu.test", "TestConformance")

    def gpu_conformance(self) -> Rows:
        where = "OnAGPU" if self.on_gpu else "OnTheInterpreter"
        yield f"conformance {where}", self.tests("cuda.test", f"TestConformance{where}")

    def gpu_steps(self) -> Rows:
        pattern = "TestTrainingOnAGPU" if self.on_gpu else "TestTrainingMatchesTheCPU$"
        yield "training steps against the CPU's", self.tests("cuda.test", pattern)

    def sanitizer(self) -> Rows:
        for tool, pattern in ("memcheck", "TestConformanceOnAGPU"), ("racecheck", "TestConformanceOnAGPU//^Block"):
            result = "not run: needs a GPU and compute-sanitizer"
            if self.on_gpu and shutil.which("compute-sanitizer"):
                result = self.tests("cuda.test", pattern, "compute-sanitizer", "--error-exitcode=1", f"--tool={tool}")
            yield f"compute-sanitizer {tool}", result

    def train(self, data: str, *flags: object) -> list[dict]:
        out = self.folder / "run"
        self.run(self.valence, "train", "--train", self.folder / data, "--out", out, "--overwrite", *flags)
        return [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]

    def short_run(self) -> Rows:
        def outcome(*flags: str) -> tuple[float, float]:
            reports = self.train("few.tsv", "--epochs=4", "--set=supervised.averaging=0.9", *flags)
            return statistics.mean(report["loss"] for report in reports[:-1]), reports[-1]["scores"][0]["accuracy"]

        want = outcome("--device=cpu")
        for precision in self.precisions:
            got = outcome(f"--device={self.device}", f"--precision={precision}")
            summary = f"mean loss {got[0]:.4f}, accuracy {got[1]:.1f}; on the CPU {want[0]:.4f} and {want[1]:.1f}"
            if not (abs(got[0] - want[0]) < 0.03 and abs(got[1] - want[1]) < 5):
                raise CheckError(summary)
            yield f"a short run, {precision}", summary

    def kernels(self) -> Rows:
        for precision in self.precisions:
            flags = ["-device", self.device, "-precision", precision, "-test.run=^$", "-test.benchtime=100x"]
            output = self.run(HERE / "bench.test", *flags, "-test.bench=Kernels")
            for name, nanoseconds, rest in re.findall(
                r"BenchmarkKernels/(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op(.*)", output
            ):
                yield f"{name}, {precision}", f"{float(nanoseconds) / 1000:.1f} µs  {rest.strip()}"

    def speed(self) -> Rows:
        for precision in self.precisions:
            settings = ["--recipe=thesis", "--set=data.dev_share=0", "--set=supervised.reports_per_epoch=1"]
            flags = [f"--device={self.device}", f"--precision={precision}", f"--epochs={20 if self.on_gpu else 4}"]
            rate = statistics.median(report["rate"] for report in self.train("all.tsv", *settings, *flags))
            self.best_rate = max(self.best_rate, rate)
            yield f"L3A, batch 1,000, {precision}", f"{rate:,.0f} messages/s in the median epoch"

    def peer(self) -> Rows:
        if not importlib.util.find_spec("torch"):
            yield "PyTorch", "not run: not installed"
            return
        flags = ["--device", self.device, "--threads", os.cpu_count()]
        rate = float(self.run(sys.executable, HERE / "torch_cnn.py", self.folder / "tokens.txt", *flags, seconds=90))
        yield "PyTorch, L3A, batch 1,000", f"{rate:,.0f} messages/s; Valence is {self.best_rate / rate:.2f}× that"

    def checks(self) -> list[Callable[[], Rows]]:
        """The most telling come first, in case time runs out."""
        first = [self.devices, self.gpu_conformance, self.gpu_steps, self.speed, self.kernels, self.peer]
        return [*first, self.short_run, self.cpu_conformance, self.sanitizer]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    device, began, rows, failed = parser.parse_args().device, time.monotonic(), [], False
    with tempfile.TemporaryDirectory() as folder:
        for check in Checker(device, Path(folder)).checks():
            print(f"{check.__name__}...", file=sys.stderr, flush=True)
            try:
                for row in check():
                    rows.append(row)
            except CheckError as error:
                rows.append((check.__name__, f"FAILED: {error}"))
                failed = True
    rows.append(("time", f"{time.monotonic() - began:.0f} s"))
    for name, result in rows:
        print(f"{name:{max(len(name) for name, _ in rows)}}  {result}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
