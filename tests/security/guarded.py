"""A server with authorisation on, and the ways into it as each user.

It has three listeners: CLIENT asks for a password, OPEN lets anyone in as User:ANONYMOUS, and NODES is trusted.
"""

import base64
import http.client
import json
import uuid
from contextlib import closing, contextmanager
from typing import NamedTuple

import pytest
from adbc_driver_flightsql import dbapi

from tests.support.archive import EAGER, await_snapshot
from tests.support.commands import Commands
from tests.support.harness import DEADLINE_S, ID_NAME
from tests.support.lake import QUIET_DEADLINE_S
from tests.support.raw import RawClient, named, wait_until
from tests.support.sql import lake_options
from tools.cluster import Cluster
from tools.lake_progress import wait_until_tiered
from tools.wire import Api, Connection

USERS = ("root", "ada", "bob")
SETTINGS = {
    "bind.listeners": "CLIENT://127.0.0.1:0,OPEN://127.0.0.1:0,NODES://127.0.0.1:0",
    "internal.listener.name": "NODES",
    "security.protocol.map": "CLIENT:SASL",
    "security.sasl.plain.credentials": ",".join(f"{user}:{user}+s3cret" for user in USERS),
    "authorizer.enabled": "true",
    "super.users": "User:root",
}
CREATE_ACLS, LIST_ACLS, DROP_ACLS = range(1039, 1042)
NOT_SIGNED_IN, SECURITY_DISABLED, DENIED = 46, 47, 48
ANY, ALLOW = 1, 2
KINDS = {"cluster": 2, "database": 3, "table": 4}
OPERATIONS = {
    name: number for number, name in enumerate(["ALL", "READ", "WRITE", "CREATE", "DROP", "ALTER", "DESCRIBE"], 2)
}
CLUSTER = ("cluster", "fluss-cluster")
SHOP = ("database", "shop")


def table(name):
    return "table", f"shop.{name}"


def password_of(user):
    return f"{user}+s3cret"


def sign_in(connection, user, password):
    connection.call(Api.AUTHENTICATE, {1: "PLAIN", 2: f"\0{user}\0{password}"})


def acl(user, operation, resource, host="*"):
    kind, name = resource
    return {
        1: name,
        2: KINDS[kind],
        3: user,
        4: "*" if user == "*" else "User",
        5: host,
        6: OPERATIONS[operation],
        7: ALLOW,
    }


def acls_of(user):
    """A filter."""
    return {2: ANY, 3: user, 4: user and "User", 6: ANY, 7: ANY}


def basic(user, password=None):
    return "Basic " + base64.b64encode(f"{user}:{password or password_of(user)}".encode()).decode()


