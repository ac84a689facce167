// Hides the toolkit's header of this name, which takes two thirds of the time that nvcc needs for a small kernel. Each
// function comes with all its overloads or not at all, so a source gives its usual code or an error.
#ifndef __CUDA_ARCH__
#include_next <cuda_runtime.h>
#elif !defined(__CUDA_RUNTIME_API_H__)
#define __CUDA_RUNTIME_API_H__  // The atomics do not need the header of that name, which they include.
#include <builtin_types.h>
#include <device_atomic_functions.h>
#include <device_launch_parameters.h>
#include <sm_20_atomic_functions.h>

extern "C" {
unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, struct CUstream_st* = nullptr);
__device__ __device_builtin__ void __syncthreads();
__device__ __device_builtin__ int __float_as_int(float);
__device__ __device_builtin__ float sqrtf(float), sinf(float), expf(float), __sinf(float), __expf(float);
__device__ __device_builtin__ float fmaxf(float, float), fmaf(float, float, float);
__host__ __device__ __device_builtin__ int printf(const char*, ...);
__host__ __device__ __cudart_builtin__ void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;
}
#endif
