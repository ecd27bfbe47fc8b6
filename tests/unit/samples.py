"""The sample logs, and the forms in which people save a log."""

import json
import textwrap
from pathlib import Path

import cudafix


def load(name):
    lines = (Path(__file__).parent / "logs" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


REPORTED, WRITTEN, FIELD, OTHER, SUCCESSFUL = map(
    load, ("reported", "written", "field", "other", "successful")
)


def ids(log):
    return [problem.id for problem in cudafix.explain(log)]


def first_cause(log):
    return next(iter(ids(log)), "unknown")


def is_right(sample):
    return first_cause(sample["log"]) in sample["causes"]


def prefixed(prefix):
    return lambda log: "".join(prefix + line for line in log.splitlines(True))


def folded(log):
    return "\n".join(line[at : at + 80] for line in log.splitlines() for at in range(0, len(line) or 1, 80))


def notebook(log, **options):
    source = ["raise OSError('CUDA_HOME environment variable is not set')\n"]
    outputs = [{"name": "stderr", "output_type": "stream", "text": log.splitlines(True)}]
    return json.dumps({"cells": [{"outputs": outputs, "source": source}], "nbformat": 4}, **options)


# Each of these gives the same cause as the clean log.
LOSSLESS_FORMS = {
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "curly quotes": lambda log: log.replace(" '", " \u2018").replace("'", "\u2019"),
    "colour": lambda log: log.replace("error", "\x1b[01;31m\x1b[Kerror").replace(": ", ":\x1b[m\x1b[K "),
    "rank": prefixed("[rank3]: "),
    "torchx": prefixed("trainer/0 [3]:"),
    "docker": prefixed("#12 34.56 "),
    "compose": prefixed("trainer-1  | "),
    "timestamp": prefixed("2026-01-02T03:04:05.678Z "),
    "logger": prefixed("2026-01-02 03:04:05,678 | INFO | "),
    "warning": prefixed("WARNING: "),
    "root logger": prefixed("WARNING:root:"),
    "named logger": prefixed("2026-01-02 03:04:05,678 - trainer.build - WARNING - "),
    "server": prefixed("(Worker pid=7) WARNING 01-02 03:04:05 [jit.py:12] "),
    "bracketed": prefixed("[2026-01-02 03:04:05,678] [WARNING] [builder.py:12:load] "),
    "pip": prefixed("      "),
    "interleaved": lambda log: "".join(f"[rank{r}]: {line}\n" for line in log.splitlines() for r in (0, 1)),
    "notebook": lambda log: notebook(log, indent=1),
    "notebook on one line": notebook,
    "json string": json.dumps,
    "json record": lambda log: json.dumps({"level": "warning", "message": log}),
    "json lines": lambda log: "\n".join(json.dumps({"log": line}) for line in log.splitlines(True)),
}
LOSSY_FORMS = {
    "cut at 80 columns": folded,
    "wrapped at 80 columns": lambda log: "\n".join(textwrap.fill(line, 80) for line in log.splitlines()),
    "repr": lambda log: f"output: {log.encode()!r}",
}
