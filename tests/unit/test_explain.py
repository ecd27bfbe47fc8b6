import gzip
import io
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

import cudafix
from cudafix._diagnose import logtext
from cudafix._diagnose.causes import CAUSES, generic_problem
from cudafix._diagnose.machine import on_this_machine
from cudafix._diagnose.matcher import faults_in, faults_in_text
from cudafix._diagnose.rules import RULES
from cudafix._diagnose.rules.contexts import CONTEXTS
from cudafix._diagnose.sift import troubled
from unit.facts import Decision, facts, toolkit


def load(name):
    lines = (Path(__file__).parent / "logs" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


REPORTED, WRITTEN = load("reported.jsonl"), load("written.jsonl")
# The right cause of these is listed, but not first; or only one project's own words show it.
KNOWN_MISSES = {
    "b-driver-too-old-3",
    "d-driver-too-old-2",
    "d-toolkit-parts-mismatch-2",
    "c-no-kernel-image-2",
}


def ids(log):
    return [problem.id for problem in cudafix.explain(log)]


def on_machine(log, machine):
    decided = Decision(machine)
    return on_this_machine(faults_in_text(log), decided.decision, decided.plan)


def test_first_cause_of_every_sample():
    missed = {
        each["name"] for each in REPORTED + WRITTEN if not set(ids(each["log"])[:1]) & set(each["causes"])
    }
    assert missed == KNOWN_MISSES


def test_sifting_the_middle_of_a_huge_log_keeps_the_cause():
    sifted = [(each, "\n".join(troubled(each["log"].splitlines()))) for each in REPORTED]
    assert [each["name"] for each, log in sifted if not set(ids(log)[:1]) & set(each["causes"])] == []
    filler = "".join(f"[{number}/99999] nvcc -c k{number}.cu\n" for number in range(90_000))
    assert ids(f"{filler}sh: 1: cicc: not found\n{filler * 2}") == ["toolkit-incomplete"]


def test_every_cause_of_a_build_has_a_rule_and_a_sample():
    tables = [
        [rule.causes] if isinstance(rule.causes, str) else dict(rule.causes.causes).values()
        for rule in RULES
        if rule.severity
    ]
    shown = {cause for table in tables for causes in table for cause in causes.split()}
    assert (
        shown
        == {cause for each in REPORTED + WRITTEN for cause in each["causes"]}
        | {"unknown", "hidden-template-kernel"}
        <= set(CAUSES)
    )
    assert {rule.context for rule in RULES} == {"", *CONTEXTS}


def prefixed(prefix):
    return lambda log: "".join(prefix + line for line in log.splitlines(True)).encode()


SAVED_AS = {
    "crlf": lambda log: log.replace("\n", "\r\n").encode(),
    "utf-16": lambda log: log.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda log: log.encode("utf-16-be"),
    "windows-1252": lambda log: log.encode("cp1252", "replace"),
    "mojibake": lambda log: log.encode().decode("cp437").encode("utf-16"),
    "invalid bytes": lambda log: b"\xff\xc3 x\n" + log.encode().replace(b"\n", b"\n\xe9\n", 1),
    "curly quotes": lambda log: log.replace(" '", " \u2018").replace("'", "\u2019").encode(),
    "colour": lambda log: (
        log.replace("error", "\x1b[01;31m\x1b[Kerror").replace(": ", ":\x1b[m\x1b[K ").encode()
    ),
    "rank": prefixed("[rank3]: "),
    "docker": prefixed("#12 34.56 "),
    "compose": prefixed("trainer-1  | "),
    "timestamp": prefixed("2026-01-02T03:04:05.678Z "),
    "logger": prefixed("2026-01-02 03:04:05,678 | INFO | "),
    "pip": prefixed("      "),
    "interleaved": lambda log: "".join(
        f"[rank{r}]: {line}\n" for line in log.splitlines() for r in (0, 1)
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_log_as_people_save_it(form):
    for each in REPORTED:
        problems = faults_in(logtext.decoded(io.BytesIO(SAVED_AS[form](each["log"]))))
        assert [problem.id for problem in problems[:1]] == ids(each["log"])[:1], each["name"]


@pytest.mark.parametrize(
    "log",
    [
        "k.cu:1:10: fatal error: cuda_utils.h: No such file or directory",
        "k.cu:1:10: fatal error: cuda/kernels.cuh: No such file or directory",
        "k.cpp:1:10: fatal error: 'cudnn_helper.h' file not found",
        "k.cpp:3:1: error: expected ';'\n    3 | puts(\"cannot find -lcudart\") // Killed\n      | ^",
        'k.cu(3): error: identifier "f" is undefined\n    f("no kernel image is available");\n    ^',
        "k.cpp:3:1: error: #error cannot find -lcudart",
        'k.cu(3): error: static assertion failed with "No space left on device"',
        'nvcc -std=c++17 k.cu\nk.cu(2): error: namespace "std" has no member "optional"',
        "ImportError: ext.so: undefined symbol: _Z6launchN2at6TensorE",
    ],
)
def test_the_users_own_error_is_not_blamed_on_the_machine(log):
    assert ids(log) == ["source-error"]


def test_a_hidden_template_kernel():
    assert ids("/usr/bin/ld: ext.so: hidden symbol `_Z4fillILi1EEvPi' isn't defined") == [
        "hidden-template-kernel"
    ]


def test_the_root_cause_comes_before_its_consequences():
    log = "k.cu:9:1: fatal error: error writing to /tmp/a.s: No space left on device\nld: cannot find k.o"
    assert ids(log) == ["disk-full"]


def test_each_possibility_is_listed_where_the_log_cannot_settle_it():
    log = "OSError: CUDA_HOME environment variable is not set."
    assert ids(log) == ["nvcc-missing", "cuda-home-wrong", "torch-not-cuda-build"]


def test_an_unknown_failure_says_so_and_shows_the_first_error():
    (problem,) = cudafix.explain("building\nFrobnicationError: the widget is sideways\nerror: giving up")
    assert (problem.id, problem.evidence) == ("unknown", "FrobnicationError: the widget is sideways")


def test_routine_warnings_are_no_failure():
    log = """No CUDA runtime is found, using CUDA_HOME='/usr/local/cuda'
x.py:414: UserWarning: The detected CUDA version (12.6) has a minor version mismatch with the version
 [WARNING]  async_io requires the dev libaio .so object and headers but these were not found.
-- Performing Test CMAKE_HAVE_LIBC_PTHREAD - Failed
k.cu(3): warning #177-D: variable "error" was declared but never referenced
[2/2] c++ -Werror k.o -lcudart -o k.so
Successfully installed k-1.0"""
    assert ids(log) == ids("") == []


def test_it_streams_in_bounded_memory_and_finds_a_cause_on_any_boundary():
    cause = "/usr/bin/ld: cannot find -lcudart"
    for filler in ("x", "a line\n"):
        log = (filler * 3 * logtext.BLOCK)[: 3 * logtext.BLOCK - 15] + f" {cause} " + "y" * logtext.BLOCK
        assert ids(log) == ["cuda-lib-not-linkable"]
    tracemalloc.start()
    problems = faults_in("z" * logtext.BLOCK if index < 30 else cause for index in range(31))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert problems[0].id == "cuda-lib-not-linkable" and peak < 16 * logtext.BLOCK


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (gzip.compress(bytes(range(256)) * 9), "binary"),
        (bytes(99), "binary"),
        (None, "No such"),
    ],
    ids=["empty", "gzip", "zeros", "absent"],  # gzip's bytes hold the time, and workers must agree on ids.
)
def test_a_file_that_is_no_log(world, content, words):
    if content is not None:
        (world.folder / "log").write_bytes(content)
    done = world.cudafix("explain", "log")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (
        2,
        "",
        1,
    ) and words in done.stderr


def test_the_command_reads_standard_input(world):
    done = world.cudafix("explain", "--json", given="sh: 1: cicc: not found\n")
    (problem,) = json.loads(done.stdout)["problems"]
    assert (problem["id"], problem["evidence"]) == ("toolkit-incomplete", "sh: 1: cicc: not found")
    assert "[toolkit-incomplete]" in world.cudafix("explain", given="sh: 1: cicc: not found").stdout


@pytest.mark.parametrize(
    ("log", "changes", "cause", "fix"),
    [
        (
            "error: CUDA_HOME environment variable is not set",
            {"toolkits": ()},
            "nvcc-missing",
            "cudafix install  ",
        ),
        (
            "a.c:1:1: fatal error: EGL/egl.h: No such file",
            {},
            "system-dev-package-missing",
            "sudo apt install libegl-dev",
        ),
        (
            "ld: cannot find -laio",
            {"system_installer": "dnf"},
            "system-dev-package-missing",
            "sudo dnf install libaio-devel",
        ),
        (
            "a.c:1:1: fatal error: nvml.h: No such file",
            {},
            "cuda-header-missing",
            "cudafix install --header nvml.h",
        ),
        (
            "Ninja is required to load",
            {"ninja": None, "installer": "uv"},
            "ninja-unavailable",
            "uv pip install --python",
        ),
        ("Ninja is required to load", {"ninja": None, "conda": True}, "ninja-unavailable", "conda install"),
    ],
)
def test_the_fix_is_a_command_for_this_machine(log, changes, cause, fix):
    machine = replace(facts(toolkit("conda", (12, 8))), **changes)
    (problem,) = on_machine(log, machine)
    assert problem.id == cause and fix in problem.fix


@pytest.mark.parametrize(
    ("log", "fix"),
    [
        ("a.cpp:1:10: fatal error: cuda_runtime.h: No such file or directory", "with_cuda=True"),
        ("a.cpp:1:10: fatal error: 'thrust/sort.h' file not found", "with_cuda=True"),
        ("OSError: ext.so: undefined symbol: cuInit", '["-lcuda"]'),
        ("OSError: ext.so: undefined symbol: curandCreateGenerator", '["-lcurand"]'),
        ("ptxas a.ptx, line 9; error : Instruction 'wgmma' not supported on .target 'sm_80'", "newer GPU"),
    ],
)
def test_a_mistake_in_the_build_gets_no_advice_to_install(log, fix):
    machine = facts(toolkit("conda", (12, 8)))
    problems = on_machine(log, machine)
    assert fix in problems[0].fix and "install" not in "".join(problem.fix for problem in problems)


def test_a_pasted_message_keeps_its_diagnosis():
    message = str(generic_problem("torch-cuda-version-mismatch", "ld: cannot find -lcudart"))
    first, second = cudafix.explain(message)
    assert (first.id, second.evidence) == ("torch-cuda-version-mismatch", "ld: cannot find -lcudart")
