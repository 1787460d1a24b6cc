#include "state/store/sql/sqlite_log.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>

#include "core/support/file.hpp"

namespace hbsign::state {
namespace {

// Locks the database's file if no other connection, of any process, has its log open. It goes
// through SQLite's own descriptor: closing one of ours would drop the locks of the whole process.
class SoleUse {
 public:
  explicit SoleUse(sqlite3* database) {
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file_);
    held_ = file_->pMethods->xLock(file_, SQLITE_LOCK_SHARED) == SQLITE_OK &&
            file_->pMethods->xLock(file_, SQLITE_LOCK_EXCLUSIVE) == SQLITE_OK;
  }
  SoleUse(const SoleUse&) = delete;
  ~SoleUse() { file_->pMethods->xUnlock(file_, SQLITE_LOCK_NONE); }

  bool held() const { return held_; }

 private:
  sqlite3_file* file_ = nullptr;
  bool held_;
};

}  // namespace

bool secure_abandoned_log(sqlite3* database, const Wait& wait) {
  const std::string path = sqlite3_db_filename(database, "main") + std::string{"-wal"};
  const File log{open(path.c_str(), O_RDWR | O_CLOEXEC)};
  if (log.descriptor() < 0 && errno == ENOENT) return true;
  check_system_call(log.descriptor());

  // Two that tried SoleUse at once would each take the other for a user of the log.
  while (flock(log.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) check_system_call(-1);
    if (!wait.pause(std::chrono::milliseconds{1})) return false;
  }
  const SoleUse sole_use{database};
  if (!sole_use.held()) return true;

  Bytes piece(std::size_t{1} << 20);
  for (std::uint64_t at = 0;; at += piece.size()) {
    const std::size_t size = log.read_at(at, piece);
    if (size == 0) break;
    log.write_at(at, ByteView{piece}.first(size));
  }
  log.sync();
  return true;
}

bool checkpoint_alone(sqlite3* database) {
  // A connection cannot checkpoint within a transaction, so a second one holds the lock.
  constexpr int lock_patience_ms = 100;  // If it is busy for longer, a later commit tries again.
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(sqlite3_db_filename(database, "main"), &opened,
                                     SQLITE_OPEN_READWRITE, nullptr);
  const SqliteHandle guard{opened, sqlite3_close};
  if (result != SQLITE_OK) return false;
  sqlite3_busy_timeout(opened, lock_patience_ms);
  if (sqlite3_exec(opened, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) != SQLITE_OK) return false;

  int logged = 0;
  int copied = 0;
  return sqlite3_wal_checkpoint_v2(database, "main", SQLITE_CHECKPOINT_PASSIVE, &logged, &copied) ==
             SQLITE_OK &&
         copied == logged;
}

}  // namespace hbsign::state
