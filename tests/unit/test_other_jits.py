"""Stand-ins for the functions in which other JITs build. tests/real has the real packages."""

from typing import NamedTuple

import pytest

from world import write


class Jit(NamedTuple):
    module: str
    function: str
    parameter: str


JITS = [
    Jit("flashinfer.jit.core", "run_ninja", "workdir"),
    Jit("tvm_ffi.cpp.extension", "_build_impl", "build_directory"),
    Jit("tilelang.contrib.nvcc", "compile_cuda", "code"),
    Jit("tilelang.contrib.nvrtc", "compile_cuda", "code"),
    Jit("triton.runtime.build", "_build", "src"),
]
each_jit = pytest.mark.parametrize("jit", JITS, ids=lambda jit: jit.module)
FAILS = "raise Failure('/usr/bin/ld: cannot find -lcudart')"


def build(world, jit, body):
    """Under the hook, and with no import of torch."""
    function = f"def {jit.function}({jit.parameter}):\n    {body}\n"
    write(world.site, {jit.module.replace(".", "/") + ".py": f"class Failure(Exception): ...\n{function}"})
    write(
        world.site,
        {jit.module.partition(".")[0] + "/__init__.py": "import os; home = os.getenv('CUDA_HOME')"},
    )
    script = f"""
import cudafix.auto, {jit.module} as module
try:
    out = {{"result": module.{jit.function}("build")}}
except module.Failure as error:
    out = {{"message": str(error), "causes": [problem.id for problem in getattr(error, "problems", ())]}}
out.update(home=sys.modules[module.__name__.partition(".")[0]].home, has_torch="torch" in sys.modules)
"""
    return world.with_compiler().python(script)


@each_jit
def test_a_build_that_works_gets_the_toolkit_and_keeps_its_result(world, jit):
    out, said = build(world, jit, f"return {jit.parameter}")
    assert (out["result"], out["has_torch"], said) == ("build", False, "")
    assert out["home"].startswith(str(world.store))


@each_jit
def test_a_failure_keeps_its_type_and_gains_the_cause(world, jit):
    out, _ = build(world, jit, FAILS)
    assert out["causes"][:1] == ["cuda-lib-not-linkable"]
    assert out["message"].startswith("/usr/bin/ld") and "[cuda-lib-not-linkable]" in out["message"]


@each_jit
def test_it_steps_aside_on_a_release_that_it_does_not_recognise(world, jit):
    out, said = build(world, jit._replace(parameter="renamed"), FAILS)
    assert (out["causes"], said) == ([], "")
