"""Join what the differences within subjects, and those between them, say of a contrast.

This is generalised least squares with a random intercept, and with each feature's own two
variances. In coordinates that make both strata's information diagonal, it is a weighted mean.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from unconfound.matrix.blocks import Array, each

BLOCK_CELLS = 2**19
NOTHING = 1e-12  # the precision of a stratum that a feature lacks, against the other's


@dataclass(frozen=True)
class Contrast:
    """For a joint hypothesis, the squared effect over the variance is the F statistic."""

    effect: Array
    variance: Array
    df: Array


@dataclass(frozen=True)
class Part:
    effect: Array  # p x r
    unscaled: Array  # r x r
    reach: Array  # r x t: its coefficients, in terms of the study's tested ones, and then of others
    variance: Array
    df: Array


def pool(contrast: Array, *parts: Part) -> Contrast:
    """The degrees of freedom are Satterthwaite's, averaged over a joint test's directions."""
    solved = [np.linalg.solve(part.unscaled, part.reach) for part in parts]
    first, second = (part.reach.T @ own for part, own in zip(parts, solved))
    share, axes = scipy.linalg.eigh(first, first + second)
    shares = np.array([share, 1 - share]).round(10).clip(0, 1)
    scorers = [own @ axes * (share > 0) for own, share in zip(solved, shares)]
    rows = contrast @ axes[: contrast.shape[1]]
    size, step = len(rows), max(BLOCK_CELLS // rows.size, 1)

    def join(span: slice) -> Array:
        precision = np.array([1 / part.variance[span] for part in parts])
        lacking = np.isnan(precision)
        precision = np.where(lacking, NOTHING * np.nan_to_num(precision[::-1], nan=1), precision)
        scores = sum(
            np.where(lacks, 0, own)[:, None] * np.nan_to_num(part.effect[span] @ scorer)
            for lacks, own, part, scorer in zip(lacking, precision, parts, scorers)
        )
        information = precision.T @ shares
        effect, pull = scores / information @ rows.T, rows / information[:, None]
        covariance = pull @ rows.T
        inverse = np.linalg.inv(covariance)
        own = (
            inverse @ (pull * np.outer(precision[0], shares[0])[:, None]) @ pull.transpose(0, 2, 1)
        )
        both = np.array([own, np.eye(size) - own])
        df = np.array([np.maximum(part.df[span], 1e-9) for part in parts], dtype=float)
        weight = np.einsum("sgij,sgji->sg", both, both) / size
        with np.errstate(divide="ignore"):
            df = 1 / np.where(lacking, 0, weight / df).sum(axis=0)
        lost = np.where((lacking & (weight * size > 0.25)).any(axis=0), np.nan, 1)
        if size == 1:
            return np.array([effect[:, 0], covariance[:, 0, 0] * lost, df])
        return np.array(
            [np.sqrt(np.einsum("gi,gij,gj->g", effect, inverse, effect) / size), lost, df]
        )

    spans = (slice(at, at + step) for at in range(0, len(parts[0].variance), step))
    return Contrast(*np.concatenate(list(each(join, spans)), axis=1))
