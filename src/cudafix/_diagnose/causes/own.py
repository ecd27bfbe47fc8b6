"""Trouble in cudafix itself. No log shows these."""

from ..record import Cause, Fix

CAUSES = (
    Cause(
        "install-failed",
        "cudafix could not download the missing parts",
        about="The evidence says why. See also [indexes, mirrors and proxies](install.md#indexes-mirrors-and-proxies).",
        fixes=(Fix("mend the above, then run it again"),),
    ),
    Cause(
        "cudafix-home-unusable",
        "cudafix has no folder in which to assemble a toolkit",
        fixes=(Fix("set CUDAFIX_HOME to a writable folder of your own, with free room and no space in its path"),),
    ),
    Cause("cudafix-fault", "cudafix itself failed", fixes=(Fix("report it, with the output of `cudafix doctor`"),)),
    Cause("cudafix-off", "cudafix is turned off", fixes=(Fix("unset CUDAFIX"),)),
    Cause(
        "unsupported-platform",
        "cudafix changes nothing outside Linux",
        about="`explain` still works.",
        fixes=(Fix("set CUDA_HOME yourself, or use WSL"),),
    ),
)
