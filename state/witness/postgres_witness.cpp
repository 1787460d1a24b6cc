// A witness as a table on a PostgreSQL server.
//
// The lock is an advisory one, held by the connection, which is not made again while the lock is
// believed to be held. Every write is a compare-and-swap as well, so even a lock that was lost in a
// pooler cannot let two stores through.
#include "core/support/sha256.hpp"
#include "state/store/sql/postgres.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t witness_format = 1;

class RecordRow final : public WitnessLock {
 public:
  RecordRow(Postgres& database, const std::string& name, bool has_table)
      : database_{database},
        name_{name},
        lock_id_{read_big_endian(ByteView{sha256(bytes_of(name))}.first(8))},
        has_table_{has_table} {
    database_.lock_session(lock_id_);
  }
  RecordRow(const RecordRow&) = delete;
  ~RecordRow() override { database_.unlock_session(lock_id_); }

  std::optional<std::string> read() override {
    if (!has_table_) return std::nullopt;
    auto rows = database_.execute("SELECT record FROM hbsign_witness WHERE name = $1", {name_});
    seen_ = rows.empty() ? std::nullopt : std::optional{rows[0].text("record")};
    return seen_;
  }

  std::string placement() override {
    return seen_ ? database_.placement_where("hbsign_witness", "name = $1", {name_}) : "";
  }

  void require_writable(bool) override {
    database_.require_durable_primary();
    // Changes nothing, and fails without the right to.
    if (has_table_) database_.execute("UPDATE hbsign_witness SET record = record WHERE false");
  }

  void write(const std::string& record) override {
    Transaction transaction{database_, Access::write};
    compare_and_swap(record, transaction);
  }

  void write_placed(const PlacedRecord& record) override {
    Transaction transaction{database_, Access::write};
    compare_and_swap(record(database_.next_placement("hbsign_witness")), transaction);
  }

 private:
  void compare_and_swap(const std::string& record, Transaction& transaction) {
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

  Postgres& database_;
  std::string name_;
  std::uint64_t lock_id_;
  bool has_table_;
  std::optional<std::string> seen_;
};

class PostgresWitness final : public Witness {
 public:
  PostgresWitness(const std::string& url, const Hooks& hooks) : database_{url, "witness", hooks} {}

  std::unique_ptr<WitnessLock> lock(const std::string& name, IfMissing if_missing) override {
    has_table_ = has_table_ || find_table();
    if (!has_table_ && if_missing == IfMissing::create) create_table();
    return std::make_unique<RecordRow>(database_, name, has_table_);
  }

  bool has_other(const std::string& prefix, const std::string& name) override {
    const char* const others =
        "SELECT name FROM hbsign_witness WHERE starts_with(name, $1) AND name <> $2 LIMIT 1";
    return (has_table_ || find_table()) && !database_.execute(others, {prefix, name}).empty();
  }

  std::string description() const override { return "the PostgreSQL witness"; }
  std::string server() override { return database_.server(); }
  std::optional<std::string> unsafe_file_system() override { return std::nullopt; }
  bool is_standby() override { return database_.is_standby(); }
  bool always_placed() const override { return true; }

 private:
  bool find_table() {
    const std::uint64_t format = database_.format();
    if (format > witness_format) {
      throw Error{Failure::unsafe, "the witness was written by a newer hbsign", "upgrade hbsign"};
    }
    return format != 0;
  }

  void create_table() {
    Transaction transaction{database_, Access::create};
    if (!find_table()) {
      database_.execute(
          "CREATE TABLE hbsign_witness (name TEXT PRIMARY KEY, record TEXT NOT NULL)");
      database_.set_format(witness_format);
    }
    transaction.commit();
    has_table_ = true;
  }

  Postgres database_;
  bool has_table_ = false;
};

}  // namespace

std::unique_ptr<Witness> open_postgres_witness(const std::string& url, const Hooks& hooks) {
  return std::make_unique<PostgresWitness>(url, hooks);
}

}  // namespace hbsign::state
