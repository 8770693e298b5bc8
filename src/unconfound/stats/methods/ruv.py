"""Methods that rest on negative control features (Gagnon-Bartsch & Speed 2012; et al. 2013)."""

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.choose_k import CONTROLS_PER_FACTOR
from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.decomposition import Residuals, principal_vectors

MOST_ADDED = 0.05


def ruv2(evidence: Evidence) -> Adjustment:
    """Ĉ is the top singular vectors of the controls, less the untested covariates."""
    stratum, (controls, k) = evidence.stratum, _controls(evidence)
    rows = Residuals(evidence.weights.completed(stratum), stratum.design.untested_basis, controls)
    return evidence.adjust_for(principal_vectors(rows, k))


def ruv4(evidence: Evidence) -> Adjustment:
    """`naive`, with Ω̂ from the controls alone."""
    controls, k = _controls(evidence)
    if evidence.factors.by_rule:
        k = _well_measured(evidence.at(k), controls)
    evidence = evidence.at(k)
    omega = evidence.moments(controls).omega(corrected=False)
    return evidence.adjust(omega, evidence.moments(evidence.weights.used))


def _well_measured(evidence: Evidence, controls: Array) -> int:
    """The most factors whose Ω̂ the controls measure well, and at least one.

    The tests take Ω̂ as known. Its error adds to a feature's variance the share ℓᵀ (LᵀL)⁻¹ ℓ, with
    L the controls' loadings: K over their number, or far more if the factors barely move them.
    """
    precision = evidence.weights.precision
    few, every = (evidence.moments(precision * rows).loadings for rows in (controls, 1))
    every = every / np.count_nonzero(precision)
    added = (
        np.trace(np.linalg.lstsq(few[:k, :k], every[:k, :k])[0]) for k in range(1, evidence.k + 1)
    )
    return min(max(sum(share <= MOST_ADDED for share in added), 1), evidence.k)


def _controls(evidence: Evidence) -> tuple[Array, int]:
    """The usable controls, and as many of the factors as they can support."""
    assert evidence.stratum.controls is not None
    controls = evidence.stratum.controls & evidence.weights.used
    return controls, min(evidence.k, int(np.count_nonzero(controls)) // CONTROLS_PER_FACTOR)
