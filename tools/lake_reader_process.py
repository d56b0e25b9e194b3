"""The process behind a `LakeReader`. Its environment has one format's library, and nothing of this project."""

import sqlite3  # noqa: F401  Before pyarrow, whose wheel would load a libstdc++ that is too old for it.
import sys
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlparse

import pyarrow as pa


def renamed(access: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
    return {theirs: access[ours] for ours, theirs in names.items() if ours in access}


def object_store_options(access: Mapping[str, str]) -> dict[str, str]:
    """For Rust's `object_store`, which Lance and Hudi both use."""
    names = {
        "s3.access-key": "aws_access_key_id",
        "s3.secret-key": "aws_secret_access_key",
        "s3.region": "aws_region",
        "s3.endpoint": "aws_endpoint",
    }
    return renamed(access, names) | {"aws_allow_http": "true"} if access else {}


def open_paimon(place: SimpleNamespace) -> Any:
    from pypaimon import CatalogFactory

    catalog = CatalogFactory.create({"warehouse": place.folder.rsplit("/", 2)[0], **place.access})
    return catalog.get_table(f"{place.database}.{place.name}")


def read_paimon(table: Any) -> Any:
    builder = table.new_read_builder()
    return builder.new_read().to_arrow(builder.new_scan().plan().splits())


def azurite_properties(place: SimpleNamespace) -> dict[str, str]:
    """pyiceberg gives pyarrow CONTAINER@HOST/PATH where it wants CONTAINER/PATH, so this also mends that."""
    from pyiceberg.io.pyarrow import PyArrowFileIO

    def parse_location(location: str, *_: object) -> tuple[str, str, str]:
        uri = urlparse(location, "file")
        return uri.scheme, uri.netloc, f"{uri.netloc.partition('@')[0]}{uri.path}"

    PyArrowFileIO.parse_location = staticmethod(parse_location)
    endpoint = urlparse(place.access["weir.remote.azure.endpoint"])
    properties = {
        "py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO",
        "adls.account-name": (urlparse(place.folder).hostname or "").partition(".")[0],
        "adls.account-key": place.access["fs.azure.account.key"],
    }
    for service in ("blob", "dfs"):
        properties[f"adls.{service}-storage-authority"] = endpoint.netloc
        properties[f"adls.{service}-storage-scheme"] = endpoint.scheme
    return properties


def open_iceberg(place: SimpleNamespace) -> Any:
    from pyiceberg.catalog.rest import RestCatalog
    from pyiceberg.table import StaticTable

    names = {"s3.access-key": "s3.access-key-id", "s3.secret-key": "s3.secret-access-key"}
    properties = renamed(place.access, names | {name: name for name in ("s3.region", "s3.endpoint")})
    if "weir.remote.azure.endpoint" in place.access:
        properties |= azurite_properties(place)
    if place.catalog:
        return RestCatalog("weir", uri=place.catalog, **properties).load_table((place.database, place.name))
    return StaticTable.from_metadata(place.folder, properties)


def open_lance(place: SimpleNamespace) -> Any:
    import lance

    return lance.dataset(place.folder, storage_options=object_store_options(place.access))


def open_hudi(place: SimpleNamespace) -> Any:
    from hudi import HudiTableBuilder

    return HudiTableBuilder.from_base_uri(place.folder).with_storage_options(object_store_options(place.access)).build()


def read_hudi(table: Any) -> Any:
    batches = table.read()
    if not batches:
        return table.get_schema().empty_table()
    # Each file comes with its own schema, and one that predates a column lacks it.
    return pa.concat_tables((pa.Table.from_batches([batch]) for batch in batches), promote_options="default")


LIBRARIES: dict[str, tuple[Callable[[SimpleNamespace], Any], Callable[[Any], Any]]] = {
    "paimon": (open_paimon, read_paimon),
    "iceberg": (open_iceberg, lambda table: table.scan().to_arrow()),
    "lance": (open_lance, lambda dataset: dataset.to_table()),
    "hudi": (open_hudi, read_hudi),
}


def compiled(name: str, source: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    return namespace[name]


def packed(result: Any) -> tuple[str, Any]:
    """The two sides have different versions of pyarrow, so a table travels as IPC."""
    if not isinstance(result, pa.Table):
        return "value", result
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, result.schema) as stream:
        stream.write_table(result)
    return "arrow", sink.getvalue().to_pybytes()


def serve(format: str, connection: Connection) -> None:
    open_table, read = LIBRARIES[format]
    while True:
        try:
            place, function, arguments = connection.recv()
        except EOFError:
            return
        try:
            action = compiled(*function) if function else read
            connection.send(packed(action(open_table(SimpleNamespace(**place)), *arguments)))
        except BaseException:  # A panic in Rust is no Exception.
            connection.send(("error", traceback.format_exc()))


if __name__ == "__main__":
    serve(sys.argv[1], Connection(int(sys.argv[2])))
