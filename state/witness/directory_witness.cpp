// A witness as a directory with one file a record.
//
// write() overwrites a record in place, as one 512-byte sector: disks write that much atomically,
// and a full disk cannot refuse it. write_placed() renames a new file over it, and the placement is
// that file's birth time. A restore either makes a new file or writes into the present one, and in
// both cases leaves a record that names the birth time of another.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "state/store/sql/file_system.hpp"
#include "state/store/sql/wait.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t sector_size = max_witness_record + 1;

std::string sector_of(const std::string& record) {
  return record + std::string(max_witness_record - record.size(), ' ') + '\n';
}

// Locks the file that has this name once the lock is held, which a placed write may change in the
// meantime. Nothing if it is busy and `how` has LOCK_NB.
std::optional<File> locked_file(const fs::path& path, int flags, int how) {
  for (;;) {
    File file = File::open(path, flags, 0600);
    if (flock(file.descriptor(), how) != 0) {
      if (errno == EWOULDBLOCK) return std::nullopt;
      if (errno == EINTR) continue;
      check_system_call(-1);
    }
    struct stat status {};
    check_system_call(fstat(file.descriptor(), &status));
    if (is_same_file(status, path)) return file;
  }
}

// The file and the sector that were synced last. One signature reads its record several times.
using Durable = std::pair<fs::path, std::string>;

class RecordFile final : public WitnessLock {
 public:
  RecordFile(fs::path path, std::string what, IfMissing if_missing, Hooks hooks, Durable& durable)
      : path_{std::move(path)},
        what_{std::move(what)},
        hooks_{std::move(hooks)},
        durable_{durable} {
    explaining_failures(what_, [&] {
      if (if_missing == IfMissing::create) {
        make_private_directories(path_.parent_path());
        lock(O_RDWR | O_CREAT);
        sync_path_to(path_);
      } else if (fs::exists(path_)) {
        read_only_ = is_write_protected(path_);
        lock(read_only_ ? O_RDONLY : O_RDWR);
      }
    });
  }

  std::optional<std::string> read() override {
    if (file_.descriptor() < 0) return std::nullopt;
    Bytes sector(sector_size);
    explaining_failures(what_, [&] {
      sector.resize(file_.read_at(0, sector));
      if (read_only_ || durable_ == Durable{path_, text_of(sector)}) return;
      // Its last writer may have died before it synced the data, or the new file's name.
      sync(sector);
      sync_directory(path_.parent_path());
      durable_ = {path_, std::string{text_of(sector)}};
    });
    // A power cut during the first write can keep the file's length without its data.
    if (std::ranges::all_of(sector, [](auto byte) { return byte == 0; })) return std::nullopt;
    const std::string_view text = text_of(sector);
    return std::string{text.substr(0, text.find_last_not_of(" \n") + 1)};
  }

  std::string placement() override { return file_.descriptor() < 0 ? "" : birth_time(file_); }

  void require_writable(bool placed) override {
    if (!read_only_ && !(placed && is_write_protected(path_.parent_path()))) return;
    throw Error{Failure::usage, what_ + " is read-only",
                "check the permissions of the directory and its files", Reason::store_setup};
  }

  void write(const std::string& record) override {
    require_writable(false);
    const std::string sector = sector_of(record);
    explaining_failures(what_, [&] {
      file_.write_at(0, bytes_of(sector));
      sync(bytes_of(sector));
      durable_ = {path_, sector};
    });
  }

  void write_placed(const PlacedRecord& record) override {
    if (placement().empty()) return write(record(""));
    const fs::path draft = path_.native() + ".new";  // Only the holder of the lock uses this name.
    explaining_failures(what_, [&] {
      File file = younger_file(draft);
      check_system_call(flock(file.descriptor(), LOCK_EX | LOCK_NB));
      keep_ownership(file);
      const std::string sector = sector_of(record(birth_time(file)));
      file.write(bytes_of(sector));
      file.sync();
      check_system_call(rename(draft.c_str(), path_.c_str()));
      const File old = std::exchange(file_, std::move(file));
      sync_directory(path_.parent_path());
      durable_ = {path_, sector};
      // A backup made of hard links still has the old file, birth time and all, and an earlier
      // version of hbsign may be waiting for its lock. Neither may find a record in it.
      check_system_call(ftruncate(old.descriptor(), 0));
    });
  }

