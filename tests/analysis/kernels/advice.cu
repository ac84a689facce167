// Kernels for which one piece of advice does not tell the whole story.
#define KERNEL extern "C" __global__ void

// One load goes down a column of `columns`, and two take every other word of `pairs`.
KERNEL two_arrays(float* data) {
  __shared__ float columns[32][32];
  __shared__ float pairs[1024];
  for (int i = 0; i < 4; ++i)
    (&columns[0][0])[256 * i + threadIdx.x] = pairs[256 * i + threadIdx.x] = data[256 * i + threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = columns[threadIdx.x % 32][0] + pairs[2 * threadIdx.x] * pairs[2 * threadIdx.x + 512];
}

// The compiler points into the middle of four elements, and does so with an OR.
KERNEL two_products(int n, const float* a, const float* b, const float* x, float* y, float* z) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0; j < n; ++j) {
    y[i] += a[i * 4096 + j] * x[j];
    z[i] += b[i * 4096 + j] * x[j];
  }
}

KERNEL even_and_odd(float* data, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  if (i % 2 == 0) {
    for (int step = 0; step < steps; ++step) x = x * x + 0.5f;
  } else {
    for (int step = 0; step < steps; ++step) x = (1 - x) * x;
  }
  data[i] = x;
}

KERNEL back_off(const volatile int* flags, int* out) {
  int state = 0;
  for (unsigned delay = 8; __any_sync(~0U, (state = flags[threadIdx.x]) == 0); delay *= 2) __nanosleep(delay);
  out[threadIdx.x] = state;
}

// It stops early if another thread has succeeded, but its integer work is the algorithm.
KERNEL search_until_found(const volatile int* found, unsigned* out, unsigned n) {
  unsigned x = threadIdx.x;
#pragma unroll 1
  for (unsigned i = 0; i < n && *found == 0; ++i) {
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
  }
  out[threadIdx.x] = x;
}

// These loads are volatile too, but the first loop moves on and the second does not wait for a value.
KERNEL search_flags(const volatile int* flags, int* out, int n) {
  int at = threadIdx.x;
#pragma unroll 1
  while (flags[at] == 0) at += 256;
#pragma unroll 1
  for (int i = 0; i < n; ++i) at += flags[0];
  out[threadIdx.x] = at;
}
