"""Wheels come through the user's pip or uv. Each test downloads one made-up header from a local server."""

import os

import pytest

from cudafix._fetch.secrets import without_secrets
from server import Server, basic, private_tls
from world import write

both = pytest.mark.parametrize("installer", ["pip", "uv"])
LOGIN = "ada@lab:s3cr@tw0rd"


@pytest.fixture
def installer():
    return "pip"


@pytest.fixture
def server(world, installer):
    server = Server(world.folder / "server")
    server.add_cuda("42.1")
    world.with_compiler().use_venv(installer)
    world.env["PIP_CONFIG_FILE"] = os.devnull
    use(world, installer, f"{server.url}/simple")
    yield server
    server.close()


def use(world, installer, index):
    world.env["UV_DEFAULT_INDEX" if installer == "uv" else "PIP_INDEX_URL"] = index


def install(world, **env):
    done = world.cudafix("install", "--yes", "--header", "nvml.h", **env)
    assert "Traceback" not in done.stderr
    return done


def succeeds(world, **env):
    done = install(world, **env)
    assert done.returncode == 0, done.stderr
    (wheel,) = world.store.glob("v1/parts/component-*/nvidia_nvml_dev-*")
    assert (wheel.parent / "nvidia/cu42/include/nvml.h").exists()
    return wheel


@both
def test_the_environments_own_installer_does_it_and_installs_nothing_there(world, server, installer):
    before = sorted((world.folder / "venv").rglob("*"))
    assert (succeeds(world) / "INSTALLER").read_text().strip() == installer
    assert sorted((world.folder / "venv").rglob("*")) == before
    assert os.listdir(world.store.parent) == ["cudafix"]


@both
@pytest.mark.parametrize(
    "once",
    [{"simple": 503}, {"simple": 429}, {"simple": "drop"}, {"dev-42": 429}, {"dev-42": "cut"}],
    ids=str,
)
def test_one_mishap(world, server, once):
    server.once.update(once)
    succeeds(world)
    assert server.once == {}


@both
@pytest.mark.parametrize("pages", ["json", "gzip"])
def test_other_kinds_of_index(world, server, pages):
    server.pages = pages
    succeeds(world)


@both
@pytest.mark.parametrize("status", [302, 308])
def test_a_login_across_a_redirect(world, server, installer, status):
    server.login, server.redirect = basic("me:word"), status
    use(world, installer, server.url.replace("//", "//me:word@") + "/moved/simple")
    succeeds(world)


@both
def test_a_login_from_a_netrc_that_others_can_read(world, server):
    server.login = basic("me:word")
    write(world.folder, {"home/.netrc": "machine 127.0.0.1 login me password word\n"})
    (world.folder / "home/.netrc").chmod(0o644)
    succeeds(world)


@pytest.mark.parametrize("installer", ["uv"])
class TestUv:
    def test_a_named_index_with_its_login_in_variables(self, world, server):
        server.login = basic(LOGIN)
        write(
            world.folder,
            {"uv.toml": f'[[index]]\nname = "lab"\nurl = "{server.url}/simple"\ndefault = true\n'},
        )
        user, password = LOGIN.split(":")
        succeeds(world, UV_DEFAULT_INDEX=None, UV_INDEX_LAB_USERNAME=user, UV_INDEX_LAB_PASSWORD=password)

    def test_the_first_index_wins_over_a_newer_wheel(self, world, server):
        later = Server(world.folder / "later")
        later.add_cuda("42.1", patch=9)
        wheel = succeeds(world, UV_INDEX=f"{server.url}/simple", UV_DEFAULT_INDEX=f"{later.url}/simple")
        assert wheel.name == "nvidia_nvml_dev-42.1.1.dist-info"
        later.close()

    def test_pips_index_serves_where_uv_gets_nothing(self, world, server):
        succeeds(world, UV_DEFAULT_INDEX=None, UV_OFFLINE="1", PIP_INDEX_URL=f"{server.url}/simple")

    def test_its_other_settings_do_not_misdirect_it(self, world, server):
        settings = 'link-mode = "symlink"\n[pip]\nrequire-hashes = true\ntarget = "elsewhere"\n'
        write(world.folder, {"uv.toml": settings, "pins.txt": "nvidia-nvml-dev==1\n"})
        succeeds(world, UV_CONSTRAINT="pins.txt", UV_OVERRIDE="pins.txt", UV_SYSTEM_PYTHON="1")
        assert not (world.folder / "elsewhere").exists()


