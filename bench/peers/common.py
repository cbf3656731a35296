"""What the peer checks share: ONNX Runtime, comparing arrays, and rows of the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

Arrays = Mapping[str, np.ndarray]

onnxruntime.set_default_logger_severity(4)


@dataclass
class Row:
    """One line of the table, and what went wrong in it."""

    subject: str
    check: str
    result: str = ""
    faults: list[str] = field(default_factory=list)


def load_arrays(path: Path) -> Arrays:
    with np.load(path) as arrays:
        return dict(arrays)


def run_onnx_runtime(
    model: Path | bytes, inputs: Arrays, optimised: bool = True
) -> Arrays:
    options = onnxruntime.SessionOptions()
    if not optimised:
        options.graph_optimization_level = (
            onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        )
    session = onnxruntime.InferenceSession(
        model, options, providers=["CPUExecutionProvider"]
    )
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def check_and_run(path: Path, inputs: Arrays) -> Arrays:
    """Runs a model that Gradwire wrote, after the strictest check that onnx has."""
    onnx.checker.check_model(path, full_check=True)
    return run_onnx_runtime(path, inputs)


def describe(error: Exception) -> str:
    return " ".join(str(error).split())[:400]
