import library
import pyopencl as cl
import pytest


@pytest.fixture(scope="session")
def queue():
    device = cl.get_platforms()[0].get_devices()[0]
    return cl.CommandQueue(cl.Context([device]))


@pytest.fixture
def ours():
    loaded = library.ours()
    yield loaded
    assert loaded.clfftTeardown() == 0


@pytest.fixture
def debians():
    loaded = library.debians()
    assert loaded.clfftSetup(None) == 0
    yield loaded
    loaded.clfftTeardown()
