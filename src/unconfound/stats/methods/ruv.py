"""Methods that rest on negative control features (Gagnon-Bartsch & Speed 2012; et al. 2013)."""

import numpy as np

from unconfound.matrix.blocks import Array
from unconfound.stats.choose_k import CONTROLS_PER_FACTOR
from unconfound.stats.confounding import Adjustment, Evidence
from unconfound.stats.decomposition import Residuals, principal_vectors


def ruv2(evidence: Evidence) -> Adjustment:
    """Ĉ is the top singular vectors of the controls, less the untested covariates."""
    stratum, (controls, k) = evidence.stratum, _controls(evidence)
    rows = Residuals(evidence.weights.completed(stratum), stratum.design.untested_basis, controls)
    return evidence.adjust_for(principal_vectors(rows, k))


def ruv4(evidence: Evidence) -> Adjustment:
    """`naive`, with Ω̂ from the controls alone."""
    controls, k = _controls(evidence)
    evidence = evidence.at(k)
    omega = evidence.moments(controls).omega(corrected=False)
    return evidence.adjust(omega, evidence.moments(evidence.weights.used))


def _controls(evidence: Evidence) -> tuple[Array, int]:
    """The usable controls, and as many of the factors as they can support."""
    assert evidence.stratum.controls is not None
    controls = evidence.stratum.controls & evidence.weights.used
    return controls, min(evidence.k, int(np.count_nonzero(controls)) // CONTROLS_PER_FACTOR)
