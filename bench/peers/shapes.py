"""The networks that are timed."""

from dataclasses import dataclass

# Filters, width, and the pooling's width and stride.
Layer = tuple[int, int, int, int]


@dataclass
class Shape:
    layers: list[Layer]
    dimension: int = 52
    classes: int = 3
    joined: int = 1  # tweets to a message

    def settings(self) -> list[str]:
        tables = (f"{{filters={f}, width={w}, pool_width={p}, pool_stride={s}}}" for f, w, p, s in self.layers)
        return [f"--set=network.layers=[{', '.join(tables)}]"]


def l3a(filters: int = 200) -> list[Layer]:
    return [(filters, 4, 4, 2), (filters, 3, 3, 1), (filters, 2, 0, 0)]


THESIS = {
    "L1A": Shape([(300, 5, 0, 0)]),
    "L1B": Shape([(200, 5, 0, 0)]),
    "L2A": Shape([(200, 4, 4, 2), (200, 3, 0, 0)]),
    "L2B": Shape([(200, 6, 6, 2), (200, 4, 0, 0)]),
    "L3A": Shape(l3a()),
    "L3B": Shape([(200, 3, 3, 1), (200, 3, 3, 1), (200, 3, 0, 0)]),
    "L3C": Shape([(200, 3, 3, 2), (200, 4, 4, 1), (200, 5, 0, 0)]),
    "L3D": Shape([(200, 3, 3, 1), (200, 5, 5, 3), (200, 7, 0, 0)]),
    "L3E": Shape([(200, 7, 7, 4), (200, 5, 5, 2), (200, 3, 0, 0)]),
    "L3F": Shape([(200, 6, 6, 3), (200, 3, 4, 2), (200, 3, 0, 0)]),
    "L3G": Shape([(200, 8, 3, 2), (200, 6, 4, 1), (200, 3, 0, 0)]),
    "L3H": Shape(l3a(300)),
}
UNTUNED = {
    "300-word reviews": Shape(l3a(), joined=14),
    "d = 300": Shape(l3a(), dimension=300),
    "64 filters": Shape(l3a(64)),
    "512 filters": Shape(l3a(512)),
    "100 classes": Shape(l3a(), classes=100),
}
SHAPES = THESIS | UNTUNED
WORDS = 100_000
