// Kernels about which two commands could disagree. V changes the data of one, the code of another, the launch bounds of
// a third, and the guess at the block of a fourth.
#define KERNEL extern "C" __global__ void

__constant__ float table[4] = {V, 2, 3, 4};
KERNEL look_up(float* out) { out[threadIdx.x] = table[threadIdx.x & 3]; }

KERNEL scale(float* out) {
  for (int i = 0; i < V; ++i) out[threadIdx.x + i * 32] *= 3.0f;
}

extern "C" __global__ void __launch_bounds__(128 * V + 128) bounded(float* out) { out[threadIdx.x] = 1; }

KERNEL turn(float* out, const float* in) {
  __shared__ float tile[32][33];
  const unsigned width = V ? blockDim.x : 8, height = V ? blockDim.y : 8;
  tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * height + threadIdx.y) * 1024 + blockIdx.x * width + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 1024 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// The division is hidden behind the loads, so its finding is minor.
KERNEL divide(float4* out, const float4* in) {
  float4 value = in[blockIdx.x * blockDim.x + threadIdx.x];
  value.x /= value.y;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

KERNEL two_loops(float* out, const float* in, int first, int second) {
  float sum = 0, other = 1;
#pragma unroll 1
  for (int i = 0; i < first; ++i) {
    const float value = in[i * 32 + threadIdx.x];
#pragma unroll
    for (int step = 1; step <= 8; ++step) sum = sum * value + step;
  }
#pragma unroll 1
  for (int i = 0; i < second; ++i) other = other * sum + in[i];
  out[threadIdx.x] = sum + other;
}
