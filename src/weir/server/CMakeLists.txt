weir_library(server
  USES base schema record log kv meta rpc http remote tablet replication tiering coordinator client lake sql
  PRIVATE ArrowFlightSql::arrow_flight_sql_shared fluss_proto sql_proto yaml-cpp::yaml-cpp)
