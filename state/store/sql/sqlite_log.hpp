// The care that SQLite's write-ahead log needs beyond what SQLite gives it.
#pragma once

#include <filesystem>

#include "state/store/sql/wait.hpp"

struct sqlite3;

namespace hbsign::state {

using SqliteHandle = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

// A log that nobody has open was left by a failure. If that was a failed sync, Linux shows a commit
// in it that it will never store; SQLite would build on that, and a power cut would then corrupt
// the store. Writing the log over itself makes all that it shows durable.
//
// `database` must have run no statement yet. Throws std::system_error, and returns false if the
// wait for another such call ends first.
bool secure_abandoned_log(sqlite3* database, const Wait& wait);

// Copies the log into the database, as far as readers allow, and returns whether that was all of
// it.
//
// In SQLite 3.7.0 to 3.51.2, a checkpoint that begins while another connection's commit restarts
// the log marks pages as copied that were not, and so corrupts the database
// (sqlite.org/wal.html#walresetbug). This one holds the writers' lock, and no other may run: not
// the automatic one, nor those of the modes FULL, RESTART and TRUNCATE, which go on without that
// lock if it is busy. The one in sqlite3_close() is safe, since it locks the whole file.
bool checkpoint_alone(sqlite3* database);

}  // namespace hbsign::state
