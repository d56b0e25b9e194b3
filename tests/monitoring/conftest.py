"""Storage that a test can take away."""

import pytest


class Mount:
    """A path that leads to a folder, or while it is broken to a file."""

    def __init__(self, path):
        self.path = path
        self.uri = f"file://{path}/store"
        path.with_suffix(".folder").mkdir()
        path.with_suffix(".file").touch()
        self.mend()

    def fail(self):
        self._lead_to(".file")

    def mend(self):
        self._lead_to(".folder")

    def _lead_to(self, suffix):
        link = self.path.with_suffix(".link")
        link.symlink_to(self.path.with_suffix(suffix))
        link.replace(self.path)


@pytest.fixture
def remote(tmp_path):
    return Mount(tmp_path / "remote")


@pytest.fixture
def warehouse(tmp_path):
    return Mount(tmp_path / "warehouse")
