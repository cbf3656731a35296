"""The work of each row of the speed table, as a PyTorch module and as an ONNX file."""

import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional


@dataclass
class Workload:
    """A module, and the arguments that it is timed on."""

    module: nn.Module
    inputs: dict[str, Tensor]
    dynamo: bool = False
    any_batch: bool = False


class Product(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return a @ b


class Chain(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.exp(torch.tanh((x * x + x) * 0.5 - 1)) * x + x


class DigitLoss(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(1, 32, 5)
        self.second = nn.Conv2d(32, 32, 5)
        self.dense = nn.Linear(32 * 4 * 4, 10)

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        for layer in self.first, self.second:
            x = functional.max_pool2d(layer(x).relu(), 2)
        return functional.cross_entropy(self.dense(x.flatten(1)), labels)


class DecoderBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.project = nn.Linear(width, width)
        self.expand = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU(approximate="tanh"),
            nn.Linear(4 * width, width),
        )

    def forward(self, x: Tensor) -> Tensor:
        batch, tokens, width = x.shape
        query, key, value = (
            part.view(batch, tokens, self.heads, -1).transpose(1, 2)
            for part in self.attend(x).split(width, dim=2)
        )
        mixed = functional.scaled_dot_product_attention(
            query, key, value, is_causal=True
        )
        x = x + self.project(mixed.transpose(1, 2).reshape(batch, tokens, width))
        return x + self.expand(x)


class Decoder(nn.Module):
    """A small model of GPT-2's form."""

    def __init__(self, words: int, tokens: int, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words, width)
        self.places = nn.Parameter(torch.randn(tokens, width))
        self.blocks = nn.Sequential(
            *(DecoderBlock(width, heads=4) for _ in range(4)),
            nn.LayerNorm(width),
            nn.Linear(width, words, bias=False),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.blocks(self.words(x) + self.places)


class Recurrent(nn.Module):
    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)[0]


def vision(name: str, any_batch: bool = False) -> Workload:
    network = torchvision.models.get_model(name)
    # With the statistics it starts with, a deep network's values fade to nothing.
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network(torch.randn(2, 3, 224, 224))
    return Workload(network, {"x": torch.randn(1, 3, 224, 224)}, any_batch=any_batch)


def encoder(dynamo: bool) -> Workload:
    layers = (
        nn.TransformerEncoderLayer(384, 12, 1536, activation="gelu", batch_first=True)
        for _ in range(6)
    )
    return Workload(nn.Sequential(*layers), {"x": torch.randn(1, 128, 384)}, dynamo)


def decoder(dynamo: bool) -> Workload:
    words = torch.randint(4096, (1, 128))
    return Workload(Decoder(4096, 128, 256), {"x": words}, dynamo)


def recurrent(kind: type[nn.Module]) -> Workload:
    layers = kind(128, 256, num_layers=2)
    return Workload(Recurrent(layers), {"x": torch.randn(100, 1, 128)})


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "matmul": lambda: Workload(
        Product(), {"a": torch.randn(1024, 1024), "b": torch.randn(1024, 1024)}
    ),
    "resnet18": partial(vision, "resnet18"),
    "resnet50": partial(vision, "resnet50", any_batch=True),
    "encoder": partial(encoder, dynamo=False),
    "encoder-dynamo": partial(encoder, dynamo=True),
    "mobilenet": partial(vision, "mobilenet_v2"),
    "resnext": partial(vision, "resnext50_32x4d"),
    "efficientnet": partial(vision, "efficientnet_b0"),
    "gpt": partial(decoder, dynamo=False),
    "gpt-dynamo": partial(decoder, dynamo=True),
    "lstm": partial(recurrent, nn.LSTM),
    "gru": partial(recurrent, nn.GRU),
    "gradients": lambda: Workload(
        DigitLoss(),
        {"x": torch.rand(100, 1, 28, 28), "labels": torch.randint(10, (100,))},
    ),
    "chain": lambda: Workload(Chain(), {"x": torch.randn(4_000_000)}),
}

SCALAR_LOOP = """
<ir_version: 9, opset_import: ["": 18]>
passes (float x) => (float y) <int64 count = {100000}, bool always = {1}> {
    y = Loop(count, always, x) <
        body = pass (int64 i, bool go, float v) => (bool again, float next) {
            again = Identity(go)
            sine = Sin(v)
            next = Add(sine, v)
        }
    >
}
"""


def build(name: str) -> Workload:
    """The same weights and inputs each time."""
    torch.manual_seed(0)
    workload = WORKLOADS[name]()
    workload.module.eval()
    return workload


def save(name: str, model: Path, inputs: Path) -> None:
    if name == "loop":
        onnx.save(onnx.parser.parse_model(SCALAR_LOOP), model)
        np.savez(inputs, x=np.float32(0.5))
        return
    workload = build(name)
    # The fused attention of inference has no ONNX form.
    torch.backends.mha.set_fastpath_enabled(False)
    with redirect_stdout(None), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            workload.module,
            tuple(workload.inputs.values()),
            model,
            input_names=list(workload.inputs),
            output_names=["y"],
            dynamo=workload.dynamo,
            dynamic_axes={"x": {0: "batch"}} if workload.any_batch else None,
            external_data=False,
            verbose=False,
        )
    np.savez(inputs, **{key: value.numpy() for key, value in workload.inputs.items()})


def pytorch_run(name: str) -> Callable[[], dict[str, np.ndarray]]:
    """Returns a function that gives y, and for a loss its gradient by each weight."""
    workload = build(name)
    weights = dict(workload.module.named_parameters())

    def run() -> dict[str, np.ndarray]:
        y = workload.module(**workload.inputs)
        gradients = torch.autograd.grad(y, list(weights.values())) if weights else ()
        named = zip(weights, gradients, strict=True)
        return {"y": y.detach().numpy()} | {f"dy/d{w}": g.numpy() for w, g in named}

    return run
