"""On Windows each command works, or says that it is for Linux.

A stand-in plays Windows. tests/windows/check.sh runs the same tests under wine.
"""

import json
import os
import subprocess
import sys

import pytest

from cudafix import __version__
from world import SOURCE

WINDOWS_PYTHON = os.environ.get("WINDOWS_PYTHON")
LOG = "fatal error C1083: Cannot open include file: 'Python.h': No such file or directory\r\n"


@pytest.fixture
def python(tmp_path):
    stand_in = [sys.executable, SOURCE.parent / "tests/windows/stand_in.py"]
    start = ["wine", WINDOWS_PYTHON] if WINDOWS_PYTHON else stand_in
    env = {name: value for name, value in os.environ.items() if not name.startswith("CUDAFIX")}
    env["PYTHONPATH"] = str(SOURCE)

    def run(*words, given=""):
        """The exit status, and all the output."""
        streams = {"input": given, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run([*start, *words], env=env, cwd=tmp_path, text=True, **streams)
        assert "Traceback" not in done.stdout, done.stdout
        return done.returncode, done.stdout

    return run


def test_every_module_imports(python):
    script = (
        "import cudafix, importlib, pkgutil\n"
        "for module in pkgutil.walk_packages(cudafix.__path__, 'cudafix.'):\n"
        "    if module.name != 'cudafix.__main__':\n"
        "        print(importlib.import_module(module.name).__name__)"
    )
    status, output = python("-c", script)
    assert (status, "cudafix._cli.watch" in output) == (0, True)


def test_the_functions_change_nothing(python):
    script = (
        "import cudafix, cudafix.auto, json, os\n"
        "before = dict(os.environ)\n"
        "causes = [result.problems[0].id for result in (cudafix.setup(), cudafix.resolve())]\n"
        "print(json.dumps([causes, before == dict(os.environ), cudafix.undo()]))"
    )
    assert json.loads(python("-c", script)[1]) == [["unsupported-platform"] * 2, True, None]


def test_explain_reads_a_file_and_standard_input(python, tmp_path):
    (tmp_path / "build.log").write_bytes(LOG.encode("utf-16"))  # As PowerShell saves it.
    from_file = python("-m", "cudafix", "explain", "build.log")
    assert from_file[0] == 0 and "[python-headers-missing]" in from_file[1]
    assert python("-m", "cudafix", "explain", given=LOG) == from_file


@pytest.mark.parametrize(
    "command", ["install", "cache list", "hook enable", "check", "doctor --build", "env"]
)
def test_the_others_say_that_they_are_for_linux(python, command):
    status, output = python("-m", "cudafix", *command.split())
    assert (status, "Linux" in output) == (1, True)


def test_version(python):
    assert python("-m", "cudafix", "--version") == (0, f"cudafix {__version__}\n")


def test_run_runs_the_command_and_says_which_options_are_for_linux(python):
    command = ("--", WINDOWS_PYTHON or sys.executable, "-c", "raise SystemExit(3)")
    assert python("-m", "cudafix", "run", *command) == (3, "")
    status, output = python("-m", "cudafix", "run", "--explain", "--arch", "8.0", *command)
    assert status == 3 and "--explain" in output and "--arch" in output and "Linux" in output
    assert python("-m", "cudafix", "run", "--", "no-such-program")[0] == 127
