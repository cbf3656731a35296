"""Records what NumPy and PyTorch give for each op in each element type, in types.json beside this file.

Run it with scripts/peers-python. An input of a case is in the type under test, unless it names another. Its elements come from
a pool for that type, in order from some position. A float is computed in float64 and rounded once, and an integer wraps.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import torch
import torch.nn.functional as functional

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
DTYPES = {name: np.dtype(STORED.get(name, "U3" if name == "string" else name)) for name in ALL}
NAMES = {dtype: name for name, dtype in DTYPES.items()}

Array = np.ndarray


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
        numbers = [high, 3, low + 1, high - 1, 9, low or high // 2 + 1, -7, 1, high // 2 + 2, -2, 1]
        return np.array([(n - low) % (high - low + 1) + low or 1 for n in numbers], np.int64 if low else np.uint64).astype(dtype)
    info = ml_dtypes.finfo(dtype)
    high, tiny = float(info.max), float(info.smallest_subnormal)
    numbers = {
        # The limits of the type, and what lies beyond them.
        "edge": [high, 0.75 * high, 0.3, -2.5, 3 * tiny, 1.5, -0.7, 12, -high, 1 + float(info.eps), math.inf, math.nan, 300],
        # Sums of these and of their products are exact in float32, and leave the precision and the range of float16.
        "whole": [255, 251, -3, 129, 247, 7, -201, 253, 1, 233, -90],
        "mild": [0.3, -1.7, 0.9, 2.2, -0.4, 1.1, 0.05, -2.6, 1.6, -0.8, 0.6],
        "positive": [0.3, 1.7, 0.9, 2.2, 5.1, 1.1, 0.7],
    }["positive" if name in ("float8e8m0", "float4e2m1") else kind]
    return np.array(numbers).astype(dtype)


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


def case(op: str, types: list[str], inputs: list[Input], compute: Callable[..., Any], error: str = "", gives: str = "", **attrs: Any) -> None:
    """Record an op in each type.

    The results must be exact, unless error says that rounding errors are relative to each "element" or to the "largest".
    They have the type under test, unless gives names another. The attribute dtype="" stands for the type under test too.
    """
    results: dict[str, list[str]] = {}
    for name in types:
        for given in inputs:
            POOLS[f"{given.pool} {given.dtype or name}"] = text(pool(given.pool, given.dtype or name))
        arrays = [given.make(name) for given in inputs]
        computed = compute(*arrays, name) if attrs.get("dtype") == "" else compute(*arrays)
        outputs = [np.asarray(y).astype(DTYPES[gives or name]) for y in (computed if isinstance(computed, tuple) else [computed])]
        results.setdefault(";".join(text(y) for y in outputs), []).append(name)
    CASES.append({
        "op": op,
        "attrs": attrs,
        "inputs": [{key: value for key, value in vars(given).items() if value} for given in inputs],
        "error": error,
        "gives": gives,
        "shapes": [y.shape for y in outputs],
        "results": {" ".join(names): result for result, names in results.items()},
    })  # fmt: skip


def in_torch(compute: Callable[..., torch.Tensor]) -> Callable[..., Array]:
    """Let a function of PyTorch take and give arrays."""
    return lambda *arrays: compute(*map(torch.from_numpy, arrays)).numpy()


def backward(forward: Callable[[torch.Tensor], torch.Tensor], x: Array, gradient: Array) -> Array:
    """Return the gradient for x, by PyTorch's autograd."""
    leaf = torch.from_numpy(x).requires_grad_()
    return torch.autograd.grad(forward(leaf), leaf, torch.from_numpy(gradient))[0].numpy()


def cast(x: Array, name: str) -> Array:
    """Convert as NumPy does, but hold a float to an integer type's range, where NumPy's result is undefined."""
    if "float" in NAMES[x.dtype] and "int" in name:
        limits = ml_dtypes.iinfo(DTYPES[name])
        return np.array([min(max(int(v), limits.min), limits.max) for v in np.nan_to_num(x.astype(np.float64))])
    return x.astype(np.float64 if "float" in NAMES[x.dtype] else np.int64) if NAMES[x.dtype] in STORED else x


