"""Isolated builds by real pip and uv, with a made-up torch here and two more on a local index."""

import ensurepip
import shlex
import sys
import zipfile
from pathlib import Path

import pip
import pytest
from packaging.version import Version

from cudafix._diagnose.rebuild import resync_command
from cudafix._lend.command import parse
from cudafix._lend.preference import project_accepts
from cudafix._lend.replacing import replaces
from server import Server
from world import write

both = pytest.mark.parametrize("installer", ["pip", "uv"])
# It does what torch's BuildExtension does under cudafix, and records what the build could import.
BACK_END = """
import importlib.util, types, zipfile

def build_wheel(folder, *args, **options):
    import torch.version
    from cudafix._consumers.torch.extensions import tell_if_for_another_torch
    project = types.SimpleNamespace(get_name=lambda: "ext")
    tell_if_for_another_torch(types.SimpleNamespace(distribution=project))
    seen = [name for name in ("helper", "unrelated") if importlib.util.find_spec(name)]
    tool = __import__("tool").VERSION if importlib.util.find_spec("tool") else None
    with zipfile.ZipFile(f"{folder}/ext-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("ext.py", f"print({torch.version.__version__.partition('+')[0]!r}, {seen}, {tool})")
        info = "ext-1.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: ext\\nVersion: 1\\n" + DEPENDS)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return "ext-1-py3-none-any.whl"

build_editable = build_wheel
"""
METADATA_HOOK = """
def prepare_metadata_for_build_wheel(folder, *args, **options):
    import os, torch
    os.mkdir(f"{folder}/ext-1.dist-info")
    with open(f"{folder}/ext-1.dist-info/METADATA", "w") as file:
        file.write("Metadata-Version: 2.1\\nName: ext\\nVersion: 1\\n")
    return "ext-1.dist-info"
"""


def torch_files(version):
    """As on PyPI, the wheel's own version lacks the label."""
    return {"torch/__init__.py": "", "torch/version.py": f"__version__ = '{version}+cu128'\ncuda = None\n"}


class Project:
    def __init__(self, world, installer, wheel):
        self.world, self.installer, self.server = world, installer, Server(world.folder / "server")
        for version in ("2.98.0", "2.99.0", "2.100.0"):
            self.server.add_wheel("torch", version, torch_files(version), "Requires-Dist: helper\n")
        for name in ("helper", "unrelated"):
            self.server.add_wheel(name, "1", {f"{name}.py": ""})
        for version in "12":
            self.server.add_wheel("tool", version, {"tool.py": f"VERSION = {version}"})
        world.use_venv("uv")
        world.use_index(self.server)
        venv, self.site = world.folder / "venv", next(world.folder.glob("venv/lib/*/site-packages"))
        world.env.update(PYTHONPATH=None, UV_DEFAULT_INDEX=world.env["PIP_INDEX_URL"], VIRTUAL_ENV=venv)
        zipfile.ZipFile(wheel).extractall(self.site)
        for name in ("packaging", "filelock", "webencodings", "pip"):
            (self.site / name).symlink_to(__import__(name).__path__[0])
        assert world.run("uv", "pip", "install", "torch==2.99.0", "unrelated").returncode == 0
        self.server.requests.clear()

    def describe(self, requires, depends=""):
        settings = (
            f'[build-system]\nrequires = {requires}\nbuild-backend = "back_end"\nbackend-path = ["."]\n'
        )
        write(
            self.world.folder / "ext",
            {"pyproject.toml": settings, "back_end.py": f"DEPENDS = {depends!r}{BACK_END}"},
        )

    def install(self, requires, *words, depends="", through=("run", "--"), **env):
        self.describe(requires, depends)
        command = [self.world.executable, "-m", "pip"] if self.installer == "pip" else ["uv", "pip"]
        prefix = [self.world.executable, "-m", "cudafix", *through] if through else []
        return self.world.run(*prefix, *command, "install", "./ext", *words, **env)

    def built_with(self):
        return self.world.run(self.world.executable, "-c", "import ext").stdout.strip()

    def downloaded_torch(self):
        return any("/torch-" in path for path in self.server.requests)


