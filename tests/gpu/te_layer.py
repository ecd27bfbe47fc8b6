"""TransformerEngine's Linear under cudafix, forward and backward, against torch's."""

import cudafix

cudafix.setup(strict=True)

import torch  # noqa: E402
import transformer_engine.pytorch as te  # noqa: E402

torch.manual_seed(0)
ours = te.Linear(256, 128, params_dtype=torch.bfloat16)
plain = torch.nn.Linear(256, 128, dtype=torch.bfloat16, device="cuda")
plain.load_state_dict({"weight": ours.weight, "bias": ours.bias})
batch = torch.randn(64, 256, dtype=torch.bfloat16, device="cuda")
outputs = [layer(batch) for layer in (ours, plain)]
for output in outputs:
    output.square().sum().backward()
torch.testing.assert_close(*outputs)
torch.testing.assert_close(ours.weight.grad, plain.weight.grad)
with te.fp8_autocast():
    error = (ours(batch) - outputs[1]).abs().max().item()
assert 0 < error < 0.2, error
print(f"bfloat16 outputs and gradients agree with torch's; FP8 outputs are within {error:.2f}")
