"""A user's machine: a fresh venv with real torch, no root, and no CUDA but what the test puts there."""

import glob
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from real import supplies
from real.enter import NOBODY

HERE = Path(__file__).parent
_SYSTEM_CUDA = ("/usr/local/cuda*", "/usr/local/bin/nvcc", "/usr/bin/nvcc", "/opt/cuda*", "/opt/nvidia")
_SYSTEM_CUDA += tuple(
    f"/usr/local/bin/{name}" for name in ("ptxas", "cudafe++", "fatbinary", "nvlink", "bin2c", "__nvcc*")
)
_NETWORK_SETTINGS = ("PIP_", "SSL_", "REQUESTS_", "HTTP", "http", "NO_PROXY", "no_proxy", "CUDAFIX_CONDA")
ALL_GXX = ("/usr/bin/*g++*", "/usr/bin/c++", "/usr/bin/cc", "/usr/bin/*gcc*", "/usr/bin/clang*")


class Machine:
    def __init__(self, folder, wheel, torch, *parts, home="home", python=None):
        self.folder, self.home = folder, folder / home
        self.venv = self.home / "venv"
        for name in ("scratch", "tmp", "var-tmp", "files", home):
            (folder / name).mkdir()
        python = python or supplies.python(supplies.python_for(torch or ""))
        self.python_prefix = str(Path(python).resolve().parent.parent)
        supplies.run(python, "-m", "venv", "--without-pip", self.venv)
        self.python = self.venv / "bin/python"
        (self.site,) = self.venv.glob("lib/*/site-packages")
        if torch:
            self.add(next(supplies.supply(f"torch-{torch}").glob("lib/*/site-packages")))
        self.add(wheel, *map(supplies.supply, ("other-dependencies", *parts)))
        for script in (HERE / "scripts").glob("*.*"):
            shutil.copy(script, self.home)
        self.own(self.home, folder / "tmp", folder / "var-tmp")
        self.hidden = [*_SYSTEM_CUDA, "/usr/bin/ninja"]
        self.files, self.binds, self.tmpfs, self.hostname = {}, {}, {}, None
        self.isolate_network = False
        self.env = {name: value for name, value in os.environ.items() if name.startswith(_NETWORK_SETTINGS)}
        self.env.update(
            HOME=str(self.home),
            PATH=f"{self.venv}/bin:/usr/local/bin:/usr/bin:/bin",
            TMPDIR=str(folder / "tmp"),
            TORCH_CUDA_ARCH_LIST="8.0",
            LANG="C.UTF-8",
        )

    def add(self, *folders):
        """Installs what `pip install --target` put into the folders."""
        for folder in folders:
            supplies.run("cp", "-al", "--remove-destination", f"{folder}/.", self.site)
        for program in filter(Path.is_file, self.site.glob("bin/*")):
            content = program.read_bytes()
            if content.startswith(b"#!"):
                content = b"#!/usr/bin/env python\n" + content.partition(b"\n")[2]
                content = content.replace(b".removesuffix('.exe')", b"")  # Python 3.8 has no such method.
            (self.venv / "bin" / program.name).write_bytes(content)
            (self.venv / "bin" / program.name).chmod(0o755)
        shutil.rmtree(self.site / "bin", ignore_errors=True)

    def own(self, *paths):
        """Gives folders to the user. Files stay root's, since the supplies share them by hard link."""
        owner = f"{NOBODY}:{NOBODY}"
        supplies.run("find", *paths, "-type", "d", "-exec", "chown", owner, "{}", "+")

    def put(self, path, text=None, link=None):
        """Adds a script or a link to the system's folders."""
        source = self.folder / "files" / str(len(self.files))
        if link:
            source.symlink_to(link)
        else:
            source.write_text(text)
            source.chmod(0o755)
        self.files[path] = str(source)

    def add_system_cuda_13(self):
        self.binds["/usr/local/cuda-13.0"] = str(supplies.supply("system-13.0"))
        self.put("/usr/local/bin/nvcc", '#!/bin/sh\nexec /usr/local/cuda-13.0/bin/nvcc "$@"\n')

    def use_only_gcc(self, major):
        """Every name of the compiler leads to this gcc, and there is no other."""
        if major in (11, 12):
            for name in ("gcc", "g++"):
                self.put(f"/usr/local/bin/{name}", link=f"/usr/bin/x86_64-linux-gnu-{name}-{major}")
            self.put("/usr/local/bin/c++", link="g++")
            self.hidden += [f"/usr/bin/*{name}-{23 - major}" for name in ("gcc", "g++")]
            self.hidden += [f"/usr/bin/{name}" for name in ("*gcc", "*g++", "c++", "cc")]
        else:
            self.hidden += ALL_GXX
            for name in ("gcc", "g++", "c++", "cc"):
                self.put(f"/usr/local/bin/{name}", self.script_for_gcc(major, name))

    def script_for_gcc(self, major, name):
        return f'#!/bin/sh\nexec {supplies.supply(f"conda-gcc{major}")}/bin/{name} "$@"\n'

    def use_conda_torch(self):
        """From now on, Python is that of an environment with conda-forge's torch. It is not activated."""
        prefix = self.folder / "conda"
        supplies.run("cp", "-al", supplies.supply("conda-torch"), prefix)
        (site,) = prefix.glob("lib/python3.??/site-packages")
        supplies.run("cp", "-al", f"{self.site}/.", site)
        self.python, self.site, self.env["PATH"] = prefix / "bin/python", site, "/usr/local/bin:/usr/bin:/bin"
        return prefix

    def activate_conda(self, prefix):
        self.env.update(CONDA_PREFIX=prefix, PATH=f"{prefix}/bin:{self.env['PATH']}")
        script = (
            'for each in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$each" >/dev/null; done; env -0'
        )
        self.env = dict(item.split("=", 1) for item in self.succeed("bash", "-c", script).split("\0")[:-1])

    def command(self, *words, **env):
        spec = {
            "scratch": str(self.folder / "scratch"),
            "hidden": [path for pattern in self.hidden for path in glob.glob(pattern)],
            "files": self.files,
            "binds": self.binds,
            "var_tmp": str(self.folder / "var-tmp"),
            "tmpfs": self.tmpfs,
            "hostname": self.hostname,
            "isolate_network": self.isolate_network,
            "python_prefix": self.python_prefix,
            "env": {name: str(value) for name, value in {**self.env, **env}.items() if value is not None},
        }
        enter = [sys.executable, "-S", str(HERE / "enter.py"), json.dumps(spec)]
        words = [self.python if word == "python" else word for word in words[:1]] + list(words[1:])
        return ["unshare", "--mount", "--uts", *["--net"] * self.isolate_network, *enter, *map(str, words)]

    def start(self, *words, stdout=subprocess.PIPE, **env):
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": subprocess.STDOUT}
        options = {"cwd": self.home, "text": True, "errors": "replace", "start_new_session": True}
        return subprocess.Popen(self.command(*words, **env), **streams, **options)

    def run(self, *words, timeout=1500, **env):
        """Returns the exit status and all the output."""
        process = self.start(*words, **env)
        try:
            output, _ = process.communicate(timeout=timeout)
        finally:
            process.kill()
        return process.returncode, output

    def succeed(self, *words, **env):
        status, output = self.run(*words, **env)
        assert status == 0, output[-6000:]
        return output

    def fail(self, *words, **env):
        status, output = self.run(*words, **env)
        assert status != 0, output[-6000:]
        return output

    def report(self, *words, **env):
        """Runs a script that ends by printing REPORT and a JSON object. Adds what it said before."""
        said, _, report = self.succeed("python", *words, **env).rpartition("REPORT ")
        return {**json.loads(report.splitlines()[0]), "said": said}

    def build(self, *words, **env):
        return self.report("build.py", *words, **env)

    def fail_without_cudafix(self, *words, **env):
        output = self.fail("python", "build.py", "--setup=never", *words, **env)
        shutil.rmtree(self.home / ".cache/torch_extensions", ignore_errors=True)
        return output

    def builds_once(self, *words, **env):
        """The extension builds and loads with one cudart, and the second start compiles nothing."""
        first, second = self.build(*words, **env), self.build(*words, **env)
        assert len(first["cudarts"]) == 1, first["cudarts"]
        assert (first["compiled"], second["compiled"]) == (True, False)
        assert first["cuda_home"] == second["cuda_home"]
        return first
