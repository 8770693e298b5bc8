"""Measure the methods' error rates on a real matrix.

Two made-up groups are drawn to go along with the matrix's own structure, as found in a quarter of
its features that is then set aside. No remaining feature depends on the groups until effects are
added to 5% of them, so every discovery is known to be true or false.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unconfound.config.settings import Calibration
from unconfound.errors import InputError
from unconfound.matrix.blocks import Array
from unconfound.simulation.scoring import score
from unconfound.stats.analysis import Analysis
from unconfound.stats.choose_k import most_factors
from unconfound.stats.decomposition import Residuals, principal_vectors
from unconfound.stats.gaps import fill
from unconfound.stats.projection import project
from unconfound.study import Stratum
from unconfound.study.design import Design, remove

KINDS = {"random": slice(0, 0), "strong": slice(0, 3), "weak": slice(4, 12)}  # of the components
COMPONENTS = 12
AFFECTED = 0.05
FEWEST_DF, FEWEST_FEATURES = 16, 100


@dataclass(frozen=True)
class Spiked:
    stratum: Stratum
    affected: Array


def score_methods(
    stratum: Stratum, settings: Calibration, methods: list[str], rule: str | int, kind: str
) -> Iterator[dict[str, Any]]:
    """Score each method on each run of one kind of confounding."""
    real = _thinned(stratum, settings.features)
    for run in range(settings.runs):
        spiked = spike(real, kind, np.random.default_rng([settings.seed, run]))
        analysis = Analysis(spiked.stratum)
        most = most_factors(analysis.spectrum("weighted"))
        k = analysis.choose_k(min(rule, most) if isinstance(rule, int) else rule, settings.seed)
        for method in methods:
            outcome = analysis.run(method, k)
            scores = score(next(outcome.tests()).p_value, spiked.affected, settings.level)
            yield {"kind": kind, "run": run, "method": method, "k": outcome.adjustment.k, **scores}


def _thinned(stratum: Stratum, most: int) -> Stratum:
    """Evenly spaced features, and the controls, in memory; only those that vary."""
    p = stratum.rows.shape[0]
    some = stratum.subset(stratum.with_controls(np.linspace(0, p - 1, min(most, p)).astype(int)))
    varies = np.isfinite(project(some).variance)
    if stratum.design.df < FEWEST_DF or varies.sum() < FEWEST_FEATURES:
        raise InputError(
            f"calibration needs {FEWEST_DF} residual degrees of freedom and {FEWEST_FEATURES} "
            f"features; this study has {stratum.design.df} and {varies.sum()}."
        )
    usable = some.subset(varies)
    return replace(usable, rows=usable.rows[0 : usable.rows.shape[0]])


def spike(real: Stratum, kind: str, rng: np.random.Generator) -> Spiked:
    """The study's own covariates stay in the design, and the made-up groups are tested."""
    (p, n), design = real.rows.shape, real.design
    matrix = real.rows[0:p]
    residuals = remove(design.basis, fill(matrix, design).values)
    aside = rng.permutation(p) < p // 4
    weight = aside / np.maximum(np.vecdot(residuals, residuals), 1e-300)
    components = principal_vectors(Residuals(residuals, design.basis, weight), COMPONENTS)

    drivers = components[:, KINDS[kind]]
    drive = drivers @ rng.choice([-1, 1], drivers.shape[1]) * np.sqrt(n / max(drivers.shape[1], 1))
    liability = drive + rng.normal(size=n)
    group = (liability > np.median(liability)).astype(float)

    controls = None if real.controls is None else real.controls[~aside]
    affected = rng.random(p - p // 4) < AFFECTED
    if controls is not None:
        affected &= ~controls
    noise = remove(components, residuals[~aside]).std(axis=1)
    effect = affected * rng.normal(size=len(noise)) * noise * np.sqrt(100 / n)
    tested = Design.testing(np.column_stack([design.matrix, group]), design.matrix.shape[1])
    spiked = Stratum(
        matrix[~aside] + np.outer(effect, group), tested, trend=real.trend, controls=controls
    )
    return Spiked(spiked, affected)
