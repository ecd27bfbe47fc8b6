"""Times `cudafix run --arch` and `--cache` against plain pip, on a project that hard-codes its architectures.

Run it in an environment that has torch 2.9, ninja, wheel, ccache and cudafix, with CUDA_HOME at a toolkit
that works without cudafix. It builds wheels in a temporary folder, and installs nothing.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

PROJECT = "causal-conv1d==1.7.0"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(folder, *options):
    """With no options, plain pip builds it. That has to do without isolation, to use this torch."""
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-cache-dir", "-w", folder, PROJECT]
    run = [sys.executable, "-m", "cudafix", "run", *options, "--"]
    env = {**os.environ, "CUDAFIX_HOME": f"{folder}/cudafix", "CAUSAL_CONV1D_FORCE_BUILD": "TRUE"}
    start, cpu = time.perf_counter(), cpu_of_children()
    subprocess.run([*run, *pip] if options else [*pip, "--no-build-isolation"], env=env, check=True)
    cost = Cost(time.perf_counter() - start, cpu_of_children() - cpu)
    name = " ".join(options) or "plain pip"
    print(f"{name}: {cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU", flush=True)
    return cost


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cudafix-benchmark-") as scratch:
        first, second = (build(scratch, "--arch", "8.0", "--cache") for _ in range(2))
        plain = build(scratch)
    saving = plain.cpu_seconds / first.cpu_seconds
    print(f"--arch, with an empty cache: {saving:.1f} times less CPU than plain pip")
    for name, peer in (("the first", first), ("plain pip", plain)):
        print(f"a second build with --cache: {peer.seconds / second.seconds:.0f} times faster than {name}")
