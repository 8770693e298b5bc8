"""Ω̂ as a regression of Y1 on L̂: McKennan & Nicolae (2019), and its uncorrected relatives."""

import numpy as np

from unconfound.stats.confounding import Adjustment, Evidence, Moments


def bc(evidence: Evidence) -> Adjustment:
    moments = evidence.moments(evidence.weights.used)
    return evidence.adjust(moments.omega(corrected=True), moments)


def bc_weighted(evidence: Evidence) -> Adjustment:
    used = evidence.weights.used
    moments = evidence.moments(lambda span, loadings: used[span] / evidence.noise(span, loadings))
    return evidence.adjust(moments.omega(corrected=True), moments)


def naive(evidence: Evidence) -> Adjustment:
    moments = evidence.moments(evidence.weights.used)
    return evidence.adjust(moments.omega(corrected=False), moments)


def dsva(evidence: Evidence) -> Adjustment:
    """`naive`, with L̂ and Y1 centred across features (Lee et al. 2017)."""
    moments = evidence.moments(evidence.weights.used)
    sums = moments.sums
    centred = Moments(sums - np.outer(sums[0], sums[0]) / sums[0, 0], moments.k)
    return evidence.adjust(centred.omega(corrected=False), moments)


def none(evidence: Evidence) -> Adjustment:
    return naive(evidence.at(0))
