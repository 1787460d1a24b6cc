// The engine for fleets: a PostgreSQL server, version 13 or later.
#pragma once

#include <set>

#include "state/store/sql/libpq.hpp"

namespace hbsign::state {

// A lost connection is made again for the next statement, unless a transaction went with it.
// Then every statement fails until that has been given up.
class Postgres final : public Database {
 public:
  Postgres(const std::string& url, const std::string& role, const Hooks& hooks);

  using Database::execute;
  std::vector<Row> execute(const std::string& sql, const Cells& parameters) override;
  void begin(Access access) override;
  void lock_row(const std::string& table, std::uint64_t id) override;
  std::shared_ptr<void> try_turn(std::uint64_t id, std::chrono::milliseconds limit) override;
  std::uint64_t format() override;
  void set_format(std::uint64_t format) override;
  std::string placement(const std::string& table, std::uint64_t id) override;
  std::string next_placement(const std::string& table) override;
  std::string server() override;
  bool is_standby() override;
  bool may_read(const std::string& table, const std::string& column) override;

  // The server's files are its administrator's.
  void check_integrity() override {}
  bool purge() override { return false; }
  std::optional<std::string> remote_file_system() override { return std::nullopt; }
  bool is_world_readable() const override { return false; }
  bool owns_file(const struct stat&) const override { return false; }

  // A cell of the one row that `condition` selects, and that row's placement.
  std::optional<std::pair<std::string, std::string>> placed_text(const std::string& table,
                                                                 const std::string& column,
                                                                 const std::string& condition,
                                                                 const Cells& parameters);

  // Throws Error unless a commit here is durable.
  void require_durable_primary();

 private:
  void connect(LibpqConnection::Seek seek);
  void survey();
  std::optional<std::string> if_allowed(const std::string& expression);
  std::string placement_of(const std::vector<Row>& rows) const;
  std::string format_table() const { return "hbsign_" + role_ + "_format"; }

  LibpqConnection connection_;
  std::set<std::string> readable_;
  std::string role_;
  Hooks hooks_;
  bool in_transaction_ = false;

  // Of the server that this session is on.
  bool standby_ = false;
  std::optional<std::string> cluster_;
  std::optional<std::string> timeline_;
  bool has_written_ = false;
};

}  // namespace hbsign::state
