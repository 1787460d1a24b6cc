// The expected values are what this file printed when built with release 50d132f.
#include "core/support/sha256.hpp"
#include "tests/unit/sign/fixtures.hpp"

namespace hbsign::sign {
namespace {

// A digest of the public key, two signatures, and the winner for each place of the counter.
std::string record_of(const std::string& set, const kernels::Kernel& kernel) {
  Resources resources;
  resources.kernel = &kernel;
  TestKey key{set, resources};
  Bytes record = key.key.public_key.bytes;
  for (const std::uint64_t index : {0U, 30U}) {
    append(record, key.sign(index, pattern(100), resources).bytes);
  }
  for (std::size_t size = 0; size < 64; ++size) {
    const Message message{nullptr, pattern(size + counter_size + (size % 9 == 0 ? 70 : 0)), size};
    const SearchJob job = key.signer().search_job(SignatureIndex{7}, message, 600);
    append_big_endian(record, static_cast<std::uint64_t>(search(job, {}, resources).best), 8);
  }
  return to_hex(sha256(record)).substr(0, 32);
}

TEST_CASE("every kernel makes the keys, signatures and winning counters of the first release",
          "[sign]") {
  const auto [set, expected] = GENERATE(table<std::string, std::string>({
      {"5/4", "f33b49556a25e3156076e692bb342c3e"},
      {"5/1,5/2", "b6e5b5827731707cf6cf188b6a3ac475"},
      {"LMS_SHA256_M24_H5/LMOTS_SHA256_N24_W8", "ff41e4fd8fa14832a7bb51e4d16d01dc"},
      {"LMS_SHAKE_M32_H5/LMOTS_SHAKE_N32_W2", "369388dc161c77d808ae0df22b0fbe41"},
      {"XMSSMT-SHA2_20/4_256", "dc862669d99a87ac2d47b75f97b5cbba"},
      {"XMSSMT-SHA2_20/4_192", "3f581703f589e9fb7dcc76d5d0711400"},
  }));
  for (const kernels::Kernel* kernel : kernels::cpu_kernels()) {
    INFO(set << " on " << kernel->name());
    CHECK(record_of(set, *kernel) == expected);
    if (sanitized) break;  // The others take long there, and have tests of their own.
  }
}

}  // namespace
}  // namespace hbsign::sign
