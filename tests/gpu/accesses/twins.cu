// Each kernel has a flaw that a finding has advice for, and a template argument that follows that advice.
// bench/gpu/access_fixes.cu times them. Unless a kernel says otherwise, its blocks have 256 threads.
constexpr int kPitch = 8192;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Blocks of 32 x 8. Its twin is the tiled transpose.
__global__ void transpose_directly(const float* in, float* out) {
  const int x = blockIdx.x * 32 + threadIdx.x;
  for (int step = 0; step < 32; step += 8) {
    const int y = blockIdx.y * 32 + threadIdx.y + step;
    out[x * kPitch + y] = in[y * kPitch + x];
  }
}

template <bool kInterleaved>
__global__ void scale_ranges(const float* in, float* out) {
#pragma unroll 1
  for (int step = 0; step < 16; ++step) {
    const int i = blockIdx.x * 4096 + (kInterleaved ? step * 256 + threadIdx.x : threadIdx.x * 16 + step);
    out[i] = 2 * in[i];
  }
}

template <bool kInVariable>
__global__ void column_products(const float* in, float* out, int rows) {
  const int i = thread_index();
  float variable;
  float& sum = kInVariable ? variable : out[i * 64 + blockIdx.y];
  sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * kPitch + i] * in[row * kPitch + blockIdx.y];
  if (kInVariable) out[i * 64 + blockIdx.y] = sum;
}

enum class Four { kChecked, kScalars, kVector, kCheckedOnce };

template <Four kFour>
__global__ void scale_fours(const float* in, float* out, int n) {
  const int first = 4 * thread_index();
  if (kFour == Four::kVector || (kFour == Four::kCheckedOnce && first + 3 < n)) {
    const float4 v = reinterpret_cast<const float4*>(in)[thread_index()];
    reinterpret_cast<float4*>(out)[thread_index()] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
  } else if (kFour == Four::kCheckedOnce) {
    // The next threads take one element of the tail each.
    if (const int i = thread_index() + n / 4 * 3; i < n) out[i] = 2 * in[i];
  } else {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (kFour == Four::kScalars || first + k < n) out[first + k] = 2 * in[first + k];
    }
  }
}

// A block that is 2 wide uses a quarter of each sector.
__global__ void scale_image(const float* in, float* out) {
  const int i = (blockIdx.y * blockDim.y + threadIdx.y) * kPitch + thread_index();
  out[i] = 2 * in[i];
}

__global__ void scale_view(const float* in, float* out, int stride) {
  out[thread_index()] = 2 * in[thread_index() * stride];
}

// Sums the bits of its results, so the order of the indices does not change the total. Half of them need other work.
template <bool kBranches>
__global__ void sum_indexed(const float* in, const int* indices, unsigned* out, int n, int steps) {
  unsigned sum = 0;
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
    const int index = indices[i];
    float x = kBranches ? index / float(n) : in[index];
    if (kBranches && 2 * index < n) {
      for (int step = 0; step < steps; ++step) x = x * x * 0.25f + 0.5f;
    } else if (kBranches) {
      for (int step = 0; step < steps; ++step) x = (1 - x) * x + 0.125f;
    }
    sum += __float_as_uint(x);
  }
  atomicAdd(out, sum);
}

// Four of the eight fields of `n` elements, which lie in an array each or side by side.
template <bool kWide>
__global__ void gather_fields(const float* in, const int* indices, float* out, int n) {
  const int at = indices[thread_index()];
  const float4 v =
      kWide ? reinterpret_cast<const float4*>(in)[2 * at] : float4{in[at], in[n + at], in[2 * n + at], in[3 * n + at]};
  out[thread_index()] = v.x + v.y + v.z + v.w;
}

template <bool kWarpForEach>
__global__ void sum_indexed_rows(const float* in, const int* indices, float* out, int rows) {
  const int i = thread_index() / (kWarpForEach ? 32 : 1);
  const float* row = in + indices[i] % rows * 256;
  float sum = 0;
  for (int k = kWarpForEach ? threadIdx.x % 32 : 0; k < 256; k += kWarpForEach ? 32 : 1) sum += row[k];
  for (int distance = 16; kWarpForEach && distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (!kWarpForEach || threadIdx.x % 32 == 0) out[i] = sum;
}

template <bool kInShared>
__global__ void histogram(const float* in, unsigned* out, int n) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
    atomicAdd((kInShared ? bins : out) + int(256 * in[i]), 1);
  __syncthreads();
  if (kInShared) atomicAdd(out + threadIdx.x, bins[threadIdx.x]);
}

