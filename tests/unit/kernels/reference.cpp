#include "tests/unit/kernels/reference.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

namespace hbsign::test {
namespace {

using kernels::Hash;
using kernels::OtsParams;
using kernels::TreeKind;
using kernels::TreeView;

constexpr std::array hash_names{"SHA256", "SHA512", "SHAKE128", "SHAKE256"};

Bytes number(std::uint64_t value, std::size_t width) {
  Bytes bytes;
  append_big_endian(bytes, value, width);
  return bytes;
}

Bytes joined(std::initializer_list<ByteView> parts) {
  Bytes whole;
  for (const ByteView part : parts) append(whole, part);
  return whole;
}

Bytes lms_hash(const TreeView& tree, std::uint32_t index, unsigned tag, ByteView body) {
  return reference_hash(tree.ots.hash,
                        joined({tree.public_seed, number(index, 4), number(tag, 2), body}),
                        tree.ots.n);
}

Bytes xmss_hash(const TreeView& tree, unsigned function, ByteView key, ByteView message) {
  const unsigned n = tree.ots.n;
  return reference_hash(tree.ots.hash, joined({number(function, n == 24 ? 4 : n), key, message}),
                        n);
}

using Address = std::array<std::uint32_t, 4>;  // The type and the three words after it.

Bytes encode(const TreeView& tree, const Address& address, unsigned key_and_mask) {
  Bytes bytes = joined({number(tree.layer, 4), number(tree.address, 8)});
  for (const std::uint32_t word : address) append_big_endian(bytes, word, 4);
  append_big_endian(bytes, key_and_mask, 4);
  return bytes;
}

// F for one value, H for two.
Bytes masked_hash(const TreeView& tree, const Address& address, ByteView values) {
  const auto prf = [&](unsigned i) {
    return xmss_hash(tree, 3, tree.public_seed, encode(tree, address, i));
  };
  const bool is_pair = values.size() > tree.ots.n;
  Bytes masked = is_pair ? joined({prf(1), prf(2)}) : prf(1);
  for (std::size_t i = 0; i < masked.size(); ++i) masked[i] ^= values[i];
  return xmss_hash(tree, is_pair ? 1 : 0, prf(0), masked);
}

Bytes chain(const TreeView& tree, std::uint32_t leaf, unsigned i, unsigned steps) {
  if (tree.scheme == TreeKind::lms) {
    Bytes value = lms_hash(tree, leaf, i, joined({number(0xff, 1), tree.secret_seed}));
    for (unsigned j = 0; j < steps; ++j)
      value = lms_hash(tree, leaf, i, joined({number(j, 1), value}));
    return value;
  }
  Bytes value = xmss_hash(tree, 4, tree.secret_seed,
                          joined({tree.public_seed, encode(tree, {0, leaf, i, 0}, 0)}));
  for (unsigned j = 0; j < steps; ++j) value = masked_hash(tree, {0, leaf, i, j}, value);
  return value;
}

}  // namespace

Bytes pattern(std::size_t size, unsigned seed) {
  return reference_hash(Hash::shake128, number(seed, 4), static_cast<unsigned>(size));
}

Bytes reference_hash(Hash hash, ByteView message, unsigned n) {
  static const auto functions = [] {
    std::array<EVP_MD*, hash_names.size()> fetched{};
    for (std::size_t i = 0; i < fetched.size(); ++i)
      fetched[i] = EVP_MD_fetch(nullptr, hash_names[i], nullptr);
    return fetched;
  }();
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
  Bytes digest(std::max(n, 64U));
  const bool is_shake = hash == Hash::shake128 || hash == Hash::shake256;
  if (EVP_DigestInit_ex(context.get(), functions.at(static_cast<std::size_t>(hash)), nullptr) !=
          1 ||
      EVP_DigestUpdate(context.get(), message.data(), message.size()) != 1 ||
      (is_shake ? EVP_DigestFinalXOF(context.get(), digest.data(), digest.size())
                : EVP_DigestFinal_ex(context.get(), digest.data(), nullptr)) != 1) {
    throw std::runtime_error{"libcrypto failed"};
  }
  digest.resize(n);
  return digest;
}

Bytes reference_digits(const OtsParams& ots, ByteView digest) {
  const unsigned bits = ots.digit_bits, top = (1U << bits) - 1;
  Bytes digits;
  unsigned checksum = 0;
  for (const unsigned byte : digest) {
    for (unsigned shift = 8; shift != 0; shift -= bits) {
      digits.push_back(static_cast<std::uint8_t>(byte >> (shift - bits) & top));
      checksum += top - digits.back();
    }
  }
  unsigned width = 0;
  while ((digits.size() * top) >> width != 0) width += bits;
  for (; width != 0; width -= bits)
    digits.push_back(static_cast<std::uint8_t>(checksum >> (width - bits) & top));
  return digits;
}

Bytes reference_chains(const TreeView& tree, std::uint32_t leaf, ByteView digits) {
  Bytes values;
  for (unsigned i = 0; i < digits.size(); ++i) append(values, chain(tree, leaf, i, digits[i]));
  return values;
}

Bytes reference_leaf(const TreeView& tree, std::uint32_t leaf) {
  const std::size_t n = tree.ots.n;
  Bytes digits = reference_digits(tree.ots, Bytes(n));
  std::ranges::fill(digits, (1U << tree.ots.digit_bits) - 1);
  Bytes row = reference_chains(tree, leaf, digits);
  if (tree.scheme == TreeKind::lms) {
    return lms_hash(tree, (1U << tree.height) + leaf, 0x8282, lms_hash(tree, leaf, 0x8080, row));
  }
  for (unsigned height = 0; row.size() > n; ++height) {
    Bytes above;
    ByteView rest = row;
    for (unsigned i = 0; rest.size() >= 2 * n; ++i, rest = rest.subspan(2 * n)) {
      append(above, masked_hash(tree, {1, leaf, height, i}, rest.first(2 * n)));
    }
    append(above, rest);
    row = above;
  }
  return row;
}

Bytes reference_parent(const TreeView& tree, unsigned height, std::uint32_t index,
                       ByteView children) {
  if (tree.scheme == TreeKind::xmss) return masked_hash(tree, {2, 0, height - 1, index}, children);
  return lms_hash(tree, (1U << (tree.height - height)) + index, 0x8383, children);
}

kernels::Trial reference_search(const OtsParams& ots, ByteView before, ByteView after,
                                kernels::CounterRange range) {
  kernels::Trial best{~0U, 0};
  for (std::uint64_t i = 0; i < range.count; ++i) {
    const Bytes message = joined({before, number(range.first + i, 8), after});
    std::uint32_t steps = 0;
    for (const unsigned digit : reference_digits(ots, reference_hash(ots.hash, message, ots.n))) {
      steps += (1U << ots.digit_bits) - 1 - digit;
    }
    if (steps < best.chain_steps) best = {steps, range.first + i};
  }
  return best;
}

std::vector<TreeView> standard_trees() {
  static const Bytes public_seed = pattern(64, 1), secret_seed = pattern(64, 2);
  std::vector<TreeView> trees;
  const auto add = [&](TreeKind scheme, OtsParams ots) {
    const bool is_lms = scheme == TreeKind::lms;
    trees.push_back({scheme, ots, 25, ByteView{public_seed}.first(is_lms ? 16 : ots.n),
                     ByteView{secret_seed}.first(ots.n), is_lms ? 0 : 11U,
                     is_lms ? 0 : 0x0123456789abcdefU});
  };
  for (const Hash hash : {Hash::sha256, Hash::shake256}) {
    for (const unsigned n : {24U, 32U}) {
      for (const unsigned bits : {1U, 2U, 4U, 8U}) add(TreeKind::lms, {hash, n, bits});
      add(TreeKind::xmss, {hash, n, 4});
    }
  }
  add(TreeKind::xmss, {Hash::sha512, 64, 4});
  add(TreeKind::xmss, {Hash::shake128, 32, 4});
  add(TreeKind::xmss, {Hash::shake256, 64, 4});
  return trees;
}

std::string describe(const TreeView& tree) {
  return std::string{tree.scheme == TreeKind::lms ? "LMS " : "XMSS "} +
         hash_names.at(static_cast<std::size_t>(tree.ots.hash)) +
         " n=" + std::to_string(tree.ots.n) + " w=" + std::to_string(tree.ots.digit_bits);
}

}  // namespace hbsign::test
