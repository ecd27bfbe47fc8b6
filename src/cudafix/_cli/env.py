"""cudafix env"""

from __future__ import annotations

import argparse
import json
import os

from .._api import setup_for_export
from .._apply import journal
from .._output.shell import statement
from .._settings import RELEASE_VARIABLE


def main(args: argparse.Namespace) -> int:
    before = dict(os.environ)
    result = setup_for_export()
    changes = journal.difference(before, os.environ)
    if result.cuda_home:  # Also those that this shell has already: the output may be saved for a job script.
        users_env = {
            name: value for name, value in journal.without_changes(before).items() if name != "CUDAFIX"
        }
        changes = {**journal.difference(users_env, os.environ), **changes}
    if args.cuda and result.cuda_home:
        changes[RELEASE_VARIABLE] = os.environ[RELEASE_VARIABLE]
    if args.json:
        print(json.dumps(changes, indent=2))
    else:
        for name, value in changes.items():
            print(statement(args.shell, name, value) + ";")
    return 0 if result.ok or any(problem.id == "cudafix-off" for problem in result.problems) else 1
