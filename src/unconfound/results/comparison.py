"""Several methods side by side: their hits, the overlap with the main method's, and inflation."""

from collections.abc import Iterator, Sequence

import numpy as np

from unconfound.results.conclusion import StudyResult

Comparison = dict[str, str | float | None]


def compare(results: Sequence[StudyResult]) -> Iterator[Comparison]:
    """One row per method and term, if there are several methods. The main one comes first."""
    for result in results if len(results) > 1 else []:
        level = result.summary["settings"]["fdr"]
        for name, term in result.summary["terms"].items():
            own, main = (r.terms[name].fdr[:] <= level for r in (result, results[0]))
            yield {
                "term": name,
                "method": result.method,
                "k": term["k"],
                "hits": term["hits"],
                "overlap": int(np.count_nonzero(own & main)),
                "lambda": term["lambda"],
            }
