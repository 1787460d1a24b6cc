find_package(SQLite3 3.31 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # Older CMake has only the name that 4.4 deprecates.
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
# Only the header: the library is loaded when a PostgreSQL URL is named.
find_path(LIBPQ_INCLUDE_DIR libpq-fe.h PATH_SUFFIXES postgresql pgsql REQUIRED)

hbsign_library(hbsign_state
  PUBLISHES library.hpp keys/key_info.hpp keys/legacy_key.hpp log/journal.hpp log/log_entry.hpp
            signing/gate.hpp signing/request.hpp signing/search_files.hpp
  SOURCES
    keys/audit.cpp
    keys/bundle.cpp
    keys/channel.cpp
    keys/key_change.cpp
    keys/key_record.cpp
    keys/legacy_key.cpp
    keys/migration.cpp
    keys/new_key.cpp
    keys/recovery.cpp
    keys/seal.cpp
    keys/split.cpp
    keys/store_id.cpp
    keys/upkeep.cpp
    log/journal.cpp
    log/log.cpp
    log/replay.cpp
    signing/gate.cpp
    signing/key_store.cpp
    signing/order.cpp
    signing/quota.cpp
    signing/recent_log.cpp
    signing/reservation_record.cpp
    signing/search_files.cpp
    signing/session.cpp
    signing/trails.cpp
    signing/tree_cache.cpp
    signing/tuning.cpp
    sql/database.cpp
    sql/encoding.cpp
    sql/file_system.cpp
    sql/libpq.cpp
    sql/libpq_connect.cpp
    sql/postgres.cpp
    sql/schema.cpp
    sql/sqlite.cpp
    sql/sqlite_log.cpp
    sql/table.cpp
    sql/wait.cpp
    witness/directory_witness.cpp
    witness/placement.cpp
    witness/postgres_witness.cpp
    witness/standing.cpp
    witness/testimony.cpp
)
target_include_directories(hbsign_state SYSTEM PRIVATE ${LIBPQ_INCLUDE_DIR})
target_link_libraries(hbsign_state PUBLIC hbsign_formats hbsign_sign
                      PRIVATE nlohmann_json::nlohmann_json SQLite3::SQLite3 ${CMAKE_DL_LIBS})
