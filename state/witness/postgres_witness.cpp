// A witness as a table on a PostgreSQL server. A record's line is the row NAME, and each addition
// to its log a row log/NAME/OFFSET, in hexadecimal. An append is one transaction with a
// compare-and-swap.
#include "state/store/sql/postgres.hpp"
#include "state/witness/placement.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t witness_format = 1;

class PostgresWitness final : public Witness {
 public:
  PostgresWitness(const std::string& url, const Hooks& hooks) : database_{url, "witness", hooks} {}

  std::optional<Record> read(const std::string& name) override {
    if (!has_table()) return std::nullopt;
    const auto row = database_.placed_text("hbsign_witness", "record", "name = $1", {name});
    return row ? std::optional{Record{row->first, row->second}} : std::nullopt;
  }

  void read_log(const std::string& name, std::uint64_t from, std::uint64_t to,
                const Sink& sink) override {
    while (from < to) {
      const std::vector<Row> rows = database_.execute(
          "SELECT record FROM hbsign_witness WHERE name = $1", {log_row(name, from)});
      const Bytes piece =
          rows.empty() ? Bytes{} : from_hex(rows[0].text("record")).value_or(Bytes{});
      if (piece.empty()) return;
      sink(piece);
      from += piece.size();
    }
  }

  std::vector<std::string> list(const std::string& prefix) override {
    std::vector<std::string> names;
    if (!has_table()) return names;
    for (const Row& row : database_.execute("SELECT name FROM hbsign_witness WHERE "
                                            "starts_with(name, $1) AND name NOT LIKE 'log/%'",
                                            {prefix})) {
      names.push_back(row.text("name"));
    }
    return names;
  }

  bool append(const std::string& name, const std::optional<Record>& before,
              const Addition& addition) override {
    if (!has_table()) create_table();
    Transaction transaction{database_, Access::write};
    if (before) {
      const std::optional<Record> now = read(name);
      if (!now || shift_between(before->placement, now->placement) != Shift::none) return false;
    }
    const std::string line = addition.line(database_.next_placement("hbsign_witness"));
    const std::vector<Row> swapped =
        before ? database_.execute(
                     "UPDATE hbsign_witness SET record = $2 WHERE name = $1 AND record = $3 "
                     "RETURNING name",
                     {name, line, before->line})
               : database_.execute(
                     "INSERT INTO hbsign_witness VALUES ($1, $2) ON CONFLICT DO NOTHING "
                     "RETURNING name",
                     {name, line});
    if (swapped.empty()) return false;
    if (!addition.log.empty()) {
      database_.execute(
          "INSERT INTO hbsign_witness VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET record = $2",
          {log_row(name, addition.offset), to_hex(addition.log)});
    }
    transaction.commit();
    return true;
  }

  void check_writable(const std::string&) override {
    database_.require_durable_primary();
    // Changes nothing, and fails without the right to.
    if (has_table()) database_.execute("UPDATE hbsign_witness SET record = record WHERE false");
  }

  void check_fit_for_new_key() override {}

  WitnessFacts facts() override {
    return {WitnessFacts::postgres, "the PostgreSQL witness", database_.server(),
            database_.is_standby()};
  }

 private:
  static std::string log_row(const std::string& name, std::uint64_t offset) {
    return "log/" + name + "/" + std::to_string(offset);
  }

  bool has_table() {
    if (has_table_) return true;
    const std::uint64_t format = database_.format();
    if (format > witness_format) {
      throw Error{Failure::unsafe, "the witness was written by a newer hbsign", "upgrade hbsign"};
    }
    return has_table_ = format != 0;
  }

  void create_table() {
    Transaction transaction{database_, Access::create};
    if (!has_table()) {
      database_.execute(
          "CREATE TABLE hbsign_witness (name TEXT PRIMARY KEY, record TEXT NOT NULL)");
      database_.set_format(witness_format);
    }
    transaction.commit();
  }

  Postgres database_;
  bool has_table_ = false;
};

}  // namespace

std::unique_ptr<Witness> open_postgres_witness(const std::string& url, const Hooks& hooks) {
  return std::make_unique<PostgresWitness>(url, hooks);
}

}  // namespace hbsign::state
