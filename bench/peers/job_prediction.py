"""Prediction and tokenising, against PyTorch, ONNX Runtime and NLTK."""

import functools
import gzip
import random
import time
from pathlib import Path

from nltk.tokenize import TweetTokenizer

from harness import ROUNDS, Bench, report
from job_training import compare_training, joined, train_command, write_lines
from shapes import UNTUNED

# As long as SemEval's, and all different: repeats would flatter Valence's table of products.
SOURCES = ["distant/emoji-2023-part1.txt.gz", "distant/pan19-humans.txt.gz", "distant/personal-archives.txt.gz"]
TWEETS = 200_000


@functools.cache
def raw_tweets(data: Path) -> list[str]:
    lines = {line.strip() for name in SOURCES for line in gzip.decompress((data / name).read_bytes()).split(b"\n")}
    tweets = sorted(" ".join(line.decode().split()) for line in lines if 12 <= len(line.split()) <= 28)
    return random.Random(1).sample(tweets, TWEETS)


def compare_prediction(bench: Bench, name: str, tweets: int, *modes: str) -> tuple[Path, Path, Path]:
    """Valence is a whole process, from raw text to written labels. The peers have their tokens ready."""
    messages = joined(raw_tweets(bench.data)[:tweets], name)
    raw, model = write_lines(bench.folder / "raw.txt", messages), bench.folder / "run"
    tokenised = bench.run("tokenize", "--max-repeat=0", "--input-format=lines", raw).splitlines()
    bench.run(*train_command(bench, name, tokenised[:1000], tokenised), "--epochs=1")
    tokens = write_lines(bench.folder / "tokens.txt", tokenised[: max(len(messages) // 40, 1000)])
    peer = functools.cache(lambda: float(bench.peer("onnx_cnn.py", tokens, "--arch", name)))
    for mode in "--device=cpu", *modes:
        command = ["predict", "--model", model, "--input-format=lines", "--format=semeval", mode, raw]
        ours = functools.partial(lambda command: len(messages) / bench.seconds(*command), command)
        report(f"predict {mode}, {name}", "messages/s", ours, "PyTorch or ONNX Runtime", peer)
    return model, raw, tokens


def prediction(bench: Bench) -> None:
    model, raw, tokens = compare_prediction(bench, "L3A", TWEETS, "--int8")
    report(
        "One message through the library",
        "messages/s",
        lambda: bench.go_rate("Predict/one", "-model", model, "-messages", raw),
        "PyTorch or ONNX Runtime",
        lambda: float(bench.peer("onnx_cnn.py", tokens, "--batch=1")),
    )
    seconds = sorted(bench.seconds("predict", "--model", model, "--text", "not bad at all") for _ in range(21))
    print(f"One message as a whole process, median: {1000 * seconds[10]:.0f} ms")


def untuned(bench: Bench) -> None:
    for name, shape in UNTUNED.items():
        compare_training(bench, name, 1000 if shape.joined == 1 else 100)
        compare_prediction(bench, name, TWEETS // 2)


def tokenising(bench: Bench) -> None:
    """NLTK has one thread, and its messages in memory. Valence is a whole process."""
    tweets, tokenizer = raw_tweets(bench.data), TweetTokenizer(preserve_case=False, reduce_len=True)
    raw, sample = write_lines(bench.folder / "raw.txt", tweets), tweets[:10_000]

    def peer() -> float:
        began = time.perf_counter()
        for tweet in sample:
            tokenizer.tokenize(tweet)
        return len(sample) / (time.perf_counter() - began)

    def ours() -> float:
        return 5 * len(tweets) / bench.seconds("tokenize", "--input-format=lines", *[raw] * 5)

    report("Tokenising", "messages/s", ours, "NLTK", lambda: max(peer() for _ in range(ROUNDS)))
