"""What release 0.1.0 made and offered still works. These values come from running it."""

import pickle

import pytest

import cudafix
from cudafix import _variables
from unit.facts import Decision, facts, toolkit


@pytest.mark.parametrize(
    ("found", "name"),
    [
        (toolkit("conda", (12, 8)), "cuda-12.8-d5f92f1eb304b6e3"),
        (toolkit("system", (12, 8), whole=True), "supplement-05cb66ac9b906b3c"),
    ],
    ids=["assembled", "in place"],
)
def test_toolkit_folders_keep_their_names_so_nothing_is_rebuilt(found, name):
    assert [folder.path for folder in Decision(facts(found)).folders] == [f"/store/toolkits/{name}"]


def test_variables_saved_from_cudafix_env_can_be_taken_back():
    record = "1|/venv|node||CC|set|gcc-11|=a%7Cb%25|PATH|prepend|/t/bin|=|MAX_JOBS|set|2|"
    env = {"PATH": "/t/bin:/bin", "CC": "gcc-11", "MAX_JOBS": "2", "CUDAFIX_APPLIED": record}
    assert _variables.without_edits(env) == {"PATH": "/bin", "CC": "a|b%"}


def test_a_pickled_error_loads():
    error = pickle.loads(
        b"ccudafix\nSetupError\n(Vm\ntR(dVproblems\n(lccopy_reg\n_reconstructor\n(ccudafix._records\nProblem\n"
        b"c__builtin__\nobject\nNtR(dVid\nVdisk-full\nsVsummary\nVs\nsVevidence\nVe\nsVfix\nVf\nsbasb."
    )
    assert type(error) is cudafix.SetupError
    assert error.problems == [cudafix.Problem("disk-full", "s", "e", "f")]


def test_the_public_names_can_be_listed_and_imported(world):
    names = "BuildError Candidate Problem Result SetupError __version__ explain resolve setup undo"
    script = """
listed, imported = dir(cudafix), {}
exec("from cudafix import *", imported)
out = [listed, sorted(imported.keys() - {"__builtins__"}), hasattr(cudafix, "OtherError")]
"""
    listed, imported, has_other = world.python(script)[0]
    assert set(listed) >= set(imported) >= set(names.split()) and not has_other
