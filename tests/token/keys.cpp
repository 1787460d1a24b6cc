#include "tests/token/keys.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "hbs/sign.h"

namespace test_token {
namespace {

constexpr CK_ATTRIBUTE_TYPE hss_levels = 0x617;
constexpr CK_ATTRIBUTE_TYPE hss_lms_types = 0x61a;
constexpr CK_ATTRIBUTE_TYPE hss_lmots_types = 0x61b;
constexpr CK_ATTRIBUTE_TYPE hss_keys_remaining = 0x61c;
constexpr CK_ATTRIBUTE_TYPE parameter_set = 0x61d;
constexpr CK_RV key_exhausted = 0x203;

constexpr std::uint32_t sector_size = 4096;

// The signer for devices, with `memory` for its flash.
hbs_signer signer_on(void* memory, std::size_t size) {
  hbs_signer signer{};
  signer.flash.context = memory;
  signer.flash.read = [](void* flash, std::uint32_t offset, std::uint8_t* cell) {
    std::memcpy(cell, static_cast<std::uint8_t*>(flash) + offset, HBS_FLASH_CELL);
    return true;
  };
  signer.flash.program = [](void* flash, std::uint32_t offset, const std::uint8_t* cell) {
    for (std::size_t at = 0; at < HBS_FLASH_CELL; ++at)
      static_cast<std::uint8_t*>(flash)[offset + at] &= cell[at];
    return true;
  };
  signer.flash.erase = [](void* flash, std::uint32_t offset) {
    std::memset(static_cast<std::uint8_t*>(flash) + offset, 0xff, sector_size);
    return true;
  };
  signer.flash.size = static_cast<std::uint32_t>(size);
  signer.flash.sector_size = sector_size;
  signer.flash.journal_sectors = 2;
  signer.flash.program_size = HBS_FLASH_CELL;
  signer.single_keygen_pass = true;
  return signer;
}

// That flash is a mapped file, so killing the caller is to the signer as a loss of power.
class Device {
 public:
  Device(const Folder& folder, CK_OBJECT_HANDLE key) {
    const std::size_t size = std::filesystem::file_size(folder.flash_of(key));
    const int file = open(folder.flash_of(key).c_str(), O_RDWR | O_CLOEXEC);
    void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    require(memory != MAP_FAILED, CKR_DEVICE_ERROR);
    signer_ = signer_on(memory, size);
  }
  Device(const Device&) = delete;
  ~Device() { munmap(signer_.flash.context, signer_.flash.size); }

  const hbs_signer* signer() const { return &signer_; }

  hbs_key_state state() const {
    hbs_key_state found;
    require(hbs_sign_state(&signer_, &found) == HBS_READY, CKR_DEVICE_ERROR);
    return found;
  }

