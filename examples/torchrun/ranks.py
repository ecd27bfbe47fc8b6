"""Every rank calls setup() and load(). One assembles the toolkit, one builds, and all of them load.

torchrun --standalone --nproc-per-node 4 ranks.py
"""

import cudafix

result = cudafix.setup()

from pathlib import Path

import torch.distributed
from torch.utils.cpp_extension import load

load("cudafix_ranks", [str(Path(__file__).with_name("kernel.cu"))], is_python_module=False, verbose=True)

torch.distributed.init_process_group("gloo")
loaded = torch.ones(1)
torch.distributed.all_reduce(loaded)
if torch.distributed.get_rank() == 0:
    print(f"{loaded.item():.0f} ranks loaded the kernel, built with CUDA {result.cuda_version}.")
torch.distributed.destroy_process_group()
