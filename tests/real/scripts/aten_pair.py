"""Reports what cudafix says of this machine, and whether a .cpp and a .cu file that include ATen compile."""

import json
import os
from pathlib import Path

import cudafix

result = cudafix.setup()

from torch.utils.cpp_extension import load  # noqa: E402

SOURCE = "#include <ATen/ATen.h>\n#include <cuda_runtime.h>\nlong {}(at::Tensor x) {{ return x.numel(); }}\n"
Path("host.cpp").write_text(SOURCE.format("on_host"))
Path("device.cu").write_text(SOURCE.format("in_cuda") + "__global__ void fill(float *x) { *x = 1; }\n")
os.mkdir("pair")
error = ""
try:
    load("pair", ["host.cpp", "device.cu"], build_directory="pair", is_python_module=False)
except Exception as failure:
    error = str(failure)
report = {
    "ok": result.ok,
    "nvcc": result.cuda_version,
    "problems": [problem.id for problem in result.problems],
    "compiled": all(os.path.exists(f"pair/{name}") for name in ("host.o", "device.cuda.o")),
    "error": error,
}
print("REPORT " + json.dumps(report))
