"""An import from Apache Fluss 0.9.1 that is cut off goes on without losing or repeating a record."""

import asyncio
import os
import pty
import select
import signal
import time

import pytest

from tests.moving_in.sides import Sides, by_bucket, first_report, through_pyfluss, written
from tests.support.harness import DEADLINE_S

BATCHES = 1500
SMALL = "--batch-size=1b"  # Each of the source's batches is then a step.


async def fill(sides, keyed):
    """The changelog has inserts and updates."""
    layout = ["--primary-key=id"] if keyed else ["--bucket-key=id"]
    sides.source.create("id INT, name STRING", "--buckets=2", *layout)
    sides.source.run("admin", "buckets", sides.table)
    async with through_pyfluss(sides.source, {"writer.batch-timeout-ms": "0"}) as table:
        for n in range(BATCHES // 2):
            await table.write(*((key % 1000, f"v{n}") for key in range(5 * n, 5 * n + 5)))


@pytest.fixture(scope="module", params=[False, True], ids=["log", "primary-key"])
def filled(request, fluss_peer, tmp_path_factory):
    sides = Sides(fluss_peer.address, "", tmp_path_factory.mktemp("filled"), f"resuming_{request.param}")
    asyncio.run(fill(sides, request.param))
    return sides, by_bucket(sides.source)


@pytest.fixture
def begin(filled, start_weir):
    """Returns the sides, a new server for the target, and what that must hold in the end."""

    def begin(settings=None):
        sides, expected = filled
        server = start_weir(settings)
        sides.target.environment["WEIR_SERVER"] = server.address
        return sides, server, expected

    return begin


def test_kills_at_any_moment(begin):
    sides, _, expected = begin()
    sides.kill_again_and_again(20, SMALL)
    before = written(sides.target)
    assert 0 < before < written(sides.source)
    sides.copy()
    assert by_bucket(sides.target) == expected


def test_a_batch_of_the_killed_import_arrives_while_the_next_one_runs(begin):
    sides, server, expected = begin()
    for _ in range(8):
        with sides.start(SMALL) as first:
            first_report(first)
            server.pause()
            time.sleep(0.02)  # For its next calls to reach the server's sockets.
        with sides.start(SMALL) as second:
            server.resume()
            assert select.select([second.stderr], [], [], DEADLINE_S)[0]
    sides.copy()
    assert by_bucket(sides.target) == expected


def test_an_import_that_wakes_after_another_has_done_its_work_adds_nothing(begin):
    sides, _, expected = begin()
    with sides.start(SMALL) as first:
        first_report(first)
        first.send_signal(signal.SIGSTOP)
        sides.copy()
        first.send_signal(signal.SIGCONT)
        assert first.wait(DEADLINE_S) == 1
    assert by_bucket(sides.target) == expected


def test_it_rides_out_a_kill_of_the_server(begin):
    sides, server, expected = begin()
    with sides.start(SMALL) as process:
        first_report(process)
        server.kill()
        server.start()
        assert process.wait(4 * DEADLINE_S) == 0, process.stderr.read()
    assert by_bucket(sides.target) == expected


def test_it_goes_on_after_the_server_has_forgotten_its_writer(begin):
    sides, server, expected = begin()
    for _ in range(4):
        assert sides.kill_after_a_batch(SMALL, pause_s=0.02)
        server.settings["server.writer-id.expiration-time"] = "1ms"
        server.restart()
        sides.target.tail()  # Opens the buckets, which then forget.
        server.settings.clear()
        server.restart()
    sides.copy()
    assert by_bucket(sides.target) == expected


def test_a_terminal_gets_a_bar(begin):
    sides, _, _ = begin()
    terminal, inside = pty.openpty()
    with sides.target.start(*sides.command, SMALL, stderr=inside):
        assert select.select([terminal], [], [], DEADLINE_S)[0]
        shown = os.read(terminal, 4096).decode()
    os.close(terminal)
    os.close(inside)
    assert "\r" in shown and "% " in shown and "Importing resuming_" in shown
