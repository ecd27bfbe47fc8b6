"""doctor, env, run and cache."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest

from cudafix._cache.logs import save_log
from world import write

NASTY = "a b'c\"d$HOME`id`\\e!f;g*{h,i}(j)#k~=l|%7C\u00e9\udcff"
CUDAFIX = f"{sys.executable} -m cudafix"
SHOW = f"{sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))'"


def on_a_terminal(world, *words, **env):
    reading, writing = pty.openpty()
    command = [sys.executable, "-m", "cudafix", *words]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), writing)
    process = subprocess.Popen(command, env=world.environment(**env), **streams)
    os.close(writing)
    output = b""
    with open(reading, "rb", buffering=0) as terminal, pytest.raises(OSError):  # Linux's way to end a pty.
        while True:
            output += terminal.read(4096)
    process.wait()
    return output.decode()


def test_doctor_json_has_the_results_fields_and_the_exit_status_follows_ok(world):
    assert world.cudafix("doctor").returncode == 1
    done = world.with_compiler().cudafix("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["cuda_version"], report["problems"]) == (
        0,
        True,
        "42.1",
        [],
    )
    assert report["changes"]["CUDA_HOME"] == report["cuda_home"] and report["candidates"][0]["chosen"]
    assert not world.store.exists()


def test_doctor_gives_the_fault_behind_each_change(world):
    report = json.loads(world.with_compiler().cudafix("doctor", "--json", CUDA_HOME="/nowhere").stdout)
    reasons = {each["variable"]: (each["cures"], each["why"]) for each in report["reasons"]}
    assert reasons["CUDA_HOME"] == ("cuda-home-wrong", "/nowhere does not exist")
    assert report["changes"].keys() - reasons.keys() == {"CUDAFIX_APPLIED"}
    screen = world.cudafix("doctor", CUDA_HOME="/nowhere").stdout
    assert f"CUDA_HOME={report['cuda_home']}\n      /nowhere does not exist  [cuda-home-wrong]" in screen


def test_doctor_says_when_it_distrusts_a_shared_folder(world):
    write(world.folder, {"shared/v1/parts/x": ""})
    (world.folder / "shared/v1").chmod(0o777)
    done = world.with_compiler().cudafix("doctor", CUDAFIX_HOME=world.folder / "shared")
    assert done.returncode == 0 and f"{world.folder}/shared/v1 could have been prepared by" in done.stdout


def test_run_explain_does_not_kill_a_command_whose_output_meets_a_full_disk(world):
    script = f"{CUDAFIX} run --explain -- sh -c 'echo a; sleep 1; echo b; touch done' >/dev/full"
    assert world.with_compiler().run("sh", "-c", script).returncode == 0 and (world.folder / "done").exists()


@pytest.mark.parametrize(
    ("flags", "env", "seen"),
    [
        ([], {}, "8.0;9.0+PTX"),
        ([], {"TORCH_CUDA_ARCH_LIST": "8.0"}, "8.0 1 True"),
        ([], {"TORCH_CUDA_ARCH_LIST": "8.0", "FORCE_CUDA": "0"}, "8.0 0"),
        (["--arch", "sm_90, 8.0+ptx"], {"TORCH_CUDA_ARCH_LIST": "7.5"}, "8.0+PTX;9.0 1 True 80;90-real"),
    ],
)
def test_with_no_gpu_naming_architectures_asks_for_kernels(world, flags, env, seen):
    script = "echo $TORCH_CUDA_ARCH_LIST $FORCE_CUDA $BUILD_WITH_CUDA $CUDAARCHS"
    assert world.with_compiler().cudafix("run", *flags, "--", "sh", "-c", script, **env).stdout == seen + "\n"


@pytest.mark.parametrize(
    ("archs", "words"), [("native", "no GPU"), ("7.0", "and not 7.0"), ("big", "'big' is no")]
)
def test_architectures_that_cannot_be_built(world, archs, words):
    done = world.with_compiler().cudafix("run", "--arch", archs, "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_doctor_has_colour_only_on_a_terminal(world):
    assert "\x1b" not in world.cudafix("doctor").stdout + on_a_terminal(world, "doctor", NO_COLOR="1")
    assert "\x1b[31mNOT OK" in on_a_terminal(world, "doctor")


@pytest.mark.parametrize(
    ("shell", "evaluate"),
    [
        (["bash"], f'eval "$({CUDAFIX} env)"'),
        (["zsh", "-f"], f'eval "$({CUDAFIX} env --shell zsh)"'),
        (["fish", "--no-config"], f"{CUDAFIX} env --shell fish | source"),
        (["tcsh", "-f"], f'eval "`{CUDAFIX} env --shell csh`"'),
        (["tcsh", "-f"], f"{CUDAFIX} env --shell csh > saved.csh\nsource saved.csh"),
    ],
)
def test_env_in_a_real_shell(world, shell, evaluate):
    if not shutil.which(shell[0]):
        pytest.skip(f"{shell[0]} is not installed")
    nasty = NASTY if "`" + CUDAFIX in evaluate else NASTY + "\nm"  # csh's backquotes can't carry a newline.
    env = {"PATH": f"{world.env['PATH']}:/{nasty}", "CUDA_HOME": f"/{nasty}"}
    expected = json.loads(world.with_compiler().cudafix("env", "--json", **env).stdout)
    write(world.folder, {"script": f"{evaluate}\n{SHOW}\n{evaluate}\n{SHOW}\n"})
    done = world.run(*shell, "script", **env)
    once, twice = map(json.loads, done.stdout.splitlines())
    assert {name: once[name] for name in expected} == expected and expected["PATH"].endswith(nasty)
    assert once == twice and done.stderr.count("cudafix:") == 1


@pytest.mark.parametrize("flags", [[], ["--explain"]])
class TestRun:
    def test_arguments_streams_and_status_are_the_commands(self, world, flags):
        script = 'cat; printf "%s %s\\n" "$1" "$CUDAFIX"; command -v nvcc >&2; exit 7'
        done = world.with_compiler().cudafix(
            "run", *flags, "--", "sh", "-c", script, "sh", NASTY, given="in "
        )
        assert (done.returncode, done.stdout) == (7, f"in {NASTY} 1\n")
        assert done.stderr.startswith(str(world.store))

    def test_the_terminal_is_the_commands(self, world, flags):
        script = "test -t 0 && test -t 1 && test -t 2 && echo terminal"
        assert on_a_terminal(world.with_compiler(), "run", *flags, "--", "sh", "-c", script) == "terminal\r\n"

    @pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
    def test_signals_reach_the_command(self, world, flags, number):
        script = "trap 'exit 42' TERM INT; echo ready; while :; do sleep 0.05; done"
        command = [sys.executable, "-m", "cudafix", "run", *flags, "--", "sh", "-c", script]
        restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        options = {"stdout": subprocess.PIPE, "start_new_session": True, "preexec_fn": restore}
        with subprocess.Popen(command, env=world.environment(), **options) as process:
            process.stdout.readline()
            process.send_signal(number)
            assert process.wait(30) == 42

    @pytest.mark.parametrize("name", ["KILL", "PIPE"])
    def test_it_dies_as_the_command_does(self, world, flags, name):
        done = world.cudafix("run", *flags, "--", "sh", "-c", f"kill -{name} $$")
        assert done.returncode == -getattr(signal, f"SIG{name}")

    def test_a_script_with_no_first_line_and_what_it_leaves_running(self, world, flags):
        (world.folder / "script").write_text("(sleep 1; echo late) &\n")
        (world.folder / "script").chmod(0o755)
        assert world.cudafix("run", *flags, "./script").stdout == "late\n"

    def test_a_command_that_cannot_run(self, world, flags):
        assert [world.cudafix("run", *flags, *words).returncode for words in (["nonesuch"], ["/"], [])] == [
            127,
            126,
            2,
        ]


def test_run_explains_only_a_failure(world):
    script = "echo 'a.c:1:1: fatal error: libaio.h: No such file or directory'; exit $0"
    failed, passed = (world.with_compiler().cudafix("run", "--explain", "sh", "-c", script, n) for n in "10")
    assert "[system-dev-package-missing]" in failed.stderr and passed.stderr == ""


def test_clean_removes_only_its_own_and_follows_no_link(world):
    home, outside = world.folder / "home", world.folder / "outside"
    theirs = {"notes.txt": "", "v1/notes.txt": "", "v1/toolkits/mine/nvcc": "", "logs/run.log": ""}
    write(home, theirs)
    write(outside, {"run-0123456789abcdef.log": ""})
    (home / "v1/logs").symlink_to(outside)
    (home / "v1/toolkits/cuda-0123456789abcdef").symlink_to(outside)
    toolkit, _ = world.with_compiler().python("out = cudafix.setup().cuda_home", CUDAFIX_HOME=home)
    assert os.path.basename(toolkit) in world.cudafix("cache", "list", CUDAFIX_HOME=home).stdout
    assert world.cudafix("cache", "clean", CUDAFIX_HOME=home).stdout.startswith(f"Cleaned {home}\nRemoved")
    assert {str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()} - {
        "v1/logs/run-0123456789abcdef.log"
    } == {*theirs, ".profile"}
    assert os.listdir(outside) == ["run-0123456789abcdef.log"] and (world.wheels / "bin/nvcc").exists()


def test_saved_logs_do_not_pile_up(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDAFIX_HOME", str(tmp_path))
    for number in range(60):
        save_log("../name", f"log {number}")
    assert os.path.getsize(save_log("big", "x" * 10**7)) < 5 * 2**20
    assert len(os.listdir(tmp_path / "v1/logs")) == 50
