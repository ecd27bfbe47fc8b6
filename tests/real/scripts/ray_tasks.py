"""Builds an extension in a Ray worker, without the hook and with it."""

import ray


@ray.remote
def answer():
    import ctypes

    import build
    from torch.utils.cpp_extension import load

    try:
        return ctypes.CDLL(load("ext", [build.write("kernel.cu")], is_python_module=False)).answer()
    except OSError as error:
        return str(error)


ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8, _temp_dir="/var/tmp/ray")
print("without:", ray.get(answer.remote()))
print("with:", ray.get(answer.options(runtime_env={"env_vars": {"CUDAFIX": "1"}}).remote()))
