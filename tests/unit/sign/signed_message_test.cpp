#include "core/sign/signed_message.hpp"

#include "core/sign/hierarchy.hpp"
#include "tests/unit/sign/fixtures.hpp"

namespace hbsign::sign {
namespace {

TEST_CASE("signing reads a long message once, and the signature verifies on its own", "[sign]") {
  TestKey key{GENERATE(as<std::string>{}, "5/1", "5/1,5/1", "LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W1")};
  std::uint64_t index = 0;
  for (const std::size_t size : {0U, 9U, 10U, 74U, 90U, 1000U}) {
    const Bytes bytes = pattern(SignedMessage::long_message + 128 + size);
    int reads = 0;
    const Message message{[&](const Sink& sink) {
                            ++reads;
                            sink(bytes);
                          },
                          {},
                          std::nullopt};
    CHECK(key.check(key.signer().sign(key.reserve(index++), message).bytes, bytes).valid);
    CHECK(reads == 1);
  }
}

TEST_CASE("the check before release passes only this message behind the signature's own prefix",
          "[sign]") {
  TestKey key{"5/2"};
  const Bytes bytes = pattern(2 * SignedMessage::long_message);
  const Signature signature = key.sign(3, bytes);
  const auto trees = Hierarchy::at(key.key.parameters, key.key.seed, signature.index);
  const auto verifies = [&](const Bytes& message, const Bytes& candidate) {
    const SignedMessage hashed{
        trees->tree(0).public_part(),
        trees->message_prefix(trees->randomizer(), key_root(key.key.public_key)),
        [&](const Sink& sink) { sink(message); }};
    return hashed.verify(key.key.public_key, candidate).valid;
  };
  CHECK(verifies(bytes, signature.bytes));
  CHECK_FALSE(verifies(pattern(bytes.size(), 1), signature.bytes));

  // The chains still sign the digest that was taken, so only the prefix can give this one away.
  Bytes other_randomizer = signature.bytes;
  other_randomizer.at(12) ^= 1;  // RFC 8554, Section 3.3: Nspk, q and the type come first.
  CHECK_FALSE(verifies(bytes, other_randomizer));
}

}  // namespace
}  // namespace hbsign::sign
