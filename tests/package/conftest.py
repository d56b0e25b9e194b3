"""The packages, made once from the release build. These tests need root."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.package.machine import new_machine
from tools.package import make_packages
from tools.project import conda_programs


@pytest.fixture(scope="session")
def open_folder():
    """Every user can enter it, which is not so of pytest's own."""
    folder = Path(tempfile.mkdtemp(prefix="weir-package-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def home(open_folder):
    """A folder of the test's own in there."""
    folder = Path(tempfile.mkdtemp(dir=open_folder))
    folder.chmod(0o777)
    return folder


@pytest.fixture(scope="session")
def packages(open_folder):
    return make_packages(open_folder / "packages")


@pytest.fixture(scope="session")
def prefix(packages, open_folder):
    """The tarball, unpacked in a folder with a space in its name."""
    folder = open_folder / "some where"
    folder.mkdir()
    subprocess.run(["tar", "-xf", packages[0], "-C", folder], check=True)
    (top,) = folder.iterdir()
    return top


@pytest.fixture(scope="session")
def checkers():
    """The folder of the programs of environment.yml."""
    return conda_programs("tests/package")


@pytest.fixture
def machine(tmp_path):
    with new_machine(tmp_path / "machine") as copy:
        yield copy
