"""What `cudafix run --arch` and `--cache` set. Each raises ValueError where it can't be had."""

from __future__ import annotations

import os
import shutil

from .._cache import objects
from .._choose import targets
from .._model.versions import numbers
from .._pipeline import predict_for_this_process
from .._probe.disk import Disk
from .._settings import switch

_OLDEST_CCACHE = (4, 0)


def name_archs(text: str) -> None:
    try:
        names = _arch_names(text)
    except ValueError as error:
        raise ValueError(f"--arch: {error}") from None
    os.environ["CUDAFIX_ARCH"] = os.environ["TORCH_CUDA_ARCH_LIST"] = ";".join(names)
    for_cmake = (name[:-4] if name.endswith("+PTX") else name + "-real" for name in names)
    os.environ["CUDAARCHS"] = ";".join(for_cmake).replace(".", "")


def _arch_names(text: str) -> list[str]:
    plan = predict_for_this_process()[1]
    known, nvcc = list(map(numbers, plan.nvcc_archs)), numbers(plan.cuda_version or "")
    is_native = text.strip().lower() == "native"
    if is_native and not plan.gpus:
        raise ValueError("no GPU is in sight; name those that will run the code, as in --arch '8.0;9.0'")
    wanted = targets.parse_list(";".join(plan.gpus) if is_native else text)
    unknown = [each for each in wanted if known and not targets.is_known(each, known, nvcc)]
    if unknown and not (is_native and min(unknown).version > known[0]):
        raise ValueError(f"nvcc {plan.cuda_version} knows {';'.join(plan.nvcc_archs)}, and not {unknown[0]}")
    if unknown:
        wanted = targets.within_reach(wanted, known, nvcc)
    with_ptx = {str(each) for each in wanted if each.kind == "compute"}
    return [name + "+PTX" if name in with_ptx else name for name in targets.listed(wanted).split(";")]


def keep_objects() -> None:
    ccache = _find_ccache()
    if ccache is None and switch("CUDAFIX_INSTALL"):
        _download_ccache()
        ccache = _find_ccache()
    if ccache is None:
        raise ValueError("--cache needs ccache 4 or later; get it with `cudafix install ccache`")
    try:
        os.environ.update(objects.variables(ccache, predict_for_this_process()[1].gpus))
    except OSError as error:
        raise ValueError(f"--cache: {error}") from None


def _find_ccache() -> str | None:
    facts = predict_for_this_process()[0].facts
    folders = [f"{top}/bin" for top in (facts.python.prefix, facts.downloads.get("ccache")) if top]
    for path in filter(None, (shutil.which("ccache", path=folder) for folder in (None, *folders))):
        status, output = Disk().run([path, "--version"], os.environ)
        if status == 0 and output.startswith("ccache") and numbers(output)[:2] >= _OLDEST_CCACHE:
            return os.path.abspath(path)
    return None


def _download_ccache() -> None:
    from .._fetch.install import install_ccache
    from .._fetch.source import FetchError

    try:
        install_ccache(lambda: predict_for_this_process()[0])
    except FetchError as error:
        raise ValueError(f"ccache could not be downloaded: {error}") from None
