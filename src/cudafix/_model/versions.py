"""A version is a tuple of numbers. A CUDA release is its major and minor."""

from typing import Tuple

Version = Tuple[int, ...]


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def release_of(number: int) -> Version:
    """12080 is CUDA 12.8."""
    return number // 1000, number % 1000 // 10
