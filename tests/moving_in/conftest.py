import uuid

import pytest

from tests.moving_in.sides import Sides


@pytest.fixture
def sides_of(tmp_path):
    """Takes the two servers, and makes a database of the test's own in the first."""
    return lambda source, target: Sides(source.address, target.address, tmp_path, f"test_{uuid.uuid4().hex[:12]}")


@pytest.fixture
def sides(sides_of, fluss_peer, shared_weir):
    yield sides_of(fluss_peer, shared_weir)
    shared_weir.check()
