"""Signs of a missing, broken or unfit toolkit."""

from .names import NO_NVCC
from .sign import LAST_RESORT, ROOT, each

SIGNS = [
    *each(
        "cuda-home-malformed",
        ("not found", r"sh: .*not found"),
        ("no such file", ""),
        "permission denied",
        "is a directory",
        rank=ROOT,
        given="split-path",
    ),
    *each("cuda-home-malformed", "not found", "no such file", "cannot find", rank=ROOT, given="colon-list"),
    *each("cuda-home-malformed", ("is not recognized as", r"'c:\\program'"), rank=ROOT),
    *each(
        "cuda-home-wrong toolkit-parts-mismatch",
        "conflicting cuda installs",
        "but the cuda headers say",
        "findcuda says cuda version",
    ),
    *each(
        "cuda-home-wrong", "/bin/bin/nvcc", "/nvcc/bin/nvcc", "/lib64/bin/nvcc", given="failure", rank=ROOT
    ),
    *each(
        "cuda-home-wrong nvcc-missing",
        ("/bin/nvcc", r"not found|no such file"),
        "cuda_home environment variable is not set",
        given="nvcc-elsewhere",
        rank=ROOT,
    ),
    *each(
        "cuda-home-malformed source-error", "a single input file is required", "unterminated quoted string"
    ),
    *each(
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
    *each(
        "torch-not-cuda-build",
        "torch not compiled with cuda",
        "rocm_home environment variable is not set",
        "not linked with support for cuda",
        "without aten_cuda library",
        ("cpu-only", r"cpu-only (build|version|pytorch|torch)|torch.*cpu-only"),
        ("'nonetype'", r"torch\.version\.cuda|torch_cuda_version"),
    ),
    *each(
        "torch-not-cuda-build",
        ("torch.version.cuda", r"torch\.version\.cuda\W*(split|\)|is none)"),
        rank=LAST_RESORT,
    ),
    *each(
        NO_NVCC + " torch-not-cuda-build",
        *(
            "cuda_home environment variable is not set",
            "cuda_home does not exist",
            "cuda was not found on the system",
        ),
        ("cuda_home", r"cuda_home (is |was )?(not set|none|not defined|not found)|(error|assert).*cuda_home"),
    ),
    *each(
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
    *each(NO_NVCC, "nvcc was not found", in_warning=True, rank=LAST_RESORT),
    *each(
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
    *each(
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
    *each(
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
    *each(
        "cuda-lib-not-linkable",
        ("missing:", r"could not find cuda\w*.*missing:.*cuda_cudart(?!.*include)"),
        ("-notfound", r"cuda_\w+_library\W+(advanced|-?notfound)"),
        ("_library", r"cuda_(?!cuda_|driver)\w+_library \(advanced\)"),
    ),
    *each(
        "libcuda-not-linkable",
        "libcuda.so cannot found",
        ("_library", r"cuda_(cuda|driver)_lib(rary)?\W+(advanced|notfound)"),
    ),
    *each(
        "cuda-header-missing",
        "unable to find cuda_runtime.h",
        ("missing:", r"missing:.*(cuda_include_dirs|cudatoolkit_include_dir)"),
        "failed to find cuda headers",
    ),
    *each(
        "cudnn-nccl-header-missing",
        ("find", r"(could not|cannot|unable to|failed to) find (the )?(cudnn|nccl)(_include\w*)?\b"),
        ("not found", r"\b(cudnn|nccl)(\.h)? not found"),
    ),
    *each(
        "unsupported-gpu-arch",
        *(
            "unsupported gpu architecture",
            "unknown cuda arch",
            "required for compute capability",
            "is not defined for option 'gpu-",
            "unsupported cuda architecture",
        ),
        (
            "target",
            r"requires \.target sm_\d+|not supported on \.target|sm version specified by \.target is higher",
        ),
        ("sm_", r"#error.*(only supported|requires?|only available).*sm_\d\d"),
    ),
    *each(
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
    *each(
        "arch-list-empty",
        "unknown cuda arch ()",
        ("unsupported gpu architecture", r"'(compute|sm)_'"),
        rank=ROOT,
    ),
    *each(
        "arch-list-empty",
        "in _get_cuda_arch_flags",
        "no cuda gpus are available",
        "found no nvidia driver",
        rank=LAST_RESORT,
    ),
]
