"""Shards, threads, memory and time, from the size of a study.

Nothing here opens the matrix. Until it is ingested its file size has to do, if it exists at all.
"""

import math
import os
from dataclasses import dataclass

from unconfound.files import read_json
from unconfound.settings import Simulations

MB = 2**20
COMPRESSION = 3
TEXT_BYTES_PER_CELL = 6
SMALL_BYTES = 200 * MB  # up to here a study is one cluster job
SHARD_BYTES = 2000 * MB
BYTES_PER_THREAD, MOST_THREADS = 16 * MB, 8
UNKNOWN_BYTES = SMALL_BYTES


@dataclass(frozen=True)
class Memory:
    """A step's peak, as measured, with a margin."""

    base_mb: int
    per_feature: int  # bytes, for one tested coefficient
    per_shard_feature: int = 0
    grams: int = 0  # how many matrices the size of the Gram matrix it holds


SNAKEMAKE_MB = 250  # a cluster job holds two Snakemake processes besides the script
MEMORY = {
    "ingest": Memory(450, 60),
    "project": Memory(60, 0, 80),
    "weigh": Memory(90, 110),
    "gram": Memory(60, 12, grams=4),
    "decompose": Memory(60, 12, grams=7),
    "choose_k": Memory(90, 12, grams=6),
    "factors": Memory(60, 12, 12, grams=2),
    "confounding": Memory(90, 150, grams=6),
    "effects": Memory(60, 0, 110),
    "inference": Memory(250, 180),
    "diagnose": Memory(350, 100, grams=6),
    "export": Memory(350, 60),
    "calibrate": Memory(2000, 12, grams=8),
    "report": Memory(200, 0),
}


def text_bytes(matrix: str) -> int | None:
    """About how large the matrix is as plain text; None if it is not there."""
    if not os.path.isfile(matrix):
        return None
    plain = matrix.lower().endswith((".tsv", ".csv", ".txt", ".gct", ".bed", ".tab"))
    return os.path.getsize(matrix) * (1 if plain else COMPRESSION)


@dataclass(frozen=True)
class Size:
    features: int
    samples: int
    coefficients: int = 1
    gram_side: int | None = None  # given where the shape is only a guess

    @classmethod
    def of(cls, record: str, size: int | None) -> "Size":
        """From the record of an ingestion; or else the costliest shape that the file could hold."""
        if os.path.exists(record):
            shape = read_json(record)["shape"]
            return cls(shape["features"], shape["samples"], shape["coefficients"])
        cells = (size or UNKNOWN_BYTES) // TEXT_BYTES_PER_CELL
        return cls(cells // 50 + 1, 50, gram_side=math.isqrt(cells))

    @property
    def side(self) -> int:
        return self.gram_side or min(self.features, self.samples)

    def mem_mb(self, step: str, shards: int) -> int:
        memory = MEMORY[step]
        vectors = self.features * (memory.per_feature + memory.per_shard_feature / shards)
        vectors *= 1 + (self.coefficients - 1) / 4
        # Wide blocks are large, and each thread holds a few.
        blocks = 8 * min(self.samples**2, 2**22) * 4 * MOST_THREADS
        return (
            SNAKEMAKE_MB
            + memory.base_mb
            + int((vectors + blocks + 8 * memory.grams * self.side**2) / MB)
        )

    def minutes(self) -> int:
        """Several times what one slow core needs for the longest step."""
        cells = self.features * self.samples
        return 5 + int((cells / 2e6 + (cells * self.side + 10 * self.side**3) / 1e9) / 60)


def shard_count(size: int | None) -> int:
    return min(math.ceil((size or 1) / SHARD_BYTES), 200)


def thread_count(size: int | None) -> int:
    return min(1 + (size or UNKNOWN_BYTES) // BYTES_PER_THREAD, MOST_THREADS)


def simulation_mem_mb(settings: Simulations) -> int:
    """A run holds about four copies of its matrix."""
    cells = (
        4 * settings.features * settings.samples
        + 10 * min(settings.features, settings.samples) ** 2
    )
    return SNAKEMAKE_MB + 200 + 8 * cells // MB


def simulation_minutes(settings: Simulations) -> int:
    return settings.batch * Size(settings.features, settings.samples).minutes()
