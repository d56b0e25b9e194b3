"""TLS and mutual TLS, on each kind of port and between nodes."""

import random
import socket
import ssl
import subprocess
import urllib.request

import pytest
from adbc_driver_flightsql import DatabaseOptions, dbapi

from tests.security.certificates import Authority
from tests.security.guarded import NOT_SIGNED_IN
from tests.support.commands import Commands
from tests.support.harness import DEADLINE_S
from tests.support.raw import rejected, wait_until
from tools.cluster import Cluster
from tools.weir_server import WeirServer
from tools.wire import Api, Connection


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "ours")


@pytest.fixture
def stranger(tmp_path):
    return Authority(tmp_path / "theirs")


def commands(address, authority, identity=None):
    weir = Commands(address, authority.folder, "fluss")
    weir.environment["WEIR_TLS_CA"] = str(authority.own.cert)
    if identity:
        weir.environment |= {"WEIR_TLS_CERT": str(identity.cert), "WEIR_TLS_KEY": str(identity.key)}
    return weir


def test_a_certificate_turns_it_on_for_every_port(start_weir, authority):
    server = start_weir(authority.settings_of("node"))
    assert commands(server.address, authority).rows("sql", "-e", "SELECT 1") == [(1,)]
    url = f"https://{server.http_address}/readyz"
    with urllib.request.urlopen(url, context=authority.client_context(), timeout=DEADLINE_S) as response:
        assert response.read() == b"ok\n"
    trust = {DatabaseOptions.TLS_ROOT_CERTS.value: authority.own.cert.read_text()}
    with (
        dbapi.connect(f"grpc+tls://{server.flight_address}", db_kwargs=trust, autocommit=True) as connection,
        connection.cursor() as cursor,
    ):
        cursor.execute("SELECT 2")
        assert cursor.fetchall() == [(2,)]
    with Connection(server.address) as connection, rejected(NOT_SIGNED_IN, saying="speaks TLS"):
        connection.call(Api.LIST_DATABASES, {})


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_another_client_speaks_it(start_weir, authority, version):
    context = authority.client_context()
    context.minimum_version = context.maximum_version = version
    with Connection(start_weir(authority.settings_of("node")).address, tls=context) as connection:
        assert connection.call(Api.LIST_DATABASES, {}).text(1) == "fluss"


def test_large_batches_go_in_and_come_out_whole(start_weir, authority):
    weir = commands(start_weir(authority.settings_of("node")).address, authority)
    dice = random.Random(1)
    rows = [(n, "x" + dice.randbytes(2000).hex()) for n in range(5000)]
    weir.create("id INT, text STRING", "--buckets=1")
    weir.load("id,text\n" + "".join(f"{n},{text}\n" for n, text in rows))
    assert [row[-2:] for row in weir.tail("--from", "earliest")] == rows


def test_a_client_checks_the_servers_issuer_and_name(start_weir, authority, stranger):
    address = start_weir(authority.settings_of("node", hosts="DNS:weir.test")).address
    assert "certificate is refused" in commands(address, stranger).fails(
        "admin", "databases", "--tls-server-name=weir.test"
    )
    assert "mismatch" in commands(address, authority).fails("admin", "databases")
    assert commands(address, authority).rows("admin", "databases", "--tls-server-name=weir.test")[0][0] == "fluss"
    assert "does not speak TLS" in commands(start_weir().address, authority).fails("admin", "databases")


def test_a_mutual_listener_takes_the_user_from_the_certificate(start_weir, authority, stranger):
    rules = {"weir.tls.mutual-listeners": "FLUSS", "authorizer.enabled": "true", "super.users": "User:root"}
    address = start_weir(authority.settings_of("node") | rules).address
    create = ("admin", "create-database", "shop")
    assert "certificate" in commands(address, authority).fails(*create)
    assert "TLS" in commands(address, authority, stranger.issue("root")).fails(*create)
    assert "User:ada from 127.0.0.1 has no CREATE" in commands(address, authority, authority.issue("ada")).fails(
        *create
    )
    commands(address, authority, authority.issue("root")).run(*create)


def test_a_handshake_that_never_ends_is_given_up(start_weir, authority):
    server = start_weir(authority.settings_of("node") | {"weir.connections.sign-in-timeout": "200ms"})
    with socket.create_connection((server.host, server.port), DEADLINE_S) as silent:
        assert silent.recv(1) == b""
    assert "did not finish its TLS handshake" in server.log()


def test_a_key_of_another_certificate_stops_the_start(tmp_path, authority):
    key = authority.issue("other").key
    line = WeirServer(tmp_path, authority.settings_of("node") | {"weir.tls.key-file": key}).command()
    done = subprocess.run(line, capture_output=True, text=True, timeout=DEADLINE_S)
    assert done.returncode != 0 and f"cannot use {key}" in done.stderr


def test_nodes_replicate_over_mutual_tls(tmp_path, authority):
    listeners = {"bind.listeners": "CLIENT://127.0.0.1:0,NODES://127.0.0.1:0", "internal.listener.name": "NODES"}
    cluster = Cluster(tmp_path, listeners | {"weir.tls.listeners": "NODES", "weir.tls.mutual-listeners": "NODES"})
    for number, node in enumerate(cluster.nodes):
        node.settings |= authority.settings_of(f"node{number}")
    with cluster:
        weir = Commands(cluster.bootstrap, tmp_path, "fluss")
        weir.run("sql", "-e", "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED); INSERT INTO t FROM range(1000)")
        (bucket,) = cluster.placements("fluss", "t")
        assert len(bucket.isr) == 3
        with Connection(cluster.nodes[0].listeners["nodes"]) as plain, rejected(NOT_SIGNED_IN, saying="speaks TLS"):
            plain.call(Api.LIST_DATABASES, {})
        cluster.nodes[bucket.leader].kill()
        wait_until(lambda: cluster.placements("fluss", "t")[0].leader not in (None, bucket.leader), "a new leader")
        assert weir.rows("sql", "-e", "SELECT sum(id) FROM t") == [(499500,)]
