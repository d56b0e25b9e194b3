weir_library(lake
  USES base schema record meta http remote client
  PRIVATE Arrow::arrow_shared ArrowCompute::arrow_compute_shared nlohmann_json::nlohmann_json Parquet::parquet_shared
          RocksDB::rocksdb-shared roaring::roaring
  )

# The Lance worker's script is part of the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lance/worker.py)
file(READ lance/worker.py worker_source)
configure_file(lance/worker_source.cc.in lance_worker_source.cc @ONLY)
target_sources(weir_lake PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/lance_worker_source.cc)
