"""cudafix check"""

from __future__ import annotations

import argparse
import difflib
import json
import os

from packaging.utils import canonicalize_name

from .._check.environment import Environment, probe
from .._check.metadata import Package
from .._check.names import is_shared_library
from .._check.packages import find_packages
from .._check.verdict import judge, why_unchecked
from .._model.versions import dotted
from .._output.notices import say
from .._probe.interpreter import this_interpreter


def main(args: argparse.Namespace) -> int:
    python = this_interpreter()
    python_path = map(os.path.abspath, filter(None, os.environ.get("PYTHONPATH", "").split(":")))
    packages = find_packages([*python_path, *python.sites])
    try:
        chosen = list(dict.fromkeys(each for word in args.packages for each in _named(word, packages)))
    except LookupError as error:
        say(str(error))
        return 2
    environment = probe(python, os.environ, [*packages, *chosen])
    verdicts = {package: judge(package, environment) for package in chosen or packages}
    judged = {package: verdict for package, verdict in verdicts.items() if verdict}
    problems = [(package, problem) for package, verdict in judged.items() for problem in verdict.problems]
    reasons = {package.name: why_unchecked(package, verdicts[package], environment) for package in verdicts}
    unchecked = {name: reason for name, reason in reasons.items() if reason}
    for path, reason in environment.loader.unreadable.items():
        say(f"skipped {path}: {reason}")
    if args.json:
        rows = [{**vars(problem), "package": package.name} for package, problem in problems]
        print(json.dumps({"problems": rows, "unchecked": unchecked}, indent=2))
    else:
        checked = [package.name for package in judged]
        unfit = list(dict.fromkeys(package.name for package, _ in problems))
        print(_header(environment, checked), *(problem for _, problem in problems), sep="\n\n")
        summary = [f"NOT CHECKED: {name}: {reason}" for name, reason in unchecked.items()]
        summary += [f"NOT OK: {', '.join(unfit)}"] if unfit else []
        print("", *summary or ["OK: nothing was found that doesn't fit."], sep="\n")
    return 1 if problems else 0


def _named(word: str, packages: list[Package]) -> list[Package]:
    """By its name in any spelling, its import name, its source folder or one of its libraries."""
    if is_shared_library(word) and os.path.isfile(word):
        return [_owner_of(os.path.abspath(word), packages)]
    if "/" in word or word in (".", ".."):
        folder = os.path.abspath(word)
        found = [each for each in find_packages([folder, f"{folder}/src"]) if each.libraries]
        if not found:
            raise LookupError(f"there is no compiled extension in {word}")
        return found
    key = canonicalize_name(word)
    found = [each for each in packages if each.key == key]
    found = found or [each for each in packages if word and word.partition(".")[0] in each.top_names]
    if not found:
        similar = difflib.get_close_matches(key, [each.key for each in packages], n=1, cutoff=0.8)
        raise LookupError(f"{word!r} is not installed" + (f"; did you mean {similar[0]}?" if similar else ""))
    return found


def _owner_of(library: str, packages: list[Package]) -> Package:
    """A library that no package owns, such as one from a JIT build, stands for itself."""
    for package in packages:
        if any(os.path.samefile(path, library) for path in package.libraries):
            return package
    name = os.path.basename(library)
    return Package(name, libraries={library: name})


def _header(environment: Environment, checked: list[str]) -> str:
    torch = environment.torch
    if torch:
        torch_text = f"{torch.version}, {f'CUDA {dotted(torch.cuda)}' if torch.cuda else 'no CUDA'}"
    else:
        state = "can't be read" if environment.torch_package else "not installed"
        torch_text = f"{state}, so nothing was compared with it"
    gpus = "; ".join(f"{name}, capability {dotted(capability)}" for name, capability in environment.gpus)
    rows = {
        "Python": f"{dotted(environment.python.version)}, {environment.python.executable}",
        "torch": torch_text,
        "GPUs": gpus or "none in sight, so GPU code was not checked",
        "Checked": ", ".join(checked) or "nothing: no library here links torch or CUDA",
    }
    return "\n".join(f"{label:10}{text}" for label, text in rows.items())
