"""The ways that tools say that a named thing is absent. `names` says what each name means."""

from . import names
from .rule import LAST_RESORT, Rule

_FILE = r"([\w./\\+-]+)"
_PROGRAM = r"([^\s'\"`]+)"

RULES = [
    Rule(names.HEADERS, "no such file", rf"error: {_FILE}: no such file"),
    Rule(names.HEADERS, "file not found", rf"error: '{_FILE}' file not found"),
    Rule(names.HEADERS, "cannot open include file", rf"include file: ['\"]{_FILE}"),
    Rule(names.HEADERS, "open source file", rf"open source file \"{_FILE}"),
    # gcc and ld in another language
    Rule(names.LINKED_LIBRARIES, " -l", r"\bld(?:\.\w+)? ?: (?!warning|skipping)[^/]{0,40} -l([\w+-]+)"),
    Rule(names.HEADERS, "??", r":\d+: ?\?+:? ?([\w./+-]+\.(?:h|hpp|cuh))[?:]"),
    Rule(names.HEADERS, "fatal", r":\d+: [^:]*fatal[^:]*: ([\w./+-]+\.(?:h|hpp|cuh)) ?: "),
    Rule(names.LINKED_LIBRARIES, " -l", r"(?:cannot find|unable to find library|not found for|searching for) -l(?::lib)?([\w+-]+(?:\.\d+)?)"),
    Rule(names.LINKED_LIBRARIES, "cannot find ", r"cannot find \S*?\blib([\w+-]+)\.(?:so|a)\b"),
    Rule(names.LINKED_LIBRARIES, "library not found", r"library not found: ([\w+-]+)"),
    Rule(names.LINKED_LIBRARIES, "lnk1", r"cannot open (?:input )?file '(?:\S*[\\/])?([\w+-]+)\.lib"),
    Rule(names.LINKED_LIBRARIES, "needed by", r"lib(cu\w+|nv\w+|nccl)\.(?:so|a)[\d.]*', needed by"),
    Rule(names.LINKED_LIBRARIES, "cuda::", r"cuda::(\w+)", severity=LAST_RESORT),
    Rule(names.LOADED_LIBRARIES, "cannot open shared", r"\blib([\w+-]+)\.so[\d.]*: cannot open shared"),
    Rule(names.LOADED_LIBRARIES, "not found in the system path", r"\blib([\w+-]+)\.so"),
    Rule(names.LOADED_LIBRARIES, "=> not found", r"\blib([\w+-]+)\.so[\d.]* => not found"),
    Rule(names.LOADED_LIBRARIES, "failed to open lib", r"failed to open lib([\w+-]+)\.so"),
    Rule(names.PROGRAMS, "not found", r"sh: (?:(?:line )?\d+: )?(.+?): (?:command )?not found"),
    Rule(names.PROGRAMS, "not found", rf"{_PROGRAM}: (?:command )?not found"),
    Rule(names.PROGRAMS, "not found", rf"command not found: {_PROGRAM}"),
    Rule(names.PROGRAMS, "not found", rf"(?:command|executable|program) ['\"`]?{_PROGRAM}['\"`]? (?:was )?not found"),
    Rule(names.PROGRAMS, "no such file", r"no such file or directory: b?'([^']+)'"),
    Rule(names.PROGRAMS, "no such file", r"(?:command|execute|exec) '([^']+)'.*no such file"),
    Rule(names.PROGRAMS, "no such file", r"sh: (?:(?:line )?\d+: )?(.+?): no such file"),
    Rule(names.PROGRAMS, "no such file", rf"{_PROGRAM}: no such file"),
    Rule(names.PROGRAMS, "no such file", r"(?:execute|directory:) \"([^\"]+)\""),
    Rule(names.PROGRAMS, "permission denied", r"permission denied: '([^']+)'"),
    Rule(names.PROGRAMS, "permission denied", rf"{_PROGRAM}: permission denied"),
    Rule(names.PROGRAMS, "not a directory", r"not a directory: '([^']+)'"),
    Rule(names.PROGRAMS, "exec format error", r"exec format error: '([^']+)'"),
    Rule(names.PROGRAMS, "not recognized as", r"'\"?([^'\"]+)\"?' is not recognized as"),
    Rule(names.PROGRAMS, "nvcc not found at", r"nvcc not found at '([^']+)'"),
    Rule(names.PROGRAMS, "returned non-zero", r"\['wh(?:ich|ere)', '([^']+)'\]"),
    Rule(names.PROGRAMS, "returned non-zero", r"\['([^']+)', '(?:-v|--version)'\]' returned non-zero exit status 12[67]", severity=LAST_RESORT),
    Rule(names.PROGRAMS, "which: no ", rf"which: no {_PROGRAM} in", severity=LAST_RESORT),
    Rule(names.PROGRAMS, "checking compiler version", rf"version for {_PROGRAM}: ", severity=LAST_RESORT, in_warning=True),
    Rule(names.SYMBOLS, "undefined symbol", r"undefined symbol:? ([\w:]+)"),
    Rule(names.SYMBOLS, "undefined reference", r"undefined reference to [`'\"]([\w:]+)"),
]
