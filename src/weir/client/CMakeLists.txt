weir_library(client
  USES base schema record rpc
  PRIVATE Arrow::arrow_shared fluss_proto sql_proto)