def test_uvs_index_serves_where_pip_gets_nothing(world, server):
    succeeds(world, PIP_INDEX_URL=f"{server.url}/empty", UV_INDEX=f"lab={server.url}/simple")


@pytest.mark.parametrize("place", ["variables", "pip.conf"])
def test_pips_other_settings_do_not_misdirect_it(world, server, place):
    settings = dict.fromkeys(("user", "require-virtualenv", "require-hashes", "dry-run"), "true")
    settings.update(dict.fromkeys(("target", "prefix", "root"), f"{world.folder}/elsewhere"))
    settings.update({"constraint": "pins.txt", "no-binary": ":all:"})
    lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
    write(world.folder, {"pins.txt": "nvidia-nvml-dev==1\n", "venv/pip.conf": f"[global]\n{lines}"})
    world.executable = os.path.realpath(world.executable) if place == "variables" else world.executable
    if place == "variables":
        succeeds(
            world, **{f"PIP_{name.upper().replace('-', '_')}": value for name, value in settings.items()}
        )
    else:
        succeeds(world, PIP_CONFIG_FILE=world.folder / "venv/pip.conf")
    assert not (world.folder / "elsewhere").exists() and not (world.folder / "home/.local").exists()


@both
@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_is_called_one_and_shows_no_secret(world, server, installer, status):
    server.login, server.refusal = "other", status
    use(world, installer, server.url.replace("//", f"//{LOGIN}@") + "/simple")
    done = install(world)
    assert done.returncode == 1 and "check the login" in done.stderr and "no wheel" not in done.stderr
    (world.wheels / "bin/nvcc").unlink()
    problems, said = world.python("out = repr(cudafix.setup(install=True, verbose=True))")
    stored = [path.read_text() for path in world.store.rglob("*") if path.is_file()]
    everything = "".join([done.stdout, done.stderr, problems, said, *stored])
    assert "install-failed" in problems and "s3cr" not in everything and "tw0rd" not in everything


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://a@b.org:p@ss@host/x, then https://other/y", "at https://host/x, then https://other/y"),
        ("https://me:pa/ss#1@host/x", "https://host/x"),
        ("https://host/t/token/conda-forge?key=abc failed", "https://host/t//conda-forge failed"),
        ("use `./bob:word@host/simple`", "use `./***host/simple`"),
        ("3 | password = two words\nnext", "3 | ***\nnext"),
        ("bad port 'hunter2'", "bad port '***'"),
    ],
)
def test_without_secrets(text, shown):
    assert without_secrets(text, "https://me:hunter2/x@host") == shown


@pytest.mark.parametrize(
    ("installer", "env", "words"),
    [
        ("pip", {"PIP_DEFAULT_TIMEOUT": "abc"}, "invalid floating-point value"),
        ("pip", {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/nowhere"}, "Location '/nowhere' is ignored"),
        ("pip", {"PIP_INDEX_URL": "me:hunter2@127.0.0.1/simple"}, "lacks a specific scheme"),
        ("uv", {"UV_DEFAULT_INDEX": "me:hunter2@127.0.0.1/simple"}, "127.0.0.1/simple"),
        ("uv", {"UV_OFFLINE": "1"}, "uv could not get"),
    ],
)
def test_a_bad_setting_is_named(world, server, env, words):
    said = install(world, **env).stderr
    assert words in said and "hunter2" not in said


def test_a_private_certificate_and_a_trusted_host_that_redirects(world, server):
    tls, certificate = private_tls(world.folder)
    secure = Server(world.folder / "secure", tls)
    secure.add_cuda("42.1")
    secure.moved_to = secure.url.replace("127.0.0.1", "localhost")
    world.env.update(PIP_INDEX_URL=f"{secure.url}/moved/simple", PIP_RETRIES="0")
    assert "certificate verify failed" in install(world, PIP_TRUSTED_HOST="127.0.0.1").stderr
    assert secure.requests == ["/moved/simple/cuda-toolkit/"]
    succeeds(world, PIP_CERT=certificate)
    secure.close()
