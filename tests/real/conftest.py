import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from real import supplies
from real.machine import Machine


@pytest.fixture(scope="session")
def scratch():
    assert os.geteuid() == 0, "the real tests need root, to hide the machine's own CUDA in a mount namespace"
    supplies.CACHE.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=supplies.CACHE))  # Hard links need one file system.
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def installed(scratch, wheel):
    folder = scratch / "cudafix"
    supplies.run(sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", folder, wheel)
    return folder


@pytest.fixture
def machine(scratch, installed):
    """Makes a Machine from a torch version and the names of other supplies."""
    folders = []

    def make(*args, **options):
        folders.append(Path(tempfile.mkdtemp(prefix="m", dir=scratch)))
        folders[-1].chmod(0o755)
        return Machine(folders[-1], installed, *args, **options)

    yield make
    for folder in folders:
        shutil.rmtree(folder)