 private:
  hbs_signer signer_;
};

hbs_key_spec spec_of(const Algorithm& algorithm, const Object& public_key,
                     const Object& private_key) {
  const bool is_hss = algorithm.scheme == HBS_HSS;
  const auto types =
      is_hss ? numbers_in(private_key, hss_lms_types) : numbers_in(public_key, parameter_set);
  const auto ots_types = is_hss ? numbers_in(private_key, hss_lmots_types) : std::vector{0UL};
  require(!types.empty() && (!is_hss || private_key.contains(hss_levels)), CKR_TEMPLATE_INCOMPLETE);
  require(types.size() <= HBS_MAX_HSS_LEVELS && types.size() == ots_types.size() &&
              (!is_hss || has_number(private_key, hss_levels, types.size())),
          CKR_TEMPLATE_INCONSISTENT);
  hbs_key_spec spec{};
  spec.scheme = algorithm.scheme;
  for (std::size_t level = 0; level < types.size(); ++level) {
    spec.sets[level].type = static_cast<std::uint32_t>(types[level]);
    spec.sets[level].ots_type = static_cast<std::uint32_t>(ots_types[level]);
  }
  return spec;
}

Bytes make_key(const Folder& folder, CK_OBJECT_HANDLE key, const hbs_key_spec& spec) {
  const hbs_signer blank = signer_on(nullptr, 0);
  hbs_sizes sizes;
  require(hbs_sign_sizes(&blank, &spec, &sizes) == HBS_READY, CKR_ATTRIBUTE_VALUE_INVALID);
  std::ofstream{folder.flash_of(key), std::ios::binary} << std::string(sizes.flash, '\xff');

  const Device device{folder, key};
  Bytes seed(sizes.seed);
  Bytes workspace(sizes.signature);
  require(getentropy(seed.data(), seed.size()) == 0 &&
              hbs_sign_keygen(device.signer(), &spec, seed.data(), seed.size(), workspace.data(),
                              workspace.size()) == HBS_READY,
          CKR_DEVICE_ERROR);
  const hbs_key_state state = device.state();
  return {state.public_key, state.public_key + state.public_key_size};
}

}  // namespace

std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> generate_pair(const Folder& folder,
                                                            const Algorithm& algorithm,
                                                            Object public_key, Object private_key) {
  require(!folder.quirk("refuses-template"), CKR_ATTRIBUTE_READ_ONLY);
  require(folder.quirk("exports-keys") || !is_true(private_key, CKA_EXTRACTABLE),
          CKR_TEMPLATE_INCONSISTENT);
  hbs_key_spec spec = spec_of(algorithm, public_key, private_key);
  if (const auto type = folder.quirk("makes-lms-type"))
    spec.sets[0].type = static_cast<std::uint32_t>(std::stoul(*type));

  const CK_OBJECT_HANDLE private_handle = folder.unused_handle();
  public_key[CKA_VALUE] = make_key(folder, private_handle, spec);
  public_key[CKA_CLASS] = numbers({CKO_PUBLIC_KEY});
  private_key[CKA_CLASS] = numbers({CKO_PRIVATE_KEY});
  private_key[CKA_PRIVATE] = private_key[CKA_SENSITIVE] = {CK_TRUE};
  private_key.insert({{CKA_SIGN, {CK_TRUE}}, {CKA_EXTRACTABLE, {CK_FALSE}}});
  for (Object* const half : {&public_key, &private_key}) {
    (*half)[CKA_KEY_TYPE] = numbers({algorithm.key_type});
    (*half)[CKA_TOKEN] = {CK_TRUE};
    half->insert({{CKA_PRIVATE, {CK_FALSE}}, {CKA_LABEL, {}}, {CKA_ID, {}}});
  }
  folder.save(private_handle, private_key);
  folder.save(private_handle + 1, public_key);
  return {private_handle + 1, private_handle};
}

void describe_private_key(const Folder& folder, CK_OBJECT_HANDLE key, Object& object) {
  const hbs_key_state state = Device{folder, key}.state();
  if (folder.quirk("hides-parameters")) {
    for (const CK_ATTRIBUTE_TYPE type : {hss_levels, hss_lms_types, hss_lmots_types})
      object.erase(type);
  }
  if (state.scheme != HBS_HSS) {
    if (folder.quirk("xmss-counts-zero")) object[hss_keys_remaining] = numbers({0});
  } else if (const auto start = folder.quirk("counts-from")) {
    const CK_ULONG from = std::stoul(*start);
    object[hss_keys_remaining] = numbers({from - std::min(from, state.next_index)});
  } else if (!folder.quirk("no-count")) {
    object[hss_keys_remaining] = numbers({std::min<CK_ULONG>(state.remaining, UINT32_MAX)});
  }
}

std::size_t signature_size(const Folder& folder, CK_OBJECT_HANDLE key) {
  return Device{folder, key}.state().signature_size;
}

Bytes sign(const Folder& folder, CK_OBJECT_HANDLE key, std::span<const std::uint8_t> message) {
  const Device device{folder, key};
  Bytes signature(device.state().signature_size);
  std::size_t size = 0;
  const hbs_status status = hbs_sign(device.signer(), message.data(), message.size(),
                                     signature.data(), signature.size(), &size);
  require(status != HBS_EXHAUSTED,
          folder.quirk("fails-when-spent") ? CKR_FUNCTION_FAILED : key_exhausted);
  require(status == HBS_READY, CKR_DEVICE_ERROR);
  return signature;
}

}  // namespace test_token
