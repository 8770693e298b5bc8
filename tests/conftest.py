import pytest
from hypothesis import settings
from support import ROOT, read_study

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def leukemia():
    return read_study(ROOT / "resources" / "leukemia")
