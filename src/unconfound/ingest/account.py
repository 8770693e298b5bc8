"""Say in words how a study was read, and what is left out."""

from collections import defaultdict

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.study import SCALES, Study, Untested

STRATA = {"samples": "", "within": ", within subjects", "between": ", on subject means"}


def describe_reading(study: Study, untested: Array) -> str:
    account, (features, samples) = study.account, study.rows.shape
    lines = [f"{features:,} features and {samples:,} samples; scale: {SCALES[study.values]}."]
    lines += account["notes"]
    lines += [f"Covariate {name} is {how}." for name, how in account["covariates"].items()]
    for stratum in study.strata:
        names = ", ".join(hypothesis.name for hypothesis in stratum.design.hypotheses)
        df = stratum.design.df
        lines.append(
            f"Tested{STRATA[stratum.name]}: {names}, with {df:,} residual degrees of freedom."
        )
    by_reason = defaultdict(list)
    for sample, reason in account["samples"].items():
        by_reason[reason].append(sample)
    lines += [f"Samples left out ({why}): {', '.join(names)}" for why, names in by_reason.items()]
    for reason, count in count_untested(untested).items():
        lines.append(f"Features not tested ({reason.replace('_', ' ')}): {count:,}")
    return "\n".join(lines)


def count_untested(codes: Array) -> dict[str, int]:
    counts = np.bincount(codes, minlength=max(Untested) + 1)
    return {reason.name: int(counts[reason]) for reason in Untested if counts[reason]}
