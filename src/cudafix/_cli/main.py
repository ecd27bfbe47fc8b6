"""The command line. Each command's module is imported only when it runs."""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from .. import __version__
from .._errors import SetupError
from .._output.notices import say
from .._output.shell import SHELLS

_ANY_PLATFORM = ("explain", "doctor", "run", "env")
_LINUX_OPTIONS = ("arch", "build", "cache", "cuda", "explain", "python")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cudafix", description="Makes CUDA builds in Python work.")
    parser.add_argument("--version", action="version", version=f"cudafix {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, json: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        if json:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    doctor = command("doctor", "show what is here, what was chosen and what is wrong", json=True)
    doctor.add_argument("--build", action="store_true", help="also build and load a real extension")

    explain = command("explain", "name the cause in a build log", json=True)
    explain.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")

    check = command(
        "check", "name the installed extensions that don't fit this torch, CUDA or GPU", json=True
    )
    check.add_argument("packages", nargs="*", metavar="PACKAGE", help="default: all")

    run = command("run", "run a command in the fixed environment")
    run.add_argument("--explain", action="store_true", help="explain its output if it fails")
    run.add_argument("--arch", metavar="LIST", help="compile only for these GPUs, as in 8.0;9.0, or native")
    run.add_argument("--cache", action="store_true", help="keep compiled objects for the next attempt")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="-- CMD...")

    env = command("env", 'print the changes, for eval "$(cudafix env)"', json=True)
    env.add_argument("--shell", choices=SHELLS, default="bash", help="default: bash")

    install = command("install", "download the missing parts into cudafix's own folder")
    install.add_argument("components", nargs="*", metavar="COMPONENT", help="also get these, such as cublas")
    install.add_argument("-y", "--yes", action="store_true", help="don't ask")
    install.add_argument("--dry-run", action="store_true", help="only show the plan")
    install.add_argument("--conda-mirror", metavar="URL", help="a copy of the conda-forge channel")
    install.add_argument("--header", action="append", default=[], help="also get a header, such as nvml.h")

    for each in (doctor, run, env, install):
        each.add_argument("--cuda", metavar="RELEASE", help="the CUDA release wanted, as in 12.8 or 12")
    for each in (doctor, check, run, env, install):
        each.add_argument("--python", metavar="PATH", help="serve this interpreter's environment")

    hook = command("hook", "turn the start-up hook on or off for this environment")
    hook.add_argument("action", choices=("enable", "disable", "status"))

    cache = command("cache", "list or remove what cudafix stores")
    cache.add_argument("action", choices=("list", "clean"))
    return parser


def _say_what_is_for_linux(args: argparse.Namespace) -> None:
    if args.command == "env":
        say("`env` makes changes only on Linux")
    for option in _LINUX_OPTIONS:
        if getattr(args, option, None):
            say(f"ignoring --{option}, which works only on Linux")


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if sys.platform != "linux" and args.command not in _ANY_PLATFORM:
        say(f"`{args.command}` works only on Linux")
        return 1
    if sys.platform != "linux":
        _say_what_is_for_linux(args)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="surrogateescape" if args.command == "env" else "backslashreplace")
    if sys.platform == "linux" and args.command not in ("hook", "cache"):
        from . import served

        try:
            served.choose(args)
        except ValueError as error:
            say(str(error))
            return 2
    try:
        status = int(importlib.import_module(f"{__package__}.{args.command}").main(args))
        print(end="", flush=True)
        return status
    except SetupError as error:
        say(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python complains again as it exits.
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        say("interrupted")
        return 128 + signal.SIGINT
    return 1
