"""Sources whose servers no longer have every row: it is then in a tiered segment or a snapshot."""

from contextlib import closing

import pytest

from tests.moving_in.sides import by_bucket, csv_of, written
from tests.support.archive import EAGER, await_snapshot
from tests.support.harness import DEADLINE_S, ID_NAME
from tests.support.places import minio, s3  # noqa: F401
from tests.support.raw import RawClient, wait_until
from tools.fluss_peer import FlussPeer
from tools.lake_progress import wait_until_tiered

ROWS = 4000


@pytest.fixture(scope="module")
def tiering_fluss(tmp_path_factory):
    settings = {"log.segment.file-size": "16kb", "remote.log.task-interval-duration": "200ms"}
    with FlussPeer(tmp_path_factory.mktemp("fluss"), settings | {"kv.snapshot.interval": "500ms"}) as peer:
        yield peer
        peer.kill()


def load(commands, ids, name):
    """In batches of 500, each of which fills a segment."""
    for first in range(0, len(ids), 500):
        commands.load(csv_of("id,name", ((n, f"{name}{n:040}") for n in ids[first : first + 500])))
    return {n: f"{name}{n:040}" for n in ids}


def create(commands, *layout):
    plain = ["--option=log.arrow.compression.type=none", "--option=log.tiered.local-segments=1"]
    commands.create("id INT, name STRING", *plain, *layout)


def await_trimming(commands):
    wait_until(lambda: all(row[-2] > 0 for row in commands.rows("admin", "buckets", commands.table)), "a trimmed log")


def test_a_log_is_read_from_fluss_s_remote_segments(sides_of, tiering_fluss, shared_weir):
    sides = sides_of(tiering_fluss, shared_weir)
    create(sides.source)
    rows = load(sides.source, range(ROWS), "a")
    segment = f"tablet0/data/{sides.source.database}/*/*/{0:020}.log"
    wait_until(lambda: not list(tiering_fluss.folder.glob(segment)), "the first segment to leave the server")
    assert "only in remote storage" in sides.source.run("tail", sides.table, status=1).stderr

    # Only a segment that Fluss has done with: it may still be writing later ones into the folders above.
    (first,) = tiering_fluss.folder.glob(f"remote/log/{sides.source.database}/*/*/*/{0:020}.log")
    moved = first.rename(first.with_suffix(".away"))
    said = sides.refusal()
    assert f"cannot read {first}" in said.replace("file://", "").replace("file:", "") and "must be mounted" in said
    moved.rename(first)
    assert sides.kill_after_a_batch("--batch-size=1b") or written(sides.target) == ROWS
    sides.copy()
    assert by_bucket(sides.target) == {0: list(rows.items())}


def test_rows_whose_changelog_fluss_has_trimmed_come_from_its_snapshot(sides_of, tiering_fluss, shared_weir):
    sides = sides_of(tiering_fluss, shared_weir)
    create(sides.source, "--primary-key=id", "--option=log.ttl=2s")
    rows = load(sides.source, range(ROWS), "a")
    sides.source.run("admin", "add-column", sides.table, "note STRING")
    rows |= load(sides.source, range(0, ROWS, 4), "b")
    await_trimming(sides.source)
    sides.source.run("admin", "delete", sides.table, "id=1")
    del rows[1]
    sides.kill_again_and_again(3, "--batch-size=100b")
    assert 0 < written(sides.target) < ROWS
    sides.copy()
    assert sides.target.scan() == [(n, name, None) for n, name in sorted(rows.items())]


def test_a_snapshot_in_s3_is_replaced_while_the_import_is_down(sides_of, start_weir, shared_weir, s3):  # noqa: F811
    """The source is Weir, which like Fluss 1.0 can keep a time before each value."""
    sides = sides_of(start_weir(s3.settings | {"log.retention.check-interval": "50ms"}), shared_weir)
    create(sides.source, "--primary-key=id", "--option=log.ttl=100ms", "--option=kv.ttl=1d")
    rows = load(sides.source, range(ROWS), "a")
    await_trimming(sides.source)
    sides.source.run("admin", "alter-table", sides.table, "--option=log.ttl=1d")
    config = sides.source.file("server.yaml", "".join(f"{key}: {value}\n" for key, value in s3.settings.items()))
    assert sides.kill_after_a_batch("--batch-size=100b", "--from-config", config, pause_s=0.05)

    gone, changed = (row[0] for row in sides.target.scan()[:2])
    sides.source.run("admin", "delete", sides.table, f"id={gone}")
    del rows[gone]
    rows |= load(sides.source, [changed], "b")
    with closing(RawClient(sides.command[3])) as client:
        await_snapshot(client.open(sides.source.database, "t", ID_NAME))
    sides.copy("--from-config", config)
    assert sides.target.scan() == sorted(rows.items())


def test_rows_that_expire_before_they_are_copied_are_not_passed_over(sides_of, start_weir, shared_weir):
    sides = sides_of(start_weir(EAGER | {"log.retention.check-interval": "50ms"}), shared_weir)
    create(sides.source)
    load(sides.source, [1], "a")
    sides.copy("--option=log.ttl=1d")
    load(sides.source, [2, 3], "a")
    sides.source.run("admin", "alter-table", sides.table, "--option=log.ttl=1ms")
    wait_until(lambda: sides.source.rows("admin", "buckets", sides.table)[0][-2] == 3, "the log to expire")
    assert "offsets from 1 to 2 expired before they were copied" in sides.refusal()

    sides.target.run("admin", "drop-table", sides.table)
    sides.source.run("admin", "alter-table", sides.table, "--option=log.ttl=1d")
    rows = load(sides.source, [4], "a")
    sides.copy()
    assert sides.target.tail() == list(rows.items())


def test_partitions_keep_their_own_bucket_counts_and_a_lake_is_fed_anew(sides_of, start_weir):
    sides = sides_of(start_weir(), target := start_weir())
    lake = ["--option=datalake.enabled=true", "--option=datalake.format=paimon", "--option=datalake.freshness=200ms"]
    sides.source.create("part STRING, id INT", "--partition-key=part", "--primary-key=part,id", "--buckets=2")
    sides.source.load(csv_of("part,id", (("z", n) for n in range(20))))
    sides.source.run("admin", "alter-table", sides.table, "--buckets=3")
    sides.source.load(csv_of("part,id", (("a", n) for n in range(20))))
    sides.source.run("load", "fluss.lake", "-", "--create", *lake, stdin="n\n1\n2\n")
    del sides.command[-1]
    assert sides.copy() == {"fluss.lake": 2, sides.table: 40}
    assert sides.target.rows("admin", "partitions", sides.table) == [("a", 3), ("z", 2)]
    assert all(sides.target.get(f"part={part}", f"id={n}") == [(part, n)] for part in "az" for n in range(5))
    wait_until_tiered(target.address, ("fluss", "lake"), DEADLINE_S)
    assert sides.target.rows("sql", "-e", "SELECT n FROM lake$lake ORDER BY n") == [(1,), (2,)]
