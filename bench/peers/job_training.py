"""Training the network, against PyTorch."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy

from harness import Bench, report
from shapes import SHAPES, THESIS, WORDS


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def joined(lines: list[str], name: str) -> list[str]:
    each = SHAPES[name].joined
    return [" ".join(lines[i : i + each]) for i in range(0, len(lines), each)]


def train_command(bench: Bench, name: str, messages: list[str], words_of: list[str]) -> list[object]:
    """Labels are random, and the table has WORDS random vectors, for the commonest words of some tokenised lines."""
    shape, generator, vectors = SHAPES[name], random.Random(1), bench.folder / "vectors.bin"
    words = [word for word, _ in Counter(" ".join(words_of).split()).most_common(WORDS)]
    words += [f"unused{i}" for i in range(WORDS - len(words))]
    values = numpy.random.default_rng(1).uniform(-0.25, 0.25, (WORDS, shape.dimension)).astype("float32")
    rows = (f"{word} ".encode() + row.tobytes() for word, row in zip(words, values, strict=True))
    vectors.write_bytes(f"{WORDS} {shape.dimension}\n".encode() + b"".join(rows))
    rows_of_text = [f"__label__c{generator.randrange(shape.classes)} {message}" for message in messages]
    command = ["train", "--recipe=thesis", "--set=data.dev_share=0", "--set=supervised.reports_per_epoch=1"]
    files = ["--vectors", vectors, "--train", write_lines(bench.folder / "labelled.txt", rows_of_text)]
    return [*command, *shape.settings(), *files, "--out", bench.folder / "run", "--overwrite", "--device=cpu"]


def labelled_tweets(bench: Bench) -> list[str]:
    tweets = bench.run("tokenize", "--max-repeat=0", *bench.files("train")).splitlines()
    random.Random(1).shuffle(tweets)
    return tweets


def compare_training(bench: Bench, name: str, batch: int) -> None:
    """Each side's best epoch counts. Valence's includes making the batches, and updating the embeddings."""
    messages = joined(labelled_tweets(bench), name)[: 3 * batch if batch > 100 else 1200 // SHAPES[name].joined + 200]
    command, tokens = train_command(bench, name, messages, messages), write_lines(bench.folder / "tokens.txt", messages)

    def ours() -> float:
        bench.run(*command, "--epochs=5", "--batch", batch)
        return max(json.loads(line)["rate"] for line in (bench.folder / "run/metrics.jsonl").read_text().splitlines())

    def peer() -> float:
        return float(bench.peer("torch_cnn.py", tokens, "--arch", name, "--batch", batch))

    report(f"Training {name}, batch {batch:,}", "messages/s", ours, "PyTorch", peer)


def training(bench: Bench) -> None:
    for name in THESIS:
        for batch in 1000, 100:
            compare_training(bench, name, batch)
    tweets, epochs = labelled_tweets(bench), 15
    command, tokens = train_command(bench, "L3A", tweets, tweets), write_lines(bench.folder / "tokens.txt", tweets)
    report(
        "Training L3A as a whole process, against PyTorch's loop alone",
        "messages/s",
        lambda: epochs * len(tweets) / bench.seconds(*command, "--epochs", epochs),
        "PyTorch",
        lambda: float(bench.peer("torch_cnn.py", write_lines(tokens, tweets[:5000]))),
    )
