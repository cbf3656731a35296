"""Records what NumPy and PyTorch give for each op in each element type.

Run it with scripts/peers-python. It writes types.json beside this file.
"""

import json
import math
from pathlib import Path

import ml_dtypes
import numpy as np
import torch
from record_layers import moves, network
from recording import (
    ALL,
    ARITHMETIC,
    CASES,
    CASTABLE,
    DTYPES,
    FLOATS,
    NAMES,
    NUMBERS,
    POOLS,
    STORED,
    Array,
    Input,
    case,
    in_torch,
)


def cast(x: Array, name: str) -> Array:
    """Convert as NumPy does, but hold a float to an integer type's range, where NumPy's result is undefined."""
    if "float" in NAMES[x.dtype] and "int" in name:
        limits = ml_dtypes.iinfo(DTYPES[name])
        return np.array(
            [
                min(max(int(v), limits.min), limits.max)
                for v in np.nan_to_num(x.astype(np.float64))
            ]
        )
    return (
        x.astype(np.float64 if "float" in NAMES[x.dtype] else np.int64)
        if NAMES[x.dtype] in STORED
        else x
    )


def pointwise() -> None:
    """Record the ops that work element by element."""
    x, pair = [Input([13])], [Input([13]), Input([13], start=1)]
    for op, compute in {
        "add": np.add,
        "mul": np.multiply,
        "max": np.maximum,
        "min": np.minimum,
    }.items():
        case(op, ARITHMETIC, pair, compute)
    for op, compute in {"sub": np.subtract, "mod": np.mod, "fmod": np.fmod}.items():
        case(op, NUMBERS, pair, compute)
    case(
        "div",
        NUMBERS,
        pair,
        lambda a, b: a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b,
    )
    case("pow", FLOATS, pair, np.power, "element")
    case("pow", NUMBERS, [Input([13]), Input([13], "index")], np.power)
    case("atan2", FLOATS, pair, np.arctan2, "element")
    for op, compute in {
        "neg": np.negative,
        "abs": np.abs,
        "floor": np.floor,
        "ceil": np.ceil,
        "round": np.round,
    }.items():
        case(op, NUMBERS, x, compute)
    case("sgn", NUMBERS, x, lambda x: np.nan_to_num(np.sign(x)))
    case("relu", NUMBERS, x, lambda x: np.maximum(x, 0))
    case("clip", NUMBERS, x, lambda x: np.clip(x, 2, 100), min=2, max=100)
    case("sqrt", FLOATS, x, np.sqrt)
    trigonometric = [
        f"{inverse}{name}{hyperbolic}"
        for name in ("sin", "cos", "tan")
        for inverse in ("", "a")
        for hyperbolic in ("", "h")
    ]
    for op in ["exp", "expm1", "log", "log1p", "erf", "sigmoid", *trigonometric]:
        case(op, FLOATS, x, in_torch(getattr(torch, op)), "element")
    case(
        "gelu",
        FLOATS,
        x,
        in_torch(lambda x: x / 2 * torch.erfc(-x / math.sqrt(2))),
        "element",
    )
    case("softplus", FLOATS, x, lambda x: np.logaddexp(x, 0), "element")
    near = [Input([13]), Input([13], start=3)]
    for op, compute in {
        "lt": np.less,
        "lte": np.less_equal,
        "gt": np.greater,
        "gte": np.greater_equal,
    }.items():
        case(op, ARITHMETIC, near, compute)
    for op, compute in {"eq": np.equal, "neq": np.not_equal}.items():
        case(
            op,
            ALL,
            [Input([4, 1], start=9), Input([4], start=8)],
            compute,
            gives="bool",
            dtype="bool",
        )
    case(
        "where",
        ALL,
        [Input([6], dtype="bool"), Input([6]), Input([6], start=6)],
        np.where,
    )
    case(
        "where",
        ARITHMETIC,
        [
            Input([4], "index"),
            Input([4], dtype="int8"),
            Input([], start=1, dtype="int8"),
        ],
        np.where,
        gives="int8",
    )
    for to in ("float16", "float64", "int8", "uint32", "bool"):
        case("cast", CASTABLE, x, lambda x, to=to: cast(x, to), gives=to, dtype=to)
    case("cast", CASTABLE, [Input([7], "positive", dtype="float32")], cast, dtype="")


def reductions() -> None:
    """Record the ops that join many elements."""
    edge, whole, mild = (
        [Input([4, 3])],
        [Input([4, 3], "whole")],
        [Input([2, 4], "mild")],
    )
    case("sum", NUMBERS, whole, lambda x: x.sum(0), axes=[0])
    case("prod", NUMBERS, whole, lambda x: x.prod(1), axes=[1])
    case("cumsum", NUMBERS, whole, lambda x: x.cumsum(0), axis=0)
    case("mean", FLOATS, whole, lambda x: x.mean(0), axes=[0])
    case("sumLike", NUMBERS, [*whole, Input([3])], lambda x, _: x.sum(0))
    case("sizeOf", NUMBERS, [Input([3, 259])], lambda x: x.size, axes=[0, 1])
    case(
        "matmul",
        NUMBERS,
        [Input([2, 4], "whole"), Input([4, 3], "whole", 4)],
        np.matmul,
    )
    for op, compute in {"maxElement": np.max, "minElement": np.min}.items():
        case(op, ARITHMETIC, edge, lambda x, compute=compute: compute(x, 1), axes=[1])
    for op, compute in {"argmax": np.argmax, "argmin": np.argmin}.items():
        case(
            op,
            ARITHMETIC,
            edge,
            lambda x, compute=compute: compute(x, 1),
            gives="int32",
            axis=1,
            keepDims=False,
        )
    case(
        "argsort",
        ARITHMETIC,
        [Input([13])],
        lambda x: np.argsort(x, kind="stable"),
        gives="int64",
        axis=0,
    )
    case(
        "logSumExp",
        FLOATS,
        mild,
        in_torch(lambda x: x.logsumexp(1)),
        "largest",
        axes=[1],
    )
    case("softmax", FLOATS, mild, in_torch(lambda x: x.softmax(1)), "element", axis=1)
    case(
        "logSoftmax",
        FLOATS,
        mild,
        in_torch(lambda x: x.log_softmax(1)),
        "largest",
        axis=1,
    )


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        for family in (pointwise, reductions, network, moves):
            family()
    lines = [
        json.dumps(
            {key: value for key, value in c.items() if value},
            separators=(",", ":"),
            ensure_ascii=False,
        )
        for c in CASES
    ]
    pools = json.dumps(POOLS, indent=0, ensure_ascii=False, sort_keys=True)
    Path(__file__).with_name("types.json").write_text(
        f'{{"pools": {pools},\n"cases": [\n' + ",\n".join(lines) + "\n]}\n", "utf-8"
    )
