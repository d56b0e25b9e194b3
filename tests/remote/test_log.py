"""A log's closed segments go to remote storage, and are read from there as if they had stayed."""

import itertools

import fluss
import pytest
from fluss import ErrorCode, OffsetSpec

from tests.support.archive import EAGER, tiered_end
from tests.support.batches import split_log
from tests.support.harness import Table, open_connection
from tests.support.history import check
from tests.support.load import run_with_faults
from tests.support.node import SEGMENT_HEADER_BYTES
from tests.support.raw import EARLIEST, error_of, fill, named, rejected, wait_until
from tools.wire import Api

ROWS = 20_000


def fill_and_tier(node, table, count=ROWS):
    rows = fill(table, count)
    wait_until(lambda: len(node.segments(table)) == 2 and tiered_end(table) > local_start(node, table), "the trim")
    return rows


def local_start(node, table):
    return int(node.segments(table)[0].stem)


def first_piece(place, table):
    """Names do not tell it from the pieces that were tiered with it, of which the last still has a local copy."""
    pieces = place.objects(table, ".log")
    return min(pieces, key=lambda piece: split_log(place.read(piece)[SEGMENT_HEADER_BYTES:])[0].base_offset)


async def test_a_log_ten_times_its_local_retention_reads_back_whole_with_no_credentials(start_node, place):
    node = start_node(place.settings)
    rows = fill_and_tier(node, table := node.create())
    assert ROWS - local_start(node, table) < ROWS / 10
    node.restart()

    async with await open_connection(node.server.address) as connection:
        official = await Table.open(connection, fluss.TablePath(*table.path.values()))
        records = await official.records(start=0)
        assert [(record.offset, record.row) for record in records] == list(enumerate(rows))
        assert await official.rows(["name"]) == [row[1:] for row in rows]
        assert await official.offsets(OffsetSpec.earliest()) == {0: 0}
        for time, first in [(0, 0), *((one.timestamp, None) for one in records[:: ROWS // 7])]:
            first = next(record.offset for record in records if record.timestamp >= time) if first is None else first
            assert await official.offsets(OffsetSpec.timestamp(time)) == {0: first}
    assert table.row_count() == ROWS


def test_a_segment_of_many_chunks_is_read_from_any_offset_through_a_cache_that_it_overflows(start_node, s3):
    node = start_node(s3.settings | {"log.segment.file-size": "24mb", "weir.memory.limit": "128mb"})
    table = node.create(options={"log.tiered.local-segments": "1"})
    rows = [(n, f"{n:05}" * 2000) for n in range(3000)]
    for batch in itertools.batched(rows, 7):
        table.write(batch)
    wait_until(lambda: local_start(node, table) > 2000, "the trim")
    assert table.rows() == rows
    for start in (2399, 1, 1234):
        assert table.rows([0], start=start) == [row[:1] for row in rows[start:]]


def test_a_filter_skips_tiered_batches(start_node, folder, weir_at):
    node = start_node(folder.settings | {"log.segment.file-size": "1"})
    table = node.client.define("t", options={"statistics.columns": "id", "log.tiered.local-segments": "1"})
    weir = weir_at(node.server.address)
    for first in range(0, 400, 100):
        weir.load("id,name\n" + "".join(f"{id},{name}\n" for id, name in named(range(first, first + 100))))
    wait_until(lambda: local_start(node, table) == 300, "the trim")
    assert weir.tail("--where", "id=150") == named([150])

    request = table.fetch_request(0)
    request[3] |= {5: {1: 0, 2: {1: 0, 2: 0, 3: {1: 3, 2: False, 4: 150}}}, 6: table.schema_id}  # id = 150
    (answer,) = table.call(Api.FETCH_LOG, request).messages(1)[0].messages(2)
    assert (answer.blob(8) or b"", answer.number(9)) == (b"", 100)


def test_one_node_tiers_into_its_data_folder_with_no_setting_and_no_copy(start_node):
    node = start_node(EAGER)
    rows = fill_and_tier(node, table := node.create())
    assert table.rows() == rows
    tiered = {piece.stat().st_ino for piece in node.server.data_dir.glob(f"remote/*/{table.id}/0/*.log")}
    assert len(tiered) > 10 and node.segments(table)[0].stat().st_ino in tiered


def test_with_an_interval_of_zero_nothing_is_tiered_and_the_ttl_still_applies(start_node, folder):
    off = {"remote.log.task-interval-duration": "0s", "log.retention.check-interval": "50ms"}
    node = start_node(folder.settings | off)
    kept, witness = node.create(), node.create(options={"log.ttl": "500ms"})
    rows = fill(kept)
    fill(witness)
    wait_until(lambda: witness.offset(EARLIEST) == len(rows), "the witness to expire")
    assert (local_start(node, kept), folder.objects(kept), kept.rows()) == (0, [], rows)


def test_local_segments_go_at_their_own_ttl(start_node, folder):
    node = start_node(folder.settings)
    rows = fill(table := node.create(options={"log.local-ttl": "200ms", "log.tiered.local-segments": "100"}))
    wait_until(lambda: local_start(node, table) == len(rows), "every local segment to go")
    assert table.rows() == rows


def test_tiered_rows_expire_and_their_objects_go(start_node, place):
    node = start_node(place.settings)
    rows = fill(table := node.create(options={"log.ttl": "1s"}))
    wait_until(lambda: table.offset(EARLIEST) == len(rows), "every row to expire")
    wait_until(lambda: len(place.objects(table)) == 1, "all but a manifest to go")
    assert place.objects(table)[0].endswith(".manifest") and table.row_count() == 0
    with rejected(ErrorCode.LOG_OFFSET_OUT_OF_RANGE_EXCEPTION):
        table.fetch(0)


def test_a_dropped_table_leaves_nothing_and_takes_nothing_else(start_node, place):
    node = start_node(place.settings)
    dropped, kept = node.create(), node.create()
    fill_and_tier(node, dropped, 3000)
    rows = fill_and_tier(node, kept, 3000)
    dropped.drop()
    node.restart()
    wait_until(lambda: not place.objects(dropped), "the objects to go")
    assert kept.rows() == rows


def test_objects_that_nothing_refers_to_are_collected_and_those_of_others_are_left(start_node, place):
    node = start_node(place.settings)
    rows = fill_and_tier(node, table := node.create(), 3000)
    home = place.objects(table)[0].rsplit("/", 1)[0]
    orphan, foreign = f"{home}/0000000001-0123456789abcdef.log", f"{home}/notes.txt"
    for path in (orphan, foreign):
        place.write(path, b"left over")
    node.restart()
    wait_until(lambda: orphan not in place.objects(table), "the orphan to go")
    assert foreign in place.objects(table) and table.rows() == rows


@pytest.mark.parametrize("fault", ["missing", "flipped"])
def test_a_bad_object_is_named_and_the_rest_of_the_log_is_read(start_node, place, fault):
    node = start_node(place.settings)
    rows = fill_and_tier(node, table := node.create(), 5000)
    piece = first_piece(place, table)
    (place.files.delete_file if fault == "missing" else place.flip_a_byte)(piece)
    starts = range(0, local_start(node, table), 50)
    refused = [start for start in starts if error_of(table.fetch, start, [1])]
    with rejected(ErrorCode.CORRUPT_RECORD_EXCEPTION, saying=piece.rsplit("/", 1)[1]):
        table.fetch(refused[0], [1])
    assert len(refused) < len(starts) / 2
    assert table.rows(start=refused[-1] + 50) == rows[refused[-1] + 50 :]


def test_the_only_copy_of_a_damaged_batch_is_tiered_as_it_is_and_costs_no_other(start_node, folder):
    node = start_node(folder.settings | {"remote.log.task-interval-duration": "0s"})
    rows = fill(table := node.create())
    node.server.stop()
    folder.flip_a_byte(str(node.segments(table)[0]))
    node.server.settings = folder.settings
    node.start()
    wait_until(lambda: local_start(node, table) > 0, "the trim")
    (bad,) = [start for start in range(0, len(rows), 50) if error_of(table.fetch, start)]
    assert table.rows(start=bad + 50) == rows[bad + 50 :]


async def test_kills_amid_uploads_snapshots_and_trims_lose_and_repeat_nothing(start_weir, s3):
    server = start_weir(s3.settings | {"remote.log.task-interval-duration": "10ms", "kv.snapshot.interval": "10ms"})
    for load in await run_with_faults(server, rounds=25):
        first = server.data_dir / "tables" / str(load.table.info.table_id) / "0" / f"{0:020}.log"
        wait_until(lambda first=first: not first.exists(), "the first segment to be trimmed")
        check(load.history, load.stored())
