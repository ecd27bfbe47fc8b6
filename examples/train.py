"""Trains a small network whose activation is its own CUDA kernel, and checks it against torch's."""

import cudafix

cudafix.setup()

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

source = str(Path(__file__).with_name("softsign.cu"))
load("cudafix_example", [source], is_python_module=False)


class Softsign(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return torch.ops.example.softsign(x)

    @staticmethod
    def backward(ctx, gradient):
        return torch.ops.example.softsign_backward(*ctx.saved_tensors, gradient)


def train(activation):
    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(8, 64).cuda(), torch.nn.Linear(64, 1).cuda()
    optimizer = torch.optim.SGD([*hidden.parameters(), *output.parameters()], lr=0.05)
    x = torch.randn(1024, 8, device="cuda")
    y = x.sin().sum(1, keepdim=True)
    losses = []
    for _ in range(200):
        loss = torch.nn.functional.mse_loss(output(activation(hidden(x))), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return torch.tensor(losses)


if torch.cuda.is_available():
    ours, torchs = train(Softsign.apply), train(torch.nn.functional.softsign)
    torch.testing.assert_close(ours, torchs, rtol=1e-4, atol=1e-5)
    print(f"On {torch.cuda.get_device_name()}: the loss fell from {ours[0]:.3f} to {ours[-1]:.3f}.")
    print(f"Every step agrees with torch's own softsign, to {(ours - torchs).abs().max():.1e}.")
else:
    print(f"Built and loaded {torch.ops.example.softsign}. There is no GPU here, so it was not run.")
