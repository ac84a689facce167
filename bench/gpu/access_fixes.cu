// Times a slow kernel against its fixed twin for each fix that the findings on accesses and divergence suggest, checks
// that the two compute the same values, and prints a Markdown table. See bench/gpu/run.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#include "../../tests/analysis/kernels/vectors.cu"
#include "../../tests/gpu/accesses/twins.cu"

namespace {

constexpr int kSide = 8192;
constexpr int kCount = kSide * kSide;
constexpr int kProductSide = 2048;
constexpr int kFields = 8;
constexpr int kParticles = kCount / kFields;

enum class Tile { kPlain, kPadded, kSwizzled };

template <Tile kTile>
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][kTile == Tile::kPadded ? 33 : 32];
  const auto at = [](int row, int column) -> float& {
    return tile[row][kTile == Tile::kSwizzled ? column ^ row : column];
  };
  const int x = threadIdx.x;
#pragma unroll
  for (int step = 0; step < 32; step += 8) {
    const int y = threadIdx.y + step;
    at(y, x) = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < 32; step += 8) {
    const int y = threadIdx.y + step;
    out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = at(x, y);
  }
}

template <bool kExchanged>
__global__ void multiply(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.x * 32 + (kExchanged ? threadIdx.y : threadIdx.x);
  const int column = blockIdx.y * 32 + (kExchanged ? threadIdx.x : threadIdx.y);
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// Moves a particle along one axis, which reads two of its eight fields.
template <bool kStructOfArrays>
__global__ void advance(const float* particles, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const auto field = [=](int index) { return particles[kStructOfArrays ? index * n + i : i * kFields + index]; };
  out[i] = field(0) + 0.5f * field(3);
}

// Even and odd elements need different work. In the twin, even warps take the even elements of their pair of warps.
template <bool kUniform>
__global__ void iterate(const float* in, float* out, int steps) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = kUniform ? thread / 64 * 64 + thread % 32 * 2 + thread / 32 % 2 : thread;
  float x = in[i];
  if (i % 2 == 0) {
    for (int step = 0; step < steps; ++step) x = x * x * 0.25f + 0.5f;
  } else {
    for (int step = 0; step < steps; ++step) x = (1 - x) * x + 0.125f;
  }
  out[i] = x;
}

// Element i of field f gets the same value in either layout.
__global__ void fill(float* data, bool struct_of_arrays) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned element = struct_of_arrays ? at % kParticles * kFields + at / kParticles : at;
  data[at] = (element * 2654435761u >> 24) / 256.0f;
}

// Every index below kParticles comes once.
__global__ void fill_indices(int* indices, bool sorted) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned mixed = at * 2654435761u % kParticles;
  indices[at] = sorted ? at : (mixed ^ mixed >> 11) * 2246822519u % kParticles;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(2);
}

template <typename T = float>
T* allocate() {
  T* buffer = nullptr;
  check(cudaMalloc(&buffer, kCount * sizeof(T)));
  return buffer;
}

struct Timing {
  float microseconds;
  std::vector<float> output;
};

// The median of five rounds, each of ten launches that run back to back.
Timing measure(const std::function<void()>& launch, float* out) {
  constexpr int kLaunches = 10;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaMemset(out, 0, kCount * sizeof(float)));
  std::vector<float> times(5);
  for (float& time : times) {
    launch();
    check(cudaEventRecord(start));
    for (int i = 0; i < kLaunches; ++i) launch();
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&time, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(times.begin(), times.end());
  Timing timing{times[times.size() / 2] * 1000 / kLaunches, std::vector<float>(kCount)};
  check(cudaMemcpy(timing.output.data(), out, kCount * sizeof(float), cudaMemcpyDeviceToHost));
  return timing;
}

int failures = 0;

void compare(const char* title, float* out, const std::function<void()>& slow, const std::function<void()>& fixed) {
  const Timing before = measure(slow, out);
  const Timing after = measure(fixed, out);
  if (std::memcmp(before.output.data(), after.output.data(), kCount * sizeof(float)) != 0) {
    std::fprintf(stderr, "%s: the twins compute different values\n", title);
    ++failures;
  }
  std::printf("| %s | %.1f | %.1f | %.2f |\n", title, before.microseconds, after.microseconds,
              before.microseconds / after.microseconds);
}

