// Kernels that mostly move data: streams, changes of layout and a stencil.
#include <cuda_bf16.h>

#include "common.cuh"

template <int kWidth>
__global__ void average_weights(const Packed<nv_bfloat16, kWidth>* weights, Packed<float, kWidth>* averages,
                                float decay, int n) {
  for (int i = thread_index(); i < n / kWidth; i += gridDim.x * blockDim.x) {
    const auto weight = weights[i];
    auto average = averages[i];
    for (int j = 0; j < kWidth; ++j)
      average.values[j] = (decay * average.values[j]) + ((1 - decay) * __bfloat162float(weight.values[j]));
    averages[i] = average;
  }
}

__device__ inline unsigned char to_byte(float value) { return fminf(fmaxf(value, 0), 255); }

// NV12 to RGBA. Two rows of luma share one row of interleaved chroma.
template <int kPixels>
__global__ void decode_colors(const Packed<unsigned char, kPixels>* luma, const Packed<unsigned char, kPixels>* chroma,
                              Packed<uchar4, kPixels>* out, int width) {
  const int y = (blockIdx.y * blockDim.y) + threadIdx.y;
  const int pitch = width / kPixels;
  const auto lights = luma[(y * pitch) + thread_index()];
  const auto colors = chroma[(y / 2 * pitch) + thread_index()];
  Packed<uchar4, kPixels> pixels;
  for (int i = 0; i < kPixels; ++i) {
    const float light = 1.164F * (lights.values[i] - 16);
    const float u = colors.values[i & ~1] - 128;
    const float v = colors.values[i | 1] - 128;
    pixels.values[i] = {to_byte(light + (1.596F * v)), to_byte(light - (0.392F * u) - (0.813F * v)),
                        to_byte(light + (2.017F * u)), 255};
  }
  out[(y * pitch) + thread_index()] = pixels;
}

__global__ void mirror_elements(float* matrix, int n) {
  const int x = thread_index();
  const int y = (blockIdx.y * blockDim.y) + threadIdx.y;
  if (x >= y) return;
  const float lower = matrix[(y * n) + x];
  matrix[(y * n) + x] = matrix[(x * n) + y];
  matrix[(x * n) + y] = lower;
}

// A block of 32 by kRows threads exchanges two tiles.
template <int kRows, int kPadding>
__global__ void mirror_tiles(float* matrix, int n) {
  __shared__ float tiles[2][32][32 + kPadding];
  if (blockIdx.x > blockIdx.y) return;
  float* lower = matrix + (32 * ((blockIdx.y * n) + blockIdx.x)) + threadIdx.x;
  float* upper = matrix + (32 * ((blockIdx.x * n) + blockIdx.y)) + threadIdx.x;
  for (int step = 0; step < 32; step += kRows) {
    const int row = step + threadIdx.y;
    tiles[0][row][threadIdx.x] = lower[row * n];
    tiles[1][row][threadIdx.x] = upper[row * n];
  }
  __syncthreads();
  for (int step = 0; step < 32; step += kRows) {
    const int row = step + threadIdx.y;
    lower[row * n] = tiles[1][threadIdx.x][row];
    upper[row * n] = tiles[0][threadIdx.x][row];
  }
}

template <int kChannels>
__global__ void split_samples(const short* in, short* out, int frames) {
  const int i = thread_index();
  out[(i % kChannels * frames) + (i / kChannels)] = in[i];
}

template <int kChannels>
__global__ void split_frames(const short* __restrict__ in, short* out, int frames) {
  for (int channel = 0; channel < kChannels; ++channel)
    out[(channel * frames) + thread_index()] = in[(thread_index() * kChannels) + channel];
}

// A block of 256 threads takes 512 frames, and moves two samples at a time.
template <int kChannels>
__global__ void split_staged(const short2* in, short2* out, int frames) {
  __shared__ short2 pairs[256 * kChannels];
  for (int i = 0; i < kChannels; ++i)
    pairs[(256 * i) + threadIdx.x] = in[(256 * ((blockIdx.x * kChannels) + i)) + threadIdx.x];
  __syncthreads();
  const short* samples = reinterpret_cast<const short*>(pairs) + (2 * kChannels * threadIdx.x);
  for (int channel = 0; channel < kChannels; ++channel)
    out[(channel * (frames / 2)) + thread_index()] = {samples[channel], samples[kChannels + channel]};
}

template <bool kGather>
__global__ void reverse_bits(const float2* in, float2* out, int bits) {
  const int straight = (blockIdx.y << bits) + thread_index();
  const int reversed = (blockIdx.y << bits) + (__brev(thread_index()) >> (32 - bits));
  out[kGather ? straight : reversed] = in[kGather ? reversed : straight];
}

template <bool kSkewed>
__global__ void reverse_bits_staged(const float2* in, float2* out, int bits) {
  extern __shared__ float2 signal[];
  const auto place = [bits](int i) { return kSkewed ? i + (i >> (bits - 5)) : i; };
  for (int i = threadIdx.x; i < 1 << bits; i += blockDim.x) signal[place(i)] = in[(blockIdx.x << bits) + i];
  __syncthreads();
  for (int i = threadIdx.x; i < 1 << bits; i += blockDim.x)
    out[(blockIdx.x << bits) + i] = signal[place(__brev(i) >> (32 - bits))];
}

// Several steps of heat diffusion on a tile whose valid part shrinks with each. Blocks are 32 threads wide.
template <int kSide, int kSteps>
__global__ void diffuse_steps(const float* in, float* out, int n) {
  __shared__ float tiles[2][kSide][kSide];
  const int left = (blockIdx.x * (kSide - (2 * kSteps))) - kSteps;
  const int top = (blockIdx.y * (kSide - (2 * kSteps))) - kSteps;
  for (int y = threadIdx.y; y < kSide; y += blockDim.y)
    for (int x = threadIdx.x; x < kSide; x += 32)
      tiles[0][y][x] = in[(min(max(top + y, 0), n - 1) * n) + min(max(left + x, 0), n - 1)];
  for (int step = 1; step <= kSteps; ++step) {
    __syncthreads();
    const auto& old = tiles[(step - 1) % 2];
    for (int y = step + threadIdx.y; y < kSide - step; y += blockDim.y) {
      for (int x = step + threadIdx.x; x < kSide - step; x += 32) {
        const float heat =
            (0.2F * old[y][x]) + (0.2F * (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]));
        if (step < kSteps) {
          tiles[step % 2][y][x] = heat;
        } else if (top + y < n && left + x < n) {
          out[((top + y) * n) + left + x] = heat;
        }
      }
    }
  }
}
