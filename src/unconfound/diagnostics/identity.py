"""What the factors are: how they go with the sample sheet's columns, and who stands out on them."""

from typing import Any

import numpy as np

from unconfound.blocks import Array
from unconfound.diagnostics import compact
from unconfound.distributions import f_tail

FEW_VALUES = 12  # whole numbers with no more values than this may be labels, such as batches
MOST_LEVELS = 200
LEVEL = 0.01  # over all the factors, for one column
OUTLYING, LEADING, MOST_NAMED, MOST_POINTS = 5, 4, 10, 3000


def against_sheet(hidden: Array, sheet: dict[str, Array]) -> dict[str, Any]:
    """For each column, the adjusted R² with each factor. Ids and constants have none."""
    explained, clear, skipped = {}, {}, []
    for name, column in sheet.items():
        seen = np.not_equal(column, None) if column.dtype == object else np.isfinite(column)  # type: ignore[call-overload]
        centred = hidden[seen] - hidden[seen].sum(axis=0) / max(seen.sum(), 1)
        fitted, size = _fitted_squares(centred, column[seen])
        df = int(seen.sum()) - 1 - size
        if size == 0 or df < max(size, 3):
            skipped.append(name)
            continue
        share = np.minimum(fitted / np.maximum(np.square(centred).sum(axis=0), 1e-300), 1 - 1e-12)
        p = f_tail(share / size / ((1 - share) / df), size, df)
        explained[name] = compact(np.maximum(1 - (1 - share) * (df + size) / df, 0))
        clear[name] = (p * len(p) < LEVEL).tolist()
    return {"explained": explained, "clear": clear, "skipped": skipped}


def _fitted_squares(centred: Array, column: Array) -> tuple[Array, int]:
    """The sums of squares that a column explains, and its degrees of freedom."""
    values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    labels = column.dtype == object or (
        len(values) <= min(FEW_VALUES, len(column) / 3) and not (values % 1).any()
    )
    if len(values) < 2 or (labels and len(values) > MOST_LEVELS):
        return np.zeros(centred.shape[1]), 0
    if not labels:
        x = column - column.mean()
        return (x @ centred) ** 2 / (x @ x), 1
    sums = np.zeros((len(values), centred.shape[1]))
    np.add.at(sums, codes, centred)
    return (sums**2 / counts[:, None]).sum(axis=0), len(values) - 1


def samples_on_factors(hidden: Array, samples: list[str], tested: Array) -> dict[str, Any]:
    """The samples on the leading factors. An outlier is five robust deviations from the median."""
    leading = hidden[:, :LEADING]
    distance = np.abs(leading - np.median(leading, axis=0))
    spread = np.maximum(1.4826 * np.median(distance, axis=0), 1e-12)
    deviations = distance / spread
    extremity = deviations.max(axis=1, initial=0)
    outliers = np.argsort(-extremity)[: np.count_nonzero(extremity > OUTLYING)]
    named = outliers[:MOST_NAMED]
    rest = np.setdiff1d(np.arange(0, len(samples), len(samples) // MOST_POINTS + 1), named)
    shown = np.concatenate([named, rest])
    return {
        "points": [compact(factor[shown]) for factor in leading.T],
        "tested": compact(tested[shown]),
        "outliers": [samples[i] for i in named],
        "outlying_on": [np.flatnonzero(row > OUTLYING).tolist() for row in deviations[named]],
        "outlier_count": len(outliers),
    }
