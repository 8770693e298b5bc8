"""The sizes past which a study is refused."""

from unconfound.errors import InputError

MOST_FEATURES = 200_000_000
MOST_SAMPLES = 200_000
MOST_ON_BOTH_SIDES = 25_000  # the smaller Gram matrix is decomposed densely
MOST_DESIGN_CELLS = 100_000_000


def check_size(name: str, features: int, samples: int) -> None:
    """Refuse a matrix that has at least this many features and samples, if that is too many."""
    if samples > MOST_SAMPLES:
        fault = f"{samples:,} samples are past the limit of {MOST_SAMPLES:,}"
    elif features > MOST_FEATURES:
        fault = f"its features are past the limit of {MOST_FEATURES:,}"
    elif min(features, samples) > MOST_ON_BOTH_SIDES:
        fault = f"features and samples both number over {MOST_ON_BOTH_SIDES:,}, which is the limit"
    else:
        return
    raise InputError(f"{name}: {fault}. Analyse it in parts.")


def check_design_size(name: str, samples: int, columns: int) -> None:
    if samples * columns > MOST_DESIGN_CELLS:
        raise InputError(
            f"{name}: a design of {samples:,} samples by {columns:,} columns is past the limit of "
            f"{MOST_DESIGN_CELLS:,} cells. Merge levels, or remove a covariate with many."
        )
