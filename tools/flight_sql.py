"""A server's SQL, through the stock ADBC driver for Flight SQL."""

from collections.abc import Sequence
from typing import Any, Self

import pyarrow as pa
from adbc_driver_flightsql import dbapi

DATABASE_HEADER = "adbc.flight.sql.rpc.call_header.database"


class FlightSql:
    def __init__(self, address: str, database: str = "fluss") -> None:
        self.database = database
        self.connection = dbapi.connect(f"grpc://{address}", db_kwargs={DATABASE_HEADER: database}, autocommit=True)

    def arrow(self, text: str, parameters: Sequence[object] | None = None) -> pa.Table:
        with self.connection.cursor() as cursor:
            cursor.execute(text, parameters)
            return cursor.fetch_arrow_table()

    def rows(self, text: str, parameters: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        return list(zip(*(column.to_pylist() for column in self.arrow(text, parameters).columns), strict=True))

    def run(self, *statements: str) -> int:
        """Returns how many rows they changed."""
        changed = 0
        for text in statements:
            with self.connection.cursor() as cursor:
                cursor.adbc_statement.set_sql_query(text)
                changed += cursor.adbc_statement.execute_update()
        return changed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
