"""Records PyTorch's gradients in half types and in float64: scripts/peers-python grad/testdata/record_halves.py"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

SMALL = [0.3, -1.7, 2.2, 0.9]
# The squares and the variance of these are beyond float16.
LARGE = [300.0, -900.0, 1200.0, 450.0]

# Each case is a function of x, with x and the gradient for its result.
CASES: dict[str, tuple[Callable[[Tensor], Tensor], list[float], list[float]]] = {
    "mean": (lambda x: x.repeat(20000).mean(), SMALL, [1000]),
    "div": (lambda x: x.detach().flip(0) / x, LARGE, LARGE),
    "layerNorm": (lambda x: functional.layer_norm(x, [4]), LARGE, SMALL),
    "softmax": (lambda x: x.softmax(0), SMALL, LARGE),
    "logSoftmax": (lambda x: x.log_softmax(0), SMALL, LARGE),
    "crossEntropy": (
        lambda x: functional.cross_entropy(x[None], torch.tensor([1])),
        SMALL,
        [1000],
    ),
    "squaredError": (
        lambda x: functional.mse_loss(x, torch.zeros_like(x)),
        [100, -200, 300, 150],
        [2],
    ),
    "gelu": (functional.gelu, SMALL, LARGE),
    "tanh": (torch.tanh, SMALL, LARGE),
    "sigmoid": (torch.sigmoid, SMALL, LARGE),
    "softplus": (functional.softplus, SMALL, LARGE),
}


def main() -> None:
    lines = []
    for name, (function, given, seed) in CASES.items():
        for dtype in ("float16", "bfloat16"):
            x = torch.tensor(given, dtype=getattr(torch, dtype), requires_grad=True)
            y = function(x)
            dy = torch.tensor(seed, dtype=x.dtype)
            y.backward(dy.reshape(y.shape))
            assert x.grad is not None
            case = {"name": name, "dtype": dtype, "x": x.tolist(), "dy": dy.tolist()}
            wide = x.detach().double().requires_grad_()
            function(wide).backward(dy.double().reshape(y.shape))
            assert wide.grad is not None
            case |= {"dx": x.grad.tolist(), "exact": wide.grad.tolist()}
            lines.append(json.dumps(case) + "\n")
    Path(__file__).with_name("pytorch.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
