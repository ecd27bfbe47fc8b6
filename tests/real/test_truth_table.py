"""`ok` against real compiles. Each machine has one toolkit and one gcc, so cudafix has no way out.

The rows lie on both sides of each limit. A toolkit of another CUDA major than torch's is left out: it can
compile, and cudafix still refuses it, because the process would then hold two CUDA runtimes.
"""

import pytest

from real.supplies import supply

pytestmark = pytest.mark.truth
# For each torch, pairs of nvcc's release and gcc's major.
TABLE = {
    "1.13.1": "11.8/9 11.8/11 11.8/12",
    "2.2.0": "12.0/12 12.1/11 12.1/12 12.1/13 12.2/13 12.4/13 12.4/14 12.9/14",
    "2.7.1": "12.0/9 12.6/13 12.6/14",
    "2.9.1": "12.2/12 12.8/9 12.8/14 12.8/15",
    "2.10.0": "12.9/10 12.9/15",
    "2.11.0": "13.0/9 13.0/15 13.1/12 13.2/12 13.3/12 13.4/12 13.5/15",
    "2.14.1": "13.0/9 13.0/10 13.0/11 13.0/15 13.3/12 13.5/14",
}


@pytest.mark.parametrize(
    ("torch", "nvcc", "gcc"), [(torch, *pair.split("/")) for torch in TABLE for pair in TABLE[torch].split()]
)
def test_ok_is_whether_aten_compiles(machine, torch, nvcc, gcc):
    m = machine(torch, "ninja")
    m.env["CUDA_HOME"] = supply("prefix-11.8" if nvcc == "11.8" else f"nvcc-{nvcc}")
    m.use_only_gcc(int(gcc))
    report = m.report("aten_pair.py")
    print(f"\ntorch {torch}, nvcc {nvcc}, gcc {gcc}: compiled {report['compiled']}, {report['problems']}")
    assert (report["nvcc"], report["ok"]) == (nvcc, report["compiled"]), report["error"]
