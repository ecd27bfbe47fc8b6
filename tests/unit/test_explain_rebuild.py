import shlex

from cudafix._diagnose.rebuild import rebuild_command


def test_it_gets_past_the_cache_the_index_and_the_projects_own_download():
    assert rebuild_command("flash_attn", "2.8.3+cu12torch2.8") == (
        "FLASH_ATTENTION_FORCE_BUILD=TRUE cudafix run -- pip install --force-reinstall --no-deps"
        " --no-cache-dir --no-build-isolation --no-binary flash-attn flash-attn==2.8.3"
    )


def test_paths_and_lists_stay_single_words():
    line = rebuild_command(
        "ext", source="/my src/$(x)", installer="uv", python="/a b/python", archs="8.0;9.0"
    )
    words = shlex.split(line)
    assert words[:5] == ["cudafix", "run", "--arch", "8.0;9.0", "--"]
    assert words[5:10] == ["uv", "pip", "install", "--python", "/a b/python"]
    assert words[-1] == "/my src/$(x)" and "--no-cache" in words


def test_windows_gets_a_line_for_its_own_prompt():
    line = rebuild_command("mamba_ssm", windows=True)
    assert line.startswith('set "MAMBA_FORCE_BUILD=TRUE" && set "DISTUTILS_USE_SDK=1" && pip install')
