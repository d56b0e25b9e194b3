"""Every call of the Fluss port: not signed in, anonymous, without the grant that it needs, and with only that."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa
import pytest

from tests.security.guarded import (
    CLUSTER,
    DENIED,
    NOT_SIGNED_IN,
    SHOP,
    acl,
    acls_of,
    new_name,
    table,
)
from tests.support import batches
from tests.support.archive import latest_snapshot, lease
from tests.support.harness import ID_NAME
from tests.support.raw import error_of, named, only_bucket, packed, table_json
from tools.project import ROOT
from tools.wire import Api, Connection, encode, raise_error_in

KEYS = {name: int(key) for name, key in re.findall(r"k(\w+) = (\d+),", (ROOT / "src/weir/rpc/api_key.h").read_text())}
EVENTS, STOCK, DAILY = table("events"), table("stock"), table("daily")
SERVER_NOT_EXIST, FENCED, INVALID = 58, 50, -1


class Guarded(NamedTuple):
    """It is refused with DENIED. `request` may first set the scene, as root."""

    api: str
    operation: str
    resource: tuple[str, str]
    request: Callable
    errors: Callable = lambda answer: None  # Raises the error in an answer's body.
    gives: int | None = None  # The handler's own error, for a call that must change nothing here.


class Filtered(NamedTuple):
    """It is answered, but without what `shows` looks for."""

    api: str
    operation: str
    resource: tuple[str, str]
    request: Callable
    shows: Callable


def path(name):
    return {1: "shop", 2: name}


def given(request, *statements):
    def prepare(shop):
        if statements:
            shop.sql("root", *statements)
        return request

    return prepare


def day(name):
    return {1: path("daily"), 2: {1: {1: "day", 2: name}}, 3: False}


def held_lease(shop):
    assert lease(shop.stock, name := new_name(), latest_snapshot(shop.stock)[0])
    return name


def new_offsets(shop):
    return {1: new_name(), 2: {1: shop.stock.id, 2: {2: 0, 4: 1}}}


def producer(shop):
    shop.call("root", Api.REGISTER_PRODUCER_OFFSETS, request := new_offsets(shop))
    return {1: request[1]}


def own_acl(shop):
    shop.grant(acl("cy", "READ", STOCK))
    return acls_of("cy")


def monday_by_id(shop):
    (partition,) = shop.call("root", Api.LIST_PARTITION_INFOS, {1: path("daily"), 2: day("monday")[2]}).messages(1)
    return {3: packed([partition.number(1)])}


def write(name):
    return lambda shop: (one := getattr(shop, name)).write_request({0: one.batch(named([1]))})


def in_fetch(answer):
    only_bucket(answer.messages(1)[0], field=2)


def in_first(code_field):
    return lambda answer: only_bucket(answer, code_field=code_field)


EMPTY = given({})
COMMENT = {1: "colour", 2: "red", 3: 0}
DEFINITION = table_json(pa.schema(ID_NAME), False, 1, {})
TAG = {1: packed([7]), 2: 0}

ROWS = [
    Guarded("GetClusterHealth", "DESCRIBE", CLUSTER, EMPTY),
    Guarded("DescribeConfigs", "DESCRIBE", CLUSTER, EMPTY),
    Guarded("AlterConfigs", "ALTER", CLUSTER, given({1: {1: "default.bucket.number", 2: "1", 3: 0}})),
    Guarded("AlterConfigs", "ALL", CLUSTER, given({1: {1: "security.sasl.plain.credentials", 3: 1}})),
    Guarded("ListMembers", "DESCRIBE", CLUSTER, EMPTY),
    Guarded("ForgetMember", "ALTER", CLUSTER, given({1: 7}), gives=SERVER_NOT_EXIST),
    Guarded("AddServerTag", "ALTER", CLUSTER, given(TAG), gives=SERVER_NOT_EXIST),
    Guarded("RemoveServerTag", "ALTER", CLUSTER, given(TAG), gives=SERVER_NOT_EXIST),
    Guarded("AddServerTagByRack", "ALTER", CLUSTER, given({1: "none", 2: 0}), gives=SERVER_NOT_EXIST),
    Guarded("RemoveServerTagByRack", "ALTER", CLUSTER, given({1: "none", 2: 0}), gives=SERVER_NOT_EXIST),
    Guarded("Rebalance", "WRITE", CLUSTER, given({1: packed([0])})),
    Guarded("CancelRebalance", "WRITE", CLUSTER, EMPTY),
    Guarded("ListRebalanceProgress", "DESCRIBE", CLUSTER, EMPTY),
    # ACLs
    Guarded("CreateAcls", "ALL", CLUSTER, given({1: acl("cy", "READ", CLUSTER)})),
    Guarded("CreateAcls", "ALL", SHOP, given({1: acl("cy", "READ", STOCK)})),
    Guarded("DropAcls", "ALL", SHOP, lambda shop: {1: own_acl(shop)}),
    Guarded("DropAcls", "ALL", SHOP, given({1: acl("cy", "READ", STOCK)})),
    Filtered("ListAcls", "DESCRIBE", STOCK, lambda shop: {1: own_acl(shop)}, lambda answer: answer.messages(1)),
    # Databases
    Filtered("ListDatabases", "DESCRIBE", SHOP, EMPTY, lambda answer: b"shop" in answer.blobs(1)),
    Filtered("ListDatabases", "DESCRIBE", SHOP, given({1: True}), lambda answer: answer.messages(2)),
    Filtered("DatabaseExists", "DESCRIBE", SHOP, given({1: "shop"}), lambda answer: answer.number(1)),
    Guarded("GetDatabaseInfo", "DESCRIBE", SHOP, given({1: "shop"})),
    Guarded("CreateDatabase", "CREATE", CLUSTER, given({1: "made", 2: False})),
    Guarded("AlterDatabase", "ALTER", SHOP, given({1: "shop", 2: False, 3: COMMENT})),
    Guarded("DropDatabase", "DROP", ("database", "old"), given({1: "old", 2: False, 3: False}, "CREATE DATABASE old")),
    # Tables
    Filtered("ListTables", "DESCRIBE", STOCK, given({1: "shop"}), lambda answer: answer.blobs(1) == [b"stock"]),
    Filtered("TableExists", "DESCRIBE", STOCK, given({1: path("stock")}), lambda answer: answer.number(1)),
    Filtered("GetMetadata", "DESCRIBE", STOCK, given({1: path("stock")}), lambda answer: answer.messages(3)),
    Filtered(
        "GetMetadata", "DESCRIBE", DAILY, given({2: path("daily") | {3: "monday"}}), lambda answer: answer.messages(4)
    ),
    Filtered("GetMetadata", "DESCRIBE", DAILY, monday_by_id, lambda answer: answer.messages(4)),
    Guarded("GetTableInfo", "DESCRIBE", STOCK, given({1: path("stock")})),
    Guarded("GetTableSchema", "DESCRIBE", STOCK, given({1: path("stock")})),
    Guarded("CreateTable", "CREATE", SHOP, given({1: path("made"), 2: DEFINITION, 3: False})),
    Guarded("AlterTable", "ALTER", DAILY, given({1: path("daily"), 2: False, 3: COMMENT})),
    Guarded("DropTable", "DROP", table("old"), given({1: path("old"), 2: False}, "CREATE TABLE shop.old (id INT)")),
    Guarded("ListPartitions", "DESCRIBE", DAILY, given({1: path("daily")})),
    Guarded("CreatePartition", "WRITE", DAILY, given(day("friday"))),
    Guarded("DropPartition", "WRITE", DAILY, given(day("old"), "ALTER TABLE shop.daily ADD PARTITION (day = 'old')")),
    # Rows
    Guarded("InitWriter", "WRITE", STOCK, given({1: [path("events"), path("stock")]})),
    Guarded("ProduceLog", "WRITE", EVENTS, write("events"), only_bucket),
    Guarded("PutKv", "WRITE", STOCK, write("stock"), only_bucket),
    Guarded("FetchLog", "READ", EVENTS, lambda shop: shop.events.fetch_request(0), in_fetch),
    Guarded("Lookup", "READ", STOCK, lambda shop: shop.stock.lookup_request([1]), only_bucket),
    Guarded("Lookup", "WRITE", STOCK, lambda shop: shop.stock.lookup_request([2]) | {3: True, 4: -1}, only_bucket),
    Guarded("PrefixLookup", "READ", table("lines"), lambda shop: shop.lines.lookup_request([1]), only_bucket),
    Guarded("LimitScan", "READ", STOCK, lambda shop: {2: shop.stock.id, 4: 0, 5: 1}),
    Guarded(
        "ScanKv",
        "READ",
        STOCK,
        lambda shop: {2: {1: shop.stock.id, 3: 0}, 3: 0, 4: 9999},
        lambda answer: raise_error_in(answer, 1),
    ),
    Guarded("ListOffsets", "DESCRIBE", STOCK, lambda shop: shop.stock.offset_request(), in_first(2)),
    Guarded("GetTableStats", "READ", STOCK, lambda shop: {1: shop.stock.id, 2: {2: 0}}, in_first(1)),
    Guarded("RegisterProducerOffsets", "WRITE", STOCK, new_offsets),
    Filtered("GetProducerOffsets", "READ", STOCK, producer, lambda answer: answer.messages(3)),
    Guarded("DeleteProducerOffsets", "WRITE", STOCK, producer),
    Guarded("Sql", "CREATE", CLUSTER, given({1: {1: "CREATE DATABASE by_sql", 2: "fluss"}})),
    # Remote storage
    Guarded("GetLatestKvSnapshots", "DESCRIBE", STOCK, given({1: path("stock")})),
    Guarded("ListKvSnapshots", "DESCRIBE", STOCK, lambda shop: {1: shop.stock.id}),
    Guarded(
        "GetKvSnapshotFiles",
        "DESCRIBE",
        STOCK,
        lambda shop: {1: shop.stock.id, 3: 0, 4: latest_snapshot(shop.stock)[0]},
    ),
    Guarded("ListLogManifests", "DESCRIBE", EVENTS, lambda shop: {1: shop.events.id}),
    Guarded("AcquireLease", "READ", STOCK, lambda shop: {1: "new", 2: 1000, 3: {1: shop.stock.id, 2: {2: 0, 3: 0}}}),
    Guarded("AcquireLease", "READ", STOCK, lambda shop: {1: held_lease(shop), 2: 1}),
    Guarded("ReleaseLease", "READ", STOCK, lambda shop: {1: held_lease(shop), 2: {1: shop.stock.id, 3: 0}}),
    Guarded("DropLease", "READ", STOCK, lambda shop: {1: held_lease(shop)}),
    Guarded("TieringStatus", "DESCRIBE", CLUSTER, EMPTY),
    # The lake
    Guarded("GetLakeSnapshot", "DESCRIBE", EVENTS, given({1: path("events")})),
    Guarded("ReadHistory", "READ", EVENTS, lambda shop: {1: {1: shop.events.id, 2: 0}}),
    Filtered("LakeStatus", "DESCRIBE", EVENTS, EMPTY, lambda answer: answer.messages(1)),
    Guarded("TieringHeartbeat", "WRITE", CLUSTER, given({4: True})),
    Guarded("PrepareLakeSnapshot", "WRITE", CLUSTER, EMPTY),
    Guarded("CommitLakeSnapshot", "WRITE", CLUSTER, EMPTY),
]


def acting_as(user, api, request):
    texts = b"".join(bytes([len(text)]) + text.encode() for text in ("User", user, "127.0.0.1"))
    return texts + struct.pack("<hh", api, 0) + encode(request)


# With a request that is harmless, though it may be empty of meaning.
BETWEEN_NODES = {
    "PeerCopy": b"",
    "PeerStanding": b"",
    "PeerRead": b"",
    "PeerTableStats": {1: 0},
    "PeerAwaitCatalog": bytes(8),
    "PeerAwaitAcls": bytes(8),
    "PeerActAs": acting_as("root", Api.GET_CLUSTER_HEALTH, {}),
}
# Every connection begins with the first two. The token needs a store that gives one, and has a test in test_secrets.py.
OPEN = ["ApiVersions", "Authenticate", "GetStorageToken"]


def test_every_api_has_a_row(shop):
    served = {api.number(1) for api in shop.call("root", Api.API_VERSIONS, {1: "test", 2: "1"}).messages(1)}
    tried = {row.api for row in ROWS} | BETWEEN_NODES.keys() | set(OPEN)
    assert tried == KEYS.keys()
    assert {KEYS[api] for api in tried} == served


@pytest.mark.parametrize("api", sorted(KEYS.keys() - {"ApiVersions", "Authenticate"}))
def test_nothing_is_served_before_signing_in(shop, api):
    with Connection(shop.server.address) as connection:
        assert error_of(connection.call, KEYS[api], {}) == NOT_SIGNED_IN


def outcome(row, call, *arguments):
    """For a filtered row, whether the answer shows its thing; for another, the error's code or None."""
    if isinstance(row, Filtered):
        return bool(row.shows(call(*arguments)))
    return error_of(lambda: row.errors(call(*arguments)))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.api}-{row.operation}")
