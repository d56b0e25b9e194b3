weir_library(server
  USES base schema record log kv meta rpc http remote tablet replication tiering coordinator client lake
  PRIVATE fluss_proto yaml-cpp::yaml-cpp)
