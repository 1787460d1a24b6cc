// Four interleaved SHA-256 hashes on the ARMv8 cryptographic extension.
#include <arm_neon.h>

#include "core/kernels/lanes/routines_for.hpp"
#include "core/kernels/lanes/sha256_instructions.hpp"

namespace hbsign::kernels {
namespace {

struct Armv8Sha2 {
  static constexpr unsigned layout[2][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}};

  static HBSIGN_INLINE void four_rounds(Quad& abcd, Quad& efgh, Quad k_plus_w) {
    const Quad old_abcd = abcd;
    abcd = vsha256hq_u32(abcd, efgh, k_plus_w);
    efgh = vsha256h2q_u32(efgh, old_abcd, k_plus_w);
  }

  static HBSIGN_INLINE Quad next_words(Quad w0, Quad w4, Quad w8, Quad w12) {
    return vsha256su1q_u32(vsha256su0q_u32(w0, w4), w8, w12);
  }
};

}  // namespace

constinit const Routines armv8_sha2_routines = routines_for<Sha256Instructions<Armv8Sha2>>();

}  // namespace hbsign::kernels