def test_a_call_needs_its_grant_and_no_more(shop, row):
    shop.divide([(row.operation, row.resource)])
    api, request = KEYS[row.api], row.request(shop)
    refused, allowed = (False, True) if isinstance(row, Filtered) else (DENIED, row.gives)

    assert outcome(row, shop.call, None, api, request) == refused
    assert outcome(row, shop.call, "bob", api, request) == refused
    with Connection(shop.nodes_address) as node:
        assert outcome(row, node.call, KEYS["PeerActAs"], acting_as("bob", api, request)) == refused
    assert outcome(row, shop.call, "ada", api, request) == allowed


@pytest.mark.parametrize("api", BETWEEN_NODES)
def test_a_call_between_nodes_is_refused_even_to_a_super_user(shop, api):
    shop.grant(acl("*", "ALL", CLUSTER))
    key, request = KEYS[api], BETWEEN_NODES[api]
    assert [error_of(shop.call, user, key, request) for user in (None, "ada", "root")] == [DENIED] * 3
    with Connection(shop.nodes_address) as node:
        assert error_of(node.call, key, request) in (None, INVALID, 3)
        assert error_of(node.call, KEYS["PeerActAs"], acting_as("root", key, {})) in (DENIED, 2)


def test_with_authorisation_off_a_call_between_nodes_is_still_refused(start_cluster):
    with Connection(start_cluster(size=1).address) as client:
        assert {error_of(client.call, KEYS[api], request) for api, request in BETWEEN_NODES.items()} == {DENIED}


