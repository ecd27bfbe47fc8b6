"""cudafix explain"""

from __future__ import annotations

import argparse
import json
import os

from .._diagnose.causes import problem_of
from .._diagnose.matcher import faults_in
from .._output.notices import say
from .logfile import NotALog, decoded


def main(args: argparse.Namespace) -> int:
    from_stdin = args.file == "-"
    if from_stdin and os.isatty(0):
        say("paste the log, then press Ctrl-D")
    try:
        with open(0 if from_stdin else args.file, "rb") as file:
            problems = [problem_of(fault) for fault in faults_in(decoded(file))]
    except (NotALog, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        say(f"can't explain {'standard input' if from_stdin else args.file}: {reason}")
        return 2
    if args.json:
        print(json.dumps({"problems": [vars(problem) for problem in problems]}, indent=2))
    elif problems:
        print(problems[0])
        if problems[1:]:
            print("\nOther possibilities:", *problems[1:], sep="\n\n")
    else:
        print("This log shows no failure that cudafix can see.")
    return 0
