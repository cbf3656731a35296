"""Makes the inputs of a case in each element type, and keeps its results.

An input is in the type under test, unless it names another. Its elements come from a
pool for that type, in order from some position. A float is computed in float64 and
rounded once, and an integer wraps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
import torch

FLOATS = ["float32", "float64", "float16", "bfloat16"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NUMBERS = FLOATS + INTEGERS
ARITHMETIC = [*NUMBERS, "bool"]
STORED = {
    "float8e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "float8e5m2": ml_dtypes.float8_e5m2,
    "float8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "float8e8m0": ml_dtypes.float8_e8m0fnu,
    "float4e2m1": ml_dtypes.float4_e2m1fn,
    "int4": ml_dtypes.int4,
    "uint4": ml_dtypes.uint4,
    "int2": ml_dtypes.int2,
    "uint2": ml_dtypes.uint2,
}
CASTABLE = [*ARITHMETIC, *STORED]
ALL = [*CASTABLE, "string"]
DTYPES = {
    name: np.dtype(STORED.get(name, "U3" if name == "string" else name)) for name in ALL
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}

Array: TypeAlias = np.ndarray


def pool(kind: str, name: str) -> Array:
    """Return the elements that inputs of one type are drawn from. Only "index" holds a zero, unless the type is bool."""
    dtype = DTYPES[name]
    if name == "string":
        return np.array(["cat", "dog", "é", "cat", "b", "ox", "dog"], dtype)
    if name == "bool":
        return np.array([1, 0, 0, 1, 1, 0, 1], dtype)
    if kind == "index":
        return np.array([2, 0, 1, 1, 2, 0, 0]).astype(dtype)
    if "int" in name:
        low, high = int(ml_dtypes.iinfo(dtype).min), int(ml_dtypes.iinfo(dtype).max)
        numbers = [
            high,
            3,
            low + 1,
            high - 1,
            9,
            low or high // 2 + 1,
            -7,
            1,
            high // 2 + 2,
            -2,
            1,
        ]
        return np.array(
            [(n - low) % (high - low + 1) + low or 1 for n in numbers],
            np.int64 if low else np.uint64,
        ).astype(dtype)
    info = ml_dtypes.finfo(dtype)
    top, tiny = float(info.max), float(info.smallest_subnormal)
    floats: dict[str, list[float]] = {
        # The limits of the type, and what lies beyond them.
        "edge": [
            top,
            0.75 * top,
            0.3,
            -2.5,
            3 * tiny,
            1.5,
            -0.7,
            12,
            -top,
            1 + float(info.eps),
            math.inf,
            math.nan,
            300,
        ],
        # Sums of these and of their products are exact in float32, and leave the precision and the range of float16.
        "whole": [255, 251, -3, 129, 247, 7, -201, 253, 1, 233, -90],
        "mild": [0.3, -1.7, 0.9, 2.2, -0.4, 1.1, 0.05, -2.6, 1.6, -0.8, 0.6],
        "positive": [0.3, 1.7, 0.9, 2.2, 5.1, 1.1, 0.7],
    }
    return np.array(
        floats["positive" if name in ("float8e8m0", "float4e2m1") else kind]
    ).astype(dtype)


@dataclass
class Input:
    """Says how to make one input."""

    shape: list[int]
    pool: str = "edge"
    start: int = 0
    dtype: str = ""

    def make(self, name: str) -> Array:
        """Return the input for the type under test."""
        elements = np.roll(pool(self.pool, self.dtype or name), -self.start)
        array = np.resize(elements, self.shape)
        return array.astype(np.float64) if NAMES[array.dtype] in FLOATS else array


def text(array: Array) -> str:
    """Return the elements in enough digits to read back exactly."""
    name = NAMES[array.dtype]
    if name == "string":
        return ",".join(array.flat)
    if "float" not in name:
        return ",".join(str(int(x)) for x in array.flat)
    if name in ("float32", "float64"):
        return ",".join(str(x).removesuffix(".0") for x in array.flat)
    return ",".join(f"{float(x):.5g}" for x in array.flat)


CASES: list[dict[str, Any]] = []
POOLS: dict[str, str] = {}


def case(
    op: str,
    types: list[str],
    inputs: list[Input],
    compute: Callable[..., Any],
    error: str = "",
    gives: str = "",
    **attrs: Any,
) -> None:
    """Record an op in each type.

    The results must be exact, unless error says that rounding errors are relative to each "element" or to the "largest".
    They have the type under test, unless gives names another. The attribute dtype="" stands for the type under test too.
    """
    results: dict[str, list[str]] = {}
    for name in types:
        for given in inputs:
            POOLS[f"{given.pool} {given.dtype or name}"] = text(
                pool(given.pool, given.dtype or name)
            )
        arrays = [given.make(name) for given in inputs]
        computed = (
            compute(*arrays, name) if attrs.get("dtype") == "" else compute(*arrays)
        )
        outputs = [
            np.asarray(y).astype(DTYPES[gives or name])
            for y in (computed if isinstance(computed, tuple) else [computed])
        ]
        results.setdefault(";".join(text(y) for y in outputs), []).append(name)
    CASES.append(
        {
            "op": op,
            "attrs": attrs,
            "inputs": [
                {key: value for key, value in vars(given).items() if value}
                for given in inputs
            ],
            "error": error,
            "gives": gives,
            "shapes": [y.shape for y in outputs],
            "results": {" ".join(names): result for result, names in results.items()},
        }
    )


def in_torch(compute: Callable[..., torch.Tensor]) -> Callable[..., Array]:
    """Let a function of PyTorch take and give arrays."""
    return lambda *arrays: compute(*map(torch.from_numpy, arrays)).numpy()


def backward(
    forward: Callable[[torch.Tensor], torch.Tensor], x: Array, gradient: Array
) -> Array:
    """Return the gradient for x, by PyTorch's autograd."""
    leaf = torch.from_numpy(x).requires_grad_()
    return torch.autograd.grad(forward(leaf), leaf, torch.from_numpy(gradient))[
        0
    ].numpy()