template <int kCopies>
__global__ void look_up(const float* in, const int* seeds, float* out, int steps) {
  __shared__ float table[256][kCopies];
  for (int i = threadIdx.x; i < 256 * kCopies; i += 256) table[i / kCopies][i % kCopies] = in[i / kCopies];
  __syncthreads();
  unsigned state = seeds[thread_index()];
  state *= state >> 7;
  float sum = 0;
  for (int step = 0; step < steps; ++step) {
    state = state * 1664525 + 1013904223;
    sum += table[state >> 24][threadIdx.x % kCopies];
  }
  out[thread_index()] = sum;
}

template <bool kWarpFirst>
__global__ void block_total(const float* in, float* out) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  float x = in[thread_index()];
  for (int distance = 16; kWarpFirst && distance > 0; distance /= 2) x += __shfl_xor_sync(~0U, x, distance);
  if (!kWarpFirst || threadIdx.x % 32 == 0) atomicAdd(&total, x);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}

// Blocks of kWidth x kWidth. Each thread sums some of the elements beside its own, around the tile's row.
template <int kWidth, int kRow, bool kDownColumns>
__global__ void sum_window(const float* in, float* out) {
  __shared__ float tile[kWidth][kRow];
  const int i = (blockIdx.x * kWidth + threadIdx.y) * kWidth + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = in[i];
  __syncthreads();
  const int row = kDownColumns ? threadIdx.x : threadIdx.y;
  const int column = kDownColumns ? threadIdx.y : threadIdx.x;
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 15; ++k) sum += tile[row][(column + k) % kWidth];
  __syncthreads();
  tile[row][column] = sum;
  __syncthreads();
  out[i] = tile[threadIdx.y][threadIdx.x];
}

enum class Index { kPlain, kPadded, kSwizzled };

// Blocks of 32. It fills a table of 33 x 33 by antidiagonals, as a sequence alignment does.
template <Index kIndex>
__global__ void align(const float* in, float* out) {
  __shared__ float table[36 * 32];
  const auto at = [](unsigned row, unsigned column) -> float& {
    const unsigned i = row * 33 + column;
    return table[kIndex == Index::kPlain ? i : kIndex == Index::kPadded ? i + i / 32 : i ^ (i / 32 % 32)];
  };
  const int lane = threadIdx.x;
  const float score = in[thread_index()];
  at(0, lane) = at(lane + 1, 0) = at(0, lane + 1) = 0;
  for (int diagonal = 0; diagonal < 63; ++diagonal) {
    __syncwarp();
    if (const unsigned row = diagonal - lane; row < 32)
      at(row + 1, lane + 1) = fmaxf(at(row, lane) + score, fmaxf(at(row + 1, lane), at(row, lane + 1)) - 0.25f);
  }
  out[thread_index()] = at(32, lane + 1);
}

__device__ inline void copy_past_l1(float4* to, const float4* from) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
}

__device__ inline void wait_for_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

// Stages tiles of 32 rows of 512 bytes from a matrix that fits in L2.
template <int kPadding, bool kSwizzled>
__global__ void stage_rows(const float4* in, float* out, int tiles) {
  __shared__ alignas(128) float4 tile[32][32 + kPadding];
  const auto at = [](int row, int piece) { return &tile[row][kSwizzled ? piece ^ (row % 8) : piece]; };
  const unsigned lane = threadIdx.x % 32;
  float sum = 0;
  for (int step = 0; step < tiles; ++step) {
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      const unsigned row = threadIdx.x / 32 * 4 + k;
      copy_past_l1(at(row, lane), in + (blockIdx.x % 16 * 32 + row) * (kPitch / 4) + step * 32 + lane);
    }
    wait_for_copies();
    const float4 v = *at(lane, threadIdx.x / 32);
    sum += v.x + v.y + v.z + v.w;
    __syncthreads();
  }
  out[thread_index()] = sum;
}

// Stages tiles of 128 rows of 128 bytes, with that many lanes side by side in a row.
template <unsigned kLanesInRow>
__global__ void stage_lines(const float4* in, float* out, int tiles) {
  __shared__ alignas(128) float4 tile[128][8];
  float sum = 0;
  for (int step = 0; step < tiles; ++step) {
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      const unsigned i = k * 256 + threadIdx.x;
      const unsigned row = i / kLanesInRow % 128;
      const unsigned piece = i / kLanesInRow / 128 * kLanesInRow + i % kLanesInRow;
      copy_past_l1(&tile[row][piece ^ (row % 4 * 2)],
                   in + (blockIdx.x % 8 * 128 + row) * (kPitch / 4) + step * 8 + piece);
    }
    wait_for_copies();
    const float4 v = tile[threadIdx.x / 8][threadIdx.x % 8];
    sum += v.x + v.y + v.z + v.w;
    __syncthreads();
  }
  out[thread_index()] = sum;
}
