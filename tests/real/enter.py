"""Inside a new mount namespace: lays a made-up machine over the real one, drops root, runs a command."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys

NOBODY = 65534


def mount(*words):
    subprocess.run(["mount", *words], check=True)


def lay_over(scratch, hidden, files, binds):
    """Hides and adds files by overlays whose upper halves are a tmpfs. The real files are never touched."""
    mount("-t", "tmpfs", "none", scratch)
    for path in (*hidden, *files, *binds):
        os.makedirs(f"{scratch}/upper{os.path.dirname(path)}", exist_ok=True)
    for path in set(hidden) - {*files, *binds}:
        os.mknod(f"{scratch}/upper{path}", stat.S_IFCHR, 0)
    for path, source in files.items():
        shutil.copy2(source, f"{scratch}/upper{path}", follow_symlinks=False)
    for path in binds:
        os.makedirs(f"{scratch}/upper{path}", exist_ok=True)
    for top in os.listdir(f"{scratch}/upper") if hidden or files or binds else ():
        os.makedirs(f"{scratch}/work/{top}")
        layers = f"lowerdir=/{top},upperdir={scratch}/upper/{top},workdir={scratch}/work/{top}"
        mount("-t", "overlay", "-o", layers, "overlay", f"/{top}")
    for path, source in binds.items():
        mount("--bind", source, path)


def open_up(prefix):
    """A Python under root's home can't be run by anyone else. Only the Python is shown, on an empty tmpfs."""
    top = "/" + prefix.split("/")[1]
    if not os.stat(top).st_mode & stat.S_IXOTH:
        handle = os.open(prefix, os.O_RDONLY)
        mount("-t", "tmpfs", "-o", "mode=755", "none", top)
        os.makedirs(prefix)
        mount("--no-canonicalize", "--bind", f"/proc/{os.getpid()}/fd/{handle}", prefix)


if __name__ == "__main__":
    spec = json.loads(sys.argv[1])
    mount("--bind", spec["var_tmp"], "/var/tmp")
    for path, options in spec["tmpfs"].items():
        mount("-t", "tmpfs", "-o", options, "none", path)
    lay_over(spec["scratch"], spec["hidden"], spec["files"], spec["binds"])
    if spec["hostname"]:
        socket.sethostname(spec["hostname"])
    if spec["isolate_network"]:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    open_up(spec["python_prefix"])
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    os.execvpe(sys.argv[2], sys.argv[2:], spec["env"])
