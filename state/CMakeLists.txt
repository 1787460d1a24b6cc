find_package(SQLite3 3.31 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # Older CMake has only the name that 4.4 deprecates.
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
# Only the header: the library is loaded when a PostgreSQL URL is named.
find_path(LIBPQ_INCLUDE_DIR libpq-fe.h PATH_SUFFIXES postgresql pgsql REQUIRED)

hbsign_library(hbsign_state
  PUBLISHES
    library.hpp
    log/audit.hpp
    log/author.hpp
    log/journal.hpp
    log/log_entry.hpp
    protocol/gate.hpp
    protocol/issuance.hpp
    protocol/new_key.hpp
    protocol/recovery.hpp
    protocol/request.hpp
    protocol/search_files.hpp
    protocol/session.hpp
    protocol/split.hpp
    protocol/upkeep.hpp
    secret/custody.hpp
    secret/legacy_key.hpp
    secret/passphrase.hpp
    store/key.hpp
    store/key_info.hpp
    store/store.hpp
  SOURCES
    log/audit.cpp
    log/author.cpp
    log/journal.cpp
    log/log.cpp
    log/replay.cpp
    protocol/gate.cpp
    protocol/index_history.cpp
    protocol/issuance.cpp
    protocol/key_change.cpp
    protocol/new_key.cpp
    protocol/order.cpp
    protocol/purpose.cpp
    protocol/recent_log.cpp
    protocol/recovery.cpp
    protocol/reservations.cpp
    protocol/search_files.cpp
    protocol/session.cpp
    protocol/split.cpp
    protocol/tuning.cpp
    protocol/upkeep.cpp
    secret/bundle.cpp
    secret/cipher.cpp
    secret/custodian_slot.cpp
    secret/custody.cpp
    secret/legacy_key.cpp
    secret/mac_key.cpp
    secret/passphrase.cpp
    secret/seal.cpp
    secret/seed_key.cpp
    secret/shamir.cpp
    store/connection.cpp
    store/key.cpp
    store/key_record.cpp
    store/migration.cpp
    store/reservation_record.cpp
    store/schema.cpp
    store/sql/database.cpp
    store/sql/encoding.cpp
    store/sql/file_system.cpp
    store/sql/libpq.cpp
    store/sql/libpq_connect.cpp
    store/sql/postgres.cpp
    store/sql/sqlite.cpp
    store/sql/sqlite_log.cpp
    store/sql/table.cpp
    store/sql/wait.cpp
    store/store.cpp
    store/store_id.cpp
    store/tree_cache.cpp
    witness/directory_witness.cpp
    witness/head.cpp
    witness/placement.cpp
    witness/postgres_witness.cpp
    witness/standing.cpp
)
target_include_directories(hbsign_state SYSTEM PRIVATE ${LIBPQ_INCLUDE_DIR})
target_link_libraries(hbsign_state PUBLIC hbsign_formats hbsign_sign
                      PRIVATE SQLite3::SQLite3)
