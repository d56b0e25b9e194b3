"""The sizes of the workloads of `weir bench` at a scale of 1, for the peers that it cannot drive."""

BUCKETS = 4
IN_FLIGHT = 5  # Writes to a bucket, or batched lookups to a server.
LARGE_BATCHES, LARGE_BATCH_BYTES = 1000, 253 * 4096  # Just under 1 MiB, in whole pages.
SMALL_BATCHES, SMALL_BATCH_BYTES = 50_000, 4000
POOL_BYTES, MOST_BATCHES_IN_POOL = 32 << 20, 1024
SCAN_PASSES = 3
FETCH_BYTES, FETCH_BYTES_OF_BUCKET = 16 << 20, 1 << 20
KEYS, ROW_BYTES = 2_000_000, 200
BATCHED_LOOKUPS, KEYS_IN_LOOKUP = 512_000, 128


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))


def pool_size(batches: int, batch_bytes: int) -> int:
    """How many of a workload's batches are distinct."""
    return min(batches, POOL_BYTES // batch_bytes, MOST_BATCHES_IN_POOL)
