"""Times one library's cblas_sgemm, and prints its GFLOP/s in the best of three half seconds."""

import argparse
import ctypes
import os
import sys
import time
from pathlib import Path

ROW_MAJOR, OPERATIONS = 101, {"N": 111, "T": 112}


def filled(count: int) -> ctypes.c_void_p:
    """Returns memory that starts on a cache line, and is never freed."""
    allocate = ctypes.CDLL(None).aligned_alloc
    allocate.restype = ctypes.c_void_p
    address = allocate(64, -(-4 * count // 64) * 64)
    ctypes.memset(address, 0x3F, 4 * count)
    return ctypes.c_void_p(address)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="a file in this Python's lib folder")
    parser.add_argument("shape", help="such as NT/1000x200x200, for the transposes and m, n and k")
    parser.add_argument("--threads", required=True)
    arguments = parser.parse_args()
    for name in "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":
        os.environ[name] = arguments.threads
    sgemm = ctypes.CDLL(str(Path(sys.prefix, "lib", arguments.library)), mode=ctypes.RTLD_GLOBAL).cblas_sgemm
    (a, b), (m, n, k) = arguments.shape[:2], map(int, arguments.shape[3:].split("x"))
    call = [ROW_MAJOR, OPERATIONS[a], OPERATIONS[b], m, n, k, ctypes.c_float(1), filled(m * k), m if a == "T" else k]
    call += [filled(k * n), k if b == "T" else n, ctypes.c_float(0), filled(m * n), n]

    def rate() -> float:
        began, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < 0.5:
            sgemm(*call)
            calls += 1
        return 2e-9 * calls * m * n * k / elapsed

    print(max(rate() for _ in range(3)))


if __name__ == "__main__":
    main()
