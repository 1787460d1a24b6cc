// Tuned signatures against a brute-force loop, written from the RFCs on libcrypto's hashes.
#include <openssl/evp.h>

#include <array>

#include "tests/unit/sign/fixtures.hpp"

namespace hbsign::sign {
namespace {

struct Family {
  const char* set;
  const char* libcrypto_name;
};

Bytes libcrypto_hash(const char* name, ByteView input, std::size_t size) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
  const EVP_MD* function = EVP_get_digestbyname(name);
  Bytes out(EVP_MAX_MD_SIZE);
  const bool done = EVP_DigestInit(context.get(), function) &&
                    EVP_DigestUpdate(context.get(), input.data(), input.size()) &&
                    (EVP_MD_get_flags(function) & EVP_MD_FLAG_XOF
                         ? EVP_DigestFinalXOF(context.get(), out.data(), size)
                         : EVP_DigestFinal(context.get(), out.data(), nullptr));
  if (!done) throw std::runtime_error{name};
  out.resize(size);
  return out;
}

unsigned steps_for(ByteView digest, unsigned bits) {
  const unsigned top = (1U << bits) - 1;
  unsigned checksum = 0;
  for (const unsigned byte : digest) {
    for (unsigned shift = 0; shift < 8; shift += bits) checksum += top - (byte >> shift & top);
  }
  unsigned steps = checksum;
  for (std::size_t most = digest.size() * 8 / bits * top; most > 0; most >>= bits) {
    steps += top - (checksum & top);
    checksum >>= bits;
  }
  return steps;
}

// What is hashed before the message, read off the key and a signature as a verifier would.
Bytes prefix_from(const PrivateKey& key, ByteView signature) {
  const hbs_params& params = key.parameters.bottom();
  const ByteView public_key = key.public_key.bytes;
  Bytes out;
  if (params.scheme == HBS_LMS) {
    const ByteView last = signature.last(hbs_signature_size(&params));
    const ByteView last_key =
        key.parameters.levels() == 1 ? public_key : signature.first(signature.size() - last.size());
    append(out, last_key.last(16 + params.n).first(16));
    append(out, last.first(4));
    append_big_endian(out, 0x8181, 2);
    append(out, last.subspan(8, params.n));
    return out;
  }
  const std::size_t index_size = hbs_index_size(&params);
  append_big_endian(out, 2, params.n == 24 ? 4 : params.n);
  append(out, signature.subspan(index_size, params.n));
  append(out, public_key.subspan(4, params.n));
  append_big_endian(out, read_big_endian(signature.first(index_size)), params.n);
  return out;
}

void check_tuned(TestKey& made, const Family& family, CounterPlace place, const Message& message) {
  constexpr std::uint64_t trials = 40;
  constexpr std::uint64_t index = 21;
  Signer signer = made.signer();
  const SearchJob job = signer.search_job(SignatureIndex{index}, message, trials);
  const SearchProgress found = search(job, {}, {});
  const Signature signature = signer.sign(
      made.reserve(index, place, Binding{found.best, trials, job.digest(found.best)}), message);

  const hbs_params& params = made.key.parameters.bottom();
  std::pair<unsigned, std::uint64_t> best{~0U, 0};
  for (std::uint64_t counter = 0; counter < trials; ++counter) {
    Bytes input = prefix_from(made.key, signature.bytes);
    if (place == CounterPlace::randomizer) {
      input.resize(input.size() - 8);
      append_big_endian(input, counter, 8);
    }
    message.stream(Counter{counter}, [&](ByteView bytes) { append(input, bytes); });
    const Bytes digest = libcrypto_hash(family.libcrypto_name, input, params.n);
    best = std::min(best, {steps_for(digest, params.digit_bits), counter});
  }
  REQUIRE(found == SearchProgress{trials, Counter{best.second}, best.first});

  Bytes signed_bytes;
  message.stream(found.best, [&](ByteView bytes) { append(signed_bytes, bytes); });
  const Verdict verdict = made.check(signature.bytes, signed_bytes);
  REQUIRE(verdict.valid);
  REQUIRE(verdict.chain_steps == best.first);
}

constexpr std::array<Family, 4> lms_families{{
    {"5/4,5/4", "SHA256"},
    {"LMS_SHA256_M24_H5/LMOTS_SHA256_N24_W8", "SHA256"},
    {"LMS_SHAKE_M32_H5/LMOTS_SHAKE_N32_W1", "SHAKE256"},
    {"LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W2", "SHAKE256"},
}};

constexpr std::array<Family, 7> xmss_families{{
    {"XMSSMT-SHA2_20/4_256", "SHA256"},
    {"XMSSMT-SHA2_20/4_192", "SHA256"},
    {"XMSSMT-SHA2_20/4_512", "SHA512"},
    {"XMSSMT-SHAKE_20/4_256", "SHAKE128"},
    {"XMSSMT-SHAKE_20/4_512", "SHAKE256"},
    {"XMSSMT-SHAKE256_20/4_256", "SHAKE256"},
    {"XMSSMT-SHAKE256_20/4_192", "SHAKE256"},
}};

void for_every_length(const Family& family,
                      const std::function<void(TestKey&, std::size_t length)>& check) {
  TestKey made{family.set};
  const std::size_t block = made.key.parameters.at(0).hash->block_size;
  for (std::size_t length = 0; length <= block; length += sanitized ? 41 : 1) {
    INFO(family.set << ", length " << length);
    check(made, length);
  }
}

void check_appended(const Family& family) {
  for_every_length(family, [&](TestKey& made, std::size_t length) {
    const Bytes head = pattern(length);
    check_tuned(made, family, CounterPlace::message,
                {[&](const Sink& sink) { sink(head); }, Bytes(8), 0});
  });
}

TEST_CASE("an appended counter is the best one at every message length", "[tuning]") {
  for (const Family& family : lms_families) check_appended(family);
  for (const Family& family : std::span{xmss_families}.first(sanitized ? 2 : 7)) {
    check_appended(family);
  }
}

TEST_CASE("a counter inside the message is the best one whatever follows it", "[tuning]") {
  for (const Family& family : {lms_families[0], lms_families[3], xmss_families[1]}) {
    for_every_length(family, [&](TestKey& made, std::size_t length) {
      check_tuned(made, family, CounterPlace::message, {nullptr, pattern(200 + length), 170});
    });
  }
}

TEST_CASE("a counter in the randomizer is the best one at every message length", "[tuning]") {
  for (const Family& family : lms_families) {
    for_every_length(family, [&](TestKey& made, std::size_t length) {
      check_tuned(made, family, CounterPlace::randomizer, plain(pattern(length)));
    });
  }
}

TEST_CASE("the randomizer tunes LMS messages of up to 1 KiB and nothing else", "[tuning]") {
  constexpr CounterPlace place = CounterPlace::randomizer;
  TestKey lms{lms_families[0].set};
  check_tuned(lms, lms_families[0], place, plain(pattern(1024)));
  CHECK(failure_of([&] { lms.signer().search_job(SignatureIndex{0}, plain(pattern(1025)), 2); }) ==
        Failure::usage);
  TestKey xmss{xmss_families[1].set};
  CHECK_THROWS_AS(xmss.signer().search_job(SignatureIndex{0}, plain({}), 2), std::invalid_argument);
}

}  // namespace
}  // namespace hbsign::sign
