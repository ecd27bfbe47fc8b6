"""--python, and the active environment under pipx or uvx."""

import json
import shutil
import subprocess
import sys

import pytest

from world import SOURCE, write


@pytest.fixture
def project(world):
    """A venv with the world's torch and no cudafix. cudafix's own environment then has no CUDA package."""
    venv = world.with_compiler().folder / "my project"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    for name in ("torch", "nvidia"):
        shutil.move(world.site / name, site / name)
    world.env["PYTHONPATH"] = str(SOURCE)
    return venv


def release(world, *words, **env):
    return json.loads(world.cudafix("doctor", "--json", *words, **env).stdout)["cuda_version"]


def test_python_names_an_interpreter_a_folder_or_a_program_on_the_path(world, project):
    assert release(world) != "42.1"
    assert release(world, "--python", project / "bin/python") == "42.1"
    assert release(world, "--python", "my project/") == "42.1"
    assert release(world, "--python=python3", PATH=f"{project}/bin:{world.env['PATH']}") == "42.1"


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_the_active_environment_is_served_where_cudafixs_own_has_no_cuda_package(world, project, variable):
    screen = world.cudafix("doctor", **{variable: project}).stdout
    assert f"{project}/bin/python" in screen and "2.99.0, CUDA 42.1" in screen
    write(world.site, {"torch/version.py": "__version__ = '2.98.0'\ncuda = '41.0'", "torch/__init__.py": ""})
    screen = world.cudafix("doctor", PYTHONPATH=f"{world.site}:{SOURCE}", **{variable: project}).stdout
    assert str(sys.executable) in screen and "2.98.0" in screen


def test_run_gives_the_users_python_and_its_toolkit_when_uvx_has_put_its_own_first(world, project):
    path = f"{sys.prefix}/bin:{project}/bin:{world.env['PATH']}"
    done = world.cudafix(
        "run", "--", "sh", "-c", "command -v python; nvcc --version", VIRTUAL_ENV=project, PATH=path
    )
    assert done.stdout.startswith(f"{project}/bin/python\n") and "release 42.1" in done.stdout


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/nowhere/python", "neither a Python nor"),
        ("/bin/true", "printed no description"),
        ("/bin/ls", "not a working Python"),
        ("/etc", "neither"),
    ],
)
def test_what_is_no_python_is_a_usage_error(world, path, reason):
    done = world.cudafix("doctor", "--python", path)
    assert done.returncode == 2 and reason in done.stderr and "Traceback" not in done.stderr
    assert len(done.stderr) < 300


def test_a_broken_active_environment_is_named_and_passed_over(world, project):
    (project / "bin/python").unlink()
    write(project, {"bin/python": "#!/bin/sh\necho 'no libpython' >&2; exit 1"})
    done = world.cudafix("run", "--", "echo", "ran", VIRTUAL_ENV=project)
    assert done.stdout == "ran\n" and "no libpython" in done.stderr


def test_hook_enable_from_outside_says_what_it_cannot_do(world, project):
    world.use_venv("pip")
    done = world.cudafix("hook", "enable", VIRTUAL_ENV=project, PYTHONPATH=f"{world.site}:{SOURCE}")
    assert done.returncode == 1 and f"can't start in the active environment, {project}" in done.stderr
    assert not list(world.folder.glob("**/*.pth"))
