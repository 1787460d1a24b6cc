// A statement that SQLite has compiled once, to be run many times.
#pragma once

#include "state/store/sql/database.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace hbsign::state {

// Each call returns SQLite's result code. Destroy it before its connection is closed.
class SqliteStatement {
 public:
  int prepare(sqlite3* database, const std::string& sql);
  bool is_prepared() const { return handle_ != nullptr; }

  // Afterwards it holds no lock and none of `parameters`, whatever the result.
  int run(const Cells& parameters, std::vector<Row>& rows);

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
  std::vector<int> places_;  // SQLite's numbers for $1, $2, ...
  Row::Columns columns_;
};

}  // namespace hbsign::state
