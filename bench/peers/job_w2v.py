"""word2vec, against gensim."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from gensim.models import KeyedVectors, Word2Vec

from harness import ROUNDS, Bench

SETTINGS = {"skip-gram": [], "CBOW": ["--cbow"], "d = 300": ["--dim=300"], "hierarchical softmax": ["--hs"]}
WORD_PAIRS = ["EN-WS-353-ALL.txt", "EN-MEN-TR-3k.txt", "EN-SIMLEX-999.txt"]


def tokenised(bench: Bench) -> Path:
    corpus = bench.folder / "corpus.txt"
    if not corpus.exists():
        with corpus.open("wb") as file:
            subprocess.run([bench.valence, "tokenize", *bench.files("corpus")], stdout=file, check=True)
    return corpus


def similarity(bench: Bench, vectors: Path) -> list[float]:
    lines = bench.run("w2v", "eval", "--json", vectors, *(bench.data / "wordsim" / name for name in WORD_PAIRS))
    return [json.loads(line)["value"] for line in lines.splitlines()]


def figures(*runs: list[float]) -> str:
    return " ".join(f"{statistics.mean(scores):.3f}" for scores in zip(*runs, strict=True))


def w2v(bench: Bench) -> None:
    """gensim takes minutes, so it runs once. Valence's figures are the means of its rounds."""
    corpus, vectors = tokenised(bench), bench.folder / "vectors.bin"
    for name, flags in SETTINGS.items():
        command = ["w2v", "train", "--corpus", corpus, "--pretokenized", "--out", vectors, *flags]
        peer = float(bench.peer("gensim_w2v.py", corpus, vectors, *flags))
        peer_scores = similarity(bench, vectors)
        rounds = [(bench.seconds(*command, "--seed", seed), similarity(bench, vectors)) for seed in range(ROUNDS)]
        ours = statistics.mean(seconds for seconds, _ in rounds)
        bench.run(*command, "--threads=32")
        print(
            f"word2vec, {name}: {ours:.1f} s, gensim {peer:.1f} s: {peer / ours:.1f}×. WS-353, MEN and SimLex: "
            f"{figures(*(scores for _, scores in rounds))}; with 32 threads {figures(similarity(bench, vectors))}; "
            f"gensim {figures(peer_scores)}",
            flush=True,
        )


def w2v_files(bench: Bench) -> None:
    """Each side reads the other's files, and both score the same vectors."""
    corpus, theirs, ours = bench.folder / "part.txt", bench.folder / "theirs", bench.folder / "ours"
    corpus.write_text(bench.run("tokenize", *bench.files("corpus")[:2]), encoding="utf-8")
    original = Word2Vec(corpus_file=str(corpus), vector_size=33, epochs=2).wv
    for written in "binary", "text":
        original.save_word2vec_format(theirs, binary=written == "binary")
        for converted in "binary", "text", "glove":
            bench.run("w2v", "convert", theirs, ours, "--format", converted)
            back = KeyedVectors.load_word2vec_format(ours, binary=converted == "binary", no_header=converted == "glove")
            if back.index_to_key != original.index_to_key or not (back.vectors == original.vectors).all():
                sys.exit(f"gensim's {written} file, converted to {converted}, has changed")
    print(f"word2vec files: {len(original):,} vectors come back equal, from and to every format")

    questions = bench.data / "wordsim" / "questions-words.txt"
    scores = [*similarity(bench, ours), json.loads(bench.run("w2v", "eval", "--json", ours, questions))["value"]]
    peer = [original.evaluate_word_pairs(bench.data / "wordsim" / name)[1].statistic for name in WORD_PAIRS]
    print(
        f"Their scores: {figures(scores)}; by gensim {figures([*peer, original.evaluate_word_analogies(questions)[0]])}"
    )


def anonymous_megabytes(process: int) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon:")) / 1024


def w2v_scale(bench: Bench) -> None:
    """Ten times the corpus, with ten times the minimum count so that the vocabulary is the same. It needs Linux."""
    corpus, repeated = tokenised(bench), bench.folder / "repeated.txt"
    with repeated.open("wb") as file:
        for _ in range(10):
            with corpus.open("rb") as original:
                shutil.copyfileobj(original, file)
    for times, path in (1, corpus), (10, repeated):
        flags = ["--corpus", path, "--min-count", 5 * times, "--out", bench.folder / "vectors.bin"]
        command = [bench.valence, "w2v", "train", "--pretokenized", "--threads", bench.threads, *flags]
        began, peak = time.perf_counter(), 0.0
        with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, anonymous_megabytes(process.pid))
                time.sleep(0.05)
        if process.returncode:
            sys.exit(f"{command} failed")
        seconds = time.perf_counter() - began
        print(f"word2vec on {times}× the corpus: {seconds:.1f} s, {peak:.0f} MB apart from mapped files")
