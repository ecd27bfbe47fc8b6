"""A package that can't be installed, or that is installed and won't load."""

from ..absences import HEADER, MODULE, PROGRAM, SHARED_LIBRARY, SYMBOL
from ..record import ENDING, FIRST_ERROR, NO_ISOLATION, ROOT, SET_UP, SYMPTOM, Cause, Fix, Rule, linux

_INSTALLER = r"pip-build-env|builds-v\d|build (wheel|editable|dependencies|backend)|build.isolation|build_meta|setup\w*\.py|preparing (editable )?metadata|pep517|get_requires_for_build|subprocess-exited|end of output"
ISOLATED_TORCH = r"(pip-build-env|builds-v\d)\S+[/\\]torch[/\\]"
_RAISED = r"(error|exception): .*"
_CANNOT = r"(cannot|can't|could not|couldn't|failed to|unable to)"
# How projects name their compiled part.
_COMPILED_PART = r"(?!torch\.|triton\.[a-z])(\w+\.)*(_(?!ssl|bz2|lzma|sqlite|ctypes|tkinter|distutils|_\w+__$)\w+|\w+_(cuda|gpu|c|cpp|cc|pytorch|plugin|kernels?|ext|extensions?|ops|backends?)|\w*cuda[_.]\w+|(?<=\.)cuda|csrc|lib\w+|fused\w*|multiscaledeformableattention|msda)"
_EXTENSIONS = r"tinycudann|nvdiffrast|spconv|minkowskiengine|torchsparse|upfirdn2d|sageattention|pytorch3d|torch_(scatter|sparse|cluster)|flash_attn\w*|causal_conv1d|mamba_ssm|apex|dcnv?\d?|chamfer\w*|emd|pointnet2\w*|dropout_layer_norm|rotary_emb|curope|awq_\w+|transformer_engine_\w+"

