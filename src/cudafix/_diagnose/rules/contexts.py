"""Circumstances that change what a rule means: each name's wordings, as (hint, pattern)."""

CONTEXTS = {
    "cpu-torch": [
        ("+cpu", r"\d\+cpu"),
        ("+rocm", r"\d\+rocm"),
        ("_cpu", r"torch_extensions[/\\]py\d+_cpu"),
        ("torch.version.cuda", r"torch\.version\.cuda\W+(is )?none"),
        ("cpuonly", ""),
    ],
    "installer": [
        ("pip-build-env", ""),
        ("builds-v", ""),
        ("build wheel", ""),
        ("build dependencies", ""),
        ("build isolation", ""),
        ("build-isolation", ""),
        ("build backend", ""),
        ("build_meta", ""),
        ("setup.py", ""),
        ("preparing metadata", ""),
        ("pep517", ""),
    ],
    "split-path": [("/bin/nvcc", r"(^|\] |: |^\s+)/[^\s:]+( [\w()+.-]+)+(/[^\s:]+)?/bin/nvcc\s+-")],
    "colon-list": [
        ("cuda_home", r"cuda_home\W{1,4}(:/|/[^\s:'\"]+:(/|['\"]|\s*$)|\w:[^'\"]*;)"),
        (":/", r"(-i|-l|-isystem )(:/|/[^\s:]*cuda[^\s:]*:/)"),
    ],
    "compile-error": [("error", r"\berror:|\): error")],
    "stubs": [("/stubs", r"ld_library_path.*/stubs|=> \S+/stubs/|/stubs/libcuda\.so\.1")],
    "before-c++17": [("-std=", r"-std=(c|gnu)\+\+(11|14)\b")],
    "before-c++20": [("-std=", r"-std=(c|gnu)\+\+(11|14|17)\b")],
    "failure": [("not found", ""), ("no such file", ""), ("not a directory", "")],
    "nvcc-elsewhere": [("/bin/nvcc", r"(^|\s)/\S+/bin/nvcc\s*$"), ("cuda compilation tools", "")],
    "interrupted": [("keyboardinterrupt", "")],
    "skipped-build": [("'--version'", r"'ninja', ?'--version'"), ("ninja --version", "")],
    "bare-version": [("1.1", r"(^|\s)1\.1\d\.\d(\.git[\w.-]*)?\s*$")],
}
