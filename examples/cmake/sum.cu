#include <cublas_v2.h>

#include <cstdio>

__global__ void count(float *values) { values[threadIdx.x] = threadIdx.x + 1; }

int main() {
  float *values, sum = 0;
  if (cudaMalloc(&values, 100 * sizeof(float)) != cudaSuccess) {
    std::puts("Built and started. There is no usable GPU here.");
    return 0;
  }
  count<<<1, 100>>>(values);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSasum(handle, 100, values, 1, &sum);
  std::printf("1 + ... + 100 = %g\n", sum);
  return sum != 5050;
}
