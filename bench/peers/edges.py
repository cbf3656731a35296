"""Checks random edge cases of single operators against ONNX Runtime and PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import onnx
import torch
from common import Arrays, Row, describe, run_onnx_runtime
from models import Gradwire
from numpy.random import Generator as Random
from onnx import helper, numpy_helper
from torch.nn import functional

CASES = 150
Attribute = int | float | str


@dataclass
class Case:
    """One operator. Its results are ONNX Runtime's unless they are given."""

    operator: str
    # The first input is always fed. An empty name leaves one out.
    inputs: dict[str, np.ndarray]
    attributes: dict[str, Attribute] = field(default_factory=dict)
    outputs: Sequence[str] = ("y",)
    opset: int = 19
    expected: Arrays | None = None


def floats(random: Random, *shape: int) -> np.ndarray:
    return random.standard_normal(shape).astype(np.float32)


def resize(random: Random) -> Case:
    x = floats(random, 1, 2, *random.integers(1, 8, 2))
    scales = np.ones(4, np.float32)
    # No scale is near a simple fraction, at which rounding would decide the nearest element.
    scales[2:] = np.maximum(random.uniform(0.3, 2.5, 2), 1.01 / np.array(x.shape[2:]))
    # Where no size changes, ONNX Runtime and PyTorch agree only on the linear filter.
    stays = tuple((x.shape * scales).astype(int)) == x.shape
    mode = "linear" if stays else str(random.choice(["linear", "cubic"]))
    places = ["align_corners", "half_pixel", "pytorch_half_pixel", "asymmetric"]
    place = str(random.choice([*places, "align_corners"]))
    attributes: dict[str, Attribute] = {"mode": mode}
    attributes["coordinate_transformation_mode"] = place
    case = Case("Resize", {"x": x, "": x, "scales": scales}, attributes)
    if place == "align_corners" and random.random() < 0.5:
        y = functional.interpolate(
            torch.from_numpy(x),
            scale_factor=scales[2:].tolist(),
            mode="bi" + mode,
            align_corners=True,
        )
        case.expected = {"y": y.numpy()}
    return case


def attention(random: Random) -> Case:
    queries, keys = random.integers(1, 5, 2)
    q, k, v = (floats(random, 2, 2, count, 3) for count in (queries, keys, keys))
    seen = random.random((2, 1, queries, keys)[random.integers(3) :]) < 0.4
    mask = seen
    if random.random() < 0.5:
        mask = np.where(seen, floats(random, *seen.shape), -np.inf).astype(np.float32)
    causal, whole = int(random.integers(2)), mask
    if causal:
        nothing = np.array(False if mask.dtype == bool else -np.inf, mask.dtype)
        whole = np.where(np.tri(queries, keys, dtype=bool), mask, nothing)
    y = functional.scaled_dot_product_attention(
        *map(torch.from_numpy, (q, k, v, whole))
    )
    inputs = {"x": q, "k": k, "v": v, "mask": mask}
    attributes: dict[str, Attribute] = {"is_causal": causal}
    return Case("Attention", inputs, attributes, opset=23, expected={"y": y.numpy()})


def slices(random: Random) -> Case:
    inputs = {"x": floats(random, *random.integers(1, 5, 3))}
    inputs["starts"], inputs["ends"] = random.integers(-8, 8, (2, 2))
    inputs["axes"] = random.permutation(3)[:2] - 3 * random.integers(2)
    inputs["steps"] = random.choice([-3, -2, -1, -1, 1, 2], 2)
    return Case("Slice", inputs)


def split(random: Random) -> Case:
    sizes = random.integers(0, 4, random.integers(1, 4))
    inputs = {"x": floats(random, 2, max(sizes.sum() + random.integers(-1, 2), 1))}
    if random.random() < 0.7:
        inputs["sizes"] = sizes
    names = [f"y{i}" for i in range(len(sizes))]
    return Case("Split", inputs, {"axis": 1}, names, opset=13)


def top_k(random: Random) -> Case:
    inputs = {"x": floats(random, 3, 4), "k": random.integers(-1, 7, 1)}
    return Case("TopK", inputs, {"axis": int(random.integers(2))}, ("y", "indices"))


def squeeze(random: Random) -> Case:
    return Case("Squeeze", {"x": floats(random, *random.integers(1, 3, 3))})


def write(case: Case, random: Random) -> tuple[onnx.ModelProto, Arrays]:
    """Returns the model and what to feed it. Sizes may be named, and options fed."""
    named = {name: array for name, array in case.inputs.items() if name}
    fed = {n: array for n, array in named.items() if n == "x" or random.random() < 0.5}
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(array.dtype),
            [
                f"size{axis}" if name == "x" and random.random() < 0.5 else size
                for axis, size in enumerate(array.shape)
            ],
        )
        for name, array in fed.items()
    ]
    node = helper.make_node(case.operator, list(case.inputs), case.outputs)
    node.attribute.extend(helper.make_attribute(*a) for a in case.attributes.items())
    graph = helper.make_graph(
        [node],
        case.operator,
        inputs,
        [helper.make_empty_tensor_value_info(name) for name in case.outputs],
        [
            numpy_helper.from_array(a, name)
            for name, a in named.items()
            if name not in fed
        ],
    )
    opsets = [helper.make_opsetid("", case.opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), fed


def attempt(run: Callable[[], Arrays]) -> Arrays | str:
    """Returns the results, or else why there are none."""
    try:
        return run()
    except Exception as error:  # noqa: BLE001 (ONNX Runtime's errors share no other base)
        return describe(error)


def disagreement(gradwire: Gradwire, case: Case, random: Random) -> str:
    model, fed = write(case, random)
    path = gradwire.folder / "edge.onnx"
    onnx.save(model, path)
    want = case.expected or attempt(lambda: run_onnx_runtime(path, fed))
    got = attempt(lambda: gradwire.run(path, fed))
    if isinstance(want, str) or isinstance(got, str):
        agree = isinstance(want, str) and isinstance(got, str)
    else:
        agree = all(
            got[name].shape == array.shape and np.allclose(got[name], array, 1e-3, 1e-4)
            for name, array in want.items()
        )
    return "" if agree else f"{case} gives {got}, not {want}"


def check_edges(gradwire: Gradwire) -> Iterator[Row]:
    for make in resize, attention, slices, split, top_k, squeeze:
        random = np.random.default_rng(1)
        cases = [make(random) for _ in range(CASES)]
        faults = [text for c in cases if (text := disagreement(gradwire, c, random))]
        result = f"{CASES - len(faults)} of {CASES}"
        yield Row(cases[0].operator, "random edge cases", result, faults)
