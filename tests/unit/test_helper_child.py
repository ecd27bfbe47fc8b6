"""The script that asks py-rattler, with a stand-in for it."""

import json

import pytest

from cudafix._fetch import helper_child
from cudafix._fetch.channel import Channel
from cudafix._fetch.source import FetchError
from cudafix._probe.interpreter import this_interpreter
from server import Server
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


def test_a_helper_that_dies_in_silence_is_named_with_its_status(world):
    write(world.folder / "helpers", {"rattler/__init__.py": "import os; os._exit(7)"})
    server = Server(world.folder / "server")
    try:
        channel = Channel(
            this_interpreter(), str(world.folder), server.url, lambda _: f"{world.folder}/helpers"
        )
        with pytest.raises(FetchError, match="the helper ended with status 7"):
            channel.find(["ccache"], with_dependencies=False)
    finally:
        server.close()
