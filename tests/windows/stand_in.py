"""Runs `-m MODULE ARGS…` or `-c CODE` in a Python that lacks what Windows' lacks."""

import importlib
import os
import runpy
import signal
import sys

# These choose their platform as they load, and can only work as Linux's here.
for name in ("asyncio", "ctypes", "filelock", "getpass", "subprocess", "tempfile", "urllib.request", "uuid"):
    importlib.import_module(name)
importlib.import_module("sysconfig").get_config_vars()

for name in ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"):
    sys.modules[name] = None

_NOT_IN_OS = (
    *(
        "uname",
        "getuid",
        "geteuid",
        "getgid",
        "chown",
        "fork",
        "register_at_fork",
        "killpg",
        "setsid",
        "nice",
    ),
    *("getpgrp", "openpty", "mkfifo", "statvfs", "sysconf", "confstr", "sched_getaffinity", "getloadavg"),
    *("O_NONBLOCK", "O_NOCTTY", "O_NOFOLLOW", "O_CLOEXEC", "O_DIRECTORY", "ST_NOEXEC", "WNOHANG"),
    *("RTLD_LOCAL", "RTLD_GLOBAL", "RTLD_NOLOAD", "RTLD_NOW", "RTLD_LAZY"),
)
_WINDOWS_SIGNALS = ("SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM", "SIG_DFL", "SIG_IGN")
for name in _NOT_IN_OS:
    delattr(os, name)
for name in dir(signal):
    if name.startswith("SIG") and name not in _WINDOWS_SIGNALS:
        delattr(signal, name)
del sys.abiflags
sys.platform = "win32"

flag, sys.argv = sys.argv[1], sys.argv[2:]
if flag == "-m":
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    exec(sys.argv[0])
