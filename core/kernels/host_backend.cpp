#include "core/kernels/host_backend.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "core/kernels/blocks.hpp"
#include "core/kernels/cpu_kernel.hpp"
#include "core/kernels/lanes/words.hpp"
#include "core/kernels/with_family.hpp"

namespace hbsign::kernels {
namespace {

// Streams keep the verifier's own state layout, and only its block functions are replaced.

template <class State>
void update_sha2(State& state, ByteView bytes) {
  constexpr std::size_t block = sizeof state.block;
  const std::size_t used = state.size % block;
  state.size += bytes.size();
  if (used != 0) {
    const std::size_t taken = std::min(block - used, bytes.size());
    std::memcpy(state.block + used, bytes.data(), taken);
    if (used + taken < block) return;
    absorb_sha2(state.h, state.block);
    bytes = bytes.subspan(taken);
  }
  const std::size_t whole = bytes.size() / block * block;
  if (whole != 0) absorb_sha2(state.h, bytes.first(whole));
  std::ranges::copy(bytes.subspan(whole), state.block);
}

template <class F>
void write_digest(const typename F::Word* words, std::uint8_t* digest, unsigned n) {
  for (unsigned i = 0; i < n / F::word_size; ++i)
    Words<F>::write(digest + i * F::word_size, words[i]);
}

// FIPS 180-4, Section 5.1.
template <class F, class State>
void finish_sha2(State& state, std::uint8_t* digest, unsigned n) {
  constexpr std::size_t block = sizeof state.block;
  const std::size_t used = state.size % block;
  std::fill(state.block + used, state.block + block, 0);
  state.block[used] = F::first_padding_byte;
  if (used + F::least_padding > block) {
    absorb_sha2(state.h, state.block);
    std::ranges::fill(state.block, 0);
  }
  Words<Sha512Lanes<0>>::write(state.block + block - 8, 8 * state.size);
  absorb_sha2(state.h, state.block);
  write_digest<F>(state.h, digest, n);
}

using Sponge = Shake256Lanes<0>;  // SHAKE128 differs only in its rate.

void xor_byte(hbs_keccak_state& state, std::size_t position, std::uint8_t byte) {
  state.lanes[position / 8] ^= std::uint64_t{byte} << (8 * (position % 8));
}

void update_keccak(hbs_keccak_state& state, std::size_t rate, ByteView bytes) {
  while (!bytes.empty()) {
    if (state.position == 0 && bytes.size() >= rate) {
      const std::size_t whole = bytes.size() / rate * rate;
      absorb_keccak(state.lanes, rate, bytes.first(whole));
      bytes = bytes.subspan(whole);
      continue;
    }
    const bool is_word = state.position % 8 == 0 && bytes.size() >= 8;
    if (is_word) {
      state.lanes[state.position / 8] ^= Words<Sponge>::read(bytes.data());
    } else {
      xor_byte(state, state.position, bytes[0]);
    }
    state.position += is_word ? 8 : 1;
    bytes = bytes.subspan(is_word ? 8 : 1);
    if (state.position == rate) {
      fastest_permutation()(state.lanes);
      state.position = 0;
    }
  }
}

// FIPS 202, Appendix B.2.
void finish_keccak(hbs_keccak_state& state, std::size_t rate, std::uint8_t* digest, unsigned n) {
  xor_byte(state, state.position, Sponge::first_padding_byte);
  xor_byte(state, rate - 1, 0x80);
  fastest_permutation()(state.lanes);
  write_digest<Sponge>(state.lanes, digest, n);
}

// Nothing unless we know the hash, and the digest is whole words of it.
std::optional<OtsParams> ots_params_of(const hbs_params& params) {
  if (params.n % 8 != 0) return std::nullopt;
  if (params.hash == &hbs_sha256) return OtsParams{Hash::sha256, params.n, params.digit_bits};
  if (params.hash == &hbs_sha512) return OtsParams{Hash::sha512, params.n, params.digit_bits};
  if (params.hash == &hbs_shake128) return OtsParams{Hash::shake128, params.n, params.digit_bits};
  if (params.hash == &hbs_shake256) return OtsParams{Hash::shake256, params.n, params.digit_bits};
  return std::nullopt;
}

void update(const hbs_params& params, hbs_hash_state& state, ByteView bytes) {
  if (params.hash == &hbs_sha256) return update_sha2(state.sha256, bytes);
  if (params.hash == &hbs_sha512) return update_sha2(state.sha512, bytes);
  update_keccak(state.keccak, params.hash->block_size, bytes);
}

void write_digest(const hbs_params& params, hbs_hash_state& state, std::uint8_t* digest) {
  if (params.hash == &hbs_sha256)
    return finish_sha2<Sha256Lanes<0>>(state.sha256, digest, params.n);
  if (params.hash == &hbs_sha512)
    return finish_sha2<Sha512Lanes<0>>(state.sha512, digest, params.n);
  finish_keccak(state.keccak, params.hash->block_size, digest, params.n);
}

hbs_status begin(void* /*context*/, hbs_engine* engine, hbs_stream* stream) {
  if (!ots_params_of(engine->tree.params)) return HBS_DECLINED;
  engine->tree.params.hash->init(&stream->state);
  return HBS_READY;
}

hbs_status absorb(void* /*context*/, hbs_engine* engine, hbs_stream* stream,
                  const std::uint8_t* data, std::size_t size) {
  update(engine->tree.params, stream->state, {data, size});
  return HBS_READY;
}

hbs_status finish(void* /*context*/, hbs_engine* engine, hbs_stream* stream, std::uint8_t* digest) {
  write_digest(engine->tree.params, stream->state, digest);
  return HBS_READY;
}

// The verifier cannot keep a prefix of a stream that we have taken, so we keep it instead.
hbs_status prf(void* /*context*/, hbs_engine* engine, const std::uint8_t* address,
               std::uint8_t* out) {
  const hbs_params& params = engine->tree.params;
  if (params.construction != &hbs_xmss_construction || !ots_params_of(params)) return HBS_DECLINED;
  if (!engine->has_prefix) {
    std::array<std::uint8_t, HBS_MAX_N> three{};  // RFC 8391, Section 5.1.
    three.back() = 3;
    params.hash->init(&engine->prefix);
    update(params, engine->prefix, ByteView{three}.last(params.prefix_size));
    update(params, engine->prefix, {engine->tree.seed, params.n});
    engine->has_prefix = true;
  }
  hbs_hash_state state = engine->prefix;
  update(params, state, {address, HBS_ADDRESS_SIZE});
  write_digest(params, state, out);
  return HBS_READY;
}

std::optional<TreeView> tree_of(const hbs_tree& tree) {
  const hbs_params& params = tree.params;
  const std::optional<OtsParams> ots = ots_params_of(params);
  const bool is_lms = params.construction == &hbs_lms_construction;
  const bool is_xmss = params.construction == &hbs_xmss_construction &&
                       params.prefix_size == (params.n == 24 ? 4 : params.n);
  if (!ots || !(is_lms || is_xmss)) return std::nullopt;
  const ByteView seed{tree.seed, is_lms ? std::size_t{HBS_LMS_ID_SIZE} : params.n};
  return TreeView{is_lms ? TreeKind::lms : TreeKind::xmss,
                  *ots,
                  params.height,
                  seed,
                  {},
                  tree.layer,
                  tree.address};
}

hbs_status chains(void* context, hbs_engine* engine, const hbs_ots* ots,
                  const std::uint8_t** ends) {
  // The verifier is done with the ends before it returns to its caller, so a thread needs one set.
  thread_local std::array<std::uint8_t, most_chains * 32> values;
  const hbs_params& params = engine->tree.params;
  const std::size_t size = std::size_t{params.chains} * params.n;
  const std::optional<TreeView> tree = tree_of(engine->tree);
  if (!tree || params.chains > most_chains || size > values.size()) return HBS_DECLINED;

  std::array<std::uint8_t, most_chains> digits;
  for (std::uint32_t i = 0; i < params.chains; ++i) {
    digits[i] = static_cast<std::uint8_t>(hbs_digit(&params, ots->digits, i));
  }
  std::memcpy(values.data(), ots->values, size);
  try {
    if (!static_cast<const Kernel*>(context)->finish_chains(
            *tree, ots->leaf, {digits.data(), params.chains}, {values.data(), size})) {
      return HBS_DECLINED;
    }
  } catch (const std::exception&) {  // It must not unwind through C.
    return HBS_HASH_FAILED;
  }
  *ends = values.data();
  return HBS_READY;
}

}  // namespace

const hbs_backend* hashing_backend() {
  static constexpr hbs_backend backend = [] {
    hbs_backend table{};
    table.begin = begin;
    table.absorb = absorb;
    table.finish = finish;
    table.prf = prf;
    return table;
  }();
  return &backend;
}

hbs_backend backend_for(const Kernel& kernel) {
  hbs_backend table = *hashing_backend();
  table.context = const_cast<Kernel*>(&kernel);
  table.chains = chains;
  return table;
}

const hbs_backend* host_backend() {
  static const hbs_backend backend = backend_for(best_kernel());
  return &backend;
}

}  // namespace hbsign::kernels
