// The engine for fleets: a PostgreSQL server, version 13 or later.
#include "state/sql/database.hpp"
#include "state/sql/libpq.hpp"

namespace hbsign::state {
namespace {

// A dump changes the table's OID, or at least the transaction that wrote the row; a copy of a
// database changes its OID; recovery and promotion change the timeline. That is read from the
// current WAL file's name, because pg_control_checkpoint() lags behind a promotion.
std::string placement_sql(const std::string& table, const std::string& writer) {
  return "SELECT concat_ws('/', (SELECT system_identifier FROM pg_control_system()), "
         "(SELECT oid FROM pg_database WHERE datname = current_database()), '" +
         table + "'::regclass::oid, left(pg_walfile_name(pg_current_wal_lsn()), 8), " + writer +
         ") AS placement";
}

class Postgres final : public Database {
 public:
  Postgres(const std::string& url, const std::string& role) : connection_{url, role}, role_{role} {
    // The timeouts and keepalives free the locks of a runner that has vanished.
    execute(
        "SELECT set_config('lock_timeout', $1, false), "
        "set_config('idle_in_transaction_session_timeout', $1, false), "
        "set_config('tcp_keepalives_idle', '20', false), "
        "set_config('tcp_keepalives_interval', '5', false), "
        "set_config('tcp_keepalives_count', '4', false)",
        {std::to_string(lock_timeout_seconds) + "s"});
    require_durable_primary();
  }

  using Database::execute;
  std::vector<Row> execute(const std::string& sql, const Cells& parameters) override {
    return connection_.execute(sql, parameters);
  }

  void begin(Access access) override {
    if (access == Access::snapshot) {
      execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      return;
    }
    execute("BEGIN ISOLATION LEVEL READ COMMITTED");
    require_durable_primary();  // Again, since settings can be reloaded during a long search.
    if (access != Access::create) return;
    // "HBSG", and a lock for each role: a store creates its witness while it holds its own.
    execute("SELECT pg_advisory_xact_lock(1212306247, $1::integer)",
            {std::uint64_t{role_ == "witness"}});
  }

  void lock_row(const std::string& table, std::uint64_t id) override {
    execute("SELECT id FROM " + table + " WHERE id = $1 FOR UPDATE", {id});
  }

  std::uint64_t format() override {
    const auto tables = execute(
        "SELECT tablename::text FROM pg_tables "
        "WHERE tablename = $1 AND schemaname = ANY (current_schemas(false))",
        {format_table()});
    if (tables.empty()) return 0;
    std::vector<Row> rows = execute("SELECT version FROM " + format_table());
    const std::uint64_t version = rows.size() == 1 ? rows[0].number("version") : 0;
    if (version == 0) throw damaged("the " + role_ + "'s format number");
    return version;
  }

  void set_format(std::uint64_t format) override {
    execute("CREATE TABLE IF NOT EXISTS " + format_table() + " (version BIGINT NOT NULL)");
    execute("DELETE FROM " + format_table());
    execute("INSERT INTO " + format_table() + " VALUES ($1)", {format});
  }

  std::string placement(const std::string& table, std::uint64_t id) override {
    const std::string sql = placement_sql(table, "xmin") + " FROM " + table + " WHERE id = $1";
    return execute(sql, {id}).at(0).text("placement");
  }

  std::string next_placement(const std::string& table) override {
    return execute(placement_sql(table, "pg_current_xact_id()::xid")).at(0).text("placement");
  }

  void check_integrity() override {}  // The server's files are its administrator's.

  bool purge() override { return false; }

  std::string server() override {
    return execute("SELECT system_identifier::text FROM pg_control_system()")
        .at(0)
        .text("system_identifier");
  }

 private:
  std::string format_table() const { return "hbsign_" + role_ + "_format"; }

  // Also makes commits synchronous, keeping the one setting that is stronger than "on".
  void require_durable_primary() {
    Row row = execute(
                  "SELECT current_setting('fsync') AS fsync, pg_is_in_recovery()::text AS standby, "
                  "set_config('synchronous_commit', CASE current_setting('synchronous_commit') "
                  "WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)")
                  .at(0);
    if (row.text("fsync") != "on") {
      throw Error{Failure::unsafe,
                  "the " + role_ + "'s PostgreSQL server runs with fsync off, so a power cut " +
                      "could make it issue an index again",
                  "set fsync = on in its postgresql.conf"};
    }
    if (row.text("standby") != "false") {
      throw Error{Failure::retry, "the " + role_ + "'s PostgreSQL server is a read-only standby",
                  "name the primary server"};
    }
  }

  Connection connection_;
  std::string role_;
};

}  // namespace

std::unique_ptr<Database> open_postgres(const std::string& url, const std::string& role,
                                        const Hooks&) {
  return std::make_unique<Postgres>(url, role);
}

}  // namespace hbsign::state