@pytest.fixture
def project(world, installer, wheel):
    project = Project(world, installer, wheel)
    yield project
    project.server.close()


@both
@pytest.mark.parametrize("requires", [["torch>=2"], []])
def test_the_build_gets_this_torch_and_its_dependencies_and_nothing_else(project, requires):
    done = project.install(requires)
    assert (done.returncode, project.built_with()) == (0, "2.99.0 ['helper'] None"), done.stderr
    assert not project.downloaded_torch() and "cudafix:" not in done.stderr


@pytest.mark.parametrize("installer", ["pip"])
def test_a_pip_from_before_build_constraints(project):
    bundled = list(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))
    if not bundled or Version(ensurepip.version()) >= Version("25.3"):
        pytest.skip("this Python brings no old pip")
    (project.site / "pip").unlink()
    zipfile.ZipFile(bundled[0]).extractall(project.site)
    done = project.install(["torch"])
    assert (done.returncode, project.built_with()) == (0, "2.99.0 ['helper'] None"), done.stderr
    assert not project.downloaded_torch() and (project.site / "torch/version.py").exists()


@both
def test_from_another_environment_as_under_pipx(project, world):
    skip_if_pip_is_old(project)
    (project.site / "zz_cudafix.pth").unlink()
    (project.site / "cudafix").rename(world.folder / "removed")
    project.describe(["torch"])
    command = [world.executable, "-m", "pip"] if project.installer == "pip" else ["uv", "pip"]
    done = world.run(sys.executable, "-m", "cudafix", "run", "--", *command, "install", "./ext")
    assert (done.returncode, project.built_with()) == (0, "2.99.0 ['helper'] None"), done.stderr
    assert not project.downloaded_torch()


def skip_if_pip_is_old(project):
    if project.installer == "pip" and Version(pip.__version__) < Version("25.3"):
        pytest.skip("this pip has no build constraints")


@both
def test_the_users_own_build_constraints_hold(project, world):
    skip_if_pip_is_old(project)
    write(world.folder, {"pins.txt": "tool==1\n"})
    pins = dict.fromkeys(("PIP_BUILD_CONSTRAINT", "UV_BUILD_CONSTRAINT"), world.folder / "pins.txt")
    assert project.install(["torch", "tool"], **pins).returncode == 0
    assert project.built_with() == "2.99.0 ['helper'] 1"


@both
def test_so_do_those_on_the_command_line(project, world):
    skip_if_pip_is_old(project)
    write(world.folder, {"pins.txt": "tool==1\n"})
    assert project.install(["torch", "tool"], "--build-constraint=pins.txt").returncode == 0
    assert project.built_with() == "2.99.0 ['helper'] 1" and not project.downloaded_torch()


@pytest.mark.parametrize("installer", ["uv"])
def test_uv_build_behind_env(project, world):
    project.describe(["torch"])
    assert world.cudafix("run", "--", "env", "A=1", "uv", "build", "--wheel", "ext").returncode == 0
    assert b"2.99.0" in zipfile.ZipFile(next(world.folder.glob("ext/dist/*.whl"))).read("ext.py")


@both
def test_the_user_is_told_if_named_architectures_had_no_effect(project, world):
    assert "--arch" not in project.install([], CUDAFIX_ARCH="8.0").stderr
    command = [world.executable, "-m"] if project.installer == "pip" else ["uv"]
    done = world.cudafix("run", "--", *command, "pip", "install", "unrelated", CUDAFIX_ARCH="8.0")
    assert "no torch extension was compiled" in done.stderr


@both
def test_a_project_that_pins_another_torch_gets_it_and_the_user_is_told(project):
    done = project.install(["torch==2.98.0"])
    assert (done.returncode, project.built_with()[:6]) == (0, "2.98.0"), done.stderr
    assert "ext is built for torch 2.98.0+cu128, but this environment has torch 2.99.0" in done.stderr
    assert ("cudafix run -- uv pip install" in done.stderr) == (project.installer == "uv")
    assert done.stderr.rstrip().endswith(f" {project.world.folder}/ext")


