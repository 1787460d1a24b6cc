// hbsign-cuda.so: moves tasks to a card and launches its kernels. The tests also compile this file
// as C++, against a stand-in for the CUDA runtime that runs the threads one after another.
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/kernels/cuda/leaves.cuh"
#include "core/kernels/cuda/search.cuh"

namespace hbsign::kernels::cuda {
namespace {

constexpr unsigned block_threads = 128;

// Compressions for each multiprocessor in one launch: a fraction of a second, which the watchdog
// of a card that drives a display allows, yet many times the threads that it holds at once.
#ifndef HBSIGN_LAUNCH_BUDGET
#define HBSIGN_LAUNCH_BUDGET (1U << 25)
#endif

struct Failed {
  cudaError_t error;
};

void check(cudaError_t error) {
  if (error != cudaSuccess) throw Failed{error};
}

template <class Work>
const char* reporting(Work work) {
  try {
    work();
    return nullptr;
  } catch (const Failed& failed) {
    return cudaGetErrorString(failed.error);
  }
}

// Device memory that is wiped before it is freed.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::size_t count) : size_{std::max<std::size_t>(count, 1) * sizeof(T)} {
    check(cudaMalloc(&data_, size_));
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    cudaMemset(data_, 0, size_);
    cudaFree(data_);
  }

  T* get() const { return static_cast<T*>(data_); }

  void upload(const void* from, std::size_t count) {
    if (count != 0) check(cudaMemcpy(data_, from, count * sizeof(T), cudaMemcpyHostToDevice));
  }

  // Waits for the launches so far, and reports their failure.
  void download(void* to, std::size_t count) const {
    check(cudaMemcpy(to, data_, count * sizeof(T), cudaMemcpyDeviceToHost));
  }

 private:
  void* data_ = nullptr;
  std::size_t size_;
};

// Makes `device` this thread's. Returns how many threads of this cost to put in one launch.
unsigned select(int device, std::uint64_t compressions_per_thread) {
  check(cudaSetDevice(device));
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  const std::uint64_t blocks = HBSIGN_LAUNCH_BUDGET / compressions_per_thread / block_threads;
  return static_cast<unsigned>(multiprocessors) * block_threads *
         static_cast<unsigned>(std::max<std::uint64_t>(blocks, 1));
}

template <class... Arguments>
void launch(void (*kernel)(Arguments...), unsigned threads, Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim.x = (threads + block_threads - 1) / block_threads;
  config.blockDim.x = block_threads;
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <unsigned... Last>
auto search_kernels(std::integer_sequence<unsigned, Last...> /*words*/) {
  return std::array{search_kernel<Last>...};
}

const char* count_devices(int* count) {
  return reporting([&] { check(cudaGetDeviceCount(count)); });
}

const char* search(int device, const SearchTask* given, std::uint64_t* winner) {
  return reporting([&] {
    SearchTask task = *given;
    const unsigned most = select(device, trials_per_thread * (std::uint64_t{task.tail_blocks} + 1));
    Buffer<Word> tail{64 * std::size_t{task.tail_blocks}};
    tail.upload(task.tail, 64 * std::size_t{task.tail_blocks});
    task.tail = tail.get();
    Buffer<unsigned long long> best{1};
    *winner = ~std::uint64_t{0};
    best.upload(winner, 1);

    const auto kernel =
        search_kernels(std::make_integer_sequence<unsigned, 16>{})[task.last_byte / 4];
    const std::uint64_t end = (task.first + (task.count - 1)) / trials_per_thread + 1;
    for (std::uint64_t group = task.first / trials_per_thread; group < end; group += most) {
      const auto threads = static_cast<unsigned>(std::min<std::uint64_t>(most, end - group));
      launch(kernel, threads, task, group, threads, best.get());
    }
    best.download(winner, 1);
  });
}

const char* leaves(int device, const LeafTask* given, const std::uint8_t* secret_seed,
                   std::uint8_t* out) {
  return reporting([&] {
    LeafTask task = *given;
    const Winternitz winternitz{task.n, task.digit_bits};
    const std::uint64_t steps = winternitz.chains << task.digit_bits;
    const unsigned most = select(device, task.is_xmss ? 8 * steps : steps);
    const std::size_t words = task.n / 4;
    const auto kernel = task.is_xmss ? (words == 8 ? leaf_kernel<true, 8> : leaf_kernel<true, 6>)
                                     : (words == 8 ? leaf_kernel<false, 8> : leaf_kernel<false, 6>);
    // In memory of our own, not as an argument of the launch, so that we can wipe it.
    Buffer<Word> seed{words};
    seed.upload(secret_seed, words);
    Buffer<Word> nodes{std::min(most, given->count) * words};
    for (unsigned done = 0; done < given->count; done += task.count) {
      task.first = given->first + done;
      task.count = std::min(most, given->count - done);
      launch(kernel, task.count, task, static_cast<const Word*>(seed.get()), nodes.get());
      nodes.download(out + std::size_t{done} * task.n, task.count * words);
    }
  });
}

}  // namespace

extern "C" __attribute__((visibility("default")))
const Module hbsign_cuda_module{module_version, count_devices, search, leaves};

}  // namespace hbsign::kernels::cuda
