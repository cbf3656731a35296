"""Checks float16 and quantised networks, and the newest of the standard's own cases."""

import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx
import torch
from architectures import ARCHITECTURES
from common import Arrays, Row, run_onnx_runtime
from models import EXPORTED_BATCH, RUN_BATCH, Gradwire, Scored, export, measure
from onnxruntime import quantization
from torch import nn

# An operator rounds once here, and PyTorch may round within it: ten steps of float16 allow for that.
HALF_TOLERANCE = 1e-2
# A sum that lands on a tie may be rounded to the next integer: two steps of 8 bits allow for that.
QUANTISED_TOLERANCE = 2 / 255
QUANTISED = "MobileNetV3", "ConvNeXt", "ViT"


class InHalf(nn.Module):
    """A network in float16, whose inputs and outputs are float32."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network.half()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.network(x.half() if x.is_floating_point() else x).float()


class OneBatch(quantization.CalibrationDataReader):
    def __init__(self, inputs: Arrays) -> None:
        self.batches = iter([dict(inputs)])

    def get_next(self) -> Arrays | None:
        return next(self.batches, None)


def check_both_ways(
    gradwire: Gradwire,
    subject: str,
    path: Path,
    inputs: Arrays,
    want: Arrays,
    tolerance: float,
) -> Iterator[Row]:
    def round_trip() -> Arrays:
        again = gradwire.folder / "again.onnx"
        gradwire.call("convert", path, again)
        onnx.checker.check_model(again, full_check=True)
        # Its optimiser crashes on some float16 models, such as PyTorch's export of ViT.
        return run_onnx_runtime(again, inputs, optimised=False)

    yield measure(subject, "run", partial(gradwire.run, path, inputs), want, tolerance)
    yield measure(subject, "exported again", round_trip, want, tolerance)


def check_quantised(
    gradwire: Gradwire, name: str, path: Path, inputs: Arrays
) -> Iterator[Row]:
    small = gradwire.folder / "quantised.onnx"
    products, forms = ["Conv", "MatMul"], quantization.QuantFormat
    static = partial(quantization.quantize_static, path, small, per_channel=True)
    # With AVX2 alone, ONNX Runtime's product of uint8 and int8 saturates on the way.
    unsigned = quantization.QuantType.QUInt8
    dynamic = partial(quantization.quantize_dynamic, weight_type=unsigned)
    for form, quantize in {
        "QDQ": partial(static, OneBatch(inputs), forms.QDQ),
        "QLinear": partial(static, OneBatch(inputs), forms.QOperator, products),
        "dynamic": partial(dynamic, path, small, products),
    }.items():
        quantize()
        # Its optimiser would put other kernels in the place of the model's operators.
        want = {"y": run_onnx_runtime(small, inputs, optimised=False)["y"]}
        yield from check_both_ways(
            gradwire, f"{name}, {form}", small, inputs, want, QUANTISED_TOLERANCE
        )


def check_networks(gradwire: Gradwire) -> Iterator[Row]:
    path = gradwire.folder / "network.onnx"
    for name, (build, example) in ARCHITECTURES.items():
        if name == "warp":
            continue  # its nearest pixel changes with the last bit of a coordinate
        torch.manual_seed(0)
        bare, x = build().eval(), example(RUN_BATCH)
        for weight in bare.parameters():
            weight.data += 0.1 * torch.randn_like(weight)
        weights, inputs = torch.randn(bare(x).shape[1:]), {"x": x.numpy()}
        save = partial(export, x=example(EXPORTED_BATCH), named={0: "batch"}, path=path)
        if name in QUANTISED:
            save(Scored(bare, weights).eval(), dynamo=False)
            yield from check_quantised(gradwire, name, path, inputs)
        network = Scored(InHalf(bare), weights).eval()
        want = {"y": network(x)[0].detach().numpy()}
        save(network, dynamo=False)
        yield from check_both_ways(
            gradwire, f"{name}, float16", path, inputs, want, HALF_TOLERANCE
        )


def check_newer_cases(repository: Path) -> Iterator[Row]:
    cases = Path(onnx.__file__).parent / "backend/test/data/node"
    command = ["go", "test", "-v", "-run", "NewerCases", "./onnx", "-cases", str(cases)]
    tests = subprocess.run(
        command, cwd=repository, capture_output=True, text=True, check=False
    )
    count = re.search(r"cases: (\d+ of \d+)", tests.stdout)
    row = Row("the standard's node cases", "run", count[1] if count else "")
    if tests.returncode != 0:
        lines = (tests.stdout + tests.stderr).splitlines()
        row.faults = [line for line in lines if not re.search("=== |--- PASS", line)]
    yield row
