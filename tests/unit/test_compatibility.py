"""What earlier releases made and offered still works. The fixed values come from running them."""

import json
import pickle
import sys

import cudafix
from cudafix._apply import journal
from server import Server
from unit.facts import Decision, facts, toolkit

PROGRAM = """
import pickle
result = cudafix.setup(strict=True)
(problem,) = cudafix.explain("sh: 1: cicc: not found")
error = pickle.loads(bytes.fromhex(os.environ["PICKLED"]))
out = [
    list(vars(result)), vars(result.replace(ok=False, changes={}, candidates=[])), vars(result.candidates[0]),
    vars(problem), str(problem), repr(problem), problem in {problem.replace(fix=problem.fix)},
    type(error) is cudafix.BuildError, str(error), error.problems == [problem], error.log,
]
"""
PICKLE = """
import pickle
out = pickle.dumps(cudafix.BuildError("failed", cudafix.explain("sh: 1: cicc: not found"), "log")).hex()
"""


def test_a_program_for_the_first_release_gives_the_same_results(world, first_release):
    old = {"PYTHONPATH": f"{world.with_compiler().site}:{first_release}"}
    assert world.python("out = cudafix.__version__", **old)[0] == "0.1.1"
    world.env["PICKLED"] = world.python(PICKLE, **old)[0]
    assert world.python(PROGRAM, **old) == world.python(PROGRAM)


def test_a_store_that_the_first_release_filled_serves_offline_and_is_mended_in_place(world, first_release):
    server = Server(world.folder / "server")
    server.add_cuda("42.1")
    world.use_index(server)
    old = {"PYTHONPATH": f"{world.site}:{first_release}"}
    assert world.cudafix("install", "--yes", **old).returncode == 0
    home = world.python("out = cudafix.setup().cuda_home", **old)[0]
    server.requests.clear()
    assert world.cudafix("install").stdout == "Nothing is missing.\n"
    assert (world.python("out = cudafix.setup(strict=True).cuda_home")[0], server.requests) == (home, [])

    (target,) = world.store.glob("v1/parts/cccl-*/nvidia/cu42/include/nv/target")
    target.unlink()
    assert world.cudafix("install", "--yes").returncode == 0 and target.exists()
    server.close()


def test_variables_that_the_first_release_exported_are_replaced(world, first_release):
    old = {"PYTHONPATH": f"{world.with_compiler().site}:{first_release}"}
    exported = json.loads(world.run(sys.executable, "-m", "cudafix", "env", "--json", **old).stdout)
    script = "cudafix.setup(); out = dict(os.environ)"
    assert world.python(script, **exported) == world.python(script)


def test_an_assembled_toolkit_keeps_its_name_so_nothing_is_rebuilt():
    (folder,) = Decision(facts(toolkit("conda", (12, 8)))).folders
    assert folder.path == "/store/toolkits/cuda-12.8-d5f92f1eb304b6e3"


def test_variables_saved_from_cudafix_env_can_be_taken_back():
    record = "1|/venv|node||CC|set|gcc-11|=a%7Cb%25|PATH|prepend|/t/bin|=|MAX_JOBS|set|2|"
    env = {"PATH": "/t/bin:/bin", "CC": "gcc-11", "MAX_JOBS": "2", "CUDAFIX_APPLIED": record}
    assert journal.without_changes(env) == {"PATH": "/bin", "CC": "a|b%"}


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
