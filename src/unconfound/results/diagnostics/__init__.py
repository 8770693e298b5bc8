"""The numbers behind the report, small enough to keep as JSON whatever the size of the study."""

from typing import Any

import numpy as np

from unconfound.matrix.blocks import Array


def compact(values: Array) -> list[Any]:
    """Five significant digits, with None for what is not finite."""
    return [float(f"{v:.5g}") if np.isfinite(v) else None for v in values.tolist()]
