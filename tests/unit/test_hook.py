"""The built wheel in a venv of its own."""

import subprocess
import sys

import pytest

from world import write

SEEN_BY_TORCH = "import torch; print(torch.seen)"


@pytest.fixture
def venv(world, wheel):
    """Runs Python in it."""
    python = world.folder / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", world.folder / "venv"], check=True)

    def run(*words, **env):
        done = world.run(python, *words, **env)
        assert (done.returncode, done.stderr) == (0, "") or env.get("CUDAFIX_CUDA_HOME")
        return done.stdout.strip()

    run.pip = lambda *words: subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "-qq", *words], check=True
    )
    run.pip("install", "--no-deps", "--no-index", wheel)
    write(world.site, {"torch/__init__.py": "import os; seen = 'CUDA_HOME' in os.environ"})
    world.with_compiler().env["PYTHONPATH"] = str(world.site)
    return run


def test_the_variable(venv):
    assert venv("-c", "import sys; print([name for name in sys.modules if 'cudafix' in name])") == "[]"
    values = (None, "0", "1", "True", "YES", "on")
    assert [venv("-c", SEEN_BY_TORCH, CUDAFIX=value) for value in values] == ["False"] * 2 + ["True"] * 4


def test_it_waits_for_torch_and_leaves_its_loader_alone(venv):
    script = """
import importlib.util, os
importlib.util.find_spec("torch")
print("CUDA_HOME" in os.environ, end=" ")
import torch
print(torch.seen, type(torch.__loader__).__name__, torch.__spec__.loader is torch.__loader__)
"""
    assert venv("-c", script, CUDAFIX="1") == "False True SourceFileLoader True"


def test_it_cannot_break_the_start_or_torchs_import(venv, world):
    assert venv("-c", SEEN_BY_TORCH, CUDAFIX="1", CUDAFIX_CUDA_HOME="/nowhere") == "False"
    next(world.folder.glob("venv/lib/*/site-packages/cudafix/_api.py")).write_text("1 / 0")
    assert venv("-c", SEEN_BY_TORCH, CUDAFIX="1") == "False"


def test_enable_disable_and_uninstall(venv):
    assert "disabled" in venv("-m", "cudafix", "hook", "status")
    venv("-m", "cudafix", "hook", "enable")
    assert "enabled" in venv("-m", "cudafix", "hook", "status")
    assert (venv("-c", SEEN_BY_TORCH), venv("-c", SEEN_BY_TORCH, CUDAFIX="no")) == ("True", "False")
    venv("-m", "cudafix", "hook", "disable")
    assert venv("-c", SEEN_BY_TORCH) == "False"
    venv("-m", "cudafix", "hook", "enable")
    venv.pip("uninstall", "-y", "cudafix")
    assert venv("-c", SEEN_BY_TORCH, CUDAFIX="1") == "False"


def test_from_sitecustomize(venv, world):
    write(world.site, {"sitecustomize.py": "import cudafix.auto"})
    assert (venv("-c", SEEN_BY_TORCH), venv("-c", SEEN_BY_TORCH, CUDAFIX="0")) == ("True", "False")
    assert next(world.folder.glob("venv/lib/*/site-packages/cudafix/py.typed"))
