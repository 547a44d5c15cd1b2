"""SGEMM at the network's shapes, against MKL and OpenBLAS."""

from harness import Bench, report

SHAPES = ["NN/8000x200x600", "NN/4300x800x52", "NN/1000x200x200", "NT/1000x200x200", "TN/200x200x1000"]


def sgemm(bench: Bench) -> None:
    def compare(shape: str) -> None:
        def peer() -> float:
            return max(float(bench.peer("blas_sgemm.py", name, shape)) for name in ("libmkl_rt.so", "libopenblas.so.0"))

        report(f"SGEMM {shape}", "GFLOP/s", lambda: bench.go_rate(f"Sgemm/{shape}"), "MKL or OpenBLAS", peer)

    for shape in SHAPES:
        compare(shape)
