"""Asks py-rattler or PyYAML one thing, as JSON on standard input and output.

It runs as a script, with their folders as arguments, which keeps them out of a training process.
"""

from __future__ import annotations

import asyncio
import json
import os
import sys
from typing import Any


async def _answer(request: dict[str, Any]) -> Any:
    if "settings" in request:
        return _settings(request["settings"])
    import rattler
    from rattler.rattler import extract  # Its public wrapper can't be imported on Python 3.8.

    if "extract" in request:
        extract(*request["extract"])
        return None
    gateway = rattler.Gateway(cache_dir=request["cache"])
    channels, platforms = [request["channel"]], [request["platform"], "noarch"]
    if request["solve"]:
        host = rattler.VirtualPackage.detect()
        records = await rattler.solve(channels, request["specs"], gateway, platforms, virtual_packages=host)
    else:
        groups = await gateway.query(channels, platforms, request["specs"], recursive=False)
        records = [record for group in groups for record in group]
    return [
        {
            "name": record.name.normalized,
            "version": str(record.version),
            "build": str(record.build),
            "build_number": record.build_number,
            "file": record.file_name,
            "subdir": record.subdir,
            "sha256": record.sha256 and record.sha256.hex(),
            "md5": record.md5 and record.md5.hex(),
            "depends": [*record.depends, *record.constrains],
        }
        for record in records
    ]


def _settings(paths: list[str]) -> dict[str, Any]:
    import yaml

    settings: dict[str, Any] = {}
    for path in paths:
        with open(path, "rb") as file:
            try:
                settings.update(yaml.safe_load(file) or {})
            except (yaml.YAMLError, ValueError, TypeError):  # Their messages quote lines, and so passwords.
                raise ValueError(f"{path} is not a YAML mapping") from None
    return settings


if __name__ == "__main__":
    sys.path[:0] = sys.argv[1:]
    try:
        reply = {"answer": asyncio.run(_answer(json.load(sys.stdin)))}
    except Exception as error:
        reply = {"error": str(error), "kind": type(error).__name__}
    print(json.dumps(reply), end="", flush=True)
    os._exit(0)  # py-rattler's threads are still running, and now and then crash Python's orderly shutdown.