def pointwise() -> None:
    """Record the ops that work element by element."""
    x, pair = [Input([13])], [Input([13]), Input([13], start=1)]
    for op, compute in {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}.items():
        case(op, ARITHMETIC, pair, compute)
    for op, compute in {"sub": np.subtract, "mod": np.mod, "fmod": np.fmod}.items():
        case(op, NUMBERS, pair, compute)
    case("div", NUMBERS, pair, lambda a, b: a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b)
    case("pow", FLOATS, pair, np.power, "element")
    case("pow", NUMBERS, [Input([13]), Input([13], "index")], np.power)
    case("atan2", FLOATS, pair, np.arctan2, "element")
    for op, compute in {"neg": np.negative, "abs": np.abs, "floor": np.floor, "ceil": np.ceil, "round": np.round}.items():
        case(op, NUMBERS, x, compute)
    case("sgn", NUMBERS, x, lambda x: np.nan_to_num(np.sign(x)))
    case("relu", NUMBERS, x, lambda x: np.maximum(x, 0))
    case("clip", NUMBERS, x, lambda x: np.clip(x, 2, 100), min=2, max=100)
    case("sqrt", FLOATS, x, np.sqrt)
    for op in "exp expm1 log log1p erf sigmoid sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split():
        case(op, FLOATS, x, in_torch(getattr(torch, op)), "element")
    case("gelu", FLOATS, x, in_torch(lambda x: x / 2 * torch.erfc(-x / math.sqrt(2))), "element")
    case("softplus", FLOATS, x, lambda x: np.logaddexp(x, 0), "element")
    near = [Input([13]), Input([13], start=3)]
    for op, compute in {"lt": np.less, "lte": np.less_equal, "gt": np.greater, "gte": np.greater_equal}.items():
        case(op, ARITHMETIC, near, compute)
    for op, compute in {"eq": np.equal, "neq": np.not_equal}.items():
        case(op, ALL, [Input([4, 1], start=9), Input([4], start=8)], compute, gives="bool", dtype="bool")
    case("where", ALL, [Input([6], dtype="bool"), Input([6]), Input([6], start=6)], np.where)
    case("where", ARITHMETIC, [Input([4], "index"), Input([4], dtype="int8"), Input([], start=1, dtype="int8")], np.where, gives="int8")
    for to in ("float16", "float64", "int8", "uint32", "bool"):
        case("cast", CASTABLE, x, lambda x, to=to: cast(x, to), gives=to, dtype=to)
    case("cast", CASTABLE, [Input([7], "positive", dtype="float32")], cast, dtype="")


def reductions() -> None:
    """Record the ops that join many elements."""
    edge, whole, mild = [Input([4, 3])], [Input([4, 3], "whole")], [Input([2, 4], "mild")]
    case("sum", NUMBERS, whole, lambda x: x.sum(0), axes=[0])
    case("prod", NUMBERS, whole, lambda x: x.prod(1), axes=[1])
    case("cumsum", NUMBERS, whole, lambda x: x.cumsum(0), axis=0)
    case("mean", FLOATS, whole, lambda x: x.mean(0), axes=[0])
    case("sumLike", NUMBERS, [*whole, Input([3])], lambda x, _: x.sum(0))
    case("sizeOf", NUMBERS, [Input([3, 259])], lambda x: x.size, axes=[0, 1])
    case("matmul", NUMBERS, [Input([2, 4], "whole"), Input([4, 3], "whole", 4)], np.matmul)
    for op, compute in {"maxElement": np.max, "minElement": np.min}.items():
        case(op, ARITHMETIC, edge, lambda x, compute=compute: compute(x, 1), axes=[1])
    for op, compute in {"argmax": np.argmax, "argmin": np.argmin}.items():
        case(op, ARITHMETIC, edge, lambda x, compute=compute: compute(x, 1), gives="int32", axis=1, keepDims=False)
    case("argsort", ARITHMETIC, [Input([13])], lambda x: np.argsort(x, kind="stable"), gives="int64", axis=0)
    case("logSumExp", FLOATS, mild, in_torch(lambda x: x.logsumexp(1)), "largest", axes=[1])
    case("softmax", FLOATS, mild, in_torch(lambda x: x.softmax(1)), "element", axis=1)
    case("logSoftmax", FLOATS, mild, in_torch(lambda x: x.log_softmax(1)), "largest", axis=1)


