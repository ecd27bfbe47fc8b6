"""Signs of trouble with the host: its compilers, tools, memory and disk."""

from .sign import AN_ERROR, LAST_RESORT, ROOT, each

_STANDARD_HEADER = r"(?:/c\+\+/|/bits/|stdlib\.h|wchar\.h|intrin\.h|/msvc/|\\msvc\\)"

SIGNS = [
    *each(
        "disk-full",
        "no space left on device",
        "disk quota exceeded",
        "not enough space on the disk",
        "enospc",
        rank=ROOT,
    ),
    *each(
        "disk-full",
        "internal error: writing file",
        ("disk full", r"disk full\b"),
        "file size limit exceeded",
        ("could not open output file", "tmpxft"),
    ),
    *each(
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
    *each(
        "compiler-oom",
        ("bad_alloc", "std::bad_alloc"),
        "sigkill",
        ("code", r"exit code -9\b"),
        rank=LAST_RESORT,
    ),
    *each(
        "python-headers-missing",
        ("missing:", r"could not find python\w*.*missing:.*(include_dir|development)"),
        ("python.h", r"python\.h (was |is )?(not found|missing)|(find|need) python\.h"),
    ),
    *each(
        "system-dev-package-missing",
        ("find", r"could not find (opengl|egl|x11|zlib|openssl|mpi|boost|jpeg|png|blas|curl|numa)\b"),
        "was not found in the pkg-config",
        ("package", r"no package '\S+' found"),
        ("async_io", r"unable to (jit load|pre-compile).*async_io"),
    ),
    *each(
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
    *each(
        "ninja-unavailable",
        (".o", r"\.o'?:? ?(no such file)|cannot find \S+\.o\b"),
        (".so", r"\.so: cannot open shared"),
        given="skipped-build",
    ),
    *each(
        "ninja-unavailable",
        (".o", r"\.o'?: no such file|cannot find \S+\.o\b"),
        (".so", r"torch_extensions\S+\.so: cannot open shared"),
        given="bare-version",
    ),
    *each("ninja-unavailable", (".o", r"temp\.linux\S+\.o'?: no such file"), rank=LAST_RESORT),
    *each(
        "cxx-missing",
        ("cc1", r"(cannot execute|trying to exec) ['`]?cc1"),
        ("compiler could be found", r"no cmake_(cxx|c)_compiler could be found"),
        (
            "compiler",
            r"failed to find c compiler|no working c\+\+ compiler|no acceptable c compiler|could not find compiler set in environment variable c(c|xx)\b|the cmake_(cxx|c)_compiler:\s*$|cmake_(cxx|c)_compiler not set",
        ),
    ),
    *each("cxx-missing", "failed to preprocess host compiler properties", rank=LAST_RESORT),
    *each(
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
    *each(
        "glibc-cuda-math-conflict",
        ("mathcalls.h(", r"mathcalls\.h\(\d+\): error: exception"),
        (
            "exception specifi",
            r"exception specifi.*['\"](\w+ )?(cospi|sinpi|rsqrt)f?\b|(cospi|sinpi|rsqrt)f?\(.*exception specifi|mathcalls\.h.*exception specifi",
        ),
    ),
    *each(
        "host-compiler-too-new",
        *(
            "unsupported gnu version",
            "unsupported clang version",
            "unsupported microsoft visual studio version",
            "greater than the maximum required version",
            "unexpected compiler version, expected cuda",
        ),
        ("_float", rf"{AN_ERROR}(identifier \"_float\d+x?\" is undefined|_float\d+x?.*(invalid|not))"),
        ("parameter packs not expanded", r"std_function\.h"),
        ("pybind11/", r"pybind11/\S*cast\.h:\d+:\d+: error: expected template-name"),
        (
            "): error",
            rf"{_STANDARD_HEADER}\S*\(\d+\): error: (user-defined literal operator not found|identifier \"__(builtin|is|has|type|remove|add|reference|decay|array)_\w+\" is undefined|type name is not allowed|invalid combination of type specifiers|attribute \"__malloc__\")",
        ),
    ),
    *each(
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
            rf"{AN_ERROR}(gcc|g\+\+)( version)? (>= ?)?\d+(\.\d+)* (or|and) (later|newer|higher|above)|{AN_ERROR}(gcc|g\+\+).{{0,20}}(too old|must be at least)",
        ),
    ),
    *each(
        "host-compiler-too-old",
        "may be abi-incompatible",
        "flag is not supported with the configured host compiler",
        in_warning=True,
        given="compile-error",
        rank=ROOT,
    ),
    *each(
        "stale-lock",
        ("file_baton.py", "in wait|wait \\("),
        "baton.wait()",
        "waited on lock file",
        in_warning=True,
    ),
    *each(
        "stale-lock",
        ("lock", r"torch_extensions\S*/lock\b|lock.*could not be acquired"),
        in_warning=True,
        rank=LAST_RESORT,
    ),
    *each("stale-lock", "extensions root", given="interrupted", rank=LAST_RESORT),
]