class Answer(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage

    def json(self):
        return json.loads(self.text)


class Doors:
    """Of one node. As a user, None is whoever does not sign in."""

    def __init__(self, server):
        self.server = server

    @property
    def nodes_address(self):
        return self.server.listeners["nodes"]

    @contextmanager
    def connect(self, user):
        with Connection(self.server.address if user else self.server.listeners["open"]) as connection:
            if user:
                sign_in(connection, user, password_of(user))
            yield connection

    def call(self, user, api, request):
        with self.connect(user) as connection:
            return connection.call(api, request)

    def adbc(self, user, password=None):
        options = {"username": user, "password": password or password_of(user)} if user else {}
        return dbapi.connect(f"grpc://{self.server.flight_address}", db_kwargs=options, autocommit=True)

    def sql(self, user, *statements):
        """The rows of the last, through Flight SQL."""
        with self.adbc(user) as connection, connection.cursor() as cursor:
            for text in statements:
                cursor.execute(text)
                rows = cursor.fetchall()
        return rows

    def commands(self, user, folder):
        commands = Commands(self.server.address if user else self.server.listeners["open"], folder, "shop")
        if user:
            commands.environment |= {"WEIR_USER": user, "WEIR_PASSWORD": password_of(user)}
        return commands

    def http(self, authorization, method, path, body=None, content_type="application/json"):
        headers = {"Authorization": authorization} if authorization else {}
        if body is not None:
            headers["Content-Type"] = content_type
        with closing(http.client.HTTPConnection(self.server.http_address, timeout=DEADLINE_S)) as connection:
            connection.request(
                method, path, body if body is None or isinstance(body, str) else json.dumps(body), headers
            )
            response = connection.getresponse()
            return Answer(response.status, response.read().decode(), response.headers)

    def grant(self, *acls):
        outcomes = self.call("root", CREATE_ACLS, {1: list(acls)}).messages(1)
        assert [outcome.text(3) for outcome in outcomes] == [""] * len(acls)

    def revoke(self, user=None):
        """All of that user's grants, or everyone's."""
        self.call("root", DROP_ACLS, {1: acls_of(user)})

    def divide(self, needs):
        """Gives ada just what she `needs`, pairs of an operation and a resource, and bob nearly that.

        He has it all from another host, and from here all but the first. In its place he has every operation that
        does not imply it, and everything in another database.
        """
        self.revoke()
        grants = [acl("bob", "ALL", ("database", "shop2")), acl("bob", "ALL", ("table", "shop2.stock"))]
        grants += [acl("ada", *need) for need in needs] + [acl("bob", *need, host="192.0.2.1") for need in needs]
        grants += [acl("bob", *need) for need in needs[1:]]
        for missing, resource in needs[:1]:
            others = OPERATIONS.keys() - {"ALL", missing} if missing != "DESCRIBE" else []
            grants += [acl("bob", other, resource) for other in sorted(others)]
        self.grant(*grants)


class Shop(Doors):
    """With the database shop: `events`, a log that is in Iceberg; `stock`, with a key; and `daily`, with partitions."""

    def __init__(self, server):
        super().__init__(server)
        self.sql(
            "root",
            "CREATE DATABASE shop",
            f"CREATE TABLE shop.events (id INT, name STRING) WITH ('bucket.num' = '1', {lake_options('iceberg')})",
            "CREATE TABLE shop.stock (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('bucket.num' = '1')",
            "CREATE TABLE shop.daily (id INT, day STRING) PARTITIONED BY (day)",
            "CREATE TABLE shop.lines (id INT, line INT, PRIMARY KEY (id, line) NOT ENFORCED)"
            " WITH ('bucket.key' = 'id', 'bucket.num' = '1')",
            "INSERT INTO shop.daily VALUES (1, 'monday')",
        )
        self.client = RawClient(self.nodes_address)
        self.events, self.stock, self.daily, self.lines = (
            self.client.open("shop", name, ID_NAME) for name in ("events", "stock", "daily", "lines")
        )
        self.events.write(named([1]))
        self.stock.write(named([1]))
        await_snapshot(self.stock)
        wait_until_tiered(self.nodes_address, ("shop", "events"), QUIET_DEADLINE_S)


def new_name():
    return f"n{uuid.uuid4().hex[:12]}"


def start_nodes(cluster):
    """`Cluster.start` would ask for the cluster's health, and not sign in."""
    cluster.etcd.start()
    cluster.start_nodes()
    doors = [Doors(node) for node in cluster.nodes]
    for one in doors:
        wait_until(lambda: len(one.call(None, Api.GET_METADATA, {}).messages(2)) == len(doors), "every node")  # noqa: B023
    return doors


@contextmanager
def guarded_cluster(folder, size):
    shared = {"remote.data.dir": folder / "remote", "datalake.iceberg.warehouse": folder / "iceberg"}
    patient = {"weir.cluster.session-timeout": "30s", "log.replica.max-lag-time": "30s"}
    cluster = Cluster(folder, SETTINGS | EAGER | shared | patient | {"weir.kv.snapshot.grace": "1h"}, size=size)
    try:
        yield start_nodes(cluster)
    finally:
        cluster.stop()


@pytest.fixture(scope="module")
def open_shop(tmp_path_factory):
    """A cluster of one node, since only that serves every call."""
    with guarded_cluster(tmp_path_factory.mktemp("shop"), size=1) as (doors,):
        opened = Shop(doors.server)
        with closing(opened.client):
            yield opened


@pytest.fixture
def shop(open_shop):
    """With no ACLs."""
    open_shop.revoke()
    yield open_shop
    open_shop.server.check()
