weir_library(lake
  USES base schema record meta remote client
  PRIVATE Arrow::arrow_shared ArrowCompute::arrow_compute_shared nlohmann_json::nlohmann_json Parquet::parquet_shared
          RocksDB::rocksdb-shared roaring::roaring
  )