CAUSES = (
    Cause(
        "build-isolation",
        "The installer's isolated build environment lacks your torch, or another package that the build needs",
        about="pip and uv build in a fresh environment. Under `cudafix run`, it [gets your torch](packages.md#your-own-torch).",
        fixes=(Fix("install torch first, then: cudafix run -- {install} {package}", "linux", SET_UP), Fix("install torch first, then: {install} --no-build-isolation {package}", action=NO_ISOLATION)),
        rules=(
            Rule("pip, uv", r"torch", "Getting requirements to build wheel ... error\nModuleNotFoundError: No module named 'torch'", MODULE, near=_INSTALLER),
            Rule("DeepSpeed and others", r"unable to (import|pre-compile ops without) torch|(py)?torch (is |was )?(not installed|not found|required)|install (py)?torch (first|before)|you have (py)?torch installed", "Preparing metadata (setup.py) ... error\nAssertionError: Unable to pre-compile ops without torch installed.", near=_INSTALLER),
            Rule("torch", r"mismatches the version", '  File "/tmp/pip-build-env-x/overlay/torch/utils/cpp_extension.py", line 9, in _check_cuda_version\nRuntimeError: The detected CUDA version (12.4) mismatches the version that was used to compile PyTorch (13.0).', near=ISOLATED_TORCH, rank=ROOT, also=("torch-cuda-version-mismatch",)),
            Rule("pip, uv", r"packaging|psutil|numpy|wheel|pip", "Getting requirements to build wheel ... error\nModuleNotFoundError: No module named 'packaging'", MODULE, near=r"pip-build-env|builds-v\d|getting requirements to build", also=("build-tool-missing",), advice="the project doesn't declare the module named above: install that, then: {install} --no-build-isolation {package}"),
        ),
    ),
    Cause(
        "build-tool-missing",
        "A Python package that the build needs is not installed",
        about="With `--no-build-isolation`, the installer doesn't fetch what `setup.py` itself needs.",
        fixes=(Fix("{install} setuptools wheel, and any module named above"),),
        rules=(
            Rule("setuptools, pip", r"invalid command 'bdist_wheel'|cannot import 'setuptools\.build_meta'", "error: invalid command 'bdist_wheel'"),
            Rule("setup.py", r"packaging|psutil|numpy|wheel|setuptools|cython|pybind11|cmake", "Preparing metadata (setup.py) ... error\nModuleNotFoundError: No module named 'packaging'", MODULE, near=_INSTALLER, also=("build-isolation",)),
            Rule("setup.py", r"(.*/)?(cmake|git|make|cargo|swig|patchelf|which)(\.exe)?", "FileNotFoundError: [Errno 2] No such file or directory: 'cmake'", PROGRAM, advice="install the program named above; for CMake: {install} cmake"),
            Rule("setup.py", r"build program corresponding to \"unix|cmake (must be installed|is required|executable not found)|(cannot|could not) find cmake|can't find rust compiler|(setuptools|wheel)\b.{0,30}(not found|not installed)|package configuration file provided by \"pybind11", "RuntimeError: CMake must be installed to build the following extensions: ext"),
            Rule("make", r"[a-z][\w+-]*", "make: go: No such file or directory\nmake: *** [Makefile:9: all] Error 127", PROGRAM, near=r"error 127|exit (code|status):? 127", rank=SYMPTOM, advice="install the program named above"),
            Rule("gcc", r"numpy/\w+\.h", "k.c:1:10: fatal error: numpy/arrayobject.h: No such file or directory", HEADER, also=("source-error",), advice="{install} numpy, and give the compiler its headers: the folder is numpy.get_include()"),
            Rule("CMake", r"package configuration file provided by \"torch\"", 'Could not find a package configuration file provided by "Torch" with any of', near=r"\A(?![\s\S]*no module named)", also=("build-isolation",), advice="install torch, and add the folder in torch.utils.cmake_prefix_path to CMAKE_PREFIX_PATH"),
            Rule("setup.py", r"(?!torch$|ninja$)\w+", "  File \"<string>\", line 9, in <module>\nModuleNotFoundError: No module named 'skbuild'", MODULE, near=r"(setup\.py|<string>)\", line \d+.*\n(.*\n)?modulenotfounderror", rank=SYMPTOM, also=("build-isolation",)),
        ),
    ),
    Cause(
        "no-matching-prebuilt",
        "There is no prebuilt binary for this Python, torch, CUDA or CPU",
        about="Renaming a wheel doesn't make it fit.",
        fixes=(Fix("take the wheel whose name has your Python (as cp312), platform, torch and CUDA"), Fix("build it from source: {rebuild}")),
        rules=(
            Rule("pip, uv", r"is not a supported wheel on this platform|no wheels with a matching|wheel for the current platform|dependency is incompatible with the current platform", "ERROR: ext-2.2.0-cp310-cp310-win_amd64.whl is not a supported wheel on this platform."),
            Rule("pip", r"(no matching distribution found for|satisfies the requirement) \S*(\+cu\d|-cu\d|cuda|triton|torch|xformers|flash|nvidia|jaxlib)", "ERROR: No matching distribution found for spconv-cu128"),
            Rule("the loader", r"glibc_2[\d.]+' not found", "ImportError: /lib64/libc.so.6: version `GLIBC_2.32' not found (required by /site/ext.so)", advice="the binary needs a newer glibc than this system has, so build it here: {rebuild}"),
            Rule("pip", r"no matching distribution found for|satisfies the requirement .*\(from versions: none", "ERROR: No matching distribution found for autoawq", near=r"\A(?![\s\S]*(retrying|connection|sslerror))", rank=SYMPTOM),
            Rule("NVIDIA's stub packages, pip", r"(didn't|did not|could not|couldn't) find (a )?(\S+ )?wheel for|requires a different python|no (prebuilt|pre-built|precompiled) (wheel|binary).*error|error.*no (prebuilt|pre-built|precompiled) ", "RuntimeError: Didn't find wheel for tensorrt-llm 0.15.0"),
            Rule("the system", r"^illegal instruction|python error: illegal instruction|0xc000001d|not a valid win32 application|invalid elf header|wrong elf class|cannot enable executable stack|module was compiled for python", "Illegal instruction (core dumped)"),
            Rule("pip, conda", r"error:? 404.*\.whl|404 (client error|not found).*\.whl|packagesnotfounderror", "ERROR: HTTP error 404 while getting https://example.org/ext-1+cu121-cp312-cp312-linux_x86_64.whl", rank=SYMPTOM),
            Rule("vLLM and others", r"error: .*(only supports? linux|(windows|macos) is not supported|not supported on (windows|macos))", "AssertionError: vLLM only supports Linux platform (including WSL)."),
            Rule("torch, Python", r"cannot find a working triton|no module named 'triton'", "RuntimeError: Cannot find a working triton installation.", rank=SYMPTOM, also=("package-version-skew",), advice="install the Triton release that this torch requires; for Windows the package is triton-windows"),
            Rule("DGL and others", r"(cannot|could not) find .*\w_(py)?torch_?\d[\d.]+\.(so|dylib|dll)", "FileNotFoundError: Cannot find DGL C++ graphbolt library at /site/dgl/libgraphbolt_pytorch_2.5.1.so", also=("torch-abi-mismatch",), advice="it has no library for this torch: install the release that was built for it"),
        ),
    ),
    Cause(
        "extension-not-built",
        "The package was built without its CUDA kernels",
        about="Many projects leave them out when they see no GPU or no toolkit, or carry on after a failed build.",
        fixes=(Fix("build it again, and read that log: {rebuild_for_gpu}"),),
        rules=(
            Rule("torchvision and others", r"(?<!torch )not (compiled|built) with (cuda|gpu)|(compiled|built) without (cuda|gpu)|implementation for device cuda:\d not found|cuda (binary|extension)s? (is |are )?not (found|built|installed|available)", "RuntimeError: Not compiled with CUDA support"),
            Rule("Python", _COMPILED_PART, "ModuleNotFoundError: No module named 'mmcv._ext'", MODULE, rank=SYMPTOM),
            Rule("Python", r"(?!torch\.|triton\.)\w+\.[\w.]+", "  File \"/src/ext/io.py\", line 3, in <module>\nModuleNotFoundError: No module named 'ext.native'", MODULE, near=r"[/\\](\w+)[/\\]\S+ line \d+.*\n(.*\n)?modulenotfounderror: no module named '\1\.", rank=SYMPTOM, also=("package-version-skew",), advice="the package lacks a module of its own, most likely the compiled one: build it again, and read that log"),
            Rule("many projects", rf"{_RAISED}({_CANNOT} (import|load|find) (?!name ).{{0,50}}(kernels?|extensions?|(cuda|custom|c\+\+|fused) op(erator)?s?)\b|did you forget to (install|compile|build)|needs? to be (set up|compiled|built))|(kernel|extension) is not available|backend 'cuda' is not installed", "Exception: Cannot import JIT optimized kernels.", rank=SYMPTOM, also=("torch-abi-mismatch",)),
            Rule("Python", rf"(cannot import name|nameerror: name) '{_COMPILED_PART}'|'_opnamespace' '_\w*c' object has no attribute|failed to load custom c\+\+ ops", "NameError: name '_C' is not defined", rank=SYMPTOM),
            Rule("torch", r"(torch_extensions\S+|(?<![\w.+-])(?!lib)[\w.-]+)\.so: cannot open shared", "ImportError: /home/u/.cache/torch_extensions/py310_cu118/ext/ext.so: cannot open shared object file", rank=SYMPTOM, advice="an earlier build failed: delete the folder of that file, run again in one process, and read the first error"),
            Rule("Python", r"cannot import name '\w+' from (partially initialized module )?'[\w.]+' .*\((?![^()]*-packages)[^()]*__init__\.py\)", "ImportError: cannot import name 'core' from partially initialized module 'ext' (most likely due to a circular import) (/src/ext/__init__.py)", rank=SYMPTOM, advice="Python found the source folder, which has no compiled part: run from another folder, or build it there with `{install} -e .`"),
            Rule("ctypes", r"/lib\w+\.so: cannot open shared|(could not|couldn't|cannot|unable to) find .{0,30}(binary at|shared (object|library) file|compiled extension)|shared library with base name .* not found", "OSError: /src/ext/libext_cpu.so: cannot open shared object file: No such file or directory", rank=SYMPTOM),
            Rule("Python", r"\w*(ops|backend|rasteriz\w+|_knn|kernels?)|" + _EXTENSIONS, "ModuleNotFoundError: No module named 'diff_gaussian_rasterization'", MODULE, rank=SYMPTOM, advice="it is not installed here, often since its build failed: install it, and read that log"),
            Rule("many projects", r"error: .*((kernels?|extensions?|ops|backend|plugin) (could not|cannot|can't) be (loaded|imported|found)|(failed|unable) to (import|load) (the )?(lib\w+(?!\w|\.so)|\S*(cuda|c\+\+) (ext|kernel|op))|(kernels?|extensions?) (\w+ ){0,2}not (installed|available|built|compiled)|please (compile|build) )", "AssertionError: AWQ kernels could not be loaded.", rank=SYMPTOM, also=("torch-abi-mismatch",)),
            Rule("PyG's packages", r"has cuda version 0\.0|'nonetype' object has no attribute 'origin'|could not find module '_\w+_(cuda|cpu)'", "AttributeError: 'NoneType' object has no attribute 'origin'", rank=ROOT),
            Rule("bitsandbytes", r"bitsandbytes_cpu\.so: undefined", "AttributeError: /site/bitsandbytes/libbitsandbytes_cpu.so: undefined symbol: cadam32bit_grad_fp32", also=("cuda-lib-not-loadable",), advice="it fell back to its library for the CPU: upgrade bitsandbytes, and read what `python -m bitsandbytes` says"),
            Rule("DeepSpeed", r"object has no attribute 'ds_opt_", "AttributeError: 'DeepSpeedCPUAdam' object has no attribute 'ds_opt_adam'", rank=ENDING, advice="its op failed to build earlier in the run: read the first error"),
            Rule("xFormers", r"no operator found for `memory_eff", "NotImplementedError: No operator found for `memory_efficient_attention_forward` with inputs:", rank=ENDING, also=("torch-abi-mismatch", "no-kernel-image")),
            Rule("many projects", r"error: .*((extension|kernel|_cuda|_c)\b.{0,60} (is |was |are )?(not (found|available|installed|compiled)|wasn't built)|seems to be not installed|could not run '\w+::\w+' with arguments from the 'cuda' backend|install (nvidia )?apex)|operator wasn't built|wasn't buil[dt] with cuda|'nonetype' object has no attribute 'c(de)?(quantize|adam|get_)", "RuntimeError: the custom CUDA extension fused_mlp_cuda module is not found.", rank=SYMPTOM),
            Rule("Python", r"'nonetype' object (has no attribute|is not callable)", "    out = selective_scan_cuda.fwd(x)\nAttributeError: 'NoneType' object has no attribute 'fwd'", near=r"(\w_cuda|\wcpp|\b_c|_ext|_kernels?|_backend|causal_conv1d_f\w+|selective_scan_fn|flash_attn\w*)[.(].*\n(.*\n)?\w+error: 'nonetype'", rank=SYMPTOM),
            Rule("Python", rf"^attributeerror: module '{_COMPILED_PART}' has no attribute|^attributeerror: module .* attribute '\w+_(cuda|gpu)'|miss in module", "AttributeError: module 'ext_cuda' has no attribute 'hash_forward'", rank=SYMPTOM, also=("package-version-skew",)),
            Rule("torch", r"no such operator \w+::|'_opnamespace' '(?!aten|c10d|_c10d|prims?')\w+' object has no attribute", "RuntimeError: No such operator xformers::efficient_attention_forward_cutlass", rank=SYMPTOM, also=("torch-abi-mismatch",)),
            Rule("projects with a build for the CPU", r"(compiled with|for) cpu.only|cpu.only (build|version) of (?!(py)?torch)|error: (\w+ (is )?)?not implemented on (the )?cpu|device api (cuda|gpu) is not enabled|has no attribute 'standardgpuresources'", "RuntimeError: attn_softmax_inplace_forward_ not implemented on CPU"),
            Rule("many projects", r"error: .*(has not been (built|compiled)|requires (the )?(cuda|c\+\+) extensions?|requires 'torch-\w+'|cannot find .{0,30}library at|(is |was )?not (installed|compiled|built) (correctly|properly))", "RuntimeError: apex.optimizers.FusedAdam requires cuda extensions", rank=SYMPTOM),
            Rule("Python", r"(?!torch$)\w+", "  File \"/src/ops/functions/attention.py\", line 3, in <module>\nModuleNotFoundError: No module named 'Attention3D'", MODULE, near=r"[/\\](\w*ops\w*|extensions?|cuda|csrc|kernels)[/\\]\S+ line \d+.*\n(.*\n)?modulenotfounderror", rank=SYMPTOM, advice="if that is the project's compiled part, build it as its README says, and read that log"),
        ),
    ),
    Cause(
        "torch-abi-mismatch",
        "The extension was built for another torch",
        about="A plain reinstall takes the same wheel again, from pip's cache or the project's own downloads. `cudafix check` lists such packages.",
        fixes=(Fix("rebuild it: {rebuild}"), Fix("for a JIT extension, delete its folder under TORCH_EXTENSIONS_DIR or the user's torch_extensions cache")),
        rules=(
            Rule("the loader", r"_?z(n[kro]*|t[visch]n)(2at|3c10|5torch|6caffe2|4c10d|8pybind11).*|_?z\d+th[pc]\w+|thc(uda|state|caching)\w+|(at|c10|torch|caffe2)::.*|thp\w+|aoti_torch\w+|torch_\w+|_?py[a-z]+_\w+", "ImportError: /site/ext.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs", SYMBOL),
            Rule("the loader", r"torch_cuda_(cu|cpp)", "ImportError: libtorch_cuda_cu.so: cannot open shared object file: No such file or directory", SHARED_LIBRARY),
            Rule("torchvision", r"operator torchvision::\w+ does not exist|couldn't load custom c\+\+ ops", "RuntimeError: operator torchvision::nms does not exist", advice="install torch and torchvision in one command, from one index: https://pytorch.org/get-started/locally/"),
            Rule("xFormers", r"can't load c\+\+/cuda extensions|was built for:", "WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions. xFormers was built for:", in_warning=True),
            Rule("torch and others", r"compiled against a different version|pytorch version mismatch|(was|were) (compiled|built) (with|for|against|using) (a different )?(py)?torch", "RuntimeError: This extension was compiled against a different version of PyTorch"),
            Rule("pybind11", r"generic_type: .*(already registered|unknown base type)", 'ImportError: generic_type: type "Op" referenced unknown base type "torch::jit::Node"'),
            Rule("Windows", r"the specified procedure could not be found|winerror 127", "ImportError: DLL load failed while importing _C: The specified procedure could not be found."),
            Rule("Windows", r"dll load failed while importing \w*_(c|cuda|ext):", "ImportError: DLL load failed while importing flash_attn_2_cuda: The specified module could not be found.", rank=SYMPTOM, also=("cuda-lib-not-loadable",)),
            Rule("Windows", r"dll load failed(?!.*(modul|模块|initialization))", "ImportError: DLL load failed: Die angegebene Prozedur wurde nicht gefunden.", rank=SYMPTOM, also=("cuda-lib-not-loadable",)),
            Rule("torchao", r"cpp extensions due to incompatible torch", "Skipping import of cpp extensions due to incompatible torch version 2.7.1 for torchao version 0.15.0", rank=SYMPTOM, in_warning=True, also=("package-version-skew",)),
            Rule("the loader", r"c10|torch(_cpu|_python)?", "ImportError: libc10.so: cannot open shared object file: No such file or directory", SHARED_LIBRARY, also=("cuda-lib-not-loadable",), advice="import torch before the extension; if that is done already, rebuild it: {rebuild}"),
            Rule("torch", r"could not load this library", "OSError: Could not load this library: /site/ext/_C.so", rank=SYMPTOM, also=("cuda-lib-not-loadable",)),
            Rule("Python's fault handler", r"^fatal python error: (aborted|segmentation)", "Fatal Python error: Aborted\n  File \"/site/torch/_ops.py\", line 1487 in load_library", near=r"(?m)line \d+ in (load_library|create_module)$", rank=SYMPTOM),
        ),
    ),
    Cause(
        "libstdcxx-too-old",
        "The libstdc++ that Python loads is older than the compiler's",
        about="It is often conda's.",
        fixes=(linux("update it (in conda: conda install -c conda-forge libstdcxx-ng)"), linux("rebuild with an older g++, through CC and CXX")),
        rules=(
            Rule("the loader", r"(glibcxx|cxxabi)_\d[\d.]*'? not (found|defined)|@+(glibcxx|cxxabi)_\d|version (glibcxx|cxxabi)_\d", "ImportError: libstdc++.so.6: version `GLIBCXX_3.4.32' not found (required by ext.so)", rank=ROOT),
            Rule("the loader", r"__cxa_call_terminate|_z(n|nk|t[vit]n?)?st.*|std::.*", "ImportError: ext.so: undefined symbol: _ZSt28__throw_bad_array_new_lengthv", SYMBOL),
            Rule("the loader", r"`(gcc|gomp|omp)_\d[\d.]*' not found", "ImportError: /lib/libgcc_s.so.1: version `GCC_12.0.0' not found (required by ext.so)"),
            Rule("torch, on Windows", r"winerror 126.*torch\W+lib\W+(fbgemm|c10|shm|asmjit)\.dll", r'OSError: [WinError 126] The specified module could not be found. Error loading "C:\app\torch\lib\fbgemm.dll" or one of its dependencies.', also=("cuda-lib-not-loadable",), advice="install the latest Microsoft Visual C++ Redistributable; torch 2.4.0 also lacks an OpenMP library, so upgrade that one"),
            Rule("Windows", r"initialization routine failed|winerror 1114", "ImportError: DLL load failed while importing libtriton: A dynamic link library (DLL) initialization routine failed.", rank=FIRST_ERROR, also=("torch-abi-mismatch",), advice="install the latest Microsoft Visual C++ Redistributable, and remove any older msvcp140.dll beside python.exe"),
        ),
    ),
    Cause(
        "package-version-skew",
        "Two Python packages do not fit each other",
        about="CUDA has no part in it.",
        fixes=(Fix("upgrade the older of the two packages in the error, or pin the newer"),),
        rules=(
            Rule("setuptools", r"module '(setuptools\._)?distutils\S*' has no attribute|cannot import name '\w+' from '(distutils|pkg_resources|setuptools)|no module named '(pkg_resources|distutils|imp')|canonicalize_version\(\) got|attributeerror: install_layout|invalid pyproject\.toml config|invalidversion: ", "AttributeError: module 'distutils' has no attribute '_msvccompiler'", advice='this setuptools is too new for torch or the project: {install} "setuptools<70", or upgrade torch'),
            Rule("JAX", r"unexpected pjrt_\w+ size|plugin is likely built with a later version|jaxlib (is )?version .*(incompatible|requires)|pjrt api version", "RuntimeError: Unable to initialize backend 'cuda': INVALID_ARGUMENT: Unexpected PJRT_Client_Create_Args size", advice='install jax, jaxlib and the plug-in of one release: {install} --upgrade "jax[cuda12]" (or cuda13)'),
            Rule("NumPy", r"compiled using numpy 1\.x cannot be run|numpy\.dtype size changed|_array_api not found|numpy\.core\.multiarray failed to import", "ValueError: numpy.dtype size changed, may indicate binary incompatibility.", advice='a package was built for another NumPy: upgrade it, or {install} "numpy<2"'),
            Rule("FlashInfer, MMCV", r"version \(\S+\) does not match \S+ version|is used but incompatible", "AssertionError: MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, <2.2.0."),
            Rule("Python", r"cannot import name '\w+' from '(torch|triton)\b|no module named '(torch|triton|torchvision)\.|module '(torch|triton)[\w.]*' has no attribute|(_jit_compile|_write_ninja_file\w*)\(\) (missing|got)|'torch\._c\.\w+' has no attribute|infer_schema\(func\)|torch\.utils\.ffi is deprecated", "ImportError: cannot import name 'triton_key' from 'triton.compiler.compiler'", rank=SYMPTOM),
            Rule("Python", r"cannot import name '(?!_|\w+_cuda')\w+' from '[\w.]+'( \(\S*-packages|$)|no module named '\w+\.(?!cuda\b)[a-z][\w.]*(?<!_ext)(?<!_cuda)'", "ImportError: cannot import name 'ContextBlock' from 'mmcv.ops' (/venv/lib/python3.9/site-packages/mmcv/ops/__init__.py)", rank=SYMPTOM),
            Rule("Python", r"typeerror: .*(unexpected keyword argument|positional arguments? but|required positional argument|incompatible function arguments)|importerror: cannot import name '(?!_|\w+_cuda')\w+'( from '[\w.]+')?$", "  File \"/venv/lib/python3.9/site-packages/ext/ops.py\", line 3, in <module>\nTypeError: fwd(): incompatible function arguments.", near=r"-packages[/\\]\S+ line \d+.*\n(.*\n){0,3}(attribute|type|import)error", rank=SYMPTOM),
            Rule("pybind11", r"type not registered yet", "ImportError: arg(): could not convert default argument 'timer' into a Python object (type not registered yet?)", also=("torch-abi-mismatch",)),
            Rule("pip, uv, CMake", r"resolutionimpossible|have conflicting dependencies|requirements are unsatisfiable|compatibility with cmake < 3\.5 has been removed|cmake [\d.]+ or higher is required|_standard is set to invalid value", "ERROR: Cannot install ext and torch==2.9.1 because these package versions have conflicting dependencies."),
            Rule("Cython", r"cython\.compiler\.errors\.compile|^error compiling cython file", "Cython.Compiler.Errors.CompileError: ext/kernel.pyx", rank=SYMPTOM, also=("source-error",)),
            Rule("Triton", r"^(type|attribute)error\(.*(unexpected keyword|(module|'tensor' object) .*has no attribute)|^compilationerror.*has no attribute", "CompilationError: at 33:37:\nTypeError(\"sum() got an unexpected keyword argument 'keep_dims'\")", advice="the kernel was written for another Triton: install the release that the project names"),
            Rule("many projects", r"error: .*(requires? \S+ ?(version )?(>=|==|<=?) ?\d.* (but|found|got)\b|\b\S+ ?(>=|==)[\d.]+ is required|version mismatch|incompatible (with )?\S+ version)|^requires? \S+ version .* but (got|found)|^attributeerror: (partially initialized )?module '[\w.]+' has no attribute", "ImportError: transformers requires tokenizers>=0.20, but found 0.19.1", rank=SYMPTOM),
            Rule("the loader", r"_z(n|nk|t[vis]n)(3phi|6paddle|10tensorflow|3tsl|3xla|3tvm|4absl|6google).*", "ImportError: ext.so: undefined symbol: _ZN10tensorflow8OpKernel11TraceStringEv", SYMBOL, advice="it was built for another release of the framework that the symbol names: rebuild it"),
            Rule("the loader", r"ijit_\w+", "ImportError: /site/torch/lib/libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent", SYMBOL, advice='this MKL is too new for conda\'s torch: conda install "mkl<2024.1"'),
            Rule("Triton", r"triton only support cuda 10\.0 or higher", "RuntimeError: Triton only support CUDA 10.0 or higher, but got CUDA version: 13.0", advice="this Triton is older than the CUDA that it was pointed at: upgrade torch and Triton together"),
        ),
    ),
)
