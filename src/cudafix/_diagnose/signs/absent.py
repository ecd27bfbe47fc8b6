"""The ways that tools say that a named thing is absent. `names` says what each name means."""

from . import names
from .sign import LAST_RESORT, Sign

_FILE = r"([\w./\\+-]+)"
_PROGRAM = r"([^\s'\"`]+)"

SIGNS = [
    Sign(names.HEADERS, "no such file", rf"error: {_FILE}: no such file"),
    Sign(names.HEADERS, "file not found", rf"error: '{_FILE}' file not found"),
    Sign(names.HEADERS, "cannot open include file", rf"include file: ['\"]{_FILE}"),
    Sign(names.HEADERS, "open source file", rf"open source file \"{_FILE}"),
    # gcc and ld in another language
    Sign(names.LINKED_LIBRARIES, " -l", r"\bld(?:\.\w+)? ?: (?!warning|skipping)[^/]{0,40} -l([\w+-]+)"),
    Sign(names.HEADERS, "??", r":\d+: ?\?+:? ?([\w./+-]+\.(?:h|hpp|cuh))[?:]"),
    Sign(names.HEADERS, "fatal", r":\d+: [^:]*fatal[^:]*: ([\w./+-]+\.(?:h|hpp|cuh)) ?: "),
    Sign(
        names.LINKED_LIBRARIES,
        " -l",
        r"(?:cannot find|unable to find library|not found for|searching for) -l(?::lib)?([\w+-]+(?:\.\d+)?)",
    ),
    Sign(names.LINKED_LIBRARIES, "cannot find ", r"cannot find \S*?\blib([\w+-]+)\.(?:so|a)\b"),
    Sign(names.LINKED_LIBRARIES, "library not found", r"library not found: ([\w+-]+)"),
    Sign(names.LINKED_LIBRARIES, "lnk1", r"cannot open (?:input )?file '(?:\S*[\\/])?([\w+-]+)\.lib"),
    Sign(names.LINKED_LIBRARIES, "needed by", r"lib(cu\w+|nv\w+|nccl)\.(?:so|a)[\d.]*', needed by"),
    Sign(names.LINKED_LIBRARIES, "cuda::", r"cuda::(\w+)", rank=LAST_RESORT),
    Sign(names.LOADED_LIBRARIES, "cannot open shared", r"\blib([\w+-]+)\.so[\d.]*: cannot open shared"),
    Sign(names.LOADED_LIBRARIES, "not found in the system path", r"\blib([\w+-]+)\.so"),
    Sign(names.LOADED_LIBRARIES, "=> not found", r"\blib([\w+-]+)\.so[\d.]* => not found"),
    Sign(names.LOADED_LIBRARIES, "failed to open lib", r"failed to open lib([\w+-]+)\.so"),
    Sign(names.PROGRAMS, "not found", r"sh: (?:(?:line )?\d+: )?(.+?): (?:command )?not found"),
    Sign(names.PROGRAMS, "not found", rf"{_PROGRAM}: (?:command )?not found"),
    Sign(names.PROGRAMS, "not found", rf"command not found: {_PROGRAM}"),
    Sign(
        names.PROGRAMS,
        "not found",
        rf"(?:command|executable|program) ['\"`]?{_PROGRAM}['\"`]? (?:was )?not found",
    ),
    Sign(names.PROGRAMS, "no such file", r"no such file or directory: b?'([^']+)'"),
    Sign(names.PROGRAMS, "no such file", r"(?:command|execute|exec) '([^']+)'.*no such file"),
    Sign(names.PROGRAMS, "no such file", r"sh: (?:(?:line )?\d+: )?(.+?): no such file"),
    Sign(names.PROGRAMS, "no such file", rf"{_PROGRAM}: no such file"),
    Sign(names.PROGRAMS, "no such file", r"(?:execute|directory:) \"([^\"]+)\""),
    Sign(names.PROGRAMS, "permission denied", r"permission denied: '([^']+)'"),
    Sign(names.PROGRAMS, "permission denied", rf"{_PROGRAM}: permission denied"),
    Sign(names.PROGRAMS, "not a directory", r"not a directory: '([^']+)'"),
    Sign(names.PROGRAMS, "exec format error", r"exec format error: '([^']+)'"),
    Sign(names.PROGRAMS, "not recognized as", r"'\"?([^'\"]+)\"?' is not recognized as"),
    Sign(names.PROGRAMS, "nvcc not found at", r"nvcc not found at '([^']+)'"),
    Sign(names.PROGRAMS, "returned non-zero", r"\['wh(?:ich|ere)', '([^']+)'\]"),
    Sign(
        names.PROGRAMS,
        "returned non-zero",
        r"\['([^']+)', '(?:-v|--version)'\]' returned non-zero exit status 12[67]",
        rank=LAST_RESORT,
    ),
    Sign(names.PROGRAMS, "which: no ", rf"which: no {_PROGRAM} in", rank=LAST_RESORT),
    Sign(
        names.PROGRAMS,
        "checking compiler version",
        rf"version for {_PROGRAM}: ",
        rank=LAST_RESORT,
        in_warning=True,
    ),
    Sign(names.SYMBOLS, "undefined symbol", r"undefined symbol:? ([\w:]+)"),
    Sign(names.SYMBOLS, "undefined reference", r"undefined reference to [`'\"]([\w:]+)"),
]
