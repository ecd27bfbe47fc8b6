import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from world import World

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """cudafix, built from this checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """A folder with the source of release 0.1.1, from git."""
    folder = tmp_path_factory.mktemp("first-release")
    archive = subprocess.check_output(["git", "archive", "b4caae1", "src"], cwd=Path(__file__).parent.parent)
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return folder / "src"


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)
