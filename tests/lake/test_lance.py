"""What only Lance has: vector columns, and a worker process."""

import os
import random
import re
import signal
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from fluss import FlussError

from tests.lake.gate import Gate, Verdict, compile_library
from tests.lake.load import MAINTAINED, Load
from tests.support.harness import INT
from tests.support.raw import wait_until
from tools.weir_server import WeirServer

pytestmark = pytest.mark.parametrize("lake_format", ["lance"])

VECTORS = {"id": INT, "v": pa.list_(pa.float32())}
SIZE = "v.arrow.fixed-size-list.size"


def workers(server):
    """The process id of each that it has started."""
    return [int(pid) for pid in re.findall(r"the Lance worker is process (\d+)", server.log())]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def nearest(dataset, vector):
    return dataset.to_table(["id"], nearest={"column": "v", "q": vector, "k": 1, "nprobes": 2})["id"].to_pylist()


def build_indices(dataset):
    dataset.create_index("v", "IVF_FLAT", num_partitions=2)
    dataset.create_scalar_index("id", "BTREE")


def indexed_rows(dataset):
    return [dataset.stats.index_stats(name)["num_indexed_rows"] for name in ("v_idx", "id_idx")]


async def test_a_vector_search_finds_rows_from_before_and_after_an_index_was_built(lake):
    chance = random.Random(1)
    rows = [(id, [float(chance.randrange(1000)) for _ in range(8)]) for id in range(320)]
    options = {"datalake.auto-compaction": "true"}
    table = await lake.create(VECTORS, custom_properties={SIZE: "8"}, options=options)
    await table.append(*rows[:300])
    lake.await_quiet(table)
    assert lake.arrow(table).schema.field("v").type == pa.list_(pa.float32(), 8)
    assert lake.inspect(table, nearest, rows[17][1]) == [17]

    lake.inspect(table, build_indices)
    for row in rows[300:]:
        await table.append(row)
        lake.await_quiet(table)
    assert lake.rows(table) == await lake.check(table) and len(lake.rows(table)) == 320
    assert [lake.inspect(table, nearest, rows[id][1]) for id in (17, 301, 319)] == [[17], [301], [319]]
    assert lake.inspect(table, indexed_rows) == [300, 300]

    def count_fragments(dataset):
        return len(dataset.get_fragments())

    assert lake.inspect(table, count_fragments) < 15


@pytest.mark.parametrize("nullable", [True, False])
async def test_a_vector_of_the_wrong_length_is_null_in_the_lake_and_is_reported(lake, nullable):
    columns = [pa.field("id", INT), pa.field("v", VECTORS["v"], nullable)]
    table = await lake.create(columns, custom_properties={SIZE: "2"}, bucket_count=1)
    await table.append_arrow(table.batch([(0, [1, 2]), (1, [1, 2, 3]), (2, []), (3, [3, None])]))
    lake.await_quiet(table)
    assert lake.arrow(table).to_pydict() == {"id": [0, 1, 2, 3], "v": [[1, 2], None, None, [3, None]]}
    assert re.search(rf"{lake.db.name}\.t: 2 vectors of 'v' .* offset 1 of bucket 0", lake.server.log())


async def test_a_vector_column_can_be_added_but_its_length_cannot_change(lake):
    await (table := await lake.create({"id": INT}, bucket_count=1)).append((0,))
    lake.await_quiet(table)
    lake.admin("alter-table", table, f"--set={SIZE}=2")
    lake.admin("add-column", table, "v ARRAY<FLOAT>")
    await (table := await lake.open()).append((1, [1.0, 2.0]))
    lake.await_quiet(table)
    assert lake.arrow(table).to_pydict() == {"id": [0, 1], "v": [None, [1, 2]]}
    assert lake.inspect(table, nearest, [1.0, 1.0]) == [1]
    assert "a vector of 2" in lake.admin("alter-table", table, f"--set={SIZE}=3", status=1).stderr


async def test_a_worker_that_is_killed_in_a_commit_is_replaced_and_each_row_is_there_once(start_lake, folder, tmp_path):
    with Gate(folder, compile_library(tmp_path)) as gate:

        def start_gated(settings):
            gate.attach(server := WeirServer(tmp_path / "weir", settings))
            gate.enter_context(server)
            gate.callback(gate.open)
            return server

        lake = await start_lake(place=folder, start=start_gated)
        load = await Load.create(lake, None, dict.fromkeys(MAINTAINED.keys() - {"datalake.freshness"}, "false"))
        moments = [lambda step: step.path.endswith(".txn"), lambda step: step.commits and step.when == "after"]
        for killed, moment in enumerate(moments, 1):
            gate.once(moment, Verdict.HOLD)
            await load.write()
            wait_until(lambda: gate.held, "the commit to be under way")
            os.kill(worker := workers(lake.server)[-1], signal.SIGKILL)
            wait_until(lambda: has_ended(worker), "the worker to end")  # noqa: B023
            gate.open()
            load.check()
            assert len(workers(lake.server)) == killed + 1


@pytest.mark.parametrize("how", ["stop", "kill"])
async def test_the_worker_has_nothing_of_the_server_and_ends_with_it_even_if_stuck(start_lake, how):
    lake = await start_lake()
    assert workers(lake.server) == []
    await (table := await lake.create()).append((1, "a"))
    await lake.check(table)
    [worker] = workers(lake.server)

    def open_files(pid):
        links = (os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir())
        return {os.path.basename(link) for link in links if "anon_inode" not in link}

    shared = open_files(worker) & open_files(lake.server.pid)
    assert {name.partition(":")[0] for name in shared} == {lake.server.log_path.name, "pipe"}

    os.kill(worker, signal.SIGSTOP)
    getattr(lake.server, how)()
    wait_until(lambda: has_ended(worker), "the worker to end")


@pytest.mark.parametrize(("python", "cause"), [(sys.executable, "No module named 'lance'"), ("/no/python", "No such")])
async def test_without_pylance_creating_a_table_says_what_to_install(start_lake, python, cause):
    lake = await start_lake({"weir.lake.lance.python": python})
    with pytest.raises(FlussError) as refusal:
        await lake.create()
    for words in (cause, f"{python} -m pip install 'pylance>=15'", "weir.lake.lance.python"):
        assert words in refusal.value.message
    assert await lake.db.admin.list_tables(lake.db.name) == []
