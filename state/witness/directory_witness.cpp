// A witness as a directory with one file a record.
//
// A record is overwritten in place, as one 512-byte sector: disks write that much atomically, a
// full disk cannot refuse it, and the file that carries the lock is never replaced.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "core/support/file.hpp"
#include "state/sql/file_system.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t sector_size = max_witness_record + 1;

// Waits in the kernel's queue, which is fairer and quicker than polling. An alarm ends the wait.
void lock_or_time_out(const File& file, const std::string& what) {
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return;
  struct sigaction wake {};
  wake.sa_handler = [](int) {};
  sigaction(SIGALRM, &wake, nullptr);
  alarm(lock_timeout_seconds);
  const int result = flock(file.descriptor(), LOCK_EX);
  const int cause = errno;
  const bool timed_out = alarm(0) == 0;
  if (result == 0) return;
  if (cause != EINTR) throw std::system_error{cause, std::generic_category()};
  throw Error{timed_out ? Failure::retry : Failure::interrupted,
              "gave up waiting for another hbsign to unlock " + what,
              "look for one that is suspended, then try again"};
}

class RecordFile final : public WitnessLock {
 public:
  RecordFile(const fs::path& path, std::string what, IfMissing if_missing)
      : what_{std::move(what)} {
    try {
      if (if_missing == IfMissing::create) {
        make_private_directories(path.parent_path());
        file_ = File::open(path, O_RDWR | O_CREAT, 0600);
        sync_path_to(path);
      } else if (fs::exists(path)) {
        file_ = File::open(path, O_RDWR);
      } else {
        return;
      }
      lock_or_time_out(file_, what_);
    } catch (const std::system_error& cause) {
      throw file_failure(what_, cause);
    }
  }

  std::optional<std::string> read() override {
    if (file_.descriptor() < 0) return std::nullopt;
    Bytes sector(sector_size);
    try {
      sector.resize(file_.read_at(0, sector));
      sync(sector);  // Its last writer may have died before doing so.
    } catch (const std::system_error& cause) {
      throw file_failure(what_, cause);
    }
    // A power cut during the first write can keep the file's length without its data.
    if (std::ranges::all_of(sector, [](auto byte) { return byte == 0; })) return std::nullopt;
    const std::string_view text = text_of(sector);
    return std::string{text.substr(0, text.find_last_not_of(" \n") + 1)};
  }

  void write(const std::string& record) override {
    const std::string line = record + std::string(max_witness_record - record.size(), ' ') + '\n';
    try {
      file_.write_at(0, bytes_of(line));
      sync(bytes_of(line));
    } catch (const std::system_error& cause) {
      throw file_failure(what_, cause);
    }
  }

 private:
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

  std::string what_;
  File file_;
};

class DirectoryWitness final : public Witness {
 public:
  explicit DirectoryWitness(const std::string& path) : directory_{path} {}

  std::unique_ptr<WitnessLock> lock(const std::string& name, IfMissing if_missing) override {
    return std::make_unique<RecordFile>(directory_ / name, description(), if_missing);
  }

  std::string description() const override { return "the witness " + in_quotes(directory_); }
  std::string server() override { return {}; }

 private:
  fs::path directory_;
};

}  // namespace

std::unique_ptr<Witness> open_directory_witness(const std::string& path, const Hooks&) {
  return std::make_unique<DirectoryWitness>(path);
}

}  // namespace hbsign::state
