weir_library(server
  USES base schema record log kv meta rpc remote tablet replication tiering coordinator client lake
  PRIVATE fluss_proto yaml-cpp::yaml-cpp)
