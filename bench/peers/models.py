"""Checks Gradwire on whole models: PyTorch's exports, and the light models in the onnx package."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
import torchvision
from architectures import ARCHITECTURES, TORCHSCRIPT_ONLY
from common import Arrays, Row, check_and_run, describe, load_arrays, run_onnx_runtime
from torch import nn

TOLERANCE = 1e-3
EXPORTED_BATCH, RUN_BATCH = 2, 3
EXPORTERS = ("TorchScript", False), ("dynamo", True)


@dataclass
class Gradwire:
    """The program, and a folder for its files."""

    program: Path
    folder: Path

    def call(self, *arguments: str | Path) -> None:
        done = subprocess.run(
            [self.program, *arguments], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"gradwire {arguments[0]}: {done.stderr}")

    def run(self, graph: Path, inputs: Arrays) -> Arrays:
        fed, saved = self.folder / "inputs.npz", self.folder / "outputs.npz"
        np.savez(fed, allow_pickle=False, **inputs)
        self.call("run", graph, "--inputs", fed, "--save", saved)
        return load_arrays(saved)


class Scored(nn.Module):
    """A network with a second output of one element, which a gradient can be taken of."""

    def __init__(self, network: nn.Module, weights: torch.Tensor) -> None:
        super().__init__()
        self.network = network
        self.weights = nn.Parameter(weights)

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        y = self.network(x)
        # A linear score passes on none of the rounding in y, which random weights make large.
        return y, (y * self.weights).sum()


def transformer_encoder() -> nn.Module:
    layer = nn.TransformerEncoderLayer(128, 4, 256, activation="gelu", batch_first=True)
    return nn.TransformerEncoder(layer, num_layers=2, enable_nested_tensor=False)


Shape = tuple[int, ...]

# Each network has the shape of an example to run, and that of one to differentiate.
NETWORKS: dict[str, tuple[Callable[[], nn.Module], Shape, Shape]] = {
    "ResNet-18": (torchvision.models.resnet18, (3, 224, 224), (3, 40, 36)),
    "ResNet-50": (torchvision.models.resnet50, (3, 224, 224), (3, 40, 36)),
    "transformer": (transformer_encoder, (16, 128), (16, 128)),
}


def largest_error(got: np.ndarray, want: np.ndarray) -> float:
    """The largest difference, as a share of the largest right value."""
    return float(np.abs(got - want).max() / np.abs(want).max())


def measure(
    subject: str,
    check: str,
    compute: Callable[[], Arrays],
    want: Arrays,
    tolerance: float = TOLERANCE,
) -> Row:
    row = Row(subject, check)
    try:
        got = compute()
        errors = []
        for name, right in want.items():
            if got[name].shape != right.shape:
                raise ValueError(f"{name} is {got[name].shape}, not {right.shape}")
            errors.append(largest_error(got[name], right))
        worst = np.max(errors)
        row.result = f"{worst:.1e}"
        if not worst <= tolerance:
            row.faults.append(f"the error {row.result} is above {tolerance}")
    except Exception as error:  # noqa: BLE001 - the peers' errors share no other base
        row.faults.append(describe(error))
    return row


def clear_of_kinks(network: nn.Module, shape: Shape) -> torch.Tensor:
    """Of some random examples, the one whose ReLUs all stay farthest from zero.

    A gradient jumps where rounding takes a ReLU across zero. Among the millions in a
    large image some always cross, and then even PyTorch's float32 and float64 disagree.
    """
    candidates = torch.randn(128, *shape)
    margins = [torch.ones(len(candidates))]

    def record(_: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        sizes = inputs[0].abs().flatten(1)
        margins.append(sizes.amin(1) / sizes.mean())

    relus = [module for module in network.modules() if isinstance(module, nn.ReLU)]
    hooks = [relu.register_forward_pre_hook(record) for relu in relus]
    with torch.no_grad():
        network(candidates)
    for hook in hooks:
        hook.remove()
    return candidates[torch.stack(margins).amin(0).argmax()].unsqueeze(0)


def export(
    network: nn.Module, x: torch.Tensor, named: dict[int, str], path: Path, dynamo: bool
) -> None:
    # The fused attention of inference has no ONNX form.
    torch.backends.mha.set_fastpath_enabled(False)
    with redirect_stdout(None):  # it would write over the table
        torch.onnx.export(
            network,
            (x,),
            path,
            input_names=["x"],
            output_names=["y", "score"],
            dynamo=dynamo,
            dynamic_shapes={"x": named} if dynamo else None,
            dynamic_axes=None if dynamo else {"x": named, "y": {0: "batch"}},
            verbose=False,
        )


def check_export(
    gradwire: Gradwire,
    subject: str,
    path: Path,
    inputs: Arrays,
    point: Arrays,
    gradient: Arrays,
) -> Iterator[Row]:
    graph, again = gradwire.folder / "graph.json", gradwire.folder / "again.onnx"

    def round_trip() -> Arrays:
        gradwire.call("convert", path, graph)
        gradwire.call("convert", graph, again)
        return check_and_run(again, inputs)

    def derive() -> Arrays:
        wanted = [f"--wrt={name.removeprefix('dscore/d')}" for name in gradient]
        gradwire.call("grad", path, "--of", "score", *wanted, "-o", graph)
        return gradwire.run(graph, point)

    def derive_and_export() -> Arrays:
        gradwire.call("convert", graph, again)
        return check_and_run(again, point)

    want = {"y": run_onnx_runtime(path, inputs)["y"]}
    yield measure(subject, "run", partial(gradwire.run, path, inputs), want)
    yield measure(subject, "ONNX to JSON to ONNX", round_trip, want)
    yield measure(subject, "gradient", derive, gradient)
    yield measure(subject, "exported gradient", derive_and_export, gradient)


def check_pytorch_exports(gradwire: Gradwire) -> Iterator[Row]:
    for name, (build, shape, small) in NETWORKS.items():
        torch.manual_seed(0)
        bare, x = build().eval(), torch.randn(RUN_BATCH, *shape)
        network = Scored(bare, torch.randn(bare(x).shape[1:])).eval()
        point = clear_of_kinks(network, small).requires_grad_()
        (gradient,) = torch.autograd.grad(network(point)[1], point)
        named = {0: "batch", 2: "height", 3: "width"} if x.dim() == 4 else {0: "batch"}
        for exporter, dynamo in EXPORTERS:
            path = gradwire.folder / f"{name}-{exporter}.onnx"
            export(network, torch.randn(EXPORTED_BATCH, *shape), named, path, dynamo)
            yield from check_export(
                gradwire,
                f"{name}, {exporter}",
                path,
                {"x": x.numpy()},
                {"x": point.detach().numpy()},
                {"dscore/dx": gradient.numpy()},
            )


def unchanged_weights(network: nn.Module, path: Path) -> dict[str, torch.Tensor]:
    """The parameters that the exporter has not renamed, or folded anything into."""
    stored = {
        tensor.name: onnx.numpy_helper.to_array(tensor)
        for tensor in onnx.load(path).graph.initializer
    }
    return {
        name: weight
        for name, weight in network.named_parameters()
        if name in stored and np.array_equal(stored[name], weight.detach().numpy())
    }


def check_architectures(gradwire: Gradwire) -> Iterator[Row]:
    for name, (build, example) in ARCHITECTURES.items():
        torch.manual_seed(0)
        bare, x = build().eval(), example(RUN_BATCH)
        # An exporter merges weights that start equal.
        for weight in bare.parameters():
            weight.data += 0.1 * torch.randn_like(weight)
        network = Scored(bare, torch.randn(bare(x).shape[1:])).eval()
        inputs = {"x": x.numpy()}
        for exporter, dynamo in EXPORTERS[: 1 if name in TORCHSCRIPT_ONLY else None]:
            path = gradwire.folder / f"{name}-{exporter}.onnx"
            export(network, example(EXPORTED_BATCH), {0: "batch"}, path, dynamo)
            wanted = unchanged_weights(network, path)
            if x.is_floating_point():
                wanted["x"] = x.requires_grad_()
            slopes = torch.autograd.grad(network(x)[1], list(wanted.values()))
            gradient = {
                f"dscore/d{key}": slope.numpy()
                for key, slope in zip(wanted, slopes, strict=True)
            }
            subject = f"{name}, {exporter}"
            yield from check_export(gradwire, subject, path, inputs, inputs, gradient)


def check_light_models(gradwire: Gradwire) -> Iterator[Row]:
    folder = Path(onnx.__file__).parent / "backend/test/data/light"
    paths = sorted(folder.glob("*.onnx"))
    if not paths:
        yield Row("light models", "run", faults=[f"there are none in {folder}"])
    random = np.random.default_rng(0)
    for path in paths:
        graph = onnx.load(path).graph
        stored = {tensor.name for tensor in graph.initializer}
        inputs = {
            value.name: random.random(
                [dim.dim_value for dim in value.type.tensor_type.shape.dim], np.float32
            )
            for value in graph.input
            if value.name not in stored
        }
        want = run_onnx_runtime(path, inputs)
        yield measure(path.stem, "run", partial(gradwire.run, path, inputs), want)
