// Prints, for each kernel of this CPU, its name and a digest of its answers to fixed questions.
// The unit tests judge the host's kernels; equal digests carry that judgement to emulated CPUs.
#include <cstdio>

#include "core/kernels/midstate.hpp"

namespace {

using namespace hbsign;
using namespace hbsign::kernels;

Bytes ramp(std::size_t size, unsigned step) {
  Bytes bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>(i * step + i / 7);
  return bytes;
}

void add_tree(Midstate& transcript, const Kernel& kernel, TreeKind scheme, OtsParams ots,
              unsigned chains) {
  const std::size_t n = ots.n;
  const Bytes public_seed = ramp(scheme == TreeKind::lms ? 16 : n, 3), secret_seed = ramp(n, 5);
  const TreeView tree{scheme, ots, 20, public_seed, secret_seed, 2, 0x123456789};
  Bytes leaves((ots.hash == Hash::sha256 ? 5 : 2) * n), parents(19 * n), values(chains * n);
  Bytes digits = ramp(chains, 11);
  for (std::uint8_t& digit : digits)
    digit = static_cast<std::uint8_t>(digit % (1U << ots.digit_bits));
  bool taken = kernel.leaves(tree, 0xfffe, leaves) &&
               kernel.parents(tree, 3, 250, ramp(2 * parents.size(), 13), parents) &&
               kernel.chains(tree, 77, digits, values);
  for (const Bytes& answer : {leaves, parents, values}) transcript.update(answer);
  taken = taken && kernel.finish_chains(tree, 77, digits, values);
  transcript.update(values);
  if (!taken) std::puts("declined");
}

void add_searches(Midstate& transcript, const Kernel& kernel, OtsParams ots) {
  for (std::size_t offset = 0; offset < block_size(ots.hash); ++offset) {
    Midstate prefix{ots.hash};
    prefix.update(ramp(200 + offset, 17));
    const SearchInput job = make_job(ots, prefix, ramp(offset % 9 == 0 ? 300 : 0, 19));
    const Trial best = kernel.search(job, {0xfff5, 21}).value();
    Bytes answer;
    append_big_endian(answer, best.counter, 8);
    append_big_endian(answer, best.chain_steps, 4);
    transcript.update(answer);
  }
}

}  // namespace

int main() {
  for (const Kernel* kernel : cpu_kernels()) {
    Midstate transcript{Hash::sha256};
    for (const Hash hash : {Hash::sha256, Hash::shake256}) {
      add_tree(transcript, *kernel, TreeKind::lms, {hash, 32, 4}, 67);
      add_tree(transcript, *kernel, TreeKind::lms, {hash, 24, 2}, 101);
      add_tree(transcript, *kernel, TreeKind::xmss, {hash, 24, 4}, 51);
    }
    add_tree(transcript, *kernel, TreeKind::xmss, {Hash::sha256, 32, 4}, 67);
    add_tree(transcript, *kernel, TreeKind::xmss, {Hash::shake128, 32, 4}, 67);
    add_tree(transcript, *kernel, TreeKind::xmss, {Hash::sha512, 64, 4}, 131);
    for (const OtsParams ots :
         {OtsParams{}, OtsParams{Hash::sha512, 64, 4}, OtsParams{Hash::shake128, 32, 4},
          OtsParams{Hash::shake256, 24, 8}}) {
      add_searches(transcript, *kernel, ots);
    }
    std::printf("%s %s\n", std::string{kernel->name()}.c_str(),
                to_hex(transcript.digest(32)).c_str());
  }
}
