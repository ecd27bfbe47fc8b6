"""Times cudafix against its peers, interleaved in one run, and prints the ratios.

Run it in an environment that has a CUDA 13 torch and compiler, ninja, cudafix, cuda-pathfinder and
cuda-doctor. Arguments name the benchmarks to run. `ranks` is meant for torch 2.9.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TIMED = """
import os, time
def resident():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGESIZE")
memory, start = resident(), time.perf_counter()
{}
print(time.perf_counter() - start, resident() - memory)
"""
SETUP = TIMED.format("import cudafix; assert cudafix.setup().ok")
PATHFINDER = TIMED.format(
    "import cuda.pathfinder as p\n"
    "assert p.find_nvidia_binary_utility('nvcc') and p.find_nvidia_header_directory('cudart')"
)
# Whatever cudafix imports that torch would have imported anyway costs the user nothing.
BESIDE_TORCH = """
import sys, time
start = time.perf_counter()
import torch
torch_seconds = time.perf_counter() - start
starts = ("subprocess.Popen", "os.fork", "os.posix_spawn")
sys.addaudithook(lambda event, _: event in starts and print("it started a process"))
start = time.perf_counter()
import cudafix
assert cudafix.setup().ok
print(time.perf_counter() - start, torch_seconds)
"""
RANKS = """
import multiprocessing, time
from torch.utils import cpp_extension
def load():
    cpp_extension.load("plain", ["plain.cpp"], build_directory=".", is_python_module=False)
def rank():
    cpp_extension.JIT_EXTENSION_VERSIONER.entries.clear()
    together.wait()
    load()
load()
forking = multiprocessing.get_context("fork")
together = forking.Barrier(33)
ranks = [forking.Process(target=rank) for _ in range(32)]
for each in ranks:
    each.start()
together.wait()
start = time.perf_counter()
for each in ranks:
    each.join()
    assert each.exitcode == 0
print(time.perf_counter() - start)
"""
scratch = tempfile.TemporaryDirectory(prefix="cudafix-benchmark-")
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENV["CUDAFIX_HOME"] = os.path.join(scratch.name, "warm")


def inside(code, **env):
    """Seconds and bytes, as the process itself measures them."""
    return tuple(
        map(float, subprocess.check_output([sys.executable, "-c", code], env={**ENV, **env}).split())
    )


def outside(*command, **env):
    """Seconds and peak bytes of a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, env={**ENV, **env}, stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def compare(rounds, first, second, *, one_core=False):
    """Each measure's median (seconds, bytes), then the median over rounds of second's time to first's.

    Left alone, the scheduler gives two alternating commands a core each, and cores differ in speed.
    `one_core` runs both sides of a round on the same one, which is fair only if neither works in parallel.
    """
    cores, samples = sorted(os.sched_getaffinity(0)), []
    for number in range(rounds + 1):
        if one_core:
            os.sched_setaffinity(0, [cores[number % len(cores)]])
        samples.append((first(), second()))
    os.sched_setaffinity(0, cores)
    del samples[0]  # It warmed the caches.
    medians = [tuple(map(statistics.median, zip(*column))) for column in zip(*samples)]
    return (*medians, statistics.median(two[0] / one[0] for one, two in samples))


def cold(**env):
    return inside(SETUP, CUDAFIX_HOME=tempfile.mkdtemp(dir=scratch.name), **env)