 private:
  // Waits in the kernel's queue, which is fairer and quicker than polling.
  void lock(int flags) {
    std::optional<File> file = locked_file(path_, flags, LOCK_EX | LOCK_NB);
    const Wait wait{hooks_};
    if (!file) {
      file = wait.result_of([path = path_, flags] { return locked_file(path, flags, LOCK_EX); })
                 .value_or(std::nullopt);
    }
    if (!file) {
      wait.give_up({Failure::retry, "gave up waiting for another hbsign to unlock " + what_,
                    "look for one that is suspended, then try again"});
    }
    file_ = std::move(*file);
  }

  // A new file with another birth time than the record's. The clock of a file system moves in
  // ticks of some milliseconds, and within one a restored record would fit its successor's file.
  File younger_file(const fs::path& path) {
    const Wait wait{hooks_};
    for (bool first = true;; first = false) {
      if (unlink(path.c_str()) != 0 && errno != ENOENT) check_system_call(-1);
      File file = File::open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
      if (birth_time(file) != placement()) return file;
      if (!first && !wait.pause(std::chrono::milliseconds{1})) {
        wait.give_up({Failure::retry, "the clock of " + what_ + " stands still",
                      "check its file system, then try again"});
      }
    }
  }

  // So that a group which shares the witness, or its owner after a call by root, can still use it.
  void keep_ownership(const File& file) const {
    struct stat status {};
    check_system_call(fstat(file_.descriptor(), &status));
    for (const uid_t owner : {status.st_uid, geteuid()}) {
      if (fchown(file.descriptor(), owner, status.st_gid) == 0) break;
    }
    fchmod(file.descriptor(), status.st_mode & 0777);
  }

  // After a failed sync, Linux goes on showing the data but never tries to store it again, and the
  // next sync succeeds. Writing it once more leaves that sync something to do.
  void sync(ByteView sector) const {
    try {
      file_.sync();
    } catch (const std::system_error&) {
      file_.write_at(0, sector);
      throw;
    }
  }

  fs::path path_;
  std::string what_;
  Hooks hooks_;
  Durable& durable_;
  bool read_only_ = false;
  File file_;
};

class DirectoryWitness final : public Witness {
 public:
  DirectoryWitness(const std::string& path, Hooks hooks)
      : directory_{path}, hooks_{std::move(hooks)} {}

  std::unique_ptr<WitnessLock> lock(const std::string& name, IfMissing if_missing) override {
    return std::make_unique<RecordFile>(directory_ / name, description(), if_missing, hooks_,
                                        durable_);
  }

  bool has_other(const std::string& prefix, const std::string& name) override {
    const auto is_other = [&](const fs::directory_entry& entry) {
      const std::string found = entry.path().stem();  // A draft counts as its record.
      return found.starts_with(prefix) && found != name;
    };
    return explaining_failures(description(), [&] {
      return fs::exists(directory_) &&
             std::ranges::any_of(fs::directory_iterator{directory_}, is_other);
    });
  }

  std::string description() const override { return "the witness " + in_quotes(directory_); }
  std::string server() override { return {}; }
  bool is_standby() override { return false; }
  bool always_placed() const override { return false; }

  std::optional<std::string> unsafe_file_system() override {
    return explaining_failures(description(), [&] { return remote_file_system(directory_); });
  }

 private:
  fs::path directory_;
  Hooks hooks_;
  Durable durable_;
};

}  // namespace

std::unique_ptr<Witness> open_directory_witness(const std::string& path, const Hooks& hooks) {
  return std::make_unique<DirectoryWitness>(path, hooks);
}

}  // namespace hbsign::state
