"""Points a consumer that brings its own ptxas at the toolkit's, where its own doesn't know the GPU."""

from __future__ import annotations

from .._model.facts import Nvcc
from .._model.fault import Fault
from .._model.versions import dotted
from .archs import visible_gpus
from .draft import Draft


def use_ptxas(draft: Draft, nvcc: Nvcc) -> None:
    facts, ptxas = draft.facts, nvcc.tools.get("bin/ptxas")
    gpus = {capability for _, capability in visible_gpus(facts)}
    for own in reversed(facts.requirement.assemblers):
        served = {gpu for gpu in gpus if gpu >= own.first_gpu}
        gpus -= served
        unknown = served - set(own.archs)
        if ptxas and own.archs and unknown and served <= set(nvcc.archs) and own.variable not in facts.env:
            evidence = f"Triton's own ptxas doesn't know capability {dotted(max(unknown))}"
            draft.set(own.variable, ptxas, Fault("bundled-ptxas-too-old", evidence), tell=True)
