#include "core/kernels/side_by_side.hpp"

#include <algorithm>

#include "core/support/background.hpp"
#include "tests/unit/kernels/reference.hpp"
#include "tests/unit/support/catch.hpp"

namespace hbsign::test {
namespace {

using namespace kernels;

// Hash i starts with `prefix_size` * i bytes of its own.
void check_side_by_side(const std::vector<Hash>& functions, std::size_t prefix_size,
                        std::size_t piece_size, std::size_t shared_size = 1500) {
  const Bytes shared = pattern(shared_size, 21);
  std::vector<Midstate> hashes(functions.begin(), functions.end());
  std::vector<Midstate*> pointers;
  std::vector<Bytes> messages;
  for (unsigned i = 0; i < hashes.size(); ++i) {
    messages.push_back(pattern(prefix_size * i, 22 + i));
    hashes[i].update(messages[i]);
    append(messages[i], shared);
    pointers.push_back(&hashes[i]);
  }
  const SideBySide together{pointers};
  for (std::size_t at = 0; at < shared.size(); at += piece_size) {
    together(ByteView{shared}.subspan(at, std::min(piece_size, shared.size() - at)));
  }
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    INFO("hash " << i << " of " << hashes.size() << ", " << prefix_size << ", " << piece_size);
    REQUIRE(hashes[i].digest(32) == reference_hash(functions[i], messages[i], 32));
  }
}

TEST_CASE("hashes side by side give libcrypto's digests, whatever their prefixes", "[kernels]") {
  for (std::size_t count = 1; count <= 6; ++count) {
    for (std::size_t prefix_size = 0; prefix_size <= 64; ++prefix_size) {
      for (const std::size_t piece_size : {63U, 127U, 128U, 191U, 640U, 1500U}) {
        check_side_by_side(std::vector(count, Hash::sha256), prefix_size, piece_size);
      }
    }
  }
}

TEST_CASE("other hash functions may run beside SHA-256", "[kernels]") {
  check_side_by_side({Hash::sha256, Hash::shake256, Hash::sha256, Hash::shake128}, 27, 700);
}

TEST_CASE("pieces long enough for a second core give the same digests", "[kernels]") {
  const std::size_t total = 2 * background_piece + 999;
  for (std::size_t count = 1; count <= 5; ++count) {
    check_side_by_side(std::vector(count, Hash::sha256), 27, background_piece, total);
  }
  check_side_by_side({Hash::shake256, Hash::sha256, Hash::shake256}, 27, background_piece, total);
}

TEST_CASE("a hash put before a sink sees the same bytes as that sink", "[kernels]") {
  const Bytes message = pattern(700, 23);
  Midstate first{Hash::sha256}, second{Hash::shake256}, joined{Hash::sha256}, apart{Hash::sha256};
  const Sink hashing = SideBySide{{&first, &second}};
  const Sink all = SideBySide::before(joined, hashing);
  CHECK(all.target<SideBySide>() != nullptr);
  all(message);
  Bytes copy;
  const Sink copying = [&](ByteView bytes) { append(copy, bytes); };
  SideBySide::before(apart, copying)(message);
  CHECK(copy == message);
  CHECK(second.digest(32) == reference_hash(Hash::shake256, message, 32));
  for (const Midstate& hash : {first, joined, apart}) CHECK(hash.sha256() == sha256(message));
}

TEST_CASE("one hash cannot run beside itself", "[kernels]") {
  Midstate hash{Hash::sha256};
  CHECK_THROWS_AS(SideBySide({&hash, &hash}), std::invalid_argument);
}

}  // namespace
}  // namespace hbsign::test
