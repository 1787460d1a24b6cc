#include "core/kernels/cuda/gpu_kernel.hpp"

#include <algorithm>
#include <limits>
#include <random>

#include "core/kernels/contracts.hpp"
#include "core/kernels/cuda/gpu_failure.hpp"
#include "core/kernels/midstate.hpp"
#include "core/kernels/search_plan.hpp"

namespace hbsign::kernels::cuda {
namespace {

void read_words(std::uint32_t* words, ByteView bytes) {
  for (std::size_t i = 0; i < bytes.size() / 4; ++i) {
    words[i] = static_cast<std::uint32_t>(read_big_endian(bytes.subspan(4 * i, 4)));
  }
}

// Where to recheck a run of leaves: at both ends, and at a random place for every 2^16.
std::vector<unsigned> sample_starts(unsigned count, unsigned run) {
  std::vector<unsigned> starts{0, count - run};
  std::random_device random;
  for (unsigned i = 0; i <= count >> 16; ++i) starts.push_back(random() % (count - run + 1));
  return starts;
}

}  // namespace

GpuKernel::GpuKernel(const Module& module, int device)
    : module_{&module}, device_{device}, name_{"cuda:" + std::to_string(device)} {}

void GpuKernel::check(const char* failure) const {
  if (failure == nullptr) return;
  throw GpuFailure{Failure::retry, "GPU " + name_ + " failed: " + failure,
                   "use --device cpu; or try again"};
}

void GpuKernel::recheck(bool agrees) const {
  if (agrees) return;
  throw GpuFailure{Failure::retry, "GPU " + name_ + " gave a result that the CPU does not confirm",
                   "use --device cpu; or hide this card with CUDA_VISIBLE_DEVICES"};
}

void GpuKernel::probe() const {
  const Bytes zeros(24);
  Bytes leaf(zeros.size());
  const TreeView tree{TreeKind::lms, {Hash::sha256, 24, 1}, 5, ByteView{zeros}.first(16), zeros};
  try {
    static_cast<void>(search(make_job({}, Midstate{Hash::sha256}, {}), {0, 1}));
    static_cast<void>(leaves(tree, 0, leaf));
  } catch (const Error& error) {
    throw error.with_hint("HBSIGN_NVCC_TARGETS names the cards that the module is built for");
  }
}

bool GpuKernel::leaves(const TreeView& tree, std::uint32_t first,
                       std::span<std::uint8_t> out) const {
  if (!is_standard(tree) || tree.ots.hash != Hash::sha256) return false;
  const unsigned n = tree.ots.n, count = checked_row(tree, Seeds::both, 0, first, out.size());
  if (count == 0) return true;
  LeafTask task{tree.scheme == TreeKind::xmss,
                n,
                tree.ots.digit_bits,
                tree.height,
                {},
                {tree.layer, static_cast<std::uint32_t>(tree.address >> 32),
                 static_cast<std::uint32_t>(tree.address)},
                first,
                count};
  read_words(task.public_seed, tree.public_seed);
  check(module_->leaves(device_, &task, tree.secret_seed.data(), out.data()));

  const unsigned run = std::min(count, 16U);
  Bytes expected(run * n);
  for (const unsigned start : sample_starts(count, run)) {
    recheck(best_kernel().leaves(tree, first + start, expected) &&
            std::ranges::equal(expected, out.subspan(std::size_t{start} * n, expected.size())));
  }
  return true;
}

std::optional<Trial> GpuKernel::search(const SearchInput& job, CounterRange range) const {
  if (job.ots.hash != Hash::sha256) return std::nullopt;
  check_range(range);
  SearchPlan plan{job};
  std::fill_n(&plan.head[plan.counter_offset], counter_size, 0);
  SearchTask task{};
  read_words(task.state, plan.state);
  read_words(std::end(task.head) - plan.head.size() / 4, plan.head);
  task.last_byte = (plan.counter_offset + counter_size - 1) % 64;
  task.n = job.ots.n;
  task.digit_bits = job.ots.digit_bits;
  task.tail_blocks = static_cast<std::uint32_t>(plan.tail_blocks);
  task.tail = plan.narrow_tail.data();

  Trial best{std::numeric_limits<std::uint32_t>::max(), 0};
  for (std::uint64_t done = 0; done < range.count; done += task.count) {
    task.first = range.first + done;
    task.count = std::min(range.count - done, longest_search);
    std::uint64_t winner = 0;
    check(module_->search(device_, &task, &winner));
    const std::uint64_t offset = winner % (std::uint64_t{1} << steps_shift);
    const Trial claimed{static_cast<std::uint32_t>(winner >> steps_shift), task.first + offset};
    recheck(offset < task.count && run_trial(job, claimed.counter) == claimed);
    best = std::min(best, claimed);
  }
  return best;
}

}  // namespace hbsign::kernels::cuda
