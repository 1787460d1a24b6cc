// One libFuzzer program for all targets; $HBSIGN_FUZZ_TARGET chooses.
#include <cstdio>
#include <fstream>
#include <map>

#include "core/kernels/host_backend.hpp"
#include "core/support/error.hpp"
#include "formats/keys/public_key.hpp"
#include "tests/fuzz/targets.hpp"

// No kernel is linked in, so the verifier hashes by itself.
const hbs_backend* hbsign::kernels::host_backend() { return nullptr; }

namespace hbsign::fuzz {
namespace {

using Target = void (*)(ByteView);

Target chosen_target() {
  const std::map<std::string, Target> targets{
      {"signature", signature},
      {"image", image},
      {"cms", cms},
      {"cose", cose},
      {"x509", x509},
      {"published", published},
      {"wolfboot", wolfboot},
      {"added_signature", added_signature},
      {"hex_output", hex_output},
      {"lms_private_key", lms_private_key},
      {"public_key", public_key},
      {"intel_hex", intel_hex},
      {"s_record", s_record},
      {"elf", elf},
      {"option_text", option_text},
      {"search_job", search_job},
      {"search_result", search_result},
      {"bundle", bundle},
      {"witness", witness},
      {"legacy_key", legacy_key},
  };
  const char* name = std::getenv("HBSIGN_FUZZ_TARGET");
  if (name != nullptr && targets.contains(name)) return targets.at(name);
  std::fputs("set HBSIGN_FUZZ_TARGET to one of:\n", stderr);
  for (const auto& target : targets) std::fprintf(stderr, "  %s\n", target.first.c_str());
  std::_Exit(2);
}

}  // namespace

Bytes sample(const char* name) {
  std::ifstream file{std::string{SAMPLES} + name, std::ios::binary};
  require(file.is_open());
  return {std::istreambuf_iterator<char>{file}, {}};
}

PublicKey sample_key(const char* name) {
  return formats::read_public_key(sample(name), std::nullopt);
}

}  // namespace hbsign::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = hbsign::fuzz::chosen_target();
  try {
    target({data, size});
  } catch (const hbsign::Error& refusal) {
    hbsign::fuzz::require(*refusal.what() != '\0' && !refusal.hint().empty());
  }
  return 0;
}
