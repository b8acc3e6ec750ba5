import numpy as np
import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture
def random():
    return np.random.default_rng(7)
