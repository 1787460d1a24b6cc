// A witness as a directory. A record's line is the file NAME, and its log the file NAME.log.
//
// An append renames a new file over the line, and the placement is that file's birth time and
// inode. A restore either makes a new file or writes into the present one, and in both cases leaves
// a line that names another. A file is locked only while it is read or replaced.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "state/store/sql/file_system.hpp"
#include "state/store/sql/wait.hpp"
#include "state/witness/placement.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {
namespace {

namespace fs = std::filesystem;

// Locks the file that has this name once the lock is held, which an append may change in the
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

std::string placement_of(const File& file) {
  const std::string born = birth_time(file);
  return born.empty() ? born : born + '/' + inode_of(file);
}

// So that a group which shares the witness, or its owner after a call by root, can still use it.
void copy_ownership(const File& from, const File& to) {
  struct stat status {};
  check_system_call(fstat(from.descriptor(), &status));
  for (const uid_t owner : {status.st_uid, geteuid()}) {
    if (fchown(to.descriptor(), owner, status.st_gid) == 0) break;
  }
  fchmod(to.descriptor(), status.st_mode & 0777);
}

class DirectoryWitness final : public Witness {
 public:
  DirectoryWitness(const std::string& path, Hooks hooks)
      : directory_{path}, what_{"the witness " + in_quotes(path)}, hooks_{std::move(hooks)} {
    warn_of_file_system(hooks_, what_, guarded([&] { return remote_file_system(directory_); }));
  }

  std::optional<Record> read(const std::string& name) override {
    return guarded([&]() -> std::optional<Record> {
      if (!fs::exists(directory_ / name)) return std::nullopt;
      const bool read_only = is_write_protected(directory_ / name);
      const File file = lock(name, read_only ? O_RDONLY : O_RDWR);
      std::optional<Record> record = record_in(file);
      if (record && !read_only && durable_ != record->line + record->placement) {
        file.sync();  // Its writer may have died before syncing, or have been a restore.
        sync_directory(directory_);
        durable_ = record->line + record->placement;
      }
      return record;
    });
  }

  void read_log(const std::string& name, std::uint64_t from, std::uint64_t to,
                const Sink& sink) override {
    guarded([&] {
      if (!fs::exists(log_of(name))) return;
      const File log = File::open(log_of(name), O_RDONLY);
      Bytes buffer(1 << 16);
      while (from < to) {
        const std::span piece{buffer.data(), std::min<std::uint64_t>(buffer.size(), to - from)};
        const std::size_t size = log.read_at(from, piece);
        if (size == 0) return;
        sink(piece.first(size));
        from += size;
      }
    });
  }

  std::vector<std::string> list(const std::string& prefix) override {
    return guarded([&] {
      std::set<std::string> names;  // A log or a draft counts as its record.
      if (fs::exists(directory_)) {
        for (const fs::directory_entry& entry : fs::directory_iterator{directory_}) {
          if (entry.path().stem().native().starts_with(prefix)) names.insert(entry.path().stem());
        }
      }
      return std::vector<std::string>{names.begin(), names.end()};
    });
  }

  bool append(const std::string& name, const std::optional<Record>& before,
              const Addition& addition) override {
    return guarded([&] {
      if (before && !fs::exists(directory_ / name)) return false;
      if (!before) make_private_directories(directory_);
      const File present = lock(name, O_RDWR | O_CREAT);
      const std::optional<Record> found = record_in(present);
      if (found.has_value() != before.has_value() ||
          (found && (found->line != before->line || found->placement != before->placement))) {
        return false;
      }
      if (!before) sync_path_to(directory_ / name);
      replace_line(name, present, addition);
      return true;
    });
  }

  void check_writable(const std::string& name) override {
    if (std::ranges::none_of(std::array{directory_, directory_ / name, log_of(name)},
                             is_write_protected)) {
      return;
    }
    throw Error{Failure::usage, what_ + " is read-only",
                "check the permissions of the directory and its files", Reason::store_setup};
  }

  void check_fit_for_new_key() override {
    guarded([&] {
      refuse_new_key_on(remote_file_system(directory_));
      make_private_directories(directory_);
      if (!birth_time(File::open(directory_, O_RDONLY | O_DIRECTORY)).empty()) return;
      throw Error{
          Failure::unsafe,
          what_ + " cannot be pinned, since its file system keeps no birth times, so " +
              "restoring it together with the store would go unnoticed",
          "give --witness a directory on ext4, XFS or Btrfs, a PostgreSQL server or a bucket"};
    });
  }

