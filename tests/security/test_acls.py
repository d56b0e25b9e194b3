"""Keeping ACLs: `weir admin acl`, restarts, a cluster, and the log of denials."""

import pytest

from tests.security.guarded import (
    ANY,
    CLUSTER,
    CREATE_ACLS,
    DENIED,
    DROP_ACLS,
    LIST_ACLS,
    SECURITY_DISABLED,
    SETTINGS,
    SHOP,
    Doors,
    acl,
    acls_of,
    guarded_cluster,
    table,
)
from tests.support.raw import error_of
from tools.wire import Api, Connection

ADA = ("--principal", "User:ada")


@pytest.fixture
def root(shop, tmp_path):
    return shop.commands("root", tmp_path)


def sees_health(doors, user):
    return error_of(doors.call, user, Api.GET_CLUSTER_HEALTH, {}) is None


def test_entries_are_added_listed_and_dropped_by_the_commands(shop, root, tmp_path):
    ada = shop.commands("ada", tmp_path)
    assert "User:ada from 127.0.0.1 has no DESCRIBE permission on the table shop.stock" in ada.fails(
        "get", "shop.stock", "id=1"
    )

    root.run("admin", "acl", "add", "--table", "shop.stock", *ADA, "--operation", "read,WRITE")
    root.run("admin", "acl", "add", "--table", "shop.stock", *ADA, "--operation", "read")
    root.run("admin", "acl", "add", "--cluster", "--principal", "*:*", "--operation", "create", "--host", "::1")
    everyone = ("cluster", "fluss-cluster", "*:*", "CREATE", "::1")
    reads, writes = (("table", "shop.stock", "User:ada", operation, "*") for operation in ("READ", "WRITE"))
    assert root.rows("admin", "acl", "list") == [everyone, reads, writes]
    assert ada.rows("admin", "acl", "list") == [reads, writes]
    assert root.rows("admin", "acl", "list", "--database", "shop") == []
    assert ada.rows("get", "shop.stock", "id=1") == [(1, "row 1")]
    assert "no ALL permission on the database shop" in ada.fails("admin", "acl", "drop", "--table", "shop.stock")

    assert root.rows("admin", "acl", "drop", *ADA, "--operation", "read") == [reads]
    assert "no READ permission" in ada.fails("get", "shop.stock", "id=1")
    assert root.rows("admin", "acl", "drop", "--all") == [everyone, writes]
    assert root.rows("admin", "acl", "list") == []


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["add", *ADA, "--operation", "read"], "give --cluster, --database or --table"),
        (["add", "--cluster", *ADA], "give --principal and --operation"),
        (["add", "--cluster", "--principal", "ada", "--operation", "read"], "such as User:ada"),
        (["add", "--cluster", *ADA, "--operation", "select"], "select"),
        (["add", "--table", "shop.*", *ADA, "--operation", "read"], "name the database"),
        (["add", "--cluster", "--database", "shop", *ADA, "--operation", "read"], "excludes"),
        (["drop", "--operation", "read"], "--all"),
    ],
)
def test_bad_usage_says_what_to_give(root, arguments, saying):
    assert saying in root.fails("admin", "acl", *arguments, status=2)


def test_an_entry_that_could_never_match_fails_alone(shop):
    entries = {
        "": acl("ada", "READ", SHOP),
        "IP address": acl("ada", "READ", SHOP, host="localhost"),
        "DATABASE.TABLE": acl("ada", "READ", ("table", "stock")),
        "may hold only": acl("ada", "READ", ("database", "a/b")),
        "fluss-cluster": acl("ada", "READ", ("cluster", "mine")),
        "*:*": acl("*", "READ", SHOP) | {4: "User"},
        "a type and a name": acl("", "READ", SHOP),
        "at most 1024": acl("a" * 2000, "READ", SHOP),
    }
    outcomes = shop.call("root", CREATE_ACLS, {1: list(entries.values())}).messages(1)
    for saying, outcome in zip(entries, outcomes, strict=True):
        assert saying in outcome.text(3) and bool(outcome.number(2)) == bool(saying)
    for number in ({2: ANY}, {6: ANY}, {7: ANY}, {2: 9}, {6: 9}, {7: 3}):
        assert error_of(shop.call, "root", CREATE_ACLS, {1: acl("bob", "READ", SHOP) | number}) == -1
    assert len(shop.call("root", LIST_ACLS, {1: acls_of(None)}).messages(1)) == 1


