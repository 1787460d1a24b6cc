// All that the test token keeps, as files in the folder $HBSIGN_TEST_TOKEN:
//
//   N.object       the attributes of object N, one a line
//   N.flash        the flash of the signer for devices, if that object is a private key
//   wrong-pins     how many logins in a row have failed
//   switches/NAME  a quirk or a fault, with its value; harness/hsm.py lists them
//
// So a copy of the folder is a backup, and putting it back is a restore.
#pragma once

#include <p11-kit/pkcs11.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace test_token {

using Bytes = std::vector<std::uint8_t>;
using Object = std::map<CK_ATTRIBUTE_TYPE, Bytes>;

struct Refusal {  // Ends a call.
  CK_RV code;
};
void require(bool condition, CK_RV otherwise);

Bytes numbers(const std::vector<CK_ULONG>& values);
std::vector<CK_ULONG> numbers_in(const Object& object, CK_ATTRIBUTE_TYPE type);  // Empty if absent.
bool has_number(const Object& object, CK_ATTRIBUTE_TYPE type, CK_ULONG value);
bool is_true(const Object& object, CK_ATTRIBUTE_TYPE type);

// While one exists, no other thread or process is in the token.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  ~Folder();

  std::vector<CK_OBJECT_HANDLE> handles() const;
  CK_OBJECT_HANDLE unused_handle() const;
  std::optional<Object> load(CK_OBJECT_HANDLE handle) const;
  void save(CK_OBJECT_HANDLE handle, const Object& object) const;
  void destroy(CK_OBJECT_HANDLE handle) const;
  std::filesystem::path flash_of(CK_OBJECT_HANDLE handle) const;

  unsigned long wrong_pins() const;
  void set_wrong_pins(unsigned long count) const;

  std::optional<std::string> quirk(const std::string& name) const;  // It lasts.
  std::optional<std::string> fault(const std::string& name) const;  // It strikes once.

 private:
  std::optional<std::string> read(const std::string& name) const;
  void write(const std::string& name, const std::string& text) const;

  std::filesystem::path path_;
  int lock_;
};

}  // namespace test_token