void compare_global_fixes(const float* in, const float* arrays, float* out) {
  const dim3 tiles(kSide / 32, kSide / 32);
  compare(
      "Tile in shared memory | Transpose, 8192 × 8192", out,
      [=] { transpose_directly<<<tiles, dim3(32, 8)>>>(in, out); },
      [=] { transpose<Tile::kPadded><<<tiles, dim3(32, 8)>>>(in, out, kSide); });
  compare(
      "Neighboring elements | 16 elements for each thread", out,
      [=] { scale_ranges<false><<<kCount / 4096, 256>>>(in, out); },
      [=] { scale_ranges<true><<<kCount / 4096, 256>>>(in, out); });
  compare(
      "Sum in a variable | Products of columns", out,
      [=] { column_products<false><<<dim3(kSide / 256, 64), 256>>>(in, out, 256); },
      [=] { column_products<true><<<dim3(kSide / 256, 64), 256>>>(in, out, 256); });
  compare(
      "One wide access | Scaling 64 million floats", out,
      [=] { scale_fours<Four::kScalars><<<kCount / 1024, 256>>>(in, out, kCount); },
      [=] { scale_fours<Four::kVector><<<kCount / 1024, 256>>>(in, out, kCount); });
  compare(
      "One bounds check | Scaling 64 million floats", out,
      [=] { scale_fours<Four::kChecked><<<kCount / 1024 + 1, 256>>>(in, out, kCount - 1); },
      [=] { scale_fours<Four::kCheckedOnce><<<kCount / 1024 + 1, 256>>>(in, out, kCount - 1); });
  compare(
      "Runs that fill sectors | Blocks 2 and 8 wide", out,
      [=] { scale_image<<<dim3(kSide / 2, kSide / 128), dim3(2, 128)>>>(in, out); },
      [=] { scale_image<<<dim3(kSide / 8, kSide / 32), dim3(8, 32)>>>(in, out); });
  compare(
      "A stride of 1 | A view with a stride of 8", out,
      [=] { scale_view<<<kParticles / 256, 256>>>(in, out, kFields); },
      [=] { scale_view<<<kParticles / 256, 256>>>(arrays, out, 1); });
}

void compare_copy_fixes(const float4* in, float* out) {
  compare(
      "Swizzle for a copy | Rows padded by 16 bytes", out, [=] { stage_rows<1, false><<<2048, 256>>>(in, out, 32); },
      [=] { stage_rows<0, true><<<2048, 256>>>(in, out, 32); });
  compare(
      "Padding by 32 bytes | Rows padded by 16 bytes", out, [=] { stage_rows<1, false><<<2048, 256>>>(in, out, 32); },
      [=] { stage_rows<2, false><<<2048, 256>>>(in, out, 32); });
  compare(
      "Copy whole lines | Two lanes in each line", out, [=] { stage_lines<2><<<2048, 256>>>(in, out, 32); },
      [=] { stage_lines<8><<<2048, 256>>>(in, out, 32); });
}

void compare_shared_fixes(const float* in, float* out) {
  compare(
      "Reduce within the warp | A block's total", out,
      [=] { block_total<false><<<kParticles / 8 / 256, 256>>>(in, out); },
      [=] { block_total<true><<<kParticles / 8 / 256, 256>>>(in, out); });
  compare(
      "Swap threadIdx.x and threadIdx.y in a tile | Window sums", out,
      [=] { sum_window<32, 32, true><<<kParticles / 1024, dim3(32, 32)>>>(in, out); },
      [=] { sum_window<32, 32, false><<<kParticles / 1024, dim3(32, 32)>>>(in, out); });
  compare(
      "Row length | Window sums, two rows in a warp", out,
      [=] { sum_window<16, 32, false><<<kParticles / 256, dim3(16, 16)>>>(in, out); },
      [=] { sum_window<16, 48, false><<<kParticles / 256, dim3(16, 16)>>>(in, out); });
  compare(
      "Pad the whole array | Antidiagonals", out, [=] { align<Index::kPlain><<<32768, 32>>>(in, out); },
      [=] { align<Index::kPadded><<<32768, 32>>>(in, out); });
  compare(
      "Swizzle the whole array | Antidiagonals", out, [=] { align<Index::kPlain><<<32768, 32>>>(in, out); },
      [=] { align<Index::kSwizzled><<<32768, 32>>>(in, out); });
}

