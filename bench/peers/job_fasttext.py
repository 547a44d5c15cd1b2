"""Accuracy against fastText, which gets Valence's tokens, and whose settings are chosen on development data."""

import gzip
import itertools
import json
import random
import subprocess
import sys
from pathlib import Path

from harness import Bench
from job_training import write_lines

FASTTEXT = Path(sys.prefix, "bin", "fasttext")


def tokenised(bench: Bench, path: Path) -> list[str]:
    """Returns fastText's lines for a file whose last two columns are the label and the text."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    labels = [line.split(b"\t")[-2].decode() for line in content.rstrip(b"\n").split(b"\n")]
    texts = bench.run("tokenize", path).split("\n")[:-1]
    named = ("neutral" if label.startswith("objective") else label for label in labels)
    return [f"__label__{label} {text}" for label, text in zip(named, texts, strict=True)]


def score(bench: Bench, model: Path, lines: list[str]) -> dict:
    gold = write_lines(bench.folder / "gold.txt", lines)
    predicted = subprocess.check_output([FASTTEXT, "predict", model, gold], text=True).replace("__label__", "")
    path = write_lines(bench.folder / "predicted.txt", predicted.split())
    return json.loads(bench.run("eval", "--json", "--predictions", path, gold))


def tuned(bench: Bench, train: list[str], dev: list[str], measure: str) -> Path:
    data, results = write_lines(bench.folder / "train.txt", train), []

    def fit(epochs: int, rate: float, grams: int) -> Path:
        flags = ["-epoch", epochs, "-lr", rate, "-wordNgrams", grams, "-bucket", 500_000, "-thread", bench.threads]
        command = [FASTTEXT, "supervised", "-input", data, "-output", bench.folder / "fast", "-verbose", 0, *flags]
        subprocess.run(list(map(str, command)), check=True)
        return bench.folder / "fast.bin"

    for settings in itertools.product((5, 25), (0.2, 1.0), (1, 2)):
        results.append((score(bench, fit(*settings), dev)[measure], settings))
    print(f"fastText's best development {measure}, and its epochs, rate and n-grams: {max(results)}")
    return fit(*max(results)[1])


def sentiment(bench: Bench) -> None:
    lines = [line for path in bench.files("train") for line in tokenised(bench, path)]
    random.Random(1).shuffle(lines)
    model = tuned(bench, lines[len(lines) // 10 :], lines[: len(lines) // 10], "f1_pn")
    for path in bench.files("test"):
        print(f"fastText on {path.name}: F1PN {score(bench, model, tokenised(bench, path))['f1_pn']:.2f}", flush=True)


def hashtags(bench: Bench) -> None:
    """Both learn from the same training part, and from nothing else."""
    rows = bench.run("hashtags", "--top=100", *bench.files("corpus")).split("\n")[:-1]
    random.Random(1).shuffle(rows)
    tenth = len(rows) // 10
    parts = {"test": rows[:tenth], "dev": rows[tenth : 2 * tenth], "train": rows[2 * tenth :]}
    test, dev, train = (write_lines(bench.folder / f"{name}.tsv", part) for name, part in parts.items())
    model, out = tuned(bench, tokenised(bench, train), tokenised(bench, dev), "accuracy"), bench.folder / "tags"
    command = ["train", "--recipe=hashtags", "--set=data.hashtags=0", "--out", out, "--overwrite"]
    bench.run(*command, "--corpus", train, "--train", train, "--dev", dev)
    ours, theirs = (
        json.loads(bench.run("eval", "--json", "--model", out, test)),
        score(bench, model, tokenised(bench, test)),
    )
    print(f"100 hashtags, {len(rows):,} messages: accuracy {ours['accuracy']:.2f}, fastText {theirs['accuracy']:.2f}")
