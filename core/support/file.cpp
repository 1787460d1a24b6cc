#include "core/support/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace hbsign {

long check_system_call(long result) {
  if (result < 0) throw std::system_error{errno, std::generic_category()};
  return result;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const std::filesystem::path& path, int flags, unsigned mode) {
  return File{static_cast<int>(check_system_call(::open(path.c_str(), flags | O_CLOEXEC, mode)))};
}

File File::temporary() {
  std::string name = std::filesystem::temp_directory_path() / "hbsign-XXXXXX";
  File made{static_cast<int>(check_system_call(mkostemp(name.data(), O_CLOEXEC)))};
  unlink(name.c_str());
  return made;
}

std::size_t File::read_some(std::span<std::uint8_t> out) const {
  return static_cast<std::size_t>(check_system_call(::read(descriptor_, out.data(), out.size())));
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::uint8_t> out) const {
  std::size_t done = 0;
  while (done < out.size()) {
    const long count = check_system_call(::pread(descriptor_, out.data() + done, out.size() - done,
                                                 static_cast<off_t>(offset + done)));
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

void File::write(ByteView bytes) const {
  while (!bytes.empty()) {
    const long count = check_system_call(::write(descriptor_, bytes.data(), bytes.size()));
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void File::write_at(std::uint64_t offset, ByteView bytes) const {
  check_system_call(::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET));
  write(bytes);
}

void File::sync() const { check_system_call(::fsync(descriptor_)); }

void File::start_sync() const {
#ifdef SYNC_FILE_RANGE_WRITE
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

std::filesystem::path directory_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

void sync_directory(const std::filesystem::path& directory) {
  File::open(directory, O_RDONLY | O_DIRECTORY).sync();
}

void make_private_directories(const std::filesystem::path& directory) {
  if (std::filesystem::is_directory(directory)) return;
  make_private_directories(directory_of(directory));
  if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) check_system_call(-1);
  sync_directory(directory_of(directory));
}

}  // namespace hbsign
