"""The commands for the two ends of an import, and what is compared between them."""

import random
import select
import time
from contextlib import asynccontextmanager

import fluss

from tests.support.commands import Commands
from tests.support.harness import DEADLINE_S, Table, open_connection


def csv_of(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def by_bucket(commands, *options):
    """Each bucket's records in order, without their offsets and times."""
    buckets = {}
    for row in commands.objects("tail", commands.table, "--offsets", *options):
        del row["__offset"], row["__timestamp"]
        buckets.setdefault(row.pop("__bucket"), []).append(tuple(row.values()))
    return buckets


def written(commands):
    """How many offsets the table has, or 0 if it is not there yet."""
    if commands.table not in commands.run("admin", "tables", "--format=csv").stdout.replace(",", ".").split():
        return 0
    return sum(row[-1] for row in commands.rows("admin", "buckets", commands.table))


@asynccontextmanager
async def through_pyfluss(commands, settings=None):
    connection = await open_connection(commands.environment["WEIR_SERVER"], settings)
    yield await Table.open(connection, fluss.TablePath(*commands.table.split(".")))
    await connection.close()


class Sides:
    def __init__(self, source, target, folder, database):
        self.source = Commands(source, folder, database)
        self.target = Commands(target, folder, database)
        self.table = self.source.table
        self.command = ["admin", "import", "--from", source, database]
        self.source.run("admin", "create-database", database, "--comment=Café", "--property=owner=me")

    def copy(self, *options):
        """Returns the rows written, by table."""
        return dict(self.target.rows(*self.command, *options))

    def refusal(self, *options):
        return self.target.run(*self.command, *options, status=1).stderr

    def start(self, *options):
        return self.target.start(*self.command, *options)

    def kill_after_a_batch(self, *options, pause_s=0.0):
        """Returns whether the import was still running."""
        with self.start(*options) as process:
            first_report(process)
            time.sleep(pause_s)
            return process.poll() is None

    def kill_again_and_again(self, times, *options):
        dice = random.Random(1)
        for _ in range(times):
            assert self.kill_after_a_batch(*options, pause_s=dice.uniform(0, 0.01)), "the table is too small"


def first_report(process):
    assert select.select([process.stderr], [], [], DEADLINE_S)[0], "it reported nothing"
    line = process.stderr.readline().decode()
    assert "%, " in line, line
    return line
