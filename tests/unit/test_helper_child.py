"""The script that asks py-rattler, with a stand-in for it."""

import json

from cudafix._fetch import helper_child
from world import write


def test_an_answer_stands_though_rattler_would_crash_as_python_ends(world):
    stand_in = {
        "rattler/__init__.py": "import atexit, os; atexit.register(os.abort)",
        "rattler/rattler.py": "def extract(archive, folder): pass",
    }
    write(world.folder / "helpers", stand_in)
    command = [world.executable, "-I", "-S", "-B", helper_child.__file__, world.folder / "helpers"]
    done = world.run(*command, given=json.dumps({"extract": ["archive", "folder"]}))
    assert (done.returncode, done.stdout) == (0, '{"answer": null}')
