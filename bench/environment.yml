# Valkey, the peer for lookups.
name: weir-bench
channels:
  - conda-forge
dependencies:
  - valkey-server=9.1
