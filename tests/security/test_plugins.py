"""Authentication plug-ins: the example, and one with challenges."""

import subprocess

import pytest

from tests.security.guarded import DENIED, NOT_SIGNED_IN, Doors, basic, sign_in
from tests.support.harness import DEADLINE_S, open_connection
from tests.support.raw import error_of, rejected
from tools.project import ROOT
from tools.weir_server import WeirServer
from tools.wire import Api, Connection

TRY_AGAIN = 51


def settings_with(source, folder):
    library = folder / "plugin.so"
    line = ["x86_64-conda-linux-gnu-g++", "-std=c++20", "-shared", "-fPIC", "-I", "src", source, "-o", library]
    subprocess.run(line, cwd=ROOT, check=True)
    return {"security.protocol.map": "FLUSS:own", "weir.auth.own.library": library}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return settings_with("examples/auth_plugin/secret_folder.cc", tmp_path_factory.mktemp("example"))


async def test_the_example_guards_every_port(start_weir, example, tmp_path):
    users = tmp_path / "users"
    server = start_weir(example | {"weir.auth.own.folder": users})

    def refusal_of(user, password):
        with Connection(server.address) as connection:
            return error_of(sign_in, connection, user, password)

    assert refusal_of("ada", "right") == TRY_AGAIN
    users.mkdir()
    (users / "ada").write_text("right\n")
    assert refusal_of("ada", "right") is None
    assert {refusal_of("ada", "rightright"), refusal_of("bob", "right"), refusal_of("../users/ada", "right")} == {
        NOT_SIGNED_IN
    }

    as_ada = {"security.protocol": "sasl", "security.sasl.username": "ada", "security.sasl.password": "right"}
    connection = await open_connection(server.address, as_ada)
    assert await connection.get_admin().list_databases() == ["fluss"]
    await connection.close()
    doors = Doors(server)
    assert doors.http(basic("ada", "right"), "GET", "/api/v1").json()["user"] == "ada"
    assert doors.http(basic("ada", "wrong"), "GET", "/api/v1").status == 401
    with doors.adbc("ada", "right") as flight, flight.cursor() as cursor:
        cursor.execute("SELECT 1")
        assert cursor.fetchall() == [(1,)]


def test_a_plugin_that_cannot_start_stops_the_server(example, tmp_path):
    missing = example | {"weir.auth.own.library": tmp_path / "absent.so"}
    for settings, saying in [(example, "needs the setting `folder`"), (missing, "absent.so")]:
        line = WeirServer(tmp_path, settings).command()
        done = subprocess.run(line, capture_output=True, text=True, timeout=DEADLINE_S)
        assert done.returncode != 0 and "cannot load the plug-in own" in done.stderr and saying in done.stderr


def test_a_plugin_may_challenge_and_name_any_kind_of_principal(start_weir, tmp_path):
    server = start_weir(settings_with("tests/security/mirror_plugin.cc", tmp_path) | {"authorizer.enabled": "true"})
    with Connection(server.address) as connection:
        assert connection.call(Api.AUTHENTICATE, {1: "mirror", 2: ""}).text(1) == "stressed"
        assert error_of(connection.call, Api.LIST_DATABASES, {}) == NOT_SIGNED_IN
        connection.call(Api.AUTHENTICATE, {1: "mirror", 2: "desserts"})
        with rejected(DENIED, saying="Group:bakers"):
            connection.call(Api.GET_CLUSTER_HEALTH, {})
    with Connection(server.address) as connection:
        connection.call(Api.AUTHENTICATE, {1: "mirror", 2: ""})
        assert error_of(connection.call, Api.AUTHENTICATE, {1: "mirror", 2: "stressed"}) == NOT_SIGNED_IN
