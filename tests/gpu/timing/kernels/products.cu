// Products of complex, binary and split-precision matrices, and attention to a token's neighbors.
#include "common.cuh"

__device__ inline float2 add_product(float2 sum, float2 a, float2 b) {
  return {sum.x + (a.x * b.x) - (a.y * b.y), sum.y + (a.x * b.y) + (a.y * b.x)};
}

// Each bit stands for 1 or -1, so a product is a count of the bits that differ.
__device__ inline unsigned add_product(unsigned sum, unsigned a, unsigned b) { return sum + __popc(a ^ b); }

// kLanes threads share a row.
template <int kLanes, int kWidth>
__global__ void steer_beams(const Packed<float2, kWidth>* __restrict__ matrix,
                            const Packed<float2, kWidth>* __restrict__ vector, float2* out, int columns) {
  const int row = thread_index() / kLanes;
  float2 sum = {};
  for (int i = threadIdx.x % kLanes; i < columns / kWidth; i += kLanes) {
    const auto a = matrix[(row * (columns / kWidth)) + i];
    const auto b = vector[i];
    for (int j = 0; j < kWidth; ++j) sum = add_product(sum, a.values[j], b.values[j]);
  }
  for (int offset = kLanes / 2; offset > 0; offset /= 2)
    sum = {sum.x + __shfl_xor_sync(~0U, sum.x, offset), sum.y + __shfl_xor_sync(~0U, sum.y, offset)};
  if (threadIdx.x % kLanes == 0) out[row] = sum;
}

template <typename T>
__global__ void product_by_element(const T* a, const T* b, T* c, int n, int k) {
  const int row = (blockIdx.y * blockDim.y) + threadIdx.y;
  T sum = {};
  for (int i = 0; i < k; ++i) sum = add_product(sum, a[(row * k) + i], b[(i * n) + thread_index()]);
  c[(row * n) + thread_index()] = sum;
}

// Each of 16 by 16 threads computes kRows by kColumns results, which lie 16 apart.
template <typename T, int kRows, int kColumns>
__global__ void __launch_bounds__(256) product_by_patch(const T* a, const T* b, T* c, int n, int k) {
  __shared__ T of_a[16 * kRows][17];
  __shared__ T of_b[16][16 * kColumns];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = (blockIdx.y * 16 * kRows) + y;
  const int column = (blockIdx.x * 16 * kColumns) + x;
  T sums[kRows][kColumns] = {};
  for (int start = 0; start < k; start += 16) {
    for (int i = 0; i < kRows; ++i) of_a[(16 * i) + y][x] = a[((row + (16 * i)) * k) + start + x];
    for (int j = 0; j < kColumns; ++j) of_b[y][(16 * j) + x] = b[((start + y) * n) + column + (16 * j)];
    __syncthreads();
#pragma unroll 4
    for (int step = 0; step < 16; ++step)
      for (int i = 0; i < kRows; ++i)
        for (int j = 0; j < kColumns; ++j)
          sums[i][j] = add_product(sums[i][j], of_a[(16 * i) + y][step], of_b[step][(16 * j) + x]);
    __syncthreads();
  }
  for (int i = 0; i < kRows; ++i)
    for (int j = 0; j < kColumns; ++j) c[((row + (16 * i)) * n) + column + (16 * j)] = sums[i][j];
}

// A float as two TF32 numbers: its leading bits and the rest.
__device__ inline void split(float value, unsigned& high, unsigned& low) {
  high = __float_as_uint(value) & 0xFFFFE000U;
  low = __float_as_uint(value - __uint_as_float(high));
}

