// Several hashes of the same bytes in one pass.
#pragma once

#include <vector>

#include "core/kernels/midstate.hpp"
#include "core/support/stream.hpp"

namespace hbsign::kernels {

// One SHA-256 hash spends most of its time waiting for its own previous rounds. On a CPU with the
// SHA extensions this fills those gaps with the rounds of other hashes. A second core takes
// half of the hashes of a long piece, unless the first has room for all. It serves as a Sink.
class SideBySide {
 public:
  // The hashes are borrowed, and must be distinct. Each may have absorbed a prefix of any length,
  // and may be read or updated on its own between calls.
  explicit SideBySide(std::vector<Midstate*> hashes);

  // Adds `bytes` to every hash. Pieces of 16 KiB or more run at full speed.
  void operator()(ByteView bytes) const;

  // A sink that updates `hash` and passes the bytes on to `next`, borrowing both. If `next` is a
  // SideBySide, `hash` joins its hashes, so that hashes of different layers can share one pass.
  static Sink before(Midstate& hash, const Sink& next);

 private:
  using Hashes = std::span<Midstate* const>;

  static bool is_sha256(const Midstate* hash) { return hash->hash_ == Hash::sha256; }
  static void update_here(Hashes hashes, ByteView bytes);
  static void update_interleaved(Hashes hashes, ByteView bytes);
  bool needs_second_core() const;

  std::vector<Midstate*> hashes_;  // Those of SHA-256 first.
};

}  // namespace hbsign::kernels
