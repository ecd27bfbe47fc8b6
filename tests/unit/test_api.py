"""setup(), resolve() and undo(), each in a process of its own."""

import os
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cudafix
from cudafix._apply import journal
from cudafix._cache import roots
from cudafix._model.plan import Change
from world import toolkit_files, write

HOME = "out = cudafix.setup().cuda_home"


def test_all_is_well_in_silence_and_a_second_call_changes_nothing(world):
    out, said = world.with_compiler().python("""
before = dict(os.environ); first = cudafix.setup(); after = dict(os.environ); second = cudafix.setup()
out = [first.ok, first.cuda_version, {**before, **first.changes} == after == os.environ, second.changes]
""")
    assert (out, said) == ([True, "42.1", True, {}], "")


def test_resolve_gives_the_same_decision_and_changes_nothing(world):
    out, _ = world.with_compiler().python(f"""
before = dict(os.environ); predicted = cudafix.resolve()
out = [before == os.environ, os.path.exists({str(world.store)!r}), predicted == cudafix.setup()]
""")
    assert out == [True, False, True]


@pytest.mark.parametrize("early", ["", "import torch.utils.cpp_extension"])
def test_undo_puts_back_variables_and_attributes_and_keeps_later_changes(world, early):
    script = f"""
{early}
before = dict(os.environ); home = cudafix.setup().cuda_home
from torch.utils import cpp_extension
during = cpp_extension.CUDA_HOME == home
os.environ["PATH"] += ":/later"; cudafix.undo(); cudafix.undo()
out = [during, cpp_extension.CUDA_HOME, os.environ == {{**before, "PATH": before["PATH"] + ":/later"}}]
"""
    assert world.with_compiler().python(script, CUDA_HOME="/nowhere")[0] == [True, "/nowhere", True]


def test_an_override_is_one_line_from_one_rank_and_not_from_its_children(world):
    child = "import cudafix; cudafix.setup()"
    script = f"{child}; {child}; out = os.system(sys.executable + ' -c \"{child}\"')"
    env = {"CUDA_HOME": "/nowhere", "CUDA_PATH": "/neither"}
    (line,) = world.with_compiler().python(script, **env)[1].splitlines()
    assert all(value in line for value in env.values())
    assert world.python(script, LOCAL_RANK="1", **env) == (0, "")


def test_no_compiler_is_one_warning_even_where_warnings_are_errors(world):
    out, said = world.python("cudafix.setup(); out = cudafix.setup().ok", PYTHONWARNINGS="error")
    assert (out, said.count("no CUDA extension can be built")) == (False, 1)
    assert "Fix       cudafix install" in said


@pytest.mark.parametrize(
    ("call", "env"),
    [("setup(strict=True)", {}), ("setup(cuda_home='/no')", {}), ("resolve()", {"CUDAFIX_CUDA_HOME": "/no"})],
)
def test_setup_error(world, call, env):
    if "strict" not in call:
        world.with_compiler()
    script = f"""
before = dict(os.environ)
try: cudafix.{call}
except cudafix.SetupError as error: out = [error.problems[0].id in str(error), before == os.environ]
"""
    assert world.python(script, **env) == ([True, True], "")


def test_a_named_toolkit_holds_for_later_calls(world):
    write(world.folder / "own", toolkit_files("42.1"))
    script = "import pathlib; cudafix.setup(cuda_home=pathlib.Path('own')); " + HOME
    assert world.with_compiler().python(script) == (str(world.folder / "own"), "")


@pytest.mark.parametrize(
    ("prelude", "torch", "env", "cause"),
    [
        ("", "cuda = None", {}, "torch-not-cuda-build"),
        ("", "cuda = None\nhip = '6.3'", {}, "torch-not-cuda-build"),
        ("sys.platform = 'darwin'", None, {}, "unsupported-platform"),
        ("sys.platform = 'win32'; del os.uname, os.geteuid", None, {}, "unsupported-platform"),
        ("", None, {"CUDAFIX": "Off"}, "cudafix-off"),
    ],
)
def test_where_it_has_no_business_it_is_silent(world, prelude, torch, env, cause):
    if torch:
        world.set_torch(torch)
    script = f"{prelude}\nr = cudafix.setup(); out = [r.ok, r.changes, r.problems[0].id]"
    assert world.with_compiler().python(script, CUDA_HOME="/nowhere", **env) == ([False, {}, cause], "")


def test_a_fault_in_cudafix_is_one_warning(world):
    script = "import cudafix._pipeline as cold; cold.choose = None; out = cudafix.setup().problems[0].id"
    out, said = world.python(script)
    assert (out, said.count("Warning")) == ("cudafix-fault", 1)


def test_verbose_gives_each_reason(world):
    _, said = world.with_compiler().python(HOME, CUDAFIX_VERBOSE="yes", CUDA_PATH="/nowhere")
    assert "not chosen: /nowhere does not exist" in said and "chosen: fits torch's CUDA 42.1" in said


def test_a_child_with_another_torch_does_not_inherit_the_toolkit(world):
    inherited, _ = world.with_compiler().python("cudafix.setup(); out = dict(os.environ)", CUDA_PATH="/mine")
    world.set_torch("cuda = '43.0'")
    own, _ = world.python("cudafix.setup(); out = dict(os.environ)", **inherited)
    del own["CUDAFIX_APPLIED"]
    assert own == world.environment(CUDA_PATH="/mine")


text = st.text(st.characters(min_codepoint=1), max_size=8)
names = st.sampled_from(["CC", "LIBRARY_PATH", "CUDA_HOME"])
entry = text.filter(lambda value: value and ":" not in value)


@given(
    st.dictionaries(names, text),
    st.lists(st.builds(Change, names, st.sampled_from(["set", "prepend", "append"]), entry)),
)
def test_any_edits_can_be_taken_back(own, edits):
    assert journal.without_changes(journal.with_changes(own, tuple(edits), None)) == own


def test_what_is_trusted(tmp_path, monkeypatch):
    shared = tmp_path / "shared"
    (shared / "mine/v1").mkdir(parents=True)
    shared.chmod(0o1777)
    (shared / "loop").symlink_to("loop")
    assert roots.is_trusted(f"{shared}/mine/v1") and roots.is_trusted(f"{shared}/new/v1")
    assert not roots.is_trusted(f"{shared}/loop/v1")
    (shared / "mine/v1").chmod(0o777)
    assert not roots.is_trusted(f"{shared}/mine/v1")
    (shared / "mine/v1").chmod(0o755)
    if os.geteuid() == 0:
        os.chown(shared / "mine", 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
    (tmp_path / "link").symlink_to(shared / "mine")
    assert not roots.is_trusted(f"{shared}/mine/v1") and not roots.is_trusted(f"{tmp_path}/link/v1")


def test_public_types_are_frozen_and_can_be_pickled():
    problem = cudafix.Problem("disk-full", "summary", "evidence", "fix")
    copy = pickle.loads(pickle.dumps(cudafix.BuildError("message", [problem], "log")))
    assert (str(copy), copy.problems, copy.log) == ("message", [problem], "log")
    with pytest.raises(AttributeError):
        problem.id = "other"


def test_in_a_folder_that_was_deleted(world):
    script = "os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone'); out = cudafix.setup().ok"
    assert world.with_compiler().python(script) == (True, "")


def test_a_relative_home_is_said_to_be_made_absolute(world):
    write(world.folder / "cuda", toolkit_files("42.1"))
    home, said = world.python("out = cudafix.setup().cuda_home", CUDA_HOME="cuda")
    assert home == f"{world.folder}/cuda" and "as a full path" in said
