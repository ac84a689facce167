// Stands for every CUDA source and binary that the manual's examples name, so it has each kernel that they select.
// With -DOLD it is the earlier build. It is small, since the examples compile it with many flags.
#ifdef OLD
constexpr float kScale = 3;
#else
constexpr float kScale = 5;
#endif

extern "C" __global__ void axpy(float* y, const float* x) { y[threadIdx.x] += kScale * x[threadIdx.x]; }

extern "C" __global__ void softmax(float* y, int n) {
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < n; ++i) sum += expf(y[i]);
  y[threadIdx.x] = expf(y[threadIdx.x]) / sum;
}

extern "C" __global__ void naive(float* y) { y[threadIdx.x] += y[0]; }

extern "C" __global__ void tiled(float* y) {
  __shared__ float tile[32];
  tile[threadIdx.x] = y[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] += tile[0];
}

__device__ __forceinline__ void churn(float* y, int n) {
  float values[28];
  for (int j = 0; j < 28; ++j) values[j] = y[j];
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < 28; ++j) values[j] = values[j] * values[(j + 5) % 28] + kScale;
  }
  for (int j = 0; j < 28; ++j) y[j] = values[j];
}

// It has a stack, and spills in a loop that is inlined.
extern "C" __global__ __maxnreg__(24) void gemm_v1(float* y, int n) { churn(y, n); }

extern "C" __global__ void gemm_v2(unsigned* y) {
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%0, %1};"
      : "+r"(y[0]), "+r"(y[1])
      : "r"(y[2]), "r"(y[3]), "r"(y[4]));
}