@both
def test_a_command_that_upgrades_torch_builds_for_the_new_one(project):
    done = project.install(["torch"], "-U", "torch")
    assert project.built_with()[:7] == "2.100.0" and "cudafix:" not in done.stderr


@both
def test_a_dependency_that_replaces_torch_is_told_of_and_no_stand_in_is_installed(project):
    done = project.install(["torch"], "--force-reinstall", depends="Requires-Dist: torch\n")
    assert "ext is built for torch 2.99.0+cu128, but this environment has torch 2.100.0" in done.stderr
    assert "2.100.0" in (project.site / "torch/version.py").read_text()


@pytest.mark.parametrize("installer", ["pip"])
def test_under_the_hook_alone_the_user_is_told(project):
    done = project.install(["torch"], through=(), CUDAFIX="1")
    assert "ext is built for torch 2.100.0+cu128, but this environment has torch 2.99.0" in done.stderr


@pytest.mark.parametrize("installer", ["pip"])
def test_no_build_isolation_still_works(project):
    assert project.install(["torch"], "--no-build-isolation").returncode == 0
    assert project.built_with() == "2.99.0 ['helper', 'unrelated'] None"


def describe_app(project, requires, own_setting="", torch="torch==2.99.0"):
    project.server.add_wheel("vision", "1", {"vision.py": ""}, "Requires-Dist: torch\n")
    project.describe(requires)
    with open(project.world.folder / "ext/pyproject.toml", "a") as file:  # Or uv builds it before it locks.
        file.write('[project]\nname = "ext"\nversion = "1"\n')
    settings = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\n'
    settings += f'dependencies = ["ext", "{torch}"]\n[tool.uv]\n{own_setting}\n'
    write(project.world.folder, {"pyproject.toml": settings + '[tool.uv.sources]\next = { path = "ext" }\n'})


SYNC = ("uv", "sync", "--inexact", "--active")
ANOTHER_FLAG = "--config-setting=a=b"  # It could change the build, so the sync alone does that.


@pytest.mark.parametrize("installer", ["uv"])
@pytest.mark.parametrize(
    ("requires", "own_setting", "flag", "built_for"),
    [
        ([], "", "-v", "2.99.0"),
        (["torch==2.98.0"], "", "-v", "2.98.0"),
        (["torch", "vision"], "", "-v", "2.99.0"),
        (["torch"], 'build-constraint-dependencies = ["torch==2.98.0"]', "-v", "2.98.0"),
        (["torch>=2"], "", ANOTHER_FLAG, "2.99.0"),
        (["torch==2.98.0"], "", ANOTHER_FLAG, "2.98.0"),
        (["torch", "vision"], "", ANOTHER_FLAG, "2.100.0"),
    ],
)
def test_uv_sync_which_takes_no_constraint_from_outside(project, requires, own_setting, flag, built_for):
    describe_app(project, requires, own_setting)
    done = project.world.cudafix("run", *SYNC, flag, UV_NO_CACHE="1")
    assert (done.returncode, project.built_with()) == (0, f"{built_for} ['helper'] None"), done.stderr
    assert (f"ext is built for torch {built_for}" in done.stderr) == (built_for != "2.99.0")


@pytest.mark.parametrize("installer", ["uv"])
@pytest.mark.parametrize("has_static_metadata", [True, False])
@pytest.mark.parametrize(("flag", "has_lock"), [("-q", False), ("--locked", True), ("--frozen", True)])
def test_uv_sync_downloads_no_second_torch_and_leaves_no_trace(
    project, world, flag, has_lock, has_static_metadata
):
    describe_app(project, ["torch>=2"])
    if not has_static_metadata:
        project.describe(["torch>=2"])
        with open(world.folder / "ext/back_end.py", "a") as file:
            file.write(METADATA_HOOK)
    assert world.run("uv", "lock", "--no-cache").returncode == 0
    project.server.requests.clear()
    lock = (world.folder / "uv.lock").read_text()
    if not has_lock:
        (world.folder / "uv.lock").unlink()
    done = world.cudafix("run", *SYNC, flag)
    assert (done.returncode, project.built_with()) == (0, "2.99.0 ['helper'] None"), done.stderr
    assert not any("torch-2.100" in path for path in project.server.requests)
    assert (world.folder / "uv.lock").read_text() == lock and (project.site / "torch/version.py").exists()
    assert "Installed" not in world.run(*SYNC).stderr  # A plain sync keeps that build.


