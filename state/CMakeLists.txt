find_package(SQLite3 3.31 REQUIRED)
# Only the header: the library is loaded when a PostgreSQL URL is named.
find_path(LIBPQ_INCLUDE_DIR libpq-fe.h PATH_SUFFIXES postgresql pgsql REQUIRED)

add_library(hbsign_state STATIC
  audit.cpp
  bundle.cpp
  database.cpp
  encoding.cpp
  key_change.cpp
  key_record.cpp
  key_store.cpp
  legacy_key.cpp
  log.cpp
  new_key.cpp
  reservation_record.cpp
  schema.cpp
  seal.cpp
  split.cpp
  store.cpp
  table.cpp
  testimony.cpp
  tree_cache.cpp
  upkeep.cpp
  engines/directory_witness.cpp
  engines/file_system.cpp
  engines/libpq.cpp
  engines/postgres.cpp
  engines/postgres_witness.cpp
  engines/sqlite.cpp
)
target_include_directories(hbsign_state SYSTEM PRIVATE ${LIBPQ_INCLUDE_DIR})
target_link_libraries(hbsign_state PUBLIC hbsign_sign PRIVATE SQLite::SQLite3 ${CMAKE_DL_LIBS})
