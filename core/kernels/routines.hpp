// Between the kernels' front, which checks arguments and is built for any CPU, and the code that
// is built for one instruction set. Only plain data crosses, and it has been checked.
#pragma once

#include "core/kernels/kernel.hpp"

namespace hbsign::kernels {

// The chains of one one-time key. A signer derives their starts and takes chain i to digits[i];
// a verifier, whose tree has no secret seed, takes it from there to its end.
struct ChainWalk {
  std::uint32_t leaf;
  const std::uint8_t* digits;
  const std::uint16_t* order;  // The chains to walk, longest first, so that lanes stop together.
  unsigned count;
  std::uint8_t* values;  // n bytes for each chain, whether walked or not.
};

// Trials whose counters differ only in their last one or two bytes, which lie in one block.
struct SearchRun {
  OtsParams ots;
  const std::uint8_t* state;  // Before that block, as in HashState.
  const std::uint8_t* block;
  unsigned low_offset;  // Of those bytes in the block,
  unsigned low_size;    // and how many they are.
  const void* tail;     // The blocks that follow, padded and expanded, in the family's words.
  std::size_t tail_blocks;
  std::uint64_t first;
  unsigned count;
};

// One hash function on one instruction set. Secrets stay on the stack, which the front wipes.
struct Routines {
  void (*leaves)(const TreeView& tree, std::uint32_t first, unsigned count, std::uint8_t* out);
  void (*parents)(const TreeView& tree, unsigned height, std::uint32_t first, unsigned count,
                  const std::uint8_t* children, std::uint8_t* out);
  void (*walk)(const TreeView& tree, const ChainWalk& walk);
  // Replaces `best`, which is for lower counters, if a trial needs fewer steps.
  void (*search)(const SearchRun& run, Trial& best);
};

// Keccak-f[1600] on one state, for long messages.
using Permutation = void (*)(std::uint64_t* state);

struct RoutineSet {
  Routines sha256, sha512, shake128, shake256;
  Permutation permute;
};

// One long SHA-256 hash: its state, as in HashState, and the blocks that it takes next.
struct BlockStream {
  std::uint8_t* state;
  const std::uint8_t* blocks;
};

// Advances `count` streams, from two to `most_streams`, each by `size` bytes of whole blocks.
using AbsorbStreams = void (*)(const BlockStream* streams, std::size_t count, std::size_t size);
inline constexpr std::size_t most_streams = 4;

// The long loops of SHA-256, written for the SHA extensions alone.
struct ShaNiLoops {
  decltype(Routines::leaves) leaves;
  decltype(Routines::search) search;
  AbsorbStreams absorb_streams;
};

struct Avx512Routines {
  RoutineSet one_stream, two_streams;
};

// Defined in cpu/. Check the CPU before calling through any but the first.
extern const RoutineSet portable_routines;
#if defined(__x86_64__)
extern const RoutineSet avx2_routines;
extern const Avx512Routines avx512_routines;
extern const Routines sha_ni_routines;
extern const ShaNiLoops sha_ni_avx_routines;
#elif defined(__aarch64__)
extern const RoutineSet neon_routines;
extern const Routines armv8_sha2_routines;
#endif

}  // namespace hbsign::kernels