__device__ inline void multiply(float (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

template <int kRows, int kPitch>
__device__ inline void stage_rows(float (&tile)[kRows][kPitch], const float* from, int k) {
#pragma unroll
  for (int step = 0; step < kRows; step += 16) {
    const int row = step + (threadIdx.x / 8);
    const int column = threadIdx.x % 8 * 4;
    *reinterpret_cast<float4*>(&tile[row][column]) = *reinterpret_cast<const float4*>(from + (row * k) + column);
  }
}

// A times the transpose of B to nearly a float's precision, from three TF32 products. Each of two by two warps has
// kDown by kAcross fragments.
template <int kDown, int kAcross, int kPadding>
__global__ void __launch_bounds__(128) product_in_parts(const float* a, const float* b, float* c, int n, int k) {
  __shared__ __align__(16) float of_a[32 * kDown][32 + kPadding];
  __shared__ __align__(16) float of_b[16 * kAcross][32 + kPadding];
  const int row = (threadIdx.x / 64 * 16 * kDown) + (threadIdx.x % 32 / 4);
  const int left = threadIdx.x / 32 % 2 * 8 * kAcross;
  float sums[kDown][kAcross][4] = {};
  for (int start = 0; start < k; start += 32) {
    stage_rows(of_a, a + (blockIdx.y * 32 * kDown * k) + start, k);
    stage_rows(of_b, b + (blockIdx.x * 16 * kAcross * k) + start, k);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 32; step += 8) {
      const int depth = step + (threadIdx.x % 4);
      unsigned parts_a[kDown][2][4];
      for (int i = 0; i < kDown; ++i)
        for (int r = 0; r < 4; ++r)
          split(of_a[row + (16 * i) + (r % 2 * 8)][depth + (r / 2 * 4)], parts_a[i][0][r], parts_a[i][1][r]);
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
        unsigned parts_b[2][2];
        for (int r = 0; r < 2; ++r)
          split(of_b[left + (8 * j) + (threadIdx.x % 32 / 4)][depth + (4 * r)], parts_b[0][r], parts_b[1][r]);
#pragma unroll
        for (int i = 0; i < kDown; ++i) {
          multiply(sums[i][j], parts_a[i][1], parts_b[0]);
          multiply(sums[i][j], parts_a[i][0], parts_b[1]);
          multiply(sums[i][j], parts_a[i][0], parts_b[0]);
        }
      }
    }
    __syncthreads();
  }
  c += (((blockIdx.y * 32 * kDown) + row) * n) + (blockIdx.x * 16 * kAcross) + left + (threadIdx.x % 4 * 2);
#pragma unroll
  for (int i = 0; i < 2 * kDown; ++i)
    for (int j = 0; j < kAcross; ++j)
      *reinterpret_cast<float2*>(c + (8 * i * n) + (8 * j)) = {sums[i / 2][j][i % 2 * 2],
                                                               sums[i / 2][j][(i % 2 * 2) + 1]};
}

// kLanes threads share a query of 32 features, which attends to the `window` tokens around it.
template <int kLanes>
__global__ void attend_to_neighbors(const float4* __restrict__ queries, const float4* __restrict__ keys,
                                    const float4* __restrict__ values, float4* out, int tokens, int window) {
  constexpr int kOwn = 8 / kLanes;
  const int token = thread_index() / kLanes;
  const auto place = [=](int at, int i) {
    return (8 * ((blockIdx.y * tokens) + at)) + (i * kLanes) + (threadIdx.x % kLanes);
  };
  float4 query[kOwn];
  for (int i = 0; i < kOwn; ++i) query[i] = queries[place(token, i)];
  float4 sums[kOwn] = {};
  float highest = -INFINITY;
  float total = 0;
  const int first = min(max(token - (window / 2), 0), tokens - window);
  for (int step = 0; step < window; ++step) {
    float score = 0;
    for (int i = 0; i < kOwn; ++i) {
      const float4 key = keys[place(first + step, i)];
      score += (query[i].x * key.x) + (query[i].y * key.y) + (query[i].z * key.z) + (query[i].w * key.w);
    }
    for (int offset = kLanes / 2; offset > 0; offset /= 2) score += __shfl_xor_sync(~0U, score, offset);
    score *= 0.1767767F;
    const float fade = __expf(highest - fmaxf(highest, score));
    highest = fmaxf(highest, score);
    const float weight = __expf(score - highest);
    total = (total * fade) + weight;
    for (int i = 0; i < kOwn; ++i) {
      const float4 value = values[place(first + step, i)];
      sums[i] = {(sums[i].x * fade) + (weight * value.x), (sums[i].y * fade) + (weight * value.y),
                 (sums[i].z * fade) + (weight * value.z), (sums[i].w * fade) + (weight * value.w)};
    }
  }
  const float share = 1 / total;
  for (int i = 0; i < kOwn; ++i)
    out[place(token, i)] = {sums[i].x * share, sums[i].y * share, sums[i].z * share, sums[i].w * share};
}