def test_the_owner_of_a_database_changes_nothing_beyond_it(shop):
    shop.grant(acl("ada", "ALL", SHOP), acl("bob", "READ", CLUSTER), acl("bob", "READ", table("stock")))
    for beyond in (CLUSTER, ("database", "*"), ("table", "*"), ("table", "shop2.stock")):
        both = [acl("cy", "READ", SHOP), acl("cy", "READ", beyond)]
        assert error_of(shop.call, "ada", CREATE_ACLS, {1: both}) == DENIED
    assert error_of(shop.call, "ada", DROP_ACLS, {1: acls_of("bob")}) == DENIED
    assert len(shop.call("root", LIST_ACLS, {1: acls_of(None)}).messages(1)) == 3


def test_a_grant_may_be_for_the_anonymous_for_everyone_or_for_one_host(shop):
    for grant, allowed in [
        (acl("ANONYMOUS", "DESCRIBE", CLUSTER), [None]),
        (acl("*", "DESCRIBE", CLUSTER), [None, "ada", "bob"]),
        (acl("ada", "DESCRIBE", CLUSTER, host="127.0.0.1"), ["ada"]),
        (acl("ADA", "DESCRIBE", CLUSTER), []),
    ]:
        shop.revoke()
        shop.grant(grant)
        assert [user for user in (None, "ada", "bob") if sees_health(shop, user)] == allowed


def test_a_grant_for_one_host_holds_through_sql(shop):
    shop.grant(acl("ada", "READ", table("stock"), host="127.0.0.1"))
    assert shop.sql("ada", "SELECT name FROM shop.stock WHERE id = 1") == [("row 1",)]


def test_a_denial_is_logged_once_and_cannot_forge_a_line(shop):
    for _ in range(50):
        assert error_of(shop.call, "bob", Api.GET_TABLE_INFO, {1: {1: "shop", 2: "x\nforged"}}) == DENIED
    line = r"denied: User:bob from 127.0.0.1 has no DESCRIBE permission on the table shop.x\nforged"
    assert 1 <= shop.server.log().count(line) < 10
    shop.grant(acl("bob", "READ", SHOP))
    assert "User:root added an ACL: READ on the database shop for User:bob from any host" in shop.server.log()


def test_entries_outlast_a_kill_and_a_spell_with_authorisation_off(start_weir):
    server = start_weir(SETTINGS | {"security.acl.principal.ignore-case": "true"})
    Doors(server).grant(acl("ADA", "DESCRIBE", CLUSTER))
    server.kill()
    server.settings["authorizer.enabled"] = "false"
    doors = Doors(server.start())
    assert sees_health(doors, "bob")
    calls = {CREATE_ACLS: {}, LIST_ACLS: {1: acls_of(None)}, DROP_ACLS: {}}
    assert {error_of(doors.call, "root", *call) for call in calls.items()} == {SECURITY_DISABLED}
    server.stop()
    server.settings["authorizer.enabled"] = "true"
    doors = Doors(server.start())
    assert sees_health(doors, "ada") and not sees_health(doors, "bob")


def test_the_only_listener_is_not_taken_for_the_internal_one(start_weir):
    server = start_weir({"authorizer.enabled": "true"}, arguments=["--demo"])
    with Connection(server.address) as client:
        assert error_of(client.call, Api.GET_CLUSTER_HEALTH, {}) == DENIED
    assert "no super.users and no ACLs" in server.log()


def test_every_node_applies_a_change_by_the_time_it_is_answered(tmp_path):
    with guarded_cluster(tmp_path, size=3) as nodes:
        for turn in range(10):
            nodes[turn % 3].grant(acl("ada", "DESCRIBE", CLUSTER))
            assert [sees_health(node, "ada") for node in nodes] == [True] * 3
            nodes[(turn + 1) % 3].revoke("ada")
            assert [sees_health(node, "ada") for node in nodes] == [False] * 3

        # The rows are on every node, and go from one to another both as ada's calls and as the nodes' own.
        nodes[0].sql("root", "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED) WITH ('bucket.num' = '6')")
        nodes[0].grant(acl("ada", "WRITE", ("table", "fluss.t")), acl("bob", "READ", ("table", "fluss.t")))
        nodes[1].sql("ada", "INSERT INTO t FROM range(1000)")
        assert nodes[2].sql("bob", "SELECT count(*), sum(id) FROM t") == [(1000, 499500)]
        id = nodes[0].call("bob", Api.GET_TABLE_INFO, {1: {1: "fluss", 2: "t"}}).number(1)
        counts = {1: id, 2: [{2: bucket} for bucket in range(6)]}
        assert sum(one.number(5) for one in nodes[0].call("bob", Api.GET_TABLE_STATS, counts).messages(1)) == 1000
        assert error_of(nodes[0].call, "ada", Api.GET_TABLE_STATS, counts) == DENIED
