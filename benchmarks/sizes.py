"""Compares the sizes that `cudafix install` shows with those of the files that it would fetch.

It asks PyPI and conda-forge about every component of every CUDA release, and downloads only their metadata
and py-rattler. It lists the estimates that are off by more than a quarter, and fails if there is one.
"""

import functools
import json
import shutil
import sys
import tempfile
import urllib.request

from packaging.requirements import Requirement
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename

from cudafix._catalog.components import BY_NAME, DOWNLOADABLE
from cudafix._choose import missing
from cudafix._choose.host import Limits
from cudafix._fetch.channel import Channel
from cudafix._fetch.conda import CondaForge
from cudafix._fetch.source import NotFound
from cudafix._fetch.wheels import Wheels
from cudafix._pipeline import predict_for_this_process

RELEASES = [(11, 8), *((12, minor) for minor in range(10)), *((13, minor) for minor in range(6))]
TAGS = set(sys_tags())
SMALLEST_SHOWN = 0.1  # MB


@functools.lru_cache(None)
def wheels_of(name):
    headers = {"Accept": "application/vnd.pypi.simple.v1+json"}
    with urllib.request.urlopen(
        urllib.request.Request(f"https://pypi.org/simple/{name}/", None, headers)
    ) as page:
        files = [each for each in json.load(page)["files"] if each["filename"].endswith(".whl")]
    parsed = [(parse_wheel_filename(each["filename"]), each["size"]) for each in files]
    return {version: size for (_, version, _, tags), size in parsed if tags & TAGS}


def wheel_size(requirement):
    sizes = wheels_of(requirement.name)
    versions = list(requirement.specifier.filter(sizes))
    if not versions:
        raise NotFound(str(requirement))
    return sizes[max(versions)]


class MeasuredChannel(Channel):
    size = 0

    def unpack(self, package, folder):
        request = urllib.request.Request(f"{self.url}/{package['subdir']}/{package['file']}")
        with urllib.request.urlopen(request) as response:
            self.size += int(response.headers["Content-Length"])


def all_needs(facts):
    yield missing.conda_reader(facts.python)
    yield from missing.ccache_needs(facts)
    yield missing._gcc(facts, Limits())
    yield missing._python_headers(facts.python)
    for release in RELEASES:
        if release >= (12, 0):  # The archives of nvcc 11.8 have pinned sizes.
            yield missing._nvcc(facts, release)
        yield missing._cccl(release)
        for name in DOWNLOADABLE:
            if name not in ("nvcc", "cccl") and missing._exists(BY_NAME[name], release):
                yield missing._component(facts, release, BY_NAME[name])


def main(scratch):
    facts = predict_for_this_process()[0].facts
    wheels = Wheels(facts, scratch)

    def obtain(helper):
        folder = tempfile.mkdtemp(dir=scratch)
        wheels.fetch(helper, folder)
        return folder

    channel = MeasuredChannel(facts.python, scratch, None, obtain)
    wheels._install = once_for_each(wheels._install, scratch)

    def true_size(need):
        if need.source == missing.CONDA:
            channel.size = 0
            CondaForge(facts.python, channel).fetch(need, tempfile.mkdtemp(dir=scratch))
            return channel.size
        requirements = [need.package] if need.package else wheels._pins(need)[1]
        return sum(wheel_size(Requirement(each)) for each in requirements)

    compared = wrong = 0
    for need in all_needs(facts):
        name = f"{need.what} {need.releases[0]} from {need.source}"
        try:
            truth = max(true_size(need) / 1e6, SMALLEST_SHOWN)
        except NotFound as error:
            print(f"{name}: not there: {error}".splitlines()[0], flush=True)
            continue
        compared += 1
        if abs(missing.rounded(need.megabytes) - truth) > truth / 4:
            wrong += 1
            print(f"{name}: shown as {missing.rounded(need.megabytes)} MB, and is {truth:.2f}", flush=True)
    print(f"{compared - wrong} of {compared} estimates are within a quarter")
    return wrong > 0


def once_for_each(install, scratch):
    """All of a release's components read the same cuda-toolkit package, and pip takes seconds to get it."""
    folders = {}

    def install_or_copy(requirements, folder):
        key = tuple(requirements)
        if key not in folders:
            kept = tempfile.mkdtemp(dir=scratch)
            install(requirements, kept)
            folders[key] = kept
        shutil.copytree(folders[key], folder, dirs_exist_ok=True)

    return install_or_copy


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cudafix-sizes-") as folder:
        sys.exit(main(folder))
