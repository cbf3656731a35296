"""Checks the parts that Gradwire cuts out of an exported model, and its simplifying, in ONNX Runtime."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
import torchvision
from common import Arrays, Row, check_and_run, run_onnx_runtime
from models import EXPORTED_BATCH, RUN_BATCH, Gradwire, measure, transformer_encoder

# Each network has the shape of an example, and the type and number of an operator that every path goes through.
NETWORKS = {
    "ResNet-18": (torchvision.models.resnet18, (3, 64, 64), "Relu", 4),
    "transformer": (transformer_encoder, (16, 128), "LayerNormalization", 1),
}


def written(
    gradwire: Gradwire, arguments: list[str | Path], out: Path, inputs: Arrays
) -> Arrays:
    gradwire.call(*arguments)
    return check_and_run(out, inputs)


def check_surgery(gradwire: Gradwire) -> Iterator[Row]:
    whole, out = gradwire.folder / "whole.onnx", gradwire.folder / "part.onnx"
    for name, (make, shape, op, count) in NETWORKS.items():
        torch.manual_seed(0)
        torch.onnx.export(
            make().eval(),
            (torch.randn(EXPORTED_BATCH, *shape),),
            whole,
            input_names=["x"],
            output_names=["y"],
            dynamic_axes={"x": {0: "batch"}},
            dynamo=False,
        )
        model = onnx.load(whole)
        middle = [n for n in model.graph.node if n.op_type == op][count].output[0]
        model.graph.output.append(onnx.ValueInfoProto(name=middle))
        x = np.random.default_rng(0).standard_normal((RUN_BATCH, *shape), np.float32)
        values = {"x": x, **run_onnx_runtime(model.SerializeToString(), {"x": x})}

        cases: dict[str, tuple[list[str | Path], str, str]] = {
            "first part": (["extract", whole, "--to", middle, "-o", out], "x", middle),
            "last part": (["extract", whole, "--from", middle, "-o", out], middle, "y"),
            "simplified": (
                ["convert", whole, out, "--fold-constants", "--remove-unused"],
                "x",
                "y",
            ),
        }
        for check, (arguments, start, end) in cases.items():
            run = partial(written, gradwire, arguments, out, {start: values[start]})
            yield measure(name, check, run, {end: values[end]})
