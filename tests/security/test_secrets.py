"""Secrets stay out of logs, errors and listings, and the storage token goes only to those who may read everything."""

import json
import subprocess
from contextlib import closing

import pytest

from tests.security.guarded import CLUSTER, SETTINGS, SHOP, USERS, Doors, acl, basic, password_of
from tests.support.harness import DEADLINE_S
from tests.support.raw import RawClient, error_of, fill, wait_until
from tools.project import weir_program
from tools.wire import Api, ApiError

SECRET = "hush0hush"
ALTER_CONFIGS = 1046
# Only the first two are used, and the store refuses them.
SECRET_SETTINGS = [
    "s3.access-key",
    "s3.secret-key",
    "fs.azure.account.key",
    "fs.azure.account.oauth2.client.secret",
    "fs.oss.accessKeySecret",
    "datalake.paimon.jdbc.password",
    "datalake.iceberg.credential",
    "datalake.iceberg.token",
    "datalake.iceberg.header.Authorization",
    "datalake.lance.secret_access_key",
    "weir.cluster.secret",
]


def test_no_secret_is_in_anything_that_a_failing_server_says(start_weir, s3, tmp_path):
    secrets = {name: f"{SECRET}{number:032}" for number, name in enumerate(SECRET_SETTINGS)}
    places = {"datalake.paimon.warehouse": f"{s3.uri}/paimon", "weir.logging.level": "debug"}
    server = start_weir(SETTINGS | s3.settings | places | secrets)
    doors = Doors(server)
    root = doors.commands("root", tmp_path)

    def lake_table(format):
        options = f"'table.datalake.enabled' = 'true', 'table.datalake.format' = '{format}'"
        return "sql", "-e", f"CREATE TABLE {format} (id INT) WITH ({options})"

    said = [root.fails(*lake_table("paimon")), root.run(*lake_table("iceberg")).stderr]
    said.append(root.run("admin", "alter-settings", "--set", f"datalake.hudi.hadoop.fs.s3a.secret.key={SECRET}").stderr)
    with closing(RawClient(doors.nodes_address)) as client:
        fill(client.create())
        wait_until(lambda: client.coordinator.call(29002, {}).text(6), "tiering to fail")
        said.append(client.coordinator.call(29002, {}).text(6))
        said.append(client.coordinator.call(Api.GET_TABLE_INFO, {1: {1: "fluss", 2: "iceberg"}}).text(3))
    for change in ("s3.secret-key", "security.sasl.plain.credentials"):
        with pytest.raises(ApiError) as refusal:
            doors.call("root", ALTER_CONFIGS, {1: {1: change, 2: SECRET, 3: 0}})
        said.append(refusal.value.message)
    listing = dict(row[:2] for row in root.rows("admin", "settings"))
    assert {listing[name] for name in secrets if name in listing} == {"******"} and "s3.secret-key" in listing
    said += [json.dumps(listing), root.run("sql", "-e", "FROM sys.tiering; SHOW CREATE TABLE iceberg").stdout]

    token = doors.http(basic("ada"), "POST", "/iceberg/v1/oauth/tokens", "").json()["access_token"]
    for header in (basic("root"), basic("ada", SECRET), f"Bearer {SECRET}", SECRET, f"Bearer {token}"):
        said.append(doors.http(header, "GET", "/iceberg/v1/namespaces/fluss/tables/iceberg").text)
    assert error_of(doors.call, "ada", Api.GET_CLUSTER_HEALTH, {})
    server.stop()

    everything = "\n".join([*said, server.log()])
    assert "cannot sign in as 'ada'" in everything and "metadata-location" in everything
    for secret in (SECRET, token, basic("root").split()[1], *map(password_of, USERS)):
        assert [line for line in everything.splitlines() if secret in line] == []


@pytest.mark.parametrize(
    ("setting", "saying"),
    [
        (f"s3.secret-key:{SECRET}", "-D s3.secret-key: write it as key=value"),
        (f"s3.secret-key: {SECRET}==", "-D s3.secret-key: write it as key=value"),
        (f"weir.secret-key={SECRET}", "unknown setting"),
        (f"remote.data.dir=s3://key:{SECRET}/more@bucket/weir", "cannot hold a password"),
        (f"s3.endpoint=http://me:{SECRET}@127.0.0.1", "cannot hold a password"),
        (f"datalake.paimon.warehouse=abfs://box@account/weir?sv=1&sig={SECRET}", "or a signature"),
    ],
)
def test_a_secret_in_the_wrong_place_is_not_repeated(tmp_path, setting, saying):
    # The last setting is bad too, so no server starts.
    line = [weir_program(), "serve", "--data-dir", tmp_path, "-D", setting, "-D", "weir.threads=many"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=DEADLINE_S)
    assert done.returncode == 2 and saying in done.stderr and SECRET not in done.stderr


def test_the_storage_token_needs_read_on_the_cluster(start_weir, s3):
    doors = Doors(start_weir(SETTINGS | s3.settings | {"s3.assumed.role.arn": "arn:aws:iam::123456789012:role/reader"}))
    doors.divide([("READ", CLUSTER)])
    doors.grant(acl("bob", "ALL", SHOP))
    tokens = {user: doors.call(user, Api.GET_FILESYSTEM_SECURITY_TOKEN, {}) for user in (None, "bob", "ada")}
    assert "security_token" in json.loads(tokens.pop("ada").text(2))
    assert {(token.text(1), token.text(2), len(token.messages(4))) for token in tokens.values()} == {("file", "", 0)}
    assert "User:bob from 127.0.0.1 has no READ permission on the cluster" in doors.server.log()