// The time to sort is not included.
void compare_fixes_for_data(const float* in, const float* arrays, float* out) {
  int* shuffled = allocate<int>();
  int* sorted = allocate<int>();
  fill_indices<<<kParticles / 256, 256>>>(shuffled, false);
  fill_indices<<<kParticles / 256, 256>>>(sorted, true);
  auto* counts = reinterpret_cast<unsigned*>(out);
  compare(
      "Sort the indices | Gather of 8 million floats", out,
      [=] { sum_indexed<false><<<1024, 256>>>(in, shuffled, counts, kParticles, 0); },
      [=] { sum_indexed<false><<<1024, 256>>>(in, sorted, counts, kParticles, 0); });
  compare(
      "Sort by the condition | Two loops of 256 iterations", out,
      [=] { sum_indexed<true><<<1024, 256>>>(in, shuffled, counts, kParticles, 256); },
      [=] { sum_indexed<true><<<1024, 256>>>(in, sorted, counts, kParticles, 256); });
  compare(
      "A wider element | Gather of four fields", out,
      [=] { gather_fields<false><<<kParticles / 256, 256>>>(arrays, shuffled, out, kParticles); },
      [=] { gather_fields<true><<<kParticles / 256, 256>>>(in, shuffled, out, kParticles); });
  compare(
      "A warp for each index | Sums of rows of 256", out,
      [=] { sum_indexed_rows<false><<<1024, 256>>>(in, shuffled, out, kCount / 256); },
      [=] { sum_indexed_rows<true><<<32 * 1024, 256>>>(in, shuffled, out, kCount / 256); });
  compare(
      "Accumulate in shared memory | Histogram of 256 bins", out,
      [=] { histogram<false><<<1024, 256>>>(in, counts, kParticles); },
      [=] { histogram<true><<<1024, 256>>>(in, counts, kParticles); });
  compare(
      "Copies of a table | 1,024 random lookups for each thread", out,
      [=] { look_up<1><<<4096, 256>>>(in, shuffled, out, 1024); },
      [=] { look_up<32><<<4096, 256>>>(in, shuffled, out, 1024); });
}

}  // namespace

int main() {
  float* in = allocate();
  float* arrays = allocate();
  float* out = allocate();
  fill<<<kCount / 256, 256>>>(in, false);
  fill<<<kCount / 256, 256>>>(arrays, true);
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("%s\n\n| Fix | Kernel | Slow, µs | Fixed, µs | Speedup |\n| --- | --- | --- | --- | --- |\n",
              device.name);

  const dim3 tiles(kSide / 32, kSide / 32);
  const auto plain = [=] { transpose<Tile::kPlain><<<tiles, dim3(32, 8)>>>(in, out, kSide); };
  compare("Pad the shared array | Transpose, 8192 × 8192", out, plain,
          [=] { transpose<Tile::kPadded><<<tiles, dim3(32, 8)>>>(in, out, kSide); });
  compare("XOR swizzle | Transpose, 8192 × 8192", out, plain,
          [=] { transpose<Tile::kSwizzled><<<tiles, dim3(32, 8)>>>(in, out, kSide); });
  const dim3 pairs_of_tiles(kSide / 32, kSide / 64);
  compare(
      "Index a pointer to the vector | Transpose with float4 stores, 8192 × 8192", out,
      [=] { cast_address<<<pairs_of_tiles, dim3(8, 32)>>>(in, out, kSide, kSide / 2); },
      [=] { indexed_vector<<<pairs_of_tiles, dim3(8, 32)>>>(in, out, kSide, kSide / 2); });
  const dim3 products(kProductSide / 32, kProductSide / 32);
  compare(
      "Swap threadIdx.x and threadIdx.y | Naive SGEMM, 2048 × 2048", out,
      [=] { multiply<false><<<products, dim3(32, 32)>>>(in, arrays, out, kProductSide); },
      [=] { multiply<true><<<products, dim3(32, 32)>>>(in, arrays, out, kProductSide); });
  compare(
      "Struct of arrays | Two of eight fields, 8 million particles", out,
      [=] { advance<false><<<kParticles / 256, 256>>>(in, out, kParticles); },
      [=] { advance<true><<<kParticles / 256, 256>>>(arrays, out, kParticles); });
  compare(
      "Branch by warp | Two loops of 256 iterations, 8 million elements", out,
      [=] { iterate<false><<<kParticles / 256, 256>>>(in, out, 256); },
      [=] { iterate<true><<<kParticles / 256, 256>>>(in, out, 256); });
  compare_global_fixes(in, arrays, out);
  compare_copy_fixes(reinterpret_cast<const float4*>(in), out);
  compare_shared_fixes(in, out);
  compare_fixes_for_data(in, arrays, out);
  return failures;
}
