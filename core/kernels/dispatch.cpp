// Which kernels this CPU can run, and which one to use.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "core/kernels/cpu_kernel.hpp"
#include "core/kernels/pointers_to.hpp"
#include "core/kernels/raced_kernel.hpp"
#include "core/support/error.hpp"

namespace hbsign::kernels {
namespace {

// The SHA-256 instructions leave the other hashes to the best vector unit.
[[maybe_unused]] RoutineSet with_sha256(RoutineSet others, const Routines& sha256) {
  others.sha256 = sha256;
  return others;
}

#if defined(__x86_64__)
bool has_sha_ni() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __builtin_cpu_supports("sse4.1") && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
         (ebx & bit_SHA) != 0;
}
#endif

std::vector<CpuKernel> detect() {
  std::vector<CpuKernel> found;
#if defined(__x86_64__)
  // __builtin_cpu_supports() also asks whether the system saves the wide registers.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 =
      avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl");
  if (avx512) {
    found.emplace_back("avx512", avx512_routines.one_stream);
    found.emplace_back("avx512x2", avx512_routines.two_streams);
  }
  if (has_sha_ni()) {
    Routines sha256 = sha_ni_routines;
    if (__builtin_cpu_supports("avx")) {  // Some Atoms lack it.
      sha256.leaves = sha_ni_avx_routines.leaves;
      sha256.search = sha_ni_avx_routines.search;
    }
    found.emplace_back("sha-ni", with_sha256(avx2 ? avx2_routines : portable_routines, sha256));
  }
  if (avx2) found.emplace_back("avx2", avx2_routines);
#elif defined(__aarch64__)
#if defined(__linux__)
  const bool sha2 = (getauxval(AT_HWCAP) & HWCAP_SHA2) != 0;
#elif defined(__ARM_FEATURE_SHA2)
  const bool sha2 = true;
#else
  const bool sha2 = false;
#endif
  if (sha2) found.emplace_back("armv8-sha2", with_sha256(neon_routines, armv8_sha2_routines));
  found.emplace_back("neon", neon_routines);
#endif
  found.emplace_back("portable", portable_routines);
  return found;
}

const std::vector<CpuKernel>& detected() {
  static const std::vector<CpuKernel> kernels = detect();
  return kernels;
}

// Only the order of the kernels before "avx2" depends on the core.
const Kernel& fastest() {
  const std::span<const Kernel* const> kernels = cpu_kernels();
  if (kernels[0]->name() != "avx512") return *kernels[0];
  static const RacedKernel raced{
      *kernels[0], {kernels.begin() + 1, std::ranges::find(kernels, "avx2", &Kernel::name)}};
  return raced;
}

}  // namespace

std::span<const Kernel* const> cpu_kernels() {
  static const std::vector<const Kernel*> pointers = pointers_to(detected());
  return pointers;
}

const Kernel& best_kernel() {
  const char* wanted = std::getenv("HBSIGN_KERNEL");
  if (wanted == nullptr || *wanted == '\0') return fastest();
  std::string names;
  for (const Kernel& kernel : detected()) {
    if (kernel.name() == wanted) return kernel;
    names += (names.empty() ? "" : ", ") + std::string{kernel.name()};
  }
  throw Error{
      Failure::usage,
      "HBSIGN_KERNEL is " + in_quotes(wanted) + ", which is no kernel that this CPU can run",
      "unset it, or choose one of " + names};
}

Permutation fastest_permutation() { return detected().front().permutation(); }

AbsorbStreams stream_absorber() {
#if defined(__x86_64__)
  static const bool interleaves = has_sha_ni() && __builtin_cpu_supports("avx");
  if (interleaves) return sha_ni_avx_routines.absorb_streams;
#endif
  return nullptr;
}

}  // namespace hbsign::kernels
