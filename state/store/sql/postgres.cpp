#include "state/store/sql/postgres.hpp"

namespace hbsign::state {
namespace {

// A dump changes the table's OID, or at least the transaction that wrote the row, and a copy of a
// database changes its OID.
std::string select_place(const std::string& table, const std::string& writer) {
  return "SELECT (SELECT oid FROM pg_database WHERE datname = current_database())::text AS base, "
         "'" +
         table + "'::regclass::oid::text AS relation, " + writer + "::text AS writer";
}

}  // namespace

Postgres::Postgres(const std::string& url, const std::string& role, const Hooks& hooks)
    : connection_{url, role, hooks}, role_{role}, hooks_{hooks} {
  connect(LibpqConnection::Seek::any);
}

void Postgres::connect(LibpqConnection::Seek seek) {
  connection_.open(seek);
  try {
    // The timeouts and keepalives free the locks of a runner that has vanished.
    connection_.execute(
        "SELECT set_config('lock_timeout', $1, false), "
        "set_config('idle_in_transaction_session_timeout', $1, false), "
        "set_config('tcp_keepalives_idle', '20', false), "
        "set_config('tcp_keepalives_interval', '5', false), "
        "set_config('tcp_keepalives_count', '4', false), "
        "set_config('client_min_messages', 'warning', false)",
        {std::to_string(patience.count()) + "s"});
    survey();
  } catch (const Error&) {
    connection_.close();
    throw;
  }
}

// None of this changes during a session, except that a standby may be promoted. Recovery and
// promotion change the timeline, which is read from the current WAL file's name because
// pg_control_checkpoint() lags behind.
void Postgres::survey() {
  standby_ = if_allowed("pg_is_in_recovery()") == "true";
  cluster_ = if_allowed("(SELECT system_identifier FROM pg_control_system())");
  timeline_ =
      standby_ ? std::nullopt : if_allowed("left(pg_walfile_name(pg_current_wal_lsn()), 8)");
}

// Hosted servers revoke some functions, and make others fail.
std::optional<std::string> Postgres::if_allowed(const std::string& expression) {
  try {
    return connection_.execute("SELECT " + expression + "::text AS value", {}).at(0).text("value");
  } catch (const Error&) {
    if (!connection_.is_open()) throw;
    return std::nullopt;
  }
}

std::vector<Row> Postgres::execute(const std::string& sql, const Cells& parameters) {
  if (sql == "COMMIT" || sql == "ROLLBACK") {
    in_transaction_ = false;
    return connection_.execute(sql, parameters);
  }
  if (in_transaction_) return connection_.execute(sql, parameters);

  if (connection_.is_open()) {
    try {
      return connection_.execute(sql, parameters);
    } catch (const Error&) {
      if (connection_.is_open() || connection_.timed_out()) throw;
    }
  }
  hooks_.log(Level::detail, "connecting again to the " + role_ + "'s PostgreSQL server");
  // During a failover, a signer waits for the new primary rather than settle for a standby.
  connect(has_written_ ? LibpqConnection::Seek::primary_again : LibpqConnection::Seek::any_again);
  return connection_.execute(sql, parameters);
}

void Postgres::begin(Access access) {
  const bool reads = access == Access::snapshot;
  if (!reads && standby_) require_durable_primary();  // It may have been promoted since.
  execute(reads ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                : "BEGIN ISOLATION LEVEL READ COMMITTED");
  in_transaction_ = true;
  if (reads) return;
  require_durable_primary();  // Each time, since settings can be reloaded during a long search.
  if (access != Access::create) return;
  // "HBSG", and a lock for each role: a store creates its witness while it holds its own.
  execute("SELECT pg_advisory_xact_lock(1212306247, $1::integer)",
          {std::uint64_t{role_ == "witness"}});
}

// Also makes commits synchronous, keeping the one setting that is stronger than "on".
void Postgres::require_durable_primary() {
  const Row row =
      execute(
          "SELECT current_setting('fsync') AS fsync, pg_is_in_recovery()::text AS standby, "
          "current_setting('transaction_read_only') AS read_only, "
          "set_config('synchronous_commit', CASE current_setting('synchronous_commit') "
          "WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)")
          .at(0);
  const std::string server = "the " + role_ + "'s PostgreSQL server ";
  if (row.text("standby") != "false") {
    connection_.close();  // The next try looks for the primary again.
    throw Error{Failure::retry, server + "is a read-only standby",
                "name the primary server, or try again once this one is promoted"};
  }
  if (row.text("fsync") != "on") {
    throw Error{Failure::unsafe,
                server + "runs with fsync off, so a power cut could make it issue an index again",
                "set fsync = on in its postgresql.conf"};
  }
  if (row.text("read_only") != "off") {
    throw Error{Failure::usage, server + "lets this user only read",
                "use a user and a database without default_transaction_read_only",
                Reason::store_setup};
  }
  if (standby_) survey();
  has_written_ = true;
}

void Postgres::lock_row(const std::string& table, std::uint64_t id) {
  execute("SELECT id FROM " + table + " WHERE id = $1 FOR UPDATE", {id});
}

// The lock of a transaction, since a pooler would hand on that of a session. Its class is "HBST".
std::shared_ptr<void> Postgres::try_turn(std::uint64_t id, std::chrono::milliseconds limit) {
  auto transaction = std::make_shared<Transaction>(*this, Access::write);
  const auto most = std::min<std::int64_t>((limit + patience).count(), INT32_MAX);
  const Row row = execute(
                      "SELECT pg_try_advisory_xact_lock(1212306260, $1::integer)::text AS taken, "
                      "set_config('idle_in_transaction_session_timeout', $2, true)",
                      {id % INT32_MAX, std::to_string(most)})
                      .at(0);
  return row.text("taken") == "true" ? transaction : nullptr;
}

std::uint64_t Postgres::format() {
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

void Postgres::set_format(std::uint64_t format) {
  // Even IF NOT EXISTS would need the right to create tables, which an upgrade does not.
  if (this->format() == 0) execute("CREATE TABLE " + format_table() + " (version BIGINT NOT NULL)");
  execute("DELETE FROM " + format_table());
  execute("INSERT INTO " + format_table() + " VALUES ($1)", {format});
}

std::string Postgres::placement(const std::string& table, std::uint64_t id) {
  const auto row = placed_text(table, "id", "id = $1", {id});
  return row ? row->second : "";
}

std::optional<std::pair<std::string, std::string>> Postgres::placed_text(
    const std::string& table, const std::string& column, const std::string& condition,
    const Cells& parameters) {
  // A grant of some columns leaves out the system's own.
  const std::string writer = may_read(table, "xmin") ? "xmin" : "'?'";
  const std::vector<Row> rows = execute(select_place(table, writer) + ", " + column +
                                            "::text AS cell FROM " + table + " WHERE " + condition,
                                        parameters);
  if (rows.empty()) return std::nullopt;
  return std::pair{rows[0].text("cell"), placement_of(rows)};
}

std::string Postgres::next_placement(const std::string& table) {
  return placement_of(execute(select_place(table, "pg_current_xact_id()::xid")));
}

std::string Postgres::placement_of(const std::vector<Row>& rows) const {
  return cluster_.value_or("?") + '/' + rows[0].text("base") + '/' + rows[0].text("relation") +
         '/' + timeline_.value_or("?") + '/' + rows[0].text("writer");
}

std::string Postgres::server() { return cluster_.value_or(""); }

bool Postgres::is_standby() { return standby_; }

bool Postgres::may_read(const std::string& table, const std::string& column) {
  const std::string name = table + '.' + column;
  if (readable_.contains(name)) return true;  // Were it revoked since, the read itself would fail.
  const Row answer =
      execute("SELECT has_column_privilege($1, $2, 'SELECT')::text AS allowed", {table, column})
          .at(0);
  return answer.text("allowed") == "true" && readable_.insert(name).second;
}

std::unique_ptr<Database> open_postgres(const std::string& url, const std::string& role,
                                        const Hooks& hooks) {
  return std::make_unique<Postgres>(url, role, hooks);
}

}  // namespace hbsign::state
