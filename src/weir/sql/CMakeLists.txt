weir_library(sql
  USES base schema record kv coordinator client lake
  PRIVATE Arrow::arrow_shared duckdb::duckdb roaring::roaring utf8_range::utf8_validity)
