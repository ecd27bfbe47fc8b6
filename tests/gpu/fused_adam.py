"""DeepSpeed's FusedAdam, built under cudafix, against torch's Adam."""

import cudafix

cudafix.setup(strict=True)

import torch  # noqa: E402
from deepspeed.ops.adam import FusedAdam  # noqa: E402

torch.manual_seed(0)
start = torch.randn(100_000, device="cuda")
fused, plain = (start.clone().requires_grad_() for _ in range(2))
optimizers = [FusedAdam([fused], lr=0.01, adam_w_mode=False), torch.optim.Adam([plain], lr=0.01)]
for _ in range(20):
    fused.grad = plain.grad = torch.randn_like(start)
    for optimizer in optimizers:
        optimizer.step()
torch.testing.assert_close(fused, plain)
assert not torch.allclose(fused, start)
with open("/proc/self/maps") as maps:
    cudarts = {line.split()[-1] for line in maps if "libcudart" in line}
print(f"20 steps agree to {(fused - plain).abs().max():.1e}. Runtimes mapped: {sorted(cudarts)}")
