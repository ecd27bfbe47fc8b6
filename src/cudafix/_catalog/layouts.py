"""Where toolkits are installed, and what they hold."""

DEFAULT_HOME = "/usr/local/cuda"  # Where most tools look when nothing else names a toolkit.
# A folder, then a pattern for each name below it.
SYSTEM_PLACES = (
    ("/usr/local", r"cuda(-[\d.]+)?"),
    ("/opt", r"cuda(-[\d.]+)?"),
    ("/usr/lib", "nvidia-cuda-toolkit"),
    ("/opt/nvidia/hpc_sdk", r"Linux_\w+", r"\d+\.\d+", "cuda", r"\d+\.\d+"),
)
REQUIRED_TOOLS = ("cudafe++", "ptxas", "fatbinary")
OTHER_TOOLS = (
    *("crt", "nvlink", "bin2c", "__nvcc_device_query", "tileiras"),
    *("cuobjdump", "nvdisasm", "nvprune", "cu++filt"),
)
TRITON_TOOLS = "triton/backends/nvidia"  # Its wheel's bin/ has cuobjdump and nvdisasm.
# How the headers that are not named after a library start. It tells CUDA's from others in /usr/include.
OTHER_HEADER_STARTS = (
    r"cuda|cuComplex|sm_\d\d_|nv(functional|ml|Fatbin|PTX)|cooperative_groups|channel_descriptor|fatbinary"
    r"|(surface|texture|vector|driver|device|builtin|library|common|math)_\w*(functions|types)\.h"
    r"|device_launch_parameters|host_(config|defines)|math_constants|mma\.h|crt$"
)
