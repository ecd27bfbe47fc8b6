"""Compilers that fail in a consumer's headers, though each is said to be supported.

Each is known by the code that trips it, not by the consumer's version, so a corrected header clears it.
`tests/real/test_truth_table.py` checks the ranges.
"""

from .._model.requirement import Conflict

TORCH_CONFLICTS = (
    Conflict(
        "pybind11/cast.h",
        "caster.operator typename make_caster<T>::template cast_op_type<T>()",
        last_nvcc=(12, 1),
        first_gcc=12,
    ),
    Conflict(
        "ATen/core/List_inl.h",
        "static_cast<typename decltype(impl_->list)::difference_type>",
        first_nvcc=(13, 3),
        last_nvcc=(13, 4),
    ),
)
# The first gcc and clang whose -std=c++NN sets __cplusplus to the value that a header demands.
FIRST_COMPILERS = {201402: (5, 4), 201703: (7, 5), 202002: (11, 10)}
