"""Architectures in nvcc's flags."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cudafix._choose import targets
from cudafix._choose.targets import Target

KNOWN = [(7, 5), (8, 0), (8, 6), (9, 0), (10, 0), (10, 3)]


def shown(found):
    return " ".join(f"{each}{'' if each.kind == 'sm' else ':' + each.kind}" for each in found)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["-gencode", "arch=compute_70,code=sm_70"], "7.0"),
        (["-gencode=arch=compute_90a,code=sm_90a"], "9.0a"),
        (["-gencode arch=compute_70,code=compute_70"], "7.0:compute"),
        (["--generate-code", "arch=compute_60,code=[sm_61,compute_60]"], "6.1 6.0:compute"),
        (['--generate-code=arch=compute_100f,code=\\"sm_100f,lto_100f\\"'], "10.0f 10.0f:lto"),
        (["-arch=sm_52"], "5.2 5.2:compute"),
        (["-arch", "compute_52"], "5.2:compute"),
        (["--gpu-architecture=compute_52", "--gpu-code", "sm_52,sm_53"], "5.2 5.3"),
    ],
)
def test_every_spelling(flags, named):
    found, others = targets.split_flags(["-O3", *flags, "-DNAME=a b", "-Xcompiler", "-march=native"])
    assert (shown(found), others) == (named, ["-O3", "-DNAME=a b", "-Xcompiler", "-march=native"])


@pytest.mark.parametrize(
    ("named", "mended"),
    [
        ("5.3;6.2;7.0;8.0", "7.5 8.0"),
        ("6.0;8.0", "8.0"),
        ("6.1", "7.5 7.5:compute"),
        ("6.1+PTX;8.0", "7.5:compute 8.0"),
        ("8.0;12.0", "8.0 10.3:compute"),
        ("8.0+PTX;12.0", "8.0:compute 8.0"),
        ("10.0f", "10.0a"),
    ],
)
def test_what_nvcc_does_not_know(named, mended):
    assert shown(targets.within_reach(targets.parse_list(named), KNOWN, (12, 8))) == mended


versions = st.sampled_from([(5, 2), (6, 1), (7, 0), (7, 2), *KNOWN, (12, 0), (12, 1)])


@given(
    st.lists(st.builds(Target, versions, st.just(""), st.sampled_from(["sm", "compute"])), min_size=1),
    versions,
)
def test_a_gpu_that_had_code_still_has(named, gpu):
    mended = targets.within_reach(named, KNOWN, (13, 0))
    assert all(each.version in KNOWN for each in mended)
    assert targets.split_flags([each.flag() for each in mended])[0] == list(dict.fromkeys(mended))
    if gpu >= KNOWN[0] and any(each.runs_on(gpu) for each in named):
        assert any(each.runs_on(gpu) for each in mended)


@pytest.mark.parametrize(
    ("wanted", "hard_coded", "built"),
    [
        ("9.0", "8.0;9.0a", "9.0a"),
        ("8.6", "8.0;9.0a", "8.6"),
        ("103, sm_90", "10.0f", "10.3f 9.0"),
        ("9.0a", "9.0", "9.0a"),
    ],
)
def test_only_the_wanted_ones_with_the_suffix_that_they_need(wanted, hard_coded, built):
    assert shown(targets.only(targets.parse_list(wanted), targets.parse_list(hard_coded))) == built


@pytest.mark.parametrize("text", ["", "Ampere", "8", "12", "8.0.1", "8.0a", "9.0f", "8.0; rm -rf"])
def test_a_list_that_is_none(text):
    with pytest.raises(ValueError, match="architecture"):
        targets.parse_list(text)
