"""Meta-analysis. Arrays are cohorts x features, with NaN where a cohort lacks a feature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from unconfound.matrix.blocks import Array
from unconfound.stats.distributions import normal_se
from unconfound.stats.moderation import Prior


@dataclass(frozen=True)
class Combined:
    """A value for each feature. What needs two cohorts is NaN with one."""

    effect: Array
    se: Array
    p_value: Array
    q_heterogeneity: Array
    p_heterogeneity: Array
    i2: Array  # in percent
    tau2: Array
    effect_random: Array
    se_random: Array
    p_random: Array
    # Without the cohort whose loss weakens the fixed effect most.
    effect_leave_one_out: Array
    p_leave_one_out: Array
    left_out: Array  # that cohort's number


def poolable_se(effect: Array, se: Array, df: Array, priors: Sequence[Prior | None]) -> Array:
    """Standard errors that can be taken as known, as inverse-variance weights take them.

    Each gives its cohort's t test as a z test. That alone leaves too heavy a tail: moderation
    shrinks a noisy feature's variance in every cohort alike, which does not average out. So the
    variance is widened to what it would be had the prior been counted once, and not once for
    each cohort. It is never narrowed, as a small variance may be due to a trend in the prior.
    """
    widened = normal_se(effect, se, df)
    moderated = [i for i, prior in enumerate(priors) if prior]
    if len(moderated) < 2:
        return widened
    prior_df, typical = np.array([(p.df, p.variance) for p in priors if p]).T[:, :, None]
    se, df = se[moderated], df[moderated]
    seen = ~np.isnan(se)
    with np.errstate(invalid="ignore", divide="ignore"):
        total = np.sum(df, axis=0, where=seen)
        relative = np.sum(df * se**2 / typical, axis=0, where=seen) / total
        surplus = np.sum(np.minimum(prior_df, df), axis=0, where=seen) / total
        surplus *= 1 - 1 / seen.sum(axis=0)
        widened[moderated] *= np.sqrt(np.fmax((1 - surplus / relative) / (1 - surplus), 1))
    return widened


@np.errstate(invalid="ignore", divide="ignore")
def combine(effect: Array, se: Array) -> Combined:
    """Inverse-variance means, with DerSimonian and Laird's variance between cohorts."""
    seen = ~np.isnan(se)
    effect, variance = np.where(seen, effect, 0), np.where(seen, se**2, np.inf)
    weight, others = 1 / variance, 1 - np.eye(len(se))
    fixed, fixed_se = _mean((weight * effect).sum(axis=0), weight.sum(axis=0))

    df = np.where((count := seen.sum(axis=0)) > 1, count - 1, np.nan)
    q = np.where(count > 1, (weight * (effect - fixed) ** 2).sum(axis=0), np.nan)
    excess, rest = np.maximum(q - df, 0), others @ weight
    tau2 = excess * weight.sum(axis=0) / (weight * rest).sum(axis=0)
    spread = 1 / (variance + np.nan_to_num(tau2))
    random, random_se = _mean((spread * effect).sum(axis=0), spread.sum(axis=0))

    without, without_se = _mean(others @ (weight * effect), rest)
    weakest = np.where(seen, np.abs(without / without_se), np.inf).argmin(axis=0)
    place = weakest, np.arange(len(weakest))
    return Combined(
        effect=fixed,
        se=fixed_se,
        p_value=_two_sided(fixed / fixed_se),
        q_heterogeneity=q,
        p_heterogeneity=scipy.special.chdtrc(df, q),
        i2=100 * excess / np.maximum(q, df),
        tau2=tau2,
        effect_random=random,
        se_random=random_se,
        p_random=_two_sided(random / random_se),
        effect_leave_one_out=without[place],
        p_leave_one_out=_two_sided(without[place] / without_se[place]),
        left_out=np.where(count > 1, weakest, np.nan),
    )


def _mean(weighted_sum: Array, weight: Array) -> tuple[Array, Array]:
    return weighted_sum / weight, np.where(weight > 0, weight**-0.5, np.nan)


def _two_sided(z: Array) -> Array:
    return 2 * scipy.special.ndtr(-np.abs(z))
