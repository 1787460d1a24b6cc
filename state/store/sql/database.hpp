// The little that the store's rules ask of an SQL engine. The rules themselves know no engine.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "core/support/bytes.hpp"
#include "core/support/hooks.hpp"

namespace hbsign::state {

// BIGINT, TEXT and BYTEA. Users' text may be any bytes, so it is always BYTEA.
using Cell = std::variant<std::uint64_t, std::string, Bytes>;
using Cells = std::vector<Cell>;

// Cells{...} would copy each value twice, by way of an initializer list.
template <typename... Values>
Cells make_cells(Values&&... values) {
  Cells cells;
  cells.reserve(sizeof...(values) + 2);  // A table adds a key's id and a checksum.
  (cells.emplace_back(std::forward<Values>(values)), ...);
  return cells;
}

// The error for anything stored that fails a check; `what` is like "a reservation".
Error damaged(const std::string& what);

// A result row, read by column name. A missing cell, or one of another type, counts as damage.
class Row {
 public:
  using Columns = std::shared_ptr<const std::vector<std::string>>;  // Names, which rows share.

  Row(Columns columns, Cells cells) : columns_{std::move(columns)}, cells_{std::move(cells)} {}
  Row(std::vector<std::string> names, Cells cells)
      : Row{std::make_shared<std::vector<std::string>>(std::move(names)), std::move(cells)} {}

  std::uint64_t number(std::string_view column) const { return get<std::uint64_t>(column); }
  std::string text(std::string_view column) const { return get<std::string>(column); }
  Bytes bytes(std::string_view column) const { return get<Bytes>(column); }
  std::string user_text(std::string_view column) const {
    return std::string{text_of(get<Bytes>(column))};
  }

  const Cells& cells() const { return cells_; }

 private:
  template <typename T>
  const T& get(std::string_view column) const {
    for (std::size_t at = 0; at < columns_->size() && at < cells_.size(); ++at) {
      const T* const value = std::get_if<T>(&cells_[at]);
      if (value != nullptr && (*columns_)[at] == column) return *value;
    }
    throw damaged("a row");
  }

  Columns columns_;
  Cells cells_;
};

inline Cell user_text(std::string_view text) { return to_bytes(bytes_of(text)); }

enum class Access {
  snapshot,  // Reads one consistent state, and blocks nobody.
  write,     // Excludes other writers of each row passed to lock_row().
  create     // Excludes every other transaction of this kind.
};

// One connection, for one thread at a time. Failures throw Error. A commit that returns is durable.
// Reading needs neither the right to write nor a primary server.
class Database {
 public:
  virtual ~Database() = default;

  // `sql` is a constant of ours, and $1, $2, ... stand for `parameters`. Outside a
  // transaction it must only read, since it is sent again if the connection was lost.
  virtual std::vector<Row> execute(const std::string& sql, const Cells& parameters) = 0;
  std::vector<Row> execute(const std::string& sql) { return execute(sql, {}); }

  virtual void begin(Access access) = 0;
  virtual void lock_row(const std::string& table, std::uint64_t id) = 0;

  // A lock for each `id` that nothing else in the store waits for, or null if another has it. While
  // it is held, this connection is of no other use. A server may end it after `limit`.
  virtual std::shared_ptr<void> try_turn(std::uint64_t id, std::chrono::milliseconds limit) = 0;

  // The store format, or 0 for an empty database.
  virtual std::uint64_t format() = 0;
  virtual void set_format(std::uint64_t format) = 0;

  // Where a row lives, in terms that change when the engine restores or copies it; and what that
  // will be for a row that this transaction writes. Empty if the engine cannot tell. On
  // PostgreSQL it is "cluster/database/table/timeline/writer", with "?" for a part that is unknown.
  virtual std::string placement(const std::string& table, std::uint64_t id) = 0;
  virtual std::string next_placement(const std::string& table) = 0;

  // The engine's own check of its files. Throws Error.
  virtual void check_integrity() = 0;

  // Rids the engine's files of what has been overwritten, or throws Error. Returns false if the
  // engine has no way to.
  virtual bool purge() = 0;

  // Names a PostgreSQL cluster. Empty for SQLite, and if the server will not say.
  virtual std::string server() = 0;

  virtual bool is_standby() = 0;
  virtual bool may_read(const std::string& table, const std::string& column) = 0;

  // The name of its file system, such as "9p", if the locks and syncs there cannot be trusted.
  virtual std::optional<std::string> remote_file_system() = 0;

  // Whether every user of this machine may read its file.
  virtual bool is_world_readable() const = 0;

  // Whether the file with this status is part of the database. The process must not open such a
  // file itself: closing any descriptor of it would drop all of SQLite's locks.
  virtual bool owns_file(const struct stat& file) const = 0;
};

// Rolls back unless committed.
class Transaction {
 public:
  Transaction(Database& database, Access access);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  void roll_back() noexcept;

  Database& database_;
  bool open_ = true;
};

enum class IfMissing { fail, create };

// Null if the file is missing and is not to be created.
std::unique_ptr<Database> open_sqlite(const std::string& path, IfMissing if_missing,
                                      const Hooks& hooks);

// `role` is "store" or "witness", for messages; they never show `url`.
std::unique_ptr<Database> open_postgres(const std::string& url, const std::string& role,
                                        const Hooks& hooks);

}  // namespace hbsign::state
