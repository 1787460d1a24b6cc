// From a hash chosen at run time to its one-lane family, for code that needs its sizes or words.
#pragma once

#include "core/kernels/kernel.hpp"
#include "core/kernels/lanes/keccak.hpp"
#include "core/kernels/lanes/sha2.hpp"

namespace hbsign::kernels {
namespace {

template <class Work>
auto with_family(Hash hash, Work work) {
  if (hash == Hash::sha256) return work(Sha256Lanes<0>{});
  if (hash == Hash::sha512) return work(Sha512Lanes<0>{});
  if (hash == Hash::shake128) return work(Shake128Lanes<0>{});
  return work(Shake256Lanes<0>{});
}

}  // namespace
}  // namespace hbsign::kernels
