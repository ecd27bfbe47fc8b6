"""A version is a tuple of numbers. A CUDA release is its major and minor."""

import re
from typing import Tuple

Version = Tuple[int, ...]


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def numbers(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)))


def release_of(number: int) -> Version:
    """12080 is CUDA 12.8."""
    return number // 1000, number % 1000 // 10
