// The default engine: one SQLite file, with a write-ahead log that is synced at every commit.
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <unordered_map>

#include "state/store/sql/database.hpp"
#include "state/store/sql/file_system.hpp"
#include "state/store/sql/sqlite_log.hpp"
#include "state/store/sql/sqlite_statement.hpp"

namespace hbsign::state {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t application_id = 0x48425347;  // "HBSG".
constexpr int checkpoint_pages = 1000;                // SQLite's own default.
constexpr std::array<const char*, 3> sqlite_suffixes{"", "-wal", "-shm"};

// With this URI SQLite reads the file alone: it takes no lock, and makes no file beside it.
std::string immutable_uri(const fs::path& path) {
  std::string uri = "file:";
  for (const std::uint8_t byte : bytes_of(path.native())) uri += '%' + to_hex(ByteView{&byte, 1});
  return uri + "?immutable=1";
}

class Sqlite final : public Database {
 public:
  // `path` is canonical. Throws std::system_error too.
  Sqlite(fs::path path, Hooks hooks) : path_{std::move(path)}, hooks_{std::move(hooks)} {
    connect();
  }
  Sqlite(const Sqlite&) = delete;

  using Database::execute;
  std::vector<Row> execute(const std::string& sql, const Cells& parameters) override {
    if (unlocked_since_ && !in_transaction() && (rewritten() || has_log())) {
      guarded([&] { connect(); });
    }
    log_pages_ = 0;
    std::vector<Row> rows = run(sql, parameters);
    if (rewritten()) check(SQLITE_BUSY);
    if (log_pages_ >= checkpoint_pages)
      checkpoint_alone(handle_.get());  // The commit stands anyway.
    return rows;
  }

  void begin(Access access) override {
    if (access != Access::snapshot && unlocked_since_) check(SQLITE_READONLY);
    if (access == Access::create) {
      guarded([&] { sync_path_to(path_); });
      use_write_ahead_log();
    }
    execute(access == Access::snapshot ? "BEGIN" : "BEGIN IMMEDIATE");
    if (access == Access::snapshot || log_has_durable_name_) return;
    guarded([&] { sync_directory(path_.parent_path()); });  // SQLite does, but ignores a failure.
    log_has_durable_name_ = true;
  }

  void lock_row(const std::string&, std::uint64_t) override {}  // A writer has the whole file.

  std::shared_ptr<void> try_turn(std::uint64_t id, std::chrono::milliseconds) override {
    return guarded([&] { return try_lock_beside(path_, "-turn-" + std::to_string(id)); });
  }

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

  bool is_standby() override { return false; }
  bool may_read(const std::string&, const std::string&) override { return true; }

  std::optional<std::string> remote_file_system() override {
    return guarded([&] { return state::remote_file_system(path_); });
  }

  bool is_world_readable() const override { return state::is_world_readable(path_); }

  bool owns_file(const struct stat& file) const override {
    return std::ranges::any_of(sqlite_suffixes, [&](const char* suffix) {
      return is_same_file(file, path_.native() + suffix);
    });
  }

  void check_integrity() override {
    if (execute("PRAGMA integrity_check(1)").at(0).text("integrity_check") != "ok") {
      throw damaged("the SQLite file");
    }
  }

  // secure_delete has wiped the new pages. A checkpoint puts them in place of the old ones, and the
  // next commit restarts the log and cuts it to that commit's one page, unless a reader is in it.
  bool purge() override {
    bool purged = false;
    try {
      run("PRAGMA journal_size_limit = 0", {});
      const Wait wait{hooks_, std::chrono::seconds{2}};
      do {
        if (!checkpoint_alone(handle_.get())) continue;
        Transaction transaction{*this, Access::write};
        run("PRAGMA user_version = " + std::to_string(format()), {});
        transaction.commit();
        purged = log_pages_ == 1;
      } while (!purged && wait.pause(std::chrono::milliseconds{20}));
      run("PRAGMA journal_size_limit = -1", {});
    } catch (const Error&) {
      // The error below says what matters: the change that was to be purged stands.
    }
    if (purged) return true;
    throw Error{Failure::retry,
                "the change is made, but the store's files still hold what it replaced",
                "close the other programs that read the store, and make the change again"};
  }

 private:
  void connect() {
    // Even to read, SQLite would make a log. It may be unable to, and one that was not writable
    // would stop the store's owner. With no log, the file alone is the whole store.
    unlocked_since_.reset();
    const bool read_only = write_protected();
    if (const auto time = fs::last_write_time(path_); read_only && !has_log())
      unlocked_since_ = time;

    // Its count of memory in use costs a lock for each allocation, which all threads would share.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const std::string name = unlocked_since_ ? immutable_uri(path_) : path_.native();
    const int mode =
        unlocked_since_ ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : SQLITE_OPEN_READWRITE;
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(name.c_str(), &opened, mode | SQLITE_OPEN_NOMUTEX, nullptr);
    statements_.clear();
    handle_.reset(opened);
    check(result);
    if (!read_only && !secure_abandoned_log(opened, Wait{hooks_})) check(SQLITE_BUSY);
    sqlite3_busy_handler(opened, on_busy, this);
    sqlite3_wal_hook(opened, on_commit, this);  // In place of the automatic checkpoint.
    check(sqlite3_exec(opened,
                       "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;"
                       "PRAGMA temp_store = MEMORY;"  // For the journal of a savepoint.
                       "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON",
                       nullptr, nullptr, nullptr));
  }

