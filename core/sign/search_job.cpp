#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/sign/engine.hpp"
#include "core/sign/hashes.hpp"
#include "core/sign/search.hpp"
#include "core/sign/tuning_model.hpp"
#include "core/support/error.hpp"

namespace hbsign::sign {
namespace {

void require(bool condition, const std::string& fault) {
  if (condition) return;
  throw Error{Failure::usage, "the search job " + fault,
              "export it again with \"hbsign sign --export-job\""};
}

// Whether some parameter set pairs this hash with these Winternitz parameters.
bool is_used(const HashFunction& hash, unsigned n, unsigned digit_bits) {
  const bool lms_digits = digit_bits == 1 || digit_bits == 2 || digit_bits == 4 || digit_bits == 8;
  if (!hash.in_kernels) return n == 32 && (digit_bits == 4 || digit_bits == 8);
  switch (*hash.in_kernels) {
    case kernels::Hash::sha512:
      return n == 64 && digit_bits == 4;
    case kernels::Hash::shake128:
      return n == 32 && digit_bits == 4;
    case kernels::Hash::shake256:
      if (n == 64) return digit_bits == 4;
      [[fallthrough]];
    case kernels::Hash::sha256:
      return (n == 24 || n == 32) && lms_digits;
  }
  return false;
}

void append_sized(Bytes& out, ByteView bytes) {
  append_big_endian(out, bytes.size(), 4);
  append(out, bytes);
}

}  // namespace

SearchJob::SearchJob(Fields fields) : fields_{std::move(fields)} {
  const Fields& f = fields_;
  const HashFunction* hash = find_hash(f.hash);
  require(hash != nullptr, "names an unknown hash function");
  require(is_used(*hash, f.digest_size, f.digit_bits), "matches no parameter set");
  require(f.state.size() == hash->state_size, "has a hash state of the wrong size");
  require(f.absorbed % hash->table->block_size == 0 && f.absorbed < std::uint64_t{1} << 60,
          "has a hash state of an impossible length");
  require(f.remaining.size() <= max_remaining, "has too many bytes after its hash state");
  require(
      f.remaining.size() >= counter_size && f.counter_offset <= f.remaining.size() - counter_size,
      "has its counter outside its bytes");
  require(f.begin < f.end, "has no counter to try");

  params_.hash = hash->table;
  params_.n = static_cast<std::uint8_t>(f.digest_size);
  params_.digit_bits = static_cast<std::uint8_t>(f.digit_bits);
  params_.chains = static_cast<std::uint16_t>(Winternitz{f.digest_size, f.digit_bits}.chains());
  midstate_ = resume(*hash, {f.state, f.absorbed});
}

SearchJob SearchJob::between(const hbs_params& params,
                             const std::function<void(const Sink&)>& before, ByteView after,
                             std::uint64_t trials) {
  const HashFunction* hash = find_hash(params.hash);
  if (!hash) throw std::invalid_argument{"a search job cannot name this hash"};
  auto [state, remaining] = absorb(*hash, before);
  const std::size_t offset = remaining.size();
  remaining.resize(offset + counter_size);
  append(remaining, after);
  return SearchJob{{.hash = std::string{hash->name},
                    .digest_size = params.n,
                    .digit_bits = params.digit_bits,
                    .state = std::move(state.words),
                    .absorbed = state.absorbed,
                    .remaining = std::move(remaining),
                    .counter_offset = offset,
                    .begin = 0,
                    .end = trials}};
}

std::optional<SearchJob> SearchJob::shard(std::uint64_t number, std::uint64_t count) const {
  if (number >= count) throw std::invalid_argument{"no such shard"};
  const std::uint64_t size = end() - begin();
  // The first size % count shards take one counter more than the rest.
  const auto start = [&](std::uint64_t i) { return size / count * i + std::min(i, size % count); };
  SearchJob part = *this;
  part.fields_.begin = begin() + start(number);
  part.fields_.end = begin() + start(number + 1);
  if (part.begin() == part.end()) return std::nullopt;
  return part;
}

Bytes SearchJob::serialize() const {
  Bytes out = to_bytes(bytes_of("hbsign search job 1"));
  append_sized(out, bytes_of(fields_.hash));
  append_big_endian(out, fields_.digest_size, 1);
  append_big_endian(out, fields_.digit_bits, 1);
  append_sized(out, fields_.state);
  append_big_endian(out, fields_.absorbed, 8);
  append_sized(out, fields_.remaining);
  append_big_endian(out, fields_.counter_offset, 4);
  append_big_endian(out, fields_.begin, 8);
  append_big_endian(out, fields_.end, 8);
  return out;
}

Sha256Digest SearchJob::id() const { return sha256(serialize()); }

Bytes SearchJob::digest(Counter counter) const {
  Bytes spelled;
  append_big_endian(spelled, static_cast<std::uint64_t>(counter), counter_size);
  const ByteView remaining = fields_.remaining;
  hbs_hash_state state = midstate_;
  for (const ByteView part : {remaining.first(fields_.counter_offset), ByteView{spelled},
                              remaining.subspan(fields_.counter_offset + counter_size)}) {
    params_.hash->update(&state, part.data(), part.size());
  }
  Bytes out(params_.n);
  params_.hash->finish(&state, out.data(), out.size());
  return out;
}

std::uint32_t SearchJob::chain_steps(Counter counter) const {
  const hbs_digits digits = digits_of(params_, digest(counter));
  return hbs_chain_steps(&params_, &digits);
}

}  // namespace hbsign::sign
