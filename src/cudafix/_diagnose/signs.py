"""The signs of each cause in a log. All are in lower case, and none is tied to the start of a line."""

from __future__ import annotations

from .._record import Record
from . import names
from .names import NO_NVCC

# A lower rank goes first. Within a rank, the earlier line does.
ROOT, CAUSE, FIRST_ERROR, LAST_RESORT, UNKNOWN = range(5)


class Sign(Record):
    """A line that holds `hint` (plain text, found fast) and matches `pattern`.

    `causes` has every id that the line can mean, likeliest first, or is a table for the pattern's group.
    """

    causes: str | tuple[tuple[str, str], ...]
    hint: str
    pattern: str = ""
    rank: int = CAUSE
    given: str = ""  # The name of a CONTEXTS entry that must show somewhere in the log.
    in_warning: bool = False  # Whether it counts in a warning too.


CONTEXTS = {
    "cpu-torch": [("+cpu", r"\d\+cpu"), ("+rocm", r"\d\+rocm"), ("_cpu", r"torch_extensions[/\\]py\d+_cpu")]
    + [("torch.version.cuda", r"torch\.version\.cuda\W+(is )?none"), ("cpuonly", "")],
    "installer": [
        ("pip-build-env", ""),
        ("builds-v", ""),
        ("build wheel", ""),
        ("build dependencies", ""),
        ("build isolation", ""),
        ("build-isolation", ""),
        ("build backend", ""),
    ]
    + [("build_meta", ""), ("setup.py", ""), ("preparing metadata", ""), ("pep517", "")],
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


def _each(causes: str, *wordings: str | tuple[str, str], **options: object) -> list[Sign]:
    pairs = [(wording, "") if isinstance(wording, str) else wording for wording in wordings]
    return [Sign(causes, hint, pattern).replace(**options) for hint, pattern in pairs]


_FILE = r"([\w./\\+-]+)"
_PROGRAM = r"([^\s'\"`]+)"
_AN_ERROR = r"(?:error|fatal)\b.*"
_STANDARD_HEADER = r"(?:/c\+\+/|/bits/|stdlib\.h|wchar\.h|intrin\.h|/msvc/|\\msvc\\)"

_MISSING_THINGS = [
    Sign(names.HEADERS, "no such file", rf"error: {_FILE}: no such file"),
    Sign(names.HEADERS, "file not found", rf"error: '{_FILE}' file not found"),
    Sign(names.HEADERS, "cannot open include file", rf"include file: ['\"]{_FILE}"),
    Sign(names.HEADERS, "open source file", rf"open source file \"{_FILE}"),
    # gcc in another language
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

SIGNS = [
    *_each(
        "disk-full",
        "no space left on device",
        "disk quota exceeded",
        "not enough space on the disk",
        "enospc",
        rank=ROOT,
    ),
    *_each(
        "disk-full", "internal error: writing file", ("disk full", r"disk full\b"), "file size limit exceeded"
    ),
    *_each(
        "compiler-oom",
        (
            "killed",
            r"(^|[\s\]:)|>])killed(\s*$| signal| \(program|\s{2,}\S|: 9)|\d+ killed |\] killed|oom.?killed|killed process",
        ),
        (
            "out of memory",
            r"(cc1\w*|cicc|ptxas|nvcc|llvm error|catastrophic error|cudafe\+\+|\bld)\b.*out of memory|out of memory allocating|slurm",
        ),
        "virtual memory exhausted",
        "out of heap space",
        ("memory allocation failure", r"ptxas|nvcc|cicc|nvlink"),
        ("signal 9", r"(due to|with|by) signal 9\b"),
        ("137", r"(code|status|error)[ =:]+137\b"),
        ("oom", r"oom[-_]kill"),
        ("cannot allocate memory", r"cannot allocate memory(?! in static tls)"),
        ("memory exhausted", ""),
        rank=ROOT,
    ),
    *_each(
        "compiler-oom",
        ("bad_alloc", "std::bad_alloc"),
        "sigkill",
        ("code", r"exit code -9\b"),
        rank=LAST_RESORT,
    ),
    *_each(
        "cuda-home-malformed",
        ("not found", r"sh: .*not found"),
        ("no such file", ""),
        "permission denied",
        "is a directory",
        rank=ROOT,
        given="split-path",
    ),
    *_each("cuda-home-malformed", "not found", "no such file", "cannot find", rank=ROOT, given="colon-list"),
    *_each("cuda-home-malformed", ("is not recognized as", r"'c:\\program'"), "bad $-escape", rank=ROOT),
    *_each(
        "cuda-home-wrong toolkit-parts-mismatch",
        "conflicting cuda installs",
        "but the cuda headers say",
        "findcuda says cuda version",
    ),
    *_each(
        "cuda-home-wrong", "/bin/bin/nvcc", "/nvcc/bin/nvcc", "/lib64/bin/nvcc", given="failure", rank=ROOT
    ),
    *_each(
        "cuda-home-wrong nvcc-missing",
        ("/bin/nvcc", r"not found|no such file"),
        "cuda_home environment variable is not set",
        given="nvcc-elsewhere",
        rank=ROOT,
    ),
    *_each(
        "cuda-home-malformed source-error", "a single input file is required", "unterminated quoted string"
    ),
    *_MISSING_THINGS,
    *_each(
        "torch-not-cuda-build",
        *(
            "cuda_home environment variable is not set",
            "cuda_home does not exist",
            "cuda was not found",
            "nvcc was not found",
            "'nonetype'",
        ),
        rank=ROOT,
        given="cpu-torch",
    ),
    *_each(
        "torch-not-cuda-build",
        "torch not compiled with cuda",
        "rocm_home environment variable is not set",
        "not linked with support for cuda",
        "without aten_cuda library",
        ("cpu-only", r"cpu-only (build|version|pytorch|torch)|torch.*cpu-only"),
        ("'nonetype'", r"torch\.version\.cuda|torch_cuda_version"),
    ),
    *_each(
        "torch-not-cuda-build",
        ("torch.version.cuda", r"torch\.version\.cuda\W*(split|\)|is none)"),
        rank=LAST_RESORT,
    ),
    *_each(
        NO_NVCC + " torch-not-cuda-build",
        *(
            "cuda_home environment variable is not set",
            "cuda_home does not exist",
            "cuda was not found on the system",
        ),
        ("cuda_home", r"cuda_home (is |was )?(not set|none|not defined|not found)|(error|assert).*cuda_home"),
    ),
    *_each(
        NO_NVCC,
        (
            "nvcc",
            r"(failed to|could not|couldn't|cannot|can't|unable to) (find|locate|run|execute) (the |a )?['`\"]?nvcc|nvcc (binary |compiler |executable )?(could|was|is) not (be )?(found|located|available)|no nvcc (found|in)|nvcc not found",
        ),
        "no cmake_cuda_compiler could be found",
        ("cmake_cuda_compiler", r"cmake_cuda_compiler(-notfound| not set|:\s*$)"),
        "cuda_toolkit_root_dir not found",
        "specify cuda_toolkit_root_dir",
        "cuda_nvcc_executable",
        "no cuda toolset found",
        "environment variable cudacxx",
        (
            "cuda",
            r"cuda (toolkit|installation) (was )?not found|no cuda toolkit found|could not find cuda(toolkit)?\b(?!.*cudart)|cannot find the cuda libraries",
        ),
    ),
    *_each(NO_NVCC, "nvcc was not found", in_warning=True, rank=LAST_RESORT),
    *_each(
        "toolkit-incomplete",
        (
            "libdevice",
            r"libdevice\S* (library |file )?(was )?not (found|specified)|(find|open|load).*libdevice|libdevice\S*: no such|nvvmir",
        ),
        ("nvcc.profile", r"error|fatal|not found|no such|missing"),
        "couldn't find cuda library root",
        "failed to extract nvcc implicit link line",
        ("link.stub", r"error|fatal|no such"),
    ),
    *_each(
        "toolkit-parts-mismatch",
        ("unsupported .version", r"unsupported \.version"),
        "compiler and cuda toolkit headers are incompatible",
        ("version of cub", r"version of cub in your include path is not compatible"),
        ("cuda", r"cuda versions below \d+ are not supported"),
        (
            "__cudalaunch",
            r"macro ['\"]?__cudalaunch['\"]? (passed|requires)|__cudalaunch\w*['\"]? was not declared",
        ),
        ("newer than toolkit", ""),
        ("nvlink", r"nvlink (fatal|error).*(abi version|incompatible)"),
        ("fatal", r"(ptxas|fatbinary|cudafe\+\+|nvlink)\s+fatal\s*: unknown option"),
        ("command-line error", r"command-line error.*invalid option: --"),
        (
            "/cuda/std/",
            r"/cuda/std/\S+: error: (calling a __device__ function|identifier \"__|the global scope has no)",
        ),
        (
            "/crt/",
            r"/crt/\S+: error: (identifier \"(__|cuda)\w+\" is undefined|'?(__|cuda)\w+'? (was not declared|does not name))",
        ),
        ("hpp(", r"cuda_(fp|bf)\d+\.hpp\(\d+\): error"),
    ),
    *_each(
        "torch-cuda-version-mismatch cuda-home-wrong",
        "mismatches the version",
        (
            "does not match the version",
            r"does not match the version (torch was compiled|used to compile)(?!.*(accepting|allowing) this)",
        ),
        ("different cuda", r"compiled with different cuda (major )?versions"),
        (
            "nvcc fatal",
            r"unknown option '-+(generate-dependencies-with-compile|dependency-output|md'|threads|t'|extended-lambda)|value 'c\+\+(17|20)' is not defined",
        ),
        (
            "cuda",
            r"(requires|only supported on|needs) cuda (version )?(>= ?)?1\d(\.\d+)?( (and|or) (above|higher|later|newer)|\+)",
        ),
        "cudamismatchexception",
    ),
    *_each(
        "cuda-lib-not-linkable",
        ("missing:", r"could not find cuda\w*.*missing:.*cuda_cudart(?!.*include)"),
        ("-notfound", r"cuda_\w+_library\W+(advanced|-?notfound)"),
        ("_library", r"cuda_(?!cuda_|driver)\w+_library \(advanced\)"),
    ),
    *_each(
        "libcuda-not-linkable",
        "libcuda.so cannot found",
        ("_library", r"cuda_(cuda|driver)_lib(rary)?\W+(advanced|notfound)"),
    ),
    *_each(
        "cuda-header-missing",
        "unable to find cuda_runtime.h",
        ("missing:", r"missing:.*(cuda_include_dirs|cudatoolkit_include_dir)"),
        "failed to find cuda headers",
    ),
    *_each(
        "cudnn-nccl-header-missing",
        ("find", r"(could not|cannot|unable to|failed to) find (the )?(cudnn|nccl)(_include\w*)?\b"),
        ("not found", r"\b(cudnn|nccl)(\.h)? not found"),
    ),
    *_each(
        "python-headers-missing",
        ("missing:", r"could not find python\w*.*missing:.*(include_dir|development)"),
        ("python.h", r"python\.h (was |is )?(not found|missing)|(find|need) python\.h"),
    ),
    *_each(
        "system-dev-package-missing",
        ("find", r"could not find (opengl|egl|x11|zlib|openssl|mpi|boost|jpeg|png|blas|curl|numa)\b"),
        "was not found in the pkg-config",
        ("package", r"no package '\S+' found"),
        ("async_io", r"unable to (jit load|pre-compile).*async_io"),
    ),
    *_each("system-dev-package-missing", "requires the dev libaio", in_warning=True, rank=LAST_RESORT),
    *_each(
        "ninja-unavailable",
        "ninja is required to load",
        (
            "ninja",
            r"build program corresponding to \"ninja\"|no module named 'ninja'|due to ninja not being installed|could not (detect|find) ninja|ninja (is )?not (found|installed)|version of ninja .* less than|ninja version .* incompatible",
        ),
        (
            "ninja",
            r"'ninja', '--version'\]' (returned|died)|'\S*ninja' '--version'|/bin/ninja: .*(bad interpreter|cannot execute|not found)|ninja: fatal: (?!.*(posix_spawn|fork))",
        ),
    ),
    *_each(
        "ninja-unavailable",
        (".o", r"\.o'?:? ?(no such file)|cannot find \S+\.o\b"),
        (".so", r"\.so: cannot open shared"),
        given="skipped-build",
    ),
    *_each(
        "ninja-unavailable",
        (".o", r"\.o'?: no such file|cannot find \S+\.o\b"),
        (".so", r"torch_extensions\S+\.so: cannot open shared"),
        given="bare-version",
    ),
    *_each("ninja-unavailable", (".o", r"temp\.linux\S+\.o'?: no such file"), rank=LAST_RESORT),
    *_each(
        "cxx-missing",
        ("cc1", r"(cannot execute|trying to exec) ['`]?cc1"),
        ("compiler could be found", r"no cmake_(cxx|c)_compiler could be found"),
        (
            "compiler",
            r"failed to find c compiler|no working c\+\+ compiler|no acceptable c compiler|could not find compiler set in environment variable c(c|xx)\b|the cmake_(cxx|c)_compiler:\s*$|cmake_(cxx|c)_compiler not set",
        ),
    ),
    *_each("cxx-missing", "failed to preprocess host compiler properties", rank=LAST_RESORT),
    *_each(
        "msvc-not-found",
        "cannot find compiler 'cl.exe'",
        (
            "microsoft visual",
            r"visual c\+\+ [\d.]+ (or greater )?is required|could not (locate|find) a supported microsoft visual",
        ),
        ("vcvars", r"unable to find vcvars|vcvars\w*\.bat.*(not|fail)"),
        "createprocess failed: the system cannot find",
        "could not find any instance of visual studio",
        ("msvc", r"(could not|cannot|unable to|failed to) (find|locate) msvc|msvc (compiler )?not found"),
        (
            "cl",
            r"compiler: cl is not found|cl\.exe'? (was |is )?not found|command 'cl(\.exe)?' failed(: none|\s*$)|'nmake' '-\?'",
        ),
        rank=ROOT,
    ),
    *_each(
        "glibc-cuda-math-conflict",
        ("mathcalls.h(", r"mathcalls\.h\(\d+\): error"),
        (
            "exception specifi",
            r"exception specifi.*['\"](\w+ )?(cospi|sinpi|rsqrt)f?\b|(cospi|sinpi|rsqrt)f?\(.*exception specifi|mathcalls\.h.*exception specifi",
        ),
    ),
    *_each(
        "host-compiler-too-new",
        *(
            "unsupported gnu version",
            "unsupported clang version",
            "unsupported microsoft visual studio version",
            "greater than the maximum required version",
            "unexpected compiler version, expected cuda",
        ),
        ("_float", rf"{_AN_ERROR}(identifier \"_float\d+x?\" is undefined|_float\d+x?.*(invalid|not))"),
        ("parameter packs not expanded", r"std_function\.h"),
        ("pybind11/", r"pybind11/\S*cast\.h:\d+:\d+: error: expected template-name"),
        (
            "): error",
            rf"{_STANDARD_HEADER}\S*\(\d+\): error: (user-defined literal operator not found|identifier \"__(builtin|is|has|type|remove|add|reference|decay|array)_\w+\" is undefined|type name is not allowed|invalid combination of type specifiers|attribute \"__malloc__\")",
        ),
    ),
    *_each(
        "host-compiler-too-old",
        *(
            "too old version of",
            "less than the minimum required version",
            'dialect "cxx17"',
            'dialect "cxx20"',
        ),
        (
            "-std=",
            r"unrecognized command.line option '-std=(c|gnu)\+\+\d|invalid value 'c\+\+\d\w' in '-std=",
        ),
        (
            "gcc",
            rf"{_AN_ERROR}(gcc|g\+\+)( version)? (>= ?)?\d+(\.\d+)* (or|and) (later|newer|higher|above)|{_AN_ERROR}(gcc|g\+\+).{{0,20}}(too old|must be at least)",
        ),
    ),
    *_each(
        "host-compiler-too-old",
        "may be abi-incompatible",
        "flag is not supported with the configured host compiler",
        in_warning=True,
        given="compile-error",
        rank=ROOT,
    ),
    *_each(
        "cxx-standard-too-old",
        (
            "c++",
            rf"{_AN_ERROR}(c\+\+ ?\d\d or (later|newer|higher)|you need c\+\+ ?\d\d|requires (at least )?c\+\+ ?\d\d|c\+\+ ?\d\d (is )?required|requires compiler and library support)",
        ),
        ("only available", r"only available with '?-std="),
        ("/std:c++", r"requires (at least |compiler flag )'?/std:c\+\+"),
    ),
    *_each(
        "cxx-standard-too-old",
        (
            "std",
            r"error: .*(namespace \"std\" has no member \"|no (template|member|type) named '|'(?=\w+' (in namespace|is not a member of) 'std'))(optional|nullopt|variant|string_view|\w+_v|filesystem|invoke_result_t|byte|clamp)\b",
        ),
        given="before-c++17",
    ),
    *_each(
        "cxx-standard-too-old host-compiler-too-old",
        (
            "/torch/include/",
            r"/torch/include/\S+: error: .*(\"std\" has no member|in namespace 'std'|not a member of 'std')",
        ),
    ),
    *_each("cxx-standard-too-old", "is only available from c++", in_warning=True, given="compile-error"),
    *_each(
        "cxx-standard-too-old",
        (
            "/torch/include/",
            r"/torch/include/\S+: error: .*('(concept|requires)' does not name|identifier \"(concept|requires)\")",
        ),
        given="before-c++20",
    ),
    *_each(
        "unsupported-gpu-arch",
        *(
            "unsupported gpu architecture",
            "unknown cuda arch",
            "is not defined for option 'gpu-",
            "unsupported cuda architecture",
        ),
        (
            "target",
            r"requires \.target sm_\d+|not supported on \.target|sm version specified by \.target is higher",
        ),
        ("sm_", r"#error.*(only supported|requires?|only available).*sm_\d\d"),
    ),
    *_each(
        "arch-list-empty",
        "arch_list[-1]",
        (
            "cuda_architectures",
            r"cuda_architectures is (empty|set to \"native\", but no)|cuda_architectures must be non-empty",
        ),
        "no supported cuda architectures found",
        "unknown compute capability",
        ("gpu", r"specify the target (gpu|cuda) arch|no gpus? (were )?(found|detected).*arch"),
        ("cuda_arch_list", r"error.*(set|specify) \w*cuda_arch_list|cuda_arch_list.*must be set"),
    ),
    *_each(
        "arch-list-empty",
        "unknown cuda arch ()",
        ("unsupported gpu architecture", r"'(compute|sm)_'"),
        rank=ROOT,
    ),
    *_each(
        "arch-list-empty",
        "in _get_cuda_arch_flags",
        "no cuda gpus are available",
        "found no nvidia driver",
        rank=LAST_RESORT,
    ),
    *_each(
        "no-kernel-image",
        "no kernel image",
        "nokernelimagefordevice",
        "no_binary_for_gpu",
        "invalid device function",
        "invaliddevicefunction",
    ),
    *_each(
        "no-kernel-image unsupported-gpu-arch",
        "is not compatible with the current pytorch",
        in_warning=True,
        rank=LAST_RESORT,
    ),
    *_each(
        "driver-too-old",
        *(
            "driver version is insufficient",
            "errorinsufficientdriver",
            "error_insufficient_driver",
            "unsupported toolchain",
            "unsupported_ptx_version",
            "unsupportedptxversion",
        ),
        *(
            "driver on your system is too old",
            "not supported in the installed cuda driver",
            "requires a newer driver",
            "please update your driver",
            "forward compatibility was attempted",
        ),
        in_warning=True,
    ),
    *_each(
        "stub-libcuda-loaded",
        "stub library",
        "stub_library",
        "errorstublibrary",
        "stub version of nvml",
        ("cuinit", r"cuinit\W.{0,30}\b34\b|\b34\b.{0,20}cuinit"),
        ("error 34", r"cuda.*error 34\b"),
        in_warning=True,
        rank=ROOT,
    ),
    *_each(
        "stub-libcuda-loaded",
        "cuinit",
        "driver version is insufficient",
        "no cuda gpus",
        "found no nvidia driver",
        given="stubs",
        rank=ROOT,
    ),
    *_each(
        "stale-lock",
        ("file_baton.py", "in wait|wait \\("),
        "baton.wait()",
        "waited on lock file",
        in_warning=True,
    ),
    *_each(
        "stale-lock",
        ("lock", r"torch_extensions\S*/lock\b|lock.*could not be acquired"),
        in_warning=True,
        rank=LAST_RESORT,
    ),
    *_each("stale-lock", "extensions root", given="interrupted", rank=LAST_RESORT),
    *_each(
        "build-isolation",
        ("no module named", r"no module named '?torch'?\s*$"),
        (
            "torch",
            r"unable to (import|pre-compile ops without) torch|(py)?torch (is |was )?(not installed|not found|required)|install (py)?torch (first|before)",
        ),
        given="installer",
    ),
    *_each(
        "build-isolation torch-cuda-version-mismatch",
        ("pip-build-env", r"pip-build-env\S+/torch/utils/cpp_extension\.py.*_check_cuda_version"),
    ),
    *_each(
        "torch-abi-mismatch",
        ("operator torchvision::", "does not exist"),
        "compiled against a different version",
        "pytorch version mismatch",
        ("torch", r"(was|were) (compiled|built) (with|for|against) (a different )?(py)?torch"),
        "couldn't load custom c++ ops",
        "the specified procedure could not be found",
        ("already registered", r"generic_type"),
        ("referenced unknown base type", ""),
    ),
    *_each(
        "libstdcxx-too-old",
        ("glibcxx_", r"glibcxx_\d[\d.]*'? not (found|defined)|@+glibcxx_\d|version glibcxx_\d"),
        ("cxxabi_", r"cxxabi_\d[\d.]*'? not (found|defined)|@+cxxabi_\d|version cxxabi_\d"),
        rank=ROOT,
    ),
    *_each(
        "cuda-lib-shadowed",
        (
            "symbol",
            r"lib(cu(blas|dnn|sparse|solver|fft|pti)|nccl|nvjitlink|nvrtc|torch_c|c10_cuda)\w*\.so[\d.]*: (undefined )?symbol:? (?!_zn?k?(2at|3c10|5torch))",
        ),
        ("not found (required by", r"version [`']lib(cu|nv)\w+\.so"),
        *(
            "cudnn version incompatibility",
            "sublibrary_version_mismatch",
            "incompatible cudnn in the ld_library_path",
        ),
        ("loaded runtime cudnn", ""),
        rank=ROOT,
    ),
    *_each(
        "cuda-lib-not-loadable",
        (
            "load",
            r"(could not|unable to|failed to) load (dynamic |shared )?(library |any of )?\W?lib(cu|nv|nccl)",
        ),
        ("is not found or cannot be loaded", "lib(cu|nv)"),
    ),
    *_each(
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
    *_each(
        "unknown",
        ("error", r"\b\w*error\b ?(:|at )(?! subprocess-exited| command '\['ninja)"),
        ("fatal", r"\bfatal\s*:"),
        "segmentation fault",
        rank=UNKNOWN,
    ),
    *_each("unknown", "failed", rank=UNKNOWN + 1),
]