  static int on_busy(void* context, int tries) {
    auto& self = *static_cast<Sqlite*>(context);
    if (tries == 0 || !self.busy_) self.busy_.emplace(self.hooks_);
    return self.busy_->pause(std::chrono::milliseconds{std::min(tries + 1, 10)}) ? 1 : 0;
  }

  static int on_commit(void* context, sqlite3*, const char*, int log_pages) {
    auto& self = *static_cast<Sqlite*>(context);
    self.log_pages_ = log_pages;
    return SQLITE_OK;
  }

  // The texts are constants, so there are few. SQLite compiles one again if the schema has changed.
  std::vector<Row> run(const std::string& sql, const Cells& parameters) {
    SqliteStatement& statement = statements_[sql];
    if (!statement.is_prepared()) check(statement.prepare(handle_.get(), sql));
    std::vector<Row> rows;
    check(statement.run(parameters, rows));
    return rows;
  }

  bool in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

  bool has_log() const {
    std::error_code ignored;
    return fs::exists(path_.native() + "-wal", ignored);
  }

  bool write_protected() const {
    return (is_write_protected(path_.parent_path()) && !has_log()) ||
           std::ranges::any_of(sqlite_suffixes, [&](const char* suffix) {
             return is_write_protected(path_.native() + suffix);
           });
  }

  // Whether a file that is read without locks has been written since it was opened.
  bool rewritten() const {
    std::error_code ignored;
    return unlocked_since_ && *unlocked_since_ != fs::last_write_time(path_, ignored);
  }

  // SQLite does not wait for a lock while it changes journal mode, so wait here.
  void use_write_ahead_log() {
    const Wait wait{hooks_};
    int result = SQLITE_OK;
    do {
      result = sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    } while (result == SQLITE_BUSY && wait.pause(std::chrono::milliseconds{10}));
    check(result);
  }

  template <typename Call>
  auto guarded(const Call& call) const -> decltype(call()) {
    return explaining_failures("the store " + in_quotes(path_), call);
  }

  Error not_a_store() const {
    return Error{Failure::unsafe, in_quotes(path_) + " is damaged, or is not an hbsign store",
                 "check --store and HBSIGN_STORE; the file was not changed", Reason::store_setup};
  }

  int check(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
    const std::string store = "the store " + in_quotes(path_);
    if (rewritten()) {
      throw Error{Failure::retry, store + " changed while it was read", "try again"};
    }
    const std::string cause = store + ": " + sqlite3_errstr(result);
    switch (result) {
      case SQLITE_BUSY:
      case SQLITE_LOCKED:
      case SQLITE_PROTOCOL:
        hooks_.stop_if_cancelled();
        throw Error{Failure::retry, cause, "another program is holding it; try again"};
      case SQLITE_CANTOPEN:
      case SQLITE_READONLY:
      case SQLITE_PERM:
        if (unlocked_since_ || write_protected() || is_write_protected(path_.parent_path())) {
          throw Error{Failure::usage, cause,
                      "check the permissions of the file, of its directory and of any -wal and "
                      "-shm files",
                      Reason::store_setup};
        }
        // SQLite also takes a writable file for read-only if its header has an unknown version.
        if (result == SQLITE_READONLY && sqlite3_db_readonly(handle_.get(), "main") == 1) {
          throw not_a_store();
        }
        [[fallthrough]];
      case SQLITE_IOERR:
      case SQLITE_FULL:
      case SQLITE_NOMEM:
        throw Error{Failure::retry, cause,
                    "check that its disk works and has room, then try again"};
      case SQLITE_NOTADB:
        throw not_a_store();
      default:
        throw damaged("the SQLite file");
    }
  }

  fs::path path_;
  Hooks hooks_;
  std::optional<Wait> busy_;
  std::optional<fs::file_time_type> unlocked_since_;  // The file's time, if it is read unlocked.
  int log_pages_ = 0;                  // The length of the log, if the last statement committed.
  bool log_has_durable_name_ = false;  // The log stays for as long as this connection does.
  SqliteHandle handle_{nullptr, sqlite3_close};
  std::unordered_map<std::string, SqliteStatement> statements_;  // Destroyed before `handle_`.
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const std::string& path, IfMissing if_missing,
                                      const Hooks& hooks) {
  return explaining_failures("the store " + in_quotes(path), [&]() -> std::unique_ptr<Database> {
    fs::path file = fs::absolute(path);
    if (fs::is_directory(file) || !file.has_filename()) file /= "store.db";
    refuse_network_file_system(file);
    if (!fs::exists(file)) {
      if (if_missing == IfMissing::fail) return nullptr;
      while (fs::is_symlink(file)) file = file.parent_path() / fs::read_symlink(file);
      make_private_directories(file.parent_path());
      // This makes no descriptor, whose closing could drop the locks of another thread. SQLite
      // gives its other files the same mode.
      if (mknod(file.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST) check_system_call(-1);
    }
    if (!fs::is_regular_file(file)) {
      throw Error{Failure::usage, "the store " + in_quotes(path) + " is not a regular file",
                  "check --store and HBSIGN_STORE", Reason::store_setup};
    }
    return std::make_unique<Sqlite>(fs::canonical(file), hooks);
  });
}

}  // namespace hbsign::state
