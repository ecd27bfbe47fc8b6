"""cudafix env"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys

from .. import _variables, setup


def main(args: argparse.Namespace) -> int:
    before = dict(os.environ)
    result = setup()
    # All of them, even where this shell has them already: the output may be saved for a job script.
    own = _variables.without_edits(before) if sys.platform == "linux" and result.cuda_home else before
    changes = {**_variables.difference(own, os.environ), **_variables.difference(before, os.environ)}
    if args.json:
        print(json.dumps(changes, indent=2))
    else:
        for name, value in changes.items():
            print(statement(args.shell.replace("tcsh", "csh"), name, value) + ";")
    return 0 if result.ok or any(problem.id == "cudafix-off" for problem in result.problems) else 1


def statement(shell: str, name: str, value: str | None) -> str:
    if value is None:
        return {"fish": "set -e", "csh": "unsetenv"}.get(shell, "unset") + f" {name}"
    if shell == "fish":
        return f"set -gx {name} '" + re.sub(r"(['\\])", r"\\\1", value) + "'"
    if shell == "csh":
        # Even inside single quotes, csh acts on ! and on a newline.
        return f"setenv {name} '" + re.sub(r"([!\n])", r"\\\1", value.replace("'", "'\\''")) + "'"
    return f"export {name}='" + value.replace("'", "'\\''") + "'"
