// The default engine: one SQLite file, with a write-ahead log that is synced at every commit.
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <set>
#include <system_error>

#include "core/support/file.hpp"
#include "state/sql/database.hpp"
#include "state/sql/file_system.hpp"

namespace hbsign::state {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t application_id = 0x48425347;  // "HBSG".

// The canonical paths of this process's connections, which only its main thread opens and closes.
std::multiset<fs::path>& open_stores() {
  static std::multiset<fs::path> paths;
  return paths;
}

class Sqlite final : public Database {
 public:
  explicit Sqlite(const fs::path& path) : path_{path} {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
    handle_.reset(opened);
    check(result);
    sqlite3_busy_timeout(opened, lock_timeout_seconds * 1000);
    check(sqlite3_exec(opened,
                       "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;"
                       "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON",
                       nullptr, nullptr, nullptr));
    listing_ = open_stores().emplace(sqlite3_db_filename(opened, "main"));
  }
  Sqlite(const Sqlite&) = delete;
  ~Sqlite() override { open_stores().erase(listing_); }

  using Database::execute;
  std::vector<Row> execute(const std::string& sql, const Cells& parameters) override {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner{prepared, sqlite3_finalize};
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const std::string name = '$' + std::to_string(i + 1);
      check(bind(prepared, sqlite3_bind_parameter_index(prepared, name.c_str()), parameters[i]));
    }
    std::vector<Row> rows;
    while (check(sqlite3_step(prepared)) == SQLITE_ROW) rows.push_back(current_row(prepared));
    return rows;
  }

  void begin(Access access) override {
    if (access == Access::create) {
      make_name_durable();
      use_write_ahead_log();
    }
    execute(access == Access::snapshot ? "BEGIN" : "BEGIN IMMEDIATE");
  }

  void lock_row(const std::string&, std::uint64_t) override {}  // A writer has the whole file.

  std::uint64_t format() override {
    const Row row =
        execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS objects "
            "FROM pragma_application_id, pragma_user_version")
            .at(0);
    const std::uint64_t application = row.number("application_id");
    const std::uint64_t version = row.number("user_version");
    if (application == application_id && version != 0) return version;
    if (application == 0 && version == 0 && row.number("objects") == 0) return 0;
    throw not_a_store();
  }

  void set_format(std::uint64_t format) override {
    execute("PRAGMA application_id = " + std::to_string(application_id));
    execute("PRAGMA user_version = " + std::to_string(format));
  }

  // A copy of a file is like the original in every way. Only the witness tells them apart.
  std::string placement(const std::string&, std::uint64_t) override { return {}; }
  std::string next_placement(const std::string&) override { return {}; }
  std::string server() override { return {}; }

  void check_integrity() override {
    if (execute("PRAGMA integrity_check(1)").at(0).text("integrity_check") != "ok")
      throw damaged("the SQLite file");
  }

  // secure_delete has wiped the new pages. The old ones stay in the file until a checkpoint.
  bool purge() override {
    constexpr int kPatienceMs = 2000;  // Every signer waits for as long as this does.
    sqlite3_busy_timeout(handle_.get(), kPatienceMs);
    const int result = sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE,
                                                 nullptr, nullptr);
    sqlite3_busy_timeout(handle_.get(), lock_timeout_seconds * 1000);
    return result == SQLITE_OK;
  }

 private:
  static int bind(sqlite3_stmt* statement, int at, const Cell& cell) {
    if (const auto* number = std::get_if<std::uint64_t>(&cell)) {
      return sqlite3_bind_int64(statement, at, static_cast<sqlite3_int64>(*number));
    }
    if (const auto* text = std::get_if<std::string>(&cell)) {
      return sqlite3_bind_text64(statement, at, text->data(), text->size(), nullptr, SQLITE_UTF8);
    }
    const auto& bytes = std::get<Bytes>(cell);
    return bytes.empty() ? sqlite3_bind_zeroblob(statement, at, 0)
                         : sqlite3_bind_blob64(statement, at, bytes.data(), bytes.size(), nullptr);
  }

  static Row current_row(sqlite3_stmt* statement) {
    std::vector<std::string> columns;
    Cells cells;
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      columns.emplace_back(sqlite3_column_name(statement, i));
      const int type = sqlite3_column_type(statement, i);
      if (type == SQLITE_INTEGER) {
        cells.emplace_back(static_cast<std::uint64_t>(sqlite3_column_int64(statement, i)));
        continue;
      }
      const auto* data = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement, i));
      const ByteView value{data, static_cast<std::size_t>(sqlite3_column_bytes(statement, i))};
      if (type == SQLITE_TEXT) {
        cells.emplace_back(std::string{text_of(value)});
      } else {
        cells.emplace_back(to_bytes(value));
      }
    }
    return Row{std::move(columns), std::move(cells)};
  }

  void make_name_durable() const {
    try {
      sync_path_to(path_);
    } catch (const std::system_error& cause) {
      throw file_failure("the store " + in_quotes(path_), cause);
    }
  }

  // SQLite does not wait for a lock while it changes journal mode, so wait here.
  void use_write_ahead_log() {
    int result = SQLITE_BUSY;
    for (unsigned waited_ms = 0; waited_ms < lock_timeout_seconds * 1000; waited_ms += 10) {
      result = sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
      if (result != SQLITE_BUSY) break;
      sqlite3_sleep(10);
    }
    check(result);
  }

  Error not_a_store() const {
    return Error{Failure::unsafe, in_quotes(path_) + " is damaged, or is not an hbsign store",
                 Reason::wrong_store}
        .with_hint("the file was not changed");
  }

  int check(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
    // SQLite also takes a writable file for read-only if its header has an unknown version.
    if (result == SQLITE_READONLY && sqlite3_db_readonly(handle_.get(), "main") == 1 &&
        access(path_.c_str(), W_OK) == 0) {
      throw not_a_store();
    }
    const std::string cause = "the store " + in_quotes(path_) + ": " + sqlite3_errstr(result);
    switch (result) {
      case SQLITE_BUSY:
      case SQLITE_LOCKED:
      case SQLITE_PROTOCOL:
        throw Error{Failure::retry, cause, "another program is holding it; try again"};
      case SQLITE_IOERR:
      case SQLITE_FULL:
      case SQLITE_NOMEM:
      case SQLITE_CANTOPEN:
      case SQLITE_READONLY:
      case SQLITE_PERM:
        throw Error{Failure::retry, cause,
                    "check that its directory is writable and its disk has room, then try again"};
      case SQLITE_NOTADB:
        throw not_a_store();
      default:
        throw damaged("the SQLite file");
    }
  }

  fs::path path_;
  std::multiset<fs::path>::iterator listing_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