def batch_norm(x: Array, scale: Array, bias: Array, mean: Array, variance: Array) -> tuple[Array, Array, Array]:
    """Return the result in training, and the running statistics, which PyTorch updates in place."""
    y = in_torch(lambda *given: functional.batch_norm(*given, training=True, momentum=0.5, eps=0.01))(x, mean, variance, scale, bias)
    return y, mean, variance


def windows(x: Array) -> Array:
    """Return each window of two along the last axis."""
    return np.lib.stride_tricks.sliding_window_view(x, 2, -1)


def network() -> None:
    """Record the layers and their gradients."""
    # The squares of these overflow float16, which must not show in the result of one node.
    x, channel = Input([3, 2], "whole"), [Input([2], "positive", start) for start in range(4)]
    logits, labels = Input([2, 3], "mild"), Input([2], "index", dtype="int64")
    case("addBias", NUMBERS, [x, Input([2], "whole", 1)], np.add)
    case("squaredError", FLOATS, [x, Input([3, 2], "whole", 4)], lambda a, b: ((a - b) ** 2).sum() / 3, "element")
    case("crossEntropy", FLOATS, [logits, labels], in_torch(functional.cross_entropy), "element")
    case("crossEntropy", NUMBERS, [Input([2, 3], "mild", dtype="float32"), Input([2], "index")],
         lambda x, y: in_torch(functional.cross_entropy)(x, y.astype(np.int64)), "element", "float32")  # fmt: skip
    case("oneHot", FLOATS, [labels, logits], lambda y, _: np.eye(3)[y])
    case("oneHot", NUMBERS, [Input([2], "index"), Input([2, 3], dtype="float16")], lambda y, _: np.eye(3)[y.astype(int)], gives="float16")
    case("layerNorm", FLOATS, [Input([2, 4], "whole"), Input([4], "mild"), Input([4], "mild", 4)],
         in_torch(lambda x, scale, bias: functional.layer_norm(x, [4], scale, bias, 0.01)), "largest", epsilon=0.01)  # fmt: skip
    case("standardize", FLOATS, [x], lambda x: ((x - x.mean(0)) / np.sqrt(x.var(0) + 0.01), x.mean(0)[None], x.var(0)[None]),
         "largest", axes=[0], epsilon=0.01)  # fmt: skip
    case("batchNormInference", FLOATS, [x, *channel],
         in_torch(lambda x, s, b, m, v: functional.batch_norm(x, m, v, s, b, eps=0.01)), "largest", epsilon=0.01)  # fmt: skip
    case("batchNormTrain", FLOATS, [x, *channel], batch_norm, "largest", epsilon=0.01, momentum=0.5, unbiased=True)

    image, filters, response = Input([1, 2, 4], "whole"), Input([2, 2, 2], "whole", 3), Input([1, 2, 3], "whole", 5)
    case("convolution", FLOATS, [image, filters], in_torch(functional.conv1d))
    case("convolutionTranspose", FLOATS, [response, filters], in_torch(functional.conv_transpose1d))
    case("filterGradient", FLOATS, [response, image, filters],
         lambda dy, x, w: backward(lambda w: functional.conv1d(torch.from_numpy(x), w), w, dy))  # fmt: skip
    window = {"dims": [2], "stride": [1]}
    case("maxpool", NUMBERS, [image], lambda x: windows(x).max(-1), **window)
    case("avgpool", FLOATS, [image], in_torch(lambda x: functional.avg_pool1d(x, 2, 1)), **window)
    case("maxpoolSelect", FLOATS, [Input([1, 2, 4]), image],
         in_torch(lambda v, x: v.gather(2, functional.max_pool1d(x, 2, 1, return_indices=True)[1])), **window)  # fmt: skip
    for op, forward in {"maxpoolGradient": functional.max_pool1d, "avgpoolGradient": functional.avg_pool1d}.items():
        case(op, FLOATS, [response, image], lambda dy, x, forward=forward: backward(lambda x: forward(x, 2, 1), x, dy), **window)


def scattered(x: Array, indices: Array, updates: Array, combine: Callable[[Any, Any], Any] = lambda _, update: update) -> Array:
    """Return x with each update put in turn at its index."""
    y = x.copy()
    for index, update in zip(indices, updates, strict=True):
        y[int(index)] = combine(y[int(index)], update)
    return y


