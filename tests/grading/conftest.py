import pytest

import bidzoo


@pytest.fixture(scope="session")
def master():
    return bidzoo.load_policy("master", "for_sale")
