"""Runs the Python statement in its argument after setup(), and reports the exception."""

import json
import pickle
import sys

import build

import cudafix

cudafix.setup()

from torch.utils import cpp_extension  # noqa: E402


def load(source, **options):
    return cpp_extension.load("ext", [build.write(source)], is_python_module=False, **options)


def setup_py(source, use_ninja=True, kind=cpp_extension.CppExtension, **options):
    import setuptools

    command = cpp_extension.BuildExtension.with_options(use_ninja=use_ninja)
    extension = kind("ext", [build.write(source)], **options)
    distribution = setuptools.Distribution({"ext_modules": [extension], "cmdclass": {"build_ext": command}})
    distribution.script_name = "setup.py"
    distribution.run_command("build_ext")


def attempt(statement):
    try:
        exec(statement)
    except Exception as error:
        copy = pickle.loads(pickle.dumps(error))
        return {
            "type": type(error).__name__,
            "message": str(error),
            "problems": [problem.id for problem in getattr(error, "problems", [])],
            "log": getattr(copy, "log", None),
        }
    return {"type": None}


print("REPORT " + json.dumps({"attempts": [attempt(statement) for statement in sys.argv[1:]]}))
