"""Which strata bear on each hypothesis, and how."""

from dataclasses import replace

import numpy as np

from unconfound.errors import InputError
from unconfound.matrix.blocks import Array
from unconfound.study import Stratum, Study
from unconfound.study.design import Hypothesis

FEWEST_DF = 2
NONE = 1e-9


def share_out(study: Study, strata: list[Stratum], precisions: list[float]) -> list[Stratum]:
    """Give each stratum its part of each hypothesis, and drop one that has none.

    The parts are those of a typical feature, whose variances are one over the `precisions`.
    """
    unit = np.sqrt(np.diag(study.design.unscaled))  # so that no covariate's units matter
    extra = strata[0].reach.shape[1] - len(unit)
    unit = np.append(unit, np.ones(extra))
    usable = [
        (stratum, precision, stratum.reach * unit)
        for stratum, precision in zip(strata, precisions)
        if len(stratum.design.tested) and stratum.design.df >= FEWEST_DF
    ]
    scores = [precision * reach.T @ s.design.information for s, precision, reach in usable]
    information = sum((own @ u[2] for own, u in zip(scores, usable)), np.zeros((len(unit),) * 2))
    covariance = np.linalg.pinv(information, 1e-10, hermitian=True)
    parts: list[list[Hypothesis]] = [[] for _ in usable]
    for hypothesis in study.design.hypotheses:
        contrast = np.pad(hypothesis.contrast, [(0, 0), (0, extra)]) * unit
        missed = contrast - contrast @ covariance @ information
        if np.abs(missed).max() > 1e-6 * np.abs(contrast).max():
            raise _too_few(study, strata, hypothesis)
        root = replace(hypothesis, contrast=contrast).standardising(covariance).T
        for (stratum, precision, _), score, found in zip(usable, scores, parts):
            to_own = covariance @ score
            spread = np.linalg.cholesky(stratum.design.unscaled / precision)
            turn, sizes, _ = np.linalg.svd(root @ to_own @ spread, full_matrices=False)
            if (share := sizes @ sizes / len(root)) > NONE:
                rows = turn[:, sizes**2 > NONE].T @ root if hypothesis.joint else contrast
                found.append(
                    _local(hypothesis, stratum, rows @ to_own, unit[:, None] * to_own, share)
                )
    return [
        replace(stratum, design=replace(stratum.design, hypotheses=tuple(found)))
        for (stratum, *_), found in zip(usable, parts)
        if found
    ]


def _local(
    whole: Hypothesis, stratum: Stratum, rows: Array, to_own: Array, share: float
) -> Hypothesis:
    design = stratum.design
    largest = (np.abs(rows).max(axis=0) * np.sqrt(np.diag(design.unscaled))).argmax()
    baseline = None if whole.baseline is None else whole.baseline @ to_own[: len(whole.baseline)]
    family = int(np.broadcast_to(design.kin, len(design.tested))[largest])
    return replace(whole, contrast=rows, baseline=baseline, family=family, share=share)


def _too_few(study: Study, strata: list[Stratum], hypothesis: Hypothesis) -> InputError:
    within, between = (stratum.design for stratum in strata)
    return InputError(
        f"{study.source}: {len(between.matrix)} subjects are too few to test {hypothesis.name!r}. "
        f"The design leaves {within.df} residual degrees of freedom within them and {between.df} "
        f"between them, and each that the test rests on needs {FEWEST_DF}. Add subjects, or "
        "simplify the design."
    )
