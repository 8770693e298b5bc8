"""The columns of the associations table, listed once."""

from collections.abc import Container
from dataclasses import dataclass

from unconfound.matrix.blocks import Array, Rows


@dataclass(frozen=True)
class Associations:
    """One term's statistics, with a value for each feature. A column that is None is absent."""

    effect: Rows
    se: Rows
    statistic: Rows
    df: Rows
    p_value: Rows
    fdr: Rows
    q_value: Rows
    n: Rows
    effect_unadjusted: Rows
    p_unadjusted: Rows
    fdr_unadjusted: Rows
    effect_beta: Rows | None = None
    # Where gaps can mean that a feature is absent.
    effect_presence: Rows | None = None
    p_presence: Rows | None = None
    fdr_presence: Rows | None = None
    # The answer to the question that the study did not ask.
    effect_direct: Rows | None = None
    p_direct: Rows | None = None
    fdr_direct: Rows | None = None
    effect_total: Rows | None = None
    p_total: Rows | None = None
    fdr_total: Rows | None = None

    def present(self) -> dict[str, Rows]:
        return {name: column for name, column in vars(self).items() if column is not None}

    def __getitem__(self, span: slice) -> dict[str, Array]:
        return {name: column[span] for name, column in self.present().items()}


def unused(name: str, taken: Container[str]) -> str:
    return unused(f"{name}_", taken) if name in taken else name
