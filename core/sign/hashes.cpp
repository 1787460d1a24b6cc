#include "core/sign/hashes.hpp"

#include <algorithm>
#include <array>

#include "core/kernels/side_by_side.hpp"
#include "hbs/variants.h"

namespace hbsign::sign {
namespace {

using kernels::Hash;

constexpr std::array<HashFunction, 9> functions{{
    {"sha256", &hbs_sha256, Hash::sha256, 32},
    {"sha512", &hbs_sha512, Hash::sha512, 64},
    {"shake128", &hbs_shake128, Hash::shake128, 200},
    {"shake256", &hbs_shake256, Hash::shake256, 200},
    {"gimli", &hbs_gimli, std::nullopt, 48},
    {"keccak800-22", &hbs_keccak800_22, std::nullopt, 100},
    {"keccak800-12", &hbs_keccak800_12, std::nullopt, 100},
    {"keccak800-22-rate64", &hbs_keccak800_22_rate64, std::nullopt, 100},
    {"keccak800-12-rate64", &hbs_keccak800_12_rate64, std::nullopt, 100},
}};

template <typename Key>
const HashFunction* find_by(Key HashFunction::*field, Key key) {
  const auto found = std::ranges::find(functions, key, field);
  return found == functions.end() ? nullptr : &*found;
}

// Into words that start as zero.
template <typename Word>
void load_words(ByteView bytes, bool big_endian, Word* words) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::size_t byte = big_endian ? sizeof(Word) - 1 - at % sizeof(Word) : at % sizeof(Word);
    words[at / sizeof(Word)] |= Word{bytes[at]} << 8 * byte;
  }
}

Absorbed absorb_small_sponge(const HashFunction& hash,
                             const std::function<void(const Sink&)>& input) {
  hbs_hash_state state;
  hash.table->init(&state);
  Absorbed out;
  input([&](ByteView bytes) {
    append(out.pending, bytes);
    const std::size_t whole = out.pending.size() - out.pending.size() % hash.table->block_size;
    hash.table->update(&state, out.pending.data(), whole);
    out.pending = to_bytes(ByteView{out.pending}.subspan(whole));
    out.state.absorbed += whole;
  });
  for (std::size_t at = 0; at < hash.state_size; ++at) {
    out.state.words.push_back(
        static_cast<std::uint8_t>(state.sponge32.words[at / 4] >> at % 4 * 8));
  }
  return out;
}

}  // namespace

const HashFunction* find_hash(std::string_view name) { return find_by(&HashFunction::name, name); }
const HashFunction* find_hash(const hbs_hash* table) {
  return find_by(&HashFunction::table, table);
}

Absorbed absorb(const HashFunction& hash, const std::function<void(const Sink&)>& input) {
  if (!hash.in_kernels) return absorb_small_sponge(hash, input);
  kernels::Midstate midstate{*hash.in_kernels};
  input(kernels::SideBySide{{&midstate}});
  return {midstate.state(), to_bytes(midstate.pending())};
}

hbs_hash_state resume(const HashFunction& hash, const kernels::HashState& state) {
  hbs_hash_state out;
  if (hash.in_kernels == Hash::sha256) {
    out.sha256 = {.h = {}, .block = {}, .size = state.absorbed};
    load_words(state.words, true, out.sha256.h);
  } else if (hash.in_kernels == Hash::sha512) {
    out.sha512 = {.h = {}, .block = {}, .size = state.absorbed};
    load_words(state.words, true, out.sha512.h);
  } else if (hash.in_kernels) {
    out.keccak = {};
    load_words(state.words, false, out.keccak.lanes);
  } else {
    out.sponge32 = {};
    load_words(state.words, false, out.sponge32.words);
  }
  return out;
}

}  // namespace hbsign::sign