@pytest.mark.parametrize("installer", ["uv"])
def test_uv_sync_builds_nothing_that_it_would_not_build_alone(project, world):
    describe_app(project, ["torch"])
    assert world.cudafix("run", *SYNC, "--no-install-package", "ext").returncode == 0
    assert world.cudafix("run", *SYNC, "--dry-run").returncode == 0
    assert world.cudafix("run", *SYNC, UV_NO_BUILD="1").returncode != 0
    assert not project.built_with()


@pytest.mark.parametrize("installer", ["uv"])
def test_uv_sync_from_a_folder_below(project, world):
    describe_app(project, ["torch"])
    (world.folder / "below").mkdir()
    done = world.cudafix("run", *SYNC, "--directory", "below")
    assert (done.returncode, project.built_with()[:6]) == (0, "2.99.0"), done.stderr


@pytest.mark.parametrize("installer", ["uv"])
def test_a_sync_into_a_new_environment_tells_of_a_build_for_another_torch(project, world):
    describe_app(project, ["torch"])
    done = world.cudafix("run", "uv", "sync", "--python", str(world.executable))
    assert done.returncode == 0 and (world.folder / ".venv").exists()
    assert "ext is built for torch 2.100.0+cu128, but this environment has torch 2.99.0" in done.stderr


@pytest.mark.parametrize("installer", ["uv"])
@pytest.mark.parametrize(("requires", "is_new"), [(["torch"], True), (["torch==2.98.0"], False)])
def test_the_command_in_a_syncs_notice_mends_the_build_for_good(project, world, requires, is_new):
    describe_app(project, requires)
    sync = ("uv", "sync", "--python", str(world.executable)) if is_new else SYNC
    python = world.folder / ".venv/bin/python" if is_new else world.executable
    notice = world.cudafix("run", *sync).stderr
    command = shlex.split(notice.partition("To rebuild it: ")[2].splitlines()[0])
    mended = world.cudafix(*command[1:])
    assert mended.returncode == 0 and "built for" not in mended.stderr, mended.stderr
    assert world.run(python, "-c", "import ext").stdout[:6] == "2.99.0"
    assert world.run(*sync).returncode == 0
    assert world.run(python, "-c", "import ext").stdout[:6] == "2.99.0"


@both
def test_the_command_in_a_notice_keeps_an_install_editable(project, world):
    project.describe(["torch==2.98.0"])
    installer = [str(world.executable), "-m", "pip"] if project.installer == "pip" else ["uv", "pip"]
    notice = world.cudafix("run", "--", *installer, "install", "-e", "./ext").stderr
    assert notice.partition("To rebuild it: ")[2].splitlines()[0].endswith(f" --editable={world.folder}/ext")


def test_a_rebuild_command_repeats_no_flag():
    command = resync_command("My_Ext", ["sync", "--reinstall-package", "my-ext"], isolated=False)
    assert command == "cudafix run -- uv sync --reinstall-package my-ext --no-build-isolation-package my-ext"


@pytest.mark.parametrize("installer", ["uv"])
@pytest.mark.parametrize(("requires", "is_refused"), [(["torch"], False), (["torch==2.98.0"], True)])
def test_an_error_that_the_sync_outlives_is_explained(project, world, requires, is_refused):
    describe_app(project, requires)
    done = world.cudafix("run", *SYNC)
    assert done.returncode == 0 and ("going on with your sync" in done.stderr) == is_refused, done.stderr


@pytest.mark.parametrize("installer", ["uv"])
def test_a_sync_that_uninstalls_cudafix_still_ends_well(project, world):
    describe_app(project, ["torch==2.98.0"])
    done = world.cudafix("run", "uv", "sync", "--active")
    assert not (project.site / "cudafix/__init__.py").exists()
    assert done.returncode == 0 and "ext is built for torch 2.98.0" in done.stderr, done.stderr


