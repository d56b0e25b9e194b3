weir_library(server
  USES base schema record text log kv meta rpc http remote tablet auth replication tiering coordinator client lake sql
  PRIVATE ArrowFlightSql::arrow_flight_sql_shared fluss_proto nlohmann_json::nlohmann_json prometheus::core sql_proto
          utf8_range::utf8_validity yaml-cpp::yaml-cpp
  # Within a unit, GCC crashes on a coroutine that holds a pointer to a function of an unnamed namespace's type.
  ALONE handlers/acls.cc handlers/history.cc handlers/node.cc handlers/snapshots.cc)

file(GLOB_RECURSE console_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/console/*)
add_custom_command(
  OUTPUT console_files.cc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/console -DOUTPUT=console_files.cc
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_console.cmake
  DEPENDS ${console_files} ${PROJECT_SOURCE_DIR}/cmake/embed_console.cmake
  COMMENT "Embedding the console"
  VERBATIM)
target_sources(weir_server PRIVATE console_files.cc)