def moves() -> None:
    """Record the ops that pick out and rearrange elements, and their gradients."""
    x, row = Input([2, 2], start=8), Input([2])
    for op in ("identity", "stopGradient", "conceal"):
        case(op, ALL, [x], lambda x: x)
    case("checkRank", ALL, [x], lambda x: x, rank=2)
    case("checkParts", ALL, [x], lambda x: x, axis=0, sizes=[1, 1])
    case("flatten", ALL, [Input([1, 2, 2])], lambda x: x.reshape(1, 4), axis=1)
    case("squeeze", ALL, [Input([1, 2])], np.squeeze, axis=0)
    case("squeezeAll", ALL, [Input([1, 2, 1])], np.squeeze)
    case("expandDims", ALL, [row], lambda x: x[None], axes=[0])
    case("reshape", ALL, [x], np.ravel, shape=[4])
    case("reshapeLike", ALL, [x, Input([4])], lambda x, like: x.reshape(like.shape))
    case("transpose", ALL, [x], np.transpose, order=[1, 0])
    case("slice", ALL, [Input([5])], lambda x: x[4:0:-2], start=[4], stop=[0], step=[-2])
    case("pad", ALL, [row], lambda x: np.concatenate([np.zeros(1, x.dtype), x]), before=[1], after=[0])
    case("repeat", ALL, [row], lambda x: np.tile(x, 2), repetitions=[2])
    case("broadcast", ALL, [row], lambda x: np.broadcast_to(x, [2, 2]), shape=[2, 2])
    case("broadcastLike", ALL, [row, x], lambda x, like: np.broadcast_to(x, like.shape))
    case("concat", ALL, [x, Input([2, 1])], lambda a, b: np.concatenate([a, b], 1), axis=1)
    case("appendRow", ALL, [x, row], lambda x, row: np.vstack([x, row]))
    case("splitLike", ALL, [x, Input([2, 1]), Input([2, 1])], lambda x, *_: tuple(np.split(x, 2, 1)), axis=1)
    case("zerosLike", ALL, [row], lambda x: np.zeros(x.shape, x.dtype))
    case("shapeOf", ALL, [Input([2, 3])], lambda x: np.array(x.shape), gives="int64")
    case("iota", INTEGERS, [Input([1], "index")], lambda shape: np.arange(shape[0]), gives="int64")
    gradient = Input([4], "whole")
    case("sliceGradient", FLOATS, [gradient, Input([6])], lambda dy, x: backward(lambda x: x[1:5], x, dy), start=[1], stop=[5])
    case("repeatGradient", FLOATS, [gradient, row], lambda dy, x: backward(lambda x: x.repeat(2), x, dy), repetitions=[2])

    # The elements vary in type, and then the indices do.
    for elements, floats, dtype, index_type in ((ALL, FLOATS, "", "int32"), (INTEGERS, INTEGERS, "float16", "")):
        table, indices, updates = Input([3], "whole", 0, dtype), Input([4], "index", 0, index_type), Input([4], "whole", 3, dtype)
        for op in ("gather", "gatherElements"):
            case(op, elements, [table, indices], lambda x, at: x[at.astype(int)], gives=dtype, axis=0)
        case("scatterElements", elements, [table, indices, updates], scattered, gives=dtype, axis=0, reduction="none")
        case("indexAdd", floats, [table, indices, updates], lambda *given: scattered(*given, np.add), gives=dtype, axis=0)
        case("gatherGradient", floats, [updates, indices, table], lambda dy, at, x: scattered(0 * x, at, dy, np.add), gives=dtype, axis=0)
    for reduction, combine in {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}.items():
        case("scatterElements", ARITHMETIC, [Input([3], "whole"), Input([4], "index", 0, "int32"), Input([4], "whole", 3)],
             lambda *given, combine=combine: scattered(*given, combine), axis=0, reduction=reduction)  # fmt: skip


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        for family in (pointwise, reductions, network, moves):
            family()
    lines = [json.dumps({key: value for key, value in c.items() if value}, separators=(",", ":"), ensure_ascii=False) for c in CASES]
    pools = json.dumps(POOLS, indent=0, ensure_ascii=False, sort_keys=True)
    Path(__file__).with_name("types.json").write_text(f'{{"pools": {pools},\n"cases": [\n' + ",\n".join(lines) + "\n]}\n", "utf-8")
