// Kernels in which threads combine their values: reductions, scans, normalizations and atomics.
#include <cuda_fp16.h>

#include "common.cuh"

// Each block writes the three lowest coordinates of its points, and the three highest, negated.
template <bool kShuffles>
__global__ void bound_points(const float3* __restrict__ points, float* boxes, int n) {
  extern __shared__ float partial[];
  float least[6] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
    const float3 point = points[i];
    const float sides[6] = {point.x, point.y, point.z, -point.x, -point.y, -point.z};
    for (int j = 0; j < 6; ++j) least[j] = fminf(least[j], sides[j]);
  }
  constexpr int kLanes = kShuffles ? 32 : 1;
  const int count = blockDim.x / kLanes;
  for (int j = 0; j < 6; ++j) {
    for (int offset = kLanes / 2; offset > 0; offset /= 2)
      least[j] = fminf(least[j], __shfl_xor_sync(~0U, least[j], offset));
    if (threadIdx.x % kLanes == 0) partial[(j * count) + (threadIdx.x / kLanes)] = least[j];
  }
  for (int stride = count / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (threadIdx.x >= stride) continue;
    for (int i = threadIdx.x; i < 6 * count; i += count) partial[i] = fminf(partial[i], partial[i + stride]);
  }
  __syncthreads();
  if (threadIdx.x < 6) boxes[(6 * blockIdx.x) + threadIdx.x] = partial[threadIdx.x * count];
}

// A warp walks along one row, and starts its sum again wherever a flag is set.
template <int kItems>
__global__ void scan_segments(const Packed<float, kItems>* __restrict__ in,
                              const Packed<unsigned char, kItems>* __restrict__ heads, Packed<float, kItems>* out,
                              int length) {
  const int lane = threadIdx.x % 32;
  const int start = thread_index() / 32 * (length / kItems);
  float carry = 0;
  for (int i = start + lane; i < start + (length / kItems); i += 32) {
    auto items = in[i];
    const auto flags = heads[i];
    float sum = 0;
    bool closed = false;
    for (int j = 0; j < kItems; ++j) {
      sum = items.values[j] + (flags.values[j] != 0 ? 0 : sum);
      closed |= flags.values[j] != 0;
    }
    const unsigned starts = __ballot_sync(~0U, closed) & (~0U >> (31 - lane));
    const int reach = lane - (31 - __clz(starts | 1));
    for (int offset = 1; offset < 32; offset *= 2) {
      const float other = __shfl_up_sync(~0U, sum, offset);
      sum += offset <= reach ? other : 0;
    }
    sum += starts == 0 ? carry : 0;
    const float before = __shfl_up_sync(~0U, sum, 1);
    float running = lane == 0 ? carry : before;
    carry = __shfl_sync(~0U, sum, 31);
    for (int j = 0; j < kItems; ++j) items.values[j] = running = items.values[j] + (flags.values[j] != 0 ? 0 : running);
    out[i] = items;
  }
}

// Moves the values above a threshold to the front of their block's part.
template <bool kBallots>
__global__ void compact_blocks(const float* in, float* out, int* counts, float threshold) {
  __shared__ int sums[1024];
  const float value = in[thread_index()];
  const bool kept = value > threshold;
  int rank = kept ? 1 : 0;
  if constexpr (kBallots) {
    const int lane = threadIdx.x % 32;
    rank = __popc(__ballot_sync(~0U, kept) << (31 - lane));
    if (lane == 31) sums[threadIdx.x / 32] = rank;
    __syncthreads();
    rank += __reduce_add_sync(~0U, lane < threadIdx.x / 32 ? sums[lane] : 0);
  } else {
    for (int offset = 1; offset < blockDim.x; offset *= 2) {
      sums[threadIdx.x] = rank;
      __syncthreads();
      if (threadIdx.x >= offset) rank += sums[threadIdx.x - offset];
      __syncthreads();
    }
  }
  if (kept) out[(blockIdx.x * blockDim.x) + rank - 1] = value;
  if (threadIdx.x == blockDim.x - 1) counts[blockIdx.x] = rank;
}

