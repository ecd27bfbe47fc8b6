"""Prints the driver's CUDA version and the GPUs, a line each. Runs as a script, in a process of its own."""

import contextlib
import ctypes

_STUB_LIBRARY = 34


def _print_driver() -> None:
    version = ctypes.c_int()
    status = ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    with open("/proc/self/maps", errors="replace") as maps:
        print("library", next(line.split(None, 5)[5].strip() for line in maps if "libcuda.so" in line))
    print("stub" if status == _STUB_LIBRARY else "cuda", version.value, flush=True)


def _print_gpus() -> None:
    nvml = ctypes.CDLL("libnvidia-ml.so.1")
    count, major, minor = ctypes.c_uint(), ctypes.c_int(), ctypes.c_int()
    if nvml.nvmlInit_v2() or nvml.nvmlDeviceGetCount_v2(ctypes.byref(count)):
        return
    for index in range(count.value):
        device, name = ctypes.c_void_p(), ctypes.create_string_buffer(96)
        if nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(device)):
            return
        if nvml.nvmlDeviceGetCudaComputeCapability(device, ctypes.byref(major), ctypes.byref(minor)):
            return
        nvml.nvmlDeviceGetName(device, name, len(name))
        uuid = ctypes.create_string_buffer(96)
        if hasattr(nvml, "nvmlDeviceGetUUID") and not nvml.nvmlDeviceGetUUID(device, uuid, len(uuid)):
            print("uuid", uuid.value.decode("ascii", "ignore"))
        print("gpu", major.value, minor.value, name.value.decode("ascii", "ignore"))
    print("listed")


if __name__ == "__main__":
    print("started")
    for step in (_print_driver, _print_gpus):
        with contextlib.suppress(OSError, AttributeError, StopIteration):
            step()
