"""SQL for tests: failures, plans, and the state of a table's lake."""

import json

import adbc_driver_manager
import pytest

from tests.support.lake import FRESHNESS, QUIET_DEADLINE_S
from tools.flight_sql import FlightSql
from tools.lake_progress import wait_until_tiered

READABLE_FORMATS = ["paimon", "iceberg"]


def lake_options(lake_format):
    options = {"enabled": "true", "format": lake_format, "freshness": FRESHNESS}
    return ", ".join(f"'table.datalake.{name}' = '{value}'" for name, value in options.items())


class Sql(FlightSql):
    def __init__(self, server, database="fluss"):
        super().__init__(server.flight_address, database)
        self.server = server

    def value(self, text, parameters=None):
        ((value,),) = self.rows(text, parameters)
        return value

    def column(self, text):
        return [row[0] for row in self.rows(text)]

    def fails(self, text):
        """Returns the message."""
        with pytest.raises(adbc_driver_manager.Error) as failure:
            self.arrow(text)
        return str(failure.value)

    def scan(self, text):
        """What EXPLAIN says of a query's one scan."""
        (node,) = json.loads(self.value(f"EXPLAIN (FORMAT json) {text}"))
        while node["children"]:
            (node,) = node["children"]
        return node["extra_info"]

    def await_lake(self, table="t"):
        wait_until_tiered(self.server.address, (self.database, table), QUIET_DEADLINE_S)

    def hold_lake(self, table="t"):
        """Later rows stay out of the lake, but for those of a round that had already begun."""
        self.await_lake(table)
        self.run(f"ALTER TABLE {table} SET ('table.datalake.freshness' = '1h')")
