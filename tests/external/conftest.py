"""Checks on public data that cannot be shipped. UNCONFOUND_DATA names the folder that holds it."""

import os
import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    if "UNCONFOUND_DATA" not in os.environ:
        pytest.skip("needs UNCONFOUND_DATA, the folder of external studies")
    return Path(os.environ["UNCONFOUND_DATA"]).resolve()


@pytest.fixture(scope="session")
def tools(data):
    """The scheme that spikes effects in."""
    return runpy.run_path(data / "tools" / "spike.py")
