"""Filters and scores a corpus on Apache Spark, with Valence as two stages of it.

    spark-submit --files path/to/valence spark.py 'tweets/*.txt' OUT

OUT/distant gets "label TAB text" for each message that its emoticons label, and OUT/scored gets the
built-in model's label, probability and text for every message.
"""

import os
import sys

from pyspark import SparkContext

source, out = sys.argv[1:]
# A partition can start anywhere in a file, so the format is not left to be guessed. Spark gives each task one core.
FLAGS = "--input-format lines --threads 1"

with SparkContext(appName="valence") as spark:
    messages = spark.textFile(source, minPartitions=spark.defaultParallelism)
    # A cluster puts --files in each task's folder. A local Spark leaves the program to the PATH.
    environment = {"PATH": f".:{os.environ['PATH']}"}
    for command, name in ("distant", "distant"), ("predict", "scored"):
        messages.pipe(f"valence {command} {FLAGS}", environment, checkCode=True).saveAsTextFile(f"{out}/{name}")
