"""A group of features as one row."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from unconfound.matrix.groups import GroupRows, membership
from unconfound.matrix.stores import FileRows, Selected


@given(st.integers(0, 2**16))
def test_a_group_is_the_weighted_mean_of_its_rows_on_disk(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    values, kept = rng.normal(size=(60, 7)), np.sort(rng.choice(60, 40, replace=False))
    values.tofile(path := tmp_path_factory.mktemp("groups") / "rows")
    rows = Selected(FileRows(str(path), values.shape), kept)
    weights = rng.random((9, 40)) * (rng.random((9, 40)) < 0.3) + np.eye(9, 40)
    expected = weights @ values[kept] / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(GroupRows(rows, csr_array(weights))[2:8], expected[2:8])


def test_a_gap_in_a_high_member_does_not_move_the_group():
    values = np.array([[20, 21, np.nan, 19, np.nan], [5, 6, 5, 4, np.nan]])
    found = GroupRows(values, membership([0, 0], [0, 1], [1, 1], (1, 2)))[0:1]
    np.testing.assert_allclose(found, [[12.5, 13.5, 12.5, 11.5, np.nan]])
