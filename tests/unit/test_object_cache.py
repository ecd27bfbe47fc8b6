"""The edit that sends the commands in torch's ninja file through ccache."""

import pytest

from cudafix._consumers.torch.caching import _edit_rules


@pytest.mark.parametrize(
    "own_flags", ["", "-MMD -MF $out.d", "--generate-dependencies-with-compile --dependency-output $out.d"]
)
def test_each_torchs_rule_keeps_its_words_apart(tmp_path, own_flags):
    path = tmp_path / "build.ninja"
    path.write_text(f"rule cuda_compile\n  command = $nvcc {own_flags} $cuda_cflags -c $in\n")
    _edit_rules(lambda: None, str(path), ["ccache"])
    command = path.read_text().partition("command = ")[2]
    assert command.split() == ["ccache", "$nvcc", "-MD", "-MF", "$out.d", "$cuda_cflags", "-c", "$in"]
