"""When a build lock counts as dead."""

import os
import time

import pytest

from cudafix._consumers.torch import stale_locks
from cudafix._consumers.torch.baton import Baton


def test_a_lock_is_live_just_while_it_is_open(tmp_path):
    with open(tmp_path / "lock", "w"):
        assert not stale_locks.is_stale(f"{tmp_path}/lock")
    assert stale_locks.is_stale(f"{tmp_path}/lock")


@pytest.mark.parametrize(
    ("content", "age", "stale"),
    [
        (b"", 10**6, False),
        (b"cudafix other-host\n", 30, False),
        (b"cudafix other-host\n", 999, True),
        (None, 0, True),
    ],
)
def test_on_a_network_file_system(tmp_path, monkeypatch, content, age, stale):
    monkeypatch.setattr(stale_locks, "_LOCAL_FILE_SYSTEMS", ())
    (tmp_path / "lock").write_bytes(stale_locks.owner_mark() if content is None else content)
    os.utime(tmp_path / "lock", (time.time() - age,) * 2)
    assert stale_locks.is_stale(f"{tmp_path}/lock") == stale


def test_the_baton_takes_over_a_dead_lock_and_leaves_none(tmp_path):
    (tmp_path / "lock").touch()
    baton = Baton(f"{tmp_path}/lock")
    assert baton.try_acquire() and not stale_locks.is_stale(baton.lock_file_path)
    baton.release()
    assert not (tmp_path / "lock").exists()
