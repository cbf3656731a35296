"""The cases for layers, and for ops that move elements."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from recording import (
    ALL,
    ARITHMETIC,
    FLOATS,
    INTEGERS,
    NUMBERS,
    Array,
    Input,
    backward,
    case,
    in_torch,
)
from torch.nn import functional


def batch_norm(
    x: Array, scale: Array, bias: Array, mean: Array, variance: Array
) -> tuple[Array, Array, Array]:
    """Return the result in training, and the running statistics, which PyTorch updates in place."""
    y = in_torch(
        lambda *given: functional.batch_norm(
            *given, training=True, momentum=0.5, eps=0.01
        )
    )(x, mean, variance, scale, bias)
    return y, mean, variance


def windows(x: Array) -> Array:
    """Return each window of two along the last axis."""
    return np.lib.stride_tricks.sliding_window_view(x, 2, -1)


def network() -> None:
    """Record the layers and their gradients."""
    # The squares of these overflow float16, which must not show in the result of one node.
    x, channel = (
        Input([3, 2], "whole"),
        [Input([2], "positive", start) for start in range(4)],
    )
    logits, labels = Input([2, 3], "mild"), Input([2], "index", dtype="int64")
    case("addBias", NUMBERS, [x, Input([2], "whole", 1)], np.add)
    case(
        "squaredError",
        FLOATS,
        [x, Input([3, 2], "whole", 4)],
        lambda a, b: ((a - b) ** 2).sum() / 3,
        "element",
    )
    case(
        "crossEntropy",
        FLOATS,
        [logits, labels],
        in_torch(functional.cross_entropy),
        "element",
    )
    case(
        "crossEntropy",
        NUMBERS,
        [Input([2, 3], "mild", dtype="float32"), Input([2], "index")],
        lambda x, y: in_torch(functional.cross_entropy)(x, y.astype(np.int64)),
        "element",
        "float32",
    )
    case("oneHot", FLOATS, [labels, logits], lambda y, _: np.eye(3)[y])
    case(
        "oneHot",
        NUMBERS,
        [Input([2], "index"), Input([2, 3], dtype="float16")],
        lambda y, _: np.eye(3)[y.astype(int)],
        gives="float16",
    )
    case(
        "layerNorm",
        FLOATS,
        [Input([2, 4], "whole"), Input([4], "mild"), Input([4], "mild", 4)],
        in_torch(
            lambda x, scale, bias: functional.layer_norm(x, [4], scale, bias, 0.01)
        ),
        "largest",
        epsilon=0.01,
    )
    case(
        "standardize",
        FLOATS,
        [x],
        lambda x: (
            (x - x.mean(0)) / np.sqrt(x.var(0) + 0.01),
            x.mean(0)[None],
            x.var(0)[None],
        ),
        "largest",
        axes=[0],
        epsilon=0.01,
    )
    case(
        "batchNormInference",
        FLOATS,
        [x, *channel],
        in_torch(lambda x, s, b, m, v: functional.batch_norm(x, m, v, s, b, eps=0.01)),
        "largest",
        epsilon=0.01,
    )
    case(
        "batchNormTrain",
        FLOATS,
        [x, *channel],
        batch_norm,
        "largest",
        epsilon=0.01,
        momentum=0.5,
        unbiased=True,
    )

    image, filters, response = (
        Input([1, 2, 4], "whole"),
        Input([2, 2, 2], "whole", 3),
        Input([1, 2, 3], "whole", 5),
    )
    case("convolution", FLOATS, [image, filters], in_torch(functional.conv1d))
    case(
        "convolutionTranspose",
        FLOATS,
        [response, filters],
        in_torch(functional.conv_transpose1d),
    )
    case(
        "filterGradient",
        FLOATS,
        [response, image, filters],
        lambda dy, x, w: backward(
            lambda w: functional.conv1d(torch.from_numpy(x), w), w, dy
        ),
    )
    window: dict[str, Any] = {"dims": [2], "stride": [1]}
    case("maxpool", NUMBERS, [image], lambda x: windows(x).max(-1), **window)
    case(
        "avgpool",
        FLOATS,
        [image],
        in_torch(lambda x: functional.avg_pool1d(x, 2, 1)),
        **window,
    )
    case(
        "maxpoolSelect",
        FLOATS,
        [Input([1, 2, 4]), image],
        in_torch(
            lambda v, x: v.gather(
                2, functional.max_pool1d(x, 2, 1, return_indices=True)[1]
            )
        ),
        **window,
    )
    for op, forward in {
        "maxpoolGradient": functional.max_pool1d,
        "avgpoolGradient": functional.avg_pool1d,
    }.items():
        case(
            op,
            FLOATS,
            [response, image],
            lambda dy, x, forward=forward: backward(lambda x: forward(x, 2, 1), x, dy),
            **window,
        )


def scattered(
    x: Array,
    indices: Array,
    updates: Array,
    *,
    combine: Callable[[Any, Any], Any] = lambda _, update: update,
) -> Array:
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
    case(
        "slice", ALL, [Input([5])], lambda x: x[4:0:-2], start=[4], stop=[0], step=[-2]
    )
    case(
        "pad",
        ALL,
        [row],
        lambda x: np.concatenate([np.zeros(1, x.dtype), x]),
        before=[1],
        after=[0],
    )
    case("repeat", ALL, [row], lambda x: np.tile(x, 2), repetitions=[2])
    case("broadcast", ALL, [row], lambda x: np.broadcast_to(x, [2, 2]), shape=[2, 2])
    case("broadcastLike", ALL, [row, x], lambda x, like: np.broadcast_to(x, like.shape))
    case(
        "concat",
        ALL,
        [x, Input([2, 1])],
        lambda a, b: np.concatenate([a, b], 1),
        axis=1,
    )
    case("appendRow", ALL, [x, row], lambda x, row: np.vstack([x, row]))
    case(
        "splitLike",
        ALL,
        [x, Input([2, 1]), Input([2, 1])],
        lambda x, *_: tuple(np.split(x, 2, 1)),
        axis=1,
    )
    case("zerosLike", ALL, [row], lambda x: np.zeros(x.shape, x.dtype))
    case("shapeOf", ALL, [Input([2, 3])], lambda x: np.array(x.shape), gives="int64")
    case(
        "iota",
        INTEGERS,
        [Input([1], "index")],
        lambda shape: np.arange(shape[0]),
        gives="int64",
    )
    gradient = Input([4], "whole")
    case(
        "sliceGradient",
        FLOATS,
        [gradient, Input([6])],
        lambda dy, x: backward(lambda x: x[1:5], x, dy),
        start=[1],
        stop=[5],
    )
    case(
        "repeatGradient",
        FLOATS,
        [gradient, row],
        lambda dy, x: backward(lambda x: x.repeat(2), x, dy),
        repetitions=[2],
    )

    # The elements vary in type, and then the indices do.
    for elements, floats, dtype, index_type in (
        (ALL, FLOATS, "", "int32"),
        (INTEGERS, INTEGERS, "float16", ""),
    ):
        table, indices, updates = (
            Input([3], "whole", 0, dtype),
            Input([4], "index", 0, index_type),
            Input([4], "whole", 3, dtype),
        )
        for op in ("gather", "gatherElements"):
            case(
                op,
                elements,
                [table, indices],
                lambda x, at: x[at.astype(int)],
                gives=dtype,
                axis=0,
            )
        case(
            "scatterElements",
            elements,
            [table, indices, updates],
            scattered,
            gives=dtype,
            axis=0,
            reduction="none",
        )
        case(
            "indexAdd",
            floats,
            [table, indices, updates],
            lambda *given: scattered(*given, combine=np.add),
            gives=dtype,
            axis=0,
        )
        case(
            "gatherGradient",
            floats,
            [updates, indices, table],
            lambda dy, at, x: scattered(0 * x, at, dy, combine=np.add),
            gives=dtype,
            axis=0,
        )
    for reduction, combine in {
        "add": np.add,
        "mul": np.multiply,
        "max": np.maximum,
        "min": np.minimum,
    }.items():
        case(
            "scatterElements",
            ARITHMETIC,
            [
                Input([3], "whole"),
                Input([4], "index", 0, "int32"),
                Input([4], "whole", 3),
            ],
            lambda *given, combine=combine: scattered(*given, combine=combine),
            axis=0,
            reduction=reduction,
        )
