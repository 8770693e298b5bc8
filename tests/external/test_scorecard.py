"""Both estimates on real matrices, by the scorecard that comes with them. -s prints the figures."""

import importlib

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def scores(data, monkeypatch):
    monkeypatch.syspath_prepend(data / "tools")
    scorecard, tables = importlib.import_module("scorecard"), []
    show = scorecard.show

    def keep(rows, columns, *by):
        tables.append(pd.DataFrame(rows, columns=columns.split()))
        show(rows, columns, *by)

    monkeypatch.setattr(scorecard, "show", keep)
    return lambda part: getattr(scorecard, part)() or tables[-1]


def test_dense_effects_in_an_experiment(scores):
    total = scores("grafts").query("test == 'total'")
    assert total["fdp"].mean() <= 0.09 and total.groupby("study")["fdp"].mean().max() <= 0.11
    assert total["power"].mean() >= 0.55


def test_random_splits_of_one_group(scores):
    shares = scores("nulls").pivot_table("any_hit", "n", "test")
    assert (shares.max(axis=1) <= shares["limma"] + 0.04).all()


def test_sparse_effects_under_confounding(scores):
    direct = scores("spikes").query("test == 'direct'")
    assert direct["fdp"].mean() <= 0.1 and direct["power"].mean() >= 0.42


def test_hits_that_other_cohorts_confirm(scores):
    confirmed = scores("cohorts").groupby("test")["confirmed"].mean()
    assert confirmed["total"] > confirmed["limma"]
