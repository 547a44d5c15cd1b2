"""Trains gensim's word2vec in its fastest mode, corpus_file, and prints the seconds from start to saved vectors."""

import argparse
import time

from gensim.models import Word2Vec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("out")
    parser.add_argument("--dim", type=int, default=52)
    parser.add_argument("--cbow", action="store_true")
    parser.add_argument("--hs", action="store_true")
    parser.add_argument("--threads", type=int, required=True)
    arguments = parser.parse_args()

    began = time.perf_counter()
    model = Word2Vec(
        corpus_file=arguments.corpus,
        vector_size=arguments.dim,
        window=5,
        min_count=5,
        sample=1e-4,
        epochs=5,
        sg=int(not arguments.cbow),
        hs=int(arguments.hs),
        negative=0 if arguments.hs else 5,
        workers=arguments.threads,
    )
    model.wv.save_word2vec_format(arguments.out, binary=True)
    print(time.perf_counter() - began)


if __name__ == "__main__":
    main()