def crowded(count):
    """Variables that add `count` installed packages and a tenth as many PATH entries."""
    site = Path(scratch.name, str(count), "site-packages")
    for number in range(count):
        (site / f"package{number}").mkdir(parents=True)
        (site / f"package{number}-1.0.dist-info").mkdir()
    folders = [str(site / f"package{number}") for number in range(count // 10)]
    return {"PYTHONPATH": str(site), "PATH": ":".join([*folders, ENV["PATH"]])}


def warm_start(name, **env):
    own, peer, ratio = compare(
        41, lambda: inside(SETUP, **env), lambda: inside(PATHFINDER, **env), one_core=True
    )
    print(
        f"{name}: {own[0] * 1e3:.1f} ms, {own[1] / 1e6:.1f} MB, "
        f"{ratio:.1f} x faster than cuda-pathfinder's {peer[0] * 1e3:.0f} ms"
    )


def start_up():
    warm_start("warm setup() on its own")
    rounds = [inside(BESIDE_TORCH) for _ in range(15)]
    own, torch = map(statistics.median, zip(*rounds))
    share = statistics.median(ours / theirs for ours, theirs in rounds)
    print(f"warm setup(): no subprocess, {own * 1e3:.1f} ms, {share:.2%} of `import torch` ({torch:.2f} s)")
    _, own, ratio = compare(21, lambda: inside(PATHFINDER), cold)
    print(f"cold setup(): {own[0] * 1e3:.0f} ms, {ratio:.1f} times cuda-pathfinder's time")


def other_warm_starts():
    search_path = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64:/usr/lib"
    warm_start("warm, with LD_LIBRARY_PATH set", LD_LIBRARY_PATH=search_path)
    exported = subprocess.check_output([sys.executable, "-m", "cudafix", "env", "--json"], env=ENV)
    warm_start("warm, in a child of a process that was set up", **json.loads(exported))


def scaling():
    small, large = crowded(200), crowded(2000)
    for name, measure in (("warm", lambda env: inside(SETUP, **env)), ("cold", lambda env: cold(**env))):
        *_, ratio = compare(
            7, lambda m=measure: m(small), lambda m=measure: m(large), one_core=name == "warm"
        )
        print(f"{name}, 10 times the packages and PATH entries: {ratio:.1f} times the cost")


def hook_off():
    """Two empty environments, one with the shipped .pth file."""
    import cudafix

    pythons = []
    for name in ("without", "with"):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", f"{scratch.name}/{name}"], check=True)
        pythons.append(f"{scratch.name}/{name}/bin/python")
    line = (Path(cudafix.__file__).parent.parent / "zz_cudafix.pth").read_text()
    (next(Path(scratch.name).glob("with/lib/*/site-packages")) / "zz_cudafix.pth").write_text(line)
    starts = (lambda python=python: outside(python, "-c", "pass") for python in pythons)
    bare, _, ratio = compare(400, *starts, one_core=True)
    print(f"hook off: adds {ratio - 1:.1%} to a bare start of {bare[0] * 1e3:.1f} ms")


def hook_on():
    starts = (lambda on=on: outside(sys.executable, "-c", "pass", CUDAFIX=on) for on in "01")
    off, _, ratio = compare(200, *starts, one_core=True)
    print(f"hook on, no consumer imported: adds {(ratio - 1) * off[0] * 1e3:.1f} ms to {off[0] * 1e3:.1f} ms")


def ranks():
    """32 processes, all past their imports, load one built extension at once. It matters up to torch 2.9."""
    folder = Path(scratch.name, "ranks")
    folder.mkdir()
    (folder / "plain.cpp").write_text('extern "C" int answer() { return 42; }')

    def load(switch):
        env = {**ENV, "CUDAFIX": switch}
        return (float(subprocess.check_output([sys.executable, "-c", RANKS], env=env, cwd=folder)),)

    alone, _, ratio = compare(7, lambda: load("0"), lambda: load("1"))
    print(f"32 ranks load a built extension: {ratio:.2f} times torch's own {alone[0]:.2f} s")


def doctor():
    peer_command = os.path.join(os.path.dirname(sys.executable), "cuda-doctor")
    own, peer, ratio = compare(
        7, lambda: outside(sys.executable, "-m", "cudafix", "doctor"), lambda: outside(peer_command)
    )
    print(f"doctor: {own[0]:.2f} s, {ratio:.1f} x faster than the peer's {peer[0]:.2f} s")


def explain():
    path = os.path.join(scratch.name, "build.log")
    with open(path, "w") as log:
        log.write("-I/opt/include " * (5_000_000 // 15) + "\n")
        number = 0
        while log.tell() < 100_000_000:
            number += 1
            log.write(f"[{number}/999999] /cuda/bin/nvcc -Werror -c k{number:x}.cu -lcudart -std=c++17\n")
            log.write(f'k{number:x}.cu({number}): warning #177-D: variable "error" was never referenced\n')
        log.write("/usr/bin/ld: cannot find -lcudart\n")
    seconds, peak = outside(sys.executable, "-m", "cudafix", "explain", path)
    print(f"explain: {seconds:.1f} s and {peak / 1e6:.0f} MB for 100 MB with a 5 MB line")


if __name__ == "__main__":
    for benchmark in (start_up, other_warm_starts, scaling, hook_off, hook_on, ranks, doctor, explain):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            benchmark()
