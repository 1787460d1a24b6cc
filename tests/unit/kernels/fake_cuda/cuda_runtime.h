// A stand-in for the CUDA runtime, with which module.cu builds as C++ and runs on the host.
// It shows that the module's logic is right, and nothing about a card or its compiler.
//
// $FAKE_CUDA_DEVICES is the number of cards (2 if unset). $FAKE_CUDA_FAULT may be "launch", which
// fails every launch, or "flip", which flips a bit of every result.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#define __global__
#define __device__
#define __noinline__
#define __forceinline__ inline

// Small, so that a short task takes several launches.
#define HBSIGN_LAUNCH_BUDGET 1

enum cudaError_t { cudaSuccess, cudaErrorNoDevice, cudaErrorLaunchFailure };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };

struct dim3 {
  unsigned x = 1;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
};

inline thread_local dim3 blockIdx, blockDim, threadIdx;

inline bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAKE_CUDA_FAULT");
  const char* trigger = std::getenv("FAKE_CUDA_ONCE_THERE_IS");  // A file, until which all is well.
  return fault != nullptr && fault == name && (trigger == nullptr || access(trigger, F_OK) == 0);
}

inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorNoDevice ? "no device" : "launch failure";
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  const char* devices = std::getenv("FAKE_CUDA_DEVICES");
  *count = devices == nullptr ? 2 : std::atoi(devices);
  return *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

inline cudaError_t cudaSetDevice(int device) {
  int count = 0;
  cudaGetDeviceCount(&count);
  return device < count ? cudaSuccess : cudaErrorNoDevice;
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int device) {
  *value = 1 + device;
  return cudaSuccess;
}

inline cudaError_t cudaMemset(void* data, int byte, std::size_t size) {
  std::memset(data, byte, size);
  return cudaSuccess;
}

inline cudaError_t cudaMalloc(void** data, std::size_t size) {
  *data = std::malloc(size);
  return cudaMemset(*data, 0x5a, size);
}

inline void cudaFree(void* data) { std::free(data); }

inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind) {
  std::memcpy(to, from, size);
  if (kind == cudaMemcpyDeviceToHost && has_fault("flip")) static_cast<char*>(to)[size - 2] ^= 1;
  return cudaSuccess;
}

inline void atomicMin(unsigned long long* place, unsigned long long value) {
  *place = std::min(*place, value);
}

// Backwards, since nothing may depend on the order of threads.
template <class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments...),
                               Arguments... arguments) {
  if (has_fault("launch")) return cudaErrorLaunchFailure;
  blockDim = config->blockDim;
  for (blockIdx.x = config->gridDim.x; blockIdx.x-- != 0;) {
    for (threadIdx.x = blockDim.x; threadIdx.x-- != 0;) kernel(arguments...);
  }
  return cudaSuccess;
}
