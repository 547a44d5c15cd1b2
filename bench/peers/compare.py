"""Times Valence's commands beside their peers, in turns, and prints the ratios."""

import argparse
import tempfile
from pathlib import Path

from harness import Bench
from job_fasttext import hashtags, sentiment
from job_prediction import prediction, tokenising, untuned
from job_sgemm import sgemm
from job_svm import svm
from job_training import training
from job_w2v import w2v, w2v_files, w2v_scale

JOBS = {
    "training": training,
    "prediction": prediction,
    "untuned": untuned,
    "tokenising": tokenising,
    "sgemm": sgemm,
    "w2v": w2v,
    "w2v-files": w2v_files,
    "w2v-scale": w2v_scale,
    "svm": svm,
    "fasttext": sentiment,
    "hashtags": hashtags,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=JOBS, help="all by default")
    parser.add_argument("--valence", type=Path, required=True, help="the built command")
    parser.add_argument("--data", type=Path, required=True, help="the folder that bench/semeval.toml describes")
    parser.add_argument("--threads", type=int, action="append", help="may be repeated (default: 2, then 1)")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; docs/accuracy.md says where to get the data")
    with tempfile.TemporaryDirectory() as folder:
        for threads in arguments.threads or (2, 1):
            print(f"With --threads {threads}:")
            for job in arguments.jobs or JOBS:
                JOBS[job](Bench(arguments.valence, arguments.data, threads, Path(folder)))


if __name__ == "__main__":
    main()
