// Some lanes have left the outer loop by the time that the warp first enters the inner one.
extern "C" __global__ void late_inner_loop(float* out) {
#pragma unroll 1
  for (int row = 0; row <= threadIdx.x % 4; ++row) {
#pragma unroll 1
    for (int column = threadIdx.x; column < 64 * row; column += 32) out[column] += 1;
  }
}
