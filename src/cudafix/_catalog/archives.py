"""The files that hold nvcc 11.8, which neither PyPI nor conda-forge has. Each table is by kind of CPU."""

from __future__ import annotations

from typing import NamedTuple

RELEASE = (11, 8)
NVIDIA_URL = "https://developer.download.nvidia.com/compute/cuda/redist"
DEBIAN_URL = "https://deb.debian.org/debian"


class Archive(NamedTuple):
    path: str  # Below the server's address.
    size: int
    sha256: str


def _nvidias(name: str, platform: str, size: int, sha256: str) -> Archive:
    return Archive(f"{name}/{platform}/{name}-{platform}-11.8.89-archive.tar.xz", size, sha256)


def _debians(platform: str, size: int, sha256: str) -> Archive:
    name = f"nvidia-cuda-toolkit_11.8.89~11.8.0-5~deb12u1_{platform}.deb"
    return Archive(f"pool/non-free/n/nvidia-cuda-toolkit/{name}", size, sha256)


# fmt: off
# NVIDIA calls an Arm server linux-sbsa. Its linux-aarch64 files are for Jetson.
NVIDIA = {
    "x86_64": (
        _nvidias("cuda_nvcc", "linux-x86_64", 43230952,
                 "7ee8450dbcc16e9fe5d2a7b567d6dec220c5894a94ac6640459e06231e3b39a5"),
        _nvidias("cuda_cudart", "linux-x86_64", 913876,
                 "56129e0c42df03ecb50a7bb23fc3285fa39af1a818f8826b183cf793529098bb"),
    ),
    "aarch64": (
        _nvidias("cuda_nvcc", "linux-sbsa", 39022020,
                 "17d30d924a1d6ff5748a0b6a4e7c25fd39644250cef9184fba520362f70ff798"),
        _nvidias("cuda_cudart", "linux-sbsa", 855196,
                 "88f496a2f96f5bb2a9cb351e6704dfe6a45e713e571c958a3924b2a02e7adea0"),
    ),
}
DEBIAN = {
    "x86_64": _debians("amd64", 83993576,
                       "d1156026e704fe0368b6295db06224ed00a727966fb13454f34e3f3102db0457"),
    "aarch64": _debians("arm64", 80173360,
                        "792157a3fdd0183024eed94eae9ea5ce76d7925118333cc99449171054ae4fb9"),
}
# fmt: on
HEADERS_WHEEL = "nvidia-cuda-nvcc-cu11==11.8.89"  # It has the crt/ headers, which Debian's package lacks.
HEADERS_WHEEL_SIZE = 19516527
