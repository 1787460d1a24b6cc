// The little that the store's rules ask of an SQL engine. The rules themselves know no engine.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>
#include <variant>

#include "core/support/bytes.hpp"
#include "core/support/hooks.hpp"

namespace hbsign::state {

// BIGINT, TEXT and BYTEA. Users' text may be any bytes, so it is always BYTEA.
using Cell = std::variant<std::uint64_t, std::string, Bytes>;
using Cells = std::vector<Cell>;

// The error for anything stored that fails a check; `what` is like "a reservation".
Error damaged(const std::string& what);

// A result row, read by column name. A missing cell, or one of another type, counts as damage.
class Row {
 public:
  Row(std::vector<std::string> columns, Cells cells)
      : columns_{std::move(columns)}, cells_{std::move(cells)} {}

  std::uint64_t number(std::string_view column) const { return get<std::uint64_t>(column); }
  std::string text(std::string_view column) const { return get<std::string>(column); }
  Bytes bytes(std::string_view column) const { return get<Bytes>(column); }
  std::string user_text(std::string_view column) const {
    return std::string{text_of(bytes(column))};
  }

  const Cells& cells() const { return cells_; }

 private:
  template <typename T>
  const T& get(std::string_view column) const {
    for (std::size_t at = 0; at < columns_.size() && at < cells_.size(); ++at) {
      const T* const value = std::get_if<T>(&cells_[at]);
      if (columns_[at] == column && value != nullptr) return *value;
    }
    throw damaged("a row");
  }

  std::vector<std::string> columns_;
  Cells cells_;
};

inline Cell user_text(std::string_view text) { return to_bytes(bytes_of(text)); }

enum class Access {
  snapshot,  // Reads one consistent state, and blocks nobody.
  write,     // Excludes other writers of each row passed to lock_row().
  create     // Excludes every other transaction of this kind.
};

// Failures throw Error. A commit that returns is durable.
class Database {
 public:
  virtual ~Database() = default;

  // `sql` is a constant of ours, and $1, $2, ... stand for `parameters`.
  virtual std::vector<Row> execute(const std::string& sql, const Cells& parameters) = 0;
  std::vector<Row> execute(const std::string& sql) { return execute(sql, {}); }

  virtual void begin(Access access) = 0;
  virtual void lock_row(const std::string& table, std::uint64_t id) = 0;

  // The store format, or 0 for an empty database.
  virtual std::uint64_t format() = 0;
  virtual void set_format(std::uint64_t format) = 0;

  // Where a row lives, in terms that change when the engine restores or copies it; and what that
  // will be for a row that this transaction writes. Empty if the engine cannot tell.
  virtual std::string placement(const std::string& table, std::uint64_t id) = 0;
  virtual std::string next_placement(const std::string& table) = 0;

  // The engine's own check of its files. Throws Error.
  virtual void check_integrity() = 0;

  // Tries to rid the engine's files of what has been overwritten. Returns whether that is gone.
  virtual bool purge() = 0;

  // Names a PostgreSQL cluster, and is empty for SQLite.
  virtual std::string server() = 0;
};

// Rolls back unless committed.
class Transaction {
 public:
  Transaction(Database& database, Access access);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool open_ = true;
};

enum class IfMissing { fail, create };

// Null if the file is missing and is not to be created.
std::unique_ptr<Database> open_sqlite(const std::string& path, IfMissing if_missing,
                                      const Hooks& hooks);

// Whether the file with this status is part of an SQLite store that this process has open. Such a
// file must not be opened again: closing any descriptor of it would drop all of SQLite's locks.
bool is_open_store(const struct stat& file);

// `role` is "store" or "witness", for messages; they never show `url`.
std::unique_ptr<Database> open_postgres(const std::string& url, const std::string& role,
                                        const Hooks& hooks);

// How long anything waits for a lock before it gives up with Failure::retry.
inline constexpr unsigned lock_timeout_seconds = 60;

}  // namespace hbsign::state