  WitnessFacts facts() override { return {WitnessFacts::directory, what_}; }

 private:
  template <typename Call>
  auto guarded(const Call& call) const -> decltype(call()) {
    return explaining_failures(what_, call);
  }

  fs::path log_of(const std::string& name) const { return directory_ / (name + ".log"); }

  static std::optional<Record> record_in(const File& file) {
    Bytes sector(max_witness_line + 1);
    sector.resize(file.read_at(0, sector));
    // Earlier releases wrote in place, and a power cut could keep the length without the data.
    if (std::ranges::all_of(sector, [](auto byte) { return byte == 0; })) return std::nullopt;
    const std::string_view text = text_of(sector);
    return Record{std::string{text.substr(0, text.find_last_not_of(" \n") + 1)},
                  placement_of(file)};
  }

  // Waits in the kernel's queue, which is fairer and quicker than polling.
  File lock(const std::string& name, int flags) const {
    const fs::path path = directory_ / name;
    std::optional<File> file = locked_file(path, flags, LOCK_EX | LOCK_NB);
    const Wait wait{hooks_};
    if (!file) {
      file = wait.result_of([path, flags] { return locked_file(path, flags, LOCK_EX); })
                 .value_or(std::nullopt);
    }
    if (!file) {
      wait.give_up({Failure::retry, "gave up waiting for another hbsign to unlock " + what_,
                    "look for one that is suspended, then try again"});
    }
    return std::move(*file);
  }

  // What a failed append leaves beyond the offset is written over by the next. The caller syncs.
  std::optional<File> extend_log(const std::string& name, const File& line,
                                 const Addition& addition) const {
    if (addition.log.empty()) return std::nullopt;
    File log = File::open(log_of(name), O_WRONLY | O_CREAT, 0600);
    log.write_at(addition.offset, addition.log);
    log.start_sync();
    if (addition.offset == 0) {
      copy_ownership(line, log);
      sync_directory(directory_);
    }
    return log;
  }

  // The log and the new line go to the disk together, and both are there before the line counts.
  void replace_line(const std::string& name, const File& present, const Addition& addition) {
    const std::optional<File> log = extend_log(name, present, addition);
    const fs::path draft = directory_ / (name + ".new");  // Only the holder of the lock uses it.
    const File file = distinct_file(draft, placement_of(present));
    const std::string placement = placement_of(file);
    check_system_call(flock(file.descriptor(), LOCK_EX | LOCK_NB));
    copy_ownership(present, file);
    const std::string line = addition.line(placement);
    file.write(bytes_of(line + std::string(max_witness_line - line.size(), ' ') + '\n'));
    file.start_sync();
    if (log) log->sync();
    file.sync();
    check_system_call(rename(draft.c_str(), (directory_ / name).c_str()));
    sync_directory(directory_);
    durable_ = line + placement;
    // A backup made of hard links still has the old file, birth time and all. It must find no line.
    check_system_call(ftruncate(present.descriptor(), 0));
    if (placement.empty() && !std::exchange(warned_, true)) {
      hooks_.log(Level::warning,
                 what_ +
                     " cannot be pinned, since its file system keeps no birth times; move its " +
                     "keys to another with \"hbsign key witness\"");
    }
  }

  // A new file with another placement than `old`, or a restored line would fit its successor's
  // file. Where only birth times tell files apart, that takes a tick of some milliseconds.
  File distinct_file(const fs::path& path, const std::string& old) const {
    const Wait wait{hooks_};
    for (bool first = true;; first = false) {
      if (unlink(path.c_str()) != 0 && errno != ENOENT) check_system_call(-1);
      File file = File::open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
      if (old.empty() || shift_between(old, placement_of(file)) != Shift::none) return file;
      if (!first && !wait.pause(std::chrono::milliseconds{1})) {
        wait.give_up({Failure::retry, "the clock of " + what_ + " stands still",
                      "check its file system, then try again"});
      }
    }
  }

  fs::path directory_;
  std::string what_;
  Hooks hooks_;
  std::string durable_;  // The record that was synced last. One signature reads it several times.
  bool warned_ = false;
};

}  // namespace

std::unique_ptr<Witness> open_directory_witness(const std::string& path, const Hooks& hooks) {
  return std::make_unique<DirectoryWitness>(path, hooks);
}

}  // namespace hbsign::state
