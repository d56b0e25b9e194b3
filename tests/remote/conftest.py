"""The stores of tests/support/places.py, and the commands."""

import pytest

from tests.support.commands import Commands
from tests.support.places import azure, azurite, folder, minio, place, s3  # noqa: F401


@pytest.fixture
def weir_at(tmp_path):
    """The commands, for the server at an address."""
    return lambda address: Commands(address, tmp_path, "fluss")