// A write-ahead log that nobody has open was left by a failure. If that was a failed sync, Linux
// shows a commit in it that it will never store; SQLite would build on that, and a power cut would
// then corrupt the store. Writing the log over itself makes all that it shows durable.
void secure_abandoned_log(const fs::path& store) {
  const fs::path log_path = fs::canonical(store) += "-wal";
  if (!fs::exists(log_path)) return;

  // Each connection holds a lock on the store's file for as long as it has the log open.
  const File file = File::open(store, O_RDWR);
  struct flock whole {};
  whole.l_type = F_WRLCK;
  if (fcntl(file.descriptor(), F_SETLK, &whole) != 0 || !fs::exists(log_path)) return;

  const File log = File::open(log_path, O_RDWR);
  Bytes piece(std::size_t{1} << 20);
  for (std::uint64_t at = 0;; at += piece.size()) {
    const std::size_t size = log.read_at(at, piece);
    if (size == 0) break;
    log.write_at(at, ByteView{piece}.first(size));
  }
  log.sync();
}

}  // namespace

bool is_open_store(const struct stat& file) {
  for (const fs::path& store : open_stores()) {
    for (const char* suffix : {"", "-wal", "-shm"}) {
      struct stat own {};
      if (stat((store.string() + suffix).c_str(), &own) != 0) continue;
      if (own.st_dev == file.st_dev && own.st_ino == file.st_ino) return true;
    }
  }
  return false;
}

std::unique_ptr<Database> open_sqlite(const std::string& path, IfMissing if_missing, const Hooks&) {
  fs::path file;
  try {
    file = fs::absolute(path);
    if (fs::is_directory(file) || !file.has_filename()) file /= "store.db";
    refuse_network_file_system(file);
    if (!fs::exists(file)) {
      if (if_missing == IfMissing::fail) return nullptr;
      make_private_directories(file.parent_path());
      File::open(file, O_RDWR | O_CREAT, 0600);  // SQLite gives its other files the same mode.
    }
    secure_abandoned_log(file);
  } catch (const std::system_error& cause) {
    throw file_failure("the store " + in_quotes(path), cause);
  }
  return std::make_unique<Sqlite>(file);
}

}  // namespace hbsign::state
