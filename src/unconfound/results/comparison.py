"""Several methods side by side: their hits, the overlap with the main method's, and inflation."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from unconfound.stats.analysis import Outcome
from unconfound.matrix.blocks import Array
from unconfound.stats.distributions import benjamini_hochberg, inflation


def compare(methods: Iterable[list[Outcome]], level: float) -> Iterator[dict[str, Any]]:
    """One row per method and term. The main method comes first."""
    main: dict[str, Array] = {}
    for outcomes in methods:
        for outcome in outcomes:
            for tests in outcome.tests():
                hits = benjamini_hochberg(tests.p_value) <= level
                shared = hits & main.setdefault(tests.hypothesis.name, hits)
                yield {
                    "term": tests.hypothesis.name,
                    "method": outcome.method,
                    "k": outcome.adjustment.k,
                    "hits": int(np.count_nonzero(hits)),
                    "overlap": int(np.count_nonzero(shared)),
                    "lambda": inflation(tests.p_value),
                }
