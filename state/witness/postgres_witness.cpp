// A witness as a table on a PostgreSQL server.
//
// The lock is an advisory one, held by the connection. Every write is a compare-and-swap as well,
// so a lock that was lost with a connection or in a pooler cannot let two stores through.
#include "core/support/sha256.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t witness_format = 1;

class RecordRow final : public WitnessLock {
 public:
  RecordRow(Database& database, const std::string& name, bool has_table)
      : database_{database},
        name_{name},
        lock_id_{read_big_endian(ByteView{sha256(bytes_of(name))}.first(8))},
        has_table_{has_table} {
    database_.execute("SELECT pg_advisory_lock($1)", {lock_id_});
  }

  ~RecordRow() override {
    try {
      database_.execute("SELECT pg_advisory_unlock($1)", {lock_id_});
    } catch (const std::exception&) {
      // The connection is gone, and the lock with it.
    }
  }

  std::optional<std::string> read() override {
    if (!has_table_) return std::nullopt;
    auto rows = database_.execute("SELECT record FROM hbsign_witness WHERE name = $1", {name_});
    seen_ = rows.empty() ? std::nullopt : std::optional{rows[0].text("record")};
    return seen_;
  }

  void write(const std::string& record) override {
    Transaction transaction{database_, Access::write};
    const auto swapped =
        seen_ ? database_.execute(
                    "UPDATE hbsign_witness SET record = $2 WHERE name = $1 AND record = $3 "
                    "RETURNING name",
                    {name_, record, *seen_})
              : database_.execute(
                    "INSERT INTO hbsign_witness VALUES ($1, $2) ON CONFLICT DO NOTHING "
                    "RETURNING name",
                    {name_, record});
    if (swapped.empty()) {
      throw Error{Failure::retry, "the witness changed while it was locked",
                  "connect to its server directly, not through a transaction pooler"};
    }
    transaction.commit();
    seen_ = record;
  }

 private:
  Database& database_;
  std::string name_;
  std::uint64_t lock_id_;
  bool has_table_;
  std::optional<std::string> seen_;
};

class PostgresWitness final : public Witness {
 public:
  PostgresWitness(const std::string& url, const Hooks& hooks)
      : database_{open_postgres(url, "witness", hooks)} {}

  std::unique_ptr<WitnessLock> lock(const std::string& name, IfMissing if_missing) override {
    has_table_ = has_table_ || find_table();
    if (!has_table_ && if_missing == IfMissing::create) create_table();
    return std::make_unique<RecordRow>(*database_, name, has_table_);
  }

  std::string description() const override { return "the PostgreSQL witness"; }
  std::string server() override { return database_->server(); }

 private:
  bool find_table() {
    const std::uint64_t format = database_->format();
    if (format > witness_format) {
      throw Error{Failure::unsafe, "the witness was written by a newer hbsign", "upgrade hbsign"};
    }
    return format != 0;
  }

  void create_table() {
    Transaction transaction{*database_, Access::create};
    if (!find_table()) {
      database_->execute(
          "CREATE TABLE hbsign_witness (name TEXT PRIMARY KEY, record TEXT NOT NULL)");
      database_->set_format(witness_format);
    }
    transaction.commit();
    has_table_ = true;
  }

  std::unique_ptr<Database> database_;
  bool has_table_ = false;
};

}  // namespace

std::unique_ptr<Witness> open_postgres_witness(const std::string& url, const Hooks& hooks) {
  return std::make_unique<PostgresWitness>(url, hooks);
}

}  // namespace hbsign::state
