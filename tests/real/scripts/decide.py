"""Runs setup() and reports the decision."""

import json
import os

import cudafix

before = dict(os.environ)
result = cudafix.setup()
home = result.cuda_home
report = {
    "ok": result.ok,
    "cuda_home": home,
    "cuda_version": result.cuda_version,
    "problems": [problem.id for problem in result.problems],
    "reasons": {each.origin: each.reason for each in result.candidates},
    "changed": {name: value for name, value in os.environ.items() if before.get(name) != value},
    "files": home and sum(len(names) for _, _, names in os.walk(home)),
}
print("REPORT " + json.dumps(report) + "\n", end="")