def test_a_client_cannot_fetch_as_a_follower(shop):
    shop.grant(acl("ada", "READ", EVENTS))
    assert error_of(shop.call, "ada", Api.FETCH_LOG, shop.events.fetch_request(0) | {1: 0}) == DENIED


def test_a_fetch_gives_the_tables_that_may_be_read_and_refuses_the_others(shop):
    shop.grant(acl("ada", "READ", EVENTS))
    tables = [one.fetch_request(0)[3] for one in (shop.stock, shop.events)] + [
        shop.events.fetch_request(0)[3] | {1: 10**9}
    ]
    answer = shop.call("ada", Api.FETCH_LOG, shop.events.fetch_request(0) | {3: tables})
    buckets = {one.number(1): one.messages(2)[0] for one in answer.messages(1)}
    assert {id: bucket.number(3) for id, bucket in buckets.items()} == {
        shop.events.id: None,
        shop.stock.id: DENIED,
        10**9: 21,
    }
    assert batches.split_log(buckets[shop.events.id].blob(8))[0].base_offset == 0
    assert buckets[shop.stock.id].blob(8) is None


def test_a_writer_id_needs_a_table_to_be_named(shop):
    shop.grant(acl("ada", "WRITE", STOCK))
    assert error_of(shop.call, "ada", Api.INIT_WRITER, {}) == DENIED


def test_metadata_does_not_tell_what_exists(shop):
    for name in ("stock", "missing"):
        assert shop.call("ada", Api.GET_METADATA, {1: path(name)}).messages(3) == []
        assert error_of(shop.call, "ada", Api.GET_TABLE_INFO, {1: path(name)}) == DENIED
    assert shop.call("ada", KEYS["DatabaseExists"], {1: "fluss"}).number(1)


def test_a_statement_is_only_its_own_users_to_read(shop):
    started = shop.call("ada", KEYS["Sql"], {1: {1: "FROM range(10000000)", 2: "fluss"}})
    more = b"\x11" + started.blob(1)
    assert error_of(shop.call, "bob", KEYS["Sql"], more) == 66
    assert error_of(shop.call, "ada", KEYS["Sql"], more) is None
    shop.call("ada", KEYS["Sql"], more + encode({3: True}))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.api}-{row.operation}")
def test_a_malformed_request_passes_no_rule(shop, row):
    assert error_of(shop.call, "bob", KEYS[row.api], b"\x0a\x7f") in (INVALID, DENIED)
