"""A stand-in for torch's FileBaton, the build lock that a killed build leaves behind for ever."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from typing import Any

from ..._cache.locks import locked
from ..._output.notices import say
from . import jit, stale_locks

_POLL_SECONDS = 0.1
_POLLS_PER_CHECK = 10
_POLLS_BEFORE_NOTICE = 600


class Baton:
    """Uses torch's own lock file, so it excludes processes without cudafix too.

    A waiter goes straight on to load only what another process has just built from the same request.
    Otherwise it takes its turn, so it never loads a library that is missing or out of date.
    """

    def __init__(self, lock_file_path: str, *_args: Any, **_kwargs: Any) -> None:
        self.lock_file_path = lock_file_path
        self._released = threading.Event()

    def try_acquire(self) -> bool:
        build, polls = jit.current(), 0
        while True:
            shared = build and build.ended_elsewhere()
            if shared and shared.log is None:
                return False
            if self._create():
                break
            polls += 1
            if polls % _POLLS_PER_CHECK == 0:
                self._remove_if_stale()
            if polls == _POLLS_BEFORE_NOTICE:
                say(f"still waiting for {self.lock_file_path}; if no build is running on any host, delete it")
            time.sleep(_POLL_SECONDS)
        threading.Thread(target=self._beat, daemon=True).start()
        return True

    def wait(self) -> None:
        """try_acquire has done the waiting."""

    def release(self) -> None:
        self._released.set()
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self._descriptor), os.stat(self.lock_file_path)):
                os.remove(self.lock_file_path)  # Before closing, or it would look stale.
        os.close(self._descriptor)

    def _create(self) -> bool:
        try:
            self._descriptor = os.open(self.lock_file_path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666)
        except FileExistsError:
            return False
        with contextlib.suppress(OSError):
            os.write(self._descriptor, stale_locks.owner_mark())
        return True

    def _remove_if_stale(self) -> None:
        # One judge at a time, or the second would remove the lock that the first has just taken.
        with locked(self.lock_file_path + ".cudafix", timeout=10), contextlib.suppress(FileNotFoundError):
            # A torch without cudafix closes its lock just before removing it, so look twice.
            seen = os.stat(self.lock_file_path)
            if stale_locks.is_stale(self.lock_file_path):
                time.sleep(_POLL_SECONDS)
                if os.stat(self.lock_file_path).st_ctime_ns == seen.st_ctime_ns:
                    os.remove(self.lock_file_path)

    def _beat(self) -> None:
        while not self._released.wait(stale_locks.HEARTBEAT_SECONDS):
            with contextlib.suppress(OSError):
                os.utime(self.lock_file_path)
