// Kernels whose lanes go different ways, and kernels that wait on one long chain.
#include "common.cuh"

// The steps that the Collatz sequence takes to reach 1. With kSkipping, all halvings in a row are done at once.
template <bool kSkipping>
__global__ void count_hailstones(int* out, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
    unsigned long long value = (2ULL * i) + 1;
    int steps = 0;
    while (value != 1) {
      if constexpr (kSkipping) {
        value = (3 * value) + 1;
        const int zeros = __ffsll(value) - 1;
        value >>= zeros;
        steps += 1 + zeros;
      } else {
        value = value % 2 == 0 ? value / 2 : (3 * value) + 1;
        ++steps;
      }
    }
    out[i] = steps;
  }
}

__device__ inline float draw(unsigned& state) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return static_cast<int>(state) * 0x1p-31F;
}

// Draws points in a cube until `count` lie in the ball. With kFlat, a lane does not wait for the others' point.
template <int kDimensions, bool kFlat>
__global__ void sample_ball(float* out, int count) {
  unsigned state = (thread_index() + 1) * 2654435761U;
  const auto attempt = [&state] {
    float squared = 0;
    for (int i = 0; i < kDimensions; ++i) {
      const float coordinate = draw(state);
      squared += coordinate * coordinate;
    }
    return squared;
  };
  float sum = 0;
  for (int found = 0; found < count;) {
    float squared = attempt();
    while (!kFlat && squared >= 1) squared = attempt();
    if (squared < 1) {
      sum += __expf(-squared) * __cosf(8 * squared);
      ++found;
    }
  }
  out[thread_index()] = sum;
}

// The light that one of four materials returns from each of several lamps.
__global__ void shade_materials(const int* materials, const float* angles, float* out, int lamps) {
  const int material = materials[thread_index()];
  const float angle = angles[thread_index()];
  float light = 0;
  if (material == 0) {
    for (int i = 0; i < lamps; ++i) light += fmaxf(__cosf(angle + (0.1F * i)), 0);
  } else if (material == 1) {
    for (int i = 0; i < lamps; ++i) light += __powf(fabsf(__cosf(angle + (0.1F * i))), 40);
  } else if (material == 2) {
    for (int i = 0; i < lamps; ++i) {
      const float facing = __cosf(angle + (0.1F * i));
      const float spread = 1 - (0.91F * facing * facing);
      light += __fdividef(0.09F, spread * spread) * (0.04F + (0.96F * exp2f(((-5.55F * facing) - 6.98F) * facing)));
    }
  } else {
    light = angle;
  }
  out[thread_index()] = light;
}

// Binary search in a table whose size is a power of two. A thread has kQueries searches in flight.
template <int kQueries>
__global__ void search_sorted(const int* __restrict__ table, const int* __restrict__ queries, int* out, int size) {
  const int first = (blockIdx.x * blockDim.x * kQueries) + threadIdx.x;
  int wanted[kQueries];
  int at[kQueries] = {};
  for (int i = 0; i < kQueries; ++i) wanted[i] = queries[first + (i * blockDim.x)];
  for (int stride = size / 2; stride > 0; stride /= 2)
    for (int i = 0; i < kQueries; ++i) at[i] += table[at[i] + stride] <= wanted[i] ? stride : 0;
  for (int i = 0; i < kQueries; ++i) out[first + (i * blockDim.x)] = at[i];
}

// The rounds of MurmurHash3 over one page for each thread.
template <int kWidth>
__global__ void hash_pages(const Packed<unsigned, kWidth>* __restrict__ pages, unsigned* out, int words) {
  unsigned hash = 0;
  for (int i = 0; i < words / kWidth; ++i) {
    const auto pack = pages[(thread_index() * (words / kWidth)) + i];
    for (unsigned word : pack.values) {
      word *= 0xCC9E2D51U;
      hash ^= __funnelshift_l(word, word, 15) * 0x1B873593U;
      hash = (__funnelshift_l(hash, hash, 13) * 5) + 0xE6546B64U;
    }
  }
  out[thread_index()] = hash;
}

// The Cholesky factor of one matrix with a ridge on its diagonal. A block is kSide threads wide.
template <int kSide>
__global__ void factor_matrices(const float* in, float* out, float ridge) {
  __shared__ float matrix[kSide][kSide + 1];
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < kSide; y += blockDim.y)
    matrix[y][x] = in[(((blockIdx.x * kSide) + y) * kSide) + x] + (x == y ? ridge : 0);
  for (int pivot = 0; pivot < kSide; ++pivot) {
    __syncthreads();
    const float factor = rsqrtf(matrix[pivot][pivot]);
    __syncthreads();
    if (threadIdx.y == 0 && x >= pivot) matrix[x][pivot] *= factor;
    __syncthreads();
    for (int column = pivot + 1 + threadIdx.y; column <= x; column += blockDim.y)
      matrix[x][column] -= matrix[x][pivot] * matrix[column][pivot];
  }
  __syncthreads();
  for (int y = threadIdx.y; y < kSide; y += blockDim.y)
    out[(((blockIdx.x * kSide) + y) * kSide) + x] = x <= y ? matrix[y][x] : 0;
}