@pytest.mark.parametrize("installer", ["uv"])
def test_a_build_that_fails_under_uv_sync_is_not_repeated(project, world):
    describe_app(project, ["torch"])
    write(world.folder, {"ext/back_end.py": "def build_wheel(*args, **options):\n    exit('no good')"})
    done = world.cudafix("run", *SYNC)
    assert done.returncode == 1 and done.stderr.count("no good") == 1


@pytest.mark.parametrize("installer", ["uv"])
def test_uv_sync_still_refuses_a_stale_lock_and_follows_a_new_one(project, world):
    describe_app(project, ["torch"])
    assert world.run("uv", "lock").returncode == 0
    describe_app(project, ["torch"], torch="torch==2.100.0")
    refused = world.cudafix("run", *SYNC, "--locked")
    assert refused.returncode == world.run(*SYNC, "--locked").returncode != 0 and not project.built_with()
    done = world.cudafix("run", *SYNC)
    assert project.built_with()[:7] == "2.100.0" and "cudafix:" not in done.stderr


@pytest.mark.parametrize("installer", ["uv"])
def test_a_uv_sync_that_upgrades_torch_builds_for_the_new_one(project, world):
    project.describe(["torch"])
    settings = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\n'
    settings += 'dependencies = ["ext", "torch>2.99"]\n[tool.uv.sources]\next = { path = "ext" }\n'
    write(world.folder, {"pyproject.toml": settings})
    done = world.cudafix("run", "uv", "sync", "--inexact", "--active", UV_NO_CACHE="1")
    assert project.built_with()[:7] == "2.100.0" and "cudafix:" not in done.stderr


@pytest.mark.parametrize(
    ("requires", "is_accepted"),
    [
        ('"setuptools[core]", "torch"', True),
        ("\n  'torch >= 2.9.1, <3',  # for ATen\n", True),
        ("\"torch>=2.1; sys_platform == 'linux'\"", True),
        ('"torch>=2.10"', False),
        ('"torch>2.9.1"', False),
        ('"torch~=2.8.0"', False),
        ('"torch @ https://example.org/torch.whl"', False),
        ('"torchvision", "torch-tools"', False),
    ],
)
def test_whether_a_project_accepts_this_torch_for_its_build(requires, is_accepted):
    pyproject = f'[build-system]\nrequires = [{requires}]\n[project]\ndependencies = ["torch"]\n'
    assert project_accepts(pyproject, "2.9.1+cu128") == is_accepted


@pytest.mark.parametrize(
    ("line", "prefix", "is_replaced"),
    [
        ("/v/bin/pip install x", "/v", False),
        ("/v/bin/python3 -m pip install -U x torch==2.9.1", "/v", False),
        ("/v/bin/pip install x torch<2.9", "/v", True),
        ("/v/bin/pip install --upgrade Torch", "/v", True),
        ("/v/bin/pip install -r pins.txt", "/v", True),
        ("/v/bin/pip --python=/o/bin/python install x", "/o", False),
        ("uv pip install -P torch x", "/active", True),
        ("uv pip install --system x", "/usr", False),
        ("uv sync", "{here}/.venv", True),
        ("uv sync --project absent/below", "{here}/.venv", True),
        ("env A=1 VIRTUAL_ENV=/o uv pip install x", "/o", False),
        ("env -i uv pip install x", None, None),
        ("uv run pytest", None, None),
        ("/v/bin/python train.py install", None, None),
    ],
)
def test_reading_a_command(tmp_path, monkeypatch, line, prefix, is_replaced):
    files = {
        "pins.txt": "\ufefftorch==2.8.0 \\\r\n --hash=x\r\n",
        "pyproject.toml": "",
        "uv.lock": 'name = "torch"\nversion = "2.8.0"',
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    for words in (line.split(), ["sh", "-c", line.replace("<", "\\<")]):
        install = parse(words, {"VIRTUAL_ENV": "/active", "PATH": "/usr/bin"})
        assert (install and install.prefix, install and replaces(install, "torch", "2.9.1")) == (
            prefix and prefix.format(here=tmp_path),
            is_replaced,
        )
