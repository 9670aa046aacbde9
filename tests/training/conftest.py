import pytest
from training_runs import TINY

from bidzoo_training import train


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """A short For Sale run. Copy its folder before changing anything in it."""
    return train("for_sale", out=tmp_path_factory.mktemp("run"), **TINY)
