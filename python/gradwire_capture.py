"""Saves a PyTorch module, a batch and its activations, so that a fault opens in Gradwire."""

import copy
import shlex
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Capture:
    """The files that capture wrote. As text, it is the commands that open them."""

    model: Path
    inputs: Path
    activations: Path

    def __str__(self) -> str:
        model, inputs, activations = (
            shlex.quote(str(p)) for p in (self.model, self.inputs, self.activations)
        )
        return (
            f"gradwire {model}\n"
            f"gradwire debug {model} --inputs {inputs}\n"
            f"gradwire compare {model} --inputs {inputs} --against {activations}"
        )


def capture(
    module: torch.nn.Module,
    args: Sequence[Any] | torch.Tensor,
    folder: str | Path,
    kwargs: Mapping[str, Any] | None = None,
) -> Capture:
    """Writes module(*args, **kwargs) into folder, and leaves the module and the batch as they were."""
    given = (args,) if isinstance(args, torch.Tensor) else tuple(args)
    batch = torch.utils._pytree.tree_map_only(
        torch.Tensor, lambda t: t.detach().clone(), (given, dict(kwargs or {}))
    )
    # The optimiser would merge and rename the values that the activations are named after.
    program = torch.onnx.export(
        copy.deepcopy(module),
        batch[0],
        kwargs=batch[1],
        dynamo=True,
        optimize=False,
        verbose=False,
    )
    graph = program.model.graph
    tensors = [
        leaf
        for leaf in torch.utils._pytree.tree_leaves(batch)
        if isinstance(leaf, torch.Tensor)
    ]
    inputs = {v.name: _array(t) for v, t in zip(graph.inputs, tensors, strict=True)}

    path = Path(folder)
    path.mkdir(parents=True, exist_ok=True)
    files = Capture(path / "model.onnx", path / "inputs.npz", path / "activations.npz")
    # Running may update buffers, such as running statistics, so the model is saved first.
    program.save(files.model)
    _save(files.inputs, inputs)
    results = _run(program.exported_program, batch)
    _save(files.activations, dict(_named(graph, results)))
    return files


def _array(tensor: torch.Tensor) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:  # NumPy has no such type
        tensor = tensor.float()
    return tensor.detach().cpu().numpy().copy()


def _run(exported: torch.export.ExportedProgram, batch: Any) -> Arrays:
    """Gives the tensor that each of the exported graph's nodes computes in PyTorch."""
    results: Arrays = {}

    class Recorder(torch.fx.Interpreter):
        def run_node(self, node: torch.fx.Node) -> Any:
            result = super().run_node(node)
            if node.op == "call_function" and isinstance(result, torch.Tensor):
                results[node.name] = _array(result)
            return result

    leaves = iter(torch.utils._pytree.tree_leaves(batch))
    stored = {**exported.state_dict, **exported.constants}
    flat = [
        next(leaves) if spec.target is None else stored[spec.target]
        for spec in exported.graph_signature.input_specs
    ]
    with torch.no_grad():
        Recorder(exported.graph_module).run(*flat, enable_io_processing=False)
    return results


def _named(graph: Any, results: Arrays) -> Iterator[tuple[str, np.ndarray]]:
    """Pairs results with the ONNX values that the exporter named after the same nodes."""
    for node in graph:
        for value in node.outputs:
            if value.name in results:
                yield value.name, results[value.name]


def _save(path: Path, arrays: Arrays) -> None:
    # numpy.savez takes names as keywords, and has some of its own, such as "file".
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)
