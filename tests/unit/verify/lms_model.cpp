#include "tests/unit/verify/lms_model.hpp"

#include <openssl/sha.h>

#include <bit>

namespace hbsign::test {
namespace {

const Bytes kModelId(16, 0x49);
const Bytes kModelRandomizer(32, 0x43);

Bytes model_hash(std::uint32_t number, unsigned tag, std::initializer_list<ByteView> parts) {
  Bytes input = kModelId;
  append_big_endian(input, number, 4);
  append_big_endian(input, tag, 2);
  for (const ByteView part : parts) append(input, part);
  return libcrypto_sha256(input);
}

std::vector<unsigned> model_digits(const ModelTree& tree, ByteView message) {
  const unsigned top = (1U << tree.w) - 1;
  std::vector<unsigned> digits;
  unsigned checksum = 0;
  for (const unsigned byte : model_hash(tree.leaf, 0x8181, {kModelRandomizer, message})) {
    for (unsigned left = 8; left != 0; left -= tree.w) {
      digits.push_back(byte >> (left - tree.w) & top);
      checksum += top - digits.back();
    }
  }
  const std::map<unsigned, unsigned> checksum_digits{{1, 9}, {2, 5}, {4, 3}, {8, 2}};
  for (unsigned i = checksum_digits.at(tree.w); i-- > 0;) {
    digits.push_back(checksum >> (i * tree.w) & top);
  }
  return digits;
}

}  // namespace

Bytes libcrypto_sha256(ByteView bytes) {
  Bytes digest(32);
  SHA256(bytes.data(), bytes.size(), digest.data());
  return digest;
}

unsigned model_chain_steps(const ModelTree& tree, ByteView message) {
  unsigned steps = 0;
  for (const unsigned digit : model_digits(tree, message)) steps += (1U << tree.w) - 1 - digit;
  return steps;
}

SignedMessage model_lms(const ModelTree& tree, ByteView message) {
  const unsigned type = 4 + tree.height / 5;
  const auto ots_type = static_cast<unsigned>(std::bit_width(tree.w));
  SignedMessage out{"model", HBS_LMS, {}, to_bytes(message), {}};
  append_big_endian(out.signature, tree.leaf, 4);
  append_big_endian(out.signature, ots_type, 4);
  append(out.signature, kModelRandomizer);

  Bytes ends;
  unsigned chain = 0;
  for (const unsigned digit : model_digits(tree, message)) {
    Bytes value = model_hash(tree.leaf, chain, {});
    for (unsigned j = 0;; j++) {
      if (j == digit) append(out.signature, value);
      if (j == (1U << tree.w) - 1) break;
      value = model_hash(tree.leaf, chain, {Bytes{static_cast<std::uint8_t>(j)}, value});
    }
    append(ends, value);
    chain++;
  }
  append_big_endian(out.signature, type, 4);

  std::uint32_t number = (1U << tree.height) + tree.leaf;
  Bytes node = model_hash(number, 0x8282, {model_hash(tree.leaf, 0x8080, {ends})});
  for (unsigned i = 0; i < tree.height; i++, number /= 2) {
    const Bytes sibling = model_hash(number ^ 1, 0, {});
    append(out.signature, sibling);
    node = number % 2 == 1 ? model_hash(number / 2, 0x8383, {sibling, node})
                           : model_hash(number / 2, 0x8383, {node, sibling});
  }
  append_big_endian(out.public_key, type, 4);
  append_big_endian(out.public_key, ots_type, 4);
  append(out.public_key, kModelId);
  append(out.public_key, node);
  return out;
}

SignedMessage model_hss(const std::vector<ModelTree>& levels, ByteView message) {
  SignedMessage below = model_lms(levels.back(), message);
  Bytes tail = below.signature;
  for (std::size_t i = levels.size() - 1; i-- > 0;) {
    below = model_lms(levels[i], below.public_key);
    tail.insert(tail.begin(), below.message.begin(), below.message.end());
    tail.insert(tail.begin(), below.signature.begin(), below.signature.end());
  }
  SignedMessage out{"model", HBS_HSS, {}, to_bytes(message), {}};
  append_big_endian(out.public_key, levels.size(), 4);
  append(out.public_key, below.public_key);
  append_big_endian(out.signature, levels.size() - 1, 4);
  append(out.signature, tail);
  return out;
}

}  // namespace hbsign::test
