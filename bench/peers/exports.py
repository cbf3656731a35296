"""Runs in ONNX Runtime every model that the exporter's Go tests write."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from common import Arrays, Row, describe, load_arrays, run_onnx_runtime
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

# The gap between 1 and the next number, in the floats that are coarser than the tolerance.
EPSILONS = {TensorProto.FLOAT16: 2**-10, TensorProto.BFLOAT16: 2**-7}
# These run in onnx.reference. ONNX Runtime lacks the two types and a Pad of strings, and
# gives NaN for a number that rounds up to the infinity of float8e5m2.
# It also lacks the random operators from opset 22 on.
FOR_THE_REFERENCE = re.compile(
    "float4e2m1|float8e8m0|pad_string|uint16_to_float8e5m2$"
    "|(dropout|normal|uniform)_2[2-5]$"
)


def with_numpy_types(model: onnx.ModelProto, inputs: Arrays, want: Arrays) -> bytes:
    """Casts the inputs and outputs of types that NumPy lacks, which the files hold widened."""
    graph = model.graph
    for info in graph.input:
        own = info.type.tensor_type.elem_type
        if own >= TensorProto.BFLOAT16 and info.name in inputs:
            cast = helper.make_node("Cast", [info.name + ".fed"], [info.name], to=own)
            if own in (TensorProto.FLOAT8E5M2, TensorProto.FLOAT8E5M2FNUZ):
                cast.attribute.append(helper.make_attribute("saturate", 0))
            graph.node.insert(0, cast)
            wide = helper.np_dtype_to_tensor_dtype(inputs[info.name].dtype)
            info.name, info.type.tensor_type.elem_type = cast.input[0], wide
    for info in graph.output:
        if info.type.tensor_type.elem_type >= TensorProto.BFLOAT16:
            wide = helper.np_dtype_to_tensor_dtype(want[info.name].dtype)
            cast = helper.make_node("Cast", [info.name], [info.name + ".wide"], to=wide)
            graph.node.append(cast)
            info.name, info.type.tensor_type.elem_type = cast.output[0], wide
    return model.SerializeToString()


def check_model(path: Path) -> None:
    onnx.checker.check_model(path, full_check=True)
    model = onnx.load(path)
    inputs = load_arrays(path.with_suffix(".inputs.npz"))
    want = load_arrays(path.with_suffix(".outputs.npz"))
    types = {o.name: o.type.tensor_type.elem_type for o in model.graph.output}
    types_only = any(node.op_type.startswith("Random") for node in model.graph.node)
    encoded = with_numpy_types(model, inputs, want)
    fed = {
        info.name: inputs[name]
        for info in model.graph.input
        if (name := info.name.removesuffix(".fed")) in inputs
    }
    if FOR_THE_REFERENCE.search(path.stem):
        results = [np.asarray(y) for y in ReferenceEvaluator(encoded).run(None, fed)]
    else:
        results = list(run_onnx_runtime(encoded, fed).values())
    compare(dict(zip(types, results, strict=True)), want, types, types_only)


def compare(got: Arrays, want: Arrays, types: dict[str, int], types_only: bool) -> None:
    """Holds floats to the tolerance of the recorded cases or to one rounding, and other elements exactly."""
    if list(got) != list(want):
        raise ValueError(f"the outputs are {list(got)}, not {list(want)}")
    for name, right in want.items():
        found = got[name]
        if right.dtype.kind == "U":
            found, right = found.astype(object), right.astype(object)
        if (found.dtype, found.shape) != (right.dtype, right.shape):
            raise ValueError(
                f"{name} is {found.dtype}{found.shape}, not {right.dtype}{right.shape}"
            )
        if types_only:
            continue
        same = found == right
        if right.dtype.kind == "f":
            relative = EPSILONS.get(types[name], 1e-4)
            same = np.isclose(found, right, rtol=relative, atol=1e-5, equal_nan=True)
        if not same.all():
            places = np.argwhere(~same)[:4].tolist()
            raise ValueError(
                f"{name} has {found[~same][:4]} for {right[~same][:4]} at {places}"
            )


def check_folder(folder: Path) -> list[Row]:
    """Gives a row for each Go test, whose name starts those of its models."""
    by_test: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.glob("*.onnx")):
        by_test[path.stem.split("_")[0]].append(path)
    rows = []
    for test, paths in by_test.items():
        row = Row(test, "checker and ONNX Runtime")
        for path in paths:
            try:
                check_model(path)
            except Exception as error:  # noqa: BLE001 - the peers' errors share no other base
                row.faults.append(f"{path.stem}: {describe(error)}")
        row.result = f"{len(paths) - len(row.faults)} of {len(paths)}"
        rows.append(row)
    return rows


def check_exports(repository: Path, folder: Path) -> list[Row]:
    command = [
        "go",
        "test",
        "-count=1",
        "./onnx/internal/export",
        "-args",
        "-keep",
        str(folder),
    ]
    tests = subprocess.run(
        command, cwd=repository, capture_output=True, text=True, check=False
    )
    rows = check_folder(folder)
    if tests.returncode != 0:
        rows.append(Row("exporter", "Go tests", faults=[tests.stdout + tests.stderr]))
    return rows
