// As in fixes.cu, each kernel has one well-known flaw, and a template argument that fixes it.
#include "common.cuh"

template <bool kByFeature>
__global__ void score_samples(const float* __restrict__ features, const float* __restrict__ weights, float* out,
                              int samples, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i)
    sum += weights[i] * features[kByFeature ? (i * samples) + thread_index() : (thread_index() * count) + i];
  out[thread_index()] = __fdividef(1, 1 + __expf(-sum));
}

template <bool kInterleaved>
__global__ void fade_tracks(const float* in, float* out, float slope) {
  for (int i = 0; i < 16; ++i) {
    const int at = (blockIdx.x * 4096) + (kInterleaved ? (i * 256) + threadIdx.x : (threadIdx.x * 16) + i);
    out[at] = in[at] * at * slope;
  }
}

// Each of 32 by 8 threads computes four products of two rows of a 32 by 32 matrix.
template <int kPadding>
__global__ void correlate_rows(const float* in, float* out) {
  __shared__ float rows[32][32 + kPadding];
  const int start = (blockIdx.x * 1024) + (threadIdx.y * 32) + threadIdx.x;
  for (int i = 0; i < 4; ++i) rows[threadIdx.y + (8 * i)][threadIdx.x] = in[start + (256 * i)];
  __syncthreads();
  float sums[4] = {};
  for (int k = 0; k < 32; ++k)
    for (int i = 0; i < 4; ++i) sums[i] += rows[threadIdx.x][k] * rows[threadIdx.y + (8 * i)][k];
  for (int i = 0; i < 4; ++i) out[start + (256 * i)] = sums[i];
}

// A comb filter for each of 128 threads, whose delay lines are in shared memory.
template <bool kByTap>
__global__ void echo_voices(const float* __restrict__ in, float* out, int voices, int length) {
  __shared__ float lines[128 * 16];
  const auto tap = [](int i) -> float& { return lines[kByTap ? (i * 128) + threadIdx.x : (threadIdx.x * 16) + i]; };
  for (int i = 0; i < 16; ++i) tap(i) = 0;
  for (int time = 0; time < length; ++time) {
    const int at = (time * voices) + thread_index();
    out[at] = tap(time & 15) = in[at] + (0.4F * tap((time + 3) & 15)) + (0.3F * tap((time + 9) & 15));
  }
}

template <int kAlignment>
struct alignas(kAlignment) SixteenBytes {
  unsigned char values[16];
};

template <int kAlignment>
__global__ void compare_frames(const SixteenBytes<kAlignment>* a, const SixteenBytes<kAlignment>* b, int* out) {
  const auto before = a[thread_index()];
  const auto after = b[thread_index()];
  int sum = 0;
  for (int i = 0; i < 16; ++i) sum += abs(before.values[i] - after.values[i]);
  out[thread_index()] = sum;
}

template <int kAlignment>
struct alignas(kAlignment) Quaternion {
  float x, y, z, w;
};

template <int kAlignment>
__global__ void make_rotations(const float* angles, Quaternion<kAlignment>* out, float x, float y, float z) {
  const float half_angle = angles[thread_index()] / 2;
  const float sine = __sinf(half_angle);
  out[thread_index()] = {x * sine, y * sine, z * sine, __cosf(half_angle)};
}

// Steps of Michaelis-Menten kinetics with an intermediate product.
template <bool kExact>
__global__ void react_enzymes(const float* in, float* out, int steps) {
  const auto rate = [](float amount, float half_way) {
    return kExact ? amount / (half_way + amount) : __fdividef(amount, half_way + amount);
  };
  float substrate = in[thread_index()];
  float product = 0.1F;
  for (int step = 0; step < steps; ++step) {
    const float made = 0.004F * rate(substrate, 0.7F);
    product += made - (0.003F * rate(product, 0.4F));
    substrate -= made;
  }
  out[thread_index()] = product;
}

// The least number of a Lehmer sequence. A kModulus of 0 stands for a modulus that only the launch knows.
template <unsigned kModulus>
__global__ void hash_keys(unsigned* out, unsigned given_modulus, int rounds) {
  unsigned long long key = thread_index() + 1;
  unsigned least = ~0U;
  for (int round = 0; round < rounds; ++round) {
    key = key * 950706376 % (kModulus == 0 ? given_modulus : kModulus);
    least = min(least, static_cast<unsigned>(key));
  }
  out[thread_index()] = least;
}

// Asking for kBlocks blocks on an SM limits the registers, here and in the next kernel.
template <int kBlocks>
__global__ void __launch_bounds__(256, kBlocks) sum_chebyshev(const float* __restrict__ in, float* out, int count) {
  const int threads = gridDim.x * 256;
  float sums[48] = {};
  for (int i = 0; i < count; ++i) {
    const float x = in[(i * threads) + thread_index()] - 1;
    float before = 1;
    float term = x;
#pragma unroll
    for (float& sum : sums) {
      sum += term;
      const float next = (2 * x * term) - before;
      before = term;
      term = next;
    }
  }
#pragma unroll
  for (int j = 0; j < 48; ++j) out[(j * threads) + thread_index()] = sums[j];
}

template <int kBlocks>
__global__ void __launch_bounds__(256, kBlocks) vibrate_strings(const float* __restrict__ in, float* out, int steps) {
  const int threads = gridDim.x * 256;
  float heights[24];
  float speeds[24] = {};
#pragma unroll
  for (int j = 0; j < 24; ++j) heights[j] = in[(j * threads) + thread_index()];
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int j = 0; j < 24; ++j)
      speeds[j] += 0.1F * (heights[(j + 23) % 24] + heights[(j + 1) % 24] - (2 * heights[j]));
#pragma unroll
    for (int j = 0; j < 24; ++j) heights[j] += speeds[j];
  }
#pragma unroll
  for (int j = 0; j < 24; ++j) out[(j * threads) + thread_index()] = heights[j];
}
