"""The linear solvers, against LIBLINEAR, each as a whole process."""

import gzip
import itertools
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from scipy import sparse

from harness import ROUNDS, Bench
from job_w2v import tokenised

SOLVERS = [0, 1, 2, 3, 5, 6]
THESIS_WEIGHTS = {0: 0.581, 1: 0.211, 2: 0.206}


def measure(*command: object) -> tuple[float, float]:
    """Seconds and peak megabytes. GNU time starts the command, since a child of this process would inherit its peak."""
    began = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *map(str, command)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began, int(done.stderr.split()[-1]) / 1024


def read_problem(path: Path) -> tuple[sparse.csr_array, np.ndarray]:
    rows = [np.array(line.replace(":", " ").split(), dtype=float) for line in path.open()]
    starts = np.cumsum([0, *(len(row) // 2 for row in rows)])
    entries = np.concatenate([row[1:] for row in rows])
    return sparse.csr_array((entries[1::2], entries[::2].astype(int) - 1, starts)), np.array([row[0] for row in rows])


def objective(
    x: sparse.csr_array, y: np.ndarray, model: Path, solver: int, c: float, weights: dict[int, float]
) -> float:
    """Worked out here from the model file, in the same way for both programs. Weights are for three classes or more."""
    header, body = model.read_text().split("\nw\n")
    fields = {line.split()[0]: line.split()[1:] for line in header.splitlines()}
    w = np.array(body.split(), dtype=float).reshape(x.shape[1] + 1, -1)
    total = np.abs(w).sum() if solver >= 5 else (w * w).sum() / 2
    for vector, label in zip(w.T, map(int, fields["label"]), strict=False):
        margins = np.where(y == label, 1, -1) * (x @ vector[:-1] + vector[-1])
        slack = np.maximum(1 - margins, 0)
        losses = np.logaddexp(0, -margins) if solver in (0, 6) else slack if solver == 3 else slack**2
        total += c * (np.where(y == label, weights.get(label, 1), 1) * losses).sum()
    return float(total)


def compare(bench: Bench, name: str, data: Path, solvers: list[int], thesis: bool = False) -> None:
    x, y = read_problem(data)
    print(f"{name}: {x.shape[0]:,} examples, {x.shape[1]:,} features, {x.nnz:,} entries", flush=True)
    c, weights = (0.055, THESIS_WEIGHTS) if thesis else (1, {})
    ours, theirs = bench.folder / "ours.model", bench.folder / "theirs.model"
    for solver in solvers:
        flags = ["-q", "-s", solver, "-c", c, "-B", 1, *(["-e", 0.003] if thesis else [])]
        flags += [part for label, weight in weights.items() for part in (f"-w{label}", weight)]
        peer_runs = [measure("liblinear-train", *flags, data, theirs)]
        runs = [
            measure(bench.valence, "svm", "train", "--threads", bench.threads, *flags, data, ours)
            for _ in range(ROUNDS)
        ]
        if peer_runs[0][0] < 10:
            peer_runs += [measure("liblinear-train", *flags, data, theirs) for _ in range(ROUNDS - 1)]
        (seconds, memory), (peer_seconds, peer_memory) = min(runs), min(peer_runs)
        excess = objective(x, y, ours, solver, c, weights) / objective(x, y, theirs, solver, c, weights) - 1
        print(
            f"  -s {solver}: {seconds:.2f} s, LIBLINEAR {peer_seconds:.2f} s: {peer_seconds / seconds:.1f}×; "
            f"{memory:.0f} MB against {peer_memory:.0f}; objective {excess:+.3%}",
            flush=True,
        )


def write_problems(bench: Bench, vectors: Path) -> tuple[Path, Path]:
    """Sentiment140's tweets as words and pairs of words, and 100,000 of them as mean word vectors."""
    files = sorted((bench.data / "distant").glob("sentiment140-union*.tsv.gz"))
    lines = b"".join(gzip.decompress(path.read_bytes()) for path in files).split(b"\n")[:-1]
    labels = [1 if line.startswith(b"positive") else -1 for line in lines]
    tweets = [line.split() for line in bench.run("tokenize", *files).split("\n")[:-1]]
    words, numbers = KeyedVectors.load_word2vec_format(vectors, binary=True), dict[object, int]()
    sparse_path, dense_path = bench.folder / "sparse.svm", bench.folder / "dense.svm"
    with sparse_path.open("w") as sparse_file, dense_path.open("w") as dense_file:
        for i, (label, tokens) in enumerate(zip(labels, tweets, strict=True)):
            present = {numbers.setdefault(term, len(numbers) + 1) for term in [*tokens, *itertools.pairwise(tokens)]}
            print(label, *(f"{number}:1" for number in sorted(present)), file=sparse_file)
            if i < 100_000:
                mean = words.get_mean_vector(tokens or [""], pre_normalize=False)
                print(label, *(f"{j + 1}:{value:.6g}" for j, value in enumerate(mean)), file=dense_file)
    return sparse_path, dense_path


def svm(bench: Bench) -> None:
    vectors, features = bench.folder / "svm-vectors.bin", bench.folder / "thesis.svm"
    bench.run("w2v", "train", "--corpus", tokenised(bench), "--pretokenized", "--out", vectors)
    command = ["train", "--recipe=svm", "--recipe", Path(__file__).parents[1] / "semeval.toml", "--data", bench.data]
    command += ["--set=data.test=[]", "--vectors", vectors, "--out", bench.folder / "svm", "--overwrite"]
    print(f"From raw tweets and vectors to a saved SVM: {bench.seconds(*command):.1f} s", flush=True)
    bench.run(*command, "--features", features)
    compare(bench, "The thesis's features", features, [5], thesis=True)
    for name, path in zip(("Sparse", "Dense"), write_problems(bench, vectors), strict=True):
        compare(bench, name, path, SOLVERS)
