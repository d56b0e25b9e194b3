"""A table with records in every tier."""

import hashlib

from tests.support.raw import wait_until


def fill_tiers(api, database, name):
    """Makes a log of 2,000 records. Returns the answer about its buckets once it has all been tiered and trimmed."""
    options = "'table.datalake.enabled' = 'true', 'table.datalake.freshness' = '1s'"
    api.sql(f"CREATE TABLE {database}.{name} (id INT, digest STRING) WITH ({options})")
    table = f"/tables/{database}/{name}"
    rows = [{"id": i, "digest": hashlib.sha256(str(i).encode()).hexdigest()} for i in range(2000)]
    for first in range(0, len(rows), 100):
        api.post(f"{table}/rows", rows[first : first + 100])

    def is_tiered():
        (bucket,) = api.get(f"{table}/buckets")["buckets"]
        return bucket["lake_end"] == len(rows) and bucket["local"]["start"] > 0

    wait_until(is_tiered, "the log to be tiered")
    return api.get(f"{table}/buckets")
