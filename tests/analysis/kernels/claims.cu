// Kernels about which it is easy to claim more than the binary shows.
#include <cooperative_groups.h>

// Three divisions for each element, in a loop that has four copies and a remainder.
extern "C" __global__ void unrolled_elements(char* out, const char* in, unsigned n, uint3 sizes) {
#pragma unroll 4
  for (unsigned i = blockIdx.x * 256 + threadIdx.x; i < n; i += 65536)
    out[i] = in[sizes.x / (i + 1) + sizes.y / (i + 2) + sizes.z / (i + 3)];
}

struct Shape {
  unsigned sizes[40];
  unsigned strides[40];
  int dimensions;
};

// Every thread runs two 64-bit divisions, and one more for each dimension.
extern "C" __global__ void with_dimensions(char* out, Shape shape, size_t n, size_t width, size_t height) {
  const size_t i = blockIdx.x * size_t{256} + threadIdx.x;
  if (i >= n) return;
  size_t rest = i / width / height;
  size_t offset = i;
  for (int d = 0; d < shape.dimensions; ++d) {
    offset += rest % shape.sizes[d] * shape.strides[d];
    rest /= shape.sizes[d];
  }
  out[offset] = static_cast<char>(rest);
}

// Some threads store without a division.
extern "C" __global__ void optional_divisions(char* out, const char* in, unsigned n, uint3 sizes) {
  const unsigned i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) {
    asm volatile("st.global.u8 [%0], 0;" ::"l"(out + i));
    return;
  }
  out[i] = in[i / sizes.x / sizes.y / sizes.z];
}

// The store may change the divisor.
extern "C" __global__ void divisor_in_memory(int* out, const int* sizes, int n) {
  for (int i = threadIdx.x; i < n; i += 256) out[i / sizes[0] / sizes[1]] = i;
}

// Rows of 33 words, in which the lanes of an antidiagonal are 32 words apart.
extern "C" __global__ void antidiagonal(int* data) {
  __shared__ int cells[33][33];
  for (int row = 0; row < 33; ++row) cells[row][threadIdx.x % 32 + 1] = data[blockIdx.x * 1024 + threadIdx.x] + row;
  for (int step = 0; step < 64; ++step) {
    __syncthreads();
    cells[32 - threadIdx.x % 32][threadIdx.x % 32 + 1] += cells[31 - threadIdx.x % 32][threadIdx.x % 32];
  }
  __syncthreads();
  data[blockIdx.x * 1024 + threadIdx.x] = cells[1][threadIdx.x % 32];
}

extern "C" __global__ void ends_of_tiles(int* out, const int* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[1024 * i + 1023];
}

// It reads threadIdx.y only to number its threads.
extern "C" __global__ void ranked_threads(float* out, const float* in, int width) {
  const unsigned rank = cooperative_groups::this_thread_block().thread_rank();
  float sum = 0;
  for (int i = 0; i < width; ++i) sum += in[(blockIdx.x * 256 + rank) * width + i];
  out[blockIdx.x * 256 + rank] = sum;
}

extern "C" __global__ void sum_in_memory(float* sums, const float* in) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < 4096; ++i) sums[row] += in[4096 * row + i];
}

// Each thread's 32 bytes are aligned if the array is.
extern "C" __global__ void aligned_runs(int* out, int value) {
  int* own = out + (blockIdx.x * 1024 + threadIdx.x * 8);
  for (int i = 0; i < 8; ++i) own[i] = value + i;
}
