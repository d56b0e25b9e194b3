weir_library(server
  USES base schema record text log kv meta rpc http remote tablet auth replication tiering coordinator client lake sql
  PRIVATE ArrowFlightSql::arrow_flight_sql_shared fluss_proto nlohmann_json::nlohmann_json prometheus::core sql_proto
          yaml-cpp::yaml-cpp
  # Within a unit, GCC crashes on a coroutine that holds a pointer to a function of an unnamed namespace's type.
  ALONE handlers/acls.cc handlers/history.cc handlers/node.cc handlers/snapshots.cc)
