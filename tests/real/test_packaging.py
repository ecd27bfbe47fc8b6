import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.real, pytest.mark.ci]


def test_installed_from_a_git_url_with_its_dependencies(tmp_path):
    checkout, venv = Path(__file__).parents[2], tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "-qq", f"git+file://{checkout}"], check=True)
    done = subprocess.run(
        [venv / "bin/cudafix", "explain"], input=b"Killed", capture_output=True, cwd=tmp_path
    )
    assert b"[compiler-oom]" in done.stdout
    subprocess.run(
        [venv / "bin/python", "-c", "import cudafix._fetch.wheels, filelock"], check=True, cwd=tmp_path
    )
