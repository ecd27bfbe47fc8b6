"""cudafix install"""

from __future__ import annotations

import argparse
import signal
import sys

from .._choose.missing import HEADER_WHEELS
from .._cold import predict_for_this_process
from .._errors import with_problems
from .._fetch.install import describe, install, missing
from .._fetch.settings import FetchError
from .._records import Plan
from .._voice import say
from .trial import trial_build


def main(args: argparse.Namespace) -> int:
    for header in set(args.header) - set(HEADER_WHEELS):
        say(f"--header {header} is not one of: {', '.join(HEADER_WHEELS)}")
        return 2
    facts, plan = predict_for_this_process()
    wanted = missing(facts, args.header)
    if not wanted:
        print("Nothing is missing." if plan.ok else _still_wrong(plan))
        return 0 if plan.ok else 1
    print(f"Missing here:\n{describe(wanted)}", flush=True)
    if args.dry_run:
        if not plan.cuda_version and all(need.kind != "nvcc" for need in wanted):
            print(f"\n{_still_wrong(plan.replace(problems=plan.problems[:1]))}")
        return 0
    if not (args.yes or _agrees()):
        return 1
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a job's time limit also cleans up.
    try:
        install(lambda: predict_for_this_process()[0], args.header, args.conda_mirror)
    except FetchError as error:
        say(f"{error}\nNothing half-installed is in use. Run the command again once that is mended.")
        return 1
    _, plan = predict_for_this_process()
    outcome, problems = trial_build() if plan.ok else (_still_wrong(plan), [])
    print(with_problems(outcome, problems))
    return 0 if plan.ok and not problems else 1


def _still_wrong(plan: Plan) -> str:
    reason = "no download can mend this"
    if any(fix.startswith("conda install -c nvidia") for p in plan.problems for fix in p.fix.splitlines()):
        reason = "neither PyPI nor conda-forge has a CUDA 11 compiler"
    return with_problems(f"No CUDA extension can be built yet, and {reason}:", list(plan.problems))


def _agrees() -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        say("nothing was downloaded: there is no terminal to ask on. Add --yes to accept these licences.")
        return False
    try:
        agreed = input("Download these, under these licences? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        agreed = False
    if not agreed:
        print("Nothing was downloaded.")
    return agreed
