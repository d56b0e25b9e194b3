"""Listeners, and SASL/PLAIN on them."""

import fluss
import pytest

from tests.security.guarded import NOT_SIGNED_IN, Doors, basic, sign_in
from tests.support.commands import Commands
from tests.support.harness import open_connection
from tests.support.raw import error_of, rejected
from tools.ports import free_port
from tools.wire import Api, Connection

USERS = "security.sasl.plain.credentials"
SASL = {"security.protocol.map": "FLUSS:SASL", USERS: "ada:right"}


def is_let_in(address, user, password):
    with Connection(address) as connection:
        if error_of(sign_in, connection, user, password):
            return False
        return connection.call(Api.LIST_DATABASES, {}).text(1) == "fluss"


def test_only_the_versions_are_told_before_signing_in(start_weir):
    with Connection(start_weir(SASL).address) as connection:
        assert connection.call(Api.API_VERSIONS, {1: "test", 2: "1"}).messages(1)
        assert error_of(connection.call, Api.LIST_DATABASES, {}) == NOT_SIGNED_IN
        sign_in(connection, "ada", "right")
        assert connection.call(Api.LIST_DATABASES, {}).text(1) == "fluss"
        with rejected(NOT_SIGNED_IN, saying="signs in once"):
            sign_in(connection, "ada", "right")


def test_a_refusal_names_its_cause_and_ends_the_connection(start_weir):
    server = start_weir(SASL)
    for mechanism, token, saying in [
        ("PLAIN", "\0ada\0a guess", "wrong name or password"),
        ("PLAIN", "\0eve\0right", "wrong name or password"),
        ("PLAIN", "\0ada\0", "empty"),
        ("PLAIN", "ada right", "malformed"),
        ("PLAIN", "root\0ada\0right", "as another"),
        ("GSSAPI", "", "takes the SASL mechanism PLAIN"),
    ]:
        with Connection(server.address) as connection:
            with rejected(NOT_SIGNED_IN, saying=saying):
                connection.call(Api.AUTHENTICATE, {1: mechanism, 2: token})
            with pytest.raises(ConnectionError):
                connection.receive()
    assert server.log().count("refused a sign-in from 127.0.0.1") == 6 and "a guess" not in server.log()


async def test_pyfluss_is_told_of_a_wrong_password(start_weir):
    settings = {"security.protocol": "sasl", "security.sasl.username": "ada", "security.sasl.password": "wrong"}
    with pytest.raises(fluss.FlussError, match="wrong name or password"):
        await open_connection(start_weir(SASL).address, settings)


def test_a_hash_stands_for_its_password(start_weir, tmp_path):
    weir = Commands("", tmp_path, "fluss")
    hashes = [weir.run("admin", "hash-password", stdin="right\n").stdout.strip() for _ in range(2)]
    assert hashes[0] != hashes[1]
    address = start_weir(SASL | {USERS: f"ada:{hashes[0]}"}).address
    assert [is_let_in(address, "ada", guess) for guess in ("right", "wrong", hashes[0], "right")] == [1, 0, 0, 1]


def test_users_change_while_it_runs_and_are_stored_hashed(start_weir, tmp_path):
    server = start_weir(SASL)
    weir = Commands(server.address, tmp_path, "fluss")
    weir.environment |= {"WEIR_USER": "ada", "WEIR_PASSWORD": "right"}
    weir.run("admin", "alter-settings", "--set", f"{USERS}=bob:never-on-disk")
    for _ in range(2):
        assert is_let_in(server.address, "bob", "never-on-disk") and not is_let_in(server.address, "ada", "right")
        server.restart()
    assert not [file for file in server.data_dir.rglob("*") if file.is_file() and b"never-on-disk" in file.read_bytes()]


def test_each_listener_has_its_own_users_and_addresses(start_weir):
    port = free_port()
    module = "org.apache.fluss.security.auth.sasl.plain.PlainLoginModule required"
    server = start_weir(
        {
            "bind.listeners": f"FLUSS://127.0.0.1:0,PARTNER://127.0.0.1:{port}",
            "advertised.listeners": "PARTNER://localhost:0",
            "security.protocol.map": "FLUSS:SASL,PARTNER:SASL",
            "security.sasl.plain.jaas.config": f'{module} user_ada="right";',
            "security.sasl.listener.name.partner.plain.jaas.config": f'{module} user_bob="other";',
        }
    )
    partner = server.listeners["partner"]
    assert [is_let_in(address, "ada", "right") for address in (server.address, partner)] == [True, False]
    assert [is_let_in(address, "bob", "other") for address in (server.address, partner)] == [False, True]
    with Connection(partner) as connection:
        sign_in(connection, "bob", "other")
        (node,) = connection.call(Api.GET_METADATA, {}).messages(2)
    assert (node.text(2), node.number(3)) == ("localhost", port)
    assert Doors(server).http(basic("bob", "wrong"), "GET", "/api/v1").status == 401


def test_the_commands_take_a_password_from_a_file(start_weir, tmp_path):
    weir = Commands(start_weir(SASL).address, tmp_path, "fluss")
    assert "signed in" in weir.fails("sql", "-e", "SELECT 1")
    assert "needs a password" in weir.fails("sql", "-e", "SELECT 1", "--user", "ada", status=2)
    as_ada = ("--user", "ada", "--password-file", weir.file("password", "right\r\n"))
    assert weir.rows("sql", "-e", "SELECT 1", *as_ada) == [(1,)]


@pytest.mark.parametrize(("settings", "warns"), [({}, True), (SASL, False)])
def test_an_open_listener_beyond_loopback_is_warned_of(start_weir, settings, warns):
    # In a network of its own, so that nobody else can reach it.
    alone = ["unshare", "--user", "--map-root-user", "--net"]
    server = start_weir(settings | {"bind.listeners": "FLUSS://0.0.0.0:0"}, launcher=alone)
    assert ("beyond loopback and has no authentication" in server.log()) == warns
