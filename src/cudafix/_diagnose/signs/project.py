"""Signs of trouble in the project itself, and of failures with no known cause."""

from ..._causes import CAUSES
from .sign import AN_ERROR, BARE_FAILURE, DIAGNOSED, FIRST_ERROR, UNKNOWN, Sign, each

_OWN_IDS = tuple((cause, cause) for cause in CAUSES if cause != "unknown")

SIGNS = [
    # cudafix's own message, which was made with knowledge of the machine.
    Sign(_OWN_IDS, "cause     ", r"cause {5}.*  \[([\w-]+)\]", rank=DIAGNOSED, in_warning=True),
    *each(
        "cxx-standard-too-old",
        (
            "c++",
            rf"{AN_ERROR}(c\+\+ ?\d\d or (later|newer|higher)|you need c\+\+ ?\d\d|requires (at least )?c\+\+ ?\d\d|c\+\+ ?\d\d (is )?required|requires compiler and library support)",
        ),
        ("only available", r"only available with '?-std="),
        ("/std:c++", r"requires (at least |compiler flag )'?/std:c\+\+"),
    ),
    *each(
        "cxx-standard-too-old",
        (
            "std",
            r"error: .*(namespace \"std\" has no member \"|no (template|member|type) named '|'(?=\w+' (in namespace|is not a member of) 'std'))(optional|nullopt|variant|string_view|\w+_v|filesystem|invoke_result_t|byte|clamp)\b",
        ),
        given="before-c++17",
    ),
    *each(
        "cxx-standard-too-old host-compiler-too-old",
        (
            "/torch/include/",
            r"/torch/include/\S+: error: .*(\"std\" has no member|in namespace 'std'|not a member of 'std')",
        ),
    ),
    *each("cxx-standard-too-old", "is only available from c++", in_warning=True, given="compile-error"),
    *each(
        "cxx-standard-too-old",
        (
            "/torch/include/",
            r"/torch/include/\S+: error: .*('(concept|requires)' does not name|identifier \"(concept|requires)\")",
        ),
        given="before-c++20",
    ),
    *each(
        "build-isolation",
        ("no module named", r"no module named '?torch'?\s*$"),
        (
            "torch",
            r"unable to (import|pre-compile ops without) torch|(py)?torch (is |was )?(not installed|not found|required)|install (py)?torch (first|before)",
        ),
        given="installer",
    ),
    *each(
        "build-isolation torch-cuda-version-mismatch",
        ("pip-build-env", r"pip-build-env\S+/torch/utils/cpp_extension\.py.*_check_cuda_version"),
    ),
    *each("build-tool-missing", "invalid command 'bdist_wheel'", "cannot import 'setuptools.build_meta'"),
    *each(
        "build-isolation build-tool-missing",
        ("no module named", r"no module named '(packaging|psutil|numpy|wheel)'"),
        given="installer",
    ),
    *each("ninja-file-malformed cuda-home-malformed", "bad $-escape"),
    *each(
        "ninja-file-malformed", ("ninja: error", r"build\.ninja:\d+: (expected |unexpected |lexing error)")
    ),
    *each(
        "source-error",
        ("error", r"(:\d+(:\d+)?|\(\d+(, ?\d+)?\)) ?: (fatal |catastrophic )?error\b"),
        ("ninja: error", r"missing and no known rule|multiple rules generate"),
        (
            "no such file",
            r"\.(cu|cpp|cc|cuh|c)'?: no such file|no such file or directory: '\S+\.(cu|cpp|cc|c)'",
        ),
        *(
            "multiple definition of",
            "duplicate symbol",
            "does not define module export function",
            "unresolved extern",
            "cannot find source file",
            "does not contain a cmakelists.txt",
            "no rule to make target",
            "add_subdirectory given source",
            ("submodule", r"git submodule update|missing.*submodule"),
        ),
        ("ptxas", r"ptxas\b.*\b(error|fatal)\s+:"),
        ("nvcc fatal", r"unknown option"),
        rank=FIRST_ERROR,
    ),
    *each(
        "unknown",
        ("error", r"\b\w*error\b ?(:|at )(?! subprocess-exited| command '\['ninja)"),
        ("fatal", r"\bfatal\s*:"),
        "segmentation fault",
        rank=UNKNOWN,
    ),
    *each(
        "unknown",
        ("failed", r"failed(:| with| to build| building)|(build|subcommand) failed"),
        rank=BARE_FAILURE,
    ),
]
