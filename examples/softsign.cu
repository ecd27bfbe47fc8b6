// softsign(x) = x / (1 + |x|). It leaves out torch/extension.h, which takes minutes to compile.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

// With a gradient, this is the backward pass.
__global__ void softsign_kernel(const float *x, const float *gradient, float *out, int64_t count) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float scale = 1 + fabsf(x[i]);
  out[i] = gradient ? gradient[i] / (scale * scale) : x[i] / scale;
}

static at::Tensor launch(const at::Tensor &input, const float *gradient) {
  TORCH_CHECK(input.is_cuda(), "softsign needs a CUDA tensor");
  at::Tensor x = input.contiguous(), out = x.new_empty(x.sizes());
  softsign_kernel<<<x.numel() / 256 + 1, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>(), gradient, out.data_ptr<float>(), x.numel());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return out;
}

static at::Tensor softsign(const at::Tensor &x) { return launch(x, nullptr); }

static at::Tensor softsign_backward(const at::Tensor &x, const at::Tensor &gradient) {
  return launch(x, gradient.contiguous().data_ptr<float>());
}

TORCH_LIBRARY(example, library) {
  library.def("softsign", softsign);
  library.def("softsign_backward", softsign_backward);
}