// Layer normalization whose scale and shift belong to an image of 1024 rows. A block holds its row in registers.
template <int kWidth, int kPacks>
__global__ void modulate_rows(const Packed<half, kWidth>* __restrict__ in,
                              const Packed<half, kWidth>* __restrict__ scales,
                              const Packed<half, kWidth>* __restrict__ shifts, Packed<half, kWidth>* out) {
  __shared__ float2 partial[32];
  const int pitch = kPacks * blockDim.x;
  Packed<half, kWidth> row[kPacks];
  float2 sums = {};
  for (int i = 0; i < kPacks; ++i) {
    row[i] = in[(blockIdx.x * pitch) + (i * blockDim.x) + threadIdx.x];
    for (const float value : row[i].values) sums = {sums.x + value, sums.y + (value * value)};
  }
  sums = {warp_sum(sums.x), warp_sum(sums.y)};
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sums;
  __syncthreads();
  sums = threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : float2{};
  const float share = 1.0F / (pitch * kWidth);
  const float mean = warp_sum(sums.x) * share;
  const float factor = rsqrtf((warp_sum(sums.y) * share) - (mean * mean) + 1e-6F);
  for (int i = 0; i < kPacks; ++i) {
    const int column = (i * blockDim.x) + threadIdx.x;
    const auto scale = scales[(blockIdx.x / 1024 * pitch) + column];
    auto result = shifts[(blockIdx.x / 1024 * pitch) + column];
    for (int j = 0; j < kWidth; ++j) {
      const float normal = (__half2float(row[i].values[j]) - mean) * factor;
      result.values[j] = (normal * (1 + __half2float(scale.values[j]))) + __half2float(result.values[j]);
    }
    out[(blockIdx.x * pitch) + column] = result;
  }
}

// Batch normalization and ReLU with the channels last. A channel has its mean, variance, weight and bias.
template <int kWidth>
__global__ void apply_statistics(const Packed<half, kWidth>* in, const float4* __restrict__ statistics,
                                 Packed<half, kWidth>* out, int channels) {
  auto pack = in[thread_index()];
  const int first = thread_index() * kWidth % channels;
  for (int j = 0; j < kWidth; ++j) {
    const float4 own = statistics[first + j];
    pack.values[j] = fmaxf(((__half2float(pack.values[j]) - own.x) * rsqrtf(own.y + 1e-5F) * own.z) + own.w, 0);
  }
  out[thread_index()] = pack;
}

// Each square element adds its load to its four nodes. With kMerged, a lane hands its right ones to its neighbor.
template <typename T, bool kMerged>
__global__ void assemble_loads(const T* densities, T* nodes, int side) {
  const int y = (blockIdx.y * blockDim.y) + threadIdx.y;
  const T load = densities[(y * side) + thread_index()] * T(0.25);
  T left = load;
  if constexpr (kMerged) {
    const T neighbor = __shfl_up_sync(~0U, load, 1);
    if (threadIdx.x % 32 != 0) left += neighbor;
  }
  for (int row = y; row < y + 2; ++row) {
    T* node = nodes + (row * (side + 1)) + thread_index();
    atomicAdd(node, left);
    if (!kMerged || threadIdx.x % 32 == 31) atomicAdd(node + 1, load);
  }
}

constexpr int kDistances = 2048;

// The Hough transform of points in a square of side 1024, each of which is an index into it.
__device__ inline int line_distance(int point, int angle) {
  const float radians = angle * 0.01745329F;
  return (kDistances / 2) +
         __float2int_rn((((point % 1024) - 512) * __cosf(radians)) + (((point / 1024) - 512) * __sinf(radians)));
}

__global__ void vote_for_lines(const int* points, int* votes, int angles) {
  const int point = points[thread_index()];
  for (int angle = 0; angle < angles; ++angle) atomicAdd(&votes[(angle * kDistances) + line_distance(point, angle)], 1);
}

__global__ void vote_by_angle(const int* points, int* votes, int n) {
  __shared__ int own[kDistances];
  for (int i = threadIdx.x; i < kDistances; i += blockDim.x) own[i] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[line_distance(points[i], blockIdx.y)], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < kDistances; i += blockDim.x) atomicAdd(&votes[(blockIdx.y * kDistances) + i], own[i]);
}
