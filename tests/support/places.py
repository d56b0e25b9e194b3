"""Real object stores, and a place of each test's own in one, which the test sees through pyarrow."""

import os
import uuid
from contextlib import suppress
from dataclasses import dataclass

import pytest
from pyarrow import fs

from tests.support.archive import EAGER
from tests.support.raw import wait_until
from tools.object_stores import OFFLINE, Azurite, Minio, StoreServer

BUCKET = "weir"

os.environ.update(OFFLINE)


def file_sizes(folder):
    """Of the files at any depth, by their paths from `folder`. They may come and go meanwhile."""
    sizes = {}
    for path in (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            sizes[os.path.relpath(path, folder)] = os.path.getsize(path)
    return sizes


@dataclass
class Place:
    files: fs.FileSystem
    root: str
    uri: str
    access: dict
    server: StoreServer | None = None

    @property
    def settings(self):
        return EAGER | {"remote.data.dir": self.uri} | self.access

    def objects(self, table, extension=""):
        """Their paths, oldest generation first, and in no order within one."""
        found = self.files.get_file_info(fs.FileSelector(self.root, recursive=True, allow_not_found=True))
        paths = [one.path for one in found if one.is_file and one.path.endswith(extension)]
        return sorted(path for path in paths if path.split("/")[-3] == str(table.id))

    def path_of(self, uri):
        return self.root + uri.removeprefix(self.uri)

    def sizes(self, uri):
        """Of the files at any depth, by their paths from `uri`."""
        root = self.path_of(uri)
        if not self.server:
            return file_sizes(root)
        found = self.files.get_file_info(fs.FileSelector(root, recursive=True, allow_not_found=True))
        return {one.path.removeprefix(f"{root}/"): one.size for one in found if one.is_file}

    def read(self, path):
        with self.files.open_input_stream(path, compression=None) as stream:
            return stream.read()

    def write(self, path, data):
        with self.files.open_output_stream(path) as stream:
            stream.write(data)

    def flip_a_byte(self, path):
        data = bytearray(self.read(path))
        data[len(data) // 2] ^= 1
        self.write(path, data)


def has_bucket(files):
    try:
        files.create_dir(BUCKET)
    except OSError:
        return False
    return True


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


def azure_files(azurite):
    where = {f"{service}_storage_authority": azurite.endpoint for service in ("blob", "dfs")}
    where |= {f"{service}_storage_scheme": "http" for service in ("blob", "dfs")}
    return fs.AzureFileSystem(azurite.ACCOUNT, account_key=azurite.KEY, **where)


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    with Azurite(tmp_path_factory.mktemp("azurite")) as server:
        # Only once: Azure's SDK misreads the refusal of a PUT without a body if it comes together with "100 Continue".
        azure_files(server).create_dir(BUCKET)
        yield server


@pytest.fixture
def s3(minio):
    keys = {"access_key": minio.ACCESS_KEY, "secret_key": minio.SECRET_KEY, "region": minio.REGION}
    files = fs.S3FileSystem(**keys, endpoint_override=minio.endpoint, scheme="http", allow_bucket_creation=True)
    wait_until(lambda: has_bucket(files), "MinIO to make a bucket")
    access = {f"s3.{name.replace('_', '-')}": value for name, value in keys.items()}
    access |= {"s3.endpoint": f"http://{minio.endpoint}", "s3.path-style-access": "true"}
    root = f"{BUCKET}/{uuid.uuid4().hex}"
    return Place(files, root, f"s3://{root}", access, minio)


@pytest.fixture
def azure(azurite):
    files = azure_files(azurite)
    access = {"fs.azure.account.key": azurite.KEY, "weir.remote.azure.endpoint": f"http://{azurite.endpoint}"}
    name = uuid.uuid4().hex
    # The host is never asked: the endpoint stands in for it.
    return Place(files, f"{BUCKET}/{name}", f"abfs://{BUCKET}@{azurite.ACCOUNT}.invalid/{name}", access, azurite)


class FolderFiles:
    """Listing a folder fails if the server removes a file meanwhile."""

    def __getattr__(self, name):
        return getattr(fs.LocalFileSystem(), name)

    def get_file_info(self, selector):
        return [fs.FileInfo(f"{selector.base_dir}/{path}", fs.FileType.File) for path in file_sizes(selector.base_dir)]


@pytest.fixture
def folder(tmp_path):
    return Place(FolderFiles(), str(tmp_path / "remote"), f"file://{tmp_path}/remote", {})


@pytest.fixture(params=["folder", "s3", "azure"])
def place(request):
    """Runs the test once for each kind of store."""
    return request.getfixturevalue(request.param)
