"""Runs each kernel in kernels.py without cudafix, and then under the hook. Start it through as_user.sh.

Each must be right under the hook. One that works without it must also map the same CUDA libraries.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

NAMES = ("flashinfer", "tvm_ffi", "triton", "torch_compile", "cupy", "cupy_nvcc", "numba", "jax")


def run(name, hook):
    """Returns the report, or None, and the output. A new home keeps every JIT's cache empty."""
    home = tempfile.mkdtemp()
    env = dict(os.environ, CUDAFIX=hook, HOME=home, TMPDIR=home, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    done = subprocess.run([sys.executable, "kernels.py", name], env=env, capture_output=True, text=True)
    report = json.loads(done.stdout.rpartition("REPORT ")[2]) if done.returncode == 0 else None
    return report, done.stderr.strip()


def compare(name):
    """Returns whether it passed, and what to say."""
    (before, failure), (after, output) = run(name, "0"), run(name, "1")
    if after is None:
        return False, f"FAILS under the hook:\n{output[-3000:]}\nWithout it:\n{failure[-500:]}"
    if before is None:
        return True, f"right to {after['error']:.1e}. Without cudafix: {failure[-300:]!r}"
    if before != after:
        return False, f"DIFFERS:\n{before}\n{after}"
    return (
        True,
        f"right to {after['error']:.1e}, with the same {len(after['libraries'])} libraries as without",
    )


if __name__ == "__main__":
    names = sys.argv[1:] or NAMES
    with ThreadPoolExecutor(len(names)) as pool:
        outcomes = list(pool.map(compare, names))
    for name, (_, words) in zip(names, outcomes):
        print(f"{name}: {words}")
    sys.exit(not all(passed for passed, _ in outcomes))
