"""The answers that the rules need about each study while the graph is built."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from unconfound.config.settings import Config, StudySettings
from unconfound.files import read_json
from unconfound.jobs import sizing

AFTER_INGESTION = {"factors", "method", "compare", "fdr", "seed", "exports", "shards"}


class Plan:
    def __init__(self, config: Config, is_produced: Callable[[str], bool]) -> None:
        self.config, self.is_produced = config, is_produced

    def settings(self, wildcards: Any) -> StudySettings:
        return self.config.studies[wildcards.study]

    def sources(self, wildcards: Any) -> list[str]:
        """A study's files. One that is absent is left for its job to report, sparing the rest."""
        return [
            path
            for path in self.settings(wildcards).files.values()
            if os.path.exists(path) or self.is_produced(path)
        ]

    def reading(self, wildcards: Any) -> dict[str, Any]:
        """The settings that ingestion depends on."""
        return self.settings(wildcards).model_dump(mode="json", exclude=AFTER_INGESTION)

    def shards(self, wildcards: Any) -> list[str]:
        count = self.settings(wildcards).shards
        if count == "auto":
            count = sizing.shard_count(self._given_bytes(wildcards))
        return [f"{number}of{count}" for number in range(1, count + 1)]

    def group(self, wildcards: Any) -> str | None:
        """A small study goes to the cluster as one job."""
        size = self._given_bytes(wildcards)
        small = size is not None and size <= sizing.SMALL_BYTES and len(self.shards(wildcards)) == 1
        return f"study_{wildcards.study}" if small else None

    def threads(self, wildcards: Any) -> int:
        return sizing.thread_count(sizing.text_bytes(self.settings(wildcards).matrix))

    def mem_mb(self, step: str) -> Callable[[Any, int, int], int]:
        def request(wildcards: Any, attempt: int, threads: int) -> int:
            size, shards = self._size(wildcards, step), len(self.shards(wildcards))
            return size.mem_mb(step, shards, threads) * 2 ** (attempt - 1)

        return request

    def runtime(self, step: str, passes: int = 1) -> Callable[[Any, int], int]:
        def request(wildcards: Any, attempt: int) -> int:
            return self._size(wildcards, step).minutes(passes) * 2 ** (attempt - 1)

        return request

    def _size(self, wildcards: Any, step: str) -> sizing.Size:
        # For ingestion, and the jobs submitted along with it, the record is of an earlier run.
        record = Path(self.config.output, wildcards.study, "inputs.json")
        if step != "ingest" and self.group(wildcards) is None and record.exists():
            return sizing.Size(**read_json(record)["shape"])
        return sizing.Size.guess(self.settings(wildcards).matrix, self.settings(wildcards).samples)

    def _given_bytes(self, wildcards: Any) -> int | None:
        """None for a matrix that a rule makes, so that the graph is the same before and after."""
        matrix = self.settings(wildcards).matrix
        return None if self.is_produced(matrix) else sizing.text_bytes(matrix)
