#include "tests/token/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

namespace test_token {
namespace {

std::string object_file(CK_OBJECT_HANDLE handle) { return std::to_string(handle) + ".object"; }

}  // namespace

void require(bool condition, CK_RV otherwise) {
  if (!condition) throw Refusal{otherwise};
}

Bytes numbers(const std::vector<CK_ULONG>& values) {
  const auto* const start = reinterpret_cast<const std::uint8_t*>(values.data());
  return {start, start + values.size() * sizeof(CK_ULONG)};
}

std::vector<CK_ULONG> numbers_in(const Object& object, CK_ATTRIBUTE_TYPE type) {
  const auto found = object.find(type);
  if (found == object.end() || found->second.empty()) return {};
  require(found->second.size() % sizeof(CK_ULONG) == 0, CKR_ATTRIBUTE_VALUE_INVALID);
  std::vector<CK_ULONG> values(found->second.size() / sizeof(CK_ULONG));
  std::memcpy(values.data(), found->second.data(), found->second.size());
  return values;
}

bool has_number(const Object& object, CK_ATTRIBUTE_TYPE type, CK_ULONG value) {
  return numbers_in(object, type) == std::vector{value};
}

bool is_true(const Object& object, CK_ATTRIBUTE_TYPE type) {
  return object.contains(type) && object.at(type) == Bytes{CK_TRUE};
}

Folder::Folder() {
  const char* const given = std::getenv("HBSIGN_TEST_TOKEN");
  if (given == nullptr || *given == '\0') throw Refusal{CKR_GENERAL_ERROR};
  path_ = given;
  std::filesystem::create_directories(path_);
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  require(lock_ >= 0, CKR_DEVICE_ERROR);
  while (flock(lock_, LOCK_EX) != 0) require(errno == EINTR, CKR_DEVICE_ERROR);
}

Folder::~Folder() { close(lock_); }

std::vector<CK_OBJECT_HANDLE> Folder::handles() const {
  std::vector<CK_OBJECT_HANDLE> found;
  for (const auto& file : std::filesystem::directory_iterator{path_}) {
    if (file.path().extension() == ".object") found.push_back(std::stoul(file.path().stem()));
  }
  std::ranges::sort(found);
  return found;
}

CK_OBJECT_HANDLE Folder::unused_handle() const {
  const std::vector<CK_OBJECT_HANDLE> used = handles();
  return used.empty() ? 1 : used.back() + 1;
}

std::optional<Object> Folder::load(CK_OBJECT_HANDLE handle) const {
  const std::optional<std::string> text = read(object_file(handle));
  if (!text) return std::nullopt;
  Object object;
  std::istringstream lines{*text};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words{line};
    CK_ATTRIBUTE_TYPE type = 0;
    words >> std::hex >> type;
    Bytes& value = object[type];
    for (unsigned byte = 0; words >> byte;) value.push_back(static_cast<std::uint8_t>(byte));
  }
  return object;
}

void Folder::save(CK_OBJECT_HANDLE handle, const Object& object) const {
  std::ostringstream lines;
  for (const auto& [type, value] : object) {
    lines << std::hex << type;
    for (const unsigned byte : value) lines << ' ' << byte;
    lines << '\n';
  }
  write(object_file(handle), lines.str());
}

void Folder::destroy(CK_OBJECT_HANDLE handle) const {
  std::filesystem::remove(path_ / object_file(handle));
  std::filesystem::remove(flash_of(handle));
}

std::filesystem::path Folder::flash_of(CK_OBJECT_HANDLE handle) const {
  return path_ / (std::to_string(handle) + ".flash");
}

unsigned long Folder::wrong_pins() const { return std::stoul(read("wrong-pins").value_or("0")); }

void Folder::set_wrong_pins(unsigned long count) const {
  if (count != wrong_pins()) write("wrong-pins", std::to_string(count));
}

std::optional<std::string> Folder::quirk(const std::string& name) const {
  return read("switches/" + name);
}

std::optional<std::string> Folder::fault(const std::string& name) const {
  std::optional<std::string> value = quirk(name);
  std::filesystem::remove(path_ / "switches" / name);
  return value;
}

std::optional<std::string> Folder::read(const std::string& name) const {
  std::ifstream file{path_ / name};
  if (!file) return std::nullopt;
  return std::string{std::istreambuf_iterator<char>{file}, {}};
}

// By a rename, since the caller may be killed at any moment.
void Folder::write(const std::string& name, const std::string& text) const {
  require(!(std::ofstream{path_ / "new"} << text << std::flush).fail(), CKR_DEVICE_ERROR);
  std::filesystem::rename(path_ / "new", path_ / name);
}

}  // namespace test_token
