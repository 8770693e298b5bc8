"""The columns of the associations table, listed once."""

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
    effect_beta: Rows | None = None

    def present(self) -> dict[str, Rows]:
        return {name: column for name, column in vars(self).items() if column is not None}

    def __getitem__(self, span: slice) -> dict[str, Array]:
        return {name: column[span] for name, column in self.present().items()}
