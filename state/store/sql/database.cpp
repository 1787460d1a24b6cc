#include "state/store/sql/database.hpp"

namespace hbsign::state {

Error damaged(const std::string& what) {
  return {
      Failure::unsafe, "the store is damaged: " + what + " fails its check",
      "move it aside with any -wal and -shm files, put back a copy and run \"hbsign key recover\"; "
      "or go on with a range that was split off"};
}

Transaction::Transaction(Database& database, Access access) : database_{database} {
  try {
    database_.begin(access);
  } catch (...) {
    roll_back();  // It may have got halfway, and the connection will be used again.
    throw;
  }
}

Transaction::~Transaction() {
  if (open_) roll_back();
}

void Transaction::roll_back() noexcept {
  try {
    database_.execute("ROLLBACK");
  } catch (const std::exception&) {
    // The engine has rolled back by itself, or will when the connection closes.
  }
}

void Transaction::commit() {
  database_.execute("COMMIT");
  open_ = false;
}

}  // namespace hbsign::state
